//! The adapter of a build with the `verbs` feature.

mod calls;
mod connection;
mod credits;
mod device;
mod greeter;
mod inbox;
mod pair;
mod pinned;
mod progress;
mod queues;
mod work;

use super::{Alarm, Card, Options};
use crate::memory::{Memory, Sink, Source};
use crate::platform::Region;
use crate::protocols::ib::{Class, Limits, Listener, Nic, Queue, Request, Ticket, Work};
use crate::{Error, Rank, Result, bits};
use calls::lock;
use connection::{Connection, Index, PER_PEER, Tally};
use credits::{BATCHES, CELLS};
use device::Device;
use greeter::Greeter;
use pair::{Pair, Wiring};
use pinned::{Access, BUFFER, Pinned, Pool};
use queues::{Channel, Completions};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// The slots of a queue pair that the protocol does not know of: for credits, and a nudge.
const OWN: usize = BATCHES + 1;

/// An adapter that has been opened.
pub struct Adapter {
    device: Device,
    depth: u32,
    /// The requests that the quick queue has room for.
    room: usize,
    timeout: Duration,
    pool: Pool,
    /// A word that peers may read, and that holds 1.
    anchor: Pinned,
    nonce: u32,
    greeter: Greeter,
    greeting_channel: Channel,
    quick: Completions,
    quick_channel: Channel,
    called: Completions,
    call_channel: Channel,
}

/// An adapter that has been started.
#[derive(Clone, Copy)]
pub struct Running(&'static Shared);

struct Shared {
    adapter: Adapter,
    rank: Rank,
    cards: Vec<Card>,
    limits: Limits,
    alarm: Alarm,
    connections: Box<[Connection]>,
    /// The connections whose greetings may need repeating.
    opening: Mutex<Vec<Index>>,
    /// By their remote keys.
    registered: Mutex<FxHashMap<u64, Pinned>>,
    /// Whether the adapter gives the results of atomics in big-endian order.
    swaps_results: AtomicBool,
    /// Held while the quick queue is drained.
    turn: Mutex<()>,
    /// Whether a waiter has polled the quick queue since the keeper looked. Relaxed: it is a hint.
    polled: AtomicBool,
    sleepers: AtomicUsize,
    failed: AtomicBool,
    closed: AtomicBool,
}

impl Adapter {
    /// Names the device, port and GID that [`open`](Adapter::open) would take.
    pub fn describe(options: &Options) -> Result<String> {
        let device = Device::choose(options)?;
        let description = device.to_string();
        device.close();
        Ok(description)
    }

    /// Opens the best adapter that `options` allow, for a job of `size` ranks.
    pub fn open(options: &Options, size: usize) -> Result<Adapter> {
        let device = Device::choose(options)?;
        let (depth, most) = (options.depth, device.attributes.max_qp_wr - OWN as i32);
        if i64::from(depth) > most.into() {
            let cause = format!("`{}` allows at most {most}", device.name);
            return Err(Error::system(format_args!("use a depth of {depth}"), cause));
        }
        // The quick queue also takes replies, and the adapter's own requests.
        let spare = size * (CELLS + PER_PEER * OWN) + 2;
        // After a failure even unsignalled requests are reported, so each needs an entry.
        let room = options.completions.map_or(2 * size * depth as usize, |room| room as usize);
        let room = room.min((device.attributes.max_cqe as usize).saturating_sub(spare));
        let anchor = Pinned::new(device.domain, Memory::zeroed(8)?, Access::Remote)?;
        Source::Bytes(&1u64.to_le_bytes()).copy_to(Sink::Held(anchor.memory().all()));
        let channel = || Channel::new(&device);
        let (greeting_channel, quick_channel, call_channel) = (channel()?, channel()?, channel()?);
        Ok(Adapter {
            depth,
            room,
            timeout: options.timeout,
            pool: Pool::new(device.domain)?,
            anchor,
            nonce: RandomState::new().hash_one(std::process::id()) as u32,
            greeter: Greeter::new(&device, greeting_channel)?,
            greeting_channel,
            quick: Completions::new(&device, quick_channel, room + spare)?,
            quick_channel,
            called: Completions::new(&device, call_channel, size * CELLS)?,
            call_channel,
            device,
        })
    }

    /// What the other ranks need to reach it.
    pub fn card(&self) -> Card {
        let (address, greeter) = (self.device.address, self.greeter.pair.number);
        Card { address, greeter, nonce: self.nonce, anchor: self.anchor.region() }
    }

    /// Starts to serve the ranks that have these `cards`, as `rank`.
    pub fn start(self, rank: Rank, cards: Vec<Card>, alarm: Alarm) -> Result<Running> {
        let own = self.device.address;
        tracing::info!("{rank}: the adapter is {}", self.device);
        if let Some(other) = cards.iter().position(|card| card.address.ethernet != own.ethernet) {
            let cause = "one has an InfiniBand port, and the other an Ethernet port";
            return Err(Error::system(format_args!("reach {}", Rank(other)), cause));
        }
        let addresses = || cards.iter().map(|card| card.address);
        let limits = Limits {
            inline: self.greeter.pair.inline,
            transfer: addresses().map(|peer| peer.transfer).fold(own.transfer, u32::min) as usize,
            send: BUFFER,
            reads: addresses().map(|peer| peer.reads).fold(own.reads, u8::min).into(),
            completions: self.room,
        };
        let shared = &*Box::leak(Box::new(Shared {
            adapter: self,
            rank,
            limits,
            alarm,
            connections: (0..cards.len() * PER_PEER).map(|_| Connection::default()).collect(),
            cards,
            opening: Mutex::default(),
            registered: Mutex::default(),
            swaps_results: AtomicBool::new(false),
            turn: Mutex::default(),
            polled: AtomicBool::new(false),
            sleepers: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            closed: AtomicBool::new(false),
        }));
        for peer in Rank::all(shared.cards.len()).filter(|&peer| peer != rank) {
            shared.connections[Index::own(peer).0].listen(shared.watcher(peer));
        }
        shared.start_threads()?;
        shared.try_an_atomic().map(|()| Running(shared))
    }

    /// The queue pair of a connection, which carries a class of the protocol's or nothing of it.
    fn pair(&self, class: Option<Class>) -> Result<Pair> {
        let received = if class == Some(Class::Requests) { self.called } else { self.quick };
        let wiring = Wiring { sent: self.quick, received, cells: CELLS };
        Pair::reliable(&self.device, wiring, self.depth + OWN as u32)
    }
}

impl Shared {
    /// Fetches this rank's own anchor, which shows that the port works and in which order the
    /// bytes of a result come.
    fn try_an_atomic(&self) -> Result<()> {
        let (index, result) = (Index::own(self.rank), Memory::zeroed(8)?);
        let (report, outcome) = mpsc::channel();
        let completed = Box::new(move |completion| _ = report.send(completion));
        self.connections[index.0].listen(Listener { completed, received: Box::new(drop) });
        let (at, into) = (self.adapter.anchor.region(), Some(result.clone()));
        let work = Work::FetchAdd { at, add: 0, into };
        self.post(index, Request { ticket: Ticket(1), signalled: true, fenced: false, work });
        let doing = format!("try an atomic on `{}`", self.adapter.device.name);
        let outcome = outcome.recv().expect("the listener is never dropped");
        outcome.map_err(|cause| Error::system(&doing, cause))?;
        let found = bits(&Source::Held(result.all()).to_vec());
        self.swaps_results.store(found != 1, SeqCst);
        if found != 1 && found.swap_bytes() != 1 {
            return Err(Error::system(doing, format_args!("it has fetched {found:#x}, not 1")));
        }
        Ok(())
    }
}

impl Running {
    /// The adapter as the protocol sees it.
    pub fn nic(self) -> Box<dyn Nic> {
        Box::new(self)
    }

    /// Says that peers may end from now on, and logs the protocol's work requests.
    pub fn close(self) {
        self.0.closed.store(true, SeqCst);
        let protocol = self.0.connections.chunks(PER_PEER).flat_map(|peer| &peer[..PER_PEER - 1]);
        let add = |sum: Tally, more: Tally| std::array::from_fn(|kind| sum[kind] + more[kind]);
        let [writes, reads, atomics, sends] = protocol.map(Connection::tally).fold([0; 4], add);
        tracing::info!(
            "{}: work requests: {writes} writes, {reads} reads, {atomics} atomics, {sends} sends",
            self.0.rank
        );
    }
}

impl Nic for Running {
    fn limits(&self) -> Limits {
        self.0.limits
    }

    fn register(&self, memory: &Memory) -> Result<Region> {
        if memory.all().is_empty() {
            // Not every adapter registers nothing. No key is so large.
            return Ok(Region { key: u64::MAX, address: 0 });
        }
        let pin = |access| Pinned::new(self.0.adapter.device.domain, memory.clone(), access);
        // A window may lie in memory that can only be read.
        let pinned =
            pin(Access::Remote).or_else(|error| pin(Access::RemoteRead).map_err(|_| error))?;
        let region = pinned.region();
        lock(&self.0.registered).insert(region.key, pinned);
        Ok(region)
    }

    fn deregister(&self, region: Region) {
        let _dropped_outside_the_lock = lock(&self.0.registered).remove(&region.key);
    }

    fn anchor(&self, peer: Rank) -> Region {
        self.0.cards[peer.0].anchor
    }

    fn connect(&self, queue: Queue, depth: u64, listener: Listener) -> Result<()> {
        let most = self.0.adapter.depth;
        if depth > most.into() {
            let cause = format!("the adapter was opened for {most}");
            return Err(Error::system(format_args!("use a depth of {depth}"), cause));
        }
        self.0.connections[Index::of(queue).0].listen(listener);
        Ok(())
    }

    fn post(&self, queue: Queue, request: Request) {
        self.0.post(Index::of(queue), request);
    }

    fn wait(&self, done: &dyn Fn() -> bool, sleep: &dyn Fn()) {
        self.0.wait(done, sleep);
    }
}
