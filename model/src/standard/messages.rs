//! Sends and receives.
//!
//! A receive is a select with one alternative for each source, so a wildcard costs one execution
//! for each message that it could take, and nothing else about messages costs any.

use super::clock::View;
use super::world::{World, with};
use crate::hash::hash;
use crate::kernel::{self, Access, CounterId, Kind, Mode, Reached};
use crate::monitor;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use transom_runtime::backend::{Message, Pattern, Synchronise};
use transom_runtime::{Rank, Tag};

struct Sent {
    /// Its place among all the messages of its route, from 1.
    number: u64,
    bytes: Vec<u8>,
    view: View,
    matched: CounterId,
}

/// The messages of one route that have one tag.
struct Lane {
    sent: CounterId,
    taken: u64,
    waiting: VecDeque<Sent>,
}

/// The messages from one rank to another.
pub struct Route {
    name: u64,
    sent: Reached,
    waiting: BTreeMap<u64, Tag>,
    lanes: FxHashMap<Tag, Lane>,
}

impl Route {
    fn lane(&mut self, tag: Tag) -> &mut Lane {
        let name = hash((self.name, tag));
        self.lanes.entry(tag).or_insert_with(|| Lane {
            sent: kernel::counter(name),
            taken: 0,
            waiting: VecDeque::new(),
        })
    }

    /// Holds once the message that a receive of `tag` would take has been sent.
    fn next(&mut self, tag: Option<Tag>) -> Reached {
        match tag.map(|tag| self.lane(tag)) {
            Some(lane) => Reached { counter: lane.sent, count: lane.taken + 1 },
            None => {
                let count = self
                    .waiting
                    .first_key_value()
                    .map_or(self.sent.count + 1, |(&number, _)| number);
                Reached { count, ..self.sent }
            }
        }
    }

    fn take(&mut self, tag: Option<Tag>) -> Option<(Tag, Sent)> {
        let tag = tag.or(self.waiting.values().next().copied())?;
        let lane = self.lane(tag);
        let message = lane.waiting.pop_front()?;
        lane.taken += 1;
        self.waiting.remove(&message.number);
        Some((tag, message))
    }
}

impl World {
    fn route(&mut self, source: Rank, destination: Rank) -> &mut Route {
        self.routes.entry((source, destination)).or_insert_with(|| {
            let name = hash(("route", source, destination));
            let sent = Reached { counter: kernel::counter(name), count: 0 };
            Route { name, sent, waiting: BTreeMap::new(), lanes: FxHashMap::default() }
        })
    }
}

pub fn send(source: Rank, destination: Rank, tag: Tag, bytes: &[u8]) {
    let counters = with(|world| {
        let route = world.route(source, destination);
        [route.sent.counter, route.lane(tag).sent]
    });
    kernel::signal(&counters, 1);
    let matched = kernel::counter(0);
    with(|world| {
        let (view, route) = (world.me().view.release(), world.route(source, destination));
        route.sent.count += 1;
        let number = route.sent.count;
        route.waiting.insert(number, tag);
        route.lane(tag).waiting.push_back(Sent { number, bytes: bytes.to_vec(), view, matched });
    });
    kernel::may_block([Reached { counter: matched, count: 1 }].into());
}

pub fn receive(rank: Rank, size: usize, pattern: Pattern) -> Message {
    let sources = Synchronise::targets(pattern.source, size);
    // Threads of one rank compete for the messages that both their patterns accept.
    let compete = |source: Option<Rank>, mode| {
        if monitor::is_threaded() {
            let first = pattern.tag.map_or(0, |Tag(tag)| tag as usize * size);
            let range = match (pattern.tag, source) {
                (None, _) => 0..usize::MAX,
                (Some(_), None) => first..first + size,
                (Some(_), Some(Rank(source))) => first + source..first + source + 1,
            };
            kernel::touch(Access { object: hash(("mailbox", rank)), range, mode });
        }
    };
    loop {
        compete(pattern.source, Mode::READ);
        let next: Vec<Reached> = with(|world| {
            sources.clone().map(|source| world.route(source, rank).next(pattern.tag)).collect()
        });
        let (source, awaited) = match pattern.source {
            Some(source) => {
                kernel::wait([next[0]]);
                (source, next[0])
            }
            None => {
                let source =
                    kernel::step(Kind::Select(next.iter().map(|&sent| [sent].into()).collect()));
                (Rank(source), next[source])
            }
        };
        compete(Some(source), Mode::Write);
        let taken = with(|world| {
            let route = world.route(source, rank);
            let (tag, sent) =
                (route.next(pattern.tag) == awaited).then(|| route.take(pattern.tag))??;
            world.acquire(&sent.view);
            kernel::raise(sent.matched, 1);
            Some(Message { source, tag, bytes: sent.bytes })
        });
        if let Some(message) = taken {
            return message;
        }
    }
}
