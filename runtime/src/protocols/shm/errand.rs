//! An operation on a rank's private memory, as bytes that either side can carry out.
//!
//! An errand is a header and then its cargo: the data of a put, the operands of an accumulate, or
//! room for a get. What it fetches replaces the cargo. Blocks lie close together there.

use super::mapped::{transfer, update_plainly};
use crate::backend::{Accumulate, Action, Update};
use crate::memory::{Blocks, Sink, Source, Span};
use crate::platform::{Platform, Region};
use crate::protocols::accumulate::{Change, deliver};
use crate::{Datatype, Op, Result};
use smallvec::SmallVec;

pub const HEADER: usize = 32;

const PUT: u8 = 0;
const GET: u8 = 1;
const COMPARE: u8 = 2;
/// The first of those that are an [`Op`].
const OPS: u8 = 3;

/// An operation, and where it goes.
#[derive(Clone, Copy)]
pub struct Errand<'a> {
    pub region: Region,
    pub action: Action<'a>,
    /// Only a put or get has several. Packed, they are fewer than 2^16, as are their bytes.
    pub blocks: Blocks,
}

impl<'a> Errand<'a> {
    /// The bytes that it moves.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.blocks.count * self.blocks.len
    }

    /// The bytes that it takes when it is packed.
    #[inline(always)]
    pub fn size(self) -> usize {
        let compares =
            matches!(self.action, Action::Accumulate(Accumulate { compare: Some(_), .. }));
        HEADER + (self.len() << usize::from(compares)).next_multiple_of(8)
    }

    /// The bytes from its first block to its last, at the target.
    #[inline(always)]
    pub fn reach(self) -> usize {
        (self.blocks.count - 1) * self.action.strides(self.blocks).1 + self.blocks.len
    }

    #[inline(always)]
    pub fn accumulates(self) -> bool {
        matches!(self.action, Action::Accumulate(_))
    }

    /// About what [`push_or_pull`](Self::push_or_pull) takes, in nanoseconds.
    #[inline(always)]
    pub fn cost(self) -> u64 {
        ((1000 + 100 * (self.blocks.count - 1) + self.len() / 16) as u64)
            << u8::from(self.accumulates())
    }

    /// What it adds to the cost of a [run](push_or_pull_run).
    #[inline(always)]
    pub fn further_cost(self) -> u64 {
        if self.accumulates() { self.cost() } else { self.cost() - 800 }
    }

    /// Its start, of at most `limit` bytes, and the rest if there is any. No block of several may
    /// be longer, and no element.
    pub fn split(self, limit: usize) -> (Self, Option<Self>) {
        let Errand { region, action, blocks } = self;
        if self.len() <= limit {
            return (self, None);
        }
        let (local, target) = action.strides(blocks);
        let part = |at: usize, offset: usize, blocks: Blocks| {
            let len = (blocks.count - 1) * local + blocks.len;
            Errand { region: region.offset(offset), action: action.part(at, len), blocks }
        };
        if blocks.count == 1 {
            let rest = Blocks::one(blocks.len - limit);
            return (part(0, 0, Blocks::one(limit)), Some(part(limit, limit, rest)));
        }
        let count = limit / blocks.len;
        let rest =
            part(count * local, count * target, Blocks { count: blocks.count - count, ..blocks });
        (part(0, 0, Blocks { count, ..blocks }), Some(rest))
    }

    /// Writes it to the start of `room`.
    #[inline(always)]
    pub fn pack<P: Platform>(self, room: Span<'_>) {
        let Errand { region, action, blocks } = self;
        let (len, stride) = (self.len(), action.strides(blocks).1);
        let cargo = |index| Sink::Held(room.part(HEADER + index * len, len));
        let (verb, datatype, fetches) = match action {
            Action::Put(from) => {
                copy::<P>(from, cargo(0), Blocks { into: blocks.len, ..blocks });
                (PUT, 0, false)
            }
            Action::Get(_) => (GET, 0, true),
            Action::Accumulate(Accumulate { datatype, update, operand, compare, result }) => {
                if let Some(operand) = operand {
                    P::copy(operand, cargo(0));
                }
                if let Some(compare) = compare {
                    P::copy(compare, cargo(1));
                }
                let verb = if let Update::Op(op) = update { OPS + op as u8 } else { COMPARE };
                (verb, datatype as u8, result.is_some())
            }
        };
        let (count, len) = (blocks.count as u64, blocks.len as u64);
        let kind = u64::from(verb) | u64::from(datatype) << 8 | u64::from(fetches) << 16;
        let header = [region.key, region.address, stride as u64, kind << 32 | count << 16 | len];
        P::copy(Source::Bytes(bytemuck::bytes_of(&header)), Sink::Held(room.part(0, HEADER)));
    }

    /// Gives the put of one block that has this `header` another length.
    #[inline(always)]
    pub fn resize<P: Platform>(header: Span<'_>, len: usize) {
        let last = 1 << 16 | len as u64;
        P::copy(Source::Bytes(&last.to_le_bytes()), Sink::Held(header.part(HEADER - 8, 8)));
    }

    /// The errand at the start of `room`, with its cargo as its buffers.
    #[inline(always)]
    pub fn unpack<P: Platform>(room: Span<'a>) -> Self {
        let mut header = [0u64; 4];
        P::copy(
            Source::Held(room.part(0, HEADER)),
            Sink::Bytes(bytemuck::bytes_of_mut(&mut header)),
        );
        let [key, address, stride, rest] = header;
        let (len, count) = (rest as u16 as usize, (rest >> 16) as u16 as usize);
        let [.., verb, datatype, fetches, _] = rest.to_le_bytes();
        let cargo = |index| room.part(HEADER + index * count * len, count * len);
        let mut blocks = Blocks { count, ..Blocks::one(len) };
        let action = match verb {
            PUT => {
                blocks.into = stride as usize;
                Action::Put(Source::Held(cargo(0)))
            }
            GET => {
                blocks.from = stride as usize;
                Action::Get(cargo(0))
            }
            _ => {
                let op = verb.checked_sub(OPS).and_then(|op| Op::from_repr(op.into()));
                Action::Accumulate(Accumulate {
                    datatype: Datatype::from_repr(datatype.into()).expect("`pack` wrote a type"),
                    update: op.map_or(Update::Compare, Update::Op),
                    operand: (op != Some(Op::NoOp)).then(|| Source::Held(cargo(0))),
                    compare: op.is_none().then(|| Source::Held(cargo(1))),
                    result: (fetches != 0).then(|| cargo(0)),
                })
            }
        };
        Errand { region: Region { key, address }, action, blocks }
    }

    /// Takes what it has fetched out of the `room` that it was packed in.
    #[inline(always)]
    pub fn collect<P: Platform>(self, room: Span<'_>) {
        let cargo = room.part(HEADER, self.len());
        match self.action {
            Action::Get(into) => {
                let blocks = Blocks { from: self.blocks.len, ..self.blocks };
                copy::<P>(Source::Held(cargo), Sink::Held(into), blocks);
            }
            Action::Accumulate(Accumulate { datatype, result: Some(result), .. }) => {
                hand_over::<P>(datatype, cargo, result);
            }
            _ => {}
        }
    }

    /// Carries it out in the target's own process.
    ///
    /// # Safety
    /// Its bytes must stay exposed until this returns. No other accumulate may reach them.
    #[inline(always)]
    pub unsafe fn run_here<P: Platform>(self, platform: &P) {
        let Errand { region, action, blocks } = self;
        // SAFETY: the caller's promise.
        unsafe {
            platform.reach(
                region,
                self.reach(),
                #[inline(always)]
                |target| match action {
                    Action::Accumulate(accumulate) => update_plainly::<P>(accumulate, target),
                    Action::Put(from) if blocks.count == 1 => P::copy(from, Sink::Held(target)),
                    Action::Get(into) if blocks.count == 1 => {
                        P::copy(Source::Held(target), Sink::Held(into))
                    }
                    _ => transfer::<P>(action, target, blocks),
                },
            )
        }
    }

    /// Carries it out from another process. Returns `false`, with no accumulate done, if the
    /// system forbids that.
    ///
    /// # Safety
    /// As for [`run_here`](Self::run_here).
    pub unsafe fn push_or_pull<P: Platform>(self, platform: &P) -> Result<bool> {
        let Errand { region, action, blocks } = self;
        // SAFETY: the caller's promise.
        let pull = |into: Sink<'_>| unsafe { platform.pull_blocks(region, into, blocks) };
        // SAFETY: the caller's promise.
        let push = |from: Source<'_>| unsafe { platform.push_blocks(from, region, blocks) };
        let accumulate = match action {
            Action::Put(from) => return push(from),
            Action::Get(into) => return pull(Sink::Held(into)),
            Action::Accumulate(accumulate) => accumulate,
        };
        let allowed = |moved: Result<bool>| if moved == Ok(true) { Ok(()) } else { Err(moved) };
        let old = Change::new::<P>(accumulate, 0, blocks.len).by_copying(
            |old| allowed(pull(Sink::Bytes(old))),
            |new| allowed(push(Source::Bytes(new))),
        );
        old.map(|old| {
            accumulate.result.inspect(|&result| deliver::<P>(accumulate.datatype, &old, result));
            true
        })
        .or_else(|refused| refused)
    }
}

/// [`Errand::push_or_pull`] for the first of the errands `packed`, each of one block, and for the
/// puts or the gets that can share its system call. Returns the bytes that they take, unless the
/// system forbids it.
///
/// # Safety
/// As for [`Errand::run_here`].
pub unsafe fn push_or_pull_run<P: Platform>(
    platform: &P,
    packed: Span<'_>,
) -> Result<Option<usize>> {
    let first = Errand::unpack::<P>(packed);
    if first.accumulates() {
        // SAFETY: the caller's promise.
        return Ok(unsafe { first.push_or_pull(platform) }?.then_some(first.size()));
    }
    let (writes, mut copies, mut size) =
        (first.action.result().is_none(), SmallVec::<[_; 16]>::new(), 0);
    while size < packed.len() {
        let errand = Errand::unpack::<P>(packed.part(size, packed.len() - size));
        match errand.action {
            Action::Put(Source::Held(cargo)) if writes => copies.push((cargo, errand.region)),
            Action::Get(cargo) if !writes => copies.push((cargo, errand.region)),
            _ => break,
        }
        size += errand.size();
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { platform.move_all(&copies, writes) }?.then_some(size))
}

#[inline(always)]
fn copy<P: Platform>(from: Source<'_>, into: Sink<'_>, blocks: Blocks) {
    if blocks.count == 1 { P::copy(from, into) } else { P::copy_blocks(from, into, blocks) }
}

/// Copies fetched elements, and leaves the padding between them.
#[inline(always)]
pub fn hand_over<P: Platform>(datatype: Datatype, cargo: Span<'_>, result: Span<'_>) {
    if !datatype.has_padding() {
        return P::copy(Source::Held(cargo), Sink::Held(result));
    }
    for run in datatype.data(cargo.len()) {
        let (from, into) = (cargo.part(run.start, run.len()), result.part(run.start, run.len()));
        P::copy(Source::Held(from), Sink::Held(into));
    }
}
