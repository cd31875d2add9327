//! Message matching for all the threads of a rank.
//!
//! A transport numbers its arrivals. A receiver that finds no match waits for the next number,
//! holding no lock, and whichever waiter wakes first files that arrival for all of them.

use crate::backend::Pattern;
use crate::platform::{Mutex, Platform};
use crate::{Rank, Tag};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A whole message.
pub(super) struct Envelope {
    pub source: Rank,
    pub tag: Option<Tag>,
    pub bytes: Vec<u8>,
}

/// A message whose pieces are still arriving, and its full length.
pub(super) type Partial = Option<(Envelope, usize)>;

/// What a transport has received, in order.
pub(super) trait Feed {
    /// Returns once arrival `number` is there, counting from zero.
    fn wait(&self, number: u64);
    /// Takes that arrival, and returns the message that it ends. Called once for each, in order.
    fn take(&self, number: u64, partial: &mut Partial) -> Option<Envelope>;
}

/// The messages that a receive accepts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wanted {
    Program(Pattern),
    /// The runtime's own, which have no tag.
    Runtime,
}

impl Envelope {
    /// Every receive that accepts it.
    fn wanted_by(&self) -> impl Iterator<Item = Wanted> + use<> {
        let Envelope { source, tag, .. } = *self;
        let patterns =
            [Some(source), None].map(|source| [tag, None].map(|tag| Pattern { source, tag }));
        let patterns = patterns.into_iter().flatten().take(if tag.is_some() { 4 } else { 0 });
        patterns.map(Wanted::Program).chain(tag.is_none().then_some(Wanted::Runtime))
    }
}

#[derive(Default)]
struct Filed {
    taken: u64,
    partial: Partial,
    /// By arrival.
    unmatched: FxHashMap<u64, Envelope>,
    /// Finds the earliest of those for any receive, without a scan.
    index: BTreeSet<(Wanted, u64)>,
}

impl Filed {
    /// Takes the next arrival. Returns it if it is a `wanted` message, and files any other.
    fn take_arrival(&mut self, feed: &impl Feed, wanted: Wanted) -> Option<Envelope> {
        let number = self.taken;
        self.taken += 1;
        let message = feed.take(number, &mut self.partial)?;
        if message.wanted_by().any(|other| other == wanted) {
            return Some(message);
        }
        self.index.extend(message.wanted_by().map(|other| (other, number)));
        self.unmatched.insert(number, message);
        None
    }

    fn take_filed(&mut self, wanted: Wanted) -> Option<Envelope> {
        let &(_, number) = self.index.range((wanted, 0)..=(wanted, u64::MAX)).next()?;
        let message = self.unmatched.remove(&number)?;
        message.wanted_by().for_each(|other| _ = self.index.remove(&(other, number)));
        Some(message)
    }
}

pub(super) struct Mailbox<P: Platform>(P::Mutex<Filed>);

impl<P: Platform> Mailbox<P> {
    pub fn new() -> Self {
        Mailbox(P::Mutex::new(Filed::default()))
    }

    /// Waits for the earliest message that is `wanted`.
    pub fn receive(&self, feed: &impl Feed, wanted: Wanted) -> Envelope {
        let mut arrived = None;
        loop {
            let found = self.0.with(|filed| {
                // If nobody has filed since this thread last looked, nothing filed is wanted.
                let is_next = arrived == Some(filed.taken);
                let message = if is_next {
                    filed.take_arrival(feed, wanted)
                } else {
                    filed.take_filed(wanted)
                };
                message.ok_or(filed.taken)
            });
            match found {
                Ok(message) => return message,
                Err(next) => {
                    feed.wait(next);
                    arrived = Some(next);
                }
            }
        }
    }
}
