//! Slots, and the values that a header ends up with.

use crate::program::{Expr, StatementKind, Variable};
use crate::{Scenario, Word};
use transom_runtime::{ThreadLevel, Transport};

fn compile(text: &str, definitions: &[(&str, i64)], ranks: Option<usize>) -> Scenario {
    let definitions: Vec<_> = definitions.iter().map(|&(name, v)| (name.into(), v)).collect();
    Scenario::compile("test.rma", &Scenario::normalise(text), &definitions, ranks).unwrap()
}

fn text(word: &Option<Word>) -> Option<&str> {
    word.as_ref().map(|word| word.text.as_str())
}

#[test]
fn a_block_gives_back_its_slots_and_its_names() {
    let scenario = compile("let a = 0; { let b = 1; let a = 2 }; let c = 3; c = a", &[], None);
    let last = &scenario.program.main.statements[3].kind;
    assert!(matches!(last, StatementKind::Assign(Variable(1), None, Expr::Variable(Variable(0)))));
}

#[test]
fn ranks_come_from_the_caller_then_the_header_then_the_default() {
    let text = "param side = 2\nparam cells = side * side\nranks cells + 1";
    assert_eq!(compile("", &[], None).ranks(), 2);
    assert_eq!(compile(text, &[], None).ranks(), 5);
    assert_eq!(compile(text, &[("side", 9), ("side", 3)], None).ranks(), 10);
    assert_eq!(compile(text, &[("side", 1000)], Some(3)).ranks(), 3);
}

#[test]
fn settings_and_expectations_reach_the_header() {
    let line = "expect thread-level not-main-thread with fault weak-wait, depth = 2 * 4, ranks 3";
    let source = format!(
        "param depth = 2; depth depth; total_depth depth * ranks; transport ib; engine dpor
         thread_level funneled; barrier; expect verified; {line} # why"
    );
    let scenario = compile(&source, &[], None);
    let header = scenario.header();
    assert_eq!((header.depth.unwrap().get(), header.total_depth.unwrap().get()), (2, 4));
    assert_eq!(
        (header.transport, header.thread_level),
        (Some(Transport::Ib), ThreadLevel::Funneled)
    );
    assert_eq!((text(&header.engine), text(&header.level)), (Some("dpor"), None));

    let expected = &header.expectations[1];
    assert_eq!(expected.outcome.text, "thread-level");
    assert_eq!(text(&expected.rule), Some("not-main-thread"));
    assert_eq!(text(&expected.fault), Some("weak-wait"));
    assert_eq!((&expected.definitions[..], expected.ranks), (&[("depth".into(), 8)][..], Some(3)));
    assert_eq!(scenario.excerpt(expected.span), line);
}

#[test]
fn untidy_text_reads_like_clean_text() {
    let scenario = compile("\u{feff}# größe → 😀\r\n\tranks\t3\r\n\r\n\tbarrier", &[], None);
    let site = scenario.program.main.statements[0].site;
    assert_eq!(scenario.ranks(), 3);
    assert_eq!(
        (scenario.excerpt(site), scenario.place(site).as_str()),
        ("barrier", "test.rma:4:2")
    );
}
