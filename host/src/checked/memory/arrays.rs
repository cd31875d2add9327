//! The arrays of variable length on a thread's stack, and its blocks from `alloca`.
//!
//! Hooks report each as it is made. Nothing reports a jump out of its function, so an entry counts
//! only while the same function has the same frame.

use super::names::Declared;
use super::{loans, unwritten};
use crate::checked::sites::{self, Activation};
use crate::checked::thread::Thread;
use crate::checked::{job, switch};
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// The stack pointer moves by multiples of this.
const ALIGNMENT: usize = 16;

#[derive(Default)]
pub struct Arrays {
    /// That of the one that is being made.
    size: Cell<usize>,
    /// From the top of the stack down.
    made: RefCell<Vec<Array>>,
}

struct Array {
    range: Range<usize>,
    /// `None` for a block from `alloca`.
    name: Option<Arc<str>>,
    line: u32,
    by: Activation,
}

impl Arrays {
    pub fn clear(&self) {
        self.made.borrow_mut().clear();
    }

    /// The one that holds `address`, which lies in the frame of `activation`.
    pub fn holding(&self, address: usize, activation: Activation) -> Option<Declared> {
        let made = self.made.borrow();
        let Array { range, name, by, .. } =
            made.get(made.partition_point(|array| array.range.start > address))?;
        let locals = |call: &Activation| job().image.debug.locals(call.pc as u64);
        let is_alive =
            by.frame == activation.frame && Rc::ptr_eq(&locals(by), &locals(&activation));
        let name = || name.clone().unwrap_or_else(|| "alloca".into());
        (range.contains(&address) && is_alive).then(|| Declared {
            name: name(),
            range: range.clone(),
            scope: None,
            declaration: None,
        })
    }

    fn forget_below(&self, top: usize) {
        let mut made = self.made.borrow_mut();
        while made.pop_if(|array| array.range.start < top).is_some() {}
    }
}

/// The hook that says how many bytes of its stack the thread is about to take.
#[unsafe(naked)]
pub unsafe extern "C" fn size_follows() {
    std::arch::naked_asm!(
        "mov [rip + {saved}], rax",
        "mov rax, [rip + {current}]",
        "mov [rax + {size}], rdi",
        "mov rax, [rip + {saved}]",
        "mov rdi, [rsp + 8]",
        "mov qword ptr [rsp + 8], 0",
        "ret 8",
        saved = sym switch::SAVED,
        current = sym switch::CURRENT,
        size = const offset_of!(Thread, loans.arrays.size),
    )
}

/// `thread` has taken them, at `start`.
pub fn grown(thread: &Thread, start: usize) {
    let (arrays, size) = (&thread.loans.arrays, thread.loans.arrays.size.get());
    let Some(by) = sites::activations(thread).next() else { return };
    // A negative size moves the stack pointer up.
    if size > by.frame.saturating_sub(start) {
        return;
    }
    let rounded = size.next_multiple_of(ALIGNMENT);
    arrays.forget_below(start + rounded);
    let (declared, mut made) = (job().image.debug.arrays(by.pc as u64), arrays.made.borrow_mut());
    let line = declared.line;
    let is_sibling = |array: &&Array| (array.by.frame, array.line) == (by.frame, line);
    let earlier = made.iter().rev().take(declared.names.len()).take_while(is_sibling).count();
    let name = declared.names.get(earlier).cloned();
    // The rounding that clang shows for `alloca` may be the program's own.
    let range = start..start + if name.is_some() { size } else { rounded };
    unwritten::fill(thread, range.clone());
    made.push(Array { range, name, line, by });
}

/// It has left a block, and given back its stack up to `top`.
pub fn shrunk(thread: &'static Thread, top: usize) {
    loans::stack_ends(thread, top, "end of block");
    thread.loans.arrays.forget_below(top);
    thread.resume();
}
