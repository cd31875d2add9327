//! Making windows, their regions, and their active epochs.

use crate::{Comm, Machine, NONE, contents, memory, on, text};
use transom_runtime::backend::{Accumulate, Action, UNWRITTEN, Update};
use transom_runtime::memory::{Blocks, Source};
use transom_runtime::{Datatype, Hints, Op, Piece, Rank, RawMemory, Result};

on!(fences_and_posts_mix_at_any_size: Kernel Relay Ib Shallow Mixed MixedRelay);
fn fences_and_posts_mix_at_any_size(machine: Machine) {
    for ranks in [1, 3, 5] {
        machine.sample(ranks, 4, move |comm| {
            let (own, me) = (comm.buffer::<u32>(ranks)?, comm.rank().0);
            let (window, all) = (comm.create(&own)?, Rank::all(ranks).collect::<Vec<_>>());
            for round in 1..5 {
                let fences = round % 2 == 0;
                own.all().write(&vec![0; ranks])?;
                if fences {
                    window.fence(NONE)
                } else {
                    window.post(&all, NONE).and(window.start(&all, NONE))
                }?;
                all.iter().try_for_each(|&target| window.put(round, target, me))?;
                match round {
                    1 => window.complete().and(window.wait()),
                    3 => window.complete().and(comm.poll_until(|| window.test())),
                    _ => window.fence(transom_runtime::Assert::NOSUCCEED),
                }?;
                assert_eq!(own.all().to_vec(), vec![round; ranks]);
            }
            window.free()
        });
    }
}

on!(neighbours_hear_of_gathered_puts: Relay MixedRelay);
fn neighbours_hear_of_gathered_puts(machine: Machine) {
    machine.sample(4, 4, |comm| {
        let (own, back) = (comm.buffer::<u32>(3)?, comm.buffer(3)?);
        let (window, other) = (comm.create(&own)?, comm.rank().0 ^ 1);
        window.lock_all(NONE)?;
        (0..3).try_for_each(|index| window.put(7, other, index))?;
        window.flush_all().and(comm.barrier())?;
        (0..3).try_for_each(|index| window.get(back.at(index)?, other, index))?;
        window.flush_local(other)?;
        assert_eq!(back.all().to_vec(), [7; 3]);
        window.unlock_all().and(window.free())
    });
}

on!(a_part_starts_as_its_rank_asks: Kernel Ib Mixed);
fn a_part_starts_as_its_rank_asks(machine: Machine) {
    machine.sample(4, 4, |comm| {
        let first = |rank: usize| if rank == 1 { UNWRITTEN } else { 0 };
        let (me, next) = (comm.rank().0, comm.rank().next(4));
        let (hints, seen) =
            (Hints { uninitialised: me == 1, ..Hints::default() }, memory(comm, &[9; 4200])?);
        let window = comm.raw_window(RawMemory::Allocated(4200), 1, hints)?;
        window.lock_all(NONE)?;
        window.issue_whole("get", next, 0, Action::Get(seen.all()))?;
        window.unlock_all().and(window.close())?;
        assert!(contents(comm, &seen) == [first(next.0); 4200]);
        // The program's own memory keeps what it holds.
        let own = memory(comm, &[9])?;
        comm.raw_window(RawMemory::Created(own.clone()), 1, hints)?.close()?;
        assert_eq!(contents(comm, &own), [9]);
        Ok(())
    });
}

on!(parts_touch_only_in_a_shared_window: Kernel Ib Mixed);
fn parts_touch_only_in_a_shared_window(machine: Machine) {
    machine.sample(4, 1, move |world| {
        let first = world.rank().0 & 2;
        let comm = world.derive(Some(&[Rank(first), Rank(first + 1)]))?.unwrap();
        let window = comm.raw_window(RawMemory::Shared(3), 1, Hints::default())?;
        let addresses =
            |rank| window.part(Rank(rank)).map(|part| part.memory.unwrap().all().addresses());
        assert_eq!(addresses(0)?.end, addresses(1)?.start);
        window.close()?;
        let window = comm.raw_window(RawMemory::Allocated(3), 1, Hints::default())?;
        assert_eq!(window.part(comm.rank())?.memory.unwrap().all().addresses().start % 16, 0);
        window.close()
    });
}

/// Each rank attaches five regions that touch, out of order, and detaches one while others look.
fn regions(comm: &Comm) -> Result<()> {
    let (own, me, size) = (memory(comm, &[0; 120])?, comm.rank().0, comm.size());
    let window = comm.raw_window(RawMemory::Dynamic, 1, Hints::default())?;
    let address = own.all().addresses().start;
    for region in [2, 0, 4, 1, 3] {
        window.attach_memory(own.span(24 * region, 24).retain())?;
    }
    let starts = comm.allgather(address as u64)?;
    let (target, previous) = (comm.rank().next(size), (me + size - 1) % size);
    let (start, data) = (starts[target.0] as isize, text(48, me));
    let (update, operand) = (Update::Op(Op::Sum), Some(Source::Bytes(&data[..16])));
    let sum = Accumulate { datatype: Datatype::U32, update, operand, compare: None, result: None };
    window.lock_all(NONE)?;
    window.issue_whole("put", target, start + 29, Action::Put(Source::Bytes(&data)))?;
    window.detach_memory(address)?;
    window.flush(target)?;
    window.issue_whole("accumulate", target, start + 88, Action::Accumulate(sum))?;
    for at in 77..80 {
        window.issue_whole("put", target, start + at, Action::Put(Source::Bytes(&[7])))?;
    }
    window.flush(target)?;
    let back = memory(comm, &[0; 4])?;
    let (get, blocks) = (
        Piece { offset: 47, action: Action::Get(back.all()) },
        Blocks { count: 2, len: 2, from: 25, into: 2 },
    );
    window.issue_strided("get", target, start, get, blocks)?;
    window.unlock_all().and(comm.barrier())?;
    assert_eq!(contents(comm, &back), [18, 19, 43, 44].map(|at| data[at]));
    let theirs = text(48, previous);
    let expected = [&[0; 29][..], &theirs, &[7; 3], &[0; 8], &theirs[..16], &[0; 16]].concat();
    assert_eq!(contents(comm, &own), expected);
    window.detach_memory(address + 48)?;
    window.attach_memory(own.span(48, 8).retain())?;
    window.close()
}

on!(regions_come_and_go_in_any_order: windows);
fn regions_come_and_go_in_any_order(machine: Machine) {
    machine.sample(4, 6, regions);
}

on!(a_window_takes_as_many_regions_as_it_may: Kernel);
fn a_window_takes_as_many_regions_as_it_may(machine: Machine) {
    machine.sample(2, 1, |comm| {
        let count = if comm.rank() == Rank(0) { 1 } else { transom_runtime::MAX_REGIONS };
        let own = memory(comm, &vec![0; count])?;
        let window = comm.raw_window(RawMemory::Dynamic, 1, Hints::default())?;
        (0..count).try_for_each(|at| window.attach_memory(own.span(at, 1).retain()))?;
        let last = comm.allgather(own.all().addresses().end as u64 - 1)?[1 - comm.rank().0];
        window.fence(NONE)?;
        window.issue_whole(
            "put",
            comm.rank().next(2),
            last as isize,
            Action::Put(Source::Bytes(&[7])),
        )?;
        window.fence(NONE)?;
        assert_eq!(contents(comm, &own)[count - 1], 7);
        window.close()
    });
}

on!(an_accumulate_may_end_in_a_region_of_odd_length: Kernel Ib);
fn an_accumulate_may_end_in_a_region_of_odd_length(machine: Machine) {
    machine.sample(1, 1, |comm| {
        let own = memory(comm, &[0; 16])?;
        let window = comm.raw_window(RawMemory::Dynamic, 1, Hints::default())?;
        window
            .attach_memory(own.span(0, 8).retain())
            .and(window.attach_memory(own.span(8, 7).retain()))?;
        let (update, operand) = (Update::Op(Op::Sum), Some(Source::Bytes(&[1; 8])));
        let sum =
            Accumulate { datatype: Datatype::U32, update, operand, compare: None, result: None };
        let start = own.all().addresses().start as isize;
        window.fence(NONE)?;
        window.issue_whole("accumulate", Rank(0), start + 4, Action::Accumulate(sum))?;
        window.fence(NONE)?;
        assert_eq!(contents(comm, &own), [[0; 4], [1; 4], [1; 4], [0; 4]].concat());
        window.close()
    });
}

on!(every_kind_of_epoch_takes_its_turn_on_one_window: Kernel Mapped Ib);
fn every_kind_of_epoch_takes_its_turn_on_one_window(machine: Machine) {
    machine.sample(3, 30, |comm| {
        let (window, own, spare) =
            (comm.create_dynamic::<u32>()?, comm.buffer(3)?, comm.buffer(1)?);
        let (place, all) = (window.attach(&own)?, Rank::all(3).collect::<Vec<_>>());
        let add = |&target: &Rank| window.accumulate(&[1; 3], target, place, Op::Sum);
        for round in 0..2 {
            window.fence(NONE)?;
            all.iter().try_for_each(add)?;
            window.fence(transom_runtime::Assert::NOSUCCEED).and(comm.barrier())?;
            for target in &all {
                window.lock(*target, transom_runtime::LockType::Exclusive, NONE)?;
                add(target)
                    .and(window.detach(window.attach(&spare)?))
                    .and(window.unlock(*target))?;
            }
            comm.barrier().and(window.post(&all, NONE)).and(window.start(&all, NONE))?;
            all.iter().try_for_each(add)?;
            window.complete().and(window.wait())?;
            assert_eq!(own.all().to_vec(), [9 * (round + 1); 3]);
        }
        window.free()
    });
}

on!(a_rank_knows_its_node: Mixed);
fn a_rank_knows_its_node(machine: Machine) {
    machine.sample(4, 1, |comm| {
        let nodes = comm.allgather(comm.node())?;
        assert!(nodes[0] == nodes[1] && nodes[1] != nodes[2] && nodes[2] == nodes[3]);
        Ok(())
    });
}
