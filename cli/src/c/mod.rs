//! C and C++ programs, as sources or as `transom cc` built them.

mod cases;
mod comments;
mod debug;
mod hosted;

pub use cases::{Case, has_expectations};
pub use comments::read_source;

use crate::answer::{Answer, Result, operand};
use crate::arguments::COptions;
use crate::input;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use transom_host::native::Executable;
use transom_host::toolchain::{Build, Flavour, Language, flavour_of};
use transom_scenarios::DEFAULT_RANKS;

/// A program, and how to start it.
pub struct CProgram<'a> {
    form: Form<'a>,
    options: &'a COptions,
}

enum Form<'a> {
    Sources(Build),
    Built(&'a Path, Flavour),
}

impl COptions {
    /// One of the given options.
    pub fn any_option(&self) -> Option<&'static str> {
        self.build_option().or(self.threads.map(|_| "--threads"))
    }

    /// One of the given options that only a build can use.
    pub fn build_option(&self) -> Option<&'static str> {
        let given = [
            ("-I", !self.includes.is_empty()),
            ("-l", !self.libraries.is_empty()),
            ("-L", !self.library_folders.is_empty()),
            ("--cflag", !self.flags.is_empty()),
            ("--compiler", self.compiler.is_some()),
        ];
        given.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
    }
}

impl<'a> CProgram<'a> {
    /// The program that `files` are, unless they are something other than C or C++.
    pub fn new(
        files: &'a [PathBuf],
        definitions: &[(String, String)],
        options: &'a COptions,
    ) -> Result<Option<Self>> {
        if files.iter().any(|path| Language::of(path).is_some()) {
            files.iter().try_for_each(|path| comments::require_file(path))?;
            let build = Build {
                sources: files.to_vec(),
                definitions: definitions.to_vec(),
                includes: options.includes.clone(),
                libraries: options.libraries.clone(),
                library_folders: options.library_folders.clone(),
                flags: options.flags.clone(),
                compiler: options.compiler.clone(),
            };
            return Ok(Some(CProgram { form: Form::Sources(build), options }));
        }
        let Some((path, flavour)) = files.first().and_then(|path| Some((path, flavour_of(path)?)))
        else {
            return Ok(None);
        };
        if files.len() > 1 {
            return Err(Answer::refused("give one program, and its arguments after `--`"));
        }
        if let Some(option) = definitions.first().map(|_| "-D").or(options.build_option()) {
            let path = path.display();
            return Err(Answer::refused(format!(
                "{path} is already built, so `{option}` can do nothing"
            )));
        }
        Ok(Some(CProgram { form: Form::Built(path, flavour), options }))
    }

    /// Its sources, unless it is already built.
    pub fn sources(&self) -> &[PathBuf] {
        match &self.form {
            Form::Sources(build) => &build.sources,
            Form::Built(..) => &[],
        }
    }

    /// The number of ranks: the `given` one, or that of the first source with a `// ranks:` line.
    pub fn ranks(&self, given: Option<usize>) -> Result<usize> {
        let sources = if given.is_none() { self.sources() } else { &[] };
        let stated =
            sources.iter().find_map(|path| comments::ranks(path).transpose()).transpose()?;
        Ok(given.or(stated).unwrap_or(DEFAULT_RANKS))
    }

    /// The program to run natively.
    pub fn executable(&self) -> Result<Executable> {
        match &self.form {
            Form::Sources(build) => Ok(Executable::in_memory(&build.optimised()?, self.name())?),
            Form::Built(path, _) => Ok(Executable::at(path)),
        }
    }

    /// The image to check.
    fn image(&self) -> Result<Vec<u8>> {
        match self.form {
            Form::Sources(ref build) => Ok(build.checked()?),
            Form::Built(path, Flavour::Instrumented) => {
                std::fs::read(path).map_err(|cause| input::cannot_read(path, cause))
            }
            Form::Built(path, Flavour::Plain) => Err(Answer::refused(format!(
                "{} is not instrumented; compile and link it with `transom cc --check`",
                path.display()
            ))),
        }
    }

    /// Its `argv[0]`. The program of `halo.c` is `halo`.
    fn name(&self) -> &OsStr {
        match &self.form {
            Form::Sources(build) => build.sources[0].file_stem().unwrap_or_default(),
            Form::Built(path, _) => path.as_os_str(),
        }
    }

    /// The words that give `replay` this same program.
    fn words(&self) -> Vec<String> {
        let text = |word: &dyn AsRef<OsStr>| word.as_ref().to_string_lossy().into_owned();
        let mut words = Vec::new();
        match &self.form {
            Form::Built(path, _) => words.push(operand(&text(path))),
            Form::Sources(build) => {
                words.extend(build.sources.iter().map(|path| operand(&text(path))));
                let mut option = |name: &str, value| words.extend([name.to_owned(), value]);
                build
                    .definitions
                    .iter()
                    .for_each(|(name, value)| option("-D", format!("{name}={value}")));
                build.includes.iter().for_each(|folder| option("-I", operand(&text(folder))));
                build
                    .library_folders
                    .iter()
                    .for_each(|folder| option("-L", operand(&text(folder))));
                build.libraries.iter().for_each(|library| option("-l", text(library)));
                build.flags.iter().for_each(|flag| option("--cflag", text(flag)));
                build.chosen_compiler().iter().for_each(|name| option("--compiler", text(name)));
            }
        }
        let COptions { threads, arguments, .. } = self.options;
        words.extend(threads.iter().flat_map(|threads| ["--threads".into(), threads.to_string()]));
        words.extend(arguments.first().map(|_| "--".into()));
        words.extend(arguments.iter().map(|argument| text(argument)));
        words
    }
}
