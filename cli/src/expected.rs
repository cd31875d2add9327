//! What an `expect` line asks for, and whether an answer gives it.

use crate::answer::Answer;
use crate::choices::{Choices, unknown};
use std::collections::BTreeSet;
use strum::VariantNames;
use transom_model::{Kind, Site, SourceError, Verdict};
use transom_scenarios::Expectation;

/// The comment on a line that a finding must point at.
const MARKER: &str = "# <- here";
/// `internal` is missing, since nobody should come to rely on it.
const VERDICTS: [&str; 5] = ["verified", "bounded", "failed", "refused", "inconclusive"];

/// An `expect` line with its words understood.
pub struct Expected {
    pub line: Expectation,
    pub choices: Choices,
    outcome: Outcome,
}

enum Outcome {
    Verdict(Verdict),
    Finding(Kind),
}

impl Expected {
    pub fn new(line: &Expectation) -> Result<Expected, SourceError> {
        let word = &line.outcome;
        let outcome = match (word.text.parse(), word.text.parse()) {
            (Ok(kind), _) => Outcome::Finding(kind),
            (_, Ok(verdict)) if VERDICTS.contains(&&*word.text) => Outcome::Verdict(verdict),
            _ => return Err(unknown(word, "outcome", &[&VERDICTS, Kind::VARIANTS].concat())),
        };
        if let (Outcome::Verdict(verdict), Some(rule)) = (&outcome, &line.rule) {
            let message = format!("a rule follows a kind of finding, but `{verdict}` is a verdict");
            return Err(SourceError { span: Some(rule.span), message, help: None });
        }
        Ok(Expected { line: line.clone(), choices: Choices::of_expectation(line)?, outcome })
    }

    /// How `answer`, for the scenario with this `text`, falls short, if it does.
    pub fn shortfall(&self, answer: &Answer, text: &str) -> Option<String> {
        match self.outcome {
            Outcome::Verdict(verdict) if verdict == answer.verdict() => None,
            Outcome::Verdict(_) => Some(format!("the verdict is `{}`", answer.verdict())),
            Outcome::Finding(kind) => self.missing_finding(kind, answer, text),
        }
    }

    fn missing_finding(&self, kind: Kind, answer: &Answer, text: &str) -> Option<String> {
        let findings = match answer {
            Answer::Report(report) => &report.findings[..],
            Answer::Refusal(_) => &[],
        };
        let found = findings.iter().map(|one| &one.diagnostic).filter(|one| one.kind == kind);
        if found.clone().next().is_none() {
            return Some(format!("no finding is of the kind `{kind}`"));
        }
        if let Some(rule) = &self.line.rule
            && found.clone().all(|one| one.rule != rule.text)
        {
            return Some(format!("no `{kind}` finding has the rule `{}`", rule.text));
        }
        let starts = found.flat_map(|one| &one.labels).filter_map(|label| match label.place.site {
            Site::Span(span) => Some(span.start as usize),
            _ => None,
        });
        let line = unvisited_marker(text, &starts.collect())?;
        Some(format!("no `{kind}` finding points at line {line}"))
    }
}

/// The number of the first marked line that holds none of the `offsets`.
fn unvisited_marker(text: &str, offsets: &BTreeSet<usize>) -> Option<usize> {
    let mut end = 0;
    let index = text.split_inclusive('\n').position(|line| {
        end += line.len();
        // A line that is all comment may speak of the marker.
        let marked = line.contains(MARKER) && !line.trim_start().starts_with('#');
        marked && offsets.range(end - line.len()..end).next().is_none()
    });
    index.map(|index| index + 1)
}
