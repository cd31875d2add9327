//! The shipped scenarios and seeded random ones, on the machines that their `expect` lines leave out.

use crate::{Machine, on};
use transom_model::{Engine, Level, Program, Settings, Source, Verdict, explore};
use transom_scenarios::Scenario;
use transom_scenarios::generate::{Size, scenario};

fn program(name: &str, text: &str) -> Program {
    let scenario = Scenario::compile(name, text, &[], None).expect("it compiles");
    let mut program = Program::new(scenario.ranks(), move |comm| scenario.run(comm));
    program.source = Some(Source { path: name.into(), text: text.into() });
    program
}

/// A shared window needs one node.
fn fits(machine: Machine, text: &str) -> bool {
    !machine.has_nodes()
        || !text.lines().any(|line| line.contains("window ") && line.contains(" shared"))
}

on!(every_valid_case_is_clean: windows);
fn every_valid_case_is_clean(machine: Machine) {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/cases/**/*.rma");
    let mut count = 0;
    for path in glob::glob(cases).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(&path).unwrap();
        if text.lines().any(|line| line == "expect verified") && fits(machine, &text) {
            let settings = Settings { runs: 2, ..machine.settings(Engine::Random) };
            let report = explore(&program(&path.to_string_lossy(), &text), &settings);
            assert_eq!(report.verdict, Verdict::Bounded, "{}: {report}", path.display());
            count += 1;
        }
    }
    assert!(count > 100);
}

on!(outcomes_are_the_standards: windows);
fn outcomes_are_the_standards(machine: Machine) {
    let mut count = 0;
    for text in (0..60).map(|seed| scenario(seed, Size::Small)).filter(|text| fits(machine, text)) {
        let program = program("generated.rma", &text);
        let settings = Settings { outcomes: true, runs: 5, ..machine.settings(Engine::Random) };
        let (level, engine) = (Level::Program, Engine::Dpor);
        let standard = explore(
            &program,
            &Settings {
                level,
                engine,
                outcomes: true,
                execution_limit: 100,
                ..Settings::default()
            },
        );
        if standard.verdict == Verdict::Verified {
            let real = explore(&program, &settings);
            assert_eq!(real.verdict, Verdict::Bounded, "{text}\n{real}");
            assert!(real.outcomes.is_subset(&standard.outcomes), "{text}");
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} are valid");
}
