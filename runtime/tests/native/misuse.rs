//! Each misuse is a typed error, and leaves the runtime usable.

use transom_runtime::{Assert, Datatype, Error, Job, LaunchError, LockType, Op, Rank, Result, Tag};
use transom_runtime::{MAX_THREADS, ThreadLevel, WindowMemory, WindowOptions, launch_test};

const NONE: Assert = Assert::NONE;

#[track_caller]
fn refused<T>(result: Result<T>, rule: &str) {
    assert_eq!(result.err().map(|error| error.rule()), Some(rule));
}

#[test]
fn calls_outside_their_epochs() {
    launch_test(1, |comm| {
        let window = comm.allocate::<u64>(1)?;
        assert_eq!(window.put(1, 0, 0), Err(Error::NoEpoch { target: Rank(0) }));
        for unopened in [window.flush(0), window.unlock(0), window.complete(), window.wait()] {
            refused(unopened, "not-opened");
        }
        window.lock_all(NONE)?;
        refused(window.lock(0, LockType::Shared, NONE), "epoch-overlap");
        refused(window.fence(NONE), "epoch-overlap");
        window.unlock_all()?;
        window.fence(NONE)?;
        window.put(1, 0, 0)?;
        refused(window.fence(Assert::NOPRECEDE), "false-noprecede");
        window.fence(NONE)?;
        assert_eq!(window.local().load(0)?, 1);
        window.free()?;

        let options = WindowOptions { no_locks: true, ..WindowOptions::default() };
        let window = comm.window::<u8>(WindowMemory::Allocated(1), options)?;
        refused(window.lock_all(NONE), "false-no-locks");
        window.free()
    })
    .unwrap();
}

#[test]
fn a_window_freed_in_an_epoch_fails_the_rank() {
    let result = launch_test(1, |comm| {
        let window = comm.allocate::<u64>(1)?;
        window.lock_all(NONE)?;
        refused(window.free(), "epoch-left-open");
        Ok(())
    });
    assert_eq!(result, Err(LaunchError::Exited { rank: Rank(0), status: 1 }));
}

#[test]
fn accesses_outside_memory() {
    launch_test(2, |comm| {
        let (other, buffer) = (comm.rank().next(2), comm.buffer::<u64>(2)?);
        refused(buffer.load(2), "outside-buffer");

        let window = comm.allocate::<u64>(2)?;
        window.lock_all(NONE)?;
        let outside = Error::OutsideWindow { target: other, start: 8, end: 24, size: 16 };
        assert_eq!(window.get(&buffer, other, 1), Err(outside));
        refused(window.put(1, other, usize::MAX), "outside-window");
        window.unlock_all()?;
        window.free()?;

        let window = comm.create_dynamic::<u64>()?;
        let start = window.attach(&buffer)?;
        let theirs = comm.allgather(start.0 as u64)?[other.0] as usize;
        window.lock_all(NONE)?;
        refused(window.put(&[1, 2], other, theirs + 1), "not-attached");
        window.put(&[1, 2], other, theirs)?;
        window.flush(other)?;
        comm.barrier()?;
        window.detach(start)?;
        comm.barrier()?;
        refused(window.put(3, other, theirs), "not-attached");
        window.unlock_all()?;
        assert_eq!(buffer.all().to_vec(), [1, 2]);
        window.free()
    })
    .unwrap();
}

#[test]
fn wrong_arguments_of_operations() {
    launch_test(1, |comm| {
        let (window, pair) = (comm.allocate::<f32>(2)?, comm.buffer::<f32>(2)?);
        refused(window.lock_all(Assert::NOPUT), "invalid-assertion");
        refused(window.post(&[Rank(0), Rank(0)], NONE), "duplicate-rank");
        window.lock_all(NONE)?;
        refused(window.put(1.0, 1, 0), "no-such-rank");
        refused(window.accumulate(1.0, 0, 0, Op::Bxor), "undefined-op");
        refused(window.accumulate(1.0, 0, 0, Op::NoOp), "no-op-without-result");
        refused(window.compare_and_swap(1.0, 0.0, pair.at(0)?, 0, 0), "undefined-compare");
        refused(window.get_accumulate(1.0, &pair, 0, 0, Op::Sum), "length-mismatch");
        refused(window.get_accumulate(&pair, &pair, 0, 0, Op::Sum), "overlapping-buffers");
        window.unlock_all()?;
        window.free()?;

        let memory = WindowMemory::Allocated(8);
        let window = comm.window_of(Datatype::U8, memory, WindowOptions::default())?;
        let (byte, word) = (comm.buffer_of(Datatype::U8, 1)?, comm.buffer_of(Datatype::U64, 1)?);
        window.lock_all(NONE)?;
        refused(window.fetch_and_op(&byte, &word, 0, 0, Op::Sum), "type-mismatch");
        window.unlock_all()?;
        window.free()
    })
    .unwrap();
}

#[test]
fn wrong_arguments_of_other_calls() {
    launch_test(2, |comm| {
        let (window, buffer) = (comm.create_dynamic::<u32>()?, comm.buffer::<u32>(1)?);
        refused(window.shared(0), "wrong-flavour");
        refused(window.detach(5), "no-such-region");
        window.attach(&buffer)?;
        refused(window.attach(&buffer), "already-attached");
        window.free()?;
        refused(comm.buffer::<u64>(usize::MAX), "limit");
        refused(comm.parallel(MAX_THREADS + 1, |_| Ok(())), "limit");
        if comm.rank() == Rank(0) {
            return comm.send::<u32>(&[1, 2], 1, Tag(0));
        }
        assert_eq!(comm.receive(&buffer, None, None), Err(Error::Truncated { sent: 8, room: 4 }));
        Ok(())
    })
    .unwrap();
}

#[test]
fn threads_beyond_the_thread_level() {
    let job = |level| Job::new(1).thread_level(level);
    job(ThreadLevel::Single)
        .launch_test(|comm| {
            refused(comm.parallel(2, |_| Ok(())), "threads-under-single");
            Ok(())
        })
        .unwrap();
    job(ThreadLevel::Funneled)
        .launch_test(|comm| {
            comm.parallel(2, |thread| {
                let foreign = Err(Error::NotMainThread { call: "barrier" });
                assert_eq!(comm.barrier(), if thread == 0 { Ok(()) } else { foreign });
                Ok(())
            })
        })
        .unwrap();
}

/// Both threads of rank 0 enter a barrier, which rank 1 joins only once one of them is refused.
fn overlap_two_barriers(level: ThreadLevel, rule: &str) {
    let program = |comm: &crate::Comm| {
        let window = comm.allocate_shared::<u8>(1)?;
        let refusals = window.shared(0)?;
        if comm.rank() == Rank(1) {
            window.lock_all(NONE)?;
            comm.poll_until(|| window.sync().and_then(|()| Ok(refusals.load(0)? == 1)))?;
            window.unlock_all()?;
            comm.barrier()?;
        } else {
            comm.parallel(2, |_| {
                comm.barrier().or_else(|error| {
                    assert_eq!(error.rule(), rule);
                    refusals.store(0, 1)
                })
            })?;
        }
        window.free()
    };
    Job::new(2).thread_level(level).launch_test(program).unwrap();
}

#[test]
fn calls_that_overlap() {
    overlap_two_barriers(ThreadLevel::Serialized, "not-serialized");
    overlap_two_barriers(ThreadLevel::Multiple, "concurrent-collectives");
}
