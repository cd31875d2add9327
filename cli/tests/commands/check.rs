//! `transom check`: each verdict, and each option.

use crate::sandbox::{CASES, DEADLOCK, RACE, Sandbox, places};

#[test]
fn a_clean_scenario_is_verified() {
    let sandbox = Sandbox::with(RACE);
    let report = sandbox.json("check a.rma -D flushed", "verified", 0);
    assert_eq!((&report["level"], &report["ranks"]), (&"program".into(), &2.into()));
    let outcome = sandbox.transom("check a.rma -D flushed=1").exits(0);
    outcome.says("verified: program level, 2 ranks, ").says("\n  assumes: ");
}

#[test]
fn a_race_fails_and_shows_both_places() {
    let sandbox = Sandbox::with(RACE);
    let report = sandbox.json("check a.rma", "failed", 1);
    assert_eq!(places(&report), [(6, 0), (10, 1)]);
    let finding = &report["findings"][0];
    for (field, value) in [("kind", "race"), ("severity", "error"), ("blame", "program")] {
        assert_eq!(finding[field], value);
    }
    assert_eq!(finding["locations"][0]["file"], "a.rma");
    assert_eq!(finding["locations"][0]["thread"], 0);

    let outcome = sandbox.transom("check a.rma").exits(1).says("error[race]: ");
    let outcome = outcome.says(" 6 |     put w[0] @ 1, 7").says("10 | if rank == 1 {");
    let outcome = outcome.says("failed: 1 error, program level");
    assert!(!outcome.stdout.contains("at fault") && outcome.stderr.is_empty(), "{outcome:?}");
}

#[test]
fn a_deadlock_names_every_rank_and_who_is_at_fault() {
    let sandbox = Sandbox::with(DEADLOCK);
    let report = sandbox.json("check a.rma -n 20", "failed", 1);
    assert_eq!(places(&report), Vec::from_iter((0..20).map(|rank| (3, rank))));
    assert_eq!(report["findings"][0]["locations"][0]["window"], "w");
    let outcome = sandbox.transom("check a.rma -n 20").says("the program is at fault");
    outcome.says("and 4 more here: ranks 16-19 thread 0");
}

#[test]
fn a_fault_is_blamed_on_the_runtime() {
    let check = format!("check '{CASES}/pscw_windows.rma' --fault pscw-crossed-windows");
    Sandbox::with("").transom(&check).exits(1).says("the runtime is at fault");
}

#[test]
fn a_sample_is_bounded() {
    let sandbox = Sandbox::with(RACE);
    let sample = "check a.rma -D flushed --engine random --runs 30 --seed 5";
    let report = sandbox.json(sample, "bounded", 0);
    assert_eq!(report["executions"], 30);
    assert!(report["reasons"][0].is_string());
    assert_eq!(sandbox.json(&format!("{sample} --shard 2/3"), "bounded", 0)["executions"], 10);
}

#[test]
fn a_search_that_runs_out_of_time_is_inconclusive() {
    let sandbox = Sandbox::with("ranks 12\nfor i in 0..12 { barrier }\n");
    let endless = "check a.rma --engine enumerate --time-limit 0.2";
    sandbox.json(endless, "inconclusive", 3);
    sandbox.transom(endless).exits(3).says("inconclusive: ").says("\n  limit: ");
}

#[test]
fn the_longest_time_limit_is_no_limit() {
    Sandbox::with(RACE).json("check a.rma -D flushed --time-limit 1e19 --jobs 4", "verified", 0);
}

#[test]
fn flags_override_the_header() {
    let sandbox = Sandbox::with(format!("level runtime\ntransport ib\nengine dpor\n{RACE}"));
    let settings = |flags: &str| {
        let report = sandbox.json(&format!("check a.rma -D flushed {flags}"), "verified", 0);
        ["level", "transport", "engine", "ranks"].map(|field| report[field].to_string()).join(" ")
    };
    assert_eq!(settings("--depth 1 --total-depth 2"), r#""runtime" "ib" "dpor" 2"#);
    assert_eq!(settings("--transport shm --engine auto"), r#""runtime" "shm" "auto" 2"#);
    assert_eq!(settings("--level program -n 3"), r#""program" null "dpor" 3"#);

    sandbox.write("a.rma", format!("engine loom\nfault weak-flush\n{RACE}"));
    assert_eq!(settings("--level program"), r#""program" null "auto" 2"#);

    sandbox.write("a.rma", format!("fault stall-without-progress\n{RACE}"));
    assert_eq!(settings("--transport shm"), r#""runtime" "shm" "auto" 2"#);
}

#[test]
fn bad_arguments_are_refused() {
    let sandbox = Sandbox::with(RACE);
    for (flags, words) in [
        ("--frobnicate", "--frobnicate"),
        ("--engine quick", "possible values"),
        ("-n 0", "1..=4096"),
        ("-D flushed=yes", "not a 64-bit integer"),
        ("-D =1", "the name is missing"),
        ("-D flashed", "flashed"),
        ("--shard 0/2", "expected I/N"),
        ("--shard 3/2", "expected I/N"),
        ("--time-limit nan", "positive number"),
        ("--time-limit 0", "positive number"),
        ("--runs 0", "--runs"),
        ("--depth 0", "--depth"),
        ("--level program --fault weak-wait", "needs the level `runtime`"),
        ("--level program --engine loom", "needs the level `runtime`"),
        ("--fault stall-without-progress --transport shm", "needs the transport `ib`"),
        ("--fault unlock-stores-zero --transport ib", "needs the transport `shm`"),
        ("a.rma", "give one scenario"),
    ] {
        sandbox.refuses(&format!("check a.rma {flags}"), words);
    }
    sandbox.refuses("check", "<FILE>");
    sandbox.transom("check --format=json --runs").exits(2).says(r#""verdict":"refused""#);
}

#[test]
fn more_threads_than_have_room_are_inconclusive() {
    let sandbox = Sandbox::with("barrier");
    sandbox
        .shell("ulimit -v 1000000; \"$0\" check a.rma -n 4096")
        .exits(3)
        .says("no room for the stacks");
}
