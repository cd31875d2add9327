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
