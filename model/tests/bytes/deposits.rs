//! Puts that an origin leaves for its target's `wait` or fence.

use crate::routes::{on, sample};
use transom_model::{Engine, Route, Verdict};
use transom_runtime::{Assert, Backend, Comm, LockType, Rank, Result, Window};

const NONE: Assert = Assert::NONE;

/// Rank 0 puts so many elements in each epoch, from the start of rank 1's part.
fn epochs<B: Backend>(
    comm: &Comm<B>,
    window: &Window<B, u32>,
    lengths: impl Iterator<Item = usize>,
) -> Result<()> {
    for (epoch, len) in (1..).zip(lengths) {
        let data: Vec<u32> = (0..len as u32).map(|index| epoch * 10_000 + index).collect();
        if comm.rank() == Rank(0) {
            window.start(&[Rank(1)], NONE)?;
            let (first, rest) = data.split_at(len / 3);
            window.put(first, 1, 0).and(window.put(rest, 1, first.len()))?;
            window.complete()?;
        } else {
            window.post(&[Rank(0)], NONE).and(window.wait())?;
            assert_eq!(window.local().slice(0..len)?.to_vec(), data);
        }
    }
    Ok(())
}

fn on_both_kinds<B: Backend>(
    comm: &Comm<B>,
    len: usize,
    body: impl Fn(&Window<B, u32>) -> Result<()>,
) -> Result<()> {
    [comm.allocate(len)?, comm.create(&comm.buffer(len)?)?]
        .into_iter()
        .try_for_each(|window| body(&window).and(window.free()))
}

#[test]
fn an_origin_runs_ahead_until_its_ring_is_full() {
    // The small ring of the other routes fills up, and wraps within an epoch.
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let lengths = [0, 0, 1, 1, 1, 1, 0, 3, 12, 2, 9, 0, 0, 0, 0, 0, 1];
        on_both_kinds(comm, 12, |window| epochs(comm, window, lengths.into_iter()))
    }
    for route in [Route::Kernel, Route::Mapped] {
        on(route, Engine::Dpor, 2, program, Verdict::Verified);
    }
    sample(2, program);
}

#[test]
fn a_ring_is_used_again_only_after_it_is_read() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let window = comm.allocate(1)?;
        epochs(comm, &window, [0, 1, 1, 1, 1, 1, 1].into_iter()).and(window.free())
    }
    on(Route::Mapped, Engine::Loom, 2, program, Verdict::Bounded);
}

#[test]
fn real_rings_carry_epochs_of_every_length() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let lengths = (0..3000).map(|n: usize| n * 7919 % [3, 90, 400, 9000][n / 7 % 4]);
        on_both_kinds(comm, 9000, |window| epochs(comm, window, lengths.clone()))
    }
    transom_runtime::launch_test(2, program).unwrap();
}

#[test]
fn what_follows_a_fence_comes_after_its_deposits() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (window, seen) = (comm.create(&comm.buffer::<u32>(2)?)?, comm.buffer(1)?);
        window.fence(NONE)?;
        for round in 1..8 {
            match comm.rank().0 {
                0 => window.put(round, 1, round as usize % 2)?,
                2 => window.get(&seen, 1, (round as usize + 1) % 2)?,
                _ => {}
            }
            window.fence(NONE)?;
            assert!(comm.rank() != Rank(2) || seen.load(0)? == round - 1);
        }
        window.free()
    }
    crate::valid!(3, program).assert_verified();
    on(Route::Kernel, Engine::Dpor, 3, program, Verdict::Verified);
    sample(3, program);
}

#[test]
fn the_kinds_of_epoch_take_turns_on_one_ring() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (window, seen) = (comm.create(&comm.buffer::<u32>(1)?)?, comm.buffer(1)?);
        for rounds in [1, 4] {
            epochs(comm, &window, std::iter::repeat_n(1, rounds))?;
            window.fence(NONE)?;
            window.put(7, comm.rank().next(2), 0)?;
            window.fence(Assert::NOSUCCEED)?;
            comm.barrier()?;
            window.lock(comm.rank().next(2), LockType::Shared, NONE)?;
            window.get(&seen, comm.rank().next(2), 0)?;
            window.unlock(comm.rank().next(2))?;
            assert_eq!(seen.load(0)?, 7);
            comm.barrier()?;
        }
        window.free()
    }
    crate::valid!(2, program).assert_verified();
    sample(2, program);
}
