//! Shuttle's samplers, behind a filter of the threads that can run.
//!
//! PCT is from Burckhardt, Kothari, Musuvathi and Nagarakatte (ASPLOS 2010). Shuttle knows only
//! threads, so the other choices are drawn here: how eager daemons are, and how often a call that
//! may block does not.

use crate::kernel::{self, Choice, Kernel};
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler};

/// PCT finds any bug that needs at most so many orderings with a known probability.
const PCT_DEPTH: usize = 3;

pub struct Sampler {
    scheduler: Option<Box<dyn Scheduler>>,
    random: fastrand::Rng,
    /// PCT refuses a second execution until it has been offered a choice.
    may_restart: bool,
    had_choice: bool,
    /// In 16ths, for this execution.
    daemon_odds: u8,
    overtaking_odds: u8,
}

impl Sampler {
    pub fn pct(seed: u64) -> Self {
        Sampler::new(Box::new(PctScheduler::new_from_seed(seed, PCT_DEPTH, usize::MAX)), seed)
    }

    pub fn random(seed: u64) -> Self {
        // One walk serves all executions. A scheduler that is dropped before its last has ended
        // prints its seed, so that one is ended here.
        let mut walk = RandomScheduler::new_from_seed(seed, 1);
        while walk.new_execution().is_some() {}
        Sampler::new(Box::new(walk), seed)
    }

    fn new(scheduler: Box<dyn Scheduler>, seed: u64) -> Self {
        let (scheduler, random) = (Some(scheduler), fastrand::Rng::with_seed(seed));
        Sampler {
            scheduler,
            random,
            may_restart: true,
            had_choice: false,
            daemon_odds: 0,
            overtaking_odds: 0,
        }
    }

    pub fn begin(&mut self) {
        if std::mem::take(&mut self.may_restart) || self.had_choice {
            self.scheduler.as_mut().expect("the scheduler is back between steps").new_execution();
        }
        self.daemon_odds = [0, 2, 8, 16][self.random.usize(..4)];
        self.overtaking_odds = [0, 0, 4, 16][self.random.usize(..4)];
    }

    pub fn choose(&mut self, kernel: &Kernel) -> Choice {
        let task = |choice: &Choice| kernel.actors[choice.actor.index()].task;
        let (mut threads, daemons): (Vec<_>, Vec<_>) =
            kernel.certain().partition(|choice| task(choice).is_some());
        if threads.is_empty() && daemons.is_empty() {
            threads = kernel.choices();
        } else if self.random.u8(..16) < self.overtaking_odds {
            threads.extend(kernel.overtaking());
        }
        if threads.is_empty() || (!daemons.is_empty() && self.random.u8(..16) < self.daemon_odds) {
            return daemons[self.random.usize(..daemons.len())];
        }
        let mut tasks: Vec<usize> = threads.iter().filter_map(task).collect();
        tasks.dedup();
        if tasks.len() > 1 {
            let scheduler = self.scheduler.take().expect("the scheduler is back between steps");
            let (scheduler, picked) = kernel::consult(scheduler, tasks);
            (self.scheduler, self.had_choice) = (Some(scheduler), true);
            threads.retain(|choice| task(choice) == Some(picked));
        }
        threads[self.random.usize(..threads.len())]
    }
}
