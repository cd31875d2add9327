//! Why a scenario does not compile, and which word its author probably meant.

use transom_runtime::backend::SourceSpan;

/// A fault in a scenario's text, or in the settings that it was compiled with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    /// The place, if the fault is in the text.
    pub span: Option<SourceSpan>,
    /// What is wrong.
    pub message: String,
    /// What would mend it.
    pub help: Option<String>,
}

impl CompileError {
    pub(crate) fn new(span: impl Into<Option<SourceSpan>>, message: impl Into<String>) -> Self {
        CompileError { span: span.into(), message: message.into(), help: None }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        CompileError { help: Some(help.into()), ..self }
    }

    /// Replaces the help if `word` looks like a slip for one of `known`.
    pub(crate) fn suggesting<'a>(
        self,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match suggest(word, known) {
            Some(likely) => self.help(format!("did you mean `{likely}`?")),
            None => self,
        }
    }

    /// Helps with the likely one of `choices`, or else with all of them.
    pub(crate) fn choosing(self, word: &str, choices: &[&str]) -> Self {
        self.help(format!("choose from `{}`", choices.join("`, `")))
            .suggesting(word, choices.iter().copied())
    }
}

impl std::fmt::Display for CompileError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for CompileError {}

/// The word of `known` that `word` is most likely a slip for, if any is close.
///
/// ```
/// use transom_scenarios::suggest;
///
/// assert_eq!(suggest("flsuh", ["fence", "flush"]), Some("flush"));
/// assert_eq!(suggest("print", ["fence", "flush"]), None);
/// ```
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    // One slip in three characters. Any two short names would otherwise pass for each other.
    let tolerance = (word.chars().count() + 1) / 3;
    known
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        // Among equals, a swap of two characters is likelier than a wrong one.
        .min_by_key(|&(distance, candidate)| {
            (distance, word.chars().filter(|&c| !candidate.contains(c)).count(), candidate)
        })
        .map(|(_, candidate)| candidate)
}
