//! What lets one epoch's operations reach their target: a post, the target's fence, or a grant.
//!
//! An operation lands as soon as it is both issued and let through. A program without races
//! cannot tell when that was, so it is no step of the schedule.

use super::clock::View;
use super::operation::Issued;
use super::world::World;
use crate::Place;
use crate::kernel::{self, ActorId, Held, Reached};
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use transom_runtime::Assert;

pub struct Gate {
    pub opened: Reached,
    pub opening: OnceCell<Opening>,
    /// The claim on the target's lock, once granted.
    pub held: Cell<Option<Held>>,
    /// The start that this gate belongs to.
    pub start: OnceCell<(Place, Assert)>,
    waiting: RefCell<Vec<(Rc<Issued>, Range<usize>)>>,
    /// The latest point at which a thread was taken to be able to block here.
    blocking_point: Cell<Option<(ActorId, u64)>>,
}

pub struct Opening {
    /// What the epoch's operations are ordered after.
    pub view: View,
    /// The target's call, with its promises.
    pub call: Option<(Place, Assert)>,
}

impl Gate {
    pub fn new(name: u64) -> Rc<Gate> {
        Rc::new(Gate {
            opened: Reached { counter: kernel::counter(name), count: 1 },
            opening: OnceCell::new(),
            held: Cell::new(None),
            start: OnceCell::new(),
            waiting: RefCell::default(),
            blocking_point: Cell::new(None),
        })
    }

    pub fn open(&self, world: &mut World, opening: Opening) {
        let opening = self.opening.get_or_init(|| opening);
        kernel::raise(self.opened.counter, 1);
        for (operation, part) in self.waiting.take() {
            world.land(&operation, part, Some(opening));
        }
    }

    /// Lands `part` of `operation` now, or when the gate opens.
    pub fn pass(&self, world: &mut World, operation: &Rc<Issued>, part: Range<usize>) {
        match self.opening.get() {
            Some(opening) => drop(world.land(operation, part, Some(opening))),
            None => self.waiting.borrow_mut().push((operation.clone(), part)),
        }
    }

    /// What this thread may block for here. Blocking twice with nothing visible in between would
    /// add nothing.
    pub fn may_block(&self) -> Option<Reached> {
        let point = Some((kernel::current(), kernel::activity()));
        (self.blocking_point.replace(point) != point).then_some(self.opened)
    }
}
