//! The C and C++ programs of the repository: their expectations, their reports, and native runs.

use crate::sandbox::{COMPILERS, Sandbox, other_compiler};
use serde_json::Value;
use std::fs;

const HOST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../host/tests/programs");
const MPI: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../mpi/tests/programs");

/// No test may fail because the machine is slow.
const NO_HURRY: &str = "--time-limit 600";

/// `path` under `host/tests/programs`, as one word of a command.
fn program(path: &str) -> String {
    shlex::try_quote(&format!("{HOST}/{path}")).unwrap().into_owned()
}

/// The processes whose working folder is the sandbox.
fn processes_in(sandbox: &Sandbox) -> Vec<String> {
    let folder = sandbox.path().canonicalize().unwrap();
    let entries = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let inside = entries.filter(|at| at.join("cwd").read_link().is_ok_and(|cwd| cwd == folder));
    inside.map(|at| fs::read_to_string(at.join("stat")).unwrap_or_default()).collect()
}

/// Among the programs are some that crash, fork, loop for ever and write files.
fn every_program_passes_and_leaves_nothing(compiler: &str) {
    let sandbox = Sandbox::with_c("");
    let folders = shlex::try_join([HOST, MPI]).unwrap();
    let test = format!(r#"TMPDIR=$PWD "$0" test {folders} --compiler {compiler} {NO_HURRY}"#);
    sandbox.shell(&test).exits(0).says("/failures/loops.c").says(" passed, 0 failed");
    assert_eq!(processes_in(&sandbox), [""; 0]);
    assert_eq!(sandbox.shell("ls -A").stdout, "a.c\n");
}

#[test]
fn every_program_passes_and_leaves_nothing_with_gcc() {
    every_program_passes_and_leaves_nothing("gcc");
}

#[test]
fn every_program_passes_and_leaves_nothing_with_clang() {
    if COMPILERS.contains(&"clang") {
        every_program_passes_and_leaves_nothing("clang");
    }
}

#[test]
fn the_repaired_corpus_runs_natively() {
    let sandbox = Sandbox::with_c("");
    let files = fs::read_dir(format!("{HOST}/corpus")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter(|name| name.ends_with(".c")).collect();
    assert!(names.len() >= 14);
    for name in names {
        sandbox.transom(&format!("run {} -DFIXED", program(&format!("corpus/{name}")))).exits(0);
    }
}

#[test]
fn a_token_replays_its_finding() {
    let sandbox = Sandbox::with_c("");
    for (path, options) in [
        ("corpus/any_source_notification.c", ""),
        ("corpus/race_in_one_lock_order.c", &format!("--compiler {}", other_compiler())),
        ("failures/crashes.c", "-DCASE=7"),
        ("rules/accumulate_landing.c", "-DCASE=1"),
        ("rules/competing_threads.c", ""),
        ("rules/one_send_buffered.c", ""),
        ("rules/past_a_finding.c", ""),
        ("rules/weak_progress.c", ""),
    ] {
        let input = format!("{} {options}", program(path));
        let report = sandbox.json(&format!("check {input} {NO_HURRY}"), "failed", 1);
        for finding in report["findings"].as_array().unwrap() {
            let token = finding["schedule"].as_str().unwrap();
            let again = sandbox.json(&format!("replay {input} --schedule {token}"), "failed", 1);
            let is_same = |other: &Value| {
                ["kind", "rule", "message", "locations"].iter().all(|&at| other[at] == finding[at])
            };
            assert!(again["findings"].as_array().unwrap().iter().any(is_same), "{path}: {again:#}");
            assert_ne!(again["trace"].as_array().unwrap().len(), 0);
        }
    }
}

#[test]
fn a_finding_names_its_variable_and_its_callers() {
    let sandbox = Sandbox::with_c("");
    for compiler in COMPILERS.iter() {
        let check = format!("check {} --compiler {compiler}", program("rules/names.c"));
        let report = sandbox.json(&check, "failed", 1);
        let findings = report["findings"].as_array().unwrap();
        // Both ranks make each mistake, and each is reported once.
        assert_eq!(findings.len(), 3, "{report:#}");
        for (finding, name) in findings.iter().zip(["`global`", "`local`", "`block`"]) {
            let (get, store) = (&finding["locations"][0], &finding["locations"][1]);
            assert!(get["label"].as_str().unwrap().contains(name), "{finding:#}");
            let stack = store["stack"].as_array().unwrap().iter();
            let functions: Vec<_> = stack.map(|frame| &frame["function"]).collect();
            assert_eq!(functions, ["clear", "test", "main"]);
        }
    }
}

#[test]
fn output_is_shown_for_the_failing_schedule_only() {
    let sandbox = Sandbox::with_c("");
    let check = format!("check {}", program("rules/output.c"));
    let failed = sandbox.transom(&check).exits(1).says("came from 2").stdout;
    assert!(!failed.contains("came from 1"), "{failed}");
    let clean = sandbox.transom(&format!("{check} -DFIXED")).exits(0);
    assert!(!(clean.stdout + &clean.stderr).contains("came from"));
}

#[test]
fn a_missing_function_is_refused_by_name_although_it_is_never_called() {
    let check = format!("check {}", program("rules/refused.c"));
    Sandbox::with_c("").refuses(&check, "MPI_Comm_spawn");
}

#[test]
fn a_clean_report_lists_what_it_took_for_granted() {
    let sandbox = Sandbox::with_c("");
    for (path, words) in [
        ("rules/remote_completion.c", "needs no `sync`"),
        ("rules/commuting.c", "floating-point"),
        ("rules/inputs.c", "seeds are fixed"),
    ] {
        sandbox.transom(&format!("check {} -DFIXED", program(path))).exits(0).says(words);
    }
}

#[test]
fn deterministic_programs_and_histograms_take_one_execution() {
    let sandbox = Sandbox::with_c("");
    for path in ["rules/collective_flow.c", "rules/complete_and_wait.c", "rules/commuting.c"] {
        let report = sandbox.json(&format!("check {} -DFIXED", program(path)), "verified", 0);
        assert_eq!(report["executions"], 1, "{path}");
    }
}

#[test]
fn the_help_for_plain_polling_names_the_atomic_read() {
    let check = format!("check {}", program("rules/plain_polling.c"));
    Sandbox::with_c("").transom(&check).exits(1).says("MPI_Fetch_and_op").says("MPI_NO_OP");
}

/// Every 16,384 calls the host also asks whether a thread goes round in a circle.
#[test]
fn a_poll_is_not_endless_wherever_that_question_falls() {
    let sandbox = Sandbox::with_c(
        r#"#include <mpi.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int rank, *flag, one = 1, seen = 0;
            MPI_Win win;
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Win_allocate(sizeof one, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &win);
            *flag = 0;
            MPI_Win_lock_all(0, win);
            MPI_Barrier(MPI_COMM_WORLD);
            for (int calls = atoi(argv[1]); calls > 0; calls--) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            while (rank == 0 && !seen) {
                MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, win);
                MPI_Win_flush(0, win);
            }
            if (rank == 1) MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
            MPI_Win_unlock_all(win);
            MPI_Win_free(&win);
            MPI_Finalize();
        }"#,
    );
    sandbox.transom("cc --check a.c -o a").exits(0);
    for calls in 16_330..16_384 {
        sandbox.transom(&format!("check a -- {calls}")).exits(0).says("verified");
    }
}

#[test]
fn a_compound_literal_ends_with_its_block_under_gcc() {
    let check = format!("check {} --compiler gcc -DCASE=1", program("rules/compound_literal.c"));
    Sandbox::with_c("").transom(&check).exits(1).says("buffer-released");
}

#[test]
fn an_array_of_variable_length_is_named_among_those_of_its_line() {
    for compiler in COMPILERS.iter() {
        let check = format!("check {} --compiler {compiler}", program("rules/variable_length.c"));
        Sandbox::with_c("").transom(&format!("{check} -DCASE=1")).exits(1).says("`grid`");
    }
}

#[test]
fn an_object_with_only_the_compilers_hooks_bounds_the_verdict() {
    let sandbox = Sandbox::with_c("int *touch(void); int main(void) { return *touch(); }");
    sandbox.write("b.c", "static int kept; int *touch(void) { kept = 0; return &kept; }");
    sandbox.shell("cc -fsanitize=thread -fPIC -c b.c && $0 cc --check a.c b.o").exits(0);
    sandbox.json("check a.out", "bounded", 0);
    sandbox.shell("$0 cc --check -c b.c && $0 cc --check a.c b.o").exits(0);
    sandbox.json("check a.out", "verified", 0);
}
