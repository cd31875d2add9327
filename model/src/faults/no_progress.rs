//! `poll-without-progress`, after Open MPI's osc/pt2pt: an accumulate is a message that its target
//! has to serve, and a `flush_local` of the rank's own part serves nothing. A rank that polls in
//! that way never sees the flag, whose sender is stuck in its flush.
//!
//! A rank serves again from its next other synchronisation, collective call or blocking receive.

use super::{Counter, Decorator, Mutex};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use transom_runtime::backend::{
    Accumulate, Action, BackendWindow, Group, Operation, Synchronise, Update,
};
use transom_runtime::memory::Source;
use transom_runtime::platform::{Counter as _, Mutex as _};
use transom_runtime::{Datatype, Rank, Result};

struct Server {
    /// How often it has stopped or resumed. It serves while that is even.
    changes: Mutex<u64>,
    changed: Counter,
}

thread_local! {
    static SERVERS: RefCell<FxHashMap<Rank, Rc<Server>>> = RefCell::default();
}

pub fn reset() {
    SERVERS.take();
}

fn server(rank: Rank) -> Rc<Server> {
    let new = || Rc::new(Server { changes: Mutex::new(0), changed: Counter::default() });
    SERVERS.with_borrow_mut(|servers| servers.entry(rank).or_insert_with(new).clone())
}

pub fn set_serving(rank: Rank, serves: bool) {
    let server = server(rank);
    server.changes.with(|changes| {
        if changes.is_multiple_of(2) != serves {
            *changes += 1;
            server.changed.signal(1);
        }
    });
}

struct Message {
    target: Rank,
    offset: usize,
    datatype: Datatype,
    update: Update,
    operand: Vec<u8>,
}

/// The accumulates that one rank has not sent yet.
pub struct Outbox {
    group: Group,
    messages: Mutex<Vec<Message>>,
}

impl Outbox {
    pub fn new(group: &Group) -> Self {
        Outbox { group: group.clone(), messages: Mutex::new(Vec::new()) }
    }

    fn set_serving(&self, serves: bool) {
        set_serving(self.group.world_rank(self.group.rank), serves);
    }

    /// Returns once the targets have served them all.
    fn drain(&self, inner: &dyn BackendWindow) -> Result<()> {
        let send = |Message { target, offset, datatype, update, operand }| {
            let server = server(self.group.world_rank(target));
            server.changed.wait(server.changes.with(|changes| changes.next_multiple_of(2)));
            let (len, operand) = (operand.len(), Some(Source::Bytes(&operand)));
            let accumulate = Accumulate { datatype, update, operand, compare: None, result: None };
            let (action, request) = (Action::Accumulate(accumulate), None);
            let (continues, stray) = (false, false);
            inner.issue(Operation { target, offset, len, action, request, continues, stray })
        };
        self.messages.with(|messages| messages.drain(..).try_for_each(send))
    }
}

impl Decorator for Outbox {
    fn issue(&self, inner: &dyn BackendWindow, operation: Operation<'_>) -> Result<()> {
        let Operation { target, offset, action, .. } = operation;
        if let Action::Accumulate(Accumulate { datatype, update, operand, result: None, .. }) =
            action
            && let Some(operand) = operand.filter(|_| target != self.group.rank)
        {
            let message = Message { target, offset, datatype, update, operand: operand.to_vec() };
            self.messages.with(|messages| messages.push(message));
            return Ok(());
        }
        self.drain(inner)?;
        inner.issue(operation)
    }

    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        self.set_serving(call != Synchronise::FlushLocal(Some(self.group.rank)));
        self.drain(inner)?;
        inner.synchronise(call)
    }

    fn free(&self) {
        self.set_serving(true);
    }
}
