//! Starts the ranks' processes, and ends them all as soon as one fails.
//!
//! A thread of its own is their parent. It can then wait for whichever of them ends first with
//! `__WNOTHREAD`, which leaves the process's other children alone. That takes no descriptor for
//! each rank, and no process group, which would cut the ranks off from the terminal.

use super::deadline::Deadline;
use super::roll::Roll;
use super::statuses::KeptStatuses;
use super::ticket::{Call, Entry, Ticket};
use super::{Job, LaunchError};
use crate::native::JobFile;
use crate::{Error, Rank};
use rustc_hash::FxHashMap;
use rustix::io::{Errno, FdFlags, fcntl_setfd, retry_on_intr};
use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::{io, panic, thread};

/// Makes the command that starts one rank.
type MakeCommand<'a> = &'a (dyn Fn() -> io::Result<Command> + Sync);

/// The ranks that have not been waited for. Dropping this kills them.
#[derive(Default)]
struct Running(FxHashMap<Pid, (Rank, Child)>);

/// What a job's processes are.
#[derive(Clone, Copy)]
pub enum Children<'a> {
    /// This executable, which becomes a rank at this call.
    Same(&'a Call),
    /// Another, which must become a rank.
    Ranks,
}

/// Runs a job to its end.
pub fn run(job: Job, children: Children<'_>, command: MakeCommand<'_>) -> Result<(), LaunchError> {
    thread::scope(|scope| {
        let supervisor = thread::Builder::new()
            .spawn_scoped(scope, || supervise(job, children, command))
            .map_err(|cause| Error::system("start the launcher's thread", cause))?;
        supervisor.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

fn supervise(
    job: Job,
    children: Children<'_>,
    command: MakeCommand<'_>,
) -> Result<(), LaunchError> {
    super::settings::check_adapter(job.requests, job.ranks)?;
    let (file, ranks) = (JobFile::create()?, job.ranks);
    let deadline = job.timeout.map(|limit| Deadline::begin(&file, ranks, limit)).transpose()?;
    let (launcher, descriptor) = (process::getpid(), file.as_fd().as_raw_fd());
    let entry = match children {
        Children::Same(call) => Entry::Same(call.clone()),
        Children::Ranks => Entry::First { ranks, roll: Roll::new(&file, ranks)? },
    };
    let _outlives_the_ranks = KeptStatuses::begin();
    let (mut running, policy) = (Running::default(), super::placement::openmp_policy(ranks));
    for rank in Rank::all(ranks) {
        let ticket = Ticket { launcher, descriptor, rank, entry: entry.clone() };
        let child = command()
            .and_then(|mut command| {
                job.requests.give(&mut command);
                command.envs(policy);
                spawn(command, &ticket)
            })
            .map_err(|cause| Error::system(format_args!("start {rank}"), cause))?;
        running.0.insert(Pid::from_child(&child), (rank, child));
    }
    let mut own_children = WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32);
    own_children.set(WaitOptions::NOHANG, deadline.is_some());
    let mut result = Ok(());
    while !running.0.is_empty() {
        let ended = retry_on_intr(|| process::wait(own_children))
            .map_err(|cause| Error::system("wait for the ranks", cause))?;
        if let (None, Some(deadline)) = (&ended, &deadline) {
            deadline.pause(running.0.values().map(|&(rank, _)| rank))?;
        }
        if let Some((pid, status)) = ended
            && let Some((rank, _)) = running.0.remove(&pid)
        {
            let verdict = judge(rank, status, &entry, &file);
            // Nobody waits for a rank that has finished, so the others may end by themselves.
            let stops = verdict.is_err() && !file.finished(rank).load(SeqCst);
            result = result.and(verdict);
            if stops {
                break;
            }
        }
    }
    result
}

fn spawn(mut command: Command, ticket: &Ticket) -> io::Result<Child> {
    let Ticket { launcher, descriptor, rank, .. } = *ticket;
    ticket.give(&mut command);
    if rank != Rank(0) {
        command.stdin(Stdio::null());
    }
    let prepare = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The launcher may have died before the signal was asked for.
        if process::getppid() != Some(launcher) {
            return Err(Errno::SRCH.into());
        }
        // SAFETY: the job's file is open in the launcher, and so in its fork.
        let file = unsafe { BorrowedFd::borrow_raw(descriptor) };
        Ok(fcntl_setfd(file, FdFlags::empty())?)
    };
    // SAFETY: `prepare` only makes system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(prepare) }.spawn()
}

fn judge(rank: Rank, status: WaitStatus, entry: &Entry, file: &JobFile) -> Result<(), LaunchError> {
    if let (&Entry::First { roll, .. }, Some(status)) = (entry, status.exit_status())
        && !roll.has(file, rank)?
    {
        return Err(LaunchError::NeverJoined { rank, status: status as u8 });
    }
    match (status.terminating_signal(), status.exit_status()) {
        (Some(signal), _) => Err(LaunchError::Killed { rank, signal: signal as u8 }),
        (_, Some(status @ 1..)) => Err(LaunchError::Exited { rank, status: status as u8 }),
        _ if file.finished(rank).load(SeqCst) => Ok(()),
        _ => Err(LaunchError::Unfinished { rank }),
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Either call fails only for a child that is already gone.
        for (_, child) in self.0.values_mut() {
            let _ = child.kill();
        }
        for (_, child) in self.0.values_mut() {
            let _ = child.wait();
        }
    }
}
