//! Issuing an operation.

use super::act::{Act, Rma};
use super::landing::element_name;
use super::requests::Request;
use super::shadow::{Record, Start};
use super::window::strays;
use super::world::World;
use crate::finding::{Epoch, Role};
use crate::kernel::{self, Condition, Reached};
use crate::monitor;
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::backend::{Action, Operation};
use transom_runtime::memory::{Memory, Sink, Source, Span};
use transom_runtime::{Rank, WindowId, bits};

/// Looking up so many elements costs less than remembering that none is explored.
const FEW: usize = 16;

/// An operation between its call and its completion.
pub struct Issued {
    pub act: Rc<Act>,
    pub offset: usize,
    /// The origin's bytes as they were at the call, while either end may need them.
    pub data: RefCell<SmallVec<[u8; 16]>>,
    /// Where those are, until it completes at the origin.
    pub origin: Cell<Option<Memory>>,
    /// The addresses at its target, once it has landed there.
    pub reached: Cell<(usize, usize)>,
    pub compare: u64,
    pub result: Option<Memory>,
    /// Holds once all of it has landed.
    pub landed: RefCell<Condition>,
    /// If some of it lands in steps: holds once a call has asked for its completion. A library
    /// may keep it back until then.
    pub due: OnceCell<Reached>,
    /// How many of those steps a library could still be keeping back.
    pub kept_back: Cell<usize>,
    /// The accumulates whose effect it has fetched.
    pub seen: RefCell<Vec<(Range<usize>, Rc<Act>)>>,
}

impl Issued {
    /// A call is about to complete it, so it can be kept back no longer.
    pub fn fall_due(&self) {
        self.kept_back.set(0);
        self.due.get().into_iter().for_each(|due| kernel::raise(due.counter, 1));
    }

    pub fn is_kept_back(&self) -> bool {
        self.kept_back.get() > 0
    }

    pub fn rma(&self) -> &Rma {
        self.act.rma.as_ref().expect("an operation's act has its details")
    }
}

pub fn copy_of(source: Option<Source<'_>>, len: usize) -> SmallVec<[u8; 16]> {
    let mut bytes = SmallVec::from_elem(0, len);
    source.into_iter().for_each(|source| source.copy_to(Sink::Bytes(&mut bytes)));
    bytes
}

impl World {
    /// The elements among `bytes` of its target at which an operation lands in steps, as parts of it.
    fn explored_elements(&mut self, rma: &Rma, bytes: Range<usize>) -> Vec<Range<usize>> {
        let mut explored = Vec::new();
        let Some((datatype, _)) = rma.atomic.filter(|_| kernel::explores_any()) else {
            return explored;
        };
        let size = datatype.size();
        let mut search = |part: Range<usize>| {
            let (known, first) =
                (explored.len(), (part.start - bytes.start).next_multiple_of(size));
            let starts = (first..part.end - bytes.start).step_by(size);
            let starts = starts.filter(|at| kernel::explores(element_name(rma, bytes.start + at)));
            explored.extend(starts.map(|at| at..bytes.len().min(at + size)));
            explored.len() > known
        };
        if bytes.len() <= FEW * size {
            search(bytes.clone());
        } else {
            let grid = Some((size, bytes.start % size));
            let unexplored = &mut self.window(rma.window).sides[rma.target.0].unexplored;
            unexplored.update(bytes.clone(), |part, known| {
                *known = grid.filter(|_| *known == grid || !search(part));
            });
        }
        explored
    }

    /// Returns what the call may block for.
    pub fn issue(
        &mut self,
        window: WindowId,
        origin: Rank,
        operation: Operation<'_>,
    ) -> Option<Reached> {
        let Operation { target, offset, len, action, request, stray, .. } = operation;
        let (data, compare, atomic) = match action {
            Action::Put(data) => (Some(data), None, None),
            Action::Get(_) => (None, None, None),
            Action::Accumulate(a) => (a.operand, a.compare, Some((a.datatype, a.update))),
        };
        let state = self.window(window);
        let (epoch, gate) =
            if stray { (Epoch::Lock, None) } else { state.epoch_of(origin, target) };
        let (flavour, hints, target_in_job) =
            (state.flavour, state.sides[origin.0].hints, state.group.world_rank(target));
        let bare_fence = state.sides[origin.0].bare_fence.as_ref().filter(|_| epoch == Epoch::Lock);
        let fenced = bare_fence.map(|(epoch, _)| epoch.gates[target.0].clone());
        // Only an accumulate passes its view on, to the fetches that see it.
        let view = &mut self.me().view;
        let view = if atomic.is_some() { view.release() } else { view.snapshot() };
        let ((place, call), result) = (monitor::current_call(), action.result());
        let (at_origin, at_target, fetches) =
            (Default::default(), Default::default(), result.is_some());
        let mut at_target_after = view.clone();
        fenced
            .iter()
            .filter_map(|gate| gate.opening.get())
            .for_each(|fence| at_target_after.join(&fence.view));
        let rma = Rma {
            window,
            flavour,
            origin,
            target,
            target_in_job,
            hints,
            request,
            epoch,
            view: at_target_after,
            atomic,
            fetches,
            at_origin,
            at_target,
        };
        let act = Rc::new(Act {
            place,
            call,
            issued: view.now(),
            polls: false,
            rma: Some(rma),
            transfer: None,
        });

        // The result may replace the compare buffer, which is read first.
        if let Some(buffer) = compare.and_then(Source::held) {
            self.unread.touch(buffer.addresses(), Some(view.now()));
        }
        let compare_buffer =
            compare.and_then(Source::held).filter(|&span| result.is_none_or(|r| !r.overlaps(span)));
        for buffer in data.and_then(Source::held).into_iter().chain(compare_buffer) {
            self.access(
                buffer.addresses(),
                &Record::new(&act, Role::Origin, false),
                Start(&[&view]),
            );
        }
        if let Some(result) = result {
            self.access(
                result.addresses(),
                &Record::new(&act, Role::Result, true),
                Start(&[&view]),
            );
        }
        let issued = Rc::new(Issued {
            act,
            offset,
            data: copy_of(data, if matches!(action, Action::Get(_)) { 0 } else { len }).into(),
            origin: Cell::new(data.and_then(Source::held).map(Span::retain)),
            compare: compare.map_or(0, |compare| bits(&copy_of(Some(compare), len))),
            reached: Cell::default(),
            result: result.map(Span::retain),
            landed: RefCell::new(gate.iter().map(|gate| gate.opened).collect()),
            due: OnceCell::new(),
            kept_back: Cell::new(0),
            seen: RefCell::default(),
        });
        if stray {
            kernel::learn(strays(window));
            self.window(window).sides[origin.0].strays.push(issued.clone());
        } else {
            self.window(window).note_issued(origin, &issued);
        }
        if let Some(request) = request
            && let Request::Operation(pieces) =
                self.requests().entry(request).or_insert(Request::Operation(Vec::new()))
        {
            pieces.push(issued.clone());
        }

        let explored = self.explored_elements(issued.rma(), offset..offset + len);
        let mut from = 0;
        for element in explored.into_iter().chain(std::iter::once(len..len)) {
            match (&gate, from..element.start) {
                (_, plain) if plain.is_empty() => {}
                (Some(gate), plain) => gate.pass(self, &issued, plain),
                (None, plain) => drop(self.land(&issued, plain, None)),
            }
            from = element.end;
            if !element.is_empty() {
                self.land_as_a_step(&issued, element, gate.clone());
            }
        }
        gate?.may_block()
    }
}
