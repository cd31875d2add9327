//! `transom check` and `transom replay`.

use crate::answer::{Answer, Result};
use crate::arguments::{Check, Effort, Instance, Replay};
use crate::choices::Choices;
use crate::input::{self, Compiled};
use std::path::Path;
use transom_model::{Report, Settings, Token};

/// The most bytes in a file that holds a token.
const TOKEN_LIMIT: usize = 256 << 20;

pub fn check(arguments: &Check) -> Result<Report> {
    let Check { level, engine, fault, transport, depth, total_depth, .. } = *arguments;
    let flags = Choices { level, engine, fault, transport, depth, total_depth };
    let flags = flags.consistent().map_err(Answer::refused)?;

    let Instance { files, ranks, definitions } = &arguments.instance;
    let compiled = Compiled::new(&input::read_only_scenario(files)?, definitions, *ranks)?;

    let Check { preemptions, runs, seed, effort: Effort { shard, time_limit, .. }, .. } =
        *arguments;
    let settings =
        Settings { preemptions, runs, seed, shard, time_limit, ..flags.over(compiled.header) };
    Ok(transom_model::explore(&compiled.into_program(), &settings))
}

pub fn replay(arguments: &Replay) -> Result<Report> {
    let source = input::read_only_scenario(&arguments.files)?;
    let text = match arguments.schedule.strip_prefix('@') {
        Some(path) => &input::read_text(Path::new(path), TOKEN_LIMIT)?,
        None => &arguments.schedule,
    };
    let token = text.trim().parse::<Token>().map_err(|error| Answer::refused(error.to_string()))?;
    let compiled = Compiled::new(&source, token.definitions(), Some(token.ranks()))?;
    Ok(transom_model::replay(&compiled.into_program(), &token))
}
