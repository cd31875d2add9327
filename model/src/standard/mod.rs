//! `Standard`: a library that takes every freedom that MPI-4.1 chapter 12 allows, and holds the
//! program to every rule.
//!
//! It keeps vector clocks with only the guaranteed edges, and finds races from those, so puts and
//! gets need no exploring. What is left to explore is what a valid program can observe: the order
//! of contended locks, mutexes and accumulates, wildcards, and tests.
//!
//! Its blind spots: window creation always waits for every rank, floating-point accumulates are
//! taken to commute, and a target never has to call the library for an origin to make progress.

mod accesses;
mod act;
mod active;
mod claims;
mod clock;
mod collectives;
mod completion;
mod fence;
mod gate;
mod handle;
mod landing;
mod matching;
mod meeting;
mod nostore;
mod operation;
mod passive;
mod receives;
mod requests;
mod routes;
mod sends;
mod shadow;
mod threads;
mod unread;
mod window;
mod world;
mod written;

pub use threads::*;
pub use world::{kept_back, reset};
pub use written::*;

use crate::finding::{Ending, Role};
use crate::kernel::{self, LockId};
use crate::monitor;
use clock::View;
use std::sync::{Mutex, PoisonError};
use transom_runtime::backend::{BackendMutex, Created, Event, Group, Quorum, Reader};
use transom_runtime::backend::{RequestId, WindowSpec};
use transom_runtime::memory::{Memory, Sink, Source, Span};
use transom_runtime::{Backend, Collective, Error, Incoming, Message, Outcome, Outgoing, Pattern};
use transom_runtime::{Probe, Rank, Result};
use world::with;

/// One rank of the standard's machine.
pub struct Standard {
    rank: Rank,
    size: usize,
}

impl Standard {
    /// Called by the rank's main thread.
    pub fn new(rank: Rank, size: usize) -> Self {
        with(|world| world.begin_thread(rank, &View::default()));
        Standard { rank, size }
    }
}

impl Backend for Standard {
    type Window = handle::Handle;
    type Mutex = ProgramMutex;

    fn rank(&self) -> Rank {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        Memory::zeroed(bytes).inspect(|memory| begin_life(memory.all().addresses(), true))
    }

    fn load(&self, from: Span<'_>, into: &mut [u8]) {
        with(|world| world.plain_access(from.addresses(), Role::Plain, false));
        Source::Held(from).copy_to(Sink::Bytes(into));
    }

    fn store(&self, from: &[u8], into: Span<'_>) {
        with(|world| {
            world.unread.forget(into.addresses());
            world.plain_access(into.addresses(), Role::Plain, true);
        });
        Source::Bytes(from).copy_to(Sink::Held(into));
    }

    fn create(&self, spec: WindowSpec) -> Result<Created<handle::Handle>> {
        handle::create(spec)
    }

    fn collective(&self, group: &Group, call: Collective<'_>, read: Reader<'_>) -> Result<()> {
        collectives::collective(group, call, read);
        Ok(())
    }

    fn finalize(&self) -> Result<()> {
        let all = Group::world(self.rank, self.size);
        collectives::collective(&all, Collective::barrier("finalize"), &mut |_, _| {});
        with(|world| {
            let now = world.me().view.now();
            world.processes[self.rank.0].abandoned.drain(..).for_each(|act| act.end_transfer(now));
            for side in world.windows.values_mut().flat_map(|window| &mut window.sides) {
                side.lent_at.take_if(|made| made.rank == self.rank);
            }
            if self.rank == Rank(0) {
                world.check_received();
            }
        });
        Ok(())
    }

    fn send(&self, group: &Group, message: Outgoing<'_>, request: Option<RequestId>) -> Result<()> {
        sends::send(group, message, request);
        Ok(())
    }

    fn flush_attached(&self) -> Result<()> {
        kernel::may_block(with(|world| world.processes[self.rank.0].attached.emptied()));
        Ok(())
    }

    fn receive(&self, group: &Group, message: Incoming<'_>) -> Result<Outcome> {
        Ok(receives::receive(group, message))
    }

    fn post_receive(&self, group: &Group, message: Incoming<'_>, request: RequestId) -> Result<()> {
        receives::post(group, message, request);
        Ok(())
    }

    fn probe(&self, group: &Group, pattern: Pattern, probe: Probe) -> Result<Option<Message>> {
        Ok(receives::probe(group, pattern, probe))
    }

    fn select(&self, requests: &[RequestId], quorum: Quorum) -> Result<Option<usize>> {
        Ok(requests::select(requests, quorum))
    }

    fn complete(&self, request: RequestId) -> Result<Outcome> {
        Ok(requests::complete(request))
    }

    fn cancel(&self, request: RequestId) -> Result<()> {
        requests::cancel(request);
        Ok(())
    }

    fn abandon(&self, request: RequestId) -> Result<()> {
        requests::abandon(request);
        Ok(())
    }

    fn parallel(&self, threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let parent = with(|world| world.fork(self.rank, threads - 1));
        let children = Mutex::new(Vec::new());
        kernel::team(threads, &|index| {
            if index > 0 {
                with(|world| world.begin_child(self.rank, parent));
                children
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(kernel::current().index());
            }
            body(index);
        });
        let children = children.into_inner().unwrap_or_else(PoisonError::into_inner);
        with(|world| world.join_children(self.rank, parent, &children));
        Ok(())
    }

    fn thread(&self) -> u64 {
        kernel::current().0.into()
    }

    fn mutex(&self) -> ProgramMutex {
        let released = with(|world| {
            world.mutexes.push(View::default());
            world.mutexes.len() - 1
        });
        ProgramMutex { lock: kernel::lock(), released }
    }

    fn abort(&self, error: &Error) -> ! {
        monitor::abort(error)
    }

    fn observe(&self, event: Event<'_>) {
        if let Event::Hints(window, Rank(rank), new) = event {
            with(|world| {
                let hints = &mut world.window(window).sides[rank].hints;
                (hints.ordering, hints.same_op) = (new.ordering, new.same_op);
                // A late promise does not weaken `free`, which some rank may have begun.
                hints.no_locks &= new.no_locks;
            });
        }
        if let Event::Release(memory) = event {
            with(|world| {
                world.end_of_life(memory.all().addresses(), Ending::Release, |_| true);
                world.shadow.reset(memory.all().addresses(), true);
            });
        }
    }
}

/// A mutex of the program's.
pub struct ProgramMutex {
    lock: LockId,
    released: usize,
}

impl BackendMutex for ProgramMutex {
    fn hold(&self, body: &mut dyn FnMut()) {
        let held = kernel::acquire(self.lock, false);
        with(|world| {
            let released = world.mutexes[self.released].clone();
            world.me().view.join_locally(&released);
        });
        body();
        with(|world| world.mutexes[self.released] = world.me().view.release());
        kernel::release(held);
    }
}
