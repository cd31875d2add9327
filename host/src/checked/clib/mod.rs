//! The C library, as each rank of a checked program has it.
//!
//! What is pure is the real function. What uses the program's memory checks each pointer and
//! reports the bytes. What has state keeps it for each rank, and starts afresh in each execution.
//! What could change anything outside the execution is refused.

pub mod allocation;
mod cells;
mod clock;
mod environment;
mod files;
mod forward;
mod locale;
mod mappings;
mod numbers;
mod options;
mod pure;
mod random;
mod refused;
mod signals;
mod sorting;
mod stdio;
mod strings;
mod table;
mod text;

pub use clock::{advance_to, now};

use super::imports::Binding;
use super::process::Process;
use super::thread::{me, set_errno};
use transom_model::hosted;

pub fn lookup(name: &str) -> Option<Binding> {
    let modules: [fn(&str) -> Option<Binding>; 15] = [
        cells::lookup,
        strings::lookup,
        numbers::lookup,
        sorting::lookup,
        stdio::lookup,
        files::lookup,
        mappings::lookup,
        clock::lookup,
        random::lookup,
        options::lookup,
        environment::lookup,
        signals::lookup,
        locale::lookup,
        forward::lookup,
        refused::lookup,
    ];
    let bound = |name| modules.iter().find_map(|lookup| lookup(name));
    let plain = plain(name);
    bound(name).or_else(|| bound(plain)).or_else(|| pure::lookup(name, plain))
}

/// The function that `name` is a variant of. A variant may take more arguments, at the end: a
/// locale, which is always "C", or the size of an object, which is checked anyway.
fn plain(name: &str) -> &str {
    let prefixes = ["__isoc99_", "__isoc23_", "__", "_IO_"];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    ["_chk", "_2", "_l", "_unlocked", "64"].iter().fold(name, |name, suffix| {
        // There, 64 is the width of a floating-point type.
        name.strip_suffix(suffix).filter(|_| !name.ends_with("f64")).unwrap_or(name)
    })
}

/// What a clean verdict takes for granted if the program imports `name`.
pub fn assumption(name: &str) -> Option<&'static str> {
    match plain(name) {
        "time" | "clock" | "times" | "gettimeofday" | "clock_gettime" | "timespec_get"
        | "getrusage" | "ftime" | "getpid" | "getppid" | "gettid" | "getrandom" | "getentropy"
        | "arc4random" | "arc4random_buf" | "arc4random_uniform" | "MPI_Wtime" | "PMPI_Wtime"
        | "omp_get_wtime" => Some("time, process ids and random seeds are fixed"),
        "signal" | "sigaction" | "sysv_signal" | "bsd_signal" => {
            Some("no signal arrives from outside")
        }
        "fopen" | "freopen" | "open" | "openat" | "creat" | "opendir" | "stat" | "access" => {
            Some("all ranks see one file system, which nothing else changes")
        }
        _ => None,
    }
}

/// An execution is about to begin, and every rank has been reset.
pub fn reset() {
    files::reset();
}

/// The main thread of `process` is about to run the program. Returns `envp`.
pub fn start(process: &'static Process) -> usize {
    set_errno(0);
    process.at_exit(stdio::flush_all);
    let environment = environment::initial();
    cells::start(process, environment);
    environment
}

/// What `process` has printed in this execution. It must not call the checker.
pub fn output(process: &Process) -> String {
    process.state::<files::Printed>().text()
}

/// The failure of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Errno(i32);

type Result<T> = std::result::Result<T, Errno>;

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Errno {
        Errno(error.raw_os_error().unwrap_or(libc::EIO))
    }
}

/// The -1 with which most calls fail, whatever their type.
const FAILED: usize = usize::MAX;

/// The value of `result`, or else `failure` with `errno` set.
fn or<T>(result: Result<T>, failure: T) -> T {
    result.unwrap_or_else(|Errno(errno)| {
        set_errno(errno);
        failure
    })
}

/// Zero, or -1 with `errno` set.
fn status<T>(result: Result<T>) -> usize {
    or(result.map(|_| 0), FAILED)
}

fn require(holds: bool, errno: i32) -> Result<()> {
    if holds { Ok(()) } else { Err(Errno(errno)) }
}

fn errno() -> i32 {
    me().registers.get().errno
}

/// The host's own system calls, which it makes only in some executions, must not show in `errno`.
fn keeping_errno<R>(call: impl FnOnce() -> R) -> R {
    let result = call();
    set_errno(errno());
    result
}

/// Calls a real function that may read or set the running thread's `errno`.
fn with_errno<R>(call: impl FnOnce() -> R) -> R {
    set_errno(errno());
    let result = call();
    set_errno(std::io::Error::last_os_error().raw_os_error().unwrap_or(0));
    result
}

/// The running thread is about to change the state that `address` names. The library locks it,
/// so the rank's threads do not race for it, but their order matters.
fn take_turn(address: usize) {
    if me().process.is_threaded() {
        hosted::compete(address, || true);
    }
}
