//! Recognises a thread that polls.
//!
//! Each round of a loop gets two signatures. The weak one covers the calls and what they fetched.
//! The strong one adds every load and store, and the thread's variables. A round with the same
//! strong signature as the one before, and no effect on anyone else, is a proven repeat. A loop
//! whose weak signature keeps repeating may be counting its rounds, and is cut.
//!
//! An interpreter marks its loops. In a Rust closure any line that polls twice with no effect in
//! between is taken for the head of one, and nothing can be proven about it. Compiled code is
//! left to [`Cycles`].

use crate::Site;
use crate::hash::hash;
use crate::hosted::cycles::Cycles;
use crate::kernel::Poll;
use std::collections::BTreeMap;
use transom_runtime::backend::{Action, Operation, RequestId, Update};
use transom_runtime::memory::{Memory, Source};
use transom_runtime::{Datatype, Rank, WindowId, bits};

/// A loop that counts its polls is cut after so many failures.
pub const FAILURES: u32 = 3;

/// What kind of thing a thread does in a loop.
#[derive(Clone, Copy)]
pub struct Deed {
    /// Only the strong signature covers it.
    pub private: bool,
    /// Its result can depend on other threads.
    pub polls: bool,
    /// Other threads can tell that it happened.
    pub effect: bool,
    /// That effect is on memory, so a later deed may undo it.
    pub reversible: bool,
}

impl Deed {
    pub const PLAIN: Deed = Deed { private: false, polls: false, effect: false, reversible: false };
    pub const PRIVATE: Deed = Deed { private: true, ..Deed::PLAIN };
    pub const POLL: Deed = Deed { polls: true, ..Deed::PLAIN };
    pub const EFFECT: Deed = Deed { effect: true, ..Deed::PLAIN };
    pub const CHANGE: Deed = Deed { reversible: true, ..Deed::EFFECT };
}

#[derive(Clone, Copy, Default)]
struct Round {
    weak: u64,
    strong: u64,
    length: u64,
    polls: bool,
    effect: bool,
    /// It began exactly as the round before ran.
    began_alike: bool,
}

#[derive(Default)]
struct Watch {
    round: Round,
    previous: Option<Round>,
    failures: u32,
    woken: bool,
    /// `Loops::buffers` when it began.
    buffers: u64,
    /// The loop's name, while it is being cut.
    cut: Option<u64>,
}

impl Watch {
    fn feed(&mut self, signature: u64, deed: Deed) {
        let round = &mut self.round;
        round.strong = hash((round.strong, signature));
        round.polls |= deed.polls;
        round.effect |= deed.effect;
        if !deed.private {
            round.weak = hash((round.weak, signature));
            round.length += 1;
            round.began_alike |= self
                .previous
                .is_some_and(|last| (last.length, last.weak) == (round.length, round.weak));
        }
    }

    fn go_round(&mut self, variables: Option<u64>, name: u64, is_finite: bool) -> Option<Poll> {
        let mut round = std::mem::take(&mut self.round);
        round.strong = hash((round.strong, variables));
        let previous = self.previous.replace(round);
        let same = variables.is_some() && previous.is_some_and(|last| last.strong == round.strong);
        let fails = round.polls && (same || !round.effect);
        let alike = previous.is_some_and(|last| last.weak == round.weak);
        self.failures = if fails && alike { self.failures + 1 } else { fails.into() };
        let poll = match (same && !round.effect, self.woken) {
            (true, true) => Some(Poll::RepeatsAgain),
            (true, false) => Some(Poll::Repeats),
            (false, _) => (self.failures >= FAILURES && !is_finite).then_some(Poll::Cut),
        };
        self.woken = poll.is_some();
        self.cut = (poll == Some(Poll::Cut)).then_some(name);
        poll
    }

    /// The name of a loop that was cut, and has now ended although it saw nothing new.
    fn ended_by_itself(&self) -> Option<u64> {
        self.cut.filter(|_| self.round.began_alike || !self.round.polls)
    }
}

/// An operation whose result will show whether it changed anything.
struct Fetch {
    result: Memory,
    change: Option<(Datatype, Update, Vec<u8>, u64)>,
}

/// One thread's loops.
#[derive(Default)]
pub struct Loops {
    marked: Vec<Watch>,
    guessed: Vec<(Site, Watch)>,
    cycles: Option<Cycles>,
    /// By window, target and request, and then in the order of their calls.
    fetches: BTreeMap<(WindowId, Rank, Option<RequestId>, u64), Fetch>,
    issued: u64,
    /// The buffers that the thread has made, not counting earlier rounds of running loops.
    buffers: u64,
    /// The loops that have turned out to end by themselves.
    pub finite: Vec<u64>,
}

impl Loops {
    pub fn new(is_compiled: bool) -> Loops {
        Loops { cycles: is_compiled.then(Cycles::default), ..Loops::default() }
    }

    /// A compiled thread has reached the poll `name`, or with `None` has only gone a long way.
    /// `state` is told whether the thread is suspected of polling.
    pub fn cycle(
        &mut self,
        name: Option<u64>,
        is_finite: bool,
        state: impl FnOnce(bool) -> Option<u64>,
    ) -> Option<Poll> {
        let cycles = self.cycles.as_mut()?;
        let poll = name.map(|name| (name, cycles.begin_poll(name, &mut self.finite)));
        let state = state(poll.is_none_or(|(_, runs)| runs > 1));
        // An operation that outlasts its round may still turn out to be an effect.
        let state = state.map(|state| hash((state, self.fetches.len())));
        cycles.decide(state, poll.filter(|_| !is_finite))
    }

    pub fn is_marked(&self) -> bool {
        !self.marked.is_empty()
    }

    pub fn is_watching(&self) -> bool {
        self.is_marked() || !self.guessed.is_empty() || self.cycles.is_some()
    }

    pub fn begin(&mut self) {
        self.marked.push(Watch { buffers: self.buffers, ..Watch::default() });
    }

    pub fn count_buffer(&mut self) -> u64 {
        self.buffers += 1;
        self.buffers
    }

    pub fn end(&mut self) {
        self.finite.extend(self.marked.pop().and_then(|watch| watch.ended_by_itself()));
    }

    pub fn again(&mut self, variables: u64, name: u64, is_finite: bool) -> Option<Poll> {
        self.give_up_on_fetches();
        let watch = self.marked.last_mut()?;
        self.buffers = watch.buffers;
        watch.go_round(Some(variables), name, is_finite)
    }

    /// The thread is about to poll at `site`, outside any marked loop.
    pub fn guess(&mut self, site: &Site, name: u64, is_finite: bool) -> Option<Poll> {
        if self.guessed.iter().any(|(head, _)| head == site) {
            self.give_up_on_fetches();
        }
        match self.guessed.iter_mut().find(|(head, _)| head == site) {
            Some((_, watch)) => watch.go_round(None, name, is_finite),
            None => {
                self.guessed.push((site.clone(), Watch::default()));
                None
            }
        }
    }

    pub fn observe(&mut self, signature: u64, deed: Deed) {
        if let Some(cycles) = &mut self.cycles {
            if deed.effect && !deed.reversible {
                self.fetches.clear();
            }
            return cycles.observe(signature, deed, &mut self.finite);
        }
        if deed.effect {
            self.finite
                .extend(self.guessed.drain(..).filter_map(|(_, watch)| watch.ended_by_itself()));
        }
        let guessed = self.guessed.iter_mut().map(|(_, watch)| watch);
        self.marked.iter_mut().chain(guessed).for_each(|watch| watch.feed(signature, deed));
    }

    pub fn issue(&mut self, site: &Site, window: WindowId, operation: Operation<'_>) {
        let Operation { target, offset, len, action, request, .. } = operation;
        let change = match action {
            Action::Accumulate(a) => {
                let compare = a.compare.map_or(0, |compare| bits(&compare.to_vec()));
                a.operand.map(|operand| (a.datatype, a.update, operand.to_vec(), compare))
            }
            Action::Put(_) | Action::Get(_) => None,
        };
        let deed = if action.result().is_some() { Deed::POLL } else { Deed::CHANGE };
        self.observe(hash((site, window, target, offset, len)), deed);
        self.issued += 1;
        let fetch = action.result().map(|result| Fetch { result: result.retain(), change });
        self.fetches.extend(fetch.map(|fetch| ((window, target, request, self.issued), fetch)));
    }

    /// The thread's operations on `target` of `window` have completed, or those of `request` there.
    pub fn complete(&mut self, window: WindowId, target: Option<Rank>, request: Option<RequestId>) {
        let first = (window, target.unwrap_or(Rank(0)), request, 0);
        let every = Some(RequestId(u64::MAX));
        let last = (window, target.unwrap_or(Rank(usize::MAX)), request.or(every), u64::MAX);
        while let Some((&key, _)) = self.fetches.range(first..=last).next()
            && let Some(Fetch { result, change }) = self.fetches.remove(&key)
        {
            let fetched = Source::Held(result.all()).to_vec();
            let effect = change.is_some_and(|(datatype, update, operands, compare)| {
                let mut changed = fetched.clone();
                update.apply_all(datatype, &mut changed, &operands, compare);
                changed != fetched
            });
            self.observe(hash(&fetched), Deed { effect, ..Deed::CHANGE });
        }
    }

    /// An operation that outlasts its round counts as an effect.
    fn give_up_on_fetches(&mut self) {
        if !std::mem::take(&mut self.fetches).is_empty() {
            self.observe(0, Deed::EFFECT);
        }
    }
}
