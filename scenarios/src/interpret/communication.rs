//! Operations, synchronisation and messages.

use super::Frame;
use crate::program::{Action, Data, Expr, Handle, Members, Operation, Receive, Synchronisation};
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Datatype, Error, Op, Rank, Tag};

impl<B: Backend> Frame<'_, B> {
    #[inline(never)]
    pub(super) fn operation(&self, operation: &Operation, site: SourceSpan) {
        let open = self.window(&operation.window, site);
        let (target, start, end) = self.remote(&operation.elements, &operation.rank, site);
        let (window, at) = (&open.window, open.base(target).saturating_add(start));

        let check_length = |role, found| match end.map(|end| end - start) {
            Some(expected) if expected != found => {
                self.fail(site, Error::LengthMismatch { role, expected, found })
            }
            _ => {}
        };
        let origin = |data| {
            let data = self.data(data, site);
            check_length("origin", data.len());
            data
        };
        // The runtime holds the origin of a call that fetches to the length of its result.
        let result = |place| {
            let slice = self.slice(place, site);
            check_length("result", slice.len());
            slice
        };
        match &operation.action {
            Action::Put(data) => {
                let data = origin(data);
                self.call(site, || window.put(data.origin(), target, at))
            }
            Action::Get(into) => {
                let into = result(into);
                self.call(site, || window.get(into, target, at))
            }
            Action::Accumulate(op, data) => {
                let data = if *op == Op::NoOp { self.data(data, site) } else { origin(data) };
                self.call(site, || window.accumulate(data.origin(), target, at, *op))
            }
            Action::GetAccumulate(op, data, into) => {
                let (data, into) = (self.data(data, site), result(into));
                self.call(site, || window.get_accumulate(data.origin(), into, target, at, *op))
            }
            Action::FetchAndOp(op, data, into) => {
                let (data, into) = (self.data(data, site), result(into));
                self.call(site, || window.fetch_and_op(data.origin(), into, target, at, *op))
            }
            Action::CompareAndSwap { expected, new, result: into } => {
                let (expected, new) = (self.data(expected, site), self.data(new, site));
                let (expected, new, into) = (expected.origin(), new.origin(), result(into));
                self.call(site, || window.compare_and_swap(new, expected, into, target, at))
            }
        }
    }

    #[inline(never)]
    pub(super) fn synchronise(
        &self,
        window: &Handle,
        call: &Synchronisation<Expr>,
        site: SourceSpan,
    ) {
        use Synchronisation::*;
        let window = &self.window(window, site).window;
        // These return to the statement's site, which evaluating their expressions may leave.
        let rank = |rank| (self.rank(rank, site), self.comm.at(site)).0;
        let group = |group| (self.group(group, site), self.comm.at(site)).0;
        self.call(site, || match call {
            Fence(assert) => window.fence(*assert),
            Post(origins, assert) => window.post(&group(origins), *assert),
            Start(targets, assert) => window.start(&group(targets), *assert),
            Complete => window.complete(),
            Wait => window.wait(),
            Lock(target, lock, assert) => window.lock(rank(target), *lock, *assert),
            Unlock(target) => window.unlock(rank(target)),
            LockAll(assert) => window.lock_all(*assert),
            UnlockAll => window.unlock_all(),
            Flush(target) => window.flush(rank(target)),
            FlushLocal(target) => window.flush_local(rank(target)),
            FlushAll => window.flush_all(),
            FlushLocalAll => window.flush_local_all(),
            Sync => window.sync(),
        });
    }

    fn group(&self, group: &[Members<Expr>], site: SourceSpan) -> Vec<Rank> {
        let (mut ranks, all) = (Vec::new(), Rank::all(self.comm.size()));
        for members in group {
            match members {
                Members::One(rank) => ranks.push(self.rank(rank, site)),
                Members::Range(start, end) => {
                    let range = self.evaluate(start)..self.evaluate(end);
                    // One at a time: `extend` would first reserve room for a range of any length.
                    range.for_each(|rank| ranks.push(self.checked_rank(rank, site)));
                }
                Members::All => ranks.extend(all.clone()),
                Members::Others => ranks.extend(all.clone().filter(|&r| r != self.comm.rank())),
            }
        }
        ranks
    }

    #[inline(never)]
    pub(super) fn barrier(&self, site: SourceSpan) {
        self.call(site, || self.comm.barrier());
    }

    #[inline(never)]
    pub(super) fn send(&self, data: &Data, destination: &Expr, tag: &Expr, site: SourceSpan) {
        let data = self.data(data, site);
        let (destination, tag) = (self.rank(destination, site), self.tag(tag, site));
        self.call(site, || self.comm.send(data.origin(), destination, tag));
    }

    #[inline(never)]
    pub(super) fn receive(&mut self, receive: &Receive, site: SourceSpan) {
        let nothing;
        let into = match &receive.into {
            Some(place) => self.slice(place, site),
            None => {
                nothing = self.call(site, || self.comm.buffer_of(Datatype::I64, 0));
                nothing.all()
            }
        };
        let source = receive.source.as_ref().map(|source| self.rank(source, site));
        let tag = receive.tag.as_ref().map(|tag| self.tag(tag, site));
        let status = self.call(site, || self.comm.receive(into, source, tag));
        self.integers.extend(&[status.source.0 as i64, status.tag.0.into()][..receive.status]);
    }

    fn tag(&self, tag: &Expr, site: SourceSpan) -> Tag {
        let tag = self.evaluate(tag);
        Tag(tag.try_into().unwrap_or_else(|_| {
            let message = format!("the tag {tag} is outside 0 to {}", u32::MAX);
            self.fail(site, Error::InvalidArgument(message))
        }))
    }
}
