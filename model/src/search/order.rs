//! Happens-before among the steps of one execution, and the races that it leaves.
//!
//! This is the order of the search, not that of the standard: it has an edge between any two
//! steps that conflict. Two such steps race if nothing else orders them. An acquire races with
//! the earlier acquire, not with the release between them, and a wait races with nothing.

use crate::intervals::Intervals;
use crate::kernel::trace::{EventId, Hold, Prefix};
use crate::kernel::{Access, ActorId, Choice, Condition, Kind, LockId, Mode, Reached};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most clock entries for one execution: 2 GiB.
const MAX_ENTRIES: usize = 1 << 29;

/// The offset of a vector clock in `Order::clocks`. An entry is one more than the latest event of
/// that actor that is known.
type Clock = usize;

/// `later` could have been taken before `earlier`.
#[derive(Clone, Copy)]
pub struct Race {
    pub earlier: EventId,
    pub later: Choice,
    /// The steps from here on are not needed for that.
    pub horizon: EventId,
    /// Whether `later` can be taken right away in place of `earlier`.
    pub immediate: bool,
}

/// The last two groups of commuting accesses to some bytes.
#[derive(Clone, Default, PartialEq)]
struct History {
    mode: Mode,
    current: SmallVec<[u32; 2]>,
    previous: SmallVec<[u32; 2]>,
}

impl History {
    /// Of one actor's commuting accesses only the latest counts. A long group is thinned seldom.
    fn make_room(&mut self, prefix: Prefix<'_>, actor: ActorId) {
        let of = |event: &u32| prefix.actor(*event as usize);
        if self.current.len() <= 16 {
            self.current.retain(|event| of(event) != actor);
        } else if self.current.len() >= 2 * prefix.actors {
            let latest: FxHashMap<_, _> = self.current.iter().map(|it| (of(it).0, *it)).collect();
            self.current.retain(|event| latest[&of(event).0] == *event);
        }
    }
}

/// Why an execution was not analysed to its end.
#[derive(Debug)]
pub enum GaveUp {
    TooLarge,
    TimeLimit,
}

#[derive(Default)]
pub struct Order {
    actors: usize,
    clocks: Vec<u32>,
    /// Each event's clock. It may lag in the event's own entry.
    clock_of: Vec<Clock>,
    /// One more than each event's latest direct predecessor.
    bound_of: Vec<u32>,
    last_of: Vec<Option<EventId>>,
    objects: FxHashMap<u64, Intervals<History>>,
    /// For a counter that several actors signal: all that its first so many signals know.
    cumulative: FxHashMap<usize, Vec<Clock>>,
    /// For a lock: how many holds have been looked at, and how many end with the last exclusive one.
    writers: FxHashMap<u32, (usize, usize)>,
    pub races: Vec<Race>,
}

/// Looks at the time on every 256th `round` of a loop.
pub fn in_time(prefix: Prefix<'_>, round: usize) -> Result<(), GaveUp> {
    let late = round.is_multiple_of(256) && crate::is_late(prefix.deadline);
    if late { Err(GaveUp::TimeLimit) } else { Ok(()) }
}

/// The clock of a step while its predecessors are gathered.
struct Gathering {
    actor: ActorId,
    clock: Clock,
    owned: bool,
    bound: usize,
}

impl Order {
    /// Orders `prefix`, and collects the races whose later step is at or after `fresh`.
    pub fn analyse(&mut self, prefix: Prefix<'_>, fresh: EventId) -> Result<(), GaveUp> {
        self.actors = prefix.actors;
        self.clocks.clear();
        self.clocks.resize(self.actors, 0);
        self.clock_of.clear();
        self.bound_of.clear();
        self.last_of.clear();
        self.last_of.resize(self.actors, None);
        self.objects.clear();
        self.cumulative.clear();
        self.writers.clear();
        self.races.clear();
        for (index, event) in prefix.events.iter().enumerate() {
            let known = self.races.len();
            let mut step = self.begin(prefix, event.choice.actor, event.conditions());
            match &event.op.kind {
                Kind::Access(accesses) => self.access(prefix, &mut step, index, accesses),
                Kind::Acquire { lock, shared } => {
                    self.acquire(prefix, &mut step, index, *lock, *shared)
                }
                Kind::Park(_) => {
                    for actor in 0..self.actors {
                        self.last_of[actor]
                            .into_iter()
                            .for_each(|last| self.follow(prefix, &mut step, last));
                    }
                }
                _ => {}
            }
            if index < fresh {
                self.races.truncate(known);
            }
            self.clock_of.push(step.clock);
            self.bound_of.push(step.bound as u32);
            self.last_of[step.actor.index()] = Some(index);
            if self.clocks.len() > MAX_ENTRIES {
                return Err(GaveUp::TooLarge);
            }
            in_time(prefix, index + 1)?;
        }
        self.blocked_acquires(prefix);
        self.other_alternatives(prefix);
        Ok(())
    }

    /// Whether `earlier` happens before `later`, or is it.
    pub fn precedes(&self, prefix: Prefix<'_>, earlier: EventId, later: EventId) -> bool {
        let actor = prefix.actor(earlier);
        earlier <= later
            && (actor == prefix.actor(later) || self.knows(self.clock_of[later], actor, earlier))
    }

    /// One more than the latest event of `actor` that happens before another actor's `event`.
    pub fn known_of(&self, event: EventId, actor: ActorId) -> usize {
        self.clocks[self.clock_of[event] + actor.index()] as usize
    }

    /// Whether `event` follows nothing from `since` on.
    pub fn is_free_of(&self, event: EventId, since: EventId) -> bool {
        self.bound_of[event] as usize <= since
    }

    fn knows(&self, clock: Clock, actor: ActorId, event: EventId) -> bool {
        self.clocks[clock + actor.index()] as usize > event
    }

    fn follows(&self, prefix: Prefix<'_>, step: &Gathering, event: EventId) -> bool {
        let actor = prefix.actor(event);
        actor == step.actor || self.knows(step.clock, actor, event)
    }

    fn begin(
        &mut self,
        prefix: Prefix<'_>,
        actor: ActorId,
        after: impl Iterator<Item = Reached>,
    ) -> Gathering {
        let last = self.last_of[actor.index()];
        let (clock, bound) = last.map_or((0, 0), |last| (self.clock_of[last], last + 1));
        let mut step = Gathering { actor, clock, owned: false, bound };
        for reached in after {
            let (counter, position) = (reached.counter.0 as usize, prefix.reaching(reached));
            let Some(position) = position.filter(|_| reached.count > 0) else { continue };
            if let Some(all) = self.first_signals(prefix, counter, position) {
                self.join(&mut step, all);
            }
            self.follow(prefix, &mut step, prefix.signals(counter)[position].event);
        }
        step
    }

    /// The clock of a counter's signals up to `position`, unless the last of them knows it all.
    fn first_signals(
        &mut self,
        prefix: Prefix<'_>,
        counter: usize,
        position: usize,
    ) -> Option<Clock> {
        if position == 0 {
            return None;
        }
        let signals = prefix.signals(counter);
        let mut sums = self.cumulative.remove(&counter).unwrap_or_default();
        for next in sums.len()..=position {
            // Zero stands for signals that form a chain.
            let event = signals[next].event;
            let chained = next == 0
                || (sums[next - 1] == 0 && self.precedes(prefix, signals[next - 1].event, event));
            let mut sum = Gathering { actor: ActorId(u32::MAX), clock: 0, owned: false, bound: 0 };
            if !chained {
                sum.clock = sums[next - 1];
                self.follow(prefix, &mut sum, signals[next - 1].event);
                self.follow(prefix, &mut sum, event);
            }
            sums.push(sum.clock);
        }
        let sum = sums[position];
        self.cumulative.insert(counter, sums);
        (sum != 0).then_some(sum)
    }

    fn join(&mut self, step: &mut Gathering, other: Clock) {
        if !step.owned {
            let copy = self.clocks.len();
            self.clocks.extend_from_within(step.clock..step.clock + self.actors);
            (step.clock, step.owned) = (copy, true);
        }
        // A clock that is being gathered may be older than one that was summed meanwhile.
        let (low, high) = self.clocks.split_at_mut(step.clock.max(other));
        let (mine, theirs) = if step.clock > other {
            (&mut high[..self.actors], &low[other..])
        } else {
            (&mut low[step.clock..step.clock + self.actors], &*high)
        };
        mine.iter_mut().zip(theirs).for_each(|(mine, &theirs)| *mine = theirs.max(*mine));
    }

    fn follow(&mut self, prefix: Prefix<'_>, step: &mut Gathering, event: EventId) {
        step.bound = step.bound.max(event + 1);
        if !self.follows(prefix, step, event) {
            self.join(step, self.clock_of[event]);
            self.clocks[step.clock + prefix.actor(event).index()] = event as u32 + 1;
        }
    }

    fn access(
        &mut self,
        prefix: Prefix<'_>,
        step: &mut Gathering,
        index: EventId,
        accesses: &[Access],
    ) {
        let mut conflicting = SmallVec::<[u32; 8]>::new();
        for access in accesses {
            self.objects.entry(access.object).or_default().update(
                access.range.clone(),
                |_, history| {
                    if history.mode.commutes(access.mode) {
                        history.make_room(prefix, step.actor);
                    } else {
                        history.previous = std::mem::take(&mut history.current);
                        history.mode = access.mode;
                    }
                    history.current.push(index as u32);
                    conflicting.extend(
                        history.previous.iter().copied().filter(|&event| event as usize != index),
                    );
                },
            );
        }
        conflicting.sort_unstable();
        for earlier in conflicting.into_iter().rev().map(|event| event as usize) {
            if !self.follows(prefix, step, earlier) {
                let (later, immediate) = (prefix.events[index].choice, step.bound <= earlier);
                self.races.push(Race { earlier, later, horizon: index, immediate });
            }
            self.follow(prefix, step, earlier);
        }
    }

    fn acquire(
        &mut self,
        prefix: Prefix<'_>,
        step: &mut Gathering,
        index: EventId,
        lock: LockId,
        shared: bool,
    ) {
        let holds = prefix.holds(lock, index);
        let (seen, writers) = self.writers.entry(lock.0).or_default();
        if let Some(last) = holds[*seen..].iter().rposition(|hold| !hold.shared) {
            *writers = *seen + last + 1;
        }
        *seen = holds.len();
        let (writer, group) = holds.split_at(*writers);
        let rivals = if shared || group.is_empty() {
            &writer[writer.len().saturating_sub(1)..]
        } else {
            group
        };
        let later = Choice { actor: step.actor, alternative: 0 };
        for (position, rival) in rivals.iter().enumerate() {
            let earlier = rival.acquired;
            if self.follows(prefix, step, earlier) {
                continue;
            }
            let held_then = |hold: &Hold| hold.released.is_none_or(|released| released >= earlier);
            let immediate = step.bound <= earlier && !rivals[..position].iter().any(held_then);
            if immediate && rivals.len() > 1 {
                // Other readers in between would have to go first too, or not: ask for both.
                self.races.push(Race { earlier, later, horizon: earlier, immediate });
            }
            self.races.push(Race {
                earlier,
                later,
                horizon: index,
                immediate: immediate && rivals.len() == 1,
            });
        }
        for released in
            rivals.iter().filter_map(|hold| hold.released).filter(|&event| event < index)
        {
            self.follow(prefix, step, released);
        }
    }

    /// An acquire that never got its turn races as well.
    fn blocked_acquires(&mut self, prefix: Prefix<'_>) {
        for (actor, op) in prefix.announced {
            if let Kind::Acquire { lock, shared } = op.kind
                && op.after.iter().all(|&reached| prefix.reaching(reached).is_some())
            {
                let mut step = self.begin(prefix, *actor, op.after.iter().copied());
                self.acquire(prefix, &mut step, prefix.events.len(), lock, shared);
            }
        }
    }

    /// A select races with each alternative that could come true without it.
    fn other_alternatives(&mut self, prefix: Prefix<'_>) {
        for (earlier, event) in prefix.events.iter().enumerate() {
            let Kind::Select(alternatives) = &event.op.kind else { continue };
            for (alternative, condition) in (0..).zip(alternatives) {
                let later = Choice { alternative, ..event.choice };
                if later != event.choice
                    && let Some(horizon) = self.met_without(prefix, condition, earlier)
                {
                    self.races.push(Race {
                        earlier,
                        later,
                        horizon,
                        immediate: horizon <= earlier,
                    });
                }
            }
        }
    }

    /// One more than the last signal that `condition` needs, if none of them follows `event`.
    fn met_without(
        &self,
        prefix: Prefix<'_>,
        condition: &Condition,
        event: EventId,
    ) -> Option<EventId> {
        condition.iter().try_fold(0, |horizon: EventId, &reached| {
            let needed =
                &prefix.signals(reached.counter.0 as usize)[..=prefix.reaching(reached)?];
            let mut late = needed.iter().rev().take_while(|signal| signal.event >= event);
            let independent = late.all(|signal| !self.precedes(prefix, event, signal.event));
            independent.then(|| horizon.max(needed[needed.len() - 1].event + 1))
        })
    }

    /// Whether a counter's signals after `batch`, as far as `end`, all follow those in it.
    pub fn separates(
        &self,
        prefix: Prefix<'_>,
        counter: usize,
        batch: std::ops::Range<usize>,
        end: usize,
    ) -> bool {
        let signals = prefix.signals(counter);
        signals[batch.clone()].iter().all(|before| {
            signals[batch.end..end]
                .iter()
                .all(|after| self.precedes(prefix, before.event, after.event))
        })
    }
}
