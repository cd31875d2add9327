//! Ranks that want the same lock or element at once.

use crate::{Comm, Machine, NONE, contents, memory, on};
use transom_model::{Engine, Program, Settings, Verdict, explore};
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::Source;
use transom_runtime::{Assert, Datatype, Hints, LockType, Op, Rank, RawMemory, Result};

/// Writers raise two counts one after the other, and readers must never see them differ.
fn take_turns(comm: &Comm, locks: &[LockType], targets: usize) -> Result<()> {
    let (window, seen) = (comm.allocate::<u32>(2)?, comm.buffer(2)?);
    for (round, &lock) in locks.iter().enumerate() {
        let target = (round + comm.rank().0 / 2) % targets;
        window.lock(target, lock, NONE)?;
        window.get(&seen, target, 0).and(window.flush(target))?;
        assert_eq!(seen.load(0)?, seen.load(1)?);
        for index in (0..2).filter(|_| lock == LockType::Exclusive) {
            window.put(seen.load(0)? + 1, target, index).and(window.flush(target))?;
        }
        window.unlock(target)?;
    }
    window.free()
}

on!(locks_exclude_on_every_schedule: Kernel Ib);
fn locks_exclude_on_every_schedule(machine: Machine) {
    use LockType::*;
    machine.verify(2, |comm| take_turns(comm, [&[Exclusive][..], &[Shared; 2]][comm.rank().0], 1));
    machine.verify(2, |comm| take_turns(comm, &[Exclusive], 1));
}

on!(locks_exclude_in_a_crowd: Kernel Ib Shallow Mixed);
fn locks_exclude_in_a_crowd(machine: Machine) {
    use LockType::*;
    for targets in [1, 3] {
        machine.sample(4, 15, move |comm| {
            let mut locks = [Shared, Exclusive, Shared, Shared, Exclusive];
            locks.rotate_left(comm.rank().0);
            take_turns(comm, &locks, targets)
        });
    }
}

on!(locks_on_different_targets_are_apart: Kernel Mapped Ib Mixed);
fn locks_on_different_targets_are_apart(machine: Machine) {
    machine.sample(5, 5, |comm| {
        let (window, me) = (comm.allocate::<u32>(3)?, comm.rank());
        for lock in [LockType::Exclusive, LockType::Shared, LockType::Exclusive] {
            window.lock(me, lock, NONE)?;
            comm.barrier()?;
            window.accumulate(&[1, 2, 3], me, 0, Op::Sum)?;
            (0..3).try_for_each(|index| window.accumulate(1, me, index, Op::Sum))?;
            window.unlock(me)?;
        }
        assert_eq!(window.local().all().to_vec(), [6, 9, 12]);
        window.free()
    });
}

on!(shared_locks_are_held_together: Kernel Ib Mixed);
fn shared_locks_are_held_together(machine: Machine) {
    machine.sample(3, 5, |comm| {
        let window = comm.allocate::<u32>(1)?;
        for assert in [NONE, Assert::NOCHECK, NONE] {
            window.lock_all(assert)?;
            comm.barrier().and(window.unlock_all()).and(comm.barrier())?;
            window.lock(0, LockType::Exclusive, NONE).and(window.unlock(0))?;
            comm.barrier()?;
        }
        window.free()
    });
}

/// Each rank adds one to the first `counts` elements at `offset` on rank 0, in turn.
fn add(
    comm: &Comm,
    flavour: usize,
    (datatype, offset): (Datatype, usize),
    counts: &[usize],
) -> Result<()> {
    let (size, mut own) = (datatype.size(), memory(comm, &[0; 40])?);
    let brought = if flavour == 0 { RawMemory::Allocated(40) } else { RawMemory::Created(own) };
    let window = comm.raw_window(brought, 1, Hints::default())?;
    own = window.part(comm.rank())?.memory.unwrap();
    window.lock_all(NONE)?;
    for &count in counts {
        let ones = 1u64.to_le_bytes()[..size].repeat(count);
        let (update, operand) = (Update::Op(Op::Sum), Some(Source::Bytes(&ones)));
        let sum = Accumulate { datatype, update, operand, compare: None, result: None };
        window.issue_whole("accumulate", Rank(0), offset as isize, Action::Accumulate(sum))?;
    }
    window.unlock_all()?;
    let total: u64 = comm.allgather(counts.len() as u64)?.iter().sum();
    comm.barrier()?;
    assert!(comm.rank() != Rank(0) || u64::from(contents(comm, &own)[offset]) == total);
    window.close()
}

on!(accumulates_of_every_length_are_atomic: windows);
fn accumulates_of_every_length_are_atomic(machine: Machine) {
    for element in [(Datatype::U32, 4), (Datatype::U64, 8), (Datatype::U64, 4), (Datatype::U16, 2)]
    {
        for flavour in 0..2 {
            machine.sample(3, 6, move |comm| {
                let counts = [[1, 1, 3, 1, 2], [2, 1, 1, 1, 1], [3, 2, 2, 2, 4]];
                add(comm, flavour, element, &counts[comm.rank().0])
            });
        }
    }
}

on!(two_accumulates_are_atomic_on_every_schedule: Mapped);
fn two_accumulates_are_atomic_on_every_schedule(machine: Machine) {
    let lengths: [[&[usize]; 2]; 3] = [[&[1], &[2]], [&[2], &[3]], [&[3, 2, 2, 2], &[1]]];
    for element in [(Datatype::U32, 4), (Datatype::U32, 2), (Datatype::U64, 8)] {
        for counts in lengths {
            machine.verify(2, move |comm| add(comm, 0, element, counts[comm.rank().0]));
        }
    }
}

on!(an_operation_that_verbs_lacks_is_atomic: Ib Mixed);
fn an_operation_that_verbs_lacks_is_atomic(machine: Machine) {
    machine.sample(3, 20, |comm| {
        let (window, old) = (comm.allocate::<u64>(1)?, comm.buffer(1)?);
        window.lock_all(NONE)?;
        window.fetch_and_op(1 << comm.rank().0, &old, 0, 0, Op::Bor)?;
        window.unlock_all()?;
        let mut seen = comm.allgather(old.load(0)?.count_ones().into())?;
        seen.sort();
        assert_eq!(seen, [0, 1, 2]);
        window.free()
    });
}

#[test]
fn a_mutex_wakes_each_of_its_sleepers() {
    let program = Program::new(1, |comm| {
        let count = comm.mutex(0);
        comm.parallel(3, |_| {
            count.with(|count| *count += 1);
            Ok(())
        })?;
        assert_eq!(count.with(|count| *count), 3);
        Ok(())
    });
    let report = explore(&program, &Settings { engine: Engine::Loom, ..Settings::default() });
    assert_eq!(report.verdict, Verdict::Bounded, "{report}");
}
