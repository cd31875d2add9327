//! A window whose ranks are on several nodes.
//!
//! It is an `ib` window over all of them, and a `shm` window over the same memory within each
//! node. Puts and gets to a neighbour take the second. Every accumulate takes the first, even a
//! rank's own: an adapter's atomics are not atomic towards a processor's. So do locks and signals,
//! which then have one keeper each.

use super::board::Board;
use super::{Protocols, ib, shm, window};
use crate::backend::{Action, Created, Flavour, Hints, Operation, WindowSpec};
use crate::memory::{Blocks, Memory};
use crate::platform::Platform;
use crate::{Error, LockType, Rank, Result};

pub(super) struct Link<P: Platform> {
    far: ib::Link<P>,
    near: shm::Link<P>,
    /// The window's ranks on this node, in order.
    neighbours: Vec<Rank>,
}

impl<P: Platform> Link<P> {
    /// Adds the way within this node to `far`, which was made from `spec`.
    pub fn around(
        protocols: &Protocols<P>,
        far: Created<ib::Link<P>>,
        spec: WindowSpec,
    ) -> Result<Created<Self>> {
        let node = |rank| protocols.topology.node(spec.group.world_rank(rank));
        let here = node(spec.group.rank);
        let neighbours: Vec<_> =
            Rank::all(spec.group.size).filter(|&rank| node(rank) == here).collect();
        let context = spec.group.context.derive(("node", spec.id.0, neighbours[0].0));
        let group = spec.group.select(context, &neighbours).expect("a rank is on its own node");
        let (flavour, memory) = match spec.flavour {
            Flavour::Dynamic => (Flavour::Dynamic, None),
            _ => (Flavour::Created, Some(far.parts[0].clone())),
        };
        let hints = Hints { uninitialised: false, ..spec.hints };
        let near =
            shm::Link::create(protocols, WindowSpec { group, flavour, memory, hints, ..spec });
        // The other nodes have their window, and would wait for this one.
        let near = near.unwrap_or_else(|error| protocols.platform.abort(&error)).window;
        Ok(far.map(|far| Link { far, near, neighbours }))
    }

    /// What `near` calls a rank, if that is on this node.
    fn place(&self, rank: Rank) -> Option<Rank> {
        self.neighbours.binary_search(&rank).ok().map(Rank)
    }

    /// `operation` as `near` takes it, if it does.
    fn nearby<'a>(&self, operation: Operation<'a>) -> Option<Operation<'a>> {
        let copies = !matches!(operation.action, Action::Accumulate(_));
        let target = self.place(operation.target).filter(|_| copies)?;
        Some(Operation { target, ..operation })
    }

    fn translate(&self, error: Error) -> Error {
        error.renumbered(|target| self.neighbours[target.0])
    }

    /// Calls `body` with what `near` calls `target`, if that includes a neighbour.
    fn if_near(&self, target: Option<Rank>, body: impl FnOnce(Option<Rank>)) {
        target.map_or(Some(None), |rank| self.place(rank).map(Some)).map(body);
    }
}

impl<P: Platform> Board<P> for Link<P> {
    fn signal(&self, rank: Rank, slot: usize) {
        self.if_near(Some(rank), |place| window::Link::flush(&self.near, place));
        self.far.signal(rank, slot);
    }

    fn counter(&self, slot: usize) -> &P::Counter {
        self.far.counter(slot)
    }
}

impl<P: Platform> window::Link<P> for Link<P> {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        match self.nearby(operation) {
            Some(nearby) => self.near.issue(nearby).map_err(|error| self.translate(error)),
            None => self.far.issue(operation),
        }
    }

    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        match self.nearby(operation) {
            Some(nearby) => {
                self.near.issue_strided(nearby, blocks).map_err(|error| self.translate(error))
            }
            None => self.far.issue_strided(operation, blocks),
        }
    }

    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        if pieces.iter().all(|&piece| self.nearby(piece).is_none()) {
            return self.far.issue_many(pieces);
        }
        pieces.iter().try_for_each(|&piece| self.issue(piece))
    }

    fn flush(&self, target: Option<Rank>) {
        self.far.flush(target);
        self.if_near(target, |place| self.near.flush(place));
    }

    fn flush_local(&self, target: Option<Rank>) {
        self.far.flush_local(target);
        self.if_near(target, |place| self.near.flush_local(place));
    }

    fn lock(&self, target: Option<Rank>, lock: LockType) {
        self.far.lock(target, lock);
    }

    fn unlock(&self, target: Option<Rank>, lock: LockType) {
        self.far.unlock(target, lock);
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        self.far.attach(offset, memory)?;
        self.near.attach(offset, memory)
    }

    fn detach(&self, offset: usize) {
        self.near.detach(offset);
        self.far.detach(offset);
    }

    fn close(&self) {
        self.near.close();
        self.far.close();
    }
}
