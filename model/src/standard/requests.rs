//! Waiting for requests, and testing them.
//!
//! A call that picks among requests is a select, and a test has the further alternative of failing.
//! A select cannot be a point at which a library may block. So each thread that picks among
//! standard sends is run both ways: with all of those waiting for their receives, and with none.

use super::completion::{End, fall_due, landing};
use super::matching::Receive;
use super::operation::Issued;
use super::receives;
use super::sends::Send;
use super::world::{World, with};
use crate::kernel::{self, Condition, Kind};
use std::rc::Rc;
use transom_runtime::backend::{Quorum, RequestId};
use transom_runtime::{Outcome, SendMode};

pub enum Request {
    Send(Send),
    Receive(Rc<Receive>),
    /// The pieces of one operation.
    Operation(Vec<Rc<Issued>>),
}

impl World {
    pub fn requests(&mut self) -> &mut rustc_hash::FxHashMap<RequestId, Request> {
        let rank = self.me().rank;
        &mut self.processes[rank].requests
    }

    pub fn add_request(&mut self, id: RequestId, request: Request) {
        self.requests().insert(id, request);
    }

    /// What holds once `id` can be completed with no waiting.
    fn readiness(&mut self, id: RequestId) -> Condition {
        let buffers = self.me().buffers_sends == Some(true);
        match self.requests().get(&id) {
            Some(Request::Send(Send { mode: SendMode::Buffered, .. })) | None => Condition::new(),
            Some(Request::Send(Send { mode: SendMode::Standard, .. })) if buffers => {
                Condition::new()
            }
            Some(Request::Send(send)) => [send.message.matched].into(),
            Some(Request::Receive(receive)) => [receive.decided()].into(),
            Some(Request::Operation(pieces)) => {
                fall_due(pieces);
                landing(pieces, End::Origin)
            }
        }
    }

    fn standard_send(&mut self, id: RequestId) -> Option<&mut Send> {
        match self.requests().get_mut(&id)? {
            Request::Send(send) if send.mode == SendMode::Standard => Some(send),
            _ => None,
        }
    }
}

pub fn select(ids: &[RequestId], quorum: Quorum) -> Option<usize> {
    if with(|world| {
        world.me().buffers_sends.is_none()
            && ids.iter().any(|&id| world.standard_send(id).is_some())
    }) {
        let buffers = kernel::step(Kind::Select(vec![Condition::new(); 2])) == 0;
        with(|world| world.me().buffers_sends = Some(buffers));
    }
    let mut alternatives: Vec<_> =
        with(|world| ids.iter().map(|&id| world.readiness(id)).collect());
    if quorum == Quorum::TestAll {
        alternatives = vec![alternatives.into_iter().flatten().collect()];
    }
    let successes = alternatives.len();
    alternatives.extend((quorum != Quorum::WaitAny).then(Condition::new));
    let chosen =
        Some(kernel::step(Kind::Select(alternatives))).filter(|&chosen| chosen < successes)?;
    for &id in if quorum == Quorum::TestAll { ids } else { &ids[chosen..=chosen] } {
        with(|world| {
            world.standard_send(id).into_iter().for_each(|send| send.mode = SendMode::Buffered)
        });
    }
    Some(chosen)
}

fn receive(id: RequestId) -> Option<Rc<Receive>> {
    with(|world| match world.requests().get(&id) {
        Some(Request::Receive(receive)) => Some(receive.clone()),
        _ => None,
    })
}

pub fn complete(id: RequestId) -> Outcome {
    // It stays listed meanwhile, since another thread may cancel it.
    receive(id).iter().for_each(|receive| kernel::wait([receive.decided()]));
    match with(|world| world.requests().remove(&id)) {
        Some(Request::Receive(receive)) => {
            receives::finish(&receive);
            return receive.outcome();
        }
        Some(Request::Send(send)) => send.complete(),
        Some(Request::Operation(_)) | None => {}
    }
    Outcome::EMPTY
}

pub fn cancel(id: RequestId) {
    receive(id).iter().for_each(|receive| receives::cancel(receive));
}

/// Its buffers stay in use until the rank ends, or a thread learns that its send was received.
pub fn abandon(id: RequestId) {
    with(|world| {
        let act = match world.requests().remove(&id) {
            Some(Request::Send(Send { message, mode, .. })) => {
                message.abandoned.set(true);
                message.end_if_abandoned();
                if mode == SendMode::Buffered {
                    message.act.end_transfer(world.me().view.now());
                }
                message.act.clone()
            }
            Some(Request::Receive(receive)) => receive.act.clone(),
            Some(Request::Operation(_)) | None => return,
        };
        let rank = world.me().rank;
        world.processes[rank].abandoned.push(act);
    });
}
