//! `transom replay`, always in another process than the one that made the token.

use crate::sandbox::{CASES, DEADLOCK, RACE, Sandbox};
use serde_json::Value;

fn token(report: &Value) -> &str {
    report["findings"][0]["schedule"].as_str().unwrap()
}

#[test]
fn a_token_gives_the_same_finding_with_its_steps() {
    let sandbox = Sandbox::with(DEADLOCK);
    let pscw = format!("'{CASES}/pscw_windows.rma'");
    for (file, flags) in [("a.rma", "-n 3"), (&pscw, "-D threads=3 --fault pscw-crossed-windows")] {
        let found = sandbox.json(&format!("check {file} {flags}"), "failed", 1);
        let replay = format!("replay {file} --schedule {}", token(&found));
        let replayed = sandbox.json(&replay, "failed", 1);
        assert_eq!(replayed["findings"][0], found["findings"][0]);
        assert_eq!(replayed["ranks"], found["ranks"]);
        assert!(found.get("trace").is_none());
        let first = &replayed["trace"][0];
        assert!(first["line"].is_u64() && first["rank"].is_u64() && first["text"].is_string());
    }
}

#[test]
fn the_printed_command_works_when_pasted() {
    let sandbox = Sandbox::with("");
    sandbox.write("-l'été $HOME *.rma", RACE);
    let found = sandbox.transom(r#"check -- "-l'été $HOME *.rma""#).exits(1).stdout;
    let (_, command) = found.lines().find_map(|line| line.split_once("= replay: ")).unwrap();
    let replayed = sandbox.shell(command).exits(1).says(found.lines().next().unwrap());
    assert!(replayed.stdout.trim_start().starts_with("1. rank "), "{}", replayed.stdout);
}

#[test]
fn a_token_can_come_from_a_file() {
    let sandbox = Sandbox::with(RACE);
    sandbox.write("token", format!("{}\r\n", token(&sandbox.json("check a.rma", "failed", 1))));
    sandbox.json("replay a.rma --schedule @token", "failed", 1);
    sandbox.refuses("replay a.rma --schedule @missing", "cannot read missing");
}

#[test]
fn a_stale_token_is_refused() {
    let sandbox = Sandbox::with(RACE);
    let found = sandbox.json("check a.rma", "failed", 1);
    sandbox.write("a.rma", RACE.replace(", 7", ", 8"));
    sandbox.json(&format!("replay a.rma --schedule {}", token(&found)), "refused", 2);
}

#[test]
fn a_mangled_token_is_refused() {
    let sandbox = Sandbox::with(RACE);
    let found = sandbox.json("check a.rma", "failed", 1);
    let token = token(&found);
    let (front, back) = token.split_at(token.len() / 2);
    for mangled in ["''", "-x", "é", front, back, &token.repeat(2), &format!("{back}{front}")] {
        sandbox.json(&format!("replay a.rma --schedule {mangled}"), "refused", 2);
    }
}
