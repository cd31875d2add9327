//! The commands and their options. The doc comments here are the text of `--help`.

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Arg, Args, Parser, ValueEnum};
use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;
use strum::VariantNames;
use transom_model::{Engine, Fault, Level, Settings, Shard};
use transom_runtime::{MAX_RANKS, Transport};

const C_HEADING: &str = "C and C++";
const EXIT_CODES: &str =
    "Exit status: 0 verified or bounded, 1 failed, 2 refused, 3 inconclusive, 4 internal.";

/// Checks one-sided (RMA) programs on every schedule that MPI allows, and runs them
#[derive(Parser)]
#[command(name = "transom", version)]
pub enum Command {
    /// Check a scenario, or a C or C++ program, on every schedule
    #[command(after_help = EXIT_CODES)]
    Check(Check),
    /// Show one finding again, step by step
    #[command(after_help = EXIT_CODES)]
    Replay(Replay),
    /// Run a scenario or a program natively, with a process for each rank
    #[command(mut_args(mention_executables))]
    Run(Run),
    /// Check each file against its `expect` lines
    Test(Test),
    /// Say which transport and collectives a job gets, and why not the others
    Info(Info),
    /// Explain a rule that a finding names, with a faulty and a repaired example
    Explain {
        /// The rule, such as `window-access`; with none, all are listed
        rule: Option<String>,
    },
    /// List the shipped cases, or print one
    Cases {
        /// The case, such as `threaded_flush.c`; with none, all are listed
        name: Option<String>,
    },
    /// Print a script that completes transom's commands and options
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Write the manual pages
    Man {
        /// Where they go, such as ~/.local/share/man/man1
        folder: PathBuf,
    },
    /// Compile and link as `cc` does, with MPI; `--check` builds a program that can be checked
    Cc,
    /// The same for C++
    Cxx,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub instance: Instance,
    /// Check the program alone, or also transom's runtime beneath it
    #[arg(long, value_parser = one_of::<Level>())]
    pub level: Option<Level>,
    /// How schedules are chosen
    #[arg(long, value_parser = one_of::<Engine>())]
    pub engine: Option<Engine>,
    /// Switch on a known runtime bug; implies `--level runtime`
    #[arg(long, value_name = "NAME", value_parser = one_of::<Fault>())]
    pub fault: Option<Fault>,
    #[command(flatten)]
    pub fabric: Fabric,
    /// Preemptions that `loom` may make in one execution
    #[arg(long, value_name = "N", default_value_t = Settings::default().preemptions)]
    pub preemptions: usize,
    /// Schedules that a sampler tries, over all shards
    #[arg(long, value_name = "N", default_value_t = Settings::default().runs)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub runs: u64,
    /// Seed the samplers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    pub seed: u64,
    /// Set aside the findings that FILE lists; may be given more than once
    #[arg(long, value_name = "FILE")]
    pub suppress: Vec<PathBuf>,
    /// Exit with 3 if the verdict is only `bounded`
    #[arg(long, value_name = "VERDICT", value_enum)]
    pub require: Option<Required>,
    #[command(flatten)]
    pub effort: Effort,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Replay {
    /// The scenario, sources or program that the finding came from
    #[arg(value_name = "FILE", required_unless_present = "arguments")]
    pub files: Vec<PathBuf>,
    /// Define a C macro, as for the check
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    pub definitions: Vec<(String, String)>,
    #[command(flatten)]
    pub c: COptions,
    /// The finding's token, or `@` and a file that holds it
    #[arg(long, value_name = "TOKEN|@FILE", allow_hyphen_values = true)]
    pub schedule: String,
    /// Run a C or C++ program under gdb, as far as the failing access or call
    #[arg(long, conflicts_with_all = ["format", "output"])]
    pub gdb: bool,
    /// Makes this the process that gdb runs
    #[arg(long, hide = true, requires = "gdb")]
    pub signal_at: Option<u64>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub instance: Instance,
    #[command(flatten)]
    pub fabric: Fabric,
    /// End the job after so long, and say who waits in which call
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Info {
    /// The number of ranks [default: 2]
    #[arg(short = 'n', value_parser = ranks())]
    pub ranks: Option<usize>,
}

#[derive(Args)]
pub struct Test {
    /// Scenarios, C and C++ files, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The compiler of C and C++ files [default: $TRANSOM_CC or $TRANSOM_CXX, or else cc or c++]
    #[arg(long, value_name = "COMMAND")]
    pub compiler: Option<OsString>,
    #[command(flatten)]
    pub effort: Effort,
    /// The form of the results
    #[arg(long, value_enum, default_value_t)]
    pub format: TestFormat,
    /// Write the results to FILE; with `junit`, the text still goes to standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// What lies between the ranks.
#[derive(Args, Clone, Copy)]
pub struct Fabric {
    /// How ranks reach each other, in a run or at the runtime level
    #[arg(long, value_parser = one_of::<Transport>())]
    pub transport: Option<Transport>,
    /// Split the ranks over so many pretend nodes: `shm` within each, `ib` between them. In a
    /// check it implies `--level runtime`
    #[arg(long, value_name = "N")]
    pub nodes: Option<NonZeroU32>,
    /// Work requests that `ib` keeps in flight to one peer [default: 64]
    #[arg(long, value_name = "N")]
    pub depth: Option<NonZeroU32>,
    /// Work requests that `ib` keeps in flight to all peers together
    #[arg(long, value_name = "N")]
    pub total_depth: Option<NonZeroU32>,
}

/// A scenario or a program, at one size.
#[derive(Args)]
pub struct Instance {
    /// One `.rma` scenario, the C or C++ sources of one program, or a program from `transom cc --check`
    #[arg(value_name = "FILE", required_unless_present = "arguments")]
    pub files: Vec<PathBuf>,
    /// The number of ranks [default: the file's, or 2]
    #[arg(short = 'n', value_parser = ranks())]
    pub ranks: Option<usize>,
    /// Set a `param` of the scenario, or define a C macro; with no value, as 1
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    pub definitions: Vec<(String, String)>,
    #[command(flatten)]
    pub c: COptions,
}

/// How a C or C++ program is built and started.
#[derive(Args)]
pub struct COptions {
    /// OpenMP's default team size
    #[arg(long, value_name = "N", help_heading = C_HEADING)]
    pub threads: Option<NonZeroUsize>,
    /// Search DIR for headers
    #[arg(short = 'I', value_name = "DIR", help_heading = C_HEADING)]
    pub includes: Vec<PathBuf>,
    /// Link a library
    #[arg(short = 'l', value_name = "LIB", help_heading = C_HEADING)]
    pub libraries: Vec<OsString>,
    /// Search DIR for libraries
    #[arg(short = 'L', value_name = "DIR", help_heading = C_HEADING)]
    pub library_folders: Vec<PathBuf>,
    /// Give the compiler a flag, such as -std=c++20
    #[arg(long = "cflag", value_name = "FLAG", allow_hyphen_values = true, help_heading = C_HEADING)]
    pub flags: Vec<OsString>,
    /// gcc or clang [default: $TRANSOM_CC or $TRANSOM_CXX, or else cc or c++]
    #[arg(long, value_name = "COMMAND", help_heading = C_HEADING)]
    pub compiler: Option<OsString>,
    /// The program's own arguments
    #[arg(value_name = "ARGS", last = true)]
    pub arguments: Vec<OsString>,
}

/// How much work a command may do.
#[derive(Args)]
pub struct Effort {
    /// Do only part I of N, counted from 1: of a sampler's runs, or of the files of `test`
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// End a search after so long, as `inconclusive` if it has found nothing
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    #[arg(default_value = Settings::default().time_limit.as_secs().to_string())]
    pub time_limit: Duration,
    /// Use N workers: one for each file of `test`, or all for one long search [default: all cores]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

/// Where a report goes, and in what form.
#[derive(Args)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Write the report to FILE rather than to standard output
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Sarif,
    Junit,
    Html,
    // Every form at once, for `test` to read.
    #[value(hide = true)]
    Relay,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum TestFormat {
    #[default]
    Human,
    Junit,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Required {
    Verified,
}

impl Command {
    /// With no file before `--`, the first word after it is the file, whose name may start with `-`.
    pub fn with_file(mut self) -> Command {
        if let Command::Check(Check { instance: Instance { files, c, .. }, .. })
        | Command::Run(Run { instance: Instance { files, c, .. }, .. })
        | Command::Replay(Replay { files, c, .. }) = &mut self
            && files.is_empty()
        {
            files.push(c.arguments.remove(0).into());
        }
        self
    }
}

/// The help of an [`Instance`], as `run` takes it.
fn mention_executables(argument: Arg) -> Arg {
    if argument.get_id() != "files" {
        return argument;
    }
    argument.help(
        "One `.rma` scenario, the C or C++ sources of one program, or an executable from \
         `transom cc` or linked to `libmpi_abi.so.1` or `transom-runtime`",
    )
}

fn ranks() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_RANKS as u64)
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

fn definition(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    if name.is_empty() {
        return Err("the name is missing".into());
    }
    Ok((name.to_owned(), value.to_owned()))
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parts = text.split_once('/').map(|(index, count)| (index.parse(), count.parse()));
    match parts {
        Some((Ok::<NonZeroU64, _>(index), Ok(count))) if index <= count => {
            Ok(Shard { index, count })
        }
        _ => Err("expected I/N, with I from 1 to N"),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

impl Format {
    /// The form for scripts that arguments which clap refused ask for. Clap itself stops at the
    /// first mistake.
    pub fn among(arguments: impl Iterator<Item = OsString>) -> Option<Format> {
        let options: Vec<_> = arguments.take_while(|argument| argument != "--").collect();
        let asks = |name: &str| {
            options.iter().any(|option| *option == *format!("--format={name}"))
                || options.windows(2).any(|pair| pair == ["--format", name])
        };
        let forms = [("json", Format::Json), ("sarif", Format::Sarif), ("junit", Format::Junit)];
        forms.into_iter().find_map(|(name, format)| asks(name).then_some(format))
    }
}

/// What clap objects to, on one line and without its usage text.
pub fn complaint(error: &clap::Error) -> String {
    let text = error.to_string();
    let first_paragraph = text.trim_start_matches("error: ").lines().take_while(|l| !l.is_empty());
    first_paragraph.map(str::trim).collect::<Vec<_>>().join(" ")
}
