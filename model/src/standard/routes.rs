//! The messages from one rank to another in one communicator.
//!
//! Those with one tag form a lane, and are matched in the order of their sends. So "the n-th has
//! been sent" is a count, which any thread can wait for. A probe may claim a message for a later
//! receive, so "its receive has begun" is a counter of each message's own.

use super::act::Act;
use super::clock::{Stamp, View};
use super::matching::Receive;
use crate::hash::hash;
use crate::kernel::{self, CounterId, Reached};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use transom_runtime::{Rank, Signature, Tag};

pub struct Sent {
    pub act: Rc<Act>,
    pub source: Rank,
    /// A rank of the job.
    pub destination: Rank,
    pub tag: Tag,
    pub bytes: Vec<u8>,
    pub signature: Signature,
    /// It promises that its receive has begun.
    pub is_ready: bool,
    pub view: View,
    /// Holds once it has been sent, as its route counts and as its lane does.
    pub in_route: Reached,
    pub in_lane: Reached,
    pub matched: Reached,
    /// The view at the call of its receive, and the moment at which that completed.
    pub receiver: OnceCell<View>,
    pub received: Cell<Option<Stamp>>,
    /// Nobody will complete its send.
    pub abandoned: Cell<bool>,
}

pub struct Lane {
    pub sent: Reached,
    name: u64,
    /// How many messages have a receive. It runs ahead of `sent` while there are claims.
    matched: u64,
    waiting: VecDeque<Rc<Sent>>,
    /// The receives that the next messages are certain to match, with their `Sent::matched`.
    claims: VecDeque<(Rc<Receive>, Reached)>,
}

pub struct Route {
    name: u64,
    pub sent: Reached,
    /// The messages that have no receive, by their place in the route.
    pub waiting: BTreeMap<u64, Rc<Sent>>,
    lanes: FxHashMap<Tag, Lane>,
}

fn zero(name: u64) -> Reached {
    Reached { counter: kernel::counter(name), count: 0 }
}

/// Counts one more, and returns the new count.
pub fn advance(tally: &mut Reached) -> Reached {
    tally.count += 1;
    *tally
}

impl Lane {
    /// The `Sent::matched` of the message that is being sent.
    pub fn next_matched(&self) -> Reached {
        self.claims.front().map_or_else(|| self.begun(self.sent.count), |&(_, matched)| matched)
    }

    fn begun(&self, number: u64) -> Reached {
        Reached { count: 1, ..zero(hash((self.name, number))) }
    }
}

impl Route {
    pub fn new(name: u64) -> Route {
        Route { name, sent: zero(name), waiting: BTreeMap::new(), lanes: FxHashMap::default() }
    }

    pub fn lane(&mut self, tag: Tag) -> &mut Lane {
        let name = hash((self.name, tag));
        self.lanes.entry(tag).or_insert_with(|| Lane {
            sent: zero(name),
            name,
            matched: 0,
            waiting: VecDeque::new(),
            claims: VecDeque::new(),
        })
    }

    /// What a send with `tag` signals.
    pub fn counters(&mut self, tag: Tag) -> [CounterId; 2] {
        [self.sent.counter, self.lane(tag).sent.counter]
    }

    /// Adds a message that has just been sent.
    pub fn add(&mut self, message: &Rc<Sent>) {
        let lane = self.lane(message.tag);
        if let Some((receive, _)) = lane.claims.pop_front() {
            return receive.pair(message);
        }
        lane.waiting.push_back(message.clone());
        self.waiting.insert(message.in_route.count, message.clone());
    }

    /// Adds a message that a probe has claimed, as the only one.
    pub fn hold(&mut self, message: &Rc<Sent>) {
        kernel::raise(advance(&mut self.lane(message.tag).sent).counter, 1);
        self.add(message);
    }

    /// The first message with `tag` that has no receive.
    pub fn first(&mut self, tag: Option<Tag>) -> Option<Rc<Sent>> {
        match tag {
            Some(tag) => self.lane(tag).waiting.front().cloned(),
            None => self.waiting.values().next().cloned(),
        }
    }

    /// Holds once another message with `tag` has been sent.
    pub fn next(&mut self, tag: Option<Tag>) -> Reached {
        let mut sent = tag.map(|tag| self.lane(tag).sent).unwrap_or(self.sent);
        advance(&mut sent)
    }

    /// Gives `receive` the first message with `tag` that has no receive, now or once it is sent.
    /// Returns what holds then.
    pub fn claim(&mut self, tag: Tag, receive: &Rc<Receive>) -> Reached {
        let lane = self.lane(tag);
        lane.matched += 1;
        let sent = Reached { count: lane.matched, ..lane.sent };
        let message = lane.waiting.pop_front();
        let matched = message.as_ref().map_or_else(|| lane.begun(sent.count), |it| it.matched);
        if receive.delivers {
            kernel::raise(matched.counter, 1);
        }
        match message {
            Some(message) => {
                self.waiting.remove(&message.in_route.count);
                receive.pair(&message);
            }
            None => lane.claims.push_back((receive.clone(), matched)),
        }
        sent
    }
}
