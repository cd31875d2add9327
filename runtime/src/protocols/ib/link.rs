//! A window over InfiniBand: puts and gets are RDMA, unless they come in many short pieces. The rest
//! are atomics or active messages.

use super::atomics;
use super::endpoint::{Endpoint, Results};
use super::exposure::Exposure;
use super::lane::{Lane, Mark};
use super::message::{Call, WindowCall};
use super::nic::{Payload, Work};
use super::pack::Pack;
use crate::backend::{Action, Created, Flavour, Group, Operation, Synchronise, WindowSpec};
use crate::memory::{Blocks, Memory, Source};
use crate::platform::{Counter, Mutex, Platform, Region, Segment, Wait, Word};
use crate::protocols::board::Board;
use crate::protocols::{Protocols, mark_unwritten, read, window};
use crate::{LockType, Rank, Result, WindowId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A put or get is packed if its call has so many pieces, and it is no longer than this. Fewer do
/// not pay for waking the target's handler.
const MANY: usize = 16;
const SHORT: usize = 256;

pub(in crate::protocols) struct Link<P: Platform> {
    endpoint: Arc<Endpoint<P>>,
    group: Group,
    id: WindowId,
    exposure: Arc<Exposure<P>>,
    /// Each rank's part. Those of a dynamic window are empty.
    regions: Vec<Region>,
    dynamic: bool,
    /// The locks asked of each target. Relaxed: the program orders its epochs on one target.
    locks: Box<[P::Word]>,
}

/// The offset and length of each piece of `len` bytes.
fn pieces(len: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).step_by(most).map(move |offset| (offset, most.min(len - offset)))
}

impl<P: Platform> Link<P> {
    pub fn create(
        protocols: &Protocols<P>,
        endpoint: &Arc<Endpoint<P>>,
        spec: WindowSpec,
    ) -> Result<Created<Self>> {
        let WindowSpec { id, group, flavour, shape, memory, hints } = spec;
        let mut made = None;
        let prepare = || {
            let part = memory.map_or_else(|| P::allocate_window(shape.bytes), Ok)?;
            if hints.uninitialised && flavour == Flavour::Allocated {
                mark_unwritten::<P>(&part);
            }
            let region = endpoint.nic.register(&part)?;
            let exposure = Arc::new(Exposure::new(&*protocols.platform, &group, flavour, &part)?);
            endpoint.list(id, &group, Some(&exposure));
            made = Some((part, exposure));
            Ok((shape, region))
        };
        let (parts, ()) = protocols.converse(&group, flavour as u8).agree(prepare(), |_| Ok(()))?;
        let (shapes, regions) = parts.into_iter().unzip();
        let (part, exposure) = made.expect("the ranks agree only if each has its part");
        let locks = Rank::all(group.size).map(|_| P::Word::default()).collect();
        let dynamic = flavour == Flavour::Dynamic;
        let window =
            Link { endpoint: endpoint.clone(), group, id, exposure, regions, dynamic, locks };
        Ok(Created { window, shapes, parts: vec![part] })
    }

    fn targets(&self, target: Option<Rank>) -> impl Iterator<Item = Rank> + Clone + use<P> {
        Synchronise::targets(target, self.locks.len())
    }

    fn lane(&self, target: Rank) -> &Lane<P> {
        self.endpoint.lane(self.group.world_rank(target))
    }

    fn call(&self, target: Rank, call: WindowCall) {
        self.endpoint.call(self.group.world_rank(target), &self.wrap(call));
    }

    fn ask(&self, target: Rank, call: &Call) -> Mark {
        self.endpoint.ask(self.group.world_rank(target), call, Results::new())
    }

    fn wrap(&self, call: WindowCall) -> Call {
        Call::Window(self.id, self.group.rank, call)
    }

    /// Marks every lane of `target` before it waits for any, so that their round trips overlap.
    fn await_marks(&self, target: Option<Rank>, mark: impl Fn(Rank, &Lane<P>) -> Mark) {
        let lanes = self.targets(target).map(|target| (target, self.lane(target)));
        let marks: smallvec::SmallVec<[_; 4]> =
            lanes.map(|(target, lane)| (lane, mark(target, lane))).collect();
        marks.into_iter().for_each(|(lane, mark)| lane.wait(mark));
    }

    /// Returns once every rank has heard `news` about this rank's regions.
    fn announce(&self, news: WindowCall) {
        let call = self.wrap(news);
        self.await_marks(None, |target, _| self.ask(target, &call));
    }

    /// Issues the `count` pieces of one call to `target`.
    fn issue_each<'a>(
        &self,
        target: Rank,
        count: usize,
        mut operations: impl Iterator<Item = Operation<'a>>,
    ) -> Result<()> {
        let (from, to) = ((self.id, self.group.rank), self.group.world_rank(target));
        let mut pack = Pack::new(&self.endpoint, from, to);
        let mut issue = |part, region| self.issue_at(part, region, &mut pack, count >= MANY);
        let issued = operations.try_for_each(|operation| {
            if !self.dynamic {
                return issue(operation, self.regions[target.0].offset(operation.offset));
            }
            // The directory is not held while posting: a stall there would hold up its handler.
            let directory = self.exposure.directory(target);
            let parts = directory.consult(|| directory.split(operation))?;
            parts.into_iter().try_for_each(|(part, region)| issue(part, region))
        });
        pack.send();
        issued
    }

    fn issue_at(
        &self,
        operation: Operation<'_>,
        region: Region,
        pack: &mut Pack<'_, P>,
        is_one_of_many: bool,
    ) -> Result<()> {
        let Operation { target, offset, len, action, .. } = operation;
        let (lane, limits) = (self.lane(target), self.endpoint.nic.limits());
        match action {
            Action::Put(_) | Action::Get(_) if is_one_of_many && len <= SHORT => {
                pack.add(offset, action)
            }
            Action::Put(source) => {
                for (start, len) in pieces(len, limits.transfer) {
                    let from = match source.part(start, len) {
                        Source::Held(span) if len > limits.inline => Payload::Held(span.retain()),
                        piece => Payload::Copied(read::<P>(piece)),
                    };
                    lane.post(Work::Write { from, to: region.offset(start) });
                }
            }
            Action::Get(result) => {
                for (start, len) in pieces(len, limits.transfer) {
                    let into = Some(result.part(start, len).retain());
                    lane.post(Work::Read { from: region.offset(start), len, into });
                }
            }
            Action::Accumulate(accumulate)
                if atomics::uses_adapter(accumulate.datatype, region) =>
            {
                atomics::accumulate(lane, accumulate, region, len)?;
            }
            Action::Accumulate(_) => {
                for (start, len) in pieces(len, pack.longest()) {
                    pack.add(offset + start, action.part(start, len));
                }
            }
        }
        Ok(())
    }
}

impl<P: Platform> Board<P> for Link<P> {
    fn signal(&self, rank: Rank, slot: usize) {
        self.call(rank, WindowCall::Signal { slot });
    }

    fn counter(&self, slot: usize) -> &P::Counter {
        self.exposure.segment.counter(slot)
    }
}

impl<P: Platform> window::Link<P> for Link<P> {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        self.issue_each(operation.target, 1, std::iter::once(operation))
    }

    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        self.issue_each(operation.target, blocks.count, operation.unroll(blocks))
    }

    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        self.issue_each(pieces[0].target, pieces.len(), pieces.iter().copied())
    }

    fn flush(&self, target: Option<Rank>) {
        self.await_marks(target, |_, lane| lane.remote_mark());
    }

    fn flush_local(&self, target: Option<Rank>) {
        self.await_marks(target, |_, lane| lane.local_mark());
    }

    fn lock(&self, target: Option<Rank>, lock: LockType) {
        self.targets(target).for_each(|target| self.call(target, WindowCall::Lock(lock)));
        for target in self.targets(target) {
            let (grants, count) =
                (self.exposure.grants(target), self.locks[target.0].fetch_add(1, Relaxed) + 1);
            let what = || Wait::on(self.id, "lock", format_args!("the lock of {target}"));
            self.endpoint.nic.wait(&|| grants.reached(count), &|| P::wait(grants, count, what));
        }
    }

    fn unlock(&self, target: Option<Rank>, lock: LockType) {
        let call = self.wrap(WindowCall::Unlock(lock));
        self.targets(target).for_each(|target| _ = self.ask(target, &call));
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        let region = self.endpoint.nic.register(memory)?;
        self.exposure.attached.with(|attached| attached.insert(offset, (memory.clone(), region)));
        self.announce(WindowCall::Attach { offset, bytes: memory.all().len(), region });
        Ok(())
    }

    fn detach(&self, offset: usize) {
        self.announce(WindowCall::Detach { offset });
        let detached = self.exposure.attached.with(|attached| attached.remove(&offset));
        detached.into_iter().for_each(|(_, region)| self.endpoint.nic.deregister(region));
    }

    fn close(&self) {
        self.endpoint.list(self.id, &self.group, None);
        let attached = self.exposure.attached.with(std::mem::take);
        let regions = attached.into_values().map(|(_, region)| region);
        regions
            .chain([self.regions[self.group.rank.0]])
            .for_each(|region| self.endpoint.nic.deregister(region));
    }
}
