//! Message matching for all the threads of a rank.
//!
//! A transport numbers its arrivals. A receiver that finds no match waits for the next number,
//! holding no lock, and whichever waiter wakes first files that arrival for all of them.

use crate::platform::{Mutex, Platform};
use crate::{Rank, Tag};
use std::collections::VecDeque;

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

#[derive(Default)]
struct Filed {
    taken: u64,
    partial: Partial,
    unmatched: VecDeque<Envelope>,
}

pub(super) struct Mailbox<P: Platform>(P::Mutex<Filed>);

impl<P: Platform> Mailbox<P> {
    pub fn new() -> Self {
        Mailbox(P::Mutex::new(Filed::default()))
    }

    /// Waits for the earliest message that `accepts`.
    pub fn receive(&self, feed: &impl Feed, accepts: impl Fn(&Envelope) -> bool) -> Envelope {
        let mut arrived = None;
        loop {
            let found = self.0.with(|filed| {
                let mut fresh = 0;
                if arrived == Some(filed.taken) {
                    // Nobody has filed since this thread refused all that is here.
                    fresh = filed.unmatched.len();
                    filed.unmatched.extend(feed.take(filed.taken, &mut filed.partial));
                    filed.taken += 1;
                }
                let position = filed.unmatched.range(fresh..).position(&accepts);
                let message =
                    position.and_then(|position| filed.unmatched.remove(fresh + position));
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
