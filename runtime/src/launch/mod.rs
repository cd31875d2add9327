//! Starts a job: one process for each rank.
//!
//! A closure cannot be sent to another process, and a fork is unsound once there are threads. So
//! the launcher runs its own executable again for each rank. Each child runs from `main` as its
//! parent did, and becomes a rank when it reaches the call that its [`Ticket`] names. The
//! children of a launcher that starts another executable become ranks at their first call.

mod deadline;
mod error;
mod harness;
mod membership;
mod neighbours;
mod placement;
mod pmi;
mod rendezvous;
mod roll;
mod settings;
mod statuses;
mod supervisor;
mod ticket;

pub use error::LaunchError;
pub use membership::{Membership, join};
pub use settings::describe_adapter;

use crate::native::exit_on_panic;
use crate::protocols::Protocols;
use crate::{Comm, Error, MAX_RANKS, Native, Result, ThreadLevel, Transport, run_rank};
use membership::Starter;
use pmi::Invitation;
use settings::Requests;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use supervisor::Children;
use ticket::{Call, Entry, Ticket};

/// Whether this process has become a rank.
static IS_RANK: AtomicBool = AtomicBool::new(false);

/// Runs `program` on `ranks` processes, and returns when all have ended.
///
/// Each rank is this executable, run again with the same arguments. So the code before this call
/// also runs in every rank, and must reach the call in the same way. There, earlier launches
/// return `Ok` without running, and this one never returns. Only rank 0 has standard input.
/// If this process ignores `SIGCHLD`, it stops doing so until the job has ended.
///
/// Under `transom run`, `mpiexec` or `srun`, every process is a rank from the start. The first
/// launch is then the job, and `-n` takes the place of `ranks`.
///
/// In a `#[test]`, use [`launch_test`]. For more options, use [`Job`].
pub fn launch(
    ranks: usize,
    program: impl FnOnce(&Comm<Protocols<Native>>) -> Result<()>,
) -> Result<(), LaunchError> {
    Job::new(ranks).launch(program)
}

/// A [`launch`] from the thread of a `#[test]`.
///
/// The ranks run only that test, and the harness captures what they print as the test's output.
pub fn launch_test(
    ranks: usize,
    program: impl FnOnce(&Comm<Protocols<Native>>) -> Result<()>,
) -> Result<(), LaunchError> {
    Job::new(ranks).launch_test(program)
}

/// The options of a native run.
///
/// ```
/// use transom_runtime::{Job, ThreadLevel};
///
/// let job = Job::new(3).thread_level(ThreadLevel::Single);
/// job.launch(|comm| {
///     assert_eq!(comm.allgather(comm.rank().0 as u64)?, [0, 1, 2]);
///     Ok(())
/// })
/// .unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a job does nothing until it is launched"]
pub struct Job {
    ranks: usize,
    thread_level: ThreadLevel,
    requests: Requests,
    timeout: Option<Duration>,
}

impl Job {
    /// A job of `ranks` processes, in which any thread may call at any time.
    pub fn new(ranks: usize) -> Job {
        Job {
            ranks,
            thread_level: ThreadLevel::default(),
            requests: Requests::default(),
            timeout: None,
        }
    }

    /// Sets which threads of a rank may call the runtime.
    pub fn thread_level(self, thread_level: ThreadLevel) -> Job {
        Job { thread_level, ..self }
    }

    /// Sets how ranks reach each other. [`Transport::Ib`] needs the feature `verbs`.
    pub fn transport(self, transport: impl Into<Option<Transport>>) -> Job {
        Job { requests: Requests { transport: transport.into(), ..self.requests }, ..self }
    }

    /// Splits the ranks into so many blocks that reach each other by `ib`, as if on separate nodes.
    pub fn nodes(self, nodes: impl Into<Option<NonZeroU32>>) -> Job {
        Job { requests: Requests { nodes: nodes.into(), ..self.requests }, ..self }
    }

    /// Sets how many work requests `ib` keeps in flight: to one peer, and to all together.
    pub fn depths(self, depth: Option<NonZeroU32>, total_depth: Option<NonZeroU32>) -> Job {
        Job { requests: Requests { depth, total_depth, ..self.requests }, ..self }
    }

    /// Ends a job that runs for longer than `limit`, with a table of who waits in which call.
    pub fn timeout(self, limit: impl Into<Option<Duration>>) -> Job {
        Job { timeout: limit.into(), ..self }
    }

    /// Names what its ranks reach each other by, given the environment: `shm`, `ib` or `shm and ib`.
    pub fn route(self) -> &'static str {
        match settings::Settings::read(self.requests) {
            Ok(settings) if settings.nodes.get() > 1 && self.ranks > 1 => "shm and ib",
            Ok(settings) if settings.preferences.transport == Some(Transport::Ib) => "ib",
            _ => "shm",
        }
    }

    /// As [`launch`], with these options.
    pub fn launch(
        self,
        program: impl FnOnce(&Comm<Protocols<Native>>) -> Result<()>,
    ) -> Result<(), LaunchError> {
        let ticket = Ticket::inherited();
        if let Some(ticket @ Ticket { entry: Entry::First { ranks, .. }, .. }) = &ticket
            && !IS_RANK.load(SeqCst)
        {
            let job = Job { requests: self.requests.under_launcher(), ..self };
            job.become_rank(Starter::Job(ticket, *ranks), program);
        }
        if ticket.is_none()
            && let Some(invitation) = Invitation::inherited()?
        {
            self.become_rank(Starter::Pmi(invitation), program);
        }
        let call = self.next_call()?;
        match &ticket {
            Some(ticket @ Ticket { entry: Entry::Same(named), .. }) if *named == call => {
                self.become_rank(Starter::Job(ticket, self.ranks), program)
            }
            Some(_) => Ok(()),
            None => {
                let arguments: Vec<_> = std::env::args_os().skip(1).collect();
                supervisor::run(self, Children::Same(&call), &|| this_executable(&arguments))
            }
        }
    }

    /// As [`launch_test`], with these options.
    pub fn launch_test(
        self,
        program: impl FnOnce(&Comm<Protocols<Native>>) -> Result<()>,
    ) -> Result<(), LaunchError> {
        if Ticket::inherited().is_none() {
            return harness::run(self, &self.next_call()?);
        }
        self.launch(|comm| {
            harness::unmute()?;
            program(comm)
        })
    }

    /// Runs the executable at `path` as each rank, and returns when all have ended.
    ///
    /// Each process becomes a rank at [`join`] or its first [`launch`], with this job's number of
    /// ranks and transport and its own thread level. `PATH` is not searched.
    pub fn launch_executable(self, path: &Path, arguments: &[OsString]) -> Result<(), LaunchError> {
        self.check()?;
        supervisor::run(self, Children::Ranks, &|| {
            let mut command = Command::new(std::path::absolute(path)?);
            command.arg0(path).args(arguments);
            Ok(command)
        })
    }

    /// Checks the options, and counts this launch among those of its thread.
    fn next_call(self) -> Result<Call, LaunchError> {
        self.check()?;
        Ok(Call::next(self.ranks))
    }

    fn check(self) -> Result<(), LaunchError> {
        Error::check_limit("ranks", self.ranks, MAX_RANKS)?;
        if IS_RANK.load(SeqCst) {
            return Err(Error::system("launch a job", "this process is a rank of another").into());
        }
        Ok(())
    }

    fn become_rank(
        self,
        starter: Starter<'_>,
        program: impl FnOnce(&Comm<Protocols<Native>>) -> Result<()>,
    ) -> ! {
        exit_on_panic(|| match membership::enter(starter, self.requests) {
            Ok((backend, membership)) => {
                run_rank(backend, self.thread_level, program);
                membership.finish();
            }
            Err(error) => Native::fail(starter.rank(), &error),
        });
        std::process::exit(0)
    }
}

fn this_executable(arguments: &[OsString]) -> std::io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments);
    Ok(command)
}
