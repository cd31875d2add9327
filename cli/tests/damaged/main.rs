//! Seeded damage to all that our own parsers read. Each input is refused or used, with no panic.
//!
//! `DAMAGED_SECONDS` keeps each test going for so long, and `DAMAGED_SEED` is the first seed. With
//! `--nocapture` each prints its figures.

mod damage;
mod launcher;

use damage::damage;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use transom_model::{Level, Program, Refusal, Report, Settings, Source, SourceError};
use transom_model::{Suppressions, Token, Verdict, explore, replay};
use transom_scenarios::{CompileError, Scenario};

/// Calls `attempt` with at least so many seeds. It returns whether its input was accepted.
fn repeat(what: &str, seeds: u64, attempt: impl Fn(&mut Rng) -> bool) {
    let [seconds, first] = ["DAMAGED_SECONDS", "DAMAGED_SEED"]
        .map(|name| std::env::var(name).map_or(0, |text| text.parse().unwrap()));
    let (began, mut longest, mut accepted) = (Instant::now(), (Duration::ZERO, 0), BTreeMap::new());
    for seed in
        (first..).take_while(|&seed| seed < first + seeds || began.elapsed().as_secs() < seconds)
    {
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| attempt(&mut Rng::with_seed(seed))));
        *accepted.entry(outcome.unwrap_or_else(|_| panic!("{what}, seed {seed}"))).or_insert(0) +=
            1;
        longest = longest.max((start.elapsed(), seed));
    }
    eprintln!("{what} accepted: {accepted:?}; the longest time and its seed: {longest:?}");
    assert_eq!(accepted.len(), 2, "the damage is always or never fatal");
}

/// The shipped scenarios, without their comments.
fn cases() -> Vec<Vec<u8>> {
    let folder = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/cases"));
    let paths = folder.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let code = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        text.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect::<String>().into()
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "rma")).map(code).collect()
}

fn source(bytes: &[u8]) -> Source {
    let text = Scenario::normalise(&String::from_utf8_lossy(bytes)).into();
    Source { path: "src/a.rma".into(), text }
}

fn program(bytes: &[u8]) -> Result<Program, Refusal> {
    let source = source(bytes);
    let scenario = Scenario::compile(&source.path, &source.text, &[], None).map_err(|errors| {
        let convert = |CompileError { span, message, help }| SourceError { span, message, help };
        Refusal { source: source.clone(), errors: errors.into_iter().map(convert).collect() }
    })?;
    let mut program = Program::new(scenario.ranks(), move |comm| scenario.run(comm));
    program.source = Some(source);
    Ok(program)
}

fn briefly(level: Level) -> Settings {
    let time_limit = Duration::from_millis(200);
    Settings { level, execution_limit: 10, time_limit, ..Settings::default() }
}

/// Whether the report is of a check that ran. It must be printable, and no fault of transom's.
fn is_accepted(report: &Report) -> bool {
    let text = report.human(false, &Token::to_string);
    assert_ne!(report.json()["verdict"], "internal", "{text}");
    report.verdict != Verdict::Refused
}

fn is_refused(refusal: &Refusal) -> bool {
    assert!(refusal.human(false).starts_with("error"));
    refusal.json()["verdict"] == "refused"
}

/// The shipped scenarios that soon have a finding, each with its token.
fn failing() -> Vec<(Program, Token)> {
    let programs = cases().into_iter().filter_map(|case| program(&case).ok());
    let with_token = |program| {
        let settings = Settings { execution_limit: 10, ..Settings::default() };
        explore(&program, &settings).findings.pop().map(|finding| (program, finding.schedule))
    };
    programs.filter_map(with_token).collect()
}

#[test]
fn a_scenario_is_refused_or_checked() {
    let cases = cases();
    repeat("scenarios", 3000, |rng| {
        let case = rng.choice(&cases).unwrap();
        let level = if rng.bool() { Level::Program } else { Level::Runtime };
        match program(&damage(rng, case, &cases)) {
            Ok(program) => is_accepted(&explore(&program, &briefly(level))),
            Err(refusal) => !is_refused(&refusal),
        }
    });
}

#[test]
fn a_token_is_refused_or_replayed() {
    let failing = failing();
    let encoded: Vec<_> = failing.iter().map(|it| postcard::to_stdvec(&it.1).unwrap()).collect();
    repeat("tokens", 10_000, |rng| {
        let index = rng.usize(..failing.len());
        let (program, token) = &failing[index];
        // Damage beneath the checksum reaches the replay.
        let text = match postcard::from_bytes::<Token>(&damage(rng, &encoded[index], &encoded)) {
            Ok(token) => token.to_string().into_bytes(),
            Err(_) => damage(rng, token.to_string().as_bytes(), &encoded),
        };
        let token = String::from_utf8_lossy(&text).parse();
        token.is_ok_and(|token| is_accepted(&replay(program, &token)))
    });
}

#[test]
fn suppressions_are_refused_or_applied() {
    let failing = failing();
    let files = [
        "transom-suppressions 1\n# why\nrule=race file=src/*.rma\nrule=deadlock function=draw_*\n",
        "transom-suppressions 1\nfile=\"third party/**\"\nrule=window-access file='**/[a-c].rm?'\n",
        "transom-suppressions 1\nrule=epoch # transom: allow(race, bounds) /* \"x\" */\n",
    ];
    let files = files.map(Vec::from);
    repeat("suppressions", 3000, |rng| {
        let sound = rng.choice(&files).unwrap();
        let (file, mut suppressions) =
            (source(&damage(rng, sound, &files)), Suppressions::default());
        suppressions.add_source(&file);
        if let Err(refusal) = suppressions.add_file(&file) {
            return !is_refused(&refusal);
        }
        let (program, _) = rng.choice(&failing).unwrap();
        is_accepted(&suppressions.explore(program, &briefly(Level::Program)))
    });
}

#[test]
fn a_launcher_is_refused_or_joined() {
    repeat("launchers", 200, launcher::start_a_rank);
}
