//! Each operation and each kind of epoch, on each flavour of window.

use crate::windows::each_flavour;
use transom_runtime::backend::UNWRITTEN;
use transom_runtime::{Assert, LockType, Op, Rank, WindowMemory, WindowOptions, launch_test};

#[test]
fn every_operation_reaches_a_neighbour_and_its_own_rank() {
    launch_test(3, |comm| {
        each_flavour::<i64>(comm, 4, |any| {
            let (window, fetched) = (&any.window, comm.buffer::<i64>(8)?);
            for target in [comm.rank().next(3), comm.rank()] {
                let at = |index| any.at(target, index);
                window.lock_all(Assert::NONE)?;
                window.put(&[10, 20, 30, 40], target, at(0))?;
                window.flush(target)?;
                window.get(fetched.slice(0..2)?, target, at(2))?;
                window.flush_local(target)?;
                window.accumulate(&[1, 2], target, at(0), Op::Sum)?;
                window.flush_all()?;
                window.get_accumulate(&[-1, 99], fetched.slice(2..4)?, target, at(0), Op::Min)?;
                window.fetch_and_op(7, fetched.at(4)?, target, at(2), Op::Replace)?;
                window.compare_and_swap(5, 39, fetched.at(5)?, target, at(3))?;
                window.compare_and_swap(6, 40, fetched.at(6)?, target, at(3))?;
                window.fetch_and_op(0, fetched.at(7)?, target, at(3), Op::NoOp)?;
                window.flush_local_all()?;
                assert_eq!(fetched.all().to_vec(), [30, 40, 11, 22, 30, 40, 40, 6]);
                window.unlock_all()?;
                comm.barrier()?;
                assert_eq!(any.contents(), [-1, 22, 7, 6]);
                any.local.all().write(&[0; 4])?;
                comm.barrier()?;
            }
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn a_large_transfer_arrives_whole() {
    const LEN: usize = 1 << 20;
    launch_test(2, |comm| {
        each_flavour::<u32>(comm, LEN, |any| {
            let (window, other, back) = (&any.window, comm.rank().next(2), comm.buffer(LEN)?);
            let values: Vec<_> = (0..LEN as u32).collect();
            window.fence(Assert::NOPRECEDE)?;
            window.put(&values[..], other, any.at(other, 0))?;
            window.fence(Assert::NONE)?;
            window.accumulate(&values[..], other, any.at(other, 0), Op::Sum)?;
            window.fence(Assert::NONE)?;
            window.get(&back, other, any.at(other, 0))?;
            window.fence(Assert::NOSUCCEED)?;
            let doubled = || values.iter().map(|value| 2 * value);
            assert!(doubled().eq(any.contents()) && doubled().eq(back.all().to_vec()));
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn floats_accumulate_as_floats() {
    launch_test(4, |comm| {
        each_flavour::<f64>(comm, 1, |any| {
            any.window.fence(Assert::NONE)?;
            any.window.accumulate(0.25, 0, any.at(Rank(0), 0), Op::Sum)?;
            any.window.fence(Assert::NONE)?;
            assert_eq!(any.contents(), [if comm.rank() == Rank(0) { 1.0 } else { 0.0 }]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn test_succeeds_only_after_every_origin_completes() {
    launch_test(3, |comm| {
        each_flavour::<u64>(comm, 3, |any| {
            let (window, rank) = (&any.window, comm.rank());
            if rank != Rank(0) {
                comm.barrier()?;
                window.start(&[Rank(0)], Assert::NONE)?;
                window.put(rank.0 as u64, 0, any.at(Rank(0), rank.0))?;
                return window.complete();
            }
            window.post(&[Rank(1), Rank(2)], Assert::NONE)?;
            assert!(!window.test()?);
            comm.barrier()?;
            comm.poll_until(|| window.test())?;
            assert_eq!(any.contents(), [0, 1, 2]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn a_shared_window_is_loaded_and_stored_by_every_rank() {
    launch_test(3, |comm| {
        let (rank, next) = (comm.rank(), comm.rank().next(3));
        let window = comm.allocate_shared::<u16>(rank.0 + 1)?;
        window.fence(Assert::NONE)?;
        assert_eq!(window.shared(next)?.len(), next.0 + 1);
        window.shared(next)?.store(next.0, 9)?;
        window.fence(Assert::NONE)?;
        assert_eq!(window.local().load(rank.0)?, 9);
        window.free()
    })
    .unwrap();
}

#[test]
fn a_dynamic_window_follows_its_regions() {
    launch_test(2, |comm| {
        let (window, other) = (comm.create_dynamic::<u64>()?, comm.rank().next(2));
        for round in 1..50 {
            let inbox = comm.buffer(round)?;
            let start = window.attach(&inbox)?;
            let starts = comm.allgather(start.0 as u64)?;
            window.lock(other, LockType::Shared, Assert::NONE)?;
            window.put(round as u64, other, starts[other.0] as usize + round - 1)?;
            window.unlock(other)?;
            comm.barrier()?;
            window.detach(start)?;
            assert_eq!(inbox.load(round - 1)?, round as u64);
        }
        window.free()
    })
    .unwrap();
}

#[test]
fn a_window_may_be_empty_on_some_ranks_and_unwritten_on_others() {
    launch_test(2, |comm| {
        let options = WindowOptions { uninitialised: true, ..WindowOptions::default() };
        let window = comm.window::<u8>(WindowMemory::Allocated(3 * comm.rank().0), options)?;
        assert_eq!(window.local().all().to_vec(), vec![UNWRITTEN; 3 * comm.rank().0]);
        window.free()
    })
    .unwrap();
}
