//! Probes, and the receives of the messages that they claim.

use super::messages::Plan;
use super::requests::{Request, State};
use crate::communicator::Communicator;
use crate::prelude::*;
use crate::status::{Status, Statuses};
use transom_runtime::{Backend, Message, Probe};

/// A message that `MPI_Mprobe` has taken from the queue.
pub struct Claimed<B: Backend> {
    handle: CommHandle,
    comm: Held<Communicator<B>>,
    message: Message,
}

impl<H: Host> Call<H> {
    /// Whether there is such a message. It is claimed if there is a place for its handle.
    fn look(
        &self,
        (source, tag, handle): (i32, i32, CommHandle),
        waits: bool,
        new: Option<Variable<MessageHandle>>,
        into: Statuses,
    ) -> Result<bool> {
        let comm = self.comm(handle)?;
        let Some(pattern) = comm.pattern(source, tag)? else {
            new.map_or(Ok(()), |new| self.store(new, MPI_MESSAGE_NO_PROC))?;
            return self.report(into, &Status::NO_PROCESS).map(|()| true);
        };
        let probe = Probe { waits, claims: new.is_some() };
        let Some(message) = comm.comm.probe(pattern, probe)? else { return Ok(false) };
        let source = message.source.0 - comm.peers().ranks.start;
        let status = Status::of(source as i32, message.tag.0 as i32, message.len);
        self.report(into, &status)?;
        if let Some(new) = new {
            let claimed = Claimed { handle, comm, message };
            self.store(new, self.library.messages.insert(self.lane(), claimed)?)?;
        }
        Ok(true)
    }

    pub fn probe(&self, source: i32, tag: i32, comm: CommHandle, status: Statuses) -> Result {
        self.look((source, tag, comm), true, None, status).map(drop)
    }

    pub fn iprobe(
        &self,
        source: i32,
        tag: i32,
        comm: CommHandle,
        found: Variable<i32>,
        status: Statuses,
    ) -> Result {
        self.store(found, self.look((source, tag, comm), false, None, status)?.into())
    }

    pub fn mprobe(
        &self,
        source: i32,
        tag: i32,
        comm: CommHandle,
        new: Variable<MessageHandle>,
        status: Statuses,
    ) -> Result {
        self.look((source, tag, comm), true, Some(new), status).map(drop)
    }

    pub fn improbe(
        &self,
        source: i32,
        tag: i32,
        comm: CommHandle,
        found: Variable<i32>,
        new: Variable<MessageHandle>,
        status: Statuses,
    ) -> Result {
        self.store(found, self.look((source, tag, comm), false, Some(new), status)?.into())
    }

    fn deliver(
        &self,
        into: Buffer,
        variable: Variable<MessageHandle>,
        waits: bool,
    ) -> Result<State<H::Backend>> {
        let handle = self.load(variable);
        let mut state = State::Done(Status::NO_PROCESS);
        if handle != MPI_MESSAGE_NO_PROC {
            let claimed = self.library.messages.remove(handle)?;
            self.subject.set(Some(claimed.handle.0));
            let plan = Plan::for_claimed::<H>(claimed.comm.clone(), into, &claimed.message)?;
            state = self.carry_out(&plan, waits)?;
        }
        self.store(variable, MPI_MESSAGE_NULL)?;
        Ok(state)
    }

    pub fn mrecv<C: Integer>(
        &self,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        message: Variable<MessageHandle>,
        status: Statuses,
    ) -> Result {
        let state = self.deliver(self.buffer(into, count, datatype)?, message, true)?;
        self.report(status, &self.settle(state)?)
    }

    pub fn imrecv<C: Integer>(
        &self,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        message: Variable<MessageHandle>,
        new: Variable<RequestHandle>,
    ) -> Result {
        let state = self.deliver(self.buffer(into, count, datatype)?, message, false)?;
        let subject = self.subject.get().unwrap_or(MPI_COMM_SELF.0);
        self.new_request(Request::new(subject, state, None), new)
    }
}
