//! Shuttle's own depth-first scheduler: the baseline that `dpor` is measured against.
//!
//! It knows only threads, so a daemon runs as soon as it can, and a select takes its first
//! alternative. It is spared the same steps as plain enumeration, or it would finish nothing.

use super::enumerate::quiet_choice;
use crate::kernel::{self, Choice, Kernel};
use shuttle::scheduler::{DfsScheduler, Scheduler};

pub struct Dfs(Option<Box<dyn Scheduler>>);

impl Default for Dfs {
    fn default() -> Dfs {
        Dfs(Some(Box::new(DfsScheduler::new(None, false))))
    }
}

impl Dfs {
    /// Moves on to the next execution. Returns whether there is one.
    pub fn advance(&mut self) -> bool {
        self.0.as_mut().and_then(|scheduler| scheduler.new_execution()).is_some()
    }

    pub fn choose(&mut self, kernel: &Kernel, usual: Choice) -> Choice {
        let task = |choice: &Choice| kernel.actors[choice.actor.index()].task;
        let daemon = || kernel.certain().find(|choice| task(choice).is_none());
        if let Some(choice) = quiet_choice(kernel).or_else(daemon) {
            return choice;
        }
        let mut tasks: Vec<_> = kernel.certain().filter_map(|choice| task(&choice)).collect();
        tasks.dedup();
        let Some(scheduler) = self.0.take_if(|_| tasks.len() > 1) else { return usual };
        let (scheduler, picked) = kernel::consult(scheduler, tasks);
        self.0 = Some(scheduler);
        kernel.certain().find(|choice| task(choice) == Some(picked)).unwrap_or(usual)
    }
}
