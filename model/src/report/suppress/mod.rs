//! Findings that the user has chosen to live with, by a file of entries or by a comment.
//!
//! The search asks as it goes, so that a suppressed finding neither ends it nor hides another.

mod comments;
mod entries;

use super::locate::Files;
use super::{Refusal, Report};
use crate::{Diagnostic, Filter, Finding, Program, Settings, Source, explore};
use entries::Entry;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// The entries of suppression files, and the comments of sources. `docs/cli.md` gives both forms.
#[derive(Clone, Debug, Default)]
pub struct Suppressions {
    entries: Vec<Entry>,
    /// The comments that are reported if nothing needs them. Those in other files work too.
    comments: Vec<Allowance>,
}

/// An entry or a comment, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Allowance {
    /// The file, as the user or the compiler named it.
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// Its words.
    pub text: String,
}

/// A finding that does not fail the check.
#[derive(Clone, Debug)]
pub struct Suppressed {
    /// What was found.
    pub finding: Finding,
    /// The first of the entries and comments that match it.
    pub by: Allowance,
}

#[derive(Default)]
struct Uses {
    suppressed: Vec<Suppressed>,
    allowances: BTreeSet<Allowance>,
}

impl Suppressions {
    /// Adds the entries of a suppression file.
    pub fn add_file(&mut self, file: &Source) -> Result<(), Refusal> {
        let entries = entries::parse(file);
        self.entries.extend(entries.map_err(|errors| Refusal { source: file.clone(), errors })?);
        Ok(())
    }

    /// Notes the comments in one of the program's sources.
    pub fn add_source(&mut self, source: &Source) {
        for (line, text) in (1..).zip(source.text.lines()) {
            self.comments.extend(comments::on_line(&source.path, line, text).map(|(_, at)| at));
        }
    }

    /// As [`explore`], with [`Report::suppressed`] and [`Report::unused`] filled in.
    pub fn explore(&self, program: &Program, settings: &Settings) -> Report {
        let uses = Arc::new(Mutex::new(Uses::default()));
        let (own, source, shared) = (self.clone(), program.source.clone(), uses.clone());
        let filter = Filter::new(move |finding| {
            let matches = own.matching(&finding.diagnostic, &mut Files::new(source.as_ref()));
            let Some(by) = matches.first().cloned() else { return false };
            let mut uses = shared.lock().unwrap_or_else(PoisonError::into_inner);
            uses.allowances.extend(matches);
            if uses
                .suppressed
                .iter()
                .all(|old| old.finding.schedule.finding != finding.schedule.finding)
            {
                uses.suppressed.push(Suppressed { finding: finding.clone(), by });
            }
            true
        });
        let mut report = explore(program, &Settings { filter: Some(filter), ..settings.clone() });
        let mut uses = std::mem::take(&mut *uses.lock().unwrap_or_else(PoisonError::into_inner));

        let mut files = Files::new(program.source.as_ref());
        for Finding { diagnostic, .. } in &mut report.findings {
            let matches = self.matching(diagnostic, &mut files);
            diagnostic.notes.extend(matches.first().map(|Allowance { path, line, .. }| {
                format!(
                    "{path}:{line} cannot suppress this, since the code after it would go unchecked"
                )
            }));
            uses.allowances.extend(matches);
        }
        let all = self.entries.iter().map(|entry| &entry.allowance).chain(&self.comments);
        let is_unused = |one: &&Allowance| !uses.allowances.iter().any(|used| used.is(one));
        if report.executions > 0 {
            report.unused = all.filter(is_unused).cloned().collect();
        }
        report.suppressed = uses.suppressed;
        report
    }

    fn matching(&self, diagnostic: &Diagnostic, files: &mut Files) -> Vec<Allowance> {
        let mut matches = Vec::new();
        for label in diagnostic.labels.iter().filter(|label| label.primary) {
            let (site, position) = (&label.place.site, files.locate(&label.place.site));
            let comments = comments::at(&position).filter(|(rule, _)| names(rule, diagnostic));
            matches.extend(comments.map(|(_, allowance)| allowance));
            let ends = entries::ends(&position.file.path);
            let entries =
                self.entries.iter().filter(|entry| entry.matches(diagnostic, site, &ends));
            matches.extend(entries.map(|entry| entry.allowance.clone()));
        }
        matches
    }
}

/// Whether `word` is the finding's rule or its kind.
fn names(word: &str, diagnostic: &Diagnostic) -> bool {
    word == diagnostic.rule || word.parse() == Ok(diagnostic.kind)
}

impl Allowance {
    /// A compiler may spell a path in its own way.
    fn is(&self, other: &Allowance) -> bool {
        let real = |path: &str| std::fs::canonicalize(path).unwrap_or(path.into());
        (self.line, &self.text) == (other.line, &other.text)
            && real(&self.path) == real(&other.path)
    }
}
