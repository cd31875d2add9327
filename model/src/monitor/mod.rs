//! Watches a program from above whichever library it runs on.
//!
//! It knows where each thread is and what things are called, turns errors and panics into
//! findings, recognises polling, explains hangs, and at the runtime level holds the protocols to
//! their promises. It sees calls and returns, and nothing of how a library does them.

mod blocks;
mod events;
mod ledger;
mod loops;
mod machine;
mod messages;
mod model;
mod promises;
mod protocol;
mod ranks;
mod state;
mod story;
mod threads;
mod ties;
mod traffic;
mod wait_for;
mod window;

pub use events::{before_poll, before_spin};
pub use ledger::Waiting;
pub use loops::{Deed, FAILURES};
pub use machine::Machine;
pub use model::Model;
pub use promises::written;
pub use protocol::{AnyProtocol, Protocol};
pub use ranks::run_ranks;
pub use state::{Found, Observed, Setup, during, with};
pub use story::{Sighting, witness_findings};
pub use threads::guarded;
pub use ties::{Ties, Use};

use crate::finding::{Bytes, Problem, Promise};
use crate::{Fault, Place};
use state::Monitor;
use std::ops::Range;
use transom_runtime::memory::Memory;
use transom_runtime::{Error, Rank, Result, WindowId};

/// Starts an execution.
pub fn begin(setup: Setup) {
    with(|monitor| *monitor = Monitor::new(setup));
}

/// What has come of the execution.
pub fn finish() -> Observed {
    with(|monitor| {
        let mut observed = std::mem::take(&mut monitor.observed);
        if let Some(host) = monitor.host.as_ref().filter(|_| !observed.found.is_empty()) {
            observed.output = host.output();
        }
        let complete = monitor.setup.wants_outcome && monitor.finished_ranks == monitor.setup.ranks;
        observed.outcome = complete.then(|| {
            let mut sums = vec![0u64; monitor.setup.ranks];
            monitor
                .seen
                .iter()
                .for_each(|&(Rank(rank), seen)| sums[rank] = sums[rank].wrapping_add(seen));
            sums
        });
        observed.ties = std::mem::take(&mut monitor.ties);
        observed
    })
}

/// No thread has to go on. `could_return` says of a thread's index whether it might.
pub fn stuck(could_return: impl Fn(usize) -> bool) {
    with(|monitor| {
        // Letting one such thread go on often leads to the next hang, which is the same finding.
        let explained = monitor
            .observed
            .found
            .iter()
            .any(|found| matches!(found.problem, Problem::Stuck { .. }));
        if !monitor.faulted
            && !explained
            && let Some(problem) = monitor.explain_hang(could_return)
        {
            monitor.report(problem);
        }
    });
}

pub fn report(problem: Problem) {
    with(|monitor| monitor.report(problem));
}

/// The running thread's access is not ordered after that of `other`, although it should be.
pub fn unordered(other: Option<Place>) {
    with(|monitor| monitor.broken(Promise::MemoryOrder, other));
}

/// Ends the running thread because of `error`.
pub fn abort(error: &Error) -> ! {
    let machine = with(|monitor| {
        monitor.refuse(error, false);
        monitor.setup.machine
    });
    machine.halt()
}

/// Ends the running thread because of a finding that has been reported.
pub fn give_up() -> ! {
    let machine = with(|monitor| {
        monitor.faulted = true;
        monitor.setup.machine
    });
    machine.halt()
}

/// Where the running thread is, and the name of its call.
pub fn current_call() -> (Place, &'static str) {
    with(|monitor| {
        let thread = monitor.me();
        (thread.place.clone(), thread.call)
    })
}

/// Where the running thread is, if it is one of the program's.
pub fn place() -> Option<Place> {
    with(|monitor| Some(monitor.program_thread()?.place.clone()))
}

/// The library has allocated `range` as the part of `owner`.
pub fn allocated(window: WindowId, owner: Rank, range: Range<usize>) {
    with(|monitor| monitor.allocated(window, owner, range));
}

pub fn bytes(range: Range<usize>) -> Bytes {
    with(|monitor| monitor.bytes(range))
}

/// Whether the running thread is in a loop that may never end.
pub fn is_polling() -> bool {
    with(|monitor| monitor.me().loops.is_marked())
}

/// Whether other threads of its rank may be running.
pub fn is_threaded() -> bool {
    with(|monitor| monitor.me().threaded)
}

pub fn route() -> crate::Route {
    with(|monitor| monitor.setup.route)
}

pub fn fault() -> Option<Fault> {
    with(|monitor| monitor.setup.fault)
}

/// Whether the program is a compiled one, under a [`Host`](crate::hosted::Host).
pub fn is_hosted() -> bool {
    with(|monitor| monitor.host.is_some())
}

/// See [`Host::state`](crate::hosted::Host::state).
pub fn host_state(suspected: bool) -> Option<u64> {
    with(|monitor| monitor.host.as_ref()?.state(suspected))
}

/// Zeroed memory that the program will be given the address of.
pub fn window_memory(bytes: usize, shared: bool) -> Result<Memory> {
    with(|monitor| match &monitor.host {
        Some(host) => host.window_memory(bytes, shared),
        None => Memory::zeroed(bytes),
    })
}

/// See [`Host::fill_unwritten`](crate::hosted::Host::fill_unwritten).
pub fn host_fills_unwritten(range: Range<usize>) -> bool {
    with(|monitor| monitor.host.as_ref().is_some_and(|host| host.fill_unwritten(range)))
}

/// Whether some thread of `rank` is in a call of the library.
pub fn is_inside_library(rank: Rank) -> bool {
    with(|monitor| {
        let mut threads = monitor.threads.iter().flatten();
        threads.any(|thread| thread.place.rank == rank && thread.is_in_library())
    })
}
