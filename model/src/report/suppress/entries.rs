//! A suppression file: a line with its version, and then an entry on each line.

use super::{Allowance, names};
use crate::{Diagnostic, Kind, Rule, Site, Source, SourceError};
use glob::{MatchOptions, Pattern};
use std::path::{Component, Path, PathBuf};
use transom_runtime::backend::SourceSpan;

const HEADING: &str = "transom-suppressions";
const VERSION: &str = "1";

/// Matches a finding that has its rule, and a primary place with its file and function.
#[derive(Clone, Debug)]
pub struct Entry {
    pub allowance: Allowance,
    rule: Option<String>,
    file: Option<Pattern>,
    function: Option<Pattern>,
}

/// A message and its help.
type Complaint = (String, String);

pub fn parse(file: &Source) -> Result<Vec<Entry>, Vec<SourceError>> {
    let (mut entries, mut errors, mut has_version, mut end) = (Vec::new(), Vec::new(), false, 0);
    for (number, whole) in (1..).zip(file.text.split_inclusive('\n')) {
        end += whole.len();
        let (start, line) = (end - whole.trim_start().len(), whole.trim());
        let span = Some(SourceSpan { start: start as u32, end: (start + line.len()) as u32 });
        let error = |(message, help): Complaint| SourceError { span, message, help: Some(help) };
        match shlex::split(line) {
            None => errors.push(error(complaint("a quote is not closed", "close it on this line"))),
            Some(words) if words.is_empty() => {}
            Some(words) if !has_version => {
                check_version(&words).map_err(|complaint| vec![error(complaint)])?;
                has_version = true;
            }
            Some(words) => {
                let text = words.join(" ");
                match Entry::new(&words, Allowance { path: file.path.clone(), line: number, text })
                {
                    Ok(entry) => entries.push(entry),
                    Err(complaint) => errors.push(error(complaint)),
                }
            }
        }
    }
    if errors.is_empty() { Ok(entries) } else { Err(errors) }
}

fn complaint(message: impl Into<String>, help: impl Into<String>) -> Complaint {
    (message.into(), help.into())
}

fn check_version(words: &[String]) -> Result<(), Complaint> {
    match words {
        [heading, version] if heading == HEADING && version == VERSION => Ok(()),
        [heading, version] if heading == HEADING => Err(complaint(
            format!("this transom reads suppression files of version {VERSION}, not `{version}`"),
            "use the transom that the file was written for",
        )),
        _ => Err(complaint(
            "a suppression file must start with its version",
            format!("put the line `{HEADING} {VERSION}` before this one"),
        )),
    }
}

impl Entry {
    fn new(words: &[String], allowance: Allowance) -> Result<Entry, Complaint> {
        const FIELDS: &str = "write `rule=NAME`, `file=PATTERN` or `function=PATTERN`, each once";
        let mut entry = Entry { allowance, rule: None, file: None, function: None };
        for word in words {
            let is_repeated = match word.split_once('=') {
                Some((key, "")) => return Err(complaint(format!("`{key}` has no value"), FIELDS)),
                Some(("rule", rule)) => entry.rule.replace(known(rule)?).is_some(),
                Some(("file", text)) => {
                    entry.file.replace(pattern(text.trim_start_matches("./"))?).is_some()
                }
                Some(("function", text)) => entry.function.replace(pattern(text)?).is_some(),
                _ => return Err(complaint(format!("`{word}` is no field of an entry"), FIELDS)),
            };
            if is_repeated {
                return Err(complaint(format!("`{word}` repeats a field"), FIELDS));
            }
        }
        Ok(entry)
    }

    pub fn matches(&self, diagnostic: &Diagnostic, site: &Site, ends: &[PathBuf]) -> bool {
        // Only the innermost function: findings at one line are one finding, whoever the caller.
        let function = match site {
            Site::Code(code) => code.innermost().function.as_deref(),
            _ => None,
        };
        let is_function = |pattern: &Pattern| {
            let bare = function.and_then(|name| name.split('(').next());
            function.into_iter().chain(bare).any(|name| pattern.matches(name))
        };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let is_file = |file: &Pattern| ends.iter().any(|end| file.matches_path_with(end, options));
        self.rule.as_ref().is_none_or(|rule| names(rule, diagnostic))
            && self.file.as_ref().is_none_or(is_file)
            && self.function.as_ref().is_none_or(is_function)
    }
}

fn known(rule: &str) -> Result<String, Complaint> {
    if Rule::named(rule).is_none() && rule.parse::<Kind>().is_err() {
        let message = format!("there is no rule or kind `{rule}`");
        return Err(complaint(message, "`transom explain` lists the rules"));
    }
    Ok(rule.to_owned())
}

fn pattern(text: &str) -> Result<Pattern, Complaint> {
    Pattern::new(text).map_err(|error| {
        let message = format!("`{text}` is no pattern: {}", error.msg);
        complaint(message, "write `[*]`, `[?]` or `[[]` for the character itself")
    })
}

/// The last parts of `path`, which an entry's file matches so that it holds wherever the project lies.
pub fn ends(path: &str) -> Vec<PathBuf> {
    let absolute = std::fs::canonicalize(path).ok();
    let ends = [Some(Path::new(path)), absolute.as_deref()].into_iter().flatten().map(|path| {
        let parts: Vec<_> = path.components().filter(|part| *part != Component::CurDir).collect();
        (0..parts.len()).map(move |first| parts[first..].iter().collect())
    });
    ends.flatten().collect()
}
