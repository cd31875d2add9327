//! `transom run`.

use crate::answer::{Answer, Result};
use crate::arguments::{Format, Instance, Run};
use crate::c::CProgram;
use crate::input::{self, Compiled};
use crate::output::{complain, say};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use transom_host::native;
use transom_runtime::{Error, Job, LaunchError};
use transom_scenarios::DEFAULT_RANKS;

pub fn run(arguments: &Run) -> Result<ExitCode> {
    let Instance { files, definitions, c, .. } = &arguments.instance;
    if let Some(program) = CProgram::new(files, definitions, c)? {
        return run_c(&program, arguments);
    }
    match &files[..] {
        [path] if input::is_executable(path) => run_executable(path, arguments),
        [path, ..] if input::is_executable(path) => {
            Err(Answer::refused("give one executable, and its arguments after `--`"))
        }
        _ => run_scenario(arguments),
    }
}

impl Run {
    fn job(&self, ranks: usize) -> Job {
        let job = Job::new(ranks).timeout(self.timeout).transport(self.fabric.transport);
        job.nodes(self.fabric.nodes).depths(self.fabric.depth, self.fabric.total_depth)
    }
}

/// Becomes a program that `transom cc` built. `words` are its path, and then its `argv`.
pub fn rank(words: &[OsString]) -> ExitCode {
    let Err(cause) = match words.split_first() {
        Some((path, argv)) => native::become_program(path.as_ref(), argv),
        None => Err("the program is missing".into()),
    };
    Format::Human.print(&Answer::refused(cause))
}

fn run_c(program: &CProgram, arguments: &Run) -> Result<ExitCode> {
    let Instance { ranks, c, .. } = &arguments.instance;
    let job = arguments.job(program.ranks(*ranks)?);
    match program.executable()?.launch(job, c.threads.map(usize::from), &c.arguments) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(LaunchError::NeverJoined { rank, status: 0 }) => {
            Err(Answer::refused(format!("{rank} exited without calling MPI_Init")))
        }
        Err(LaunchError::NeverJoined { rank, status }) => {
            failure(LaunchError::Exited { rank, status })
        }
        Err(error @ LaunchError::Unfinished { rank }) => {
            complain(&format!("failed: {rank} exited without calling MPI_Finalize\n"));
            Ok(error.exit_code().into())
        }
        Err(error) => failure(error),
    }
}

/// Standard output is the executable's alone.
fn run_executable(path: &Path, arguments: &Run) -> Result<ExitCode> {
    let Run { instance: Instance { ranks, definitions, c, .. }, .. } = arguments;
    if !definitions.is_empty() {
        return Err(Answer::refused("`-D` sets a scenario's `param`, and an executable has none"));
    }
    if let Some(option) = c.any_option() {
        return Err(Answer::refused(format!(
            "`{option}` is for C and C++, not for this executable"
        )));
    }
    let job = arguments.job(ranks.unwrap_or(DEFAULT_RANKS));
    job.launch_executable(path, &c.arguments).map_or_else(failure, |()| Ok(ExitCode::SUCCESS))
}

/// Each rank is this same command, which reads and compiles the scenario again.
fn run_scenario(arguments: &Run) -> Result<ExitCode> {
    let Instance { files, ranks, definitions, c } = &arguments.instance;
    let source = input::read_only_scenario(files)?;
    let definitions = &input::parameters(definitions, c)?;
    let scenario = Compiled::new(&source, definitions, *ranks)?.scenario;
    let (ranks, header) = (scenario.ranks(), scenario.header());
    let transport = arguments.fabric.transport.or(header.transport);
    let depths = (
        arguments.fabric.depth.or(header.depth),
        arguments.fabric.total_depth.or(header.total_depth),
    );
    let job = arguments
        .job(ranks)
        .thread_level(header.thread_level)
        .transport(transport)
        .depths(depths.0, depths.1);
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
    let transport = job.route();
    say(&format!("ok: {ranks} rank{plural} finished on {transport}\n"))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn failure(error: LaunchError) -> Result<ExitCode> {
    if let LaunchError::Refused(_) | LaunchError::NeverJoined { status: 0, .. } = error {
        return Err(Answer::refused(error.to_string()));
    }
    complain(&format!("failed: {error}\n"));
    Ok(error.exit_code().into())
}
