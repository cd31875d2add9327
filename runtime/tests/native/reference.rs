//! Seeded random programs, against a sequential model of their windows.
//!
//! Every rank draws the whole job's operations from the same seed, applies them all to its own copy
//! of the model, and issues those that are its own. In a round, each origin has a stripe of each
//! target to itself, so that the result does not depend on the schedule.

use crate::Comm;
use crate::windows::{AnyWindow, FLAVOURS};
use fastrand::Rng;
use transom_runtime::{Assert, LockType, Op, Rank, Result, launch_test};

const RANKS: usize = 3;
const STRIPE: usize = 12;

type Combine = fn(i16, i16) -> i16;

const OPS: [(Op, Combine); 11] = [
    (Op::Sum, i16::wrapping_add),
    (Op::Prod, i16::wrapping_mul),
    (Op::Min, i16::min),
    (Op::Max, i16::max),
    (Op::Band, |old, new| old & new),
    (Op::Bor, |old, new| old | new),
    (Op::Bxor, |old, new| old ^ new),
    (Op::Land, |old, new| (old != 0 && new != 0).into()),
    (Op::Lor, |old, new| (old != 0 || new != 0).into()),
    (Op::Lxor, |old, new| ((old != 0) != (new != 0)).into()),
    (Op::Replace, |_, new| new),
];

#[derive(Clone, Copy, Debug)]
enum Call {
    Put,
    Get,
    Accumulate(Op),
    GetAccumulate(Op),
    CompareAndSwap(i16),
}

/// One operation, with what the model says that it fetches.
#[derive(Debug)]
struct Step {
    call: Call,
    target: Rank,
    index: usize,
    operands: Vec<i16>,
    before: Vec<i16>,
}

/// Draws an operation within `stripe` of `target`, and applies it to `model`.
fn draw(rng: &mut Rng, target: Rank, stripe: usize, model: &mut [i16]) -> Step {
    let skipped = rng.usize(..STRIPE);
    let (index, mut len) = (stripe * STRIPE + skipped, rng.usize(1..=STRIPE - skipped));
    let (op, combine) = OPS[rng.usize(..OPS.len())];
    let (replace, keep): (Combine, Combine) = (|_, new| new, |old, _| old);
    let (call, effect) = match rng.u8(..7) {
        0 => (Call::Put, replace),
        1 => (Call::Get, keep),
        2 => (Call::Accumulate(op), combine),
        3 => (Call::GetAccumulate(op), combine),
        4 => (Call::GetAccumulate(Op::NoOp), keep),
        5 => (Call::CompareAndSwap(model[index]), replace),
        _ => (Call::CompareAndSwap(!model[index]), keep),
    };
    if matches!(call, Call::CompareAndSwap(_)) {
        len = 1;
    }
    let operands: Vec<_> = (0..len).map(|_| rng.i16(..) * i16::from(rng.u8(..8) > 0)).collect();
    let before = model[index..index + len].to_vec();
    model[index..].iter_mut().zip(&operands).for_each(|(old, &new)| *old = effect(*old, new));
    Step { call, target, index, operands, before }
}

/// Runs `body` in an epoch to every rank, of one of four kinds.
fn in_epoch(any: &AnyWindow<i16>, kind: u8, body: impl FnOnce() -> Result<()>) -> Result<()> {
    let (window, all, none) = (&any.window, Vec::from_iter(Rank::all(RANKS)), Assert::NONE);
    match kind {
        0 => window.fence(none)?,
        1 => window.post(&all, none).and_then(|()| window.start(&all, none))?,
        2 => window.lock_all(none)?,
        _ => all.iter().try_for_each(|&rank| window.lock(rank, LockType::Shared, none))?,
    }
    body()?;
    match kind {
        0 => window.fence(Assert::NOSUCCEED),
        1 => window.complete().and_then(|()| window.wait()),
        2 => window.unlock_all(),
        _ => all.iter().try_for_each(|&rank| window.unlock(rank)),
    }
}

fn perform(comm: &Comm, any: &AnyWindow<i16>, epoch: u8, steps: &[Step]) -> Result<()> {
    let (window, mut fetches) = (&any.window, Vec::new());
    in_epoch(any, epoch, || {
        steps.iter().try_for_each(|step| {
            let (target, data) = (step.target, &step.operands[..]);
            let (at, into) = (any.at(target, step.index), comm.buffer(data.len())?);
            match step.call {
                Call::Put => return window.put(data, target, at),
                Call::Accumulate(op) => return window.accumulate(data, target, at, op),
                Call::Get => window.get(&into, target, at)?,
                Call::GetAccumulate(op) => window.get_accumulate(data, &into, target, at, op)?,
                Call::CompareAndSwap(old) => {
                    window.compare_and_swap(data, old, &into, target, at)?
                }
            }
            fetches.push((step, into));
            Ok(())
        })
    })?;
    for (step, fetched) in fetches {
        assert_eq!(fetched.all().to_vec(), step.before, "{step:?}");
    }
    Ok(())
}

fn run_seed(comm: &Comm, seed: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let any = AnyWindow::new(comm, FLAVOURS[seed as usize % 4], RANKS * STRIPE)?;
    let mut model = [[0; RANKS * STRIPE]; RANKS];
    for round in 0..25 {
        let mut own = Vec::new();
        for origin in Rank::all(RANKS) {
            let stripe = (origin.0 + round) % RANKS;
            let to = |target: Rank| draw(&mut rng, target, stripe, &mut model[target.0]);
            let steps: Vec<_> = Rank::all(RANKS).map(to).collect();
            if origin == comm.rank() {
                own = steps;
            }
        }
        perform(comm, &any, rng.u8(..4), &own)?;
        comm.barrier()?;
        assert_eq!(any.contents(), model[comm.rank().0], "seed {seed}, round {round}");
        comm.barrier()?;
    }
    any.window.free()
}

#[test]
fn random_programs_agree_with_the_model() {
    launch_test(RANKS, |comm| (0..200).try_for_each(|seed| run_seed(comm, seed))).unwrap();
}
