//! The shipped scenarios compile, and the valid ones run.

use std::fs;
use std::path::{Path, PathBuf};
use transom_runtime::Job;
use transom_scenarios::Scenario;

/// The path and text of each scenario in `folder` of `cases/`.
fn cases(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rma"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn all_cases() -> Vec<(PathBuf, String)> {
    [cases(""), cases("rules")].concat()
}

#[test]
fn every_case_compiles_for_each_expectation() {
    for (path, text) in all_cases() {
        let compile = |definitions: &[_], ranks| {
            Scenario::compile("case", &text, definitions, ranks)
                .unwrap_or_else(|errors| panic!("{}: {errors:?}", path.display()))
        };
        let expectations = compile(&[], None).header().expectations.clone();
        assert!(!expectations.is_empty(), "{} expects nothing", path.display());
        for expected in expectations {
            compile(&expected.definitions, expected.ranks);
        }
    }
}

#[test]
fn every_faulty_rule_has_a_verified_twin() {
    for (path, text) in cases("rules") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let (twin, fixed) = match name.strip_suffix("_fixed") {
            Some(faulty) => (format!("{faulty}.rma"), true),
            None => (format!("{name}_fixed.rma"), false),
        };
        assert!(path.with_file_name(twin).exists(), "{name} has no twin");
        assert_eq!(text.contains("expect verified"), fixed, "{name}");
    }
}

#[test]
fn mangled_cases_never_panic_and_errors_stay_in_the_text() {
    let texts: Vec<Vec<char>> = all_cases().iter().map(|(_, t)| t.chars().collect()).collect();
    let strays: Vec<char> = "{}[]()@&-=.,;:#\n\r\t\0é→0_ ".chars().collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..20_000 {
        let mut text = rng.choice(&texts).unwrap().clone();
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..=text.len());
            let end = text.len().min(start + rng.usize(..12));
            let donor = rng.choice(&texts).unwrap();
            let patch = match rng.u8(..3) {
                0 => Vec::new(),
                1 => vec![*rng.choice(&strays).unwrap()],
                _ => donor.iter().copied().skip(rng.usize(..donor.len())).take(20).collect(),
            };
            text.splice(start..end, patch);
        }
        let text = Scenario::normalise(&String::from_iter(text));
        let Err(errors) = Scenario::compile("mangled", &text, &[], None) else { continue };
        refused += 1;
        for span in errors.iter().map(|error| error.span.unwrap()) {
            assert!(text.get(span.start as usize..span.end as usize).is_some(), "{text}");
        }
    }
    assert!(refused > 10_000, "only {refused} were refused");
}

/// Runs each text in real processes. An error in any rank fails the test.
fn run_natively(texts: impl IntoIterator<Item = (String, String)>) {
    for (name, text) in texts {
        let scenario = Scenario::compile(&name, &text, &[], None)
            .unwrap_or_else(|errors| panic!("{name}: {errors:?}"));
        let job = Job::new(scenario.ranks()).thread_level(scenario.header().thread_level);
        assert_eq!(job.launch_test(|comm| scenario.run(comm)), Ok(()), "{name}");
    }
}

#[test]
fn every_valid_case_runs_natively() {
    let valid = all_cases().into_iter().filter(|(_, text)| text.contains("expect verified"));
    run_natively(valid.map(|(path, text)| (path.display().to_string(), text)));
}

#[test]
fn every_example_of_the_manual_runs_natively() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/language.md");
    let manual = fs::read_to_string(manual).unwrap();
    let examples: Vec<_> = manual.split("```").filter_map(|p| p.strip_prefix("rma\n")).collect();
    assert!(examples.len() > 5);
    run_natively(
        examples.iter().zip(1..).map(|(text, n)| (format!("example {n}"), text.to_string())),
    );
}
