//! Short ways for the commonest messages and collectives: those of one basic type, in a real
//! process, within one group.
//!
//! Each gives `None` for whatever is wrong or unusual, and has then done nothing. The general way
//! finds the words for it. The runtime cannot tell the two apart, so ranks may mix them.

use super::messages::received;
use super::operations::{Reducer, predefined_op};
use crate::exchange::Progress;
use crate::prelude::*;
use crate::status::{Status, Statuses};
use crate::types::buffer::FIRST_ADDRESS;
use crate::types::predefined::basic;
use smallvec::SmallVec;
use transom_runtime::memory::{Source, Span};
use transom_runtime::{Amounts, Collective, Comm, Contribution, Flow, Incoming, Outgoing, Pattern};
use transom_runtime::{Outcome, Rank, SendMode, Signature, Tag, combine, out_of_line};

/// An address, a count and a datatype.
pub type Elements = (Address, i64, DatatypeHandle);

/// A buffer's address, and the bytes of one rank's block in it.
#[derive(Clone, Copy)]
struct Run {
    address: Address,
    len: usize,
}

impl Run {
    #[inline(always)]
    fn of((address, count, datatype): Elements) -> Option<Run> {
        let len = u32::try_from(count).ok()? as usize * usize::from(basic(datatype)?.size);
        (FIRST_ADDRESS as usize..1 << 62).contains(&address).then_some(Run { address, len })
    }

    #[inline(always)]
    fn times(self, blocks: usize) -> Run {
        Run { len: self.len * blocks, ..self }
    }

    #[inline(always)]
    fn is_apart(self, other: Run) -> bool {
        self.address + self.len <= other.address || other.address + other.len <= self.address
    }

    /// The bytes that the program has lent to the call.
    #[inline(always)]
    fn bytes(self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.address as *mut u8, self.len)
    }
}

impl<H: Host> Call<H> {
    #[inline(always)]
    fn within_group(
        &self,
        handle: CommHandle,
        body: impl FnOnce(&Comm<H::Backend>) -> Option<Result>,
    ) -> Option<Result> {
        if H::CHECKS {
            return None;
        }
        let other;
        let comm = match handle {
            MPI_COMM_WORLD => &*self.library.job.get()?.world,
            _ => {
                other = self.comm(handle).ok().filter(|comm| comm.remote.is_none())?;
                &*other
            }
        };
        body(&comm.comm)
    }

    #[inline(always)]
    fn span(&self, elements: Elements) -> Option<Span<'static>> {
        let Run { address, len } = Run::of(elements)?;
        Some(self.library.job.get()?.memory.span(address, len))
    }

    #[inline(always)]
    pub(super) fn short_send(
        &self,
        from: Elements,
        to: i32,
        tag: i32,
        comm: CommHandle,
    ) -> Option<Result> {
        self.within_group(
            comm,
            #[inline(always)]
            |comm| {
                let (destination, tag) = (member(comm, to)?, Tag(tag.try_into().ok()?));
                let (data, mode) = (&[Source::Held(self.span(from)?)], SendMode::Standard);
                let message = Outgoing { destination, tag, mode, data, signature: Signature::Any };
                Some(comm.send_bytes(message).map_err(Failure::from))
            },
        )
    }

    #[inline(always)]
    pub(super) fn short_receive(
        &self,
        into: Elements,
        (source, tag): (i32, i32),
        comm: CommHandle,
        status: Statuses,
    ) -> Option<Result> {
        self.within_group(
            comm,
            #[inline(always)]
            |comm| {
                let source =
                    if source == MPI_ANY_SOURCE { None } else { Some(member(comm, source)?) };
                let tag = if tag == MPI_ANY_TAG { None } else { Some(Tag(tag.try_into().ok()?)) };
                let (pattern, into) = (Pattern { source, tag }, &[self.span(into)?]);
                Some(
                    match comm.receive_bytes(Incoming { pattern, into, signature: Signature::Any })
                    {
                        Ok(Outcome { source, tag, bytes, error: None, .. }) => {
                            self.report(status, &Status::of(source.0 as i32, tag.0 as i32, bytes))
                        }
                        Ok(outcome) => {
                            out_of_line(move || self.report(status, &received(outcome, 0)))
                        }
                        Err(error) => Err(error.into()),
                    },
                )
            },
        )
    }

    #[inline(always)]
    pub(super) fn short_bcast(
        &self,
        buffer: Elements,
        root: i32,
        comm: CommHandle,
    ) -> Option<Result> {
        self.within_group(
            comm,
            #[inline(always)]
            |comm| {
                let (run, root) = (Run::of(buffer)?, member(comm, root)?);
                let (from, into): (&[u8], &mut [u8]) = match root == comm.rank() {
                    // SAFETY: the root lends its buffer to be read.
                    true => (unsafe { &*run.bytes() }, &mut []),
                    // SAFETY: the others lend theirs to be written.
                    false => (&[], unsafe { &mut *run.bytes() }),
                };
                let (call, mut progress) = ((Flow::FromRoot(root), 0), Progress::default());
                Some(self.short_exchange(
                    comm,
                    call,
                    Contribution::Same(from),
                    run.len,
                    |source, bytes| {
                        if !into.is_empty() {
                            copy(bytes, &mut into[progress.advance(source, bytes)]);
                        }
                    },
                ))
            },
        )
    }

    /// An all-to-all if it sends a block to `each` rank, and else an all-gather.
    #[inline(always)]
    pub(super) fn short_among_all(
        &self,
        (from, each): (Elements, bool),
        into: Elements,
        comm: CommHandle,
    ) -> Option<Result> {
        self.within_group(
            comm,
            #[inline(always)]
            |comm| {
                let (sent, room, size) = (Run::of(from)?, Run::of(into)?, comm.size());
                let (from, into) = (sent.times(if each { size } else { 1 }), room.times(size));
                (sent.len > 0 && from.is_apart(into)).then_some(())?;
                // SAFETY: the two are apart.
                let (from, into) = unsafe { (&*from.bytes(), &mut *into.bytes()) };
                let (mut blocks, mut progress) = (SmallVec::<[_; 16]>::new(), Progress::default());
                if each {
                    (0..size).for_each(|rank| blocks.push(&from[rank * sent.len..][..sent.len]));
                }
                let sends =
                    if each { Contribution::Each(&blocks) } else { Contribution::Same(from) };
                Some(self.short_exchange(comm, (Flow::All, 0), sends, room.len, |source, bytes| {
                    copy(bytes, &mut into[source.0 * room.len..][progress.advance(source, bytes)]);
                }))
            },
        )
    }

    /// An all-reduce in one exchange, if `suits` the bytes and the number of ranks.
    #[inline(always)]
    pub(super) fn short_allreduce(
        &self,
        from: Address,
        (into, op): (Elements, OpHandle),
        comm: CommHandle,
        suits: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result> {
        self.within_group(
            comm,
            #[inline(always)]
            |comm| {
                let (basic, total) = (basic(into.2)?, Run::of(into)?);
                let op = predefined_op(op)
                    .filter(|&op| Reducer::allows(op) && basic.family.defines(op))?;
                suits(total.len, comm.size()).then_some(())?;
                let mut kept = [0; 64];
                let operand: &[u8] = if from == MPI_IN_PLACE {
                    // SAFETY: it is read before anything is written.
                    copy(unsafe { &*total.bytes() }, kept.get_mut(..total.len)?);
                    &kept[..total.len]
                } else {
                    let from =
                        Run::of((from, into.1, into.2)).filter(|from| from.is_apart(total))?;
                    // SAFETY: the two are apart.
                    unsafe { &*from.bytes() }
                };
                // SAFETY: the operand is apart from it, or a copy.
                let (total, mut progress) = (unsafe { &mut *total.bytes() }, Progress::default());
                let call = (Flow::All, Reducer::Predefined(op, basic.element).identity());
                Some(self.short_exchange(
                    comm,
                    call,
                    Contribution::Same(operand),
                    operand.len(),
                    |source, bytes| {
                        let total = &mut total[progress.advance(source, bytes)];
                        match progress.sources {
                            1 => copy(bytes, total),
                            _ => combine(op, basic.element, bytes, total),
                        }
                    },
                ))
            },
        )
    }

    /// The size of every basic type divides 64.
    #[inline(always)]
    fn short_exchange(
        &self,
        comm: &Comm<H::Backend>,
        (flow, operation): (Flow, u64),
        contribution: Contribution<'_>,
        expected: usize,
        mut read: impl FnMut(Rank, &[u8]),
    ) -> Result {
        let (expected, plain) = (Amounts::Same(expected), Collective::barrier(self.name));
        let call = Collective { flow, operation, contribution, expected, divisible: true, ..plain };
        Ok(comm.exchange(call, &mut read)?)
    }
}

#[inline(always)]
fn member<B: transom_runtime::Backend>(comm: &Comm<B>, rank: i32) -> Option<Rank> {
    usize::try_from(rank).ok().filter(|&rank| rank < comm.size()).map(Rank)
}

/// A copy that makes no call for an element or two.
#[inline(always)]
fn copy(from: &[u8], into: &mut [u8]) {
    Source::Bytes(from).copy_to(transom_runtime::memory::Sink::Bytes(into));
}
