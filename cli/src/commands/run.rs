//! `transom run`.

use crate::answer::{Answer, Result};
use crate::arguments::{Instance, Run};
use crate::input::{self, Compiled};
use crate::output::{complain, say};
use std::path::Path;
use std::process::ExitCode;
use transom_runtime::{Error, Job, LaunchError};

/// The ranks of an executable, unless `-n` is given.
const DEFAULT_RANKS: usize = 2;

pub fn run(arguments: &Run) -> Result<ExitCode> {
    match &arguments.instance.files[..] {
        [path] if input::is_executable(path) => run_executable(path, arguments),
        [path, ..] if input::is_executable(path) => {
            Err(Answer::refused("give one executable, and its arguments after `--`"))
        }
        _ => run_scenario(arguments),
    }
}

/// Standard output is the executable's alone.
fn run_executable(path: &Path, arguments: &Run) -> Result<ExitCode> {
    let Run { instance: Instance { ranks, definitions, .. }, transport, arguments } = arguments;
    if !definitions.is_empty() {
        return Err(Answer::refused("`-D` sets a scenario's `param`, and an executable has none"));
    }
    let job = Job::new(ranks.unwrap_or(DEFAULT_RANKS)).transport(transport.unwrap_or_default());
    job.launch_executable(path, arguments).map_or_else(failure, |()| Ok(ExitCode::SUCCESS))
}

/// Each rank is this same command, which reads and compiles the scenario again.
fn run_scenario(arguments: &Run) -> Result<ExitCode> {
    let Instance { files, ranks, definitions } = &arguments.instance;
    let source = input::read_only_scenario(files)?;
    let scenario = Compiled::new(&source, definitions, *ranks)?.scenario;
    if !arguments.arguments.is_empty() {
        return Err(Answer::refused(
            "a scenario takes no arguments after `--`; `-D` sets a `param`",
        ));
    }
    let (ranks, header) = (scenario.ranks(), scenario.header());
    let transport = arguments.transport.or(header.transport).unwrap_or_default();
    let job = Job::new(ranks).thread_level(header.thread_level).transport(transport);
    let launched = job.launch(|comm| {
        if comm.size() == ranks {
            return scenario.run(comm);
        }
        // This command is itself the executable of a `transom run`, whose count holds.
        let resized = Compiled::new(&source, definitions, Some(comm.size()));
        resized.map_err(|answer| Error::InvalidArgument(answer.human(false)))?.scenario.run(comm)
    });
    if let Err(error) = launched {
        return failure(error);
    }
    let plural = if ranks == 1 { "" } else { "s" };
    say(&format!("ok: {ranks} rank{plural} finished on {transport}\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn failure(error: LaunchError) -> Result<ExitCode> {
    if let LaunchError::Refused(_) | LaunchError::NeverJoined { status: 0, .. } = error {
        return Err(Answer::refused(error.to_string()));
    }
    complain(&format!("failed: {error}\n"));
    Ok(error.exit_code().into())
}
