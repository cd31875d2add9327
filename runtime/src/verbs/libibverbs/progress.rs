//! Who runs the listeners: two threads that sleep on completion channels, and whoever waits.
//!
//! Completions and replies have listeners that never wait, and share the *quick* queue. A thread
//! that waits for one polls that queue itself, which saves it a wake-up. While it does, the keeper
//! leaves the queue unarmed and only looks every [`NAP`], so no completion costs an interrupt.
//! The keeper also answers greetings, hears the adapter's faults, and watches the next rank.
//!
//! Calls have a queue and a thread of their own. Their listener may wait for room for a
//! reply, and all that makes such room happens on the quick queues.

use super::Shared;
use super::calls::{lock, succeeded, text};
use super::connection::Index;
use super::inbox::Inbox;
use crate::futex::Futex;
use crate::platform::Platform;
use crate::protocols::ib::{Class, Listener, Request, Ticket, Work};
use crate::{Error, Native, Rank, Result};
use rdma_mummy_sys::*;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(2);
/// How often lost greetings are repeated, and how often the next rank is looked at.
const REPEAT: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(1);

/// A spin that takes longer shares its core, and its yields only slow the others down.
const PATIENCE: Duration = Duration::from_micros(300);

fn spin(mut done: impl FnMut() -> bool) -> bool {
    let (began, mut is_done) = (Instant::now(), false);
    <Native as Platform>::Word::spin(|| {
        is_done = done();
        is_done || began.elapsed() > PATIENCE
    });
    is_done
}

impl Shared {
    pub(super) fn start_threads(&'static self) -> Result<()> {
        Native::serve(Box::new(|| self.check(self.keep())))?;
        Native::serve(Box::new(|| self.check(self.serve_calls())))
    }

    /// As [`Nic::wait`](crate::protocols::ib::Nic::wait).
    pub(super) fn wait(&self, done: &dyn Fn() -> bool, sleep: &dyn Fn()) {
        let look = || {
            // Relaxed: it is only a hint.
            self.polled.store(true, Relaxed);
            if let Ok(_turn) = self.turn.try_lock() {
                self.check(self.drain_quick());
            }
            done()
        };
        if done() || spin(look) {
            return;
        }
        // The keeper arms the queue again after each event, for as long as anybody sleeps.
        self.sleepers.fetch_add(1, SeqCst);
        self.check(self.look_at_quick(true));
        sleep();
        self.sleepers.fetch_sub(1, SeqCst);
    }

    /// Tells each connection with requests in flight, and then the job, that the adapter has failed.
    fn check(&self, outcome: Result<()>) {
        if let Err(error) = outcome
            && !self.failed.swap(true, SeqCst)
        {
            let busy = self.connections.iter().filter(|connection| connection.is_busy());
            busy.for_each(|connection| connection.report(Err(error.to_string())));
            (self.alarm)(error);
        }
    }

    fn look_at_quick(&self, arm: bool) -> Result<()> {
        if arm {
            self.adapter.quick.arm()?;
        }
        let _turn = lock(&self.turn);
        self.drain_quick()
    }

    /// The caller has the turn, which keeps the events in order.
    fn drain_quick(&self) -> Result<()> {
        let handle = |completion: &ibv_wc| {
            if Inbox::is_receive(completion) {
                return self.receive(Class::Replies, completion);
            }
            self.retire(completion);
            Ok(())
        };
        self.adapter.quick.drain(handle).map(drop)
    }

    fn serve_calls(&self) -> Result<()> {
        let adapter = &self.adapter;
        let drain = || adapter.called.drain(|call| self.receive(Class::Requests, call));
        loop {
            adapter.called.arm()?;
            // One call is often followed by another.
            let mut found = drain();
            while found? {
                found = Ok(false);
                spin(|| {
                    found = drain();
                    found != Ok(false)
                });
            }
            adapter.call_channel.take()?;
        }
    }

    fn keep(&self) -> Result<()> {
        let adapter = &self.adapter;
        // SAFETY: the context is never closed.
        let faults = unsafe { BorrowedFd::borrow_raw((*adapter.device.context.get()).async_fd) };
        let (mut repeated, mut watched, mut greeted) = (Instant::now(), Instant::now(), true);
        loop {
            if greeted {
                adapter.greeter.completions.arm()?;
                adapter.greeter.drain(adapter, |greeting| self.hear(greeting))?;
            }
            let naps = self.polled.swap(false, Relaxed) && self.sleepers.load(SeqCst) == 0;
            self.look_at_quick(!naps)?;
            if repeated.elapsed() >= REPEAT {
                self.repeat_greetings();
                repeated = Instant::now();
            }
            if watched.elapsed() >= HEARTBEAT {
                self.look_at_next_rank();
                self.nudge_stalled();
                watched = Instant::now();
            }
            let idle = if lock(&self.opening).is_empty() { HEARTBEAT } else { REPEAT };
            let pause = Timespec::try_from(if naps { NAP } else { idle }).ok();
            let channels = [adapter.quick_channel, adapter.greeting_channel];
            let descriptors = [channels[0].descriptor(), channels[1].descriptor(), faults];
            let mut sources = descriptors.map(|from| PollFd::from_borrowed_fd(from, PollFlags::IN));
            retry_on_intr(|| poll(&mut sources, pause.as_ref()))
                .map_err(|cause| Error::system("wait for the adapter", cause))?;
            let ready = sources.map(|source| !source.revents().is_empty());
            for (channel, _) in channels.iter().zip(ready).filter(|(_, ready)| *ready) {
                channel.take()?;
            }
            greeted = ready[1];
            if ready[2] {
                self.hear_fault()?;
            }
        }
    }

    /// Fails if the adapter's next event is one that no completion will tell of.
    fn hear_fault(&self) -> Result<()> {
        use ibv_event_type::*;
        let (device, mut event) = (&self.adapter.device, MaybeUninit::<ibv_async_event>::uninit());
        // SAFETY: the context is open, and `event` is a place for the answer.
        let status = unsafe { ibv_get_async_event(device.context.get(), event.as_mut_ptr()) };
        succeeded("read the adapter's event", status)?;
        // SAFETY: the call has filled it in. The kind is read as a number, since a newer library
        // may know more of them.
        let kind = unsafe {
            ibv_ack_async_event(event.as_mut_ptr());
            (&raw const (*event.as_ptr()).event_type).cast::<u32>().read()
        };
        let fatal = [IBV_EVENT_CQ_ERR, IBV_EVENT_QP_FATAL, IBV_EVENT_DEVICE_FATAL];
        let cause = match fatal.into_iter().find(|&fatal| fatal as u32 == kind) {
            None => return Ok(()),
            Some(IBV_EVENT_CQ_ERR) => "a completion queue has overrun".to_owned(),
            // SAFETY: it is one of those functions.
            Some(fatal) => unsafe { text(ibv_event_type_str(fatal)) },
        };
        Err(Error::system(format_args!("use `{}`", device.name), cause))
    }

    /// Reads a byte of the next rank, which its adapter allows for as long as its process lives.
    /// So some rank notices each death, even if all of them only wait.
    fn look_at_next_rank(&self) {
        let next = self.rank.next(self.cards.len());
        let index = Index::own(next);
        if next != self.rank && !self.closed.load(SeqCst) && !self.connections[index.0].is_busy() {
            let work = Work::Read { from: self.cards[next.0].anchor, len: 1, into: None };
            self.post(index, Request { ticket: Ticket(1), signalled: true, fenced: false, work });
        }
    }

    /// The listener of the adapter's own connection to `peer`.
    pub(super) fn watcher(&'static self, peer: Rank) -> Listener {
        let completed = Box::new(move |completion| match completion {
            Err(cause) if !self.closed.load(SeqCst) => {
                (self.alarm)(Error::system(format_args!("reach {peer}"), cause));
            }
            _ => {}
        });
        Listener { completed, received: Box::new(drop) }
    }
}
