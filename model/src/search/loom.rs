//! The search of the runtime level under loom. It stops at its first finding.

use super::tally::{Ending, Tally, Task};
use crate::monitor::{self, Machine, Observed, Setup};
use crate::token::Schedule;
use crate::weak::{self, Cutoff};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

/// Runs executions, numbered from 1, until `after` has a result or loom has no more.
pub fn run<T: Default + Send + 'static>(
    task: &Task,
    setup: Setup,
    after: impl Fn(&mut T, u64, Observed, Option<Cutoff>) -> ControlFlow<()> + Send + Sync + 'static,
) -> Result<T, String> {
    let (program, state) = (task.program.clone(), Arc::new(Mutex::new((0, T::default()))));
    let shared = state.clone();
    let main = move || {
        monitor::begin(setup);
        monitor::run_ranks(&program);
    };
    weak::run(task.settings.preemptions, task.deadline, main, move |cutoff| {
        let (execution, result) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        *execution += 1;
        after(result, *execution, monitor::finish(), cutoff)
    })
    .map_err(|panic| panic.to_string())?;
    Ok(std::mem::take(&mut state.lock().unwrap_or_else(PoisonError::into_inner).1))
}

pub fn search(task: Task) -> Tally {
    let (preemptions, shared) = (task.settings.preemptions, task.clone());
    let result = run(
        &task,
        task.setup(Machine::Loom),
        move |tally: &mut Tally, execution, observed, cutoff| {
            tally.executions = execution;
            tally.record(&shared, observed, || Schedule::Loom { preemptions, execution });
            let ending = match cutoff {
                Some(Cutoff::TooManyThreads) => Some(Ending::Refused(format!(
                    "loom runs at most {} threads in all, counting each rank's main thread",
                    ::loom::MAX_THREADS
                ))),
                Some(Cutoff::TooLong) => Some(Ending::Limit(
                    "one execution has more steps than loom can take".to_owned(),
                )),
                Some(Cutoff::TimeLimit) => Some(shared.time_limit()),
                Some(Cutoff::Internal(panic)) => Some(Ending::Internal(panic)),
                None if !tally.findings.is_empty() => Some(Ending::Enough),
                None => shared.limit(execution),
            };
            ending.into_iter().for_each(|ending| tally.end(ending));
            if tally.ending.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        },
    );
    let mut tally = result.unwrap_or_else(|panic| {
        let mut tally = Tally::default();
        tally.end(Ending::Internal(panic));
        tally
    });
    tally.end(Ending::Bounded(format!(
        "loom tried the schedules with at most {preemptions} preemptions"
    )));
    tally
}
