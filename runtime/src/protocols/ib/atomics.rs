//! Accumulates that the adapter does.
//!
//! An adapter's atomics are not atomic towards a processor's, so every accumulate on one element
//! must use the same one of the two, the target's own included. Aligned 8-byte integers always
//! use the adapter, and all else always goes to the target's handler.

use super::lane::Lane;
use super::nic::Work;
use crate::backend::{Accumulate, Update};
use crate::memory::{Memory, Sink, Source};
use crate::platform::{Platform, Region};
use crate::protocols::accumulate::Change;
use crate::protocols::read;
use crate::{Datatype, Op, Result, bits};

const WORD: usize = 8;

pub(super) fn uses_adapter(datatype: Datatype, at: Region) -> bool {
    matches!(datatype, Datatype::I64 | Datatype::U64) && at.address.is_multiple_of(WORD as u64)
}

pub(super) fn accumulate<P: Platform>(
    lane: &Lane<P>,
    accumulate: Accumulate<'_>,
    first: Region,
    len: usize,
) -> Result<()> {
    let change = Change::new::<P>(accumulate, 0, len);
    for (index, operand) in change.operands.chunks(WORD).map(bits).enumerate() {
        let at = first.offset(index * WORD);
        let into = accumulate.result.map(|result| result.part(index * WORD, WORD).retain());
        match change.update {
            Update::Op(Op::Sum) => lane.post(Work::FetchAdd { at, add: operand, into }),
            Update::Op(Op::NoOp) => lane.post(Work::FetchAdd { at, add: 0, into }),
            Update::Compare => {
                lane.post(Work::CompareSwap { at, compare: change.compare, swap: operand, into })
            }
            Update::Op(_) => {
                exchange_until_done(lane, at, into, |current| change.apply(current, operand))?;
                continue;
            }
        };
    }
    Ok(())
}

/// Builds an operation that verbs lacks from compare-and-swap. Each failure means that another
/// accumulate has succeeded, and brings the value to try next.
fn exchange_until_done<P: Platform>(
    lane: &Lane<P>,
    at: Region,
    into: Option<Memory>,
    change: impl Fn(u64) -> Option<u64>,
) -> Result<()> {
    let (answer, mut guess) = (P::allocate(WORD)?, 0);
    loop {
        let swap = change(guess).unwrap_or(guess);
        lane.wait(lane.post(Work::CompareSwap {
            at,
            compare: guess,
            swap,
            into: Some(answer.clone()),
        }));
        let found = bits(&read::<P>(Source::Held(answer.all())));
        if found == std::mem::replace(&mut guess, found) {
            break;
        }
    }
    if let Some(into) = into {
        P::copy(Source::Bytes(&guess.to_le_bytes()), Sink::Held(into.all()));
    }
    Ok(())
}
