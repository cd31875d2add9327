//! Which bytes of local variables have not been given a value.
//!
//! Stores to a stack that is not lent go unreported. So its variables start as a pattern, and what
//! still holds that when it becomes a window's memory is unwritten. The pattern is a word that no
//! program is likely to store, as it might the heap's single byte.

use super::names::range_of;
use super::runs::contents;
use crate::checked::thread::{Thread, current};
use crate::checked::{job, sites, switch};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Range;
use transom_model::hosted;

const WORD: usize = 4;
const PATTERN: [u8; WORD] = 0xa5c3_96e1_u32.to_le_bytes();

/// No more of a variable is filled, so that a large one costs little until it is used.
const FILLED: usize = 16 << 10;

static FILLING: [[u8; WORD]; FILLED / WORD + 1] = [PATTERN; FILLED / WORD + 1];

/// Nor are more calls of a function by one thread, so that an inner loop keeps its speed.
const CALLS: u32 = 256;

const SLOTS: usize = 128;

/// How often a thread has called each function, by the return address of its hook.
pub struct Calls {
    counts: RefCell<FxHashMap<usize, u32>>,
    /// Some whose frames are no longer filled, for the hook to look up.
    busy: [Cell<usize>; SLOTS],
}

impl Default for Calls {
    fn default() -> Calls {
        Calls { counts: RefCell::default(), busy: [const { Cell::new(0) }; SLOTS] }
    }
}

impl Calls {
    pub fn clear(&self) {
        self.counts.borrow_mut().drain().for_each(|(pc, _)| self.slot(pc).set(0));
    }

    fn slot(&self, pc: usize) -> &Cell<usize> {
        &self.busy[pc / size_of::<usize>() % SLOTS]
    }

    /// Counts a call, and returns whether it is one too many.
    fn is_busy(&self, pc: usize) -> bool {
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(pc).or_default();
        if *count == CALLS {
            self.slot(pc).set(pc);
            return true;
        }
        *count += 1;
        false
    }
}

/// `range` of the stack of `thread`, which is running, is a new variable.
pub fn fill(thread: &Thread, range: Range<usize>) {
    thread.note_depth();
    let bytes = &FILLING.as_flattened()[range.start % WORD..][..range.len().min(FILLED)];
    // SAFETY: the callers pass only a part of the thread's innermost frame.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), range.start as *mut u8, bytes.len()) }
}

/// A function has made its frame, and has stored only its parameters there.
#[unsafe(naked)]
pub unsafe extern "C" fn frame_begins() {
    std::arch::naked_asm!(
        "mov r10, [rip + {current}]",
        "mov rax, [rsp]",
        "mov r11d, eax",
        "and r11d, {index}",
        "cmp rax, [r10 + r11 + {busy}]",
        "jne 2f",
        "ret",
        "2: lea r11, [rip + {fill_frame}]",
        "jmp {plain}",
        current = sym switch::CURRENT,
        index = const (SLOTS - 1) * size_of::<usize>(),
        busy = const offset_of!(Thread, loans.calls.busy),
        fill_frame = sym fill_frame,
        plain = sym switch::plain,
    )
}

extern "C-unwind" fn fill_frame() {
    let thread = current();
    if thread.loans.calls.is_busy(thread.registers.get().pc) {
        return;
    }
    let Some(call) = sites::activations(thread).next() else { return };
    for local in job().image.debug.locals(call.pc as u64).iter() {
        let range = range_of(local, call);
        if !local.is_parameter && call.sp <= range.start && range.end <= call.frame {
            fill(thread, range);
        }
    }
}

/// Tells the checker which words of `range`, a part of a stack, still hold the pattern.
pub fn find(range: Range<usize>) {
    hosted::memory::written(range.clone());
    let start = range.start.next_multiple_of(WORD).min(range.end);
    let (whole, mut at) = (start..range.end, start);
    for run in contents(&whole).as_chunks().0.chunk_by(|a, b| (*a == PATTERN) == (*b == PATTERN)) {
        let end = at + run.len() * WORD;
        if run[0] == PATTERN {
            hosted::memory::unwritten(at..end);
        }
        at = end;
    }
}
