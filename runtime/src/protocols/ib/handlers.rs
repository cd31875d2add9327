//! What a rank does when its NIC reports a completion or a message.

use super::endpoint::Endpoint;
use super::exposure::Exposure;
use super::message::{Call, Reply, WindowCall};
use super::nic::{Class, Listener, Queue, Ticket, Work};
use crate::platform::{Counter, Mutex, Platform, Segment};
use crate::protocols::accumulate::{Bytes, deliver};
use crate::protocols::{decode, encode};
use crate::{Error, Rank, WindowId};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) fn listener<P: Platform>(endpoint: &Arc<Endpoint<P>>, queue: Queue) -> Listener {
    let Queue { peer, class } = queue;
    let (reporter, mut reported) = (endpoint.clone(), Ticket(0));
    let completed = Box::new(move |completion| match completion {
        Ok(Ticket(ticket)) => {
            reporter.peers[peer.0].lane(class).complete(ticket - reported.0);
            reported.0 = ticket;
        }
        Err(cause) => reporter.platform.abort(&Error::system(format_args!("reach {peer}"), cause)),
    });
    let mut handler = Handler { endpoint: endpoint.clone(), peer, pieces: FxHashMap::default() };
    let received = Box::new(move |bytes: Vec<u8>| match class {
        Class::Requests => handler.on_call(decode(&bytes)),
        Class::Replies => handler.on_reply(decode(&bytes)),
    });
    Listener { completed, received }
}

struct Handler<P: Platform> {
    endpoint: Arc<Endpoint<P>>,
    peer: Rank,
    /// The unfinished message of each of the peer's threads.
    pieces: FxHashMap<u64, Vec<u8>>,
}

impl<P: Platform> Handler<P> {
    fn on_call(&mut self, call: Call) {
        let endpoint = &self.endpoint;
        match call {
            Call::Barrier { slot } => endpoint.barrier[slot].signal(1),
            Call::Piece { thread, label, last, bytes: piece } => {
                let mut bytes = self.pieces.remove(&thread).unwrap_or_default();
                bytes.extend(piece);
                if last {
                    endpoint.arrive(label, bytes);
                } else {
                    self.pieces.insert(thread, bytes);
                }
            }
            Call::Window(id, from, call) => {
                // A post that no start matches may arrive after its window is freed.
                if let Some(window) = endpoint.peers[self.peer.0].window(Class::Requests, id) {
                    self.on_window_call(id, &window, from, call);
                }
            }
        }
    }

    fn on_window_call(&self, id: WindowId, window: &Exposure<P>, from: Rank, call: WindowCall) {
        let grant = |origins: Vec<Rank>| {
            origins
                .into_iter()
                .for_each(|origin| self.reply(origin, &Reply::Granted(id, window.rank)));
        };
        let answer = match call {
            WindowCall::Signal { slot } => return window.segment.counter(slot).signal(1),
            WindowCall::Lock(lock) => return grant(window.lock(self.peer, lock)),
            WindowCall::Unlock(lock) => {
                grant(window.unlock(lock));
                Reply::Done
            }
            WindowCall::Pieces(pieces) => {
                let mut fetched = Bytes::new();
                for (offset, deed) in pieces {
                    let done = window.perform(offset, &deed, &mut fetched);
                    done.unwrap_or_else(|error| self.endpoint.platform.abort(&error));
                }
                if fetched.is_empty() { Reply::Done } else { Reply::Fetched(fetched) }
            }
            WindowCall::Attach { offset, bytes, region } => {
                window.directory(from).insert(offset, bytes, region);
                Reply::Done
            }
            WindowCall::Detach { offset } => {
                window.directory(from).remove(offset);
                Reply::Done
            }
        };
        self.reply(self.peer, &answer);
    }

    fn reply(&self, to: Rank, reply: &Reply) {
        self.endpoint.peers[to.0].replies.post(Work::Send(encode(reply)));
    }

    fn on_reply(&self, reply: Reply) {
        let peer = &self.endpoint.peers[self.peer.0];
        match reply {
            Reply::Granted(id, target) => {
                let window = peer.window(Class::Replies, id).expect("a locker waits for its grant");
                return window.grants(target).signal(1);
            }
            Reply::Fetched(fetched) => {
                let places = peer.results.with(VecDeque::pop_front);
                let mut rest = &fetched[..];
                for (datatype, place) in places.expect("each fetch has a place") {
                    let (old, later) = rest.split_at(place.all().len());
                    deliver::<P>(datatype, old, place.all());
                    rest = later;
                }
            }
            Reply::Done => {}
        }
        peer.requests.answered.signal(1);
    }
}
