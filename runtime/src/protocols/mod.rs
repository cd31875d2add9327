//! The real runtime, written once over [`Platform`].
//!
//! A transport supplies three things: counters that another rank can signal (`Board`), a way to
//! carry messages (`Feed`), and a way to reach a window's bytes and lock (`Link`). Barriers,
//! matching, fence and PSCW are built on those, for both transports alike.

#![deny(clippy::disallowed_types, clippy::disallowed_methods, clippy::disallowed_macros)]

mod accumulate;
mod agreement;
mod board;
mod choice;
mod collectives;
mod directory;
mod envelope;
mod gate;
pub mod ib;
mod mailbox;
mod matching;
mod mixed;
mod parcel;
mod routes;
mod rwlock;
mod shm;
mod window;

pub use window::Window;

use crate::backend::{Backend, BackendMutex, Created, Flavour, Group, Quorum, Reader};
use crate::backend::{RequestId, WindowSpec};
use crate::memory::{Memory, Sink, Source, Span};
use crate::platform::{Mutex, Platform, Wait};
use crate::selection::{Reason, Selection, Topology};
use crate::{Collective, Error, Incoming, Message, Outcome, Outgoing, Pattern, Probe};
use crate::{Collectives, Preferences, Rank, Result, Transport};
use board::Barrier;
use envelope::Feed;
use mailbox::Mailbox;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// One rank of the real runtime, on platform `P`.
pub struct Protocols<P: Platform> {
    platform: Arc<P>,
    rank: Rank,
    size: usize,
    topology: Topology,
    transports: Selection<Transport>,
    collectives: Option<Collectives>,
    endpoint: Endpoint<P>,
    mailbox: Arc<Mailbox<P>>,
    relay: shm::Relay<P>,
    barrier: Barrier<P>,
}

enum Endpoint<P: Platform> {
    Shm(Arc<shm::Endpoint<P>>),
    Ib(Arc<ib::Endpoint<P>>),
}

impl<P: Platform> Protocols<P> {
    /// A rank that reaches the others by the first transport that can be used.
    ///
    /// `open_nic` is the probe of `ib`. It must succeed on every rank or on none.
    pub fn select(
        platform: P,
        rank: Rank,
        topology: Topology,
        preferences: Preferences,
        open_nic: impl FnOnce() -> Result<Box<dyn ib::Nic>, Reason>,
    ) -> Result<Self> {
        let (platform, size) = (Arc::new(platform), topology.size());
        let mut open_nic = Some(open_nic);
        let probe = |transport| match transport {
            Transport::Shm => topology.together(Rank::all(size)).map(|()| None),
            Transport::Ib => open_nic.take().expect("a candidate is probed once")().map(Some),
        };
        let (subject, candidates) =
            (format_args!("{rank}: transport"), [Transport::Shm, Transport::Ib]);
        let (transports, nic) = Selection::make(subject, &candidates, preferences.transport, probe);
        // From here a failure ends the job, since the ranks have no way yet to agree on another.
        let nic = nic.ok_or_else(|| transports.failure("a transport"))?;
        let shm = || shm::Endpoint::new(platform.clone(), rank, size).map(Arc::new);
        let ib =
            |nic, ring| ib::Endpoint::new(platform.clone(), size, nic, preferences.depths, ring);
        let (feed, endpoint): (Arc<dyn Feed<P> + Send + Sync>, _) = match nic {
            None => shm().map(|shm| (shm.clone() as _, Endpoint::Shm(shm)))?,
            Some(nic) if topology.together(Rank::all(size)).is_ok() => {
                ib(nic, None).map(|ib| (ib.clone() as _, Endpoint::Ib(ib)))?
            }
            Some(nic) => {
                let (near, topology) = (shm()?, topology.clone());
                let far = ib(nic, Some((rank, near.clone())))?;
                (
                    Arc::new(routes::Routes { rank, topology, near, far: far.clone() }),
                    Endpoint::Ib(far),
                )
            }
        };
        let (mailbox, barrier) =
            (Mailbox::new(platform.clone(), rank, size, feed), Barrier::new(rank, size));
        let collectives = preferences.collectives;
        Ok(Protocols {
            platform,
            relay: shm::Relay::new(),
            rank,
            size,
            topology,
            transports,
            collectives,
            endpoint,
            mailbox,
            barrier,
        })
    }

    /// Why each transport was or was not chosen.
    pub fn transports(&self) -> &Selection<Transport> {
        &self.transports
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("the runtime's own messages can be encoded")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("every rank runs the same build")
}

/// A copy of `source`, as the platform sees it being read.
fn read<P: Platform>(source: Source<'_>) -> Vec<u8> {
    let mut bytes = vec![0; source.addresses().len()];
    P::copy(source, Sink::Bytes(&mut bytes));
    bytes
}

/// Gives `part` the contents that a window has before it is written.
fn mark_unwritten<P: Platform>(part: &Memory) {
    const CHUNK: usize = 4096;
    let part = part.all();
    for start in (0..part.len()).step_by(CHUNK) {
        let len = CHUNK.min(part.len() - start);
        let pattern = &[crate::backend::UNWRITTEN; CHUNK][..len];
        P::copy(Source::Bytes(pattern), Sink::Held(part.part(start, len)));
    }
}

impl<P: Platform> Backend for Protocols<P> {
    type Window = Window<P>;
    type Mutex = ProgramMutex<P>;

    #[inline]
    fn rank(&self) -> Rank {
        self.rank
    }

    #[inline]
    fn size(&self) -> usize {
        self.size
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        P::allocate(bytes)
    }

    #[inline]
    fn load(&self, from: Span<'_>, into: &mut [u8]) {
        P::copy(Source::Held(from), Sink::Bytes(into));
    }

    #[inline]
    fn store(&self, from: &[u8], into: Span<'_>) {
        P::copy(Source::Bytes(from), Sink::Held(into));
    }

    fn create(&self, spec: WindowSpec) -> Result<Created<Window<P>>> {
        let (id, group) = (spec.id, &spec.group.clone());
        let members = Rank::all(group.size).map(|rank| group.world_rank(rank));
        let shared = spec.flavour == Flavour::Shared;
        let only_ib = self.topology.together(Rank::all(self.size)).is_ok() && !shared;
        match (&self.endpoint, self.topology.together(members)) {
            (_, Err(apart)) if shared => {
                Err(Error::InvalidArgument(format!("a shared window needs one node, but {apart}")))
            }
            (Endpoint::Ib(endpoint), Err(_)) => {
                let far = ib::Link::create(self, endpoint, spec.clone())?;
                Ok(mixed::Link::around(self, far, spec)?.map(|link| Window::mixed(link, id, group)))
            }
            (Endpoint::Ib(endpoint), Ok(())) if only_ib => {
                Ok(ib::Link::create(self, endpoint, spec)?.map(|link| Window::ib(link, id, group)))
            }
            _ => Ok(shm::Link::create(self, spec)?.map(|link| Window::shm(link, id, group))),
        }
    }

    fn node(&self, rank: Rank) -> u64 {
        self.topology.node(rank)
    }

    #[inline(always)]
    fn collective(&self, group: &Group, call: Collective<'_>, read: Reader<'_>) -> Result<()> {
        self.exchange(group, call, read)
    }

    fn collectives(&self, group: &Group) -> Result<Selection<Collectives>> {
        Ok(self.choice(group, "collectives")?.selection.clone())
    }

    fn finalize(&self) -> Result<()> {
        let what = || Wait::new("finalize", "the rest of the job");
        match &self.endpoint {
            Endpoint::Shm(endpoint) => self.barrier.pass_last(&**endpoint, what),
            Endpoint::Ib(endpoint) => self.barrier.pass_last(&**endpoint, what),
        }
        Ok(())
    }

    #[inline(always)]
    fn send(&self, group: &Group, message: Outgoing<'_>, request: Option<RequestId>) -> Result<()> {
        self.mailbox.send(group, message, request)
    }

    #[inline(always)]
    fn receive(&self, group: &Group, message: Incoming<'_>) -> Result<Outcome> {
        self.mailbox.receive(group, message)
    }

    fn post_receive(&self, group: &Group, message: Incoming<'_>, request: RequestId) -> Result<()> {
        self.mailbox.post(group, message, request)
    }

    fn probe(&self, group: &Group, pattern: Pattern, probe: Probe) -> Result<Option<Message>> {
        self.mailbox.probe(group, pattern, probe)
    }

    fn select(&self, requests: &[RequestId], quorum: Quorum) -> Result<Option<usize>> {
        self.mailbox.select(requests, quorum)
    }

    fn complete(&self, request: RequestId) -> Result<Outcome> {
        self.mailbox.complete("wait", request)
    }

    fn cancel(&self, request: RequestId) -> Result<()> {
        self.mailbox.cancel(request)
    }

    fn abandon(&self, request: RequestId) -> Result<()> {
        self.mailbox.abandon(request)
    }

    fn parallel(&self, threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()> {
        P::parallel(threads, body)
    }

    #[inline]
    fn thread(&self) -> u64 {
        P::thread()
    }

    fn mutex(&self) -> ProgramMutex<P> {
        ProgramMutex(P::Mutex::new(()))
    }

    fn abort(&self, error: &Error) -> ! {
        self.platform.abort(error)
    }
}

/// The platform's mutex, lent to the program.
pub struct ProgramMutex<P: Platform>(P::Mutex<()>);

impl<P: Platform> BackendMutex for ProgramMutex<P> {
    #[inline]
    fn hold(&self, body: &mut dyn FnMut()) {
        self.0.with(|()| body());
    }
}
