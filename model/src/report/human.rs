//! A report as text for people.

use super::crowd::name_threads;
use super::locate::Files;
use super::snippet::{self, Mark, footer, harmless, harmless_lines};
use super::timeline::numbered_steps;
use super::{Allowance, Report, Suppressed, Verdict};
use crate::finding::Frame;
use crate::{Blame, Finding, Kind, Label, Level, Rule, Severity, Site, Token};
use annotate_snippets::renderer::{AnsiColor, Style};
use rustc_hash::FxHashMap;
use std::fmt;
use transom_runtime::Rank;

/// So many labels under one place are printed in full. The threads of the rest are only named.
const FULL_LABELS: usize = 16;
const SHOWN_STACKS: usize = 4;
const SHOWN_LINES: usize = 10;

impl Report {
    /// The trace if there is one, each finding, and a summary. `replay_command` gives the words
    /// that tell the reader how to replay a schedule.
    pub fn human(&self, colour: bool, replay_command: &dyn Fn(&Token) -> String) -> String {
        let mut files = Files::new(self.source.as_ref());
        let mut text = String::new();
        for finding in &self.findings {
            text += &numbered_steps(&self.trace, &finding.diagnostic, &mut files);
            text += &self.finding(finding, &mut files, colour, replay_command);
        }
        for Allowance { path, line, text: words } in &self.unused {
            let style = if colour { AnsiColor::Yellow.on_default().bold() } else { Style::new() };
            let unused = harmless(&format!("{path}:{line}: `{words}` matches no finding"));
            text += &format!("{style}warning{style:#}: unused suppression at {unused}\n");
        }
        text += &self.summary(colour);
        for Suppressed { finding: Finding { diagnostic, .. }, by } in &self.suppressed {
            let places = diagnostic.labels.iter().filter(|label| label.primary);
            let places = places.map(|label| files.locate(&label.place.site).to_string());
            let (rule, places) = (diagnostic.rule, places.collect::<Vec<_>>().join(" and "));
            let line = format!("{rule} at {places}, by {}:{}", by.path, by.line);
            text += &format!("  suppressed: {}\n", harmless(&line));
        }
        text
    }

    fn finding(
        &self,
        Finding { diagnostic, schedule, output }: &Finding,
        files: &mut Files,
        colour: bool,
        replay_command: &dyn Fn(&Token) -> String,
    ) -> String {
        // In any other case the runtime is not a suspect.
        let either_could_be_at_fault = self.level == Level::Runtime
            || matches!(diagnostic.kind, Kind::Deadlock | Kind::Livelock);
        let blame = either_could_be_at_fault.then_some(match diagnostic.blame {
            Blame::Program => "the program is at fault, not the runtime",
            Blame::Runtime => "the runtime is at fault, not the program",
        });
        let notes = diagnostic.notes.iter().map(String::as_str).chain(blame);
        let rule = match Rule::named(diagnostic.rule).and_then(|rule| rule.section) {
            Some(section) => format!("{} ({section})", diagnostic.rule),
            None => diagnostic.rule.to_owned(),
        };
        let group = annotate_snippets::Level::ERROR
            .primary_title(harmless_lines(&diagnostic.message))
            .id(diagnostic.kind.to_string())
            .elements(snippet::excerpts(marks(&diagnostic.labels, files)))
            .element(footer("rule", &rule))
            .elements(stacks(&diagnostic.labels).iter().map(|stack| footer("stack", stack)))
            .elements(printed(output).iter().map(|text| footer("output", text)))
            .elements(notes.map(|note| footer("note", note)))
            .elements(diagnostic.help.iter().map(|help| footer("help", help)))
            .element(footer("replay", &harmless(&replay_command(schedule))));
        snippet::render(group, colour)
    }

    fn summary(&self, colour: bool) -> String {
        if matches!(self.verdict, Verdict::Refused | Verdict::Internal) {
            let lines = self.reasons.iter().map(|reason| self.verdict.line(reason, colour));
            return lines.collect();
        }
        let errors = Some(self.findings.len()).filter(|&count| count > 0);
        let findings = errors.into_iter().map(|count| counted(count, Severity::Error) + ", ");
        let suppressed = Some(self.suppressed.len()).filter(|&count| count > 0);
        let facts = format!(
            "{}{} level{}, {}, {} in {:.2} s",
            findings.chain(suppressed.map(|n| format!("{n} suppressed, "))).collect::<String>(),
            self.level,
            self.transport.map(|transport| format!(" on {transport}")).unwrap_or_default(),
            counted(self.ranks, "rank"),
            counted(self.executions as usize, "execution"),
            self.elapsed.as_secs_f64(),
        );
        let mut text = self.verdict.line(&facts, colour);
        for reason in &self.reasons {
            text += &format!("  limit: {}\n", harmless(reason));
        }
        if matches!(self.verdict, Verdict::Verified | Verdict::Bounded) {
            text.extend(self.assumptions.iter().map(|assumed| format!("  assumes: {assumed}\n")));
        }
        text
    }
}

/// The report without colour. The replay line gives only the token.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.human(false, &Token::to_string).trim_end())
    }
}

impl Verdict {
    /// The line `verdict: text`.
    pub(super) fn line(self, text: &str, colour: bool) -> String {
        let hue = match self {
            Verdict::Verified | Verdict::Bounded => AnsiColor::Green,
            Verdict::Inconclusive => AnsiColor::Yellow,
            Verdict::Failed | Verdict::Refused | Verdict::Internal => AnsiColor::BrightRed,
        };
        let style = if colour { hue.on_default().bold() } else { Style::new() };
        format!("{style}{self}{style:#}: {}\n", harmless_lines(text))
    }
}

/// `count` with its noun, as in "1 rank" and "2 ranks".
pub(super) fn counted(count: usize, noun: impl fmt::Display) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// For each of the first labels in a function that another has called: the calls that led there.
fn stacks(labels: &[Label]) -> Vec<String> {
    let stack = |label: &Label| {
        let Site::Code(code) = &label.place.site else { return None };
        let frames = code.frames().iter().map(|Frame { function, path, line, .. }| {
            format!("\n  {} at {path}:{line}", function.as_deref().unwrap_or("?"))
        });
        (frames.len() > 1).then(|| format!("{}{}", label.place, frames.collect::<String>()))
    };
    let stacks = labels.iter().filter(|label| label.primary).filter_map(stack);
    let mut stacks: Vec<_> = stacks.take(SHOWN_STACKS).collect();
    stacks.dedup();
    stacks
}

/// The last lines that each of the first ranks has printed.
fn printed(output: &[(Rank, String)]) -> Vec<String> {
    let last_lines = |(rank, text): &(Rank, String)| {
        let skipped = text.lines().count().saturating_sub(SHOWN_LINES);
        let after = if skipped > 0 {
            format!(", after {}", counted(skipped, "line"))
        } else {
            String::new()
        };
        let lines = text.lines().skip(skipped).map(|line| format!("\n  {line}"));
        format!("{rank}{after}{}", lines.collect::<String>())
    };
    output.iter().take(FULL_LABELS).map(last_lines).collect()
}

fn marks(labels: &[Label], files: &mut Files) -> Vec<Mark> {
    let mut by_site = FxHashMap::<&Site, Vec<&Label>>::default();
    for label in labels {
        by_site.entry(&label.place.site).or_default().push(label);
    }
    let mut marks = Vec::new();
    for site in labels.iter().map(|label| &label.place.site) {
        let Some(here) = by_site.remove(site) else { continue };
        let (full, rest) = here.split_at(here.len().min(FULL_LABELS));
        let mut mark = |text, primary| {
            marks.push(Mark { position: files.locate(site), text: Some(text), primary });
        };
        full.iter().for_each(|label| mark(label.text.clone(), label.primary));
        if let Some(next) = rest.first() {
            let threads = name_threads(rest.iter().map(|label| &label.place));
            mark(format!("and {} more here: {threads}", rest.len()), next.primary);
        }
    }
    marks
}
