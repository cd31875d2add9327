//! One whole check: the program level, then the runtime level, then the verdict.

use super::tally::{Ending, Tally, Task};
use super::{explorer, loom};
use crate::report::Files;
use crate::token::Runtime;
use crate::{Engine, Level, Program, Report, Settings, Verdict, panics};
use std::time::Instant;
use transom_runtime::platform::Mutant;
use transom_runtime::{Error, MAX_RANKS, Transport};

const STRONG_PROGRESS: &str =
    "a target need not call the library for an operation on it to complete";
const ASSUMPTIONS: [&str; 6] = [
    "unified memory model",
    "a load after a flush and a barrier or message needs no `sync`, except on a shared window",
    STRONG_PROGRESS,
    "a shared lock does not queue behind an exclusive one that is only waiting",
    "window creation waits for every rank",
    "the order of floating-point accumulates does not matter",
];

/// Checks `program` as `settings` say.
///
/// The runtime level begins with the program level, since the runtime owes nothing to a program
/// that breaks the rules.
pub fn explore(program: &Program, settings: &Settings) -> Report {
    reported(program, |began| match resolve(program, settings) {
        Ok(settings) => check_levels(program, settings, began),
        Err(reason) => Report::refused(reason),
    })
}

/// What `work` finds about `program`, given the time at which it began. A panic is `internal`.
pub(super) fn reported(program: &Program, work: impl FnOnce(Instant) -> Report) -> Report {
    let began = Instant::now();
    let mut report =
        panics::quietly(|| work(began)).unwrap_or_else(|panic| Report::internal(panic.to_string()));
    (report.ranks, report.source, report.elapsed) =
        (program.ranks, program.source.clone(), began.elapsed());
    report
}

/// The settings with what a fault needs, unless they contradict each other.
fn resolve(program: &Program, settings: &Settings) -> Result<Settings, String> {
    Error::check_limit("ranks", program.ranks, MAX_RANKS).map_err(|error| error.to_string())?;
    let mut settings = settings.clone();
    if settings.nodes.get() > 1 {
        settings.transport = Transport::Ib;
    }
    if let Some(fault) = settings.fault {
        if program.own_protocol().is_some() {
            return Err(format!(
                "the fault `{fault}` is one of transom's protocols, not of this one"
            ));
        }
        if settings.nodes.get() > 1 && fault.transport() == Some(Transport::Shm) {
            return Err(format!("the fault `{fault}` needs the transport `shm`, and so one node"));
        }
        settings.transport = fault.transport().unwrap_or(settings.transport);
        let is_weak =
            |mutant| matches!(mutant, Mutant::WeakWait | Mutant::WeakMutex | Mutant::WeakFlush);
        match (fault.mutant().map(is_weak), settings.engine) {
            (Some(false), _) => {}
            (Some(true), Engine::Auto | Engine::Loom) => settings.engine = Engine::Loom,
            (Some(true), _) => {
                return Err(format!("only the engine `loom` can find the fault `{fault}`"));
            }
            (None, Engine::Loom) => {
                return Err(format!("the fault `{fault}` does not run under the engine `loom`"));
            }
            (None, _) => {}
        }
    }
    if settings.engine == Engine::Loom && program.host().is_some() {
        return Err(
            "the engine `loom` takes scenarios and Rust functions, not C programs".to_owned()
        );
    }
    let samples = matches!(settings.engine, Engine::Pct | Engine::Random);
    match settings.shard {
        Some(_) if !samples => {
            Err("only the engines `pct` and `random` can be split into shards".to_owned())
        }
        Some(shard) if shard.index > shard.count => {
            Err(format!("there is no shard {} of {}", shard.index, shard.count))
        }
        shard if samples && settings.runs < shard.map_or(1, |shard| shard.count.get()) => {
            Err("a sample needs at least one run for each shard".to_owned())
        }
        _ if settings.preemptions > u8::MAX.into() => {
            Err(format!("loom takes at most {} preemptions", u8::MAX))
        }
        _ => Ok(settings),
    }
}

fn check_levels(program: &Program, settings: Settings, began: Instant) -> Report {
    let Settings { engine, transport, depths, nodes, route, fault, time_limit, outcomes, .. } =
        settings;
    let deep = settings.effective_level() == Level::Runtime;
    let deadline = began.checked_add(if deep { time_limit / 2 } else { time_limit });
    let mut task = Task { program: program.clone(), settings, runtime: None, deadline };
    let mut tallies = Vec::new();
    if program.own_protocol().is_none() {
        let mut program_level = task.clone();
        if deep && matches!(engine, Engine::Enumerate | Engine::Dfs) {
            program_level.settings.engine = Engine::Dpor;
        }
        tallies.push(explorer::search(program_level));
    }
    let goes_on = |first: &Tally| {
        let broke = matches!(first.ending, Some(Ending::Refused(_) | Ending::Internal(_)));
        deep && !broke && (first.findings.is_empty() || outcomes)
    };
    if tallies.first().is_none_or(goes_on) {
        let program_is_valid = tallies.first().is_some_and(Tally::is_verified);
        task.runtime = Some(Runtime { transport, depths, nodes, route, fault, program_is_valid });
        task.deadline = began.checked_add(time_limit);
        tallies.push(search_runtime(&task));
    }
    summarise(&task, tallies)
}

fn search_runtime(task: &Task) -> Tally {
    match task.settings.engine {
        Engine::Loom => loom::search(task.clone()),
        _ => explorer::search(task.clone()),
    }
}

pub fn summarise(task: &Task, tallies: Vec<Tally>) -> Report {
    let mut report = Report::unchecked(Verdict::Verified, Vec::new());
    let mut files = Files::new(task.program.source.as_ref());
    // From the best to the worst.
    let order = [
        Verdict::Verified,
        Verdict::Bounded,
        Verdict::Inconclusive,
        Verdict::Refused,
        Verdict::Failed,
        Verdict::Internal,
    ];
    let lower = |report: &mut Report, verdict, reason: Option<String>| {
        let rank = |verdict| order.iter().position(|&other| other == verdict);
        report.verdict = std::cmp::max_by_key(report.verdict, verdict, |&verdict| rank(verdict));
        report.reasons.extend(reason.filter(|reason| !report.reasons.contains(reason)));
    };
    for tally in tallies {
        let (verdict, reason) = match tally.ending.clone() {
            Some(Ending::Exhausted) => (Verdict::Verified, None),
            Some(Ending::Bounded(reason)) => (Verdict::Bounded, Some(reason)),
            Some(Ending::Limit(reason)) => (Verdict::Inconclusive, Some(reason)),
            Some(Ending::Enough) => (
                Verdict::Failed,
                Some("the search stopped early, so there may be more findings".to_owned()),
            ),
            Some(Ending::Refused(reason)) => (Verdict::Refused, Some(reason)),
            Some(Ending::Internal(reason)) => (Verdict::Internal, Some(reason)),
            None => (Verdict::Internal, Some("the search ended for no reason".to_owned())),
        };
        lower(&mut report, verdict, reason);
        if verdict == Verdict::Inconclusive && tally.findings.is_empty() {
            report.reasons.extend(tally.outlook.advice(task.program.ranks, &mut files));
        }
        for remark in tally.bounds.sentences() {
            lower(&mut report, Verdict::Bounded, Some(remark));
        }
        if !tally.findings.is_empty() {
            lower(&mut report, Verdict::Failed, None);
        }
        report.findings.extend(tally.findings);
        report.executions += tally.executions;
        report.steps += tally.steps;
        report.outcomes = tally.outcomes;
    }
    report.level = if task.runtime.is_some() { Level::Runtime } else { Level::Program };
    report.transport = task.runtime.map(|runtime| runtime.transport);
    report.engine = task.settings.engine;
    report.assumptions = ASSUMPTIONS.to_vec();
    if let Some(host) = task.program.host() {
        report.assumptions.retain(|&assumed| assumed != STRONG_PROGRESS);
        report.assumptions.extend(host.assumptions());
    } else if task.program.own_protocol().is_some() {
        report.transport = None;
        report.assumptions = vec!["threads share state only through the `Platform`"];
        if report.engine != Engine::Loom {
            report
                .assumptions
                .push("memory is sequentially consistent; `loom` tries the orderings");
        }
    } else if task.program.source.is_none() {
        report
            .assumptions
            .push("threads share state only through buffers, windows and `Comm::mutex`");
    }
    report
}
