//! Finds the deadlocks that depend on which calls a library blocks in.
//!
//! The search runs as if no such call ever blocked, which allows every behaviour. A library that
//! does block can only stop earlier, at a consistent cut of one of those executions. So the choice
//! for each call costs no executions: it is enough to look for a cut at which every actor waits.
//!
//! An actor that could go on at some cut must have gone on in every larger one that hangs, and
//! takes its predecessors along. Growing the cut by that rule alone finds the least hang, as in
//! Chase and Garg's detection of linear predicates. Only a lock that one of several readers could
//! be holding needs a case split.

use super::order::{GaveUp, Order, in_time};
use crate::kernel::trace::{EventId, Holders, Prefix};
use crate::kernel::{ActorId, Choice, Condition, Kind, LockId, Op};
use rustc_hash::FxHashSet;

/// What an event does to counters and locks.
#[derive(Clone, Copy)]
enum Effect {
    Signal { counter: usize, by: u64 },
    Acquire { lock: usize, shared: bool },
    Release { lock: usize, shared: bool },
}

struct Execution<'a> {
    prefix: Prefix<'a>,
    order: &'a Order,
    events_of: Vec<Vec<EventId>>,
    announced: Vec<Option<&'a Op>>,
    effects: Vec<Vec<Effect>>,
}

#[derive(Clone)]
struct Cut {
    /// How many events of each actor it holds.
    taken: Vec<usize>,
    counts: Vec<u64>,
    holders: Vec<Holders>,
}

/// The steps, after the first, of a cut at which a library that blocks would hang.
pub fn find_hang(prefix: Prefix<'_>, order: &Order) -> Result<Option<Vec<Choice>>, GaveUp> {
    let execution = Execution::new(prefix, order);
    let empty = Cut {
        taken: vec![0; prefix.actors],
        counts: vec![0; prefix.trace.counters.len()],
        holders: vec![Holders::default(); prefix.trace.locks.len()],
    };
    let (mut cuts, mut seen) = (vec![empty], FxHashSet::default());
    let mut rounds = 0;
    while let Some(mut cut) = cuts.pop() {
        let Some(actor) = execution.grow(&mut cut, &mut rounds)? else {
            if execution.hangs(&cut) {
                let events =
                    (1..prefix.events.len()).filter(|&event| execution.contains(&cut, event));
                return Ok(Some(events.map(|event| prefix.events[event].choice).collect()));
            }
            continue;
        };
        for needed in execution.ways_forward(&cut, actor) {
            let mut larger = cut.clone();
            execution.include(&mut larger, needed);
            if seen.insert(larger.taken.clone()) {
                cuts.push(larger);
            }
        }
    }
    Ok(None)
}

impl<'a> Execution<'a> {
    fn new(prefix: Prefix<'a>, order: &'a Order) -> Self {
        let len = prefix.events.len();
        let (mut events_of, mut effects) = (vec![Vec::new(); prefix.actors], vec![Vec::new(); len]);
        (0..len).for_each(|event| events_of[prefix.actor(event).index()].push(event));
        for counter in 0..prefix.trace.counters.len() {
            let mut count = 0;
            for signal in prefix.signals(counter) {
                let by = signal.count - std::mem::replace(&mut count, signal.count);
                effects[signal.event].push(Effect::Signal { counter, by });
            }
        }
        for lock in 0..prefix.trace.locks.len() {
            for hold in prefix.holds(LockId(lock as u32), len) {
                effects[hold.acquired].push(Effect::Acquire { lock, shared: hold.shared });
                if let Some(effects) = hold.released.and_then(|released| effects.get_mut(released))
                {
                    effects.push(Effect::Release { lock, shared: hold.shared });
                }
            }
        }
        let mut announced = vec![None; prefix.actors];
        prefix.announced.iter().for_each(|(actor, op)| announced[actor.index()] = Some(op));
        Execution { prefix, order, events_of, announced, effects }
    }

    fn next_event(&self, cut: &Cut, actor: usize) -> Option<EventId> {
        self.events_of[actor].get(cut.taken[actor]).copied()
    }

    fn next_op(&self, cut: &Cut, actor: usize) -> Option<&'a Op> {
        self.next_event(cut, actor)
            .map(|event| &self.prefix.events[event].op)
            .or(self.announced[actor])
    }

    fn contains(&self, cut: &Cut, event: EventId) -> bool {
        self.next_event(cut, self.prefix.actor(event).index()).is_none_or(|next| event < next)
    }

    fn can_go_on(cut: &Cut, op: &Op) -> bool {
        let holds = |condition: &Condition| {
            condition.iter().all(|reached| cut.counts[reached.counter.0 as usize] >= reached.count)
        };
        holds(&op.after)
            && match &op.kind {
                Kind::Access(_) => true,
                Kind::Acquire { lock, shared } => cut.holders[lock.0 as usize].admit(*shared),
                Kind::Select(alternatives) => alternatives.iter().any(holds),
                Kind::MayBlock(until) => holds(until),
                Kind::Park(_) | Kind::Halt => false,
            }
    }

    /// The next event of `actor`, if it happens before another actor's `event`.
    fn missing(&self, cut: &Cut, actor: usize, event: EventId) -> Option<EventId> {
        self.next_event(cut, actor)
            .filter(|&next| next < self.order.known_of(event, ActorId(actor as u32)))
    }

    fn take(&self, cut: &mut Cut, event: EventId) {
        cut.taken[self.prefix.actor(event).index()] += 1;
        for &effect in &self.effects[event] {
            match effect {
                Effect::Signal { counter, by } => cut.counts[counter] += by,
                Effect::Acquire { lock, shared } => *cut.holders[lock].of_mode(shared) += 1,
                Effect::Release { lock, shared } => *cut.holders[lock].of_mode(shared) -= 1,
            }
        }
    }

    /// Takes every step that needs no blocked call to be passed. Returns an actor that could go
    /// on, but not in this execution's order.
    fn grow(&self, cut: &mut Cut, rounds: &mut usize) -> Result<Option<usize>, GaveUp> {
        loop {
            let (mut grew, mut held_back) = (false, None);
            for actor in 0..self.prefix.actors {
                while self.next_op(cut, actor).is_some_and(|op| Self::can_go_on(cut, op)) {
                    *rounds += 1;
                    in_time(self.prefix, *rounds)?;
                    let ready = |&event: &EventId| {
                        (0..self.prefix.actors)
                            .all(|other| self.missing(cut, other, event).is_none())
                    };
                    let Some(event) = self.next_event(cut, actor).filter(ready) else {
                        held_back = Some(actor);
                        break;
                    };
                    self.take(cut, event);
                    grew = true;
                }
            }
            if !grew {
                return Ok(held_back);
            }
        }
    }

    /// Events of which any larger cut that hangs holds at least one.
    fn ways_forward(&self, cut: &Cut, actor: usize) -> Vec<EventId> {
        let event = self.next_event(cut, actor);
        if let Some(&Kind::Acquire { lock, shared }) = self.next_op(cut, actor).map(|op| &op.kind) {
            let holds = self.prefix.holds(lock, event.unwrap_or(self.prefix.events.len())).iter();
            let mut rivals =
                holds.filter(|hold| !(shared && hold.shared || self.contains(cut, hold.acquired)));
            if let Some(first) = rivals.next() {
                let fellows = rivals.take_while(|hold| first.shared && hold.shared);
                return [first].into_iter().chain(fellows).map(|hold| hold.acquired).collect();
            }
        }
        event.into_iter().collect()
    }

    /// Adds `event` and all that happens before it.
    fn include(&self, cut: &mut Cut, event: EventId) {
        let first = (0..self.prefix.actors).filter_map(|actor| self.next_event(cut, actor)).min();
        for earlier in first.unwrap_or(event)..=event {
            if !self.contains(cut, earlier) && self.order.precedes(self.prefix, earlier, event) {
                self.take(cut, earlier);
            }
        }
    }

    /// Whether a cut at which nothing can go on is one that the execution itself went past.
    fn hangs(&self, cut: &Cut) -> bool {
        let kinds =
            || (0..self.prefix.actors).filter_map(|actor| Some(&self.next_op(cut, actor)?.kind));
        kinds().any(|kind| matches!(kind, Kind::MayBlock(_)))
            && !kinds().any(|kind| matches!(kind, Kind::Halt))
    }
}
