//! What is checked.

use crate::Model;
use crate::hash::hash;
use std::sync::Arc;
use transom_runtime::{Comm, Result, ThreadLevel};

type Body = dyn Fn(&Comm<Model>) -> Result<()> + Send + Sync;

/// A function that every rank runs, and what the checker should know about it.
///
/// It is run many times, and must do the same whenever the runtime gives it the same answers.
/// So its threads come from [`Comm::parallel`], and share state only through buffers, windows and
/// [`Comm::mutex`].
#[derive(Clone)]
pub struct Program {
    /// The number of ranks.
    pub ranks: usize,
    /// Which threads may call the runtime.
    pub thread_level: ThreadLevel,
    /// The text that the function interprets, if it does. It then marks its own loops.
    pub source: Option<Source>,
    /// The parameters that the text was given. A [`Token`](crate::Token) carries them.
    pub definitions: Vec<(String, i64)>,
    body: Arc<Body>,
}

/// The text of a program that a front end interprets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The file, as the user named it.
    pub path: String,
    /// Its text, with no byte order mark and with `\n` line ends.
    pub text: Arc<str>,
}

impl Program {
    /// `body` on `ranks` ranks, any thread of which may call the runtime.
    pub fn new(
        ranks: usize,
        body: impl Fn(&Comm<Model>) -> Result<()> + Send + Sync + 'static,
    ) -> Program {
        Program {
            ranks,
            thread_level: ThreadLevel::Multiple,
            source: None,
            definitions: Vec::new(),
            body: Arc::new(body),
        }
    }

    pub(crate) fn run(&self, comm: &Comm<Model>) -> Result<()> {
        (self.body)(comm)
    }

    pub(crate) fn source_hash(&self) -> u32 {
        hash(self.source.as_ref().map(|source| &source.text)) as u32
    }
}
