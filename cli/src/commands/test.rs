//! `transom test`: every `expect` line of every scenario under some paths.
//!
//! Files are checked in parallel, and printed in order as soon as all before them are done.

use crate::answer::{Answer, Result};
use crate::arguments::{Effort, Test};
use crate::expected::Expected;
use crate::input::{self, Compiled};
use crate::output::{complain, has_colour, say};
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;
use transom_model::{Settings, Shard, Source, harmless};
use walkdir::WalkDir;

/// What a main thread usually has, so that `test` can compile whatever `check` can.
const STACK: usize = 8 << 20;

/// The result of one `expect` line, or of a file that has none to run.
struct Trial {
    name: String,
    failure: Option<Failure>,
}

struct Failure {
    shortfall: String,
    answer: Option<Answer>,
}

pub fn test(arguments: &Test) -> Result<ExitCode> {
    let Effort { shard, time_limit, jobs } = arguments.effort;
    let files = find_scenarios(&arguments.paths)?;
    if files.is_empty() {
        complain("error: there is no `.rma` file to test\n");
    }
    let threads = jobs.map_or(0, NonZeroUsize::get).min(files.len());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
    let pool = pool.map_err(|cause| Answer::refused(format!("cannot start threads: {cause}")))?;
    let pending = part(&files, shard).map(|path| {
        let (path, (sender, receiver)) = (path.clone(), mpsc::channel());
        pool.spawn_fifo(move || drop(sender.send(test_file(&path, time_limit))));
        receiver
    });

    let (mut passed, mut failed, colour) = (0, 0, has_colour(&std::io::stdout()));
    for trial in pending.collect::<Vec<_>>().into_iter().flatten().flatten() {
        let name = harmless(&trial.name);
        let Some(Failure { shortfall, answer }) = trial.failure else {
            passed += 1;
            say(&format!("ok    {name}\n"))?;
            continue;
        };
        failed += 1;
        let report = answer.map(|answer| answer.human(colour) + "\n").unwrap_or_default();
        say(&format!("FAIL  {name}: {shortfall}\n\n{report}"))?;
    }
    say(&format!("{passed} passed, {failed} failed\n"))?;
    Ok(if failed > 0 || files.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The files that are named, and the scenarios in the folders that are, each once and in order.
fn find_scenarios(paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths {
        if !path.is_dir() {
            // A wrong path is a mistake in the command, not a test that fails.
            input::read_scenario(path)?;
            files.insert(path.clone());
            continue;
        }
        for entry in WalkDir::new(path) {
            let entry = entry.map_err(|cause| input::cannot_read(path, cause))?;
            if !entry.file_type().is_dir() && input::is_scenario(entry.path()) {
                files.insert(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// Neighbours in the order tend to cost alike, so they go to different shards.
fn part(files: &BTreeSet<PathBuf>, shard: Option<Shard>) -> impl Iterator<Item = &PathBuf> {
    let (index, count) = shard.map_or((1, 1), |shard| (shard.index.get(), shard.count.get()));
    files.iter().skip(index as usize - 1).step_by(count as usize)
}

fn test_file(path: &Path, time_limit: Duration) -> Vec<Trial> {
    let unusable = |shortfall: &str, answer| {
        let failure = Some(Failure { shortfall: shortfall.to_owned(), answer });
        vec![Trial { name: path.display().to_string(), failure }]
    };
    let loaded = Answer::catch(|| {
        let source = input::read_scenario(path)?;
        Ok((Compiled::new(&source, &[], None)?.expected, source))
    });
    match loaded {
        Err(answer) => unusable("it cannot be checked", Some(answer)),
        Ok((lines, _)) if lines.is_empty() => unusable("it has no `expect` line", None),
        Ok((lines, source)) => lines.iter().map(|line| trial(&source, line, time_limit)).collect(),
    }
}

fn trial(source: &Source, expected: &Expected, time_limit: Duration) -> Trial {
    let line = &expected.line;
    let answer = Answer::of(|| {
        let compiled = Compiled::new(source, &line.definitions, line.ranks)?;
        let settings = Settings { time_limit, ..expected.choices.over(compiled.header) };
        Ok(transom_model::explore(&compiled.into_program(), &settings))
    });
    let words = &source.text[line.span.start as usize..line.span.end as usize];
    let shortfall = expected.shortfall(&answer, &source.text);
    let failure = shortfall.map(|shortfall| Failure { shortfall, answer: Some(answer) });
    Trial { name: format!("{}: {words}", source.path), failure }
}
