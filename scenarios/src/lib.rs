//! The `.rma` language, in which a one-sided program reads like the pseudocode of a bug report.
//!
//! Text is parsed (`syntax`), its names are turned into slots (`resolve`), and the result
//! (`program`) is run on any [`Backend`] (`interpret`). `docs/language.md` is the manual.
//!
//! ```
//! use transom_scenarios::Scenario;
//!
//! let text = "
//!     param size = 2
//!     ranks size
//!     window w: u64[1]
//!     fence w
//!     put w[0] @ (rank + 1) % ranks, 7
//!     fence w
//!     assert w[0] == 7
//! ";
//! let ring = Scenario::compile("ring.rma", text, &[("size".into(), 3)], None).unwrap();
//! assert_eq!(ring.ranks(), 3);
//! ```

#![forbid(unsafe_code)]

mod error;
pub mod generate;
mod header;
mod interpret;
pub mod limits;
mod operator;
mod program;
mod resolve;
mod syntax;

pub use error::{CompileError, suggest};
pub use header::{Expectation, Header, Word};

use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Comm};

/// The ranks of a program, unless the command or its source says otherwise.
pub const DEFAULT_RANKS: usize = 2;

/// A compiled scenario. Any number of ranks and threads may run it, any number of times.
#[derive(Debug)]
pub struct Scenario {
    path: String,
    text: String,
    header: Header,
    program: program::Program,
}

impl Scenario {
    /// Drops a byte order mark and turns CRLF and CR into `\n`. Every span refers to the result.
    pub fn normalise(text: &str) -> String {
        text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n")
    }

    /// Compiles [normalised](Scenario::normalise) text. `path` names it in run-time errors.
    ///
    /// `definitions` replace the values of `param` lines, and `ranks` that of the `ranks` line.
    pub fn compile(
        path: &str,
        normalised: &str,
        definitions: &[(String, i64)],
        ranks: Option<usize>,
    ) -> Result<Scenario, Vec<CompileError>> {
        let tokens = syntax::tokens(normalised).map_err(|error| vec![error])?;
        let file = syntax::parse(&tokens).map_err(|error| vec![error])?;
        let (header, program) = resolve::resolve(&file, definitions, ranks)?;
        Ok(Scenario { path: path.into(), text: normalised.into(), header, program })
    }

    /// The number of ranks to run on.
    pub fn ranks(&self) -> usize {
        self.program.ranks
    }

    /// What the scenario says about how to check it.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Runs one rank's share.
    ///
    /// An error ends the job through [`Comm::abort`] where it arises. Returning it would first
    /// drop buffers that operations may still use, and so hide it behind a fault of its own.
    pub fn run<B: Backend>(&self, comm: &Comm<B>) -> transom_runtime::Result<()> {
        interpret::run(self, comm);
        Ok(())
    }

    fn excerpt(&self, span: SourceSpan) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// `path:line:column` of the start of `span`.
    fn place(&self, span: SourceSpan) -> String {
        let before = &self.text[..span.start as usize];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("{}:{line}:{column}", self.path)
    }
}
