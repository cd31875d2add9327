//! Source-DPOR with sleep sets (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014).
//!
//! After each execution, every race gets a reversal scheduled at its earlier step, unless some
//! step that can begin the reversed order is already explored there. A sleep set then keeps that
//! branch from running an order that another has covered.
//!
//! Two things go beyond the paper. A select's alternatives are steps of their own that exclude
//! each other. And a poll that provably repeats itself is not explored past that point: any
//! schedule in which it goes on equals one with that round left out, which reversing the round's
//! races reaches.

mod sharing;

pub use sharing::{Job, Made};

use super::groups::Groups;
use super::merging::{Name, Regions, Results};
use super::order::{GaveUp, Order, Race, in_time};
use super::outlook::Fork;
use super::{cuts, thresholds};
use crate::kernel::trace::{EventId, Prefix};
use crate::kernel::{ActorId, Choice, Kernel, Kind, Op, Poll};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use transom_runtime::Rank;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sleeper {
    choice: Choice,
    only_reads: bool,
}

/// One step of the current execution.
#[derive(Clone, Serialize, Deserialize)]
struct Node {
    taken: Choice,
    /// Whether that is known to change nothing.
    only_read: bool,
    /// The kernel's, before it.
    history: u32,
    branch: Option<Box<Branch>>,
}

impl Node {
    /// Takes `next`, and puts the step that it took before to sleep.
    fn switch_to(&mut self, next: Choice) {
        let choice = std::mem::replace(&mut self.taken, next);
        let before = Sleeper { choice, only_reads: std::mem::take(&mut self.only_read) };
        self.branch.get_or_insert_default().asleep.push(before);
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Branch {
    /// Covered here or further up.
    asleep: SmallVec<[Sleeper; 4]>,
    todo: SmallVec<[Choice; 2]>,
    done: usize,
    /// At a shared step: how many of `todo` have been proposed.
    told: usize,
    /// A rank of the group whose races those reverse.
    rank: Option<Rank>,
    /// The region that holds those races.
    region: Option<Name>,
}

#[derive(Default)]
pub struct Dpor {
    /// Node `n` is event `n + 1`: the first event starts the main thread.
    nodes: Vec<Node>,
    /// How many of those other workers have too. Their other branches are not this one's to run.
    shared: usize,
    /// The first event that differs from the execution before.
    fresh: EventId,
    /// Set once the rest of this execution is known to be covered by others.
    covered_from: Option<Covered>,
    order: Order,
    /// A rank of the one group that departs from the usual choices in this execution.
    departing: Option<Rank>,
    /// The region that it departs in, if that is a race of the region's own.
    departs_in: Option<Name>,
    results: Results,
    /// From this event on, a merged execution has left races unreversed.
    unreversed: Option<EventId>,
    /// Whether a race has been left to another group's turn.
    pub has_skipped: bool,
}

struct Covered {
    event: EventId,
    announced: Vec<(ActorId, Op)>,
    /// Whether the part before is covered too.
    wholly: bool,
}

/// What the analysis of one execution asks for.
pub enum Next {
    Continue,
    Finished,
    /// Start again with these counters learned.
    Learn(Vec<u64>),
}

impl Dpor {
    /// Returns `None` if the program does not repeat what it did before.
    pub fn choose(&mut self, kernel: &Kernel, usual: Choice) -> Option<Choice> {
        let event = kernel.trace.events.len();
        if let Some(node) = self.nodes.get(event - 1) {
            let is_as_before = node.history == kernel.history as u32 && kernel.allows(node.taken);
            return is_as_before.then_some(node.taken);
        }
        if self.covered_from.is_some() {
            return Some(usual);
        }
        let asleep = self.still_asleep(kernel);
        let awake = |choice: &Choice| asleep.iter().all(|sleeper| sleeper.choice != *choice);
        let choice = Some(usual)
            .filter(awake)
            .or_else(|| kernel.certain().chain(kernel.overtaking()).find(awake));
        let repeats =
            matches!(kernel.kind(usual.actor), Some(Kind::Park(poll)) if *poll != Poll::Cut);
        let Some(taken) = choice.filter(|_| !repeats) else {
            self.covered_from =
                Some(Covered { event, announced: kernel.announced(), wholly: !repeats });
            return Some(usual);
        };
        let branch = (!asleep.is_empty()).then(|| Box::new(Branch { asleep, ..Branch::default() }));
        self.nodes.push(Node { taken, only_read: false, history: kernel.history as u32, branch });
        Some(taken)
    }

    /// The last node's sleepers that its step has not disturbed.
    fn still_asleep(&self, kernel: &Kernel) -> SmallVec<[Sleeper; 4]> {
        let (Some(Node { branch: Some(branch), .. }), Some(last)) =
            (self.nodes.last(), kernel.trace.events.last())
        else {
            return SmallVec::new();
        };
        let undisturbed = |sleeper: &Sleeper| {
            let kind = kernel.kind(sleeper.choice.actor);
            sleeper.choice.actor != last.choice.actor
                && kind.is_some_and(|kind| !kind.conflicts(sleeper.only_reads, &last.op.kind))
        };
        branch.asleep.iter().copied().filter(undisturbed).collect()
    }

    /// Whether the execution has got as far as the one that it was to follow.
    pub fn followed(&self, kernel: &Kernel) -> bool {
        kernel.trace.events.len() > self.nodes.len()
    }

    /// Analyses a finished execution and moves on to the next. With `seek_deadlock`, it also
    /// returns a part of this execution after which a library that blocks would hang.
    pub fn finish(
        &mut self,
        kernel: &Kernel,
        seek_deadlock: bool,
        groups: &mut Groups,
    ) -> Result<(Next, Option<Vec<Choice>>), GaveUp> {
        let trace = &kernel.trace;
        let covered = self.covered_from.take().unwrap_or_else(|| Covered {
            event: trace.events.len(),
            announced: kernel.announced(),
            wholly: false,
        });
        let events = &trace.events[..covered.event];
        let prefix = Prefix {
            trace,
            events,
            announced: &covered.announced,
            actors: kernel.actors.len(),
            deadline: kernel.plan.deadline,
        };
        let rank = |actor: ActorId| kernel.actors[actor.index()].rank;
        // What follows a repeated poll is left to executions in which the poller's group departs.
        if let Some((poll, rest)) =
            trace.events[covered.event..].split_first().filter(|_| !covered.wholly)
        {
            let racing = rest.iter().filter(|event| event.op.kind.can_race());
            racing.for_each(|event| groups.join(rank(poll.choice.actor), rank(event.choice.actor)));
        }
        let divides = thresholds::divides(prefix);
        let seek_deadlock = seek_deadlock && trace.overtook && !covered.wholly;
        let mut hang = None;
        if seek_deadlock
            || !divides.is_empty()
            || events.iter().any(|event| event.op.kind.can_race())
        {
            let regions = Regions::of(kernel);
            let region = self.departs_in.and_then(|name| Some((name, regions.get(name)?)));
            let merged = region
                .filter(|&(name, region)| {
                    region.events.contains(&self.fresh) && self.results.has(name, region)
                })
                .map(|(name, _)| name);
            let fresh = self.unreversed.take().map_or(self.fresh, |from| from.min(self.fresh));
            self.unreversed = merged.map(|_| fresh);
            self.order.analyse(prefix, fresh)?;
            let crossed = thresholds::crossed(prefix, &self.order, &divides);
            if !crossed.is_empty() {
                return Ok((Next::Learn(crossed), None));
            }
            for index in 0..self.order.races.len() {
                let race = self.order.races[index];
                let racer = rank(prefix.actor(race.earlier));
                groups.join(racer, rank(race.later.actor));
                let region = regions.around(race);
                if !is_explored(self.departing, groups, racer) {
                    self.has_skipped = true;
                } else if merged.is_none() || region == merged {
                    self.reverse(prefix, race, racer, region);
                }
                in_time(prefix, index + 1)?;
            }
            if merged.is_none() {
                let explored = |rank| is_explored(self.departing, groups, rank);
                self.results.depart(fresh, self.departs_in, explored);
                self.results.note(&regions, covered.event, explored);
            }
            if seek_deadlock {
                hang = cuts::find_hang(prefix, &self.order)?;
            }
        }
        Ok((self.backtrack(prefix), hang))
    }

    /// The forks on the way to the next execution that multiply the search. `kernel` has the last.
    pub fn forks<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = Fork<'a>> {
        self.nodes.iter().zip(&kernel.trace.events[1..]).filter_map(|(node, event)| {
            let is_multiplying =
                |branch: &&Branch| branch.region.is_none() || branch.region == self.departs_in;
            let Branch { done, ref todo, .. } = *node.branch.as_deref().filter(is_multiplying)?;
            let width = done + 1 + todo.len();
            (width > 1).then_some(Fork { done, width, site: event.site.as_ref() })
        })
    }

    /// Schedules a step that begins the order in which `race` goes the other way.
    fn reverse(&mut self, prefix: Prefix<'_>, race: Race, racer: Rank, region: Option<Name>) {
        let Race { earlier, later, horizon, immediate } = race;
        let order = &self.order;
        let between = (earlier + 1..horizon).filter(|&event| order.is_free_of(event, earlier));
        let initials = immediate
            .then_some(later)
            .into_iter()
            .chain(between.clone().map(|event| prefix.events[event].choice));
        let branch = self.nodes[earlier - 1].branch.get_or_insert_default();
        branch.region = region.filter(|_| branch.rank.is_none() || branch.region == region);
        branch.rank = Some(racer);
        let scheduled = |choice: Choice| {
            branch.todo.contains(&choice)
                || branch.asleep.iter().any(|sleeper| sleeper.choice == choice)
        };
        if initials.clone().any(scheduled) {
            return;
        }
        // Of the steps in between, one that leads up to the reversal wastes least.
        let leads_there = |&event: &EventId| {
            (horizon - 1..=horizon)
                .any(|last| last < prefix.events.len() && order.precedes(prefix, event, last))
        };
        let leading = between.rev().find(leads_there).map(|event| prefix.events[event].choice);
        branch.todo.extend(immediate.then_some(later).or(leading).or(initials.clone().next()));
    }

    fn backtrack(&mut self, prefix: Prefix<'_>) -> Next {
        let steps = self.nodes.iter_mut().zip(&prefix.events[1..]);
        steps.for_each(|(node, event)| node.only_read = event.only_read);
        while self.nodes.len() > self.shared
            && let Some(mut node) = self.nodes.pop()
        {
            let Some(branch) = &mut node.branch else { continue };
            let Some(next) = branch.todo.pop() else { continue };
            (self.fresh, self.departing) = (self.nodes.len() + 1, branch.rank);
            self.departs_in = branch.region;
            branch.done += 1;
            node.switch_to(next);
            self.nodes.push(node);
            return Next::Continue;
        }
        Next::Finished
    }
}

/// Whether the races of `rank` are reversed in an execution in which the group of `departing` departs.
fn is_explored(departing: Option<Rank>, groups: &Groups, rank: Rank) -> bool {
    departing.is_none_or(|departing| groups.of(departing) == groups.of(rank))
}
