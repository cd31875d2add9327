//! The memory that the program lends to MPI beyond a call, and when local variables end.
//!
//! A local variable ends when its function returns or its block is left. The compiler reports
//! the first. The second is noticed at the thread's next call, from the block's range of code.

use super::arrays::Arrays;
use super::names::{self, Block, Declared};
use super::{objects, unwritten};
use crate::checked::loader::Area;
use crate::checked::thread::{Thread, me};
use crate::checked::{job, sites};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use transom_model::hosted;

/// The parts of one thread's stack that are lent, by their first address.
#[derive(Default)]
pub struct Loans {
    open: RefCell<BTreeMap<usize, Loan>>,
    /// From the first to the last of those.
    pub hull: Cell<(usize, usize)>,
    /// The lent variables that have ended while a window held them, so that a finding can name them.
    ended: RefCell<BTreeMap<usize, (usize, Arc<str>)>>,
    pub arrays: Arrays,
    pub calls: unwritten::Calls,
}

struct Loan {
    end: usize,
    name: Option<Arc<str>>,
    scope: Option<Block>,
}

/// The addresses that the program has given to `MPI_Get_address`.
#[derive(Default)]
struct Addressed(RefCell<FxHashSet<usize>>);

impl Loans {
    pub fn clear(&self) {
        self.open.take();
        self.ended.take();
        self.arrays.clear();
        self.calls.clear();
        self.hull.set((0, 0));
    }

    /// The part of the stack of `thread` around `range` that nobody else can reach, if any.
    pub fn private_part(&self, thread: &Thread, range: &Range<usize>) -> Option<Range<usize>> {
        let (stack, (first, last)) = (thread.stack(), self.hull.get());
        if range.start < stack.start || stack.end < range.end {
            return None;
        }
        // The stack is cleared only as far as it is known to be used.
        thread.deepest.set(thread.deepest.get().min(range.start));
        let floor = thread.deepest.get().max(stack.start);
        match range.start >= last {
            _ if thread.process.is_threaded() => None,
            true => Some(floor.max(last)..stack.end),
            false => (range.end <= first).then_some(floor..first.min(stack.end)),
        }
    }

    /// The name and start of the variable at `address`, if it has ended and nothing has its place.
    pub fn ended(&self, address: usize) -> Option<(Arc<str>, usize)> {
        let ended = self.ended.borrow();
        let (&start, (end, name)) = ended.range(..=address).next_back()?;
        (address < *end && names::declared(address).is_none_or(|now| now.name == *name))
            .then(|| (name.clone(), start))
    }

    fn measure(&self) {
        let open = self.open.borrow();
        let first = open.first_key_value().map_or(0, |(&start, _)| start);
        self.hull.set((first, open.values().map(|loan| loan.end).max().unwrap_or(0)));
    }

    fn end(&self, has_ended: impl Fn(usize, &Loan) -> bool) {
        let starts: Vec<usize> = self
            .open
            .borrow()
            .iter()
            .filter(|(start, loan)| has_ended(**start, loan))
            .map(|(&start, _)| start)
            .collect();
        for &start in &starts {
            let Some(loan) = self.open.borrow_mut().remove(&start) else { continue };
            self.ended.borrow_mut().extend(loan.name.map(|name| (start, (loan.end, name))));
            hosted::memory::end(start..loan.end);
        }
        if !starts.is_empty() {
            self.measure();
        }
    }
}

pub fn note_address(thread: &Thread, address: usize) {
    thread.process.state::<Addressed>().0.borrow_mut().insert(address);
}

/// Ends the thread with a finding if the bytes begin in a variable and go beyond it. Returns the
/// variables that they lie in: a datatype that is built from addresses may span several.
pub fn check_extent(address: usize, len: usize, writes: bool) -> Vec<Declared> {
    let (end, mut variables) = (address.saturating_add(len), Vec::new());
    let check = |object: Range<usize>| {
        let next = object.end;
        if next < end && !me().process.state::<Addressed>().0.borrow().contains(&next) {
            hosted::fail(objects::outside(object, address..end, writes));
        }
    };
    let mut at = address;
    while let Some(variable) = (at < end).then(|| names::declared(at)).flatten() {
        at = variable.range.end;
        check(variable.range.clone());
        variables.push(variable);
    }
    if let Some(object) = variables.is_empty().then(|| names::unnamed(address)).flatten() {
        check(address..object.limit);
    }
    variables
}

/// The library may use these bytes after the current call.
pub fn lend(address: usize, len: usize, writes: bool) {
    if len == 0 {
        return;
    }
    let (thread, variables) = (me(), check_extent(address, len, writes));
    if !objects::holding(thread, address, len, writes).is_watched {
        return;
    }
    super::scattered::settle(thread, address..address + len);
    hosted::memory::lend(address..address + len);
    if writes {
        thread.changes.lend(thread, address..address + len);
    }
    let Some((_, Area::Slot(slot))) = job().layout.locate(address) else { return };
    let Some(owner) = thread.process.thread(slot) else { return };
    if hosted::current_call().1.starts_with("MPI_Win_") {
        unwritten::find(address..address + len);
    }
    let mut open = owner.loans.open.borrow_mut();
    let known = open.len();
    if variables.is_empty() {
        let scope = names::unnamed(address).and_then(|object| object.scope);
        let loan = open.entry(address).or_insert(Loan { end: 0, name: None, scope });
        loan.end = loan.end.max(address + len);
    }
    for Declared { name, range, scope, .. } in variables {
        open.insert(range.start, Loan { end: range.end, name: Some(name), scope });
    }
    let (first, last) = if known == 0 { (usize::MAX, 0) } else { owner.loans.hull.get() };
    let end = open.range(..address + len).next_back().map_or(0, |(_, loan)| loan.end);
    let start = open.first_key_value().map_or(first, |(&start, _)| start);
    owner.loans.hull.set((start, last.max(end).max(address + len)));
}

/// A window holds these bytes from now on. Constants will do, as long as it only reads them.
pub fn expose(address: usize, len: usize) {
    let is_constant = objects::is_constant(me(), address);
    lend(address, len, !is_constant);
    if is_constant {
        hosted::memory::constant(address..address + len);
    }
}

/// The thread's innermost function is about to return.
#[inline]
pub fn function_ends(thread: &'static Thread) {
    stack_ends(thread, thread.registers.get().frame + 16, "return");
}

/// The thread gives up its stack beneath `top`, by what a report calls `deed`.
#[inline]
pub fn stack_ends(thread: &'static Thread, top: usize, deed: &'static str) {
    let (first, last) = thread.loans.hull.get();
    if first < last && first < top {
        thread.runs.flush(thread);
        hosted::enter(sites::here(thread), deed, false);
        end_below(thread, top);
    }
}

/// All of the thread's stack beneath `top` ends.
pub fn end_below(thread: &Thread, top: usize) {
    thread.loans.end(|start, _| start < top);
}

/// Ends the variables whose blocks the thread has left, or whose frames it has jumped out of.
pub fn end_out_of_scope(thread: &Thread) {
    let sp = thread.registers.get().sp;
    let is_left = |(frame, code): &Block| {
        let activation = sites::activations(thread).find(|activation| activation.frame == *frame);
        activation.is_some_and(|at| !code.iter().any(|code| code.contains(&(at.pc as u64))))
    };
    thread.loans.end(|start, loan| start < sp || loan.scope.as_ref().is_some_and(is_left));
}
