//! `transom test`.

use crate::sandbox::{DEADLOCK, RACE, Sandbox};

fn suite() -> Sandbox {
    let sandbox = Sandbox::with(format!("expect race\nexpect verified with flushed = 1\n{RACE}"));
    sandbox.write("deep/er/b.rma", format!("expect failed with ranks 3\n{DEADLOCK}"));
    sandbox.write("c.rma", "expect verified with level runtime\nbarrier\n");
    sandbox.write("deep/notes.txt", "no scenario");
    sandbox
}

#[test]
fn every_expectation_in_a_folder_is_run_in_order() {
    let expected = "\
ok    ./a.rma: expect race
ok    ./a.rma: expect verified with flushed = 1
ok    ./c.rma: expect verified with level runtime
ok    ./deep/er/b.rma: expect failed with ranks 3
4 passed, 0 failed
";
    for command in ["test .", "test . --jobs 1", "test ./deep . ./c.rma --jobs 9"] {
        assert_eq!(suite().transom(command).exits(0).stdout, expected);
    }
}

#[test]
fn shards_share_out_the_files() {
    let sandbox = suite();
    sandbox.transom("test . --shard 1/2").exits(0).says("b.rma").says("3 passed");
    sandbox.transom("test . --shard 2/2").exits(0).says("c.rma").says("1 passed");
    sandbox.transom("test . --shard 5/5").exits(0).says("0 passed");
}

#[test]
fn each_way_to_fall_short_is_named() {
    let wrong_line = RACE.replace("barrier", "barrier\nlet x = 1  # <- here");
    for (text, shortfall, report) in [
        (format!("expect verified\n{RACE}"), "the verdict is `failed`", "error[race]"),
        (format!("expect deadlock\n{RACE}"), "no finding is of the kind `deadlock`", "error[race]"),
        (format!("expect race other\n{RACE}"), "has the rule `other`", "= rule: "),
        (format!("expect race\n{wrong_line}"), "no `race` finding points at line 11", "= replay: "),
        ("expect race\nbarrier\n".to_owned(), "no finding is of the kind", "verified: "),
        ("expect verified\nbarier\n".to_owned(), "it cannot be checked", "2 | barier"),
        ("barrier\n".to_owned(), "it has no `expect` line", "FAIL  a.rma"),
    ] {
        let outcome = Sandbox::with(text).transom("test a.rma").exits(1);
        let outcome = outcome.says(shortfall).says(report);
        assert!(outcome.stdout.ends_with("\n0 passed, 1 failed\n"), "{}", outcome.stdout);
    }
}

#[test]
fn a_rule_can_be_expected() {
    let sandbox = Sandbox::with("expect epoch no-epoch\nwindow w: u8[1]\nput w[0] @ 0, 1\n");
    sandbox.transom("test a.rma").exits(0).says("1 passed, 0 failed");
}

#[test]
fn nothing_to_test_is_no_success() {
    let sandbox = suite();
    sandbox.write("empty/notes.txt", "");
    sandbox.transom("test empty").exits(1).complains("no `.rma` file");
    sandbox.transom("test . missing").exits(2).complains("cannot read missing");
    sandbox.transom("test deep/notes.txt").exits(2).complains("is not a scenario");
}
