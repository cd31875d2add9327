//! The shipped cases: their expectations, their reports, and the faults at their reported sizes.

use crate::sandbox::{CASES, Outcome, Sandbox, TRANSOM};
use serde_json::Value;
use std::process::Command;
use strum::IntoEnumIterator;
use transom_model::Fault;

/// No test may fail because the machine is slow.
const NO_HURRY: &str = "--time-limit 3600";

fn in_cases(arguments: &str) -> Outcome {
    Outcome::of(
        Command::new(TRANSOM).current_dir(CASES).env("NO_COLOR", "1").args(arguments.split(' ')),
    )
}

/// Holds a check's findings to their snapshot, but for the lines that change with the search.
fn snapshot(name: &str, arguments: &str) -> String {
    let report = in_cases(&format!("check {arguments} {NO_HURRY}")).exits(1).stdout;
    let findings = report.lines().take_while(|line| !line.starts_with("failed: "));
    let findings: Vec<_> = findings.filter(|line| !line.contains("= replay: ")).collect();
    // The compiler chooses a C program's addresses.
    let findings = findings.join("\n");
    let is_address = |word: &str| arguments.contains(".c ") && word.contains("..0x");
    let words = findings.split(' ').map(|word| if is_address(word) { "…" } else { word });
    let findings = words.collect::<Vec<_>>().join(" ");
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../snapshots/reports");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, findings));
    report
}

#[test]
fn every_case_meets_its_expectations() {
    in_cases(&format!("test . {NO_HURRY}")).exits(0).says(" passed, 0 failed");
}

#[test]
fn each_faulty_rule_has_its_report() {
    let files = std::fs::read_dir(format!("{CASES}/rules")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let faulty: Vec<_> =
        names.filter_map(|name| Some(name.strip_suffix("_fixed.rma")?.to_owned())).collect();
    assert!(faulty.len() >= 25);
    for name in faulty {
        let text = std::fs::read_to_string(format!("{CASES}/rules/{name}.rma")).unwrap();
        if text.contains("# <- here") {
            snapshot(&name, &format!("rules/{name}.rma"));
        }
    }
}

/// The case that catches `fault`, unless it is no bug.
fn catcher(fault: Fault) -> Option<&'static str> {
    Some(match fault {
        Fault::FlushDuringCopy | Fault::FlushSharedAcks => "threaded_flush.rma",
        Fault::PscwCrossedWindows | Fault::ProgressLockHeld => "pscw_windows.rma",
        Fault::ForeignThreadState => "thread_pool_alltoall.rma",
        Fault::StallWithoutProgress => "depth_limit.rma",
        Fault::WeakWait => "weak_memory/wait.rma",
        Fault::WeakMutex => "weak_memory/mutex.rma",
        Fault::WeakFlush => "weak_memory/flush.rma",
        Fault::FailedAttach => return None,
        Fault::SelectionWithoutAgreement => "collective_selection.rma",
        Fault::FlushAwaitsLater => "faults/put_during_flush.rma",
        Fault::FlushStaleCount => "faults/flush_full_lane.rma",
        Fault::LocalAsRemote => "faults/fence_far_rank.rma",
        Fault::FenceOvertaken => "faults/store_before_fence.rma",
        Fault::PostWrongEpoch => "faults/pscw_rounds.rma",
        Fault::UnlockStoresZero => "faults/mixed_locks.rma",
        Fault::RegionsUnsorted | Fault::RegionsReadWhileMoved => "faults/several_regions.c",
        Fault::WaitHogsProgress => "faults/wait_beside_post.rma",
        Fault::EmptyStartForgotten => "faults/empty_group.rma",
        Fault::PollWithoutProgress => "faults/poll_own_flag.rma",
    })
}

#[test]
fn each_fault_is_caught_by_a_case_that_is_clean_without_it() {
    let manual = std::fs::read_to_string(format!("{CASES}/../../docs/cases.md")).unwrap();
    for fault in Fault::iter() {
        assert!(manual.contains(&format!("`{fault}`")), "the manual lacks {fault}");
        let Some(case) = catcher(fault) else { continue };
        in_cases(&format!("check {case} --level runtime {NO_HURRY}")).exits(0);
        let report = snapshot(&fault.to_string(), &format!("{case} --fault {fault}"));
        assert!(report.contains("the runtime is at fault"), "{report}");
    }
}

/// Whether some location of `finding` is on `rank`, and its label has `words`.
fn says(finding: &Value, rank: Option<u64>, words: &str) -> bool {
    finding["locations"].as_array().unwrap().iter().any(|at| {
        rank.is_none_or(|rank| at["rank"] == rank) && at["label"].as_str().unwrap().contains(words)
    })
}

#[test]
fn the_reported_symptoms_show_at_both_sizes_and_replay() {
    let refused =
        |finding: &Value| finding["message"].as_str().unwrap().contains("MPI_ERR_RMA_SYNC");
    let in_flush = |finding: &Value| says(finding, None, "stuck in `flush` on `w`");
    let in_pscw = |finding: &Value| {
        says(finding, Some(0), "stuck in `start` on `w[")
            && says(finding, Some(1), "stuck in `wait` on `w[")
    };
    type Symptom = fn(&Value) -> bool;
    let faults: [(_, _, _, Symptom); 4] = [
        ("threaded_flush", "flush-during-copy", 10, refused),
        ("threaded_flush", "flush-shared-acks", 10, in_flush),
        ("pscw_windows", "pscw-crossed-windows", 5, in_pscw),
        ("pscw_windows", "progress-lock-held", 5, in_pscw),
    ];
    let sandbox = Sandbox::with("");
    for (case, fault, rounds, is_symptom) in faults {
        for size in [String::new(), format!("-D threads=8 -D rounds={rounds}")] {
            for transport in ["shm", "ib"] {
                let file = format!("'{CASES}/{case}.rma'");
                let check = format!(
                    "check {file} --fault {fault} {size} --transport {transport} {NO_HURRY}"
                );
                let report = sandbox.json(&check, "failed", 1);
                let findings = report["findings"].as_array().unwrap();
                assert!(
                    findings.iter().all(|finding| finding["blame"] == "runtime"),
                    "{check}: {report:#}"
                );
                let symptom = findings.iter().find(|finding| is_symptom(finding));
                let symptom = symptom.unwrap_or_else(|| panic!("{check}: {report:#}"));
                let replay =
                    format!("replay {file} --schedule {}", symptom["schedule"].as_str().unwrap());
                assert_eq!(&sandbox.json(&replay, "failed", 1)["findings"][0], symptom);
            }
        }
    }
}

#[test]
fn every_engine_finds_a_rare_order_and_its_token_replays() {
    let (sandbox, file) = (Sandbox::with(""), format!("'{CASES}/rules/buffered_send.rma'"));
    let weak = format!("'{CASES}/weak_memory/flush.rma'");
    let engines = ["auto", "dpor", "pct", "random", "enumerate"]
        .map(|engine| (&file, format!("--engine {engine}")));
    for (file, flags) in engines.into_iter().chain([(&weak, "--fault weak-flush".to_owned())]) {
        let found = sandbox.json(&format!("check {file} {flags} {NO_HURRY}"), "failed", 1);
        let replay = format!(
            "replay {file} --schedule {}",
            found["findings"][0]["schedule"].as_str().unwrap()
        );
        assert_eq!(
            sandbox.json(&replay, "failed", 1)["findings"][0],
            found["findings"][0],
            "{flags}"
        );
    }
}
