//! Sends, receives and their requests, for all the threads of a rank.
//!
//! A transport numbers its arrivals. A thread that finds no match waits for the next number,
//! holding no lock, and whichever waiter wakes first files that arrival for all of them.
//!
//! Only a synchronous send needs anything of its receiver: a receipt, once a receive matches. That
//! receive may have been posted by a rank that now computes, or waits for something else. So a
//! rank's first posted receive starts a thread that files arrivals as far as each such message.
//!
//! Every send copies its contents at once. A receiver credits its senders for what it has received,
//! and one that is a [`BUDGET`] ahead makes its standard sends synchronous, as MPI allows.

use super::envelope::{Arrival, Body, Envelope, Feed, Label, Purpose, Wanted};
use super::matching::{Chore, Matching, cost};
use crate::backend::{Group, Quorum, RequestId};
use crate::memory::Sink;
use crate::platform::{Counter, Mutex, Platform, Wait, Word};
use crate::{Incoming, Message, Outcome, Outgoing, Pattern, Probe, Rank, Result, SendMode};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What one rank's unreceived messages to another may cost before it is slowed down.
const BUDGET: i64 = 32 << 20;

pub(super) struct Mailbox<P: Platform> {
    platform: Arc<P>,
    rank: Rank,
    feed: Arc<dyn Feed<P> + Send + Sync>,
    /// The cost of the messages to each rank that it has not credited. Relaxed: it orders nothing.
    owed: Box<[P::Word]>,
    /// With whether the thread has been started.
    state: P::Mutex<(Matching, bool)>,
}

impl<P: Platform> Mailbox<P> {
    pub fn new(
        platform: Arc<P>,
        rank: Rank,
        size: usize,
        feed: Arc<dyn Feed<P> + Send + Sync>,
    ) -> Arc<Self> {
        let owed = Rank::all(size).map(|_| P::Word::default()).collect();
        Arc::new(Mailbox { platform, rank, feed, owed, state: P::Mutex::new(Default::default()) })
    }

    #[inline(always)]
    pub fn send(
        &self,
        group: &Group,
        message: Outgoing<'_>,
        request: Option<RequestId>,
    ) -> Result<()> {
        match self.dispatch(group, Purpose::Program, message, request)? {
            Some(own) if request.is_none() => self.complete("send", own).map(drop),
            _ => Ok(()),
        }
    }

    /// Sends without waiting. Returns the request to complete, if there is anything to wait for.
    #[inline(always)]
    pub fn dispatch(
        &self,
        group: &Group,
        purpose: Purpose,
        message: Outgoing<'_>,
        request: Option<RequestId>,
    ) -> Result<Option<RequestId>> {
        let (to, cost) = (group.world_rank(message.destination), cost(message.bytes()));
        let owed = &self.owed[to.0];
        let awaited = match message.mode {
            SendMode::Standard | SendMode::Ready => is_spent(owed) && self.is_ahead_of(to)?,
            SendMode::Synchronous => true,
            SendMode::Buffered | SendMode::Attached { .. } => false,
        };
        let receipt =
            awaited.then(|| self.state.with(|(matching, _)| matching.expect_receipt(to, request)));
        let (Group { context, rank: source, .. }, tag) = (group, message.tag);
        let (sender, number) = (self.rank, receipt.map_or(0, |RequestId(number)| number));
        let label =
            Label { purpose, sender, context: *context, source: *source, tag, awaited, number };
        self.feed.send(to, label, message.data)?;
        owed.add(cost, Relaxed);
        Ok(receipt)
    }

    /// Waits for the earliest message that matches, and that no posted receive accepts.
    #[inline(always)]
    pub fn receive(&self, group: &Group, message: Incoming<'_>) -> Result<Outcome> {
        let wanted = Wanted::Program(group.context, message.pattern);
        let (mut direct, mut kept) = (None, None);
        self.progress(
            Some(|| Wait::new("recv", wanted)),
            |matching| {
                matching.keeps_any()
                    && matching.take(wanted).map(|found| kept = Some(found)).is_some()
            },
            #[inline(always)]
            |matching, arrival| match (&arrival.body, message.into) {
                (&Body::Lent(bytes), [into])
                    if bytes.size() <= into.len()
                        && wanted.accepts(&arrival.label)
                        && matching.claim(arrival) =>
                {
                    P::copy(bytes, Sink::Held(into.part(0, bytes.size())));
                    direct = Some((arrival.label.source, arrival.label.tag, bytes.size()));
                    true
                }
                _ => false,
            },
        )?;
        if let Some((source, tag, bytes)) = direct {
            return Ok(Outcome { source, tag, bytes, cancelled: false, error: None });
        }
        let found = kept.expect("a wait ends only with a find");
        found.deliver(&*self.platform, message.into.iter().copied())
    }

    /// As `receive`, for a message that is read afterwards.
    pub fn take(&self, wanted: Wanted, what: impl Fn() -> Wait) -> Result<Envelope> {
        self.until(what, |matching| matching.take(wanted))
    }

    pub fn post(
        self: &Arc<Self>,
        group: &Group,
        message: Incoming<'_>,
        request: RequestId,
    ) -> Result<()> {
        let wanted = Wanted::Program(group.context, message.pattern);
        let started = self.with(|(matching, started)| {
            matching.post(&*self.platform, request, wanted, message.into);
            Ok(std::mem::replace(started, true))
        })?;
        if !started {
            let mailbox = self.clone();
            P::serve(Box::new(move || mailbox.serve())).inspect_err(|_| {
                self.state.with(|(matching, started)| {
                    *started = false;
                    matching.cancel(request);
                    matching.abandon(request);
                });
            })?;
        }
        Ok(())
    }

    pub fn probe(&self, group: &Group, pattern: Pattern, probe: Probe) -> Result<Option<Message>> {
        let wanted = Wanted::Program(group.context, pattern);
        let waits = probe.waits.then_some(|| Wait::new("probe", wanted));
        self.find(waits, |matching| {
            let Arrival { label: Label { source, tag, .. }, body } = matching.peek(wanted)?;
            let message = Message { source: *source, tag: *tag, len: body.len(), claim: None };
            let claim = probe.claims.then(|| matching.set_aside(wanted)).flatten();
            Some(Message { claim, ..message })
        })
    }

    pub fn select(&self, requests: &[RequestId], quorum: Quorum) -> Result<Option<usize>> {
        let waits = (quorum == Quorum::WaitAny).then_some(|| self.describe("wait_any", requests));
        self.find(waits, |matching| {
            let is_ready = |&request: &RequestId| matching.is_ready(request);
            match quorum {
                Quorum::TestAll => requests.iter().all(is_ready).then_some(0),
                Quorum::WaitAny | Quorum::TestAny => requests.iter().position(is_ready),
            }
        })
    }

    pub fn complete(&self, call: &str, request: RequestId) -> Result<Outcome> {
        self.until(|| self.describe(call, &[request]), |matching| matching.collect(request))
            .map(|ready| ready.finish(&*self.platform))
    }

    pub fn cancel(&self, request: RequestId) -> Result<()> {
        if self.state.with(|(matching, _)| matching.cancel(request)) {
            // Another thread may be waiting for it.
            self.feed.send(self.rank, Label::control(Purpose::Nudge, self.rank, 0), &[])?;
        }
        Ok(())
    }

    pub fn abandon(&self, request: RequestId) -> Result<()> {
        self.with(|(matching, _)| {
            matching.abandon(request);
            Ok(())
        })
    }

    /// Whether the budget is spent, for all the credits that have come.
    #[cold]
    fn is_ahead_of(&self, rank: Rank) -> Result<bool> {
        let is_within = |_: &mut Matching| (!is_spent(&self.owed[rank.0])).then_some(());
        Ok(self.find(None::<fn() -> Wait>, is_within)?.is_none())
    }

    fn describe(&self, call: &str, requests: &[RequestId]) -> Wait {
        let first = self.state.with(|(matching, _)| matching.describe(requests[0]));
        match requests.len() - 1 {
            0 => Wait::new(call, first),
            others => Wait::new(call, format_args!("{first}, or one of {others} more requests")),
        }
    }

    fn serve(&self) {
        for count in 1.. {
            self.feed.urgent().wait(count);
            let what = || Wait::new("-", "a sender's copy");
            if let Err(error) =
                self.until(what, |matching| (matching.urgent >= count).then_some(()))
            {
                self.platform.abort(&error);
            }
        }
    }

    /// Runs `body` under the lock, and then does the chores that it has left.
    #[inline(always)]
    fn with<R>(&self, body: impl FnOnce(&mut (Matching, bool)) -> Result<R>) -> Result<R> {
        let mut has_chores = false;
        let result = self.state.with(
            #[inline(always)]
            |state| {
                let result = body(state);
                has_chores = !state.0.chores.is_empty();
                result
            },
        );
        if has_chores {
            self.work_off()?;
        }
        result
    }

    #[inline(never)]
    fn work_off(&self) -> Result<()> {
        let chores = self.state.with(|(matching, _)| std::mem::take(&mut matching.chores));
        chores.into_iter().try_for_each(|chore| match chore {
            Chore::Tell(rank, purpose, number) => {
                self.feed.send(rank, Label::control(purpose, self.rank, number), &[])
            }
            Chore::Finish(ready) => {
                ready.finish(&*self.platform);
                Ok(())
            }
        })
    }

    fn until<R>(
        &self,
        what: impl Fn() -> Wait,
        look: impl FnMut(&mut Matching) -> Option<R>,
    ) -> Result<R> {
        self.find(Some(what), look).map(|found| found.expect("a wait ends only with a find"))
    }

    fn find<R>(
        &self,
        waits: Option<impl Fn() -> Wait>,
        mut look: impl FnMut(&mut Matching) -> Option<R>,
    ) -> Result<Option<R>> {
        let mut found = None;
        self.progress(
            waits,
            |matching| look(matching).map(|it| found = Some(it)).is_some(),
            |_, _| false,
        )?;
        Ok(found)
    }

    /// Files arrivals until `look` is content or, unless it `waits`, until there are no more. It
    /// also ends if `direct` takes an arrival, which is offered where it lies.
    #[inline(always)]
    fn progress(
        &self,
        waits: Option<impl Fn() -> Wait>,
        mut look: impl FnMut(&mut Matching) -> bool,
        mut direct: impl FnMut(&mut Matching, &Arrival<'_>) -> bool,
    ) -> Result<()> {
        let mut arrived = None;
        loop {
            let next = self.with(
                #[inline(always)]
                |(matching, _)| {
                    let mut done = false;
                    // Nothing has been filed since the last look, so no kept message comes first.
                    if arrived == Some(matching.taken) {
                        self.feed.take(matching.taken, &mut |message| {
                            done = direct(matching, &message);
                            if !done {
                                self.file(matching, message);
                            }
                        })?;
                    }
                    Ok((!done && !look(matching)).then_some(matching.taken))
                },
            )?;
            let Some(next) = next else { return Ok(()) };
            let (counter, count) = self.feed.arrival(next);
            match &waits {
                Some(what) => P::wait(counter, count, what),
                None if counter.reached(count) => {}
                None => {
                    P::poll_in_vain();
                    return Ok(());
                }
            }
            arrived = Some(next);
        }
    }

    #[inline(never)]
    fn file(&self, matching: &mut Matching, message: Arrival<'_>) {
        if let Label { purpose: Purpose::Credit, sender, number, .. } = message.label {
            self.owed[sender.0].add(number.wrapping_neg(), Relaxed);
        }
        matching.file(&*self.platform, message);
    }
}

/// A credit may come before its sender has counted the message, so the tally may be below zero.
#[inline(always)]
fn is_spent(owed: &impl Word) -> bool {
    owed.load(Relaxed) as i64 > BUDGET
}
