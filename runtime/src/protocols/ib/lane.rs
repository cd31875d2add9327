//! Posting and completion on one queue pair.
//!
//! A lane completes in posting order, and a ticket is taken while posting, so a count of
//! completions names a prefix of the requests. Flushers share no state, and any number of threads
//! may flush at once. A full lane stalls its poster, which holds no lock meanwhile.

use super::nic::{Nic, Payload, Queue, Request, Ticket, Work};
use crate::platform::{Counter, Mutant, Mutex, Platform, Word};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The limit on requests in flight over all of a rank's request lanes.
pub(super) struct Credits<P: Platform> {
    total: u64,
    taken: P::Word,
    returned: P::Counter,
}

impl<P: Platform> Credits<P> {
    pub fn new(total: u64) -> Self {
        Credits { total, taken: P::Word::default(), returned: P::Counter::default() }
    }

    fn take(&self, lane: &Lane<P>) {
        // Relaxed: it only numbers the takers.
        if let Some(owed) = self.taken.fetch_add(1, Relaxed).checked_sub(self.total) {
            lane.await_count(&self.returned, owed + 1);
        }
    }
}

/// What a flush must wait for.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    /// The last request that uses a buffer or has a result.
    busy: Ticket,
    /// The number of messages that will be answered.
    asked: u64,
}

enum Posting<'a> {
    Plain,
    Awaited,
    Asking(&'a mut dyn FnMut()),
    IfUnflushed,
}

#[derive(Default)]
struct Posted {
    issued: Ticket,
    /// A request that some poster has seen complete.
    retired: Ticket,
    /// The signalled requests after `retired`, and the reads and atomics among them.
    signalled: VecDeque<Ticket>,
    reads: VecDeque<Ticket>,
    last_signalled: Ticket,
    /// Whether a write was posted after the last read or atomic.
    unflushed: bool,
    mark: Mark,
}

pub(super) struct Lane<P: Platform> {
    nic: Arc<dyn Nic>,
    queue: Queue,
    depth: u64,
    credits: Option<Arc<Credits<P>>>,
    posted: P::Mutex<Posted>,
    completed: P::Counter,
    pub answered: P::Counter,
}

impl<P: Platform> Lane<P> {
    pub fn new(
        nic: Arc<dyn Nic>,
        queue: Queue,
        depth: u64,
        credits: Option<Arc<Credits<P>>>,
    ) -> Self {
        let (completed, answered) = Default::default();
        Lane {
            nic,
            queue,
            depth,
            credits,
            posted: P::Mutex::new(Posted::default()),
            completed,
            answered,
        }
    }

    /// Posts `work`.
    pub fn post(&self, work: Work) -> Mark {
        self.submit(work, Posting::Plain)
    }

    /// Posts `work`, which the mark then covers whatever it is.
    pub fn post_awaited(&self, work: Work) -> Mark {
        self.submit(work, Posting::Awaited)
    }

    /// Posts a message that will be answered. `in_order` runs in the order of the answers.
    pub fn ask(&self, message: Vec<u8>, in_order: &mut dyn FnMut()) -> Mark {
        self.submit(Work::Send(message), Posting::Asking(in_order))
    }

    /// What frees the buffers of all requests so far.
    pub fn local_mark(&self) -> Mark {
        self.posted.with(|posted| posted.mark)
    }

    /// What shows that all requests so far have landed. After a write, only a read can.
    pub fn remote_mark(&self) -> Mark {
        if P::mutant(Mutant::LocalAsRemote) {
            return self.local_mark();
        }
        let if_full = |posted: &mut Posted| self.find_room(posted, true).err().map(|_| posted.mark);
        let stale = P::mutant(Mutant::FlushStaleCount).then(|| self.posted.with(if_full)).flatten();
        let probe = Work::Read { from: self.nic.anchor(self.queue.peer), len: 1, into: None };
        let mark = self.submit(probe, Posting::IfUnflushed);
        if P::mutant(Mutant::FlushAwaitsLater) {
            let later = self.posted.with(|posted| posted.unflushed.then_some(posted.issued));
            return Mark { busy: later.unwrap_or(mark.busy), ..mark };
        }
        stale.unwrap_or(mark)
    }

    pub fn wait(&self, Mark { busy, asked }: Mark) {
        if busy.0 > 0 {
            self.await_count(&self.completed, busy.0);
        }
        if asked > 0 {
            self.await_count(&self.answered, asked);
        }
    }

    /// Waits on a counter that completions or replies signal.
    pub fn await_count(&self, counter: &P::Counter, count: u64) {
        self.nic.wait(&|| counter.reached(count), &|| counter.wait(count));
    }

    /// The NIC has reported `count` more requests complete.
    pub fn complete(&self, count: u64) {
        self.completed.signal(count);
        if let Some(credits) = &self.credits {
            credits.returned.signal(count);
        }
    }

    fn submit(&self, work: Work, mut posting: Posting<'_>) -> Mark {
        self.credits.iter().for_each(|credits| credits.take(self));
        let (fetches, mut work, mut seen) = (work.fetches(), Some(work), Ticket(0));
        loop {
            let outcome: Result<Mark, Ticket> = self.posted.with(|posted| {
                posted.retire(seen);
                if posted.unflushed || !matches!(posting, Posting::IfUnflushed) {
                    self.find_room(posted, fetches)?;
                    if let Posting::Asking(in_order) = &mut posting {
                        posted.mark.asked += 1;
                        in_order();
                    }
                    let awaited = matches!(posting, Posting::Awaited);
                    self.post_into(posted, work.take().expect("work is posted once"), awaited);
                }
                Ok(posted.mark)
            });
            match outcome {
                Ok(mark) => {
                    if let (Some(credits), Some(_unneeded)) = (&self.credits, work) {
                        credits.returned.signal(1);
                    }
                    return mark;
                }
                Err(awaited) => {
                    self.await_count(&self.completed, awaited.0);
                    seen = awaited;
                }
            }
        }
    }

    /// Fails with the request that must complete before another fits.
    fn find_room(&self, posted: &Posted, fetches: bool) -> Result<(), Ticket> {
        if posted.issued.0 - posted.retired.0 >= self.depth {
            return Err(posted.signalled.front().copied().unwrap_or(posted.issued));
        }
        match posted.reads.front() {
            Some(&oldest) if fetches && posted.reads.len() >= self.nic.limits().reads => {
                Err(oldest)
            }
            _ => Ok(()),
        }
    }

    fn post_into(&self, posted: &mut Posted, work: Work, awaited: bool) {
        posted.issued.0 += 1;
        let ticket = posted.issued;
        let busy =
            awaited || work.fetches() || matches!(work, Work::Write { from: Payload::Held(_), .. });
        // Unsignalled requests keep their slots, and their credits, until a later one is reported.
        let overdue = ticket.0 - posted.last_signalled.0 >= self.depth.div_ceil(2);
        let frees_room = overdue || self.credits.is_some();
        let signalled = busy || (frees_room && !P::mutant(Mutant::StallWithoutProgress));
        if signalled {
            posted.last_signalled = ticket;
            posted.signalled.push_back(ticket);
        }
        if busy {
            posted.mark.busy = ticket;
        }
        if work.fetches() {
            posted.reads.push_back(ticket);
            posted.unflushed = false;
        }
        posted.unflushed |= matches!(work, Work::Write { .. });
        // One origin's accumulates apply in order, and an atomic may overtake another.
        self.nic.post(self.queue, Request { ticket, signalled, fenced: work.is_atomic(), work });
    }
}

impl Posted {
    fn retire(&mut self, seen: Ticket) {
        self.retired = self.retired.max(seen);
        // Counts are compared modulo 2^32, so a mark must not grow old.
        if self.mark.busy <= seen {
            self.mark.busy = Ticket(0);
        }
        for tickets in [&mut self.signalled, &mut self.reads] {
            tickets.drain(..tickets.partition_point(|&ticket| ticket <= seen));
        }
    }
}
