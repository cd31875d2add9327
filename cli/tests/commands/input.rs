//! Files that are odd, broken or no scenario at all.

use crate::sandbox::{RACE, Sandbox, places};
use serde_json::json;
use transom_scenarios::limits::MAX_FILE_BYTES;

#[test]
fn a_file_from_another_editor_has_the_same_lines() {
    let text = RACE.trim_end().replace("    ", "\t").replace('\n', "\r\n");
    let sandbox = Sandbox::with("");
    sandbox.write("été 2/l'écart.rma", format!("\u{feff}{text}"));
    let check = r#"check "été 2/l'écart.rma""#;
    let report = sandbox.json(check, "failed", 1);
    assert_eq!(places(&report), [(6, 0), (10, 1)]);
    assert_eq!(report["findings"][0]["locations"][0]["file"], "été 2/l'écart.rma");
    let outcome = sandbox.transom(check).says(" 6 |     put w[0] @ 1, 7  # <- here\n");
    outcome.says("--> été 2/l'écart.rma:");
}

#[test]
fn a_carriage_return_alone_ends_a_comment() {
    let sandbox = Sandbox::with(format!("# a race\n{RACE}").replace('\n', "\r"));
    assert_eq!(places(&sandbox.json("check a.rma", "failed", 1)), [(7, 0), (11, 1)]);
}

#[test]
fn a_compile_error_has_its_place_and_the_likely_word() {
    let sandbox = Sandbox::with("window slots: u64[1]\n# é\nfence slost\n");
    let error = &sandbox.json("check a.rma", "refused", 2)["errors"][0];
    assert_eq!(error["locations"], json!([{ "file": "a.rma", "line": 3, "column": 7 }]));
    assert!(error["help"].as_str().unwrap().contains("slots"), "{error}");
    for command in ["check a.rma", "run a.rma"] {
        let outcome = sandbox.transom(command).exits(2).complains("3 | fence slost");
        outcome.complains("= help: ").complains("refused: 1 error in a.rma");
    }
}

#[test]
fn the_words_of_a_header_are_validated() {
    for (header, message, help) in [
        ("level runtme", "there is no level `runtme`", "did you mean `runtime`?"),
        ("engine fast", "there is no engine `fast`", "use one of: auto, dpor"),
        ("expect dedlock", "there is no outcome `dedlock`", "did you mean `deadlock`?"),
        ("expect race with fault weak-wiat", "there is no fault", "did you mean `weak-wait`?"),
        ("level program\nengine loom", "needs the level `runtime`", "1 | level program"),
        ("transport shm\nfault stall-without-progress", "needs the transport `ib`", "2 | fault"),
    ] {
        let sandbox = Sandbox::with(format!("{header}\nbarrier\n"));
        sandbox.refuses("check a.rma", message);
        sandbox.transom("check a.rma").complains(help);
    }
}

#[test]
fn what_is_no_scenario_is_refused() {
    let sandbox = Sandbox::with(b"barrier\n# \xff\n");
    sandbox.write("folder.rma/inside.rma", "");
    sandbox.write("notes.txt", "barrier");
    sandbox.write("huge.rma", "\n".repeat(MAX_FILE_BYTES + 1));
    std::os::unix::fs::symlink("/dev/null", sandbox.path().join("device.rma")).unwrap();
    for (file, words) in [
        ("a.rma", "line 2 is not valid UTF-8"),
        ("missing.rma", "cannot read missing.rma: No such file"),
        ("folder.rma", "is a folder"),
        ("notes.txt", "does not end in `.rma`"),
        ("huge.rma", "larger than 1 MiB"),
        ("device.rma", "not a regular file"),
    ] {
        sandbox.refuses(&format!("check {file}"), words);
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let sandbox = Sandbox::with("");
    let text = RACE.replace("# <- here", "# \x1b[2J \u{9b}2J \x07");
    sandbox.write("\x1b[2J.rma", format!("expect verified\n{text}"));
    for command in ["check '\x1b[2J.rma'", "test .", "check '\x1b[2J.c'"] {
        let outcome = sandbox.transom(command);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains("␛[2J."), "{printed}");
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
    }
}

#[test]
fn a_file_at_the_size_limit_is_checked() {
    Sandbox::with("#".repeat(MAX_FILE_BYTES)).json("check a.rma", "verified", 0);
}

#[test]
fn the_extension_may_be_in_upper_case() {
    let sandbox = Sandbox::with("");
    sandbox.write("old/B.RMA", "expect verified\nbarrier\n");
    sandbox.json("check old/B.RMA", "verified", 0);
    sandbox.transom("run old/B.RMA").exits(0);
    sandbox.transom("test old").exits(0).says("1 passed");
}
