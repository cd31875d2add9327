//! A client of PMI-1, which Hydra's `mpiexec` and `srun --mpi=pmi2` both serve.
//!
//! Requests and answers are lines of `name=value` fields, on a socket that the rank inherits.
//! Slurm takes each read for one request, so a line is sent in one write.

use crate::{Error, MAX_RANKS, Rank, Result};
use rustix::fs::{FileType, fstat};
use rustix::io::{FdFlags, fcntl_getfd, fcntl_setfd};
use rustix::process::{Pid, getpid, getppid};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

/// Both servers limit a line to so many bytes.
const LINE: u64 = 1024;

/// The most bytes in one value. They travel in hex, within a line.
pub const VALUE: usize = 360;

/// What a launcher has left in the environment.
#[derive(Clone, Copy)]
pub struct Invitation {
    descriptor: RawFd,
    pub rank: Rank,
    pub size: usize,
}

impl Invitation {
    /// This process's. A rank's own children inherit the variables, but not the socket.
    pub fn inherited() -> Result<Option<Invitation>> {
        let number = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        let Some(descriptor) = number("PMI_FD").and_then(|fd| RawFd::try_from(fd).ok()) else {
            return refuse_other_launchers().map(|()| None);
        };
        // SAFETY: it is only asked about, and a closed descriptor answers with an error.
        let socket = unsafe { BorrowedFd::borrow_raw(descriptor) };
        let is_socket =
            fstat(socket).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_socket());
        if !is_socket || fcntl_getfd(socket) != Ok(FdFlags::empty()) {
            return Ok(None);
        }
        match (number("PMI_RANK"), number("PMI_SIZE")) {
            (Some(rank), Some(size)) if rank < size => {
                Error::check_limit("ranks", size, MAX_RANKS)?;
                Ok(Some(Invitation { descriptor, rank: Rank(rank), size }))
            }
            _ => Err(failed("PMI_RANK and PMI_SIZE do not name a rank of a job")),
        }
    }
}

/// Each process of such a launcher would otherwise run as a job of its own, and say nothing.
fn refuse_other_launchers() -> Result<()> {
    let several = |name| std::env::var(name).is_ok_and(|count| count != "1");
    if std::env::var_os("PMI_PORT").is_some() || several("OMPI_COMM_WORLD_SIZE") {
        return Err(failed("it gives no PMI_FD; use Hydra's `mpiexec` without `-pmi-port`"));
    }
    Ok(())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::system("talk to the launcher", cause)
}

fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_whitespace().find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
}

/// A rank's conversation with its launcher. One thread asks, and any may abort.
pub struct Pmi {
    socket: UnixStream,
    rank: Rank,
    size: usize,
    space: String,
}

impl Pmi {
    /// Opens the conversation, and keeps the socket from this process's own children.
    ///
    /// # Safety
    /// A process may call this only once.
    pub unsafe fn accept(Invitation { descriptor, rank, size }: Invitation) -> Result<Pmi> {
        // SAFETY: the launcher left this socket open for this process, and it has no other owner.
        let socket = unsafe { UnixStream::from_raw_fd(descriptor) };
        fcntl_setfd(&socket, FdFlags::CLOEXEC).map_err(failed)?;
        let pmi = Pmi { socket, rank, size, space: String::new() };
        pmi.ask("init pmi_version=1 pmi_subversion=1", "response_to_init")?;
        let answer = pmi.ask("get_my_kvsname", "my_kvsname")?;
        let space = field(&answer, "kvsname").ok_or_else(|| failed("it has named no key space"))?;
        Ok(Pmi { space: space.to_owned(), ..pmi })
    }

    /// The process that has started this node's ranks, even if it did so through a script.
    pub fn server(&self) -> Pid {
        let peer = rustix::net::sockopt::socket_peercred(&self.socket);
        peer.map(|peer| peer.pid).ok().or_else(getppid).unwrap_or_else(getpid)
    }

    /// Gives every rank the `value` of each. A `topic` can be used once.
    pub fn gather(&self, topic: &str, value: &[u8]) -> Result<Vec<Vec<u8>>> {
        let key = |Rank(rank)| format!("kvsname={} key=transom-{topic}-{rank}", self.space);
        self.ask(&format!("put {} value={}", key(self.rank), hex::encode(value)), "put_result")?;
        self.barrier()?;
        let get = |rank| {
            let answer = self.ask(&format!("get {}", key(rank)), "get_result")?;
            let value = field(&answer, "value").and_then(|value| hex::decode(value).ok());
            value.ok_or_else(|| failed(format_args!("it has damaged what {rank} said")))
        };
        Rank::all(self.size).map(get).collect()
    }

    pub fn barrier(&self) -> Result<()> {
        self.ask("barrier_in", "barrier_out").map(drop)
    }

    /// Tells the launcher that this process may end.
    pub fn finalize(&self) -> Result<()> {
        self.ask("finalize", "finalize_ack").map(drop)
    }

    /// Asks the launcher to end every rank. Neither server answers.
    pub fn abort(&self) {
        let _ = self.tell("abort exitcode=1");
    }

    fn tell(&self, request: &str) -> Result<()> {
        (&self.socket).write_all(format!("cmd={request}\n").as_bytes()).map_err(failed)
    }

    fn ask(&self, request: &str, expected: &str) -> Result<String> {
        self.tell(request)?;
        // A server says nothing unasked, so the buffer holds no more than this line.
        let mut line = String::new();
        if BufReader::new((&self.socket).take(LINE)).read_line(&mut line).map_err(failed)? == 0 {
            return Err(failed("it has closed the connection"));
        }
        if field(&line, "cmd") != Some(expected) || field(&line, "rc").is_some_and(|rc| rc != "0") {
            return Err(failed(format_args!("it answers `{request}` with `{}`", line.trim())));
        }
        Ok(line)
    }
}
