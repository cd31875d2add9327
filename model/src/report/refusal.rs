//! Errors in a front end's source, in the same two formats as a report.

use super::human::counted;
use super::locate::Files;
use super::snippet::{self, Mark, footer, harmless, harmless_lines};
use super::{Report, Verdict, json};
use crate::Source;
use annotate_snippets::Level;
use serde_json::{Value, json};
use transom_runtime::backend::SourceSpan;

/// Something in a source text that keeps it from being checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceError {
    /// Where, unless it concerns the whole text.
    pub span: Option<SourceSpan>,
    /// One sentence.
    pub message: String,
    /// What would mend it.
    pub help: Option<String>,
}

/// A source text that is [`Verdict::Refused`] for its errors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The text.
    pub source: Source,
    /// What is wrong with it.
    pub errors: Vec<SourceError>,
}

impl Refusal {
    /// Each error at its place, and a summary.
    pub fn human(&self, colour: bool) -> String {
        let files = Files::new(Some(&self.source));
        let errors = self.errors.iter().map(|error| {
            let position = error.span.map(|span| files.locate_span(span));
            let mark = position.map(|position| Mark { position, text: None, primary: true });
            let group = Level::ERROR
                .primary_title(harmless_lines(&error.message))
                .elements(snippet::excerpts(mark.into_iter().collect()))
                .elements(error.help.iter().map(|help| footer("help", help)));
            snippet::render(group, colour)
        });
        let (path, count) = (harmless(&self.source.path), counted(self.errors.len(), "error"));
        errors.collect::<String>() + &Verdict::Refused.line(&format!("{count} in {path}"), colour)
    }

    /// The object of a refused [`Report`], with the errors in `errors`.
    pub fn json(&self) -> Value {
        let files = Files::new(Some(&self.source));
        let errors = self.errors.iter().map(|SourceError { span, message, help }| {
            let locations = span.iter().map(|&span| json::position(&files.locate_span(span)));
            json!({ "message": message, "help": help, "locations": locations.collect::<Value>() })
        });
        let reasons = self.errors.iter().map(|error| error.message.clone()).collect();
        let mut object = Report::unchecked(Verdict::Refused, reasons).json();
        object["errors"] = errors.collect();
        object
    }
}
