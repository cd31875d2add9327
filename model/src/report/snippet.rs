//! Draws labelled source lines, and keeps the text in them harmless to a terminal.

use super::locate::Position;
use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use std::rc::Rc;

/// Source lines are cut to fit their labels into this many columns.
const WIDTH: usize = 240;

/// Words to put under a place in the source.
pub struct Mark {
    pub position: Position,
    pub text: Option<String>,
    pub primary: bool,
}

/// `text` on one line, with each control character made visible.
pub fn harmless(text: &str) -> String {
    annotate_snippets::normalize_untrusted_str(text).replace('\n', "␊").replace(is_c1, "¿")
}

/// As [`harmless`], but the line breaks stay.
pub fn harmless_lines(text: &str) -> String {
    text.lines().map(harmless).collect::<Vec<_>>().join("\n")
}

/// The control characters that annotate-snippets lets through. Each has as many bytes as `¿`.
fn is_c1(character: char) -> bool {
    character.is_control() && !character.is_ascii()
}

/// A line such as `= help: text`.
pub fn footer(name: &'static str, text: &str) -> Element<'static> {
    Level::NOTE.with_name(name).message(harmless_lines(text)).into()
}

/// The lines that `marks` point at, file by file in the order of first mention.
pub fn excerpts(mut marks: Vec<Mark>) -> Vec<Element<'static>> {
    let mut elements = Vec::new();
    while let Some(first) = marks.first() {
        let file = first.position.file.clone();
        let in_file = marks.extract_if(.., |mark| Rc::ptr_eq(&mark.position.file, &file));
        let (seen, unseen): (Vec<_>, _) = in_file.partition(|mark| mark.position.bytes.is_some());
        elements.extend(excerpt(&seen));
        for Mark { position, text, .. } in unseen {
            let origin = Origin::path(harmless(&file.path)).line(position.line);
            elements.push(origin.char_column(position.column).into());
            elements.extend(text.map(|text| footer("here", &text)));
        }
    }
    elements
}

/// Draws marks that are all in one file, on lines that it has.
fn excerpt(marks: &[Mark]) -> Option<Element<'static>> {
    let file = &marks.first()?.position.file;
    let lines = marks.iter().map(|mark| mark.position.line);
    let (first, last) = (lines.clone().min()?, lines.max()?);
    let (text, offset) = file.lines(first, last);
    let annotations = marks.iter().filter_map(|mark| {
        let kind = if mark.primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        let bytes = mark.position.bytes.as_ref()?;
        let label = mark.text.as_deref().map(harmless);
        Some(kind.span(bytes.start - offset..bytes.end - offset).label(label))
    });
    let snippet = Snippet::source(text.replace(is_c1, "¿")).path(harmless(&file.path));
    Some(snippet.line_start(first).annotations(annotations).into())
}

/// `group` as text that ends with an empty line.
pub fn render(group: Group<'_>, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(WIDTH).render(&[group]) + "\n\n"
}

#[cfg(test)]
mod tests {
    use super::super::locate::Files;
    use super::*;
    use crate::{Site, Source};
    use transom_runtime::backend::SourceSpan;

    fn draw(source: Option<&Source>, site: &Site, text: &str) -> String {
        let position = Files::new(source).locate(site);
        let marks = vec![Mark { position, text: Some(text.to_owned()), primary: true }];
        render(Level::ERROR.primary_title("title").elements(excerpts(marks)), false)
    }

    #[test]
    fn control_characters_become_plain_text() {
        let source = Source { path: "a\n\x1b[2J.rma".into(), text: "put \u{9b}2J \x07\n".into() };
        let text = draw(Some(&source), &Site::Span(SourceSpan { start: 0, end: 3 }), "\r\x1b[0m");
        for shown in ["--> a␊␛[2J.rma:1:1", "1 | put ¿2J ␇", "^^^ ␍␛[0m"] {
            assert!(text.contains(shown), "{text}");
        }
    }

    #[test]
    fn a_rust_file_that_is_missing_is_still_named() {
        let site = Site::Panic(("no/such/file.rs".to_owned(), 12, 5).into());
        let text = draw(None, &site, "rank 1 panics");
        assert!(text.contains("no/such/file.rs:12:5") && text.contains("rank 1 panics"), "{text}");
    }
}
