//! Sends, and the buffers that a request holds.
//!
//! A message leaves at the call. Waiting for its receive is a point at which a library may block,
//! unless the mode says that it must, or must not.

use super::act::{Act, Transfer};
use super::clock::{Stamp, View};
use super::requests::Request;
use super::routes::{Sent, advance};
use super::shadow::{Record, Start};
use super::world::{World, with};
use crate::finding::{Problem, Role};
use crate::kernel::{self, Condition};
use crate::monitor;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use transom_runtime::backend::{Group, RequestId};
use transom_runtime::memory::{Memory, Span};
use transom_runtime::{Error, ErrorKind, Outgoing, SendMode};

/// A send that has yet to be completed.
pub struct Send {
    pub message: Rc<Sent>,
    pub mode: SendMode,
    /// The buffers that its request holds, each with its place in the message.
    held: Vec<(usize, Memory)>,
}

impl World {
    /// The current call, as an act that uses the `held` buffers until it is completed.
    pub fn begin_transfer<'a>(
        &mut self,
        held: Option<impl Iterator<Item = Span<'a>>>,
        role: Role,
    ) -> (Rc<Act>, View) {
        let ((place, call), view) = (monitor::current_call(), self.me().view.release());
        let transfer = held.is_some().then(Transfer::default);
        let act =
            Rc::new(Act { place, call, issued: view.now(), polls: false, rma: None, transfer });
        let record = Record::new(&act, role, role == Role::Result);
        for buffer in held.into_iter().flatten().filter(|buffer| !buffer.is_empty()) {
            self.access(buffer.addresses(), &record, Start(&[&view]));
        }
        (act, view)
    }

    /// Every rank is in its last call. Reports the messages that no receive will take.
    pub fn check_received(&self) {
        for mailbox in self.mailboxes.values() {
            for message in mailbox.routes.values().flat_map(|route| route.waiting.values()) {
                if !mailbox.posted.keys().any(|left| left.matches(message.source, message.tag)) {
                    let (place, call) = (message.act.place.clone(), message.act.call);
                    let (destination, tag) = (message.destination, message.tag);
                    monitor::report(Problem::Unreceived { place, call, destination, tag });
                }
            }
        }
    }
}

impl Act {
    pub fn end_transfer(&self, now: Stamp) {
        self.transfer.iter().for_each(|transfer| transfer.done.add(now));
    }
}

/// What a buffered message takes beside its contents, in MPICH. Other libraries ask for more.
const OVERHEAD: usize = 96;

/// The messages that may still lie in the buffer that a rank has attached.
#[derive(Default)]
pub struct Attached {
    buffer: u32,
    messages: Vec<Rc<Sent>>,
    bytes: usize,
}

impl Attached {
    /// A library may keep a message until it is received, so only those that the sender knows to
    /// have been received make room.
    fn add(&mut self, message: &Rc<Sent>, buffer: u32, room: usize) {
        if self.buffer != buffer {
            *self = Attached { buffer, ..Attached::default() };
        }
        let len = message.bytes.len() + OVERHEAD;
        if self.bytes + len > room {
            self.messages.retain(|earlier| !earlier.is_gone(&message.view));
            self.bytes = self.messages.iter().map(|earlier| earlier.bytes.len() + OVERHEAD).sum();
        }
        if self.bytes + len > room {
            let held = self.bytes;
            return message.refuse(
                "send-buffer-full",
                format!("{len} bytes, with the overhead, do not fit the attached buffer of {room}, of which earlier messages may still hold {held}"),
            );
        }
        self.bytes += len;
        self.messages.push(message.clone());
    }

    /// What holds once no library could need the buffer.
    pub fn emptied(&self) -> Condition {
        self.messages.iter().map(|message| message.matched).collect()
    }
}

impl Sent {
    fn is_gone(&self, view: &View) -> bool {
        self.received.get().is_some_and(|received| view.knows(received))
    }

    /// Reports that its send breaks `rule`.
    pub fn refuse(&self, rule: &'static str, message: String) {
        let error = Error::Custom { kind: ErrorKind::Argument, rule, message };
        monitor::report(Problem::Refused {
            place: Some(self.act.place.clone()),
            error,
            by_runtime: false,
        });
    }

    /// A thread learns that an abandoned send is complete by learning that its receive is.
    pub fn end_if_abandoned(&self) {
        if let Some(received) = self.received.get().filter(|_| self.abandoned.get()) {
            self.act.end_transfer(received);
        }
    }
}

pub fn send(group: &Group, message: Outgoing<'_>, request: Option<RequestId>) {
    let Outgoing { destination, tag, mode, data, signature } = message;
    let counters = with(|world| world.route(group.context, group.rank, destination).counters(tag));
    kernel::signal(&counters, 1);
    let send = with(|world| {
        let (mut bytes, mut held) = (Vec::with_capacity(message.bytes()), Vec::new());
        for piece in data {
            match piece.held().filter(|span| !span.is_empty()) {
                Some(span) if request.is_some() => held.push((bytes.len(), span.retain())),
                Some(span) => world.plain_access(span.addresses(), Role::Plain, false),
                None => {}
            }
            bytes.extend(piece.to_vec());
        }
        let buffers = request.map(|_| held.iter().map(|(_, buffer)| buffer.all()));
        let (act, view) = world.begin_transfer(buffers, Role::Origin);
        let route = world.route(group.context, group.rank, destination);
        let (in_route, lane) = (advance(&mut route.sent), route.lane(tag));
        let in_lane = advance(&mut lane.sent);
        let message = Rc::new(Sent {
            act,
            source: group.rank,
            destination: group.world_rank(destination),
            tag,
            bytes,
            signature,
            is_ready: mode == SendMode::Ready,
            view,
            in_route,
            in_lane,
            matched: lane.next_matched(),
            receiver: OnceCell::new(),
            received: Cell::new(None),
            abandoned: Cell::new(false),
        });
        route.add(&message);
        let mode = match mode {
            SendMode::Ready => SendMode::Standard,
            SendMode::Attached { buffer, room } => {
                world.processes[group.world_rank(group.rank).0]
                    .attached
                    .add(&message, buffer, room);
                SendMode::Buffered
            }
            mode => mode,
        };
        Send { message, mode, held }
    });
    match request {
        Some(request) => with(|world| world.add_request(request, Request::Send(send))),
        None => send.complete(),
    }
}

impl Send {
    pub fn complete(&self) {
        let message = &self.message;
        match self.mode {
            SendMode::Standard | SendMode::Ready => kernel::may_block([message.matched].into()),
            SendMode::Synchronous => kernel::wait([message.matched]),
            SendMode::Buffered | SendMode::Attached { .. } => {}
        }
        with(|world| {
            if let Some(receiver) =
                message.receiver.get().filter(|_| self.mode == SendMode::Synchronous)
            {
                world.acquire(receiver);
            }
            for (start, buffer) in &self.held {
                world.check_unchanged(&message.act, buffer.all(), &message.bytes[*start..]);
            }
            message.act.end_transfer(world.me().view.now());
        });
    }
}
