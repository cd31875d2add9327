//! What a launcher tells each child, in one environment variable.

use super::roll::Roll;
use crate::native::JobFile;
use crate::{Error, Rank, Result};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Pid, getppid};
use std::cell::Cell;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::process::Command;

const VARIABLE: &str = "TRANSOM_RANK";

/// Tells one launch from the others that an executable makes.
#[derive(Clone, PartialEq, Eq)]
pub struct Call {
    /// The name of the calling thread, which is empty if it has none.
    pub thread: String,
    /// How many launches that thread made before.
    index: u64,
    /// A child that comes to another number has not reached the same launch.
    ranks: usize,
}

impl Call {
    /// The launch that this thread is making now.
    pub fn next(ranks: usize) -> Call {
        thread_local!(static LAUNCHES: Cell<u64> = const { Cell::new(0) });
        let thread = std::thread::current().name().unwrap_or_default().to_owned();
        Call { thread, index: LAUNCHES.replace(LAUNCHES.get() + 1), ranks }
    }
}

/// Makes a child process a rank.
pub struct Ticket {
    pub launcher: Pid,
    /// The job's file, which the child inherits.
    pub descriptor: RawFd,
    pub rank: Rank,
    pub entry: Entry,
}

/// The launch at which a child becomes a rank.
#[derive(Clone)]
pub enum Entry {
    /// The one that the launcher, which is the same executable, is making.
    Same(Call),
    /// Its first, whatever number of ranks that asks for. The launcher is another executable.
    First { ranks: usize, roll: Roll },
}

impl Ticket {
    /// Gives this ticket to the process that `command` starts.
    pub fn give(&self, command: &mut Command) {
        let Ticket { launcher, descriptor, rank: Rank(rank), entry } = self;
        let entry = match entry {
            Entry::Same(Call { thread, index, ranks }) => format!("{ranks} {index} {thread}"),
            Entry::First { ranks, roll: Roll(offset) } => format!("{ranks} first {offset}"),
        };
        let launcher = launcher.as_raw_nonzero();
        command.env(VARIABLE, format!("{launcher} {descriptor} {rank} {entry}"));
    }

    /// This process's ticket. A rank's own children inherit the variable, but have another parent.
    pub fn inherited() -> Option<Ticket> {
        let text = std::env::var(VARIABLE).ok()?;
        let fields: Vec<_> = text.splitn(6, ' ').collect();
        let [launcher, descriptor, rank, ranks, launch, rest] = fields[..] else { return None };
        let launcher =
            getppid().filter(|parent| launcher.parse() == Ok(parent.as_raw_nonzero()))?;
        let ranks = ranks.parse().ok()?;
        let entry = match launch {
            "first" => Entry::First { ranks, roll: Roll(rest.parse().ok()?) },
            index => {
                Entry::Same(Call { thread: rest.to_owned(), index: index.parse().ok()?, ranks })
            }
        };
        let (descriptor, rank) = (descriptor.parse().ok()?, Rank(rank.parse().ok()?));
        Some(Ticket { launcher, descriptor, rank, entry })
    }

    /// Takes the job's file, and keeps it from this process's own children.
    ///
    /// # Safety
    /// The ticket must be [`inherited`](Ticket::inherited), and a process may call this only once.
    pub unsafe fn job_file(&self) -> Result<JobFile> {
        // SAFETY: the parent left this descriptor open for this process, and it has no other owner.
        let descriptor = unsafe { OwnedFd::from_raw_fd(self.descriptor) };
        fcntl_setfd(&descriptor, FdFlags::CLOEXEC)
            .map_err(|cause| Error::system("take the job's shared memory", cause))?;
        JobFile::open(descriptor)
    }
}
