//! `transom info`. It starts a real job, so it reports what the ranks found, and not a guess.

use super::run::failure;
use crate::answer::Result;
use crate::arguments::Info;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use transom_runtime::{Error, Job, Rank, describe_adapter};
use transom_scenarios::DEFAULT_RANKS;

pub fn info(arguments: &Info) -> Result<ExitCode> {
    let launched = Job::new(arguments.ranks.unwrap_or(DEFAULT_RANKS)).launch(|comm| {
        let collectives = comm.collectives()?;
        if comm.rank() != Rank(0) {
            return Ok(());
        }
        let text = format!(
            "ranks: {}\n{}{}adapter: {}\n",
            comm.size(),
            section("transport", comm.backend().transports()),
            section("collectives of all ranks", &collectives),
            describe_adapter().unwrap_or_else(|error| format!("none; {error}")),
        );
        let written = std::io::stdout().write_all(text.as_bytes());
        written.map_err(|cause| Error::System(format!("cannot write the answer: {cause}")))
    });
    launched.map_or_else(failure, |()| Ok(ExitCode::SUCCESS))
}

fn section(title: &str, selection: &impl Display) -> String {
    format!("{title}:\n  {}\n", selection.to_string().replace('\n', "\n  "))
}
