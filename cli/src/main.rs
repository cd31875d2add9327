//! The `transom` command: arguments in, a report and an exit status out.

#![forbid(unsafe_code)]

mod answer;
mod arguments;
mod choices;
mod commands;
mod expected;
mod input;
mod output;

use answer::Answer;
use arguments::{Command, Format};
use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if error.use_stderr() && arguments::asks_for_json(std::env::args_os()) => {
            return Format::Json.print(&Answer::refused(arguments::complaint(&error)));
        }
        Err(error) => error.exit(),
    };
    let status = match &command {
        Command::Check(check) => {
            return check.output.report(&check.instance.files, || commands::check(check));
        }
        Command::Replay(replay) => {
            return replay.output.report(&replay.files, || commands::replay(replay));
        }
        Command::Run(run) => Answer::catch(|| commands::run(run)),
        Command::Test(test) => Answer::catch(|| commands::test(test)),
    };
    status.unwrap_or_else(|answer| Format::Human.print(&answer))
}
