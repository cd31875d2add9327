//! What the author of a faulty scenario is told.

use std::fmt::Write;
use transom_scenarios::limits::*;
use transom_scenarios::{CompileError, Scenario};

fn errors(text: &str, definitions: &[(String, i64)], ranks: Option<usize>) -> Vec<CompileError> {
    Scenario::compile("test.rma", text, definitions, ranks).expect_err(text)
}

/// Each one-line text, with its errors beneath it.
fn report(texts: &[&str]) -> String {
    let mut report = String::new();
    for text in texts {
        writeln!(report, "{text}").unwrap();
        for CompileError { span, message, help } in errors(text, &[], None) {
            let span = span.unwrap();
            let width = |start: u32, end: u32| text[start as usize..end as usize].chars().count();
            let margin = " ".repeat(width(0, span.start));
            writeln!(report, "{margin}{} {message}", "^".repeat(width(span.start, span.end)))
                .unwrap();
            help.iter().for_each(|help| writeln!(report, "{margin}help: {help}").unwrap());
        }
        report.push('\n');
    }
    report
}

fn check_snapshot(name: &str, texts: &[&str]) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../snapshots/language");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, report(texts)));
}

#[test]
fn slips_get_the_likely_word() {
    check_snapshot(
        "suggestions",
        &[
            "flsuh w @ 1",
            "Barrier",
            "barrier()",
            "lockall w",
            "parm threads = 2",
            "window w: u46[2]",
            "window w: int[2]",
            "window w: u64[2] dynmic",
            "accumulate w[0] @ 1, summ 1",
            "lock w @ 1 exclusiv",
            "fence w no_precede",
            "transport infiniband",
            "thread_level serialised",
            "if 1 { } esle { }",
            "param threads = 2; buffer b: u8[thread]",
            "let next = rnak + 1",
            "proc step() { }; stpe()",
            "param threads = 2; expect verified with treads = 8",
        ],
    );
}

#[test]
fn syntax_errors_point_at_their_place() {
    check_snapshot(
        "syntax",
        &[
            "put w[0], 1",
            "put w[0] @ 1",
            "get w[0] @ 1, b",
            "compare_and_swap w[0] @ 1, 0, 1 -> b",
            "lock w @ 1",
            "let x = (1 + 2",
            "if 1 { barrier",
            "barrier }",
            "let x = 1 +; barrier",
            "let x = 1.5",
            "let x = 9223372036854775808",
            "let größe = 1",
            "barrier // why",
            "assert x = 1",
            "let start = 0",
            "test w",
            "let x = w[0] @ rank + 1",
            "if 1 { ranks 2 }",
            "window w: u64 shared dynamic",
            "window w over b uninitialised",
            "expect race with",
        ],
    );
}

#[test]
fn misused_names_are_explained() {
    check_snapshot(
        "names",
        &[
            "let n = 0; parallel t in 0..2 { n += 1 }",
            "param n = 1; n = 2",
            "for i in 0..2 { i += 1 }",
            "let x = 1; let x = 2",
            "let x = 1; assert x[0]",
            "buffer b: u8; fence b; critical b { }",
            "window w[2]: u8; fence w; put w[0][0][0] @ 0, 1",
            "window w: u8; flush w[0] @ 1",
            "window w: u8; parallel t in 0..2 { free w }",
            "proc f(w: window) { attach w }",
            "window w: u8; proc f() { fence w }",
            "proc f(a, b: buffer) { }; f(1); f(1, 2); let x = f(1, 2)",
            "proc f() -> int { return }; proc g() { return 1 }; return",
            "while 1 { parallel t in 0..2 { break } }",
            "buffer b: u8; b = &b",
            "ranks 0",
            "ranks rank + 1",
            "ranks 2; ranks 3",
            "param n = ranks",
            "param n = 1 / 0",
            "let n = 2; depth n",
            "expect verified with depth 1",
            "window w[1 << 30]: u8; buffer b: u8[1 << 40]",
        ],
    );
}

#[test]
fn errors_in_the_settings_have_no_place() {
    let [error] = &errors("param threads = 2", &[("thread".into(), 8)], None)[..] else { panic!() };
    assert_eq!((error.span, error.help.as_deref()), (None, Some("did you mean `threads`?")));
    for ranks in [0, usize::MAX] {
        assert!(errors("", &[], Some(ranks))[0].message.contains("from 1 to 4096"));
    }
}

#[test]
fn each_limit_is_reached_and_then_refused() {
    type Text = fn(usize) -> String;
    let limits: [(usize, Text); 7] = [
        (MAX_NESTING, |n| format!("let x = {}1{}", "(".repeat(n), ")".repeat(n))),
        (MAX_NESTING, |n| format!("{}{}", "if 1 {".repeat(n), "}".repeat(n))),
        (MAX_OPERATORS, |n| format!("let x = 1{}", " + 1".repeat(n))),
        (MAX_OPERATORS, |n| format!("let x = {}1", "!".repeat(n))),
        (MAX_OPERATORS, |n| format!("window w: u8 shared; let x = {}0", "w @ ".repeat(n))),
        (MAX_WORD_LENGTH, |n| format!("mutex {}", "m".repeat(n))),
        (MAX_FILE_BYTES, |n| "\n".repeat(n)),
    ];
    for (limit, text) in limits {
        Scenario::compile("test.rma", &text(limit), &[], None).unwrap();
        assert!(errors(&text(limit + 1), &[], None)[0].message.contains(&limit.to_string()));
    }
    assert_eq!(errors(&"fence w\n".repeat(100_000), &[], None).len(), MAX_ERRORS);
}

#[test]
fn long_flat_scenarios_compile() {
    let chain = format!("if 0 {{ }}{}", " else if 1 + 1 { }".repeat(30_000));
    let names: String = (0..50_000).map(|i| format!("let x{i} = {i}\n")).collect();
    for text in [chain, names] {
        assert!(Scenario::compile("test.rma", &text, &[], None).is_ok());
    }
}
