//! The shape of the tree, and the spans that findings show.

use super::tree::{Data, Expr, ExprKind, File, StatementKind};
use super::{parse, tokens};

fn with_tree<T>(text: &str, inspect: impl FnOnce(&File) -> T) -> T {
    inspect(&parse(&tokens(text).unwrap()).unwrap())
}

/// The expression `text`, with each operator in brackets.
fn bracketed(text: &str) -> String {
    fn show(expr: &Expr, text: &str) -> String {
        match &*expr.kind {
            ExprKind::Binary(operator, left, right) => {
                format!("<{} {operator} {}>", show(left, text), show(right, text))
            }
            _ => text[expr.span.start as usize..expr.span.end as usize].into(),
        }
    }
    let text = format!("assert {text}");
    with_tree(&text, |file| match &file.main.statements[0].kind {
        StatementKind::Assert(condition) => show(condition, &text),
        other => panic!("{other:?}"),
    })
}

/// The text of each top-level statement's span.
fn sites(text: &str) -> Vec<&str> {
    let spans: Vec<_> =
        with_tree(text, |file| file.main.statements.iter().map(|s| s.span).collect());
    spans.iter().map(|span| &text[span.start as usize..span.end as usize]).collect()
}

#[test]
fn operators_bind_as_in_c() {
    assert_eq!(bracketed("a - b - c"), "<<a - b> - c>");
    assert_eq!(bracketed("a + b * -c % d"), "<a + <<b * -c> % d>>");
    assert_eq!(bracketed("(a + b) * c"), "<<a + b> * c>");
    assert_eq!(bracketed("a || b && c | d ^ e & f"), "<a || <b && <c | <d ^ <e & f>>>>>");
    assert_eq!(bracketed("a == b < c << d + e"), "<a == <b < <c << <d + e>>>>");
    assert_eq!(bracketed("!test w && w[0] @ 1 == 2"), "<!test w && <w[0] @ 1 == 2>>");
}

#[test]
fn a_site_is_the_statement_or_its_head() {
    let text =
        "put w[0] @ 1,\n  7  # late\nparallel t in 0..2 { barrier }; critical m {\n}\nsync w";
    let expected = ["put w[0] @ 1,\n  7", "parallel t in 0..2", "critical m", "sync w"];
    assert_eq!(sites(text), expected);
}

#[test]
fn else_may_start_a_line() {
    assert_eq!(sites("if a { }\n\nelse if b { }\nelse { }\nbarrier"), ["if a", "barrier"]);
}

#[test]
fn a_setting_word_can_be_a_variable() {
    with_tree("depth depth\ndepth = 1\nlevel += 2\nlevel runtime", |file| {
        assert_eq!((file.settings.len(), file.main.statements.len()), (2, 2));
    });
}

#[test]
fn only_an_ampersand_reads_in_place() {
    with_tree("send &b to 1; send a &b to 1; send [a, b,] to 1", |file| {
        let data = |index: usize| match &file.main.statements[index].kind {
            StatementKind::Send { data, .. } => data,
            other => panic!("{other:?}"),
        };
        assert!(matches!(data(0), Data::InPlace(_)));
        assert!(matches!(data(1), Data::Expr(_)));
        assert!(matches!(data(2), Data::List(values) if values.len() == 2));
    });
}
