//! Reads a scenario's file, and compiles it into something to check or run.

use crate::answer::{Answer, Result};
use crate::arguments::COptions;
use crate::choices::Choices;
use crate::expected::Expected;
use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use transom_host::toolchain::Language;
use transom_model::{Program, Refusal, Source, SourceError};
use transom_scenarios::limits::MAX_FILE_BYTES;
use transom_scenarios::{CompileError, Scenario};

/// A scenario at one size, with the words of its header understood.
pub struct Compiled {
    pub scenario: Scenario,
    pub header: Choices,
    pub expected: Vec<Expected>,
    source: Source,
    definitions: Vec<(String, i64)>,
}

pub fn cannot_read(path: &Path, cause: impl Display) -> Answer {
    Answer::refused(format!("cannot read {}: {cause}", path.display()))
}

/// The text of a file of at most `limit` bytes, which is a whole number of mebibytes.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| cannot_read(path, cause))? > limit {
        return Err(cannot_read(path, format_args!("it is larger than {} MiB", limit >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        cannot_read(path, format_args!("line {line} is not valid UTF-8"))
    })
}

/// As [`read_text`], with no byte order mark and with `\n` line ends.
pub fn read_source(path: &Path, limit: usize) -> Result<Source> {
    let text = Scenario::normalise(&read_text(path, limit)?).into();
    Ok(Source { path: path.to_string_lossy().into_owned(), text })
}

pub fn is_scenario(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rma"))
}

/// Whether `path` is a program to start. Some file systems give every file the permission, so
/// the name of a source file counts for more.
pub fn is_executable(path: &Path) -> bool {
    let may_run = |file: Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
    !is_scenario(path) && Language::of(path).is_none() && path.metadata().is_ok_and(may_run)
}

/// The values of a scenario's `param`s. The options that only a C program has are refused.
pub fn parameters(definitions: &[(String, String)], c: &COptions) -> Result<Vec<(String, i64)>> {
    if !c.arguments.is_empty() {
        return Err(Answer::refused(
            "a scenario takes no arguments after `--`; `-D` sets a `param`",
        ));
    }
    if let Some(option) = c.any_option() {
        return Err(Answer::refused(format!("`{option}` is for C and C++, not for a scenario")));
    }
    let number = |(name, text): &(String, String)| match text.parse() {
        Ok(value) => Ok((name.clone(), value)),
        Err(_) => Err(Answer::refused(format!("in `-D {name}`, `{text}` is not a 64-bit integer"))),
    };
    definitions.iter().map(number).collect()
}

/// The text of the scenario at `path`.
pub fn read_scenario(path: &Path) -> Result<Source> {
    let metadata = path.metadata().map_err(|cause| cannot_read(path, cause))?;
    let objection = if metadata.is_dir() {
        "is a folder; `transom test` takes those"
    } else if is_executable(path) {
        "was not built by `transom cc --check`, so it cannot be checked; build it again from clean, \
         with CC=\"transom cc --check\" and CXX=\"transom cxx --check\". CMake reads those only \
         in a new build folder"
    } else if !is_scenario(path) {
        "is not a scenario or a program: its name does not end in `.rma`, `.c` or `.cpp`, and \
         `transom cc` did not build it"
    } else if !metadata.is_file() {
        // Each rank of a run reads the file again.
        "is not a regular file"
    } else {
        return read_source(path, MAX_FILE_BYTES);
    };
    Err(Answer::refused(format!("{} {objection}", path.display())))
}

/// The text of the one scenario that `files` should be.
pub fn read_only_scenario(files: &[PathBuf]) -> Result<Source> {
    let mut sources = files.iter().map(|path| read_scenario(path)).collect::<Result<Vec<_>>>()?;
    let only = sources.pop().filter(|_| sources.is_empty());
    only.ok_or_else(|| Answer::refused("give one scenario; `transom test` takes several"))
}

impl Compiled {
    pub fn new(
        source: &Source,
        definitions: &[(String, i64)],
        ranks: Option<usize>,
    ) -> Result<Compiled> {
        let refuse = |errors| Answer::Refusal(Refusal { source: source.clone(), errors });
        let convert = |CompileError { span, message, help }| SourceError { span, message, help };
        let scenario = Scenario::compile(&source.path, &source.text, definitions, ranks)
            .map_err(|errors| refuse(errors.into_iter().map(convert).collect()))?;
        let header = Choices::of_header(scenario.header()).map_err(|error| refuse(vec![error]))?;
        let expected = scenario.header().expectations.iter().map(Expected::new);
        let expected = expected.map(|one| one.map_err(|error| refuse(vec![error])));
        let expected = expected.collect::<Result<_>>()?;
        let (source, definitions) = (source.clone(), definitions.to_vec());
        Ok(Compiled { scenario, header, expected, source, definitions })
    }

    /// The scenario as the checker takes it.
    pub fn into_program(self) -> Program {
        let Compiled { scenario, source, definitions, .. } = self;
        let thread_level = scenario.header().thread_level;
        let mut program = Program::new(scenario.ranks(), move |comm| scenario.run(comm));
        program.thread_level = thread_level;
        program.source = Some(source);
        program.definitions = definitions;
        program
    }
}
