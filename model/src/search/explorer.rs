//! Drives the kernel through the search of one level.

use super::dfs::Dfs;
use super::dpor::{Dpor, Next};
use super::enumerate::Enumerate;
use super::groups::Groups;
use super::order::GaveUp;
use super::parallel::{self, Link};
use super::sample::Sampler;
use super::shares::{Sample, Shares};
use super::shrink::shrink;
use super::tally::{Ending, Tally, Task};
use super::walk::Walk;
use crate::hash::hash;
use crate::kernel::{self, ActorId, Choice, Driver, Kernel, Kind, Plan, Poll, Stop};
use crate::monitor::{self, Machine, Ties};
use crate::token::Schedule;
use crate::{Engine, Settings};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

/// After its first finding the search goes on for so much work, in case there are others. It is
/// counted, not timed, so that the same findings come out on every machine.
const AFTERMATH: u64 = 400_000;

/// What starting an execution costs, in steps.
pub const EXECUTION_WORK: u64 = 100;

/// A search is shared only after so long, since starting workers has a cost.
const ALONE: Duration = Duration::from_millis(200);

/// Who makes the choices of the current execution.
enum Chooser {
    Dpor,
    Enumerate,
    Dfs,
    Sampler,
    Walk,
    /// Leads to a cut at which a library that blocks may hang, by the actors' names.
    Confirm(VecDeque<(u64, u32)>),
}

pub struct Explorer {
    /// If it is one worker of several.
    pub link: Option<Link>,
    pub task: Task,
    pub tally: Tally,
    pub learned: Rc<FxHashSet<u64>>,
    pub dpor: Dpor,
    pub groups: Groups,
    enumerate: Enumerate,
    dfs: Dfs,
    sampler: Sampler,
    walk: Walk,
    chooser: Chooser,
    pub to_confirm: Option<VecDeque<(u64, u32)>>,
    /// A way to a possible hang could not be followed, so that hang is not ruled out.
    pub unconfirmed: bool,
    pub exhausted: bool,
    samples: u64,
    next_survey: u64,
    /// The work since the first finding, by the exhaustive engine and by the sampler.
    aftermath: [u64; 2],
    shares: Shares,
}

pub fn search(task: Task) -> Tally {
    let Explorer { task, mut tally, learned, dpor, .. } = drive(task, None);
    if tally.ending.is_none() {
        parallel::share(&task, Rc::unwrap_or_clone(learned), dpor.into_job(), &mut tally);
    }
    if !task.settings.outcomes {
        tally.findings = tally.findings.drain(..).map(|finding| shrink(&task, finding)).collect();
    }
    tally
}

/// The life of one worker.
pub fn work(task: Task, link: Link) {
    let mut explorer = drive(task, Some(link));
    let ending = explorer.tally.ending.take();
    explorer.end_job(ending);
}

/// Searches until there is an ending, or until the rest is better shared.
fn drive(task: Task, link: Option<Link>) -> Explorer {
    let Settings { engine, seed, shard, .. } = task.settings;
    let seed = hash((seed, shard.map(|shard| shard.index)));
    let (program, shares) = (task.program.clone(), Shares::new(task.settings.time_limit));
    let apart =
        task.runtime.is_none() && matches!(engine, Engine::Auto | Engine::Dpor | Engine::Loom);
    let explorer = Rc::new(RefCell::new(Explorer {
        groups: Groups::new(program.ranks, apart && link.is_none()),
        exhausted: link.is_some(),
        link,
        task,
        tally: Tally::default(),
        learned: Rc::default(),
        dpor: Dpor::default(),
        enumerate: Enumerate::default(),
        dfs: Dfs::default(),
        sampler: if engine == Engine::Random { Sampler::random(seed) } else { Sampler::pct(seed) },
        walk: Walk::new(seed),
        chooser: Chooser::Dpor,
        to_confirm: None,
        unconfirmed: false,
        samples: 0,
        next_survey: 1,
        aftermath: [0; 2],
        shares,
    }));
    kernel::run(explorer.clone(), move || monitor::run_ranks(&program));
    let mut explorer = Rc::into_inner(explorer).expect("the kernel has let go").into_inner();
    explorer.tally.outcomes = explorer.groups.outcomes();
    explorer
}

/// What it takes to run the kernel's execution again.
pub fn schedule(kernel: &Kernel) -> Schedule {
    let mut learned: Vec<u64> = kernel.plan.learned.iter().copied().collect();
    learned.sort_unstable();
    Schedule::Kernel {
        thorough: kernel.plan.thorough,
        learned,
        deviations: kernel.deviations.clone(),
    }
}

pub fn stuck(kernel: &Kernel) {
    monitor::stuck(|thread| matches!(kernel.kind(ActorId(thread as u32)), Some(Kind::MayBlock(_))));
}

impl Explorer {
    /// Workers search as one group.
    fn is_better_shared(&self) -> bool {
        let Settings { engine, jobs, outcomes, .. } = self.task.settings;
        let is_long = || self.tally.executions > 1 && (outcomes || self.shares.elapsed() >= ALONE);
        let is_clean =
            self.tally.findings.is_empty() && self.to_confirm.is_none() && !self.unconfirmed;
        jobs.get() > 1
            && self.link.is_none()
            && matches!(engine, Engine::Auto | Engine::Dpor)
            && self.groups.count() == 1
            && !self.exhausted
            && is_clean
            && is_long()
    }

    fn next_chooser(&mut self) -> Result<Chooser, Ending> {
        self.cooperate()?;
        if let Some(steps) = self.to_confirm.take() {
            return Ok(Chooser::Confirm(steps));
        }
        if self.exhausted && self.unconfirmed && self.tally.findings.is_empty() {
            return Err(Ending::Limit("a possible hang could not be run again".to_owned()));
        }
        if self.exhausted {
            return Err(Ending::Exhausted);
        }
        let Settings { engine, runs, shard, .. } = self.task.settings;
        let [searched, sampled] = self.aftermath.map(|work| work >= AFTERMATH);
        let share = shard
            .map_or(runs, |shard| (runs + (shard.count.get() - shard.index.get())) / shard.count);
        let chooser = match engine {
            Engine::Pct | Engine::Random if self.samples >= share => {
                return Err(Ending::Bounded(format!("`{engine}` sampled {share} schedules")));
            }
            Engine::Pct | Engine::Random => (!sampled).then_some(Chooser::Sampler),
            Engine::Enumerate => (!searched).then_some(Chooser::Enumerate),
            Engine::Dfs if !self.dfs.advance() => {
                return Err(Ending::Bounded("`dfs` tries only the orders of threads".to_owned()));
            }
            Engine::Dfs => (!searched).then_some(Chooser::Dfs),
            Engine::Dpor => (!searched).then_some(Chooser::Dpor),
            Engine::Auto | Engine::Loom if searched => (!sampled).then_some(Chooser::Sampler),
            Engine::Auto | Engine::Loom => Some(match self.shares.next(self.tally.executions) {
                Some(Sample::Pct) => Chooser::Sampler,
                Some(Sample::Walk) => Chooser::Walk,
                None => Chooser::Dpor,
            }),
        };
        self.task.limit(self.tally.executions).map_or(chooser.ok_or(Ending::Enough), Err)
    }

    /// Whether this execution renews the outlook. They grow rarer, so that they cost nothing.
    fn is_surveying(&self) -> bool {
        matches!(self.chooser, Chooser::Dpor) && self.tally.executions >= self.next_survey
    }

    fn learn(&mut self, names: impl IntoIterator<Item = u64>) {
        match &self.link {
            Some(link) => link.tell_learned(names.into_iter().collect()),
            None => Rc::make_mut(&mut self.learned).extend(names),
        }
        self.unconfirmed = false;
        self.tally.bounds.forget_cuts();
        (self.dpor, self.enumerate, self.dfs) = Default::default();
        self.exhausted = self.link.is_some();
    }

    fn analyse(&mut self, kernel: &Kernel, ties: Ties, whole: bool) -> Result<(), Ending> {
        if !self.dpor.followed(kernel) {
            return Err(not_deterministic());
        }
        let gave_up = |why| match why {
            GaveUp::TooLarge => {
                Ending::Limit("one execution has too many threads and steps to analyse".to_owned())
            }
            GaveUp::TimeLimit => self.task.time_limit(),
        };
        let seek_hang = !self.tally.has_hang || self.task.settings.outcomes;
        let count = self.groups.count();
        self.groups.learn(ties, whole);
        if !whole && self.task.settings.outcomes {
            self.groups.join_all();
        }
        let (mut next, hang) =
            self.dpor.finish(kernel, seek_hang, &mut self.groups).map_err(gave_up)?;
        if self.groups.count() < count && self.dpor.has_skipped && !matches!(next, Next::Learn(_)) {
            next = Next::Learn(Vec::new());
        }
        let by_name =
            |choice: Choice| (kernel.actors[choice.actor.index()].name, choice.alternative);
        self.to_confirm = hang.map(|steps| steps.into_iter().map(by_name).collect());
        if kernel.plan.locate.is_some() {
            self.next_survey = self.tally.executions + self.tally.executions / 8;
            self.tally.outlook.survey(self.tally.executions, self.dpor.forks(kernel));
        }
        match next {
            Next::Continue => {}
            Next::Finished => self.exhausted = true,
            Next::Learn(counters) => self.learn(counters),
        }
        Ok(())
    }

    fn conclude(&mut self, kernel: &Kernel) -> Result<(), Ending> {
        let mut observed = monitor::finish();
        // Whatever it found rests on an assumption that has failed.
        let mut learning = kernel.learning.clone();
        if learning.is_empty()
            && (!observed.found.is_empty() || kernel.stop == Some(Stop::StepLimit))
        {
            learning.extend(kernel.suspects.keys());
        }
        if !learning.is_empty() && kernel.stop != Some(Stop::TimeLimit) {
            self.learn(learning);
            return Ok(());
        }
        observed.found.retain(|_| learning.is_empty());
        let (ties, whole) = (std::mem::take(&mut observed.ties), observed.found.is_empty());
        observed.outcome.take().into_iter().for_each(|outcome| self.groups.note_outcome(outcome));
        self.tally.record(&self.task, observed, || schedule(kernel));
        match (&kernel.stop, &self.chooser) {
            (Some(Stop::TimeLimit), _) => return Err(self.task.time_limit()),
            (Some(Stop::StepLimit), _) => {
                let limit = self.task.settings.step_limit;
                return Err(Ending::Limit(format!(
                    "one execution did not end within {limit} steps"
                )));
            }
            (Some(Stop::NoRoom { threads }), _) => {
                return Err(Ending::Limit(format!(
                    "there is no room for the stacks of {threads} threads"
                )));
            }
            (Some(Stop::Internal(panic)), _) => return Err(Ending::Internal(panic.clone())),
            (Some(Stop::Abandoned | Stop::Learned), _) => return Err(not_deterministic()),
            (None, Chooser::Dpor) => self.analyse(kernel, ties, whole)?,
            (None, Chooser::Enumerate) => self.exhausted = !self.enumerate.advance(),
            (None, Chooser::Sampler) => self.samples += 1,
            // The orders of groups and of regions add up, and the walk would multiply them.
            (None, Chooser::Walk)
                if self.groups.count() > 1 || !kernel.trace.regions.is_empty() => {}
            (None, Chooser::Walk) => self.tally.outlook.walked = self.walk.magnitude(),
            (None, Chooser::Dfs | Chooser::Confirm(_)) => {}
        }
        Ok(())
    }
}

pub fn not_deterministic() -> Ending {
    Ending::Refused(
        "the program did not repeat itself on the same schedule: it must not depend on time, \
         random numbers, or state that outlives one execution"
            .to_owned(),
    )
}

impl Driver for Explorer {
    fn begin(&mut self) -> Option<Plan> {
        self.tally.show_progress(&self.task);
        if self.tally.ending.is_some() || self.is_better_shared() {
            return None;
        }
        self.chooser = self.next_chooser().map_err(|ending| self.tally.end(ending)).ok()?;
        match self.chooser {
            Chooser::Sampler => self.sampler.begin(),
            Chooser::Walk => self.walk.begin(),
            _ => {}
        }
        self.shares.begin();
        monitor::begin(self.task.setup(Machine::Sim));
        let Settings { engine, step_limit, outcomes, .. } = self.task.settings;
        // A sample that is compared with `dpor` should share none of its assumptions.
        let thorough = engine == Engine::Enumerate || (outcomes && engine == Engine::Random);
        Some(Plan {
            learned: self.learned.clone(),
            thorough,
            step_limit,
            deadline: self.task.deadline,
            locate: self.is_surveying().then_some(|| Some(monitor::place()?.site)),
        })
    }

    fn choose(&mut self, kernel: &Kernel, usual: Choice) -> Option<Choice> {
        match &mut self.chooser {
            Chooser::Dpor => self.dpor.choose(kernel, usual),
            Chooser::Enumerate => self.enumerate.choose(kernel),
            Chooser::Dfs => Some(self.dfs.choose(kernel, usual)),
            Chooser::Sampler => Some(self.sampler.choose(kernel)),
            Chooser::Walk => Some(self.walk.choose(kernel, usual)),
            Chooser::Confirm(steps) => match steps.pop_front() {
                Some((name, alternative)) => {
                    let actor = kernel.actors.iter().position(|actor| actor.name == name);
                    let choice =
                        actor.map(|actor| Choice { actor: ActorId(actor as u32), alternative });
                    // The steps of a program with races need not come out the same in another order.
                    let choice = choice.filter(|&choice| kernel.allows(choice));
                    self.unconfirmed |= choice.is_none();
                    choice.or(Some(usual))
                }
                None => {
                    // Waking a loop that counts its polls could go on for ever, and prove nothing.
                    let proves = |choice: &Choice| {
                        !matches!(kernel.kind(choice.actor), Some(Kind::Park(Poll::Cut)))
                    };
                    kernel
                        .certain()
                        .next()
                        .or_else(|| kernel.wakeable().find(proves))
                        .or(Some(usual))
                }
            },
        }
    }

    fn stuck(&mut self, kernel: &Kernel) {
        stuck(kernel);
    }

    fn end(&mut self, kernel: &Kernel) {
        self.tally.executions += 1;
        self.tally.steps += kernel.trace.events.len() as u64;
        let sample = match self.chooser {
            Chooser::Sampler => Some(Sample::Pct),
            Chooser::Walk => Some(Sample::Walk),
            _ => None,
        };
        if let Err(ending) = self.conclude(kernel) {
            self.tally.end(ending);
        }
        self.shares.end(sample, self.tally.executions, self.tally.outlook.walked);
        if !self.tally.findings.is_empty() && !self.task.settings.outcomes {
            self.aftermath[usize::from(sample.is_some())] += kernel.work + EXECUTION_WORK;
        }
    }
}
