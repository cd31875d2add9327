//! Runs the one execution that a token names.

use super::levels::{reported, summarise};
use super::tally::{Ending, Tally, Task};
use super::{explorer, loom};
use crate::kernel::{self, Choice, Driver, Kernel, Plan};
use crate::monitor::{self, Found, Machine, Observed, Setup};
use crate::token::Schedule;
use crate::{Engine, Finding, Program, Report, Settings, Token};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Instant;

const FOREIGN: &str =
    "the schedule was made for another text or number of ranks; run the check again";
const STALE: &str = "the schedule no longer leads to its finding: the program or transom has changed; run the check again";

/// Shows the finding of `token` again, with the calls that lead to it in [`Report::trace`].
///
/// A token that was made for another program, or that no longer fits, is refused.
pub fn replay(program: &Program, token: &Token) -> Report {
    let fits = (token.source, token.ranks) == (program.source_hash(), program.ranks);
    reported(program, |_| if fits { run(program, token) } else { Report::refused(FOREIGN) })
}

/// The finding that a worker of `task` has made.
pub fn finding(task: &Task, token: &Token) -> Option<Finding> {
    run(&task.program, token).findings.pop()
}

fn run(program: &Program, token: &Token) -> Report {
    let settings = Settings::default();
    let deadline = Instant::now().checked_add(settings.time_limit);
    let mut task = Task { program: program.clone(), settings, runtime: token.runtime, deadline };
    let setup = |machine| Setup { wants_trace: true, ..task.setup(machine) };
    let identity = token.finding;
    let is_wanted = move |found: &Found| found.identity as u32 == identity;
    let observed = match token.schedule.clone() {
        Schedule::Kernel { thorough, learned, deviations } => {
            let learned = Rc::new(learned.into_iter().collect());
            let plan = Some(Plan {
                learned,
                thorough,
                step_limit: task.settings.step_limit,
                deadline,
                locate: None,
            });
            let follower = Follower {
                plan,
                setup: setup(Machine::Sim),
                deviations: deviations.into(),
                observed: None,
            };
            let (follower, program) = (Rc::new(RefCell::new(follower)), program.clone());
            kernel::run(follower.clone(), move || monitor::run_ranks(&program));
            follower.borrow_mut().observed.take()
        }
        Schedule::Loom { preemptions, execution } => {
            let setup = setup(Machine::Loom);
            (task.settings.engine, task.settings.preemptions, task.deadline) =
                (Engine::Loom, preemptions.min(255), None);
            let found = loom::run(
                &task,
                setup,
                move |wanted: &mut Option<Observed>, number, observed, cutoff| {
                    let done = number >= execution
                        || cutoff.is_some()
                        || observed.found.iter().any(is_wanted);
                    *wanted = Some(observed);
                    if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                },
            );
            found.ok().flatten()
        }
    };
    let mut observed = observed.unwrap_or_default();
    let mut trace = std::mem::take(&mut observed.trace);
    let Some(found) = observed.found.iter().find(|found| is_wanted(found)) else {
        return Report::refused(STALE);
    };
    let mut tally = Tally::default();
    tally.executions = 1;
    tally.findings.push(task.finding(found, &observed, token.schedule.clone()));
    tally.end(Ending::Exhausted);
    trace.truncate(found.calls);
    Report { trace, ..summarise(&task, vec![tally]) }
}

struct Follower {
    plan: Option<Plan>,
    setup: Setup,
    deviations: VecDeque<(u32, Choice)>,
    observed: Option<Observed>,
}

impl Driver for Follower {
    fn begin(&mut self) -> Option<Plan> {
        self.plan.take().inspect(|_| monitor::begin(self.setup))
    }

    fn choose(&mut self, kernel: &Kernel, usual: Choice) -> Option<Choice> {
        if self
            .deviations
            .front()
            .is_none_or(|&(step, _)| step as usize != kernel.trace.events.len())
        {
            return Some(usual);
        }
        self.deviations
            .pop_front()
            .map(|(_, choice)| choice)
            .filter(|&choice| kernel.allows(choice))
    }

    fn stuck(&mut self, kernel: &Kernel) {
        explorer::stuck(kernel);
    }

    fn end(&mut self, kernel: &Kernel) {
        let followed = self.deviations.is_empty()
            && kernel.learning.is_empty()
            && kernel.stop != Some(kernel::Stop::Abandoned);
        self.observed = followed.then(monitor::finish);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Protocol, explore};
    use std::sync::atomic::Ordering::SeqCst;
    use transom_runtime::platform::{Counter, Layout, Platform, Segment, Word};
    use transom_runtime::{Rank, Result};

    /// Whichever rank is first fails, on a line of its own.
    struct TwoFaults;

    impl Protocol for TwoFaults {
        fn layout(&self, _: usize) -> Layout {
            Layout { words: 1, counters: 1, ..Layout::default() }
        }

        fn run<P: Platform>(&self, shared: &P::Segment, rank: Rank, _: usize) -> Result<()> {
            let ticket = shared.word(0).fetch_add(1, SeqCst);
            shared.counter(0).signal(1);
            shared.counter(0).wait(2);
            match (ticket, rank) {
                (0, Rank(0)) => panic!("zero"),
                (0, _) => panic!("one"),
                _ => Ok(()),
            }
        }
    }

    #[test]
    fn a_replay_under_loom_goes_past_other_findings() {
        let program = Program::protocol(2, TwoFaults);
        let findings = explore(&program, &Settings::default()).findings;
        assert_eq!(findings.len(), 2);
        for finding in findings {
            let schedule = Schedule::Loom { preemptions: 2, execution: u64::MAX };
            let again = replay(&program, &Token { schedule, ..finding.schedule });
            assert_eq!(again.findings[0].diagnostic.message, finding.diagnostic.message);
        }
    }
}
