//! Which compiler to run, and the flags that make its code fit for an image.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::process::Running;
use super::{BuildError, Flavour, Result, cache};

/// Set for the compiler, so that transom notices if that is transom again.
const INSIDE: &str = "TRANSOM_IN_COMPILER";

/// These come after the user's flags, and so override them.
const INSTRUMENT: &[&str] = &[
    "-fno-sanitize=all",
    "-fsanitize=thread",
    // Each access stays where the source has it, and each variable has one place in its frame.
    "-O0",
    "-fno-lto",
    "-g",
    "-gcolumn-info",
    "-gno-split-dwarf",
    "-gz=none",
    // Copies and the like stay calls, which the checker sees.
    "-U_FORTIFY_SOURCE",
    "-Wp,-U_FORTIFY_SOURCE",
    "-fno-builtin",
    // The checker walks frames, takes all below the stack pointer as dead, and guards each stack
    // with few pages.
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-mno-red-zone",
    "-fno-stack-protector",
    "-fstack-clash-protection",
    // Thread-local variables are found through `__tls_get_addr`, which the checker supplies.
    "-ftls-model=global-dynamic",
    // Our own hooks go into the assembly.
    "-masm=att",
];
const INSTRUMENT_GCC: &[&str] = &[
    "-fno-inline-atomics",
    "-fno-plt",
    "-fstack-reuse=none",
    // An array of variable length starts at the stack pointer.
    "-mno-accumulate-outgoing-args",
    "-mtls-dialect=gnu",
    "-femit-class-debug-always",
    "-Wno-tsan",
    // Comments on the DWARF say where variables start.
    "-dA",
];
const INSTRUMENT_CLANG: &[&str] = &[
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fstandalone-debug",
    "-fno-sanitize-link-runtime",
    "-fno-integrated-as",
    "-fverbose-asm",
    "-Qunused-arguments",
];

/// The driver of gcc or clang. Either one compiles both languages.
pub(super) struct Compiler {
    program: PathBuf,
    /// The further words of a command such as `ccache gcc`.
    arguments: Vec<String>,
}

/// The compiler that the environment asks for. `CC` is not read, since it may well be transom.
pub(super) fn from_environment(is_cxx: bool) -> Option<OsString> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    variable("TRANSOM_CXX").filter(|_| is_cxx).or_else(|| variable("TRANSOM_CC"))
}

impl Compiler {
    /// The compiler that is `named`, or else the environment's, or else the system's.
    pub(super) fn find(named: Option<&OsStr>, is_cxx: bool) -> Result<Compiler> {
        if std::env::var_os(INSIDE).is_some() {
            return Err(BuildError::Refused(
                "the compiler that transom runs is transom itself; set TRANSOM_CC to gcc or clang"
                    .into(),
            ));
        }
        let Some(command) = named.map(OsStr::to_owned).or_else(|| from_environment(is_cxx)) else {
            let usual = if is_cxx { ["c++", "g++", "clang++"] } else { ["cc", "gcc", "clang"] };
            let program = usual.iter().find_map(|name| locate(name.as_ref())).ok_or_else(|| {
                BuildError::cannot(
                    "find a compiler",
                    format_args!("PATH has none of {}", usual.join(", ")),
                )
            })?;
            return Ok(Compiler { program, arguments: Vec::new() });
        };
        if let Some(program) = locate(command.as_ref()) {
            return Ok(Compiler { program, arguments: Vec::new() });
        }
        let command = command.to_string_lossy();
        let mut words = shlex::split(&command).unwrap_or_default().into_iter();
        let program = words.next().and_then(|name| locate(name.as_ref()));
        let program = program
            .ok_or_else(|| BuildError::Refused(format!("cannot find the compiler `{command}`")))?;
        Ok(Compiler { program, arguments: words.collect() })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(INSIDE, "1");
        command
    }

    /// The assembler, with those of the compiler's `flags` that are meant for it.
    pub(super) fn assembler(flags: &[OsString]) -> Command {
        let mut command = Command::new("as");
        // It would warn of the prefixes with which clang pads a call.
        command.args(["--64", "--no-warn"]);
        for (index, flag) in flags.iter().enumerate() {
            match flag.to_str().and_then(|flag| flag.strip_prefix("-Wa,")) {
                Some(words) => command.args(words.split(',')),
                None => command.args(flags.get(index + 1).filter(|_| flag == "-Xassembler")),
            };
        }
        command
    }

    /// The user's `flags`, among those that code of this `flavour` needs.
    pub(super) fn flags(&self, flavour: Flavour, flags: Vec<OsString>) -> Result<Vec<OsString>> {
        // Our `mpi.h` must be found before that of any other library.
        let header = cache::text("mpi.h", transom_mpi::HEADER)?;
        let mut include = OsString::from("-I");
        include.push(header.parent().expect("a cached file is in a folder"));
        let own = match flavour {
            // An image's own symbols bind within it, so its functions may be inlined.
            Flavour::Plain => vec!["-fno-semantic-interposition"],
            Flavour::Instrumented if self.is_clang()? => [INSTRUMENT, INSTRUMENT_CLANG].concat(),
            Flavour::Instrumented => [INSTRUMENT, INSTRUMENT_GCC].concat(),
        };
        let own = own.into_iter().chain(["-fPIC"]).map(OsString::from);
        Ok([include].into_iter().chain(flags).chain(own).collect())
    }

    /// The name of the real file nearly always tells, which saves a process.
    fn is_clang(&self) -> Result<bool> {
        let real = self.program.canonicalize().unwrap_or_default();
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        if name.contains("clang") || name.contains("gcc") || name.contains("g++") {
            return Ok(name.contains("clang"));
        }
        let mut command = self.command();
        command.args(["-E", "-dM", "-x", "c", "/dev/null"]);
        let macros = Running::start(command)?.finish()?;
        if !macros.stdout.contains("__GNUC__") {
            let message =
                format!("{} is neither gcc nor clang\n{}", self.program.display(), macros.stderr);
            return Err(BuildError::Refused(message.trim_end().into()));
        }
        Ok(macros.stdout.contains("__clang__"))
    }
}

/// The file that a shell would run for `name`.
fn locate(name: &Path) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if name.components().count() > 1 {
        return Some(name.to_owned()).filter(runs);
    }
    let folders = std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(runs)
}
