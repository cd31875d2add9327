//! What one rank's windows share on `ib`: its lanes, its credits and its arrived messages.

use super::exposure::Exposure;
use super::lane::{Credits, Lane, Mark};
use super::message::{Call, OVERHEAD};
use super::nic::{Class, Nic, Queue, Work};
use crate::backend::Group;
use crate::memory::{Memory, Source};
use crate::platform::{Counter, Mutex, Platform};
use crate::protocols::board::{Board, Slots};
use crate::protocols::envelope::{Arrival, Body, Envelope, Feed, Label};
use crate::protocols::{encode, read, shm};
use crate::{Datatype, Depths, Error, Rank, Result, WindowId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

pub(in crate::protocols) struct Endpoint<P: Platform> {
    pub(super) platform: Arc<P>,
    pub(super) nic: Arc<dyn Nic>,
    pub(super) peers: Box<[Peer<P>]>,
    pub(super) barrier: Box<[P::Counter]>,
    pub(super) arrivals: P::Mutex<VecDeque<Envelope>>,
    pub(super) arrived: P::Counter,
    pub(super) urgent: P::Counter,
    pub(super) ring: Option<Ring<P>>,
}

/// This rank, and what takes its arrivals if it has neighbours to hear too.
type Ring<P> = (Rank, Arc<shm::Endpoint<P>>);

/// Where the results of one message go.
pub(super) type Results = smallvec::SmallVec<[(Datatype, Memory); 1]>;

type Windows<P> = FxHashMap<WindowId, Arc<Exposure<P>>>;

pub(super) struct Peer<P: Platform> {
    pub requests: Lane<P>,
    pub replies: Lane<P>,
    /// Where this peer's next fetched bytes go.
    pub results: P::Mutex<VecDeque<Results>>,
    /// A table for each of the peer's two handlers, so that handlers never contend.
    windows: [P::Mutex<Windows<P>>; 2],
}

impl<P: Platform> Peer<P> {
    pub fn lane(&self, class: Class) -> &Lane<P> {
        match class {
            Class::Requests => &self.requests,
            Class::Replies => &self.replies,
        }
    }

    pub fn window(&self, class: Class, id: WindowId) -> Option<Arc<Exposure<P>>> {
        self.windows[class as usize].with(|windows| windows.get(&id).cloned())
    }
}

impl<P: Platform> Endpoint<P> {
    pub fn new(
        platform: Arc<P>,
        size: usize,
        nic: Box<dyn Nic>,
        depths: Depths,
        ring: Option<Ring<P>>,
    ) -> Result<Arc<Self>> {
        // The completion queue must have room for every lane to be full.
        let (nic, lanes) = (Arc::<dyn Nic>::from(nic), 2 * size);
        let depth = u64::from(depths.per_peer.get()).min((nic.limits().completions / lanes) as u64);
        if depth == 0 {
            let cause = "the adapter's completion queue is too small";
            return Err(Error::system(format_args!("connect {size} ranks"), cause));
        }
        let total = depths.total.map(|total| u64::from(total.get()));
        let binding = total.filter(|&total| total < depth * size as u64);
        let credits = binding.map(|total| Arc::new(Credits::new(total)));
        let peer = |peer| {
            let lane =
                |class, credits| Lane::new(nic.clone(), Queue { peer, class }, depth, credits);
            Peer {
                requests: lane(Class::Requests, credits.clone()),
                // Replies take no credits: the requests that hold them may be waiting for these.
                replies: lane(Class::Replies, None),
                results: P::Mutex::new(VecDeque::new()),
                windows: std::array::from_fn(|_| P::Mutex::new(FxHashMap::default())),
            }
        };
        let endpoint = Arc::new(Endpoint {
            platform,
            peers: Rank::all(size).map(peer).collect(),
            nic,
            barrier: (0..Slots { size }.barriers()).map(|_| P::Counter::default()).collect(),
            arrivals: P::Mutex::new(VecDeque::new()),
            arrived: P::Counter::default(),
            urgent: P::Counter::default(),
            ring,
        });
        for peer in Rank::all(size) {
            for class in [Class::Requests, Class::Replies] {
                let queue = Queue { peer, class };
                endpoint.nic.connect(queue, depth, super::handlers::listener(&endpoint, queue))?;
            }
        }
        Ok(endpoint)
    }

    /// The most bytes that one active message carries: a multiple of every element's size.
    pub(super) fn piece_bytes(&self) -> usize {
        (self.nic.limits().send - OVERHEAD) & !31
    }

    pub(super) fn lane(&self, peer: Rank) -> &Lane<P> {
        &self.peers[peer.0].requests
    }

    /// Sends `call`, and expects no answer in order.
    pub(super) fn call(&self, peer: Rank, call: &Call) {
        self.lane(peer).post(Work::Send(encode(call)));
    }

    /// Sends `call`, whose answer fills `places`.
    pub(super) fn ask(&self, peer: Rank, call: &Call, mut places: Results) -> Mark {
        self.lane(peer).ask(encode(call), &mut || {
            if !places.is_empty() {
                let places = std::mem::take(&mut places);
                self.peers[peer.0].results.with(|results| results.push_back(places));
            }
        })
    }

    /// A whole message has come from a peer.
    pub(super) fn arrive(&self, label: Label, bytes: Vec<u8>) {
        if let Some((rank, ring)) = &self.ring {
            let filed = ring.send(*rank, label, &[Source::Bytes(&bytes)]);
            return filed.unwrap_or_else(|error| self.platform.abort(&error));
        }
        let message = Envelope { label, body: Body::Own(bytes) };
        self.arrivals.with(|arrivals| arrivals.push_back(message));
        self.arrived.signal(1);
        if label.receipt().is_some() {
            self.urgent.signal(1);
        }
    }

    /// Lets the handlers find a window, or with `None` forget it.
    pub(super) fn list(&self, id: WindowId, group: &Group, exposure: Option<&Arc<Exposure<P>>>) {
        for table in
            Rank::all(group.size).flat_map(|rank| &self.peers[group.world_rank(rank).0].windows)
        {
            table.with(|windows| match exposure {
                Some(exposure) => windows.insert(id, exposure.clone()),
                None => windows.remove(&id),
            });
        }
    }
}

impl<P: Platform> Feed<P> for Endpoint<P> {
    fn send(&self, destination: Rank, label: Label, data: &[Source<'_>]) -> Result<()> {
        let (thread, whole) =
            (P::thread(), data.iter().flat_map(|&piece| read::<P>(piece)).collect::<Vec<_>>());
        let mut bytes = &whole[..];
        loop {
            let (piece, rest) = bytes.split_at(bytes.len().min(self.piece_bytes()));
            let last = rest.is_empty();
            self.call(destination, &Call::Piece { thread, label, last, bytes: piece.to_vec() });
            if last {
                return Ok(());
            }
            bytes = rest;
        }
    }

    fn arrival(&self, number: u64) -> (&P::Counter, u64) {
        (&self.arrived, number + 1)
    }

    fn urgent(&self) -> &P::Counter {
        &self.urgent
    }

    fn take(&self, _: u64, file: &mut dyn FnMut(Arrival<'_>)) -> Result<()> {
        file(
            self.arrivals
                .with(VecDeque::pop_front)
                .expect("an arrival is counted once it is there"),
        );
        Ok(())
    }
}

impl<P: Platform> Board<P> for Endpoint<P> {
    fn signal(&self, rank: Rank, slot: usize) {
        let (lane, call) = (self.lane(rank), Work::Send(encode(&Call::Barrier { slot })));
        if (Slots { size: self.peers.len() }).is_last(slot) {
            // The process may end next, and its queues with it.
            lane.wait(lane.post_awaited(call));
        } else {
            lane.post(call);
        }
    }

    fn counter(&self, slot: usize) -> &P::Counter {
        &self.barrier[slot]
    }
}
