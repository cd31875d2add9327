//! What a host of compiled programs needs beside [`Model`]: threads, their ways of waiting for
//! each other, and the program's own memory.
//!
//! A host runs each thread of the program inside one of the checker's, and calls the functions
//! here from it. Objects are named by their address, so a host must give every rank addresses of
//! its own, and the same ones in every execution. Any of these calls may let other threads run,
//! or end the thread by unwinding.

mod atomics;
mod conditions;
pub(crate) mod cycles;
mod latch;
mod locks;
pub mod memory;
pub(crate) mod progress;
pub mod regions;
mod state;
mod threads;

pub use crate::finding::{Code, Frame, Misstep};
pub use atomics::{Atomic, Outcome, atomic, fence};
pub use conditions::{await_notice, notify};
pub use latch::{Barrier, Latch, Semaphore};
pub use locks::{Patience, holds, is_locked, lock, unlock};
pub use state::forget;
pub use threads::{Thread, choose, compete, exit, spawn, spin, thread_index};

use crate::finding::Problem;
use crate::monitor::{self, Machine};
use crate::{Model, Place, Site, kernel};
use transom_runtime::memory::Memory;
use transom_runtime::{Error, Rank, Result};

/// Runs a compiled program. See [`Program::hosted`](crate::Program::hosted).
///
/// Only [`run_rank`](Host::run_rank) may call back into the checker.
pub trait Host: Send + Sync + 'static {
    /// Tells this program and its input from others, in a schedule token.
    fn fingerprint(&self) -> u64;

    /// What a clean verdict takes for granted about the host.
    fn assumptions(&self) -> Vec<&'static str>;

    /// Makes the program as it was before it ever ran. It may run until `deadline`.
    fn reset(&self, deadline: Option<std::time::Instant>);

    /// The life of one rank's main thread.
    fn run_rank(&self, rank: Rank, backend: Model);

    /// Runs `work` in a copy of this process, which ends with it or when the result is dropped.
    /// A host that cannot do so must be searched with one job.
    fn fork(&self, _work: Box<dyn FnOnce() + '_>) -> std::io::Result<Box<dyn std::any::Any>> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Zeroed memory for a window that the running thread makes. Other ranks may use it if `shared`.
    fn window_memory(&self, bytes: usize, shared: bool) -> Result<Memory>;

    /// Gives a part of such memory the pattern of unwritten bytes, if it can do so for less than
    /// storing them costs. Returns whether it has.
    fn fill_unwritten(&self, _part: std::ops::Range<usize>) -> bool {
        false
    }

    /// The variable or block that holds `address`.
    fn variable(&self, address: usize) -> Variable;

    /// A hash of all that decides what the running thread does next, apart from what it will be
    /// told. `None` if it has changed too much to say, or if that is costly and the thread is not
    /// `suspected` of polling.
    fn state(&self, suspected: bool) -> Option<u64>;

    /// What each rank has printed in this execution, if anything.
    fn output(&self) -> Vec<(Rank, String)>;
}

/// Some memory of the program.
pub struct Variable {
    /// What a report calls it.
    pub name: std::sync::Arc<str>,
    /// Whose it is.
    pub owner: Rank,
    /// Its first address.
    pub start: usize,
}

pub(crate) fn reset() {
    state::reset();
}

/// The running thread calls the function `call`, from `site`.
pub fn enter(site: Site, call: &'static str, is_mpi: bool) {
    let key = if let Site::Code(code) = &site { code.key() } else { 0 };
    monitor::with(|monitor| {
        let thread = monitor.me();
        (thread.place.site, thread.call) = (site, call);
    });
    Machine::Standard.set_quiet(false);
    kernel::note(key);
    if is_mpi {
        progress::enter_library();
    }
}

/// Where the running thread is, and the name of its call.
pub fn current_call() -> (Place, &'static str) {
    monitor::current_call()
}

/// Where the running thread is.
pub fn place() -> Place {
    monitor::current_call().0
}

/// Names the next window that the running thread makes.
pub fn name_window(name: std::sync::Arc<str>) {
    monitor::with(|monitor| monitor.me().next_name = Some(name));
}

/// Reports what the running thread has done.
pub fn report(misstep: Misstep) {
    monitor::report(Problem::Misstep { place: place(), misstep });
}

/// Reports what the running thread has done, and stops it there.
pub fn fail(misstep: Misstep) -> ! {
    report(misstep);
    halt()
}

/// Reports the error of the current call, unless it has been, and stops the thread there.
pub fn fail_call(error: &Error) -> ! {
    monitor::abort(error)
}

/// The running thread `does` something that cannot be checked, so the program is refused.
pub fn refuse(does: &str) -> ! {
    let site = place().site;
    monitor::with(|monitor| monitor.observed.refused = Some((site, does.to_owned())));
    halt()
}

/// The running thread `does` something that is not wholly covered, so the verdict is `bounded`
/// at best.
pub fn bound(does: &str) {
    bound_at(place().site, does);
}

fn bound_at(site: Site, does: &str) {
    monitor::with(|monitor| {
        if !monitor.observed.bounds.contains_key(does) {
            monitor.observed.bounds.insert(does.to_owned(), site);
        }
    });
}

/// The time limit has passed while the running thread computes.
pub fn overrun() -> ! {
    kernel::time_is_up();
    halt()
}

fn halt() -> ! {
    monitor::with(|monitor| monitor.faulted = true);
    kernel::halt()
}
