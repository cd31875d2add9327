//! `transom check` and `transom replay`.

use crate::answer::{Answer, Result};
use crate::arguments::{Check, Effort, Fabric, Format, Instance, Output, Replay};
use crate::c::{self, CProgram};
use crate::choices::Choices;
use crate::input::{self, Compiled};
use crate::progress;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use transom_model::Level;
use transom_model::{Program, Report, Settings, Suppressions, Token};
use transom_runtime::Transport;

/// The most bytes in a file that holds a token.
const TOKEN_LIMIT: usize = 256 << 20;
const SUPPRESSIONS_LIMIT: usize = 16 << 20;

/// How long findings are replayed for their timelines.
const DRAWING: Duration = Duration::from_secs(20);

pub fn check(arguments: &Check) -> Result<Answer> {
    let Check { level, engine, fault, fabric, .. } = *arguments;
    let Fabric { transport, nodes, depth, total_depth } = fabric;
    let flags = Choices { level, engine, fault, transport, depth, total_depth };
    let flags = flags.consistent().map_err(Answer::refused)?;
    let nodes = nodes.unwrap_or(Settings::default().nodes);
    if nodes.get() > 1 && (level == Some(Level::Program) || transport == Some(Transport::Shm)) {
        return Err(Answer::refused("`--nodes` needs the level `runtime` and the transport `ib`"));
    }
    let Check { preemptions, runs, seed, effort: Effort { shard, time_limit, jobs }, .. } =
        *arguments;
    let jobs = jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    progress::stop_on_interrupt();
    let over = |header| Settings {
        nodes,
        preemptions,
        runs,
        seed,
        shard,
        time_limit,
        jobs,
        ..flags.over(header)
    };

    let Instance { files, ranks, definitions, c } = &arguments.instance;
    let output = &arguments.output;
    let mut suppressions = Suppressions::default();
    for path in &arguments.suppress {
        let file = input::read_source(path, SUPPRESSIONS_LIMIT)?;
        suppressions.add_file(&file).map_err(Answer::Refusal)?;
    }
    if let Some(program) = CProgram::new(files, definitions, c)? {
        for path in program.sources() {
            suppressions.add_source(&c::read_source(path)?);
        }
        let settings = over(Choices::default());
        let search = |hosted: &_| {
            output.complete(
                progress::shown(&settings, |settings| suppressions.explore(hosted, settings)),
                hosted,
            )
        };
        let allowed = Settings { time_limit: output.allowance(time_limit), ..settings.clone() };
        return program.host(program.ranks(*ranks)?, &allowed, search);
    }
    let source = input::read_only_scenario(files)?;
    suppressions.add_source(&source);
    let compiled = Compiled::new(&source, &input::parameters(definitions, c)?, *ranks)?;
    let settings = over(compiled.header);
    let program = compiled.into_program();
    Ok(output
        .complete(
            progress::shown(&settings, |settings| suppressions.explore(&program, settings)),
            &program,
        )
        .into())
}

pub fn replay(arguments: &Replay) -> Result<Answer> {
    let Replay { files, definitions, c, schedule, output, .. } = arguments;
    if let Some(program) = CProgram::new(files, definitions, c)? {
        let token = read_token(schedule)?;
        let settings = Settings { level: token.level(), ..Settings::default() };
        let replay = |hosted: &_| output.complete(transom_model::replay(hosted, &token), hosted);
        return program.host(token.ranks(), &settings, replay);
    }
    let source = input::read_only_scenario(files)?;
    if !input::parameters(definitions, c)?.is_empty() {
        return Err(Answer::refused(
            "a scenario's token holds its `-D` values, so `replay` takes none",
        ));
    }
    let token = read_token(schedule)?;
    let compiled = Compiled::new(&source, token.definitions(), Some(token.ranks()))?;
    let program = compiled.into_program();
    Ok(output.complete(transom_model::replay(&program, &token), &program).into())
}

/// `replay --gdb`.
pub fn debug(arguments: &Replay) -> Result<ExitCode> {
    let Replay { files, definitions, c, schedule, signal_at, .. } = arguments;
    let Some(program) = CProgram::new(files, definitions, c)? else {
        input::read_only_scenario(files)?;
        return Err(Answer::refused("`--gdb` is for C and C++, not for a scenario"));
    };
    let token = read_token(schedule)?;
    match signal_at {
        Some(handover) => program.be_debugged(&token, *handover),
        None => program.debug(&token),
    }
}

impl Output {
    /// `report`, with all that this form of it shows.
    fn complete(&self, mut report: Report, program: &Program) -> Report {
        if self.format == Format::Html {
            report.draw(program, DRAWING);
        }
        report
    }

    /// How long that may take, together with a search of `time_limit`. The last replay that
    /// begins is one execution of that search.
    fn allowance(&self, time_limit: Duration) -> Duration {
        match self.format {
            Format::Html => time_limit.saturating_mul(2).saturating_add(DRAWING),
            _ => time_limit,
        }
    }
}

fn read_token(schedule: &str) -> Result<Token> {
    let text = match schedule.strip_prefix('@') {
        Some(path) => &input::read_text(Path::new(path), TOKEN_LIMIT)?,
        None => schedule,
    };
    text.trim().parse::<Token>().map_err(|error| Answer::refused(error.to_string()))
}
