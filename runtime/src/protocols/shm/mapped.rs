//! Operations on bytes that this process can load and store.
//!
//! A few elements are accumulated with the processor's atomics, and many with vector instructions
//! under a lock. The target's gate keeps the two apart.

use crate::backend::{Accumulate, Action, Update};
use crate::memory::{Blocks, Instruction, Sink, Source, Span};
use crate::platform::Platform;
use crate::protocols::accumulate::{Change, deliver};
use crate::protocols::gate::Gate;
use crate::{Datatype, LockType, Op, out_of_line};
use std::sync::atomic::Ordering::Release;

/// The most elements that are changed one by one.
const FEW: usize = 2;

/// Does `action` to `target`, which has the length of its buffers.
#[inline(always)]
pub fn operate<P: Platform>(action: Action<'_>, target: Span<'_>, gate: Gate<'_, P>) {
    if !try_operate(action, target, &gate)
        && let Action::Accumulate(accumulate) = action
    {
        update_many(accumulate, target, gate);
    }
}

/// The same, unless it is an accumulate that takes more than one atomic.
#[inline(always)]
pub fn try_operate<P: Platform>(action: Action<'_>, target: Span<'_>, gate: &Gate<'_, P>) -> bool {
    match action {
        Action::Put(from) => {
            P::unsettle();
            P::copy(from, Sink::Held(target));
        }
        Action::Get(into) => P::copy(Source::Held(target), Sink::Held(into)),
        Action::Accumulate(accumulate) => {
            let single =
                accumulate.datatype.is_word() && accumulate.datatype.size() == target.len();
            let fits = single && target.addresses().start & (target.len() - 1) == 0;
            return match target.len() {
                8 if fits => update_one::<P, 8>(accumulate, target, gate).is_some(),
                4 if fits => update_one::<P, 4>(accumulate, target, gate).is_some(),
                _ => false,
            };
        }
    }
    true
}

/// The bits of an element of `N` bytes.
#[inline(always)]
fn read<P: Platform, const N: usize>(source: Option<Source<'_>>) -> u64 {
    let mut bytes = [0; 8];
    if let Some(source) = source {
        P::copy(source.part(0, N), Sink::Bytes(&mut bytes[..N]));
    }
    u64::from_le_bytes(bytes)
}

#[inline(always)]
fn write<P: Platform, const N: usize>(bits: u64, element: Option<Span<'_>>) {
    if let Some(element) = element {
        P::copy(Source::Bytes(&bits.to_le_bytes()[..N]), Sink::Held(element.part(0, N)));
    }
}

/// Puts or gets `blocks`. `target` reaches from the first to the last.
#[inline(always)]
pub fn transfer<P: Platform>(action: Action<'_>, target: Span<'_>, blocks: Blocks) {
    match action {
        Action::Put(from) => {
            P::unsettle();
            P::copy_blocks(from, Sink::Held(target), blocks);
        }
        Action::Get(into) => P::copy_blocks(Source::Held(target), Sink::Held(into), blocks),
        Action::Accumulate(_) => unreachable!("only puts and gets are strided"),
    }
}

/// Changes one aligned element of `N` bytes, if the gate is open.
#[inline(always)]
fn update_one<P: Platform, const N: usize>(
    Accumulate { datatype, update, operand, compare, result }: Accumulate<'_>,
    target: Span<'_>,
    gate: &Gate<'_, P>,
) -> Option<()> {
    let (operand, expected) = (read::<P, N>(operand), read::<P, N>(compare));
    let element = target.part(0, N);
    // Each release pairs with the fence of the flush that completes a later fetch of the element.
    let old = gate.if_open(
        #[inline(always)]
        || match update {
            Update::Op(Op::Sum) if datatype.is_integer() => {
                P::apply(element, Release, Instruction::Add(operand))
            }
            Update::Op(Op::Sum) if datatype == Datatype::F64 => {
                P::update(element, Release, |old| Some(sum(old, operand)))
            }
            Update::Op(Op::Replace) => P::apply(element, Release, Instruction::Swap(operand)),
            Update::Op(Op::NoOp) => P::update(element, Release, |_| None),
            Update::Compare => {
                P::apply(element, Release, Instruction::Exchange { expected, new: operand })
            }
            Update::Op(op) => out_of_line(move || {
                P::update(element, Release, |old| Some(datatype.combine(op, old, operand)))
            }),
        },
    )?;
    write::<P, N>(old, result);
    Some(())
}

/// Changes one element of `N` bytes that no other accumulate reaches meanwhile.
#[inline(always)]
fn update_one_plainly<P: Platform, const N: usize>(
    Accumulate { datatype, update, operand, compare, result }: Accumulate<'_>,
    target: Span<'_>,
) {
    let (old, operand) = (read::<P, N>(Some(Source::Held(target))), read::<P, N>(operand));
    let new = match update {
        Update::Op(Op::Sum) if datatype.is_integer() => Some(old.wrapping_add(operand)),
        Update::Op(Op::Sum) if datatype == Datatype::F64 => Some(sum(old, operand)),
        _ => update.apply(datatype, old, operand, read::<P, N>(compare)),
    };
    write::<P, N>(new.unwrap_or(old), new.map(|_| target));
    write::<P, N>(old, result);
}

#[inline(always)]
fn sum(a: u64, b: u64) -> u64 {
    (f64::from_bits(a) + f64::from_bits(b)).to_bits()
}

#[inline(always)]
fn update_many<P: Platform>(accumulate: Accumulate<'_>, target: Span<'_>, gate: Gate<'_, P>) {
    let datatype = accumulate.datatype;
    let atomic = datatype.is_word() && target.addresses().start & (datatype.size() - 1) == 0;
    if atomic && target.len() <= FEW * datatype.size() {
        return out_of_line(move || update_few(accumulate, target, gate));
    }
    gate.lock().hold(
        LockType::Exclusive,
        #[inline(always)]
        || {
            // The gate may stay open for elements that the processor's atomics never reach.
            if atomic {
                gate.shut();
            }
            update_plainly::<P>(accumulate, target);
        },
    );
}

fn update_few<P: Platform>(accumulate: Accumulate<'_>, target: Span<'_>, gate: Gate<'_, P>) {
    let Accumulate { datatype, result, .. } = accumulate;
    gate.prepare();
    let one_by_one = || {
        let old = Change::new::<P>(accumulate, 0, target.len()).atomically::<P>(target);
        result.into_iter().for_each(|result| deliver::<P>(datatype, &old, result));
    };
    gate.if_open(one_by_one).unwrap_or_else(|| {
        gate.lock().hold(LockType::Exclusive, || {
            if gate.is_open() {
                return one_by_one();
            }
            update_plainly::<P>(accumulate, target);
            gate.count_use();
        });
    });
}

/// Changes elements that no other accumulate reaches meanwhile. The result may be the operands'
/// own buffer.
#[inline(always)]
pub fn update_plainly<P: Platform>(accumulate: Accumulate<'_>, target: Span<'_>) {
    let Accumulate { datatype, update, operand, result, .. } = accumulate;
    match target.len() {
        8 if datatype.is_word() && datatype.size() == 8 => {
            return update_one_plainly::<P, 8>(accumulate, target);
        }
        4 if datatype.is_word() && datatype.size() == 4 => {
            return update_one_plainly::<P, 4>(accumulate, target);
        }
        _ => {}
    }
    let held = operand.and_then(Source::held);
    let aliased =
        matches!((held, result), (Some(operand), Some(result)) if operand.overlaps(result));
    match update {
        Update::Op(op) if !aliased && !datatype.has_padding() => {
            if let Some(result) = result {
                P::copy(Source::Held(target), Sink::Held(result));
            }
            if let Some(operand) = operand {
                P::combine(op, datatype, operand, target);
            }
        }
        _ => out_of_line(move || {
            let old = Change::new::<P>(accumulate, 0, target.len()).in_locked::<P>(target);
            result.into_iter().for_each(|result| deliver::<P>(datatype, &old, result));
        }),
    }
}
