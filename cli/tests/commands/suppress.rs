//! Suppression files, `allow` comments, and `--require`.

use crate::sandbox::{DEADLOCK, RACE, SHIFT, Sandbox};

const HEADING: &str = "transom-suppressions 1\n";

fn with_entries(sandbox: Sandbox, entries: &str) -> Sandbox {
    sandbox.write("known", format!("{HEADING}{entries}"));
    sandbox
}

#[test]
fn a_suppressed_finding_leaves_the_check_bounded() {
    let sandbox = with_entries(Sandbox::with(RACE), "rule=window-access file=*.rma\n");
    let report = sandbox.json("check a.rma --suppress known", "bounded", 0);
    assert_eq!(report["suppressed"][0]["by"]["line"], 2);
    assert!(report["reasons"][0].as_str().unwrap().contains("suppressed"));
    let outcome = sandbox.transom("check a.rma --suppress known --require verified").exits(3);
    let outcome = outcome.says("bounded: 1 suppressed").complains("--require verified");
    outcome.says("suppressed: window-access at a.rma:6 and a.rma:10, by known:2");
    sandbox.transom("check a.rma --require verified").exits(1);
    sandbox.transom("check a.rma --require verified -D flushed").exits(0);
}

#[test]
fn every_field_must_match_and_the_rest_are_reported() {
    let entries = "rule=operations\nrule=race file=b.c\nfile=a.c function=other\nfile=c\n";
    let sandbox = with_entries(Sandbox::with_c(SHIFT), entries);
    let report = sandbox.json("check a.c --suppress known", "failed", 1);
    assert_eq!(report["unused_suppressions"].as_array().unwrap().len(), 4);
    sandbox.write("more", format!("{HEADING}rule=race file=a.c function=ma*\n"));
    let outcome = sandbox.transom("check ./a.c --suppress known --suppress more").exits(0);
    let outcome = outcome.says("unused suppression at known:2: `rule=operations` matches no");
    assert!(!outcome.stdout.contains("unused suppression at more"));
}

#[test]
fn a_suppressed_race_hides_no_assertion() {
    let sandbox = with_entries(Sandbox::with(format!("{RACE}assert rank == 0\n")), "rule=race");
    assert_eq!(sandbox.json("check a.rma", "failed", 1)["findings"][0]["kind"], "race");
    let report = sandbox.json("check a.rma --suppress known", "failed", 1);
    assert_eq!(report["findings"][0]["kind"], "assertion");
    let token = report["findings"][0]["schedule"].as_str().unwrap();
    sandbox.json(&format!("replay a.rma --schedule {token}"), "failed", 1);
}

#[test]
fn a_suppressed_race_does_not_shorten_the_search() {
    let tickets = "window t: u64[1]\nbuffer b: u64\nlock_all t\nfetch_and_op t[0] @ 0, sum 1 -> b\n\
                   unlock_all t\nlet work = b\nfor i in 0..8000 { work += i }\n";
    let sandbox = with_entries(Sandbox::with(format!("{RACE}{tickets}")), "rule=race");
    let executions = |options, verdict, status| {
        sandbox.json(&format!("check a.rma -n 4 --engine dpor {options}"), verdict, status)
            ["executions"]
            .as_u64()
    };
    let whole = executions("-D flushed", "verified", 0);
    assert!(executions("", "failed", 1) < whole);
    assert_eq!(executions("--suppress known", "bounded", 0), whole);
}

#[test]
fn what_stops_a_thread_is_not_suppressed() {
    for scenario in [DEADLOCK, "assert rank == 0\n", "window w: u64[1]\nput w[0] @ 0, 1\n"] {
        let sandbox = with_entries(Sandbox::with(scenario), "file=a.rma");
        let outcome = sandbox.transom("check a.rma --suppress known").exits(1);
        assert!(!outcome.says("known:2 cannot suppress this").stdout.contains("unused"));
    }
}

#[test]
fn a_comment_allows_its_rule_on_its_line() {
    let beside = RACE.replacen("# <- here", "# transom: allow(window-access)", 1);
    let above = RACE.replace("if rank == 1", "# transom: allow(race) it is a hint\nif rank == 1");
    for scenario in [beside, above] {
        let sandbox = Sandbox::with(format!("expect bounded\n{scenario}"));
        sandbox.json("check a.rma", "bounded", 0);
        sandbox.transom("test a.rma").exits(0);
        sandbox.transom("check a.rma -D flushed").exits(0).says("unused suppression at a.rma");
    }
    let elsewhere = RACE.replace("barrier", "barrier # transom: allow(race)");
    Sandbox::with(elsewhere).json("check a.rma", "failed", 1);
    let sandbox = Sandbox::with_c(SHIFT.replacen("// <- here", "/* transom: allow(race) */", 1));
    let report = sandbox.json("check ./a.c", "bounded", 0);
    assert_eq!(report["unused_suppressions"], serde_json::json!([]));
}

#[test]
fn an_untidy_file_reads_like_a_clean_one() {
    let sandbox = Sandbox::with(RACE);
    let file =
        "\u{feff}# Known\r\n\r\ntransom-suppressions\t1\r\n\trule=race\tfile='a.rma' # why\r\n";
    sandbox.write("known", file);
    let report = sandbox.json("check a.rma --suppress known", "bounded", 0);
    assert_eq!(report["suppressed"][0]["by"]["line"], 4);
}

#[test]
fn a_bad_file_is_refused() {
    for (entry, words) in [
        ("race", "`race` is no field"),
        ("rule=", "`rule` has no value"),
        ("rule=rcae", "there is no rule or kind `rcae`"),
        ("file=a file=b", "repeats a field"),
        ("file=[a", "is no pattern"),
        ("file='a", "a quote is not closed"),
    ] {
        let sandbox = with_entries(Sandbox::with(RACE), entry);
        sandbox.refuses("check a.rma --suppress known", words);
        sandbox.transom("check a.rma --suppress known").complains("known:2:1");
    }
    let sandbox = Sandbox::with(RACE);
    sandbox.refuses("check a.rma --suppress known", "cannot read known");
    sandbox.write("known", "rule=race");
    sandbox.refuses("check a.rma --suppress known", "must start with its version");
    sandbox.refuses("check a.rma --suppress known --output known", "it is the input");
    sandbox.write("known", "transom-suppressions 2");
    sandbox.refuses("check a.rma --suppress known", "version 1, not `2`");
}
