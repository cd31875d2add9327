//! The actors of one execution, and which of their announced steps can be taken.

use super::trace::{Counter, Event, Hold, Signal, Trace};
use super::{ActorId, Choice, Condition, CounterId, Kind, LockId, Op, Poll, Reached};
use crate::Site;
use crate::hash::hash;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;
use transom_runtime::Rank;

/// A thread that could go on gives way after so many steps, so that nothing starves.
const TIME_SLICE: u64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A thread of the program.
    Program,
    /// A thread of the runtime, which waits for work until the execution ends.
    Service,
    Daemon,
}

pub type Job = Box<dyn FnOnce()>;

pub struct Actor {
    /// The same on every schedule, which its index is not.
    pub name: u64,
    pub role: Role,
    /// The rank that it works for.
    pub rank: Rank,
    /// Counts the steps in which it may have waited for another actor.
    pub(super) waits: u64,
    pub announced: Option<Op>,
    pub(super) site: Option<Site>,
    /// The length of the trace when it last stepped, or was last given a step.
    announced_at: usize,
    /// The shuttle task of a thread that has not finished.
    pub task: Option<usize>,
    /// It is in a call whose interleavings plain enumeration leaves out.
    pub quiet: bool,
    /// Counts what it does that others can see.
    pub activity: u64,
    /// Counts the jobs, or the bodies of a thread, that it has been given.
    pub(super) inbox: Reached,
    pub(super) jobs: VecDeque<(Option<Op>, Option<Site>, Job)>,
    /// Its joined children, whose places later ones take.
    pub(super) spare: Vec<ActorId>,
    pub(super) alternative: u32,
    names_given: u64,
    /// The value of `progress` at which it was woken in vain.
    idle_at: Option<u64>,
}

/// Why an execution stopped short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    StepLimit,
    TimeLimit,
    /// So many threads would not fit.
    NoRoom {
        threads: usize,
    },
    /// An optimistic assumption has failed, so it would be run again anyway.
    Learned,
    /// The driver has no use for the rest.
    Abandoned,
    Internal(String),
}

/// What an execution is given.
#[derive(Clone, Default)]
pub struct Plan {
    /// The objects about which an optimistic assumption has failed.
    pub learned: Rc<FxHashSet<u64>>,
    /// Assume nothing, and make every call a step.
    pub thorough: bool,
    pub step_limit: u64,
    pub deadline: Option<Instant>,
    /// Says where the running thread is, if the steps are to have sites.
    pub locate: Option<fn() -> Option<Site>>,
}

#[derive(Default)]
pub struct Kernel {
    pub plan: Plan,
    pub actors: Vec<Actor>,
    pub trace: Trace,
    /// The objects to add to `plan.learned`.
    pub learning: Vec<u64>,
    /// The objects to add as well if this execution has a finding, and the rank that each lock is at.
    pub suspects: FxHashMap<u64, Option<Rank>>,
    /// Each choice that was not the usual one, with its step.
    pub deviations: Vec<(u32, Choice)>,
    /// A hash of what the program has done, to tell whether it repeats an earlier execution.
    pub history: u64,
    /// Steps and loop rounds so far.
    pub work: u64,
    pub stop: Option<Stop>,
    pub(super) current: usize,
    pub(super) daemons: FxHashMap<u64, ActorId>,
    pub(super) give_up_at: Option<u64>,
    slice: u64,
    /// Counts the steps that could give a parked thread something new to see.
    progress: u64,
    /// The parked thread that was woken last, and `progress` at that time.
    trial: Option<(usize, u64)>,
}

impl Kernel {
    /// Starts afresh, keeping the trace's allocations.
    pub(super) fn reset(&mut self, plan: Plan) {
        let Trace { mut events, mut counters, .. } = std::mem::take(&mut self.trace);
        events.clear();
        counters.clear();
        *self = Kernel {
            plan,
            trace: Trace { events, counters, ..Trace::default() },
            ..Kernel::default()
        };
        self.add_actor(0, Role::Program);
        self.actors[0].announced = Some(Op::wait(Condition::new()));
    }

    pub fn current(&self) -> ActorId {
        ActorId(self.current as u32)
    }

    pub(super) fn end_slice(&mut self) {
        self.slice = TIME_SLICE;
    }

    pub(super) fn fresh_name(&mut self) -> u64 {
        let actor = &mut self.actors[self.current];
        actor.names_given += 1;
        hash((actor.name, actor.names_given))
    }

    pub(super) fn add_actor(&mut self, name: u64, role: Role) -> ActorId {
        let inbox = Reached { counter: self.add_counter(name), count: 0 };
        let rank = self.actors.get(self.current).map_or(Rank(0), |maker| maker.rank);
        self.actors.push(Actor {
            rank,
            waits: 0,
            name,
            role,
            announced: None,
            site: None,
            announced_at: 0,
            task: None,
            quiet: false,
            activity: 0,
            inbox,
            jobs: VecDeque::new(),
            spare: Vec::new(),
            alternative: 0,
            names_given: 0,
            idle_at: None,
        });
        ActorId(self.actors.len() as u32 - 1)
    }

    pub(super) fn add_counter(&mut self, name: u64) -> CounterId {
        self.trace.counters.push(Counter { name, count: 0, signals: Default::default() });
        CounterId(self.trace.counters.len() as u32 - 1)
    }

    /// Makes `op` wait until the current step has handed it to `actor`.
    pub(super) fn hand_to(&mut self, actor: ActorId, mut op: Op) -> Op {
        let Actor { inbox, announced, announced_at, .. } = &mut self.actors[actor.index()];
        if announced.is_none() {
            *announced_at = self.trace.events.len();
        }
        inbox.count += 1;
        let inbox = *inbox;
        self.signal(inbox.counter, 1);
        op.after.push(inbox);
        op
    }

    pub(super) fn signal(&mut self, counter: CounterId, by: u64) {
        self.actors[self.current].activity += 1;
        let counter = &mut self.trace.counters[counter.0 as usize];
        counter.count += by;
        counter.signals.push(Signal { event: self.trace.events.len() - 1, count: counter.count });
    }

    pub(super) fn unlock(&mut self, lock: LockId, hold: usize) {
        self.actors[self.current].activity += 1;
        let lock = &mut self.trace.locks[lock.0 as usize];
        lock.holds[hold].released = Some(self.trace.events.len() - 1);
        *lock.holders.of_mode(lock.holds[hold].shared) -= 1;
    }

    fn holds(&self, condition: &Condition) -> bool {
        let counters = &self.trace.counters;
        condition.iter().all(|reached| counters[reached.counter.0 as usize].count >= reached.count)
    }

    /// The choices of one actor that every library allows now.
    fn ready(&self, index: usize) -> impl Iterator<Item = Choice> {
        let op = self.actors[index].announced.as_ref().filter(|op| self.holds(&op.after));
        let (single, alternatives) = match op.map(|op| &op.kind) {
            Some(Kind::Access(_)) => (true, &[][..]),
            Some(Kind::Acquire { lock, shared }) => {
                (self.trace.locks[lock.0 as usize].holders.admit(*shared), &[][..])
            }
            Some(Kind::MayBlock(condition)) => (self.holds(condition), &[][..]),
            Some(Kind::Select(alternatives)) => (false, &alternatives[..]),
            Some(Kind::Park(_) | Kind::Halt) | None => (false, &[][..]),
        };
        // A thread that is woken to see whether it is stuck gets what a test can give.
        let on_trial = self.on_trial() == Some(index);
        let open = (0..).zip(alternatives).filter(|(_, condition)| self.holds(condition));
        let open =
            open.map(|(alternative, _)| alternative).take(if on_trial { 1 } else { usize::MAX });
        let actor = ActorId(index as u32);
        single
            .then_some(0)
            .into_iter()
            .chain(open)
            .map(move |alternative| Choice { actor, alternative })
    }

    /// The parked thread that was woken to see whether it is stuck, while no other has moved.
    fn on_trial(&self) -> Option<usize> {
        self.trial.filter(|&(_, progress)| progress == self.progress).map(|(index, _)| index)
    }

    /// Every actor once, in the order in which they are usually given the next step.
    fn rotation(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.current + usize::from(self.slice >= TIME_SLICE);
        (first..self.actors.len()).chain(0..first)
    }

    /// The choices that every library allows now, the usual one first.
    pub fn certain(&self) -> impl Iterator<Item = Choice> {
        let only = self.longest_waiting();
        self.rotation()
            .filter(move |&index| only.is_none_or(|only| only == index))
            .flat_map(|index| self.ready(index))
    }

    /// A trial is fair: the step that was announced first goes first. So whoever waits for a lock
    /// that the polling thread drops does get it.
    fn longest_waiting(&self) -> Option<usize> {
        self.on_trial()?;
        let ready = self.rotation().filter(|&index| self.ready(index).next().is_some());
        ready.min_by_key(|&index| self.actors[index].announced_at)
    }

    /// The choices that go past a call in which a library could also block.
    pub fn overtaking(&self) -> impl Iterator<Item = Choice> {
        let allowed = self.longest_waiting().is_none();
        self.announcing(
            |kernel, _, kind| matches!(kind, Kind::MayBlock(until) if !kernel.holds(until)),
        )
        .filter(move |_| allowed)
    }

    /// The parked threads that may have something new to see. They are choices only when nothing
    /// is [`certain`](Self::certain).
    pub fn wakeable(&self) -> impl Iterator<Item = Choice> {
        let mut parked: Vec<_> = self
            .announcing(|kernel, actor, kind| {
                matches!(kind, Kind::Park(_)) && actor.idle_at != Some(kernel.progress)
            })
            .collect();
        // The one that has just parked goes last.
        parked.sort_by_key(|choice| (choice.actor.index() <= self.current, choice.actor));
        parked.into_iter()
    }

    fn announcing(&self, test: fn(&Kernel, &Actor, &Kind) -> bool) -> impl Iterator<Item = Choice> {
        self.rotation().filter_map(move |index| {
            let actor = &self.actors[index];
            let found = actor.announced.as_ref().is_some_and(|op| test(self, actor, &op.kind));
            found.then_some(Choice { actor: ActorId(index as u32), alternative: 0 })
        })
    }

    /// Every choice there is.
    pub fn choices(&self) -> Vec<Choice> {
        let mut choices: Vec<_> = self.certain().collect();
        if choices.is_empty() {
            choices.extend(self.wakeable());
        }
        choices.extend(self.overtaking());
        choices
    }

    /// Whether `choice`, which may come from anywhere, can be taken now.
    pub fn allows(&self, choice: Choice) -> bool {
        let index = choice.actor.index();
        let Some(op) = self.actors.get(index).and_then(|actor| actor.announced.as_ref()) else {
            return false;
        };
        match &op.kind {
            Kind::Select(alternatives) => alternatives
                .get(choice.alternative as usize)
                .is_some_and(|chosen| self.holds(chosen)),
            Kind::MayBlock(_) | Kind::Park(_) => choice.alternative == 0,
            _ => self.ready(index).any(|ready| ready == choice),
        }
    }

    pub fn kind(&self, actor: ActorId) -> Option<&Kind> {
        self.actors[actor.index()].announced.as_ref().map(|op| &op.kind)
    }

    /// The step that each unfinished actor has announced.
    pub fn announced(&self) -> Vec<(ActorId, Op)> {
        let ops = (0..).zip(&self.actors).map(|(index, actor)| (ActorId(index), &actor.announced));
        ops.filter_map(|(actor, op)| Some((actor, op.clone()?))).collect()
    }

    /// Nothing is certain. Notes whether the thread that was woken last was woken in vain.
    pub(super) fn end_trial(&mut self) {
        if let Some((index, progress)) = self.trial.take() {
            let parked =
                matches!(self.kind(ActorId(index as u32)), Some(Kind::Park(Poll::RepeatsAgain)));
            if parked && progress == self.progress {
                self.actors[index].idle_at = Some(progress);
            } else {
                self.progress += 1;
            }
        }
    }

    /// Takes the step. Returns the job to run if it is a daemon's.
    pub(super) fn take(&mut self, choice: Choice) -> Option<Job> {
        let (index, event) = (choice.actor.index(), self.trace.events.len());
        let op = self.actors[index].announced.take().expect("only an announced step is chosen");
        match &op.kind {
            Kind::Acquire { lock, shared } => {
                let lock = &mut self.trace.locks[lock.0 as usize];
                *lock.holders.of_mode(*shared) += 1;
                lock.holds.push(Hold { acquired: event, released: None, shared: *shared });
            }
            Kind::MayBlock(until) => self.trace.overtook |= !self.holds(until),
            Kind::Park(_) => self.trial = Some((index, self.progress)),
            _ => {}
        }
        self.slice = if index == self.current { self.slice + 1 } else { 0 };
        self.current = index;
        let actor = &mut self.actors[index];
        if actor.role == Role::Program && self.trial.is_none_or(|(on_trial, _)| on_trial != index) {
            self.progress += 1;
        }
        (actor.alternative, actor.announced_at) = (choice.alternative, event + 1);
        actor.waits += u64::from(!op.after.is_empty() || !matches!(op.kind, Kind::Access(_)));
        actor.activity += u64::from(!matches!(op.kind, Kind::MayBlock(_)));
        let site = actor.jobs.front_mut().map_or(actor.site.take(), |(_, site, _)| site.take());
        self.trace.events.push(Event { choice, op, only_read: false, site });
        let (.., job) = actor.jobs.pop_front()?;
        actor.announced = actor.jobs.front_mut().and_then(|(op, ..)| op.take());
        Some(job)
    }
}
