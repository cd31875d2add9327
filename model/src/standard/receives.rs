//! Receives and probes, from their calls to their completion.
//!
//! A posted receive that has to search does so on a thread of the library's, so it may match at any
//! time, whatever its rank does meanwhile.

use super::matching::{Receive, Receives};
use super::requests::Request;
use super::routes::Sent;
use super::world::{World, with};
use crate::finding::Role;
use crate::hash::hash;
use crate::kernel::{self, Access, Condition, CounterId, Mode, Reached};
use crate::monitor;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use transom_runtime::backend::{Group, RequestId};
use transom_runtime::{Incoming, Message, Outcome, Pattern, Probe, Rank, Signature, Tag};

/// Two completions commute.
const COMPLETES: Mode = Mode::Class(1);

/// A thread that searches for one program thread's receives, one after another.
pub struct Searcher {
    bell: CounterId,
    receive: Rc<Receive>,
    rivals: Receives,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    Blocking,
    Posted,
    Probe(Probe),
}

/// Threads of one rank compete for the messages that both their patterns accept.
fn compete(group: &Group, Pattern { source, tag }: Pattern, mode: Mode) {
    if monitor::is_threaded() {
        let first = tag.map_or(0, |Tag(tag)| tag as usize * group.size);
        let range = match (tag, source) {
            (None, _) => 0..usize::MAX,
            (Some(_), None) => first..first + group.size,
            (Some(_), Some(Rank(source))) => first + source..first + source + 1,
        };
        kernel::touch(Access { object: hash(("mailbox", group.context, group.rank)), range, mode });
    }
}

/// A claim cannot be taken back. So a rank is assumed to cancel no receive, until it does.
fn cancels(group: &Group) -> u64 {
    hash(("cancels", group.context, group.rank))
}

fn once() -> Reached {
    Reached { counter: kernel::counter(0), count: 1 }
}

/// Lists a receive. Returns its rivals too.
fn begin(group: &Group, message: Incoming<'_>, call: Call) -> (Rc<Receive>, Receives) {
    let Incoming { pattern, into, signature } = message;
    compete(group, pattern, Mode::Write);
    with(|world| {
        let held = (call == Call::Posted).then(|| into.iter().copied());
        let (act, view) = world.begin_transfer(held, Role::Result);
        let mailbox = world.mailbox(group.context, group.rank);
        let rivals = mailbox.rivals(pattern);
        let (consumes, way_out) = match call {
            Call::Blocking => (true, None),
            Call::Posted => (true, kernel::explores(cancels(group)).then(|| [once()].into())),
            Call::Probe(Probe { waits, claims }) => (claims, (!waits).then(Condition::new)),
        };
        let is_certain =
            consumes && way_out.is_none() && rivals.values().all(|rival| !rival.searches);
        let claim = pattern.source.zip(pattern.tag).filter(|_| is_certain);
        mailbox.calls += 1;
        let receive = Rc::new(Receive {
            act,
            group: group.clone(),
            order: mailbox.calls,
            pattern,
            into: into.iter().map(|piece| piece.retain()).collect(),
            signature,
            consumes,
            delivers: !matches!(call, Call::Probe(_)),
            view,
            decided: OnceCell::new(),
            searches: claim.is_none(),
            way_out,
            found: OnceCell::new(),
            completed: Cell::new(None),
        });
        mailbox.posted.entry(pattern).or_default().insert(receive.order, receive.clone());
        let claimed = claim.map(|(source, tag)| receive.route(world, source).claim(tag, &receive));
        receive.decided.get_or_init(|| claimed.unwrap_or_else(once));
        (receive, rivals)
    })
}

/// Makes the whole of a call that leaves no request.
fn at_once(group: &Group, message: Incoming<'_>, call: Call) -> Rc<Receive> {
    let (receive, rivals) = begin(group, message, call);
    if receive.searches {
        receive.search(rivals);
    } else {
        kernel::wait([receive.decided()]);
    }
    finish(&receive);
    receive
}

pub fn receive(group: &Group, message: Incoming<'_>) -> Outcome {
    let outcome = at_once(group, message, Call::Blocking).outcome();
    let mut left = outcome.bytes;
    for piece in message.into {
        let stored = piece.part(0, left.min(piece.len()));
        left -= stored.len();
        if !stored.is_empty() {
            with(|world| world.plain_access(stored.addresses(), Role::Plain, true));
        }
    }
    outcome
}

pub fn probe(group: &Group, pattern: Pattern, probe: Probe) -> Option<Message> {
    let message = Incoming { pattern, into: &[], signature: Signature::Any };
    let receive = at_once(group, message, Call::Probe(probe));
    receive.found.get().map(|(sent, _)| {
        let Sent { source, tag, .. } = **sent;
        let claim = probe.claims.then(|| group.context.derive((source, tag, sent.in_lane.count)));
        if let Some(context) = claim {
            with(|world| world.route(context, source, group.rank).hold(sent));
        }
        Message { source, tag, len: sent.bytes.len(), claim }
    })
}

pub fn post(group: &Group, message: Incoming<'_>, request: RequestId) {
    let (receive, rivals) = begin(group, message, Call::Posted);
    with(|world| world.add_request(request, Request::Receive(receive.clone())));
    let thread = kernel::current();
    if receive.searches
        && let Some((index, bell)) = with(|world| world.assign(receive, rivals))
    {
        kernel::serve(kernel::fresh_name(), bell, move || {
            let (receive, rivals) = with(|world| {
                let searcher = &mut world.searchers.entry(thread.index()).or_default()[index];
                (searcher.receive.clone(), std::mem::take(&mut searcher.rivals))
            });
            receive.search(rivals);
        });
    }
}

impl World {
    /// Gives `receive` to a searcher. Returns that one's index and bell, if it has to be started.
    fn assign(&mut self, receive: Rc<Receive>, rivals: Receives) -> Option<(usize, CounterId)> {
        let searchers = self.searchers.entry(kernel::current().index()).or_default();
        let idle = searchers.iter().position(|searcher| {
            searcher.receive.completed.get().is_some_and(|stamp| receive.view.knows(stamp))
        });
        let bell = idle.map_or_else(|| kernel::counter(0), |idle| searchers[idle].bell);
        kernel::raise(bell, 1);
        let searcher = Searcher { bell, receive, rivals };
        match idle {
            Some(idle) => searchers[idle] = searcher,
            None => searchers.push(searcher),
        }
        idle.is_none().then(|| (searchers.len() - 1, bell))
    }
}

/// Completes a receive that has been decided.
pub fn finish(receive: &Receive) {
    compete(&receive.group, receive.pattern, COMPLETES);
    with(|world| {
        let posted = &mut world.mailbox(receive.group.context, receive.group.rank).posted;
        let alike = posted.entry(receive.pattern).or_default();
        alike.remove(&receive.order);
        if alike.is_empty() {
            posted.remove(&receive.pattern);
        }
        let now = world.me().view.now();
        receive.completed.set(Some(now));
        receive.act.end_transfer(now);
        if let Some((message, _)) = receive.found.get() {
            world.acquire(&message.view);
            if receive.delivers {
                message.received.set(Some(now));
                message.end_if_abandoned();
            }
        }
    });
}

/// Lets the receive give up, unless it matches first.
pub fn cancel(receive: &Receive) {
    match &receive.way_out {
        Some(way_out) => kernel::raise(way_out[0].counter, 1),
        None => {
            kernel::learn(cancels(&receive.group));
            kernel::halt();
        }
    }
}

impl Receive {
    pub fn outcome(&self) -> Outcome {
        self.found.get().map_or(Outcome::CANCELLED, |(_, outcome)| outcome.clone())
    }
}
