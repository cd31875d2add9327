//! What keeps a search small, how it is shared, and how it ends early.

use crate::sandbox::{CASES, Sandbox, TRANSOM};

const LARGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/large");

/// Four ranks draw from one counter, in more orders than any search can try.
const ENDLESS: &str = "\
    param bug = 0
    ranks 4
    window counter: u64
    buffer drawn: u64
    lock_all counter
    for round in 0..20 {
        fetch_and_op counter @ 0, sum 1 -> drawn
        flush counter @ 0
        assert drawn != 0 || round != 0 || rank != 3 || !bug
    }
    unlock_all counter
";

#[test]
fn locks_whose_order_cannot_matter_and_independent_pairs_take_few_executions() {
    let sandbox = Sandbox::with("");
    for (file, executions) in [("own_slots", 1), ("pairs", 34)] {
        for (suffix, bug) in [("rma", "bug"), ("c", "BUG")] {
            let check = format!("check '{LARGE}/{file}.{suffix}'");
            assert_eq!(sandbox.json(&check, "verified", 0)["executions"], executions);
            sandbox.json(&format!("{check} -D {bug}"), "failed", 1);
        }
    }
}

#[test]
fn groups_are_joined_by_a_tie_that_only_an_unusual_order_makes() {
    let scenario = "\
        ranks 4
        window counter: u64
        window inbox: u64
        buffer drawn: u64
        lock_all counter
        lock_all inbox
        fetch_and_op counter @ rank - rank % 2, sum 1 -> drawn
        flush_all counter
        if rank % 2 == 1 && drawn == 0 { put inbox @ 0, 1 }
        unlock_all inbox
        unlock_all counter
    ";
    let report = Sandbox::with(scenario).json("check a.rma --engine dpor", "failed", 1);
    assert_eq!(report["findings"][0]["rule"], "operations");
}

#[test]
fn workers_come_to_the_verdict_of_one() {
    let sandbox = Sandbox::with("");
    for program in ["mcs_lock.rma -n 3", "locks.c -DLOCK=cas"] {
        sandbox.json(&format!("check '{LARGE}'/{program} --jobs 3"), "verified", 0);
    }
}

#[test]
fn an_early_bug_is_found_in_a_search_that_cannot_end() {
    let report = Sandbox::with(ENDLESS).json("check a.rma -D bug --jobs 2", "failed", 1);
    assert_eq!(report["findings"][0]["kind"], "assertion");
}

#[test]
fn so_is_one_that_needs_more_early_switches_than_pct_makes() {
    let scenario = "\
        ranks 1
        buffer turns: u64
        buffer order: u64
        mutex m
        parallel t in 0..3 {
            for round in 0..50 {
                critical m {
                    if turns < 5 { order = 10 * order + t + 1 }
                    turns = turns + 1
                }
            }
        }
        assert order != 21321
    ";
    let report = Sandbox::with(scenario).json("check a.rma", "failed", 1);
    assert_eq!(report["findings"][0]["kind"], "assertion");
}

#[test]
fn an_unfinished_search_says_what_makes_it_large() {
    let said = Sandbox::with(ENDLESS).transom("check a.rma --time-limit 1").exits(3);
    said.says("may take about 10^").says("it branches most at a.rma:7").says("`-n 2`");
}

#[test]
fn an_interrupt_gives_the_report_so_far() {
    let endless =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../host/tests/programs/rules/endless_search.c");
    let sandbox = Sandbox::with(ENDLESS);
    sandbox.transom(&format!("cc --check '{endless}' -o endless")).exits(0);
    for program in ["a.rma", "./endless -n 4"] {
        let line =
            format!("timeout --preserve-status --foreground -s INT 2 '{TRANSOM}' check {program}");
        sandbox.shell(&line).exits(3).says("the search was interrupted");
    }
}

#[test]
fn a_sampled_schedule_is_shrunk() {
    let flags = "-D threads=8 -D rounds=10 --fault flush-shared-acks --engine pct";
    let check = format!("check '{CASES}/threaded_flush.rma' {flags} --runs 500");
    let report = Sandbox::with("").json(&check, "failed", 1);
    assert!(report["findings"][0]["schedule"].as_str().unwrap().len() < 100, "{report}");
}
