//! `transom run`. Each rank is this same command, which reads and compiles the scenario again.

use crate::answer::{Answer, Result};
use crate::arguments::{Instance, Run};
use crate::input::{self, Compiled};
use crate::output::{complain, say};
use std::process::ExitCode;
use transom_runtime::{Job, LaunchError};

pub fn run(arguments: &Run) -> Result<ExitCode> {
    let Instance { files, ranks, definitions } = &arguments.instance;
    let scenario = Compiled::new(&input::read_only_scenario(files)?, definitions, *ranks)?.scenario;
    let (ranks, header) = (scenario.ranks(), scenario.header());
    let transport = arguments.transport.or(header.transport).unwrap_or_default();
    let job = Job::new(ranks).thread_level(header.thread_level).transport(transport);
    match job.launch(|comm| scenario.run(comm)) {
        Ok(()) => {
            let plural = if ranks == 1 { "" } else { "s" };
            say(&format!("ok: {ranks} rank{plural} finished on {transport}\n"))?;
            Ok(ExitCode::SUCCESS)
        }
        Err(LaunchError::Refused(error)) => Err(Answer::refused(error.to_string())),
        Err(error) => {
            complain(&format!("failed: {error}\n"));
            Ok(error.exit_code().into())
        }
    }
}
