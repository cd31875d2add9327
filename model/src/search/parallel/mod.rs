//! Shares an exhaustive search among workers: threads, or processes for a hosted program.
//!
//! Each worker searches one branch depth first. When another has nothing to do, it gives up the
//! first steps of its execution, and from then on proposes each reversal at those steps rather
//! than running it. The coordinator knows which choices have been made at each shared step. It
//! drops a proposal that repeats one, and puts the earlier ones to sleep in any other. So the
//! workers together run a source-DPOR search, as in Aronis and Sagonas's parallel Concuerror.

mod coordinator;
mod worker;

pub use coordinator::share;
pub use worker::Link;

use super::bounds::Bounds;
use super::dpor::Job;
use super::tally::Ending;
use crate::Token;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

/// A worker is given a branch to search. `round` counts the times that the search has started.
#[derive(Serialize, Deserialize)]
struct Order {
    round: u32,
    learned: Vec<u64>,
    job: Job,
}

/// What reaches a worker between two executions.
#[derive(Serialize, Deserialize)]
enum Nudge {
    /// Another has nothing to do.
    Share,
    /// The jobs before this round no longer count.
    Drop(u32),
}

/// What a worker says.
#[derive(Serialize, Deserialize)]
enum News {
    Proposal(Job),
    Learned(Vec<u64>),
    Found(Token),
    /// The filter has taken this finding, perhaps in a process where nobody else hears of it.
    SetAside(Token),
    Work {
        executions: u64,
        steps: u64,
        /// What its random walks make of the size of the search.
        walked: f64,
    },
    /// Its job is over, with these bounds and outcomes, and perhaps the whole search is.
    Done {
        bounds: Bounds,
        outcomes: Vec<u64>,
        ending: Option<Ending>,
    },
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    stream.write_all(&[&bytes.len().to_le_bytes(), &bytes[..]].concat())
}

fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<T> {
    let mut len = [0; size_of::<usize>()];
    stream.read_exact(&mut len)?;
    let mut bytes = vec![0; usize::from_le_bytes(len)];
    stream.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
