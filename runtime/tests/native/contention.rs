//! Many ranks and threads on the same bytes, with exact totals.

use crate::windows::each_flavour;
use transom_runtime::{Assert, Datatype, LockType, Number, Op, Rank, launch_test};
use transom_runtime::{WindowMemory, WindowOptions};

const RANKS: usize = 3;
const THREADS: usize = 4;
const ROUNDS: usize = 500;
const TOTAL: u64 = (RANKS * THREADS * ROUNDS) as u64;
const ROOT: Rank = Rank(0);

#[test]
fn no_accumulate_is_lost_and_no_ticket_is_drawn_twice() {
    launch_test(RANKS, |comm| {
        each_flavour::<u64>(comm, 4, |any| {
            let (window, drawn) = (&any.window, comm.mutex(0));
            window.lock_all(Assert::NONE)?;
            comm.parallel(THREADS, |_| {
                let ticket = comm.buffer(1)?;
                (0..ROUNDS).try_for_each(|_| {
                    window.accumulate(&[1, 2, 3], ROOT, any.at(ROOT, 0), Op::Sum)?;
                    window.fetch_and_op(1, &ticket, ROOT, any.at(ROOT, 3), Op::Sum)?;
                    window.flush(ROOT)?;
                    ticket.load(0).map(|ticket| drawn.with(|drawn| *drawn += ticket))
                })
            })?;
            window.unlock_all()?;
            let drawn = comm.allgather(drawn.with(|drawn| *drawn))?;
            assert_eq!(drawn.iter().sum::<u64>(), (0..TOTAL).sum());
            if comm.rank() == ROOT {
                assert_eq!(any.contents(), [TOTAL, 2 * TOTAL, 3 * TOTAL, TOTAL]);
            }
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn compare_and_swap_lets_one_thread_win_each_step() {
    launch_test(RANKS, |comm| {
        each_flavour::<u32>(comm, 1, |any| {
            any.window.lock_all(Assert::NONE)?;
            comm.parallel(THREADS, |_| {
                let (seen, mut wins) = (comm.buffer(1)?, 0);
                while wins < ROUNDS {
                    let guess = seen.load(0)?;
                    any.window.compare_and_swap(guess + 1, guess, &seen, ROOT, any.at(ROOT, 0))?;
                    any.window.flush(ROOT)?;
                    wins += usize::from(seen.load(0)? == guess);
                }
                Ok(())
            })?;
            any.window.unlock_all()?;
            comm.barrier()?;
            assert_eq!(any.contents(), [if comm.rank() == ROOT { TOTAL as u32 } else { 0 }]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn an_exclusive_lock_excludes_writers_and_readers() {
    launch_test(RANKS, |comm| {
        each_flavour::<u64>(comm, 2, |any| {
            // A rank has one epoch to a target at a time, so its threads take turns.
            let (window, turn) = (&any.window, comm.mutex(comm.buffer::<u64>(2)?));
            let read = |pair: &_, lock| {
                window.lock(ROOT, lock, Assert::NONE)?;
                window.get(pair, ROOT, any.at(ROOT, 0))?;
                window.flush(ROOT)
            };
            comm.parallel(THREADS, |_| {
                (0..ROUNDS).try_for_each(|_| {
                    turn.with(|pair| {
                        read(&*pair, LockType::Exclusive)?;
                        for half in 0..2 {
                            window.put(pair.load(half)? + 1, ROOT, any.at(ROOT, half))?;
                        }
                        window.unlock(ROOT)?;
                        read(&*pair, LockType::Shared)?;
                        assert_eq!(pair.load(0)?, pair.load(1)?);
                        window.unlock(ROOT)
                    })
                })
            })?;
            comm.barrier()?;
            assert_eq!(any.contents(), [if comm.rank() == ROOT { TOTAL } else { 0 }; 2]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn each_thread_runs_pscw_on_its_own_window() {
    launch_test(2, |comm| {
        let other = comm.rank().next(2);
        let windows = (0..8).map(|_| comm.allocate::<u64>(1)).collect::<Result<Vec<_>, _>>()?;
        comm.parallel(windows.len(), |thread| {
            let window = &windows[thread];
            (0..ROUNDS).try_for_each(|round| {
                let value = (thread * ROUNDS + round) as u64;
                window.post(&[other], Assert::NONE)?;
                window.start(&[other], Assert::NONE)?;
                window.put(value, other, 0)?;
                window.complete()?;
                window.wait()?;
                assert_eq!(window.local().load(0)?, value);
                Ok(())
            })
        })?;
        windows.into_iter().try_for_each(|window| window.free())
    })
    .unwrap();
}

#[test]
fn a_misaligned_accumulate_is_atomic_too() {
    // Eight bytes from here straddle two cache lines.
    const OFFSET: usize = 61;
    const STEP: u64 = 0x0001_0101_0101_0101;
    launch_test(RANKS, |comm| {
        let memory = WindowMemory::Allocated(128);
        let window = comm.window_of(Datatype::U8, memory, WindowOptions::default())?;
        let step = comm.buffer_of(Datatype::U64, 1)?;
        step.store(0, Number(STEP as i64))?;
        window.lock_all(Assert::NONE)?;
        comm.parallel(THREADS, |_| {
            (0..ROUNDS).try_for_each(|_| window.accumulate(&step, ROOT, OFFSET, Op::Sum))
        })?;
        window.unlock_all()?;
        comm.barrier()?;
        let mut expected = [0; 128];
        if comm.rank() == ROOT {
            expected[OFFSET..OFFSET + 8].copy_from_slice(&(STEP * TOTAL).to_le_bytes());
        }
        assert_eq!(window.local().all().to_vec(), expected.map(|byte| Number(byte.into())));
        window.free()
    })
    .unwrap();
}
