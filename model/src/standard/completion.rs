//! The operations from one rank to one target that are not yet complete, and completing them.

use super::act::{Act, Completions};
use super::clock::View;
use super::operation::Issued;
use super::world::{World, with};
use crate::kernel::{self, Condition};
use std::collections::VecDeque;
use std::rc::Rc;
use transom_runtime::memory::Memory;

/// Where a call completes operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Origin,
    /// At the origin, and leaving earlier operations as they are.
    Request,
    Target,
    Both,
}

impl End {
    fn reaches_target(self) -> bool {
        matches!(self, End::Target | End::Both)
    }
}

fn completions(issued: &Issued, end: End) -> &Completions {
    if end.reaches_target() { &issued.rma().at_target } else { &issued.rma().at_origin }
}

/// For each issuing thread, in order.
#[derive(Default)]
pub struct Pending(Vec<(usize, VecDeque<Rc<Issued>>)>);

impl Pending {
    pub fn push(&mut self, issued: &Rc<Issued>) {
        let thread = issued.act.issued.thread;
        let position =
            self.0.iter().position(|(issuer, _)| *issuer == thread).unwrap_or_else(|| {
                self.0.push((thread, VecDeque::new()));
                self.0.len() - 1
            });
        self.0[position].1.push_back(issued.clone());
    }

    /// Those that happened before `view`, and are not known there to be complete at `end`.
    pub fn before<'a>(&'a self, view: &'a View, end: End) -> impl Iterator<Item = Rc<Issued>> + 'a {
        self.0.iter().flat_map(move |(_, issued)| {
            let open = issued.partition_point(|issued| {
                completions(issued, end).any_in_order(|stamp| view.knows(stamp))
            });
            issued.range(open..).take_while(|issued| view.knows(issued.act.issued)).cloned()
        })
    }

    /// Forgets those that no thread will have to complete again.
    pub fn prune<'a>(&mut self, views: impl Iterator<Item = &'a View> + Clone) {
        let settled = |issued: &Rc<Issued>| {
            views.clone().all(|view| issued.rma().at_target.any(|stamp| view.knows(stamp)))
        };
        for (_, issued) in &mut self.0 {
            issued.drain(..issued.partition_point(settled));
        }
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = Rc<Issued>> + use<> {
        std::mem::take(&mut self.0).into_iter().flat_map(|(_, issued)| issued)
    }
}

/// Whether completing `issued` at `end` means that it has landed. A put is only buffered.
pub fn has_to_land(issued: &Issued, end: End) -> bool {
    end.reaches_target() || issued.rma().fetches
}

/// The origin has begun a call that completes `operations`.
pub fn fall_due(operations: &[Rc<Issued>]) {
    operations.iter().for_each(|issued| issued.fall_due());
}

/// What holds once `operations` have got as far as `end` needs.
pub fn landing(operations: &[Rc<Issued>], end: End) -> Condition {
    let mut landed = Condition::new();
    for issued in operations.iter().filter(|issued| has_to_land(issued, end)) {
        for &reached in issued.landed.borrow().iter() {
            match landed.iter_mut().rev().take(4).find(|earlier| earlier.counter == reached.counter)
            {
                Some(earlier) => earlier.count = earlier.count.max(reached.count),
                None => landed.push(reached),
            }
        }
    }
    landed
}

/// Waits for `operations` as far as `end` needs, and marks them complete there.
pub fn complete(operations: &[Rc<Issued>], end: End) {
    kernel::wait(landing(operations, end));
    with(|world| operations.iter().for_each(|issued| world.mark_complete(issued, end)));
}

impl World {
    /// If a thread has issued and completed two operations with nothing released in between, any
    /// other thread knows of both or of neither. So the first stands for both, and their records merge.
    fn settle(&mut self, issued: &Issued, buffer: Option<&Memory>) {
        let (thread, act, rma) = (self.me(), &issued.act, issued.rma());
        let (me, exports) = (thread.view.now().thread, thread.view.exports);
        let is_own_and_recent = |act: &Act| {
            act.issued.thread == me
                && act.rma.as_ref().is_some_and(|rma| rma.view.exports == exports)
        };
        if !is_own_and_recent(act) {
            return;
        }
        let key = (act.place.site.clone(), rma.window, rma.target);
        match thread
            .settled
            .get(&key)
            .filter(|first| is_own_and_recent(first) && first.call == act.call)
        {
            Some(first) => {
                let (first, (start, end)) = (first.clone(), issued.reached.get());
                let ranges = buffer
                    .map(|buffer| buffer.all().addresses())
                    .into_iter()
                    .chain(Some(start..end));
                ranges.for_each(|range| self.shadow.replace(range, act, &first));
            }
            None => _ = thread.settled.insert(key, act.clone()),
        }
    }

    fn mark_complete(&mut self, issued: &Issued, end: End) {
        let now = self.me().view.now();
        if end.reaches_target() {
            issued.rma().at_target.add(now);
        }
        if end == End::Target {
            return;
        }
        let origin = issued.origin.take();
        if let Some(buffer) = &origin {
            self.check_unchanged(&issued.act, buffer.all(), &issued.data.borrow());
        }
        // With nothing to wait for, it landed at its call.
        if issued.landed.borrow().is_empty() {
            issued.data.take();
        }
        match end {
            End::Request => issued.rma().at_origin.add_alone(now),
            _ => issued.rma().at_origin.add(now),
        }
        if end == End::Both && issued.rma().atomic.is_none() {
            self.settle(issued, origin.as_ref().or(issued.result.as_ref()));
        }
        // Order flows through atomics, and an accumulate that was seen has landed.
        for (range, act) in issued.seen.borrow().iter() {
            let (view, rma) =
                (&self.me().view, act.rma.as_ref().expect("only accumulates are seen"));
            let landed = rma.at_target.any(|stamp| view.knows(stamp));
            if !view.knows(act.issued) {
                self.acquire(&rma.view);
            }
            if !landed {
                self.shadow.observe(range.clone(), act, now);
            }
        }
    }
}
