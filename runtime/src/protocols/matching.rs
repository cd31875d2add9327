//! One rank's messages that no receive has taken, and its receives that have no message.
//!
//! Each side is indexed by what a receive accepts, so no match needs a long scan.

use super::envelope::{Arrival, Body, Envelope, Label, Purpose, Wanted};
use crate::Rank;
use crate::backend::{Context, Outcome, RequestId};
use crate::memory::{Memory, Span};
use crate::platform::Platform;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// A sender is credited once its received messages have cost so much.
const CREDIT: u64 = 4 << 20;

/// The memory that a message of `len` bytes takes until it is received, roughly.
#[inline(always)]
pub(super) fn cost(len: usize) -> u64 {
    len as u64 + 256
}

/// So many posted receives are sooner tried one by one than looked up.
const FEW: usize = 8;

type Buffers = SmallVec<[Memory; 1]>;

/// A request that its send or receive did not complete at once.
enum Slot {
    Receiving(Wanted, Buffers),
    Sending(Rank),
    Ready(Ready),
}

/// A request that needs nothing more of another rank's program.
pub(super) enum Ready {
    Done(Outcome),
    /// Whoever completes it reads the parcel.
    Matched(Envelope, Buffers),
}

/// What has to be done once the lock is free.
pub(super) enum Chore {
    /// A control message to this rank, with its number.
    Tell(Rank, Purpose, u64),
    /// A receive that nobody will complete.
    Finish(Ready),
}

#[derive(Default)]
pub(super) struct Matching {
    /// The arrivals so far, and those among them that ask for a receipt.
    pub taken: u64,
    pub urgent: u64,
    pub chores: Vec<Chore>,
    /// The cost of each sender's messages that have been received and not credited.
    received: Vec<u64>,
    /// The last arrival. It is indexed only when another follows, since most are taken before.
    latest: Option<Envelope>,
    /// By arrival.
    unmatched: FxHashMap<u64, Envelope>,
    index: BTreeSet<(Wanted, u64)>,
    /// A thread's requests are numbered in the order of their calls.
    posted: BTreeSet<(Wanted, RequestId)>,
    slots: FxHashMap<RequestId, Slot>,
    abandoned: BTreeSet<RequestId>,
    own_requests: u64,
}

impl Ready {
    pub fn finish<P: Platform>(self, platform: &P) -> Outcome {
        match self {
            Ready::Done(outcome) => outcome,
            Ready::Matched(message, into) => deliver(platform, message, &into),
        }
    }
}

fn deliver<P: Platform>(platform: &P, message: Arrival<'_>, into: &[Memory]) -> Outcome {
    let Label { source, tag, .. } = message.label;
    let failed = |error| Outcome { source, tag, error: Some(error), ..Outcome::EMPTY };
    message.deliver(platform, into.iter().map(Memory::all)).unwrap_or_else(failed)
}

impl Matching {
    /// Counts the next arrival as received by a call that waits for it, unless a posted receive
    /// comes first.
    #[inline(always)]
    pub fn claim(&mut self, message: &Arrival<'_>) -> bool {
        let is_free = self.first_posted(&message.label).is_none();
        if is_free {
            self.count(&message.label);
            self.acknowledge(message);
        }
        is_free
    }

    /// Gives the next arrival to the earliest posted receive that accepts it, or keeps it.
    pub fn file<P: Platform>(&mut self, platform: &P, message: Arrival<'_>) {
        let label = &message.label;
        self.count(label);
        let posted = self.first_posted(label);
        match (label.purpose, posted) {
            (Purpose::Nudge | Purpose::Credit, _) => {}
            (Purpose::Receipt, _) => {
                self.finish(RequestId(label.number), Ready::Done(Outcome::EMPTY))
            }
            (_, Some(request)) => {
                let into = self.withdraw(request).expect("a posted receive has its slot");
                self.acknowledge(&message);
                self.fill(platform, request, message, into);
            }
            (_, None) => self.latest = Some(message.keep::<P>()),
        }
    }

    /// The earliest message that is `wanted`.
    pub fn peek(&self, wanted: Wanted) -> Option<&Envelope> {
        match self.first_indexed(wanted) {
            Some(number) => self.unmatched.get(&number),
            None => self.latest.as_ref().filter(|last| wanted.accepts(&last.label)),
        }
    }

    #[inline(always)]
    pub fn keeps_any(&self) -> bool {
        self.latest.is_some() || !self.index.is_empty()
    }

    pub fn post<P: Platform>(
        &mut self,
        platform: &P,
        request: RequestId,
        wanted: Wanted,
        into: &[Span<'_>],
    ) {
        let into = into.iter().map(|piece| piece.retain()).collect();
        if self.keeps_any()
            && let Some(message) = self.take(wanted)
        {
            return self.fill(platform, request, message, into);
        }
        self.posted.insert((wanted, request));
        self.slots.insert(request, Slot::Receiving(wanted, into));
    }

    /// Makes a send wait for its receipt. One that has no request gets one from the top down.
    pub fn expect_receipt(&mut self, from: Rank, request: Option<RequestId>) -> RequestId {
        self.own_requests += 1;
        let request = request.unwrap_or(RequestId(self.own_requests.wrapping_neg()));
        self.slots.insert(request, Slot::Sending(from));
        request
    }

    /// A request with no slot needs nothing of another rank's program.
    pub fn is_ready(&self, request: RequestId) -> bool {
        matches!(self.slots.get(&request), None | Some(Slot::Ready(_)))
    }

    /// What `request` needs.
    pub fn describe(&self, request: RequestId) -> String {
        match self.slots.get(&request) {
            Some(Slot::Receiving(wanted, _)) => wanted.to_string(),
            Some(Slot::Sending(receiver)) => format!("a matching receive on {receiver}"),
            _ => "nothing".to_owned(),
        }
    }

    /// Forgets a request that is ready.
    pub fn collect(&mut self, request: RequestId) -> Option<Ready> {
        self.is_ready(request).then(|| match self.slots.remove(&request) {
            Some(Slot::Ready(ready)) => ready,
            _ => Ready::Done(Outcome::EMPTY),
        })
    }

    /// Returns whether it was a receive that had not matched.
    pub fn cancel(&mut self, request: RequestId) -> bool {
        let cancelled = Ready::Done(Outcome::CANCELLED);
        self.withdraw(request).map(|_| self.finish(request, cancelled)).is_some()
    }

    pub fn abandon(&mut self, request: RequestId) {
        match self.collect(request) {
            Some(ready) => self.chores.push(Chore::Finish(ready)),
            None => _ = self.abandoned.insert(request),
        }
    }

    pub fn take(&mut self, wanted: Wanted) -> Option<Envelope> {
        self.remove(wanted).map(|(_, message)| message).inspect(|message| self.acknowledge(message))
    }

    /// Moves a message to a context of its own. Its sender hears nothing until it is received there.
    pub fn set_aside(&mut self, wanted: Wanted) -> Option<Context> {
        let (number, mut message) = self.remove(wanted)?;
        let context = message.label.context.derive(("claimed", number));
        message.label.context = context;
        self.enter(number, message);
        Some(context)
    }

    /// The earliest message that is `wanted`, with the number of its arrival.
    #[inline]
    fn remove(&mut self, wanted: Wanted) -> Option<(u64, Envelope)> {
        let Some(number) = self.first_indexed(wanted) else {
            let last = self.latest.take_if(|last| wanted.accepts(&last.label))?;
            return Some((self.taken, last));
        };
        let message = self.unmatched.remove(&number)?;
        message.label.wanted_by().for_each(|by| _ = self.index.remove(&(by, number)));
        Some((number, message))
    }

    /// Notes what the sender of a matched message is owed.
    #[inline(always)]
    fn acknowledge(&mut self, Arrival { label, body }: &Arrival<'_>) {
        if self.received.len() <= label.sender.0 {
            self.received.resize(label.sender.0 + 1, 0);
        }
        let received = &mut self.received[label.sender.0];
        *received += cost(body.len());
        if *received >= CREDIT {
            self.chores.push(Chore::Tell(label.sender, Purpose::Credit, std::mem::take(received)));
        }
        if let Some(RequestId(request)) = label.receipt() {
            self.chores.push(Chore::Tell(label.sender, Purpose::Receipt, request));
        }
    }

    fn fill<P: Platform>(
        &mut self,
        platform: &P,
        id: RequestId,
        message: Arrival<'_>,
        into: Buffers,
    ) {
        let ready = match message.body {
            Body::Parcel(_) => Ready::Matched(message.keep::<P>(), into),
            _ => Ready::Done(deliver(platform, message, &into)),
        };
        self.finish(id, ready);
    }

    #[inline(always)]
    fn count(&mut self, label: &Label) {
        if self.latest.is_some() {
            self.index_latest();
        }
        self.taken += 1;
        self.urgent += u64::from(label.awaited);
    }

    fn index_latest(&mut self) {
        if let Some(previous) = self.latest.take() {
            self.enter(self.taken, previous);
        }
    }

    fn enter(&mut self, number: u64, message: Envelope) {
        self.index.extend(message.label.wanted_by().map(|wanted| (wanted, number)));
        self.unmatched.insert(number, message);
    }

    #[inline(always)]
    fn first_posted(&self, label: &Label) -> Option<RequestId> {
        if self.posted.is_empty() { None } else { self.search_posted(label) }
    }

    fn search_posted(&self, label: &Label) -> Option<RequestId> {
        if self.posted.len() <= FEW {
            let accepting = self.posted.iter().filter(|(wanted, _)| wanted.accepts(label));
            return accepting.map(|&(_, request)| request).min();
        }
        let first = |wanted| {
            self.posted.range((wanted, RequestId(0))..=(wanted, RequestId(u64::MAX))).next()
        };
        label.wanted_by().filter_map(first).map(|&(_, request)| request).min()
    }

    fn first_indexed(&self, wanted: Wanted) -> Option<u64> {
        self.index.range((wanted, 0)..=(wanted, u64::MAX)).next().map(|&(_, number)| number)
    }

    /// Takes a receive off the list, and returns its buffers.
    fn withdraw(&mut self, request: RequestId) -> Option<Buffers> {
        let Slot::Receiving(wanted, into) = self.slots.get_mut(&request)? else { return None };
        self.posted.remove(&(*wanted, request));
        Some(std::mem::take(into))
    }

    fn finish(&mut self, request: RequestId, ready: Ready) {
        if !self.abandoned.is_empty() && self.abandoned.remove(&request) {
            self.slots.remove(&request);
            self.chores.push(Chore::Finish(ready));
        } else {
            self.slots.insert(request, Slot::Ready(ready));
        }
    }
}
