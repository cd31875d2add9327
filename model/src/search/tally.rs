//! What the executions of one level have shown so far.

use super::bounds::Bounds;
use crate::finding::{Problem, describe};
use crate::monitor::{Found, Machine, Observed, Setup};
use crate::report::Files;
use crate::token::{Runtime, Schedule};
use crate::{Filter, Finding, Program, Progress, Settings, Token, Watcher};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// How the search of one level ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Exhausted,
    /// It did all that its engine does, which is not everything.
    Bounded(String),
    Limit(String),
    /// It has findings, and has looked a while for more.
    Enough,
    Refused(String),
    Internal(String),
}

/// One level of one check.
#[derive(Clone)]
pub struct Task {
    pub program: Program,
    pub settings: Settings,
    pub runtime: Option<Runtime>,
    pub deadline: Option<Instant>,
}

impl Task {
    pub fn setup(&self, machine: Machine) -> Setup {
        Setup {
            machine: if self.runtime.is_some() { machine } else { Machine::Standard },
            ranks: self.program.ranks,
            transport: self.runtime.map(|runtime| runtime.transport).unwrap_or_default(),
            depths: self.runtime.map(|runtime| runtime.depths).unwrap_or_default(),
            nodes: Some(self.runtime.map_or(self.settings.nodes, |runtime| runtime.nodes)),
            route: self.runtime.map(|runtime| runtime.route).unwrap_or_default(),
            fault: self.runtime.and_then(|runtime| runtime.fault),
            interpreted: self.program.source.is_some() || self.program.host().is_some(),
            bare: self.program.own_protocol().is_some(),
            wants_outcome: self.settings.outcomes,
            wants_trace: false,
        }
    }

    pub fn finding(&self, found: &Found, observed: &Observed, schedule: Schedule) -> Finding {
        let program_is_valid = self.runtime.is_some_and(|runtime| runtime.program_is_valid);
        let schedule = Token {
            source: self.program.source_hash(),
            ranks: self.program.ranks,
            definitions: self.program.definitions.clone(),
            runtime: self.runtime,
            schedule,
            finding: found.identity as u32,
        };
        let mut diagnostic =
            describe(&found.problem, program_is_valid, self.program.source.as_ref());
        if self.program.own_protocol().is_some() {
            diagnostic.blame_protocol(&found.problem);
        }
        Finding { diagnostic, schedule, output: observed.output.clone() }
    }

    /// The limit on the whole search that `executions` have reached, if any.
    pub fn limit(&self, executions: u64) -> Option<Ending> {
        if executions >= self.settings.execution_limit {
            return Some(Ending::Limit(format!(
                "the search reached its limit of {executions} executions"
            )));
        }
        crate::is_late(self.deadline).then(|| self.time_limit())
    }

    pub fn time_limit(&self) -> Ending {
        if crate::interruption::is_interrupted() {
            return Ending::Limit("the search was interrupted".to_owned());
        }
        Ending::Limit(format!(
            "the search did not finish within the time limit of {:?}",
            self.settings.time_limit
        ))
    }
}

#[derive(Default)]
pub struct Tally {
    pub findings: Vec<Finding>,
    identities: FxHashSet<u64>,
    suppressed: FxHashSet<u64>,
    /// The schedules of those.
    pub set_aside: Vec<Token>,
    pub has_hang: bool,
    pub outlook: super::outlook::Outlook,
    pub executions: u64,
    pub steps: u64,
    pub bounds: Bounds,
    next_progress: Option<Instant>,
    pub outcomes: BTreeSet<u64>,
    pub ending: Option<Ending>,
}

impl Tally {
    pub fn record(&mut self, task: &Task, mut observed: Observed, schedule: impl Fn() -> Schedule) {
        let mut found = std::mem::take(&mut observed.found);
        found.retain(|found| !self.suppresses(task, found, &observed, &schedule));
        drop_consequences(&mut found);
        for found in found.iter().filter(|found| self.identities.insert(found.identity)) {
            self.has_hang |= matches!(found.problem, Problem::Stuck { .. });
            self.findings.push(task.finding(found, &observed, schedule()));
        }
        let source = task.program.source.as_ref();
        observed.cut.iter().for_each(|site| self.bounds.cut(site, source));
        observed.bounds.into_iter().for_each(|(does, site)| self.bounds.add(does, &site, source));
        if let Some((site, does)) = observed.refused {
            self.end(Ending::Refused(format!("{} {does}", Files::new(None).locate(&site))));
        }
        self.outcomes.extend(
            observed.outcome.and_then(|by_rank| by_rank.into_iter().reduce(u64::wrapping_add)),
        );
        if let Some(internal) = observed.internal {
            self.end(Ending::Internal(internal));
        }
    }

    /// Asks the filter once for each fault. A suppressed one becomes a bound on the search.
    fn suppresses(
        &mut self,
        task: &Task,
        found: &Found,
        observed: &Observed,
        schedule: impl Fn() -> Schedule,
    ) -> bool {
        let Some(Filter(filter)) = &task.settings.filter else { return false };
        if self.identities.contains(&found.identity) || !found.problem.lets_threads_go_on() {
            return false;
        }
        if self.suppressed.contains(&found.identity) {
            return true;
        }
        let finding = task.finding(found, observed, schedule());
        let Some(label) = finding.diagnostic.labels.first().filter(|_| filter(&finding)) else {
            return false;
        };
        let rule = finding.diagnostic.rule;
        let does =
            format!("breaks `{rule}`, which is suppressed; not all that may follow is tried");
        self.bounds.add(does, &label.place.site, task.program.source.as_ref());
        self.set_aside.push(finding.schedule);
        self.suppressed.insert(found.identity)
    }

    /// Whether every schedule has been covered, and none is faulty.
    pub fn is_verified(&self) -> bool {
        self.ending == Some(Ending::Exhausted) && self.findings.is_empty() && self.bounds.is_empty()
    }

    pub fn show_progress(&mut self, task: &Task) {
        let Some(Watcher(watcher)) = &task.settings.progress else { return };
        let now = Instant::now();
        if *self.next_progress.get_or_insert(now + PROGRESS_EVERY) <= now {
            self.next_progress = Some(now + PROGRESS_EVERY);
            let magnitude = self.outlook.magnitude().max((self.executions as f64).log10());
            watcher(Progress { executions: self.executions, magnitude });
        }
    }

    /// The first ending stands.
    pub fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
    }
}

/// Leaves out the findings of one execution that may only follow from another.
fn drop_consequences(found: &mut Vec<Found>) {
    if found.iter().any(|found| found.problem.spoils_data()) {
        found.retain(|found| !found.problem.follows_from_data());
    }
    // A send that may wait for ever has told of its message already.
    if found.iter().any(|found| matches!(found.problem, Problem::Stuck { .. })) {
        found.retain(|found| !matches!(found.problem, Problem::Unreceived { .. }));
    }
}
