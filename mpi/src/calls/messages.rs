//! Sends and receives: blocking, non-blocking and persistent.

use super::requests::{Pending, Request, State};
use crate::communicator::Communicator;
use crate::prelude::*;
use crate::status::{Status, Statuses};
use crate::types::buffer::{check_apart, check_distinct};
use smallvec::SmallVec;
use std::slice::from_ref;
use transom_runtime::backend::{Context, Pattern};
use transom_runtime::memory::Source;
use transom_runtime::{Backend, Incoming, Message, Outcome, Outgoing, Rank, SendMode, Tag};

/// The modes of a send, as parameters of a function.
pub const STANDARD: u8 = 0;
pub const SYNCHRONOUS: u8 = 1;
pub const BUFFERED: u8 = 2;
pub const READY: u8 = 3;

/// The checked arguments of a send or a receive.
pub struct Plan<B: Backend> {
    comm: Held<Communicator<B>>,
    buffer: Buffer,
    direction: Direction,
    /// Where a probe has left the message, if one has claimed it.
    claim: Option<Context>,
}

/// The peer is `None` for `MPI_PROC_NULL`.
#[derive(Clone, Copy)]
enum Direction {
    Send(Option<Rank>, Tag, SendMode),
    Receive(Option<Pattern>),
}

impl<B: Backend> Plan<B> {
    /// The receive of a `message` that a probe has claimed.
    pub fn for_claimed<H: Host>(
        comm: Held<Communicator<B>>,
        buffer: Buffer,
        &Message { source, tag, claim, .. }: &Message,
    ) -> Result<Self> {
        check_distinct::<H>(from_ref(&buffer))?;
        let direction = Direction::Receive(Some(Pattern { source: Some(source), tag: Some(tag) }));
        Ok(Plan { comm, buffer, direction, claim })
    }
}

pub fn check_tag(tag: i32) -> Result<Tag> {
    Ok(Tag(tag.natural(MPI_ERR_TAG, "tag")? as u32))
}

impl<B: Backend> Communicator<B> {
    /// The messages that a receive accepts, unless it is from `MPI_PROC_NULL`.
    pub fn pattern(&self, source: i32, tag: i32) -> Result<Option<Pattern>> {
        let tag = (tag != MPI_ANY_TAG).then(|| check_tag(tag)).transpose()?;
        Ok(match source {
            MPI_PROC_NULL => None,
            MPI_ANY_SOURCE => Some(Pattern { source: None, tag }),
            _ => Some(Pattern { source: Some(self.peers().resolve(source)?), tag }),
        })
    }
}

/// The status of a receive on a communicator whose peers begin at `first`.
#[inline(always)]
pub fn received(outcome: Outcome, first: usize) -> Status {
    if outcome.cancelled {
        return Status { cancelled: true, ..Status::EMPTY };
    }
    let status = Status::of((outcome.source.0 - first) as i32, outcome.tag.0 as i32, outcome.bytes);
    Status { error: outcome.error, ..status }
}

impl<H: Host> Call<H> {
    fn plan_send(
        &self,
        buffer: Buffer,
        destination: i32,
        tag: i32,
        comm: CommHandle,
        mode: u8,
    ) -> Result<Plan<H::Backend>> {
        let comm = self.comm(comm)?;
        let peer = (destination != MPI_PROC_NULL).then(|| comm.peers().resolve(destination));
        let mode = match mode {
            SYNCHRONOUS => SendMode::Synchronous,
            BUFFERED => SendMode::Buffered,
            READY => SendMode::Ready,
            _ => SendMode::Standard,
        };
        let direction = Direction::Send(peer.transpose()?, check_tag(tag)?, mode);
        Ok(Plan { comm, buffer, direction, claim: None })
    }

    fn plan_receive(
        &self,
        buffer: Buffer,
        source: i32,
        tag: i32,
        comm: CommHandle,
    ) -> Result<Plan<H::Backend>> {
        let comm = self.comm(comm)?;
        if source != MPI_PROC_NULL {
            check_distinct::<H>(from_ref(&buffer))?;
        }
        let direction = Direction::Receive(comm.pattern(source, tag)?);
        Ok(Plan { comm, buffer, direction, claim: None })
    }

    /// Starts what is planned. If it `waits`, the state is never pending.
    pub fn carry_out(&self, plan: &Plan<H::Backend>, waits: bool) -> Result<State<H::Backend>> {
        let aside = plan.claim.map(|context| plan.comm.comm.aside(context));
        let (comm, buffer) = (aside.as_ref().unwrap_or(&plan.comm.comm), &plan.buffer);
        let (memory, signature) = (&self.library.job()?.memory, buffer.signature());
        let mut spans = SmallVec::<[_; 2]>::new();
        match buffer.dense() {
            Some(start) if !buffer.is_empty() => {
                spans.push(memory.span(start as usize, buffer.len()))
            }
            _ => spans.extend(buffer.spans(memory)),
        }
        Ok(match plan.direction {
            Direction::Send(None, ..) => State::Done(Status::EMPTY),
            Direction::Receive(None) => State::Done(Status::NO_PROCESS),
            Direction::Send(Some(destination), tag, mode) => {
                let mode =
                    if mode == SendMode::Buffered { self.buffering(buffer.len())? } else { mode };
                buffer.lend::<H>(false);
                let data: &SmallVec<[_; 2]> = &spans.iter().copied().map(Source::Held).collect();
                let message = Outgoing { destination, tag, mode, data, signature };
                match waits {
                    true => comm.send_bytes(message).map(|()| State::Done(Status::EMPTY))?,
                    false => Pending::state(comm.start_send(message)?, None),
                }
            }
            Direction::Receive(Some(pattern)) => {
                buffer.lend::<H>(true);
                let into = &spans[..];
                let (message, first) = (Incoming { pattern, into, signature }, plan.comm.peers());
                match waits {
                    true => State::Done(received(comm.receive_bytes(message)?, first.ranks.start)),
                    false => Pending::state(comm.start_receive(message)?, Some(first.ranks.start)),
                }
            }
        })
    }

    fn request_for(
        &self,
        plan: Plan<H::Backend>,
        persistent: bool,
        comm: CommHandle,
        new: Variable<RequestHandle>,
    ) -> Result {
        let request = match persistent {
            true => Request::new(comm.0, State::Inactive, Some(plan)),
            false => Request::new(comm.0, self.carry_out(&plan, false)?, None),
        };
        self.new_request(request, new)
    }

    pub fn send<C: Integer, const MODE: u8>(
        &self,
        from: Address,
        count: C,
        datatype: DatatypeHandle,
        destination: i32,
        tag: i32,
        comm: CommHandle,
    ) -> Result {
        if MODE == STANDARD
            && let Some(done) =
                self.short_send((from, count.into(), datatype), destination, tag, comm)
        {
            return done;
        }
        let plan =
            self.plan_send(self.buffer(from, count, datatype)?, destination, tag, comm, MODE)?;
        self.carry_out(&plan, true).map(drop)
    }

    pub fn send_request<C: Integer, const MODE: u8, const PERSISTENT: bool>(
        &self,
        from: Address,
        count: C,
        datatype: DatatypeHandle,
        destination: i32,
        tag: i32,
        comm: CommHandle,
        new: Variable<RequestHandle>,
    ) -> Result {
        let plan =
            self.plan_send(self.buffer(from, count, datatype)?, destination, tag, comm, MODE)?;
        self.request_for(plan, PERSISTENT, comm, new)
    }

    pub fn recv<C: Integer>(
        &self,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        source: i32,
        tag: i32,
        comm: CommHandle,
        status: Statuses,
    ) -> Result {
        if let Some(done) =
            self.short_receive((into, count.into(), datatype), (source, tag), comm, status)
        {
            return done;
        }
        let plan = self.plan_receive(self.buffer(into, count, datatype)?, source, tag, comm)?;
        self.report(status, &self.settle(self.carry_out(&plan, true)?)?)
    }

    pub fn recv_request<C: Integer, const PERSISTENT: bool>(
        &self,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        source: i32,
        tag: i32,
        comm: CommHandle,
        new: Variable<RequestHandle>,
    ) -> Result {
        let plan = self.plan_receive(self.buffer(into, count, datatype)?, source, tag, comm)?;
        self.request_for(plan, PERSISTENT, comm, new)
    }

    pub fn sendrecv<C: Integer>(
        &self,
        from: Address,
        send_count: C,
        send_type: DatatypeHandle,
        destination: i32,
        send_tag: i32,
        into: Address,
        receive_count: C,
        receive_type: DatatypeHandle,
        source: i32,
        receive_tag: i32,
        comm: CommHandle,
        status: Statuses,
    ) -> Result {
        let from = self.buffer(from, send_count, send_type)?;
        let into = self.buffer(into, receive_count, receive_type)?;
        if destination != MPI_PROC_NULL && source != MPI_PROC_NULL {
            check_apart(from_ref(&from), from_ref(&into))?;
        }
        let send = self.plan_send(from, destination, send_tag, comm, STANDARD)?;
        let receive = self.plan_receive(into, source, receive_tag, comm)?;
        let sending = self.carry_out(&send, false)?;
        let received = self.settle(self.carry_out(&receive, true)?)?;
        self.settle(sending)?;
        self.report(status, &received)
    }

    pub fn sendrecv_replace<C: Integer>(
        &self,
        address: Address,
        count: C,
        datatype: DatatypeHandle,
        destination: i32,
        send_tag: i32,
        source: i32,
        receive_tag: i32,
        comm: CommHandle,
        status: Statuses,
    ) -> Result {
        let buffer = self.buffer(address, count, datatype)?;
        let send = self.plan_send(buffer.clone(), destination, send_tag, comm, STANDARD)?;
        let receive = self.plan_receive(buffer, source, receive_tag, comm)?;
        let mut sending = State::Inactive;
        if let Direction::Send(Some(destination), tag, mode) = send.direction {
            let (bytes, signature) = (send.buffer.read::<H>()?, send.buffer.signature());
            let message =
                Outgoing { destination, tag, mode, data: &[Source::Bytes(&bytes)], signature };
            sending = Pending::state(send.comm.comm.start_send(message)?, None);
        }
        let received = self.settle(self.carry_out(&receive, true)?)?;
        self.settle(sending)?;
        self.report(status, &received)
    }

    /// The mode of a buffered send of `len` bytes. The runtime holds them itself, and only a checker
    /// can tell whether several may have to fit at once.
    fn buffering(&self, len: usize) -> Result<SendMode> {
        let attached = *lock(&self.library.send_buffer);
        match attached {
            (_, None) => {
                fail!(MPI_ERR_BUFFER, "a buffered send needs an earlier `MPI_Buffer_attach`")
            }
            (_, Some((MPI_BUFFER_AUTOMATIC, _))) => Ok(SendMode::Buffered),
            (_, Some((_, room))) if room < len => {
                fail!(MPI_ERR_BUFFER, "{len} bytes do not fit the attached buffer of {room}")
            }
            (buffer, Some((address, room))) => {
                H::spread(address, room, true);
                Ok(SendMode::Attached { buffer, room })
            }
        }
    }

    pub fn buffer_attach<C: Integer>(&self, address: Address, size: C) -> Result {
        let size = match address {
            MPI_BUFFER_AUTOMATIC => 0,
            _ => self.buffer(address, size, MPI_BYTE)?.len(),
        };
        let mut attached = lock(&self.library.send_buffer);
        if attached.1.is_some() {
            fail!(MPI_ERR_BUFFER, "a buffer is already attached");
        }
        *attached = (attached.0.wrapping_add(1), Some((address, size)));
        Ok(())
    }

    pub fn buffer_detach<C: Integer>(
        &self,
        address: Variable<Address>,
        size: Variable<C>,
    ) -> Result {
        let (attached, len) = lock(&self.library.send_buffer).1.take().unwrap_or_default();
        H::spread(attached, len, true);
        self.runtime()?.flush_attached()?;
        self.store(address, attached)?;
        self.store(size, C::or_undefined(len as i64))
    }
}
