//! Which message a receive takes.
//!
//! A receive that names its source and tag, with no wildcard before it, claims its message at the
//! call, and costs one wait. Any other has to search. A search selects a source, which costs one
//! execution for each message that it could take. It may take a message only once each earlier
//! receive that accepts it has taken another.
//!
//! A search's steps depend only on what it has waited for, never on what else has happened by then.
//! So they are the same in every order of the other threads' steps.

use super::act::Act;
use super::clock::{Stamp, View};
use super::routes::{Route, Sent};
use super::world::{World, with};
use crate::finding::{Party, Problem};
use crate::hash::hash;
use crate::kernel::{self, Condition, Kind, Reached};
use crate::monitor;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use transom_runtime::backend::{Context, Group, Synchronise};
use transom_runtime::memory::{Memory, Sink, Source};
use transom_runtime::{Outcome, Pattern, Rank, Signature};

/// Receives, by the order of their calls.
pub type Receives = BTreeMap<u64, Rc<Receive>>;

/// One rank's side of one communicator.
#[derive(Default)]
pub struct Mailbox {
    pub routes: FxHashMap<Rank, Route>,
    /// The receives that have not been completed.
    pub posted: BTreeMap<Pattern, Receives>,
    pub calls: u64,
}

/// A receive or a probe.
pub struct Receive {
    pub act: Rc<Act>,
    pub group: Group,
    pub order: u64,
    pub pattern: Pattern,
    /// Where the contents go.
    pub into: Vec<Memory>,
    pub signature: Signature,
    /// Whether it keeps other receives from its message.
    pub consumes: bool,
    /// Whether it is no probe.
    pub delivers: bool,
    pub view: View,
    /// Holds once it has its message, or has given up.
    pub decided: OnceCell<Reached>,
    pub searches: bool,
    /// If it can give up: what lets it.
    pub way_out: Option<Condition>,
    pub found: OnceCell<(Rc<Sent>, Outcome)>,
    pub completed: Cell<Option<Stamp>>,
}

impl World {
    pub fn mailbox(&mut self, context: Context, rank: Rank) -> &mut Mailbox {
        self.mailboxes.entry((context, rank)).or_default()
    }

    pub fn route(&mut self, context: Context, source: Rank, destination: Rank) -> &mut Route {
        let new = || Route::new(hash(("route", context, source, destination)));
        self.mailbox(context, destination).routes.entry(source).or_insert_with(new)
    }
}

impl Mailbox {
    /// The posted receives that could take a message from one of `pattern`. Of a pattern that
    /// accepts all that it does, the last stands for the others, which match before.
    pub fn rivals(&self, pattern: Pattern) -> Receives {
        let wider = pattern.widenings();
        let last = wider.iter().filter_map(|wider| self.posted.get(wider)?.last_key_value());
        let is_exact = pattern.source.is_some() && pattern.tag.is_some();
        let overlaps = |other: &Pattern| {
            other.source.zip(pattern.source).is_none_or(|(a, b)| a == b)
                && other.tag.zip(pattern.tag).is_none_or(|(a, b)| a == b)
        };
        let others = self.posted.iter().take_while(|_| !is_exact);
        let partial = others.filter(|(other, _)| overlaps(other) && !wider.contains(other));
        let all = last.chain(partial.flat_map(|(_, receives)| receives));
        all.map(|(&order, receive)| (order, receive.clone())).collect()
    }
}

impl Receive {
    pub fn decided(&self) -> Reached {
        *self.decided.get().expect("a receive is listed once it has begun")
    }

    /// It has found `message`. A program without races cannot tell when the contents are stored,
    /// so that is now.
    pub fn pair(&self, message: &Rc<Sent>) {
        let (into, sent) = (self.into.iter().map(Memory::all), message.bytes.len());
        let room = into.clone().map(|piece| piece.len()).sum();
        if message.signature.contradicts(sent, self.signature, room) {
            let gives = Party::new(&message.act.place, message.act.call, sent, message.signature);
            let expects = Party::new(&self.act.place, self.act.call, room, self.signature);
            monitor::report(Problem::WrongTypes { gives, expects });
        }
        let is_alive = self.act.transfer.as_ref().is_none_or(|transfer| !transfer.ended.get());
        let (address, contents) = ((message.source, message.tag), Source::Bytes(&message.bytes));
        let outcome = Outcome::deliver(address, contents, into, |from, into| {
            if is_alive {
                from.copy_to(Sink::Held(into));
            }
        });
        if self.delivers {
            if message.is_ready && !message.view.knows(self.act.issued) {
                let (send, receive, to) = (message.act.call, self.act.call, message.destination);
                let why =
                    format!("`{send}` may come before the `{receive}` of {to} that it matches");
                message.refuse("early-ready-send", why);
            }
            message.receiver.get_or_init(|| self.view.clone());
        }
        self.found.get_or_init(|| (message.clone(), outcome));
    }

    /// Takes the steps that find its message, behind the `rivals` that were posted before.
    pub fn search(self: &Rc<Self>, mut rivals: Receives) {
        if let Some(message) = self.find(&mut rivals) {
            match self.consumes {
                true => {
                    with(|world| _ = self.route(world, message.source).claim(message.tag, self))
                }
                false => self.pair(&message),
            }
        }
        kernel::raise(self.decided().counter, 1);
    }

    fn find(&self, rivals: &mut Receives) -> Option<Rc<Sent>> {
        let wider = self.pattern.widenings();
        let sources: Vec<_> = Synchronise::targets(self.pattern.source, self.group.size).collect();
        loop {
            while let Some(rival) = rivals.values().rfind(|rival| wider.contains(&rival.pattern)) {
                self.outwait(&rival.clone(), rivals)?;
            }
            let next = |&source: &Rank| match self.candidate(source, rivals) {
                Some(message) if self.pattern.tag.is_some() => message.in_lane,
                Some(message) => message.in_route,
                None => with(|world| self.route(world, source).next(self.pattern.tag)),
            };
            let source = sources[self.select(sources.iter().map(next))?];
            let message = self.candidate(source, rivals).expect("the message has been sent");
            loop {
                let accepts = |rival: &&Rc<Receive>| rival.pattern.matches(source, message.tag);
                let Some(rival) = rivals.values().find(accepts).cloned() else {
                    return Some(message);
                };
                self.outwait(&rival, rivals)?;
                if rival.taken().is_some_and(|taken| Rc::ptr_eq(taken, &message)) {
                    break;
                }
            }
        }
    }

    /// The first message from `source` that it accepts, and does not know to be taken.
    fn candidate(&self, source: Rank, rivals: &Receives) -> Option<Rc<Sent>> {
        let taken = rivals.values().filter_map(|rival| rival.taken());
        let taken =
            taken.filter(|taken| taken.source == source && self.pattern.matches(source, taken.tag));
        let waiting = with(|world| self.route(world, source).first(self.pattern.tag));
        taken.cloned().chain(waiting).min_by_key(|message| message.in_route.count)
    }

    fn outwait(&self, rival: &Receive, rivals: &mut Receives) -> Option<()> {
        self.select([rival.decided()].into_iter())?;
        rivals.remove(&rival.order);
        if rival.taken().is_none() {
            // It no longer stands for those of its pattern before it.
            with(|world| {
                let alike =
                    world.mailbox(self.group.context, self.group.rank).posted.get(&rival.pattern);
                let before = alike.and_then(|alike| alike.range(..rival.order).next_back());
                let before = before.filter(|_| self.pattern.widenings().contains(&rival.pattern));
                rivals.extend(before.map(|(&order, receive)| (order, receive.clone())));
            });
        }
        Some(())
    }

    /// Waits for one of `alternatives`, and returns its index, unless it gives up.
    fn select(&self, alternatives: impl ExactSizeIterator<Item = Reached>) -> Option<usize> {
        let len = alternatives.len();
        let mut all: Vec<Condition> =
            alternatives.map(|one| [one].into()).chain(self.way_out.clone()).collect();
        if all.len() == 1 {
            kernel::wait(all.remove(0));
            return Some(0);
        }
        Some(kernel::step(Kind::Select(all))).filter(|&chosen| chosen < len)
    }

    fn taken(&self) -> Option<&Rc<Sent>> {
        self.found.get().filter(|_| self.consumes).map(|(message, _)| message)
    }

    pub fn route<'a>(&self, world: &'a mut World, source: Rank) -> &'a mut Route {
        world.route(self.group.context, source, self.group.rank)
    }
}
