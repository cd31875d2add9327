//! What is done once: `pthread_once`, and the construction of a C++ function's statics.
//!
//! Each thread that could be first is tried. The others only wait, so their orders cost nothing.
//! A C++ guard never shows that it is done. So code that was not instrumented comes here too, and
//! the load before the call has only one value to find.

use super::{misuse, peek, poke};
use crate::checked::imports::{Binding, call};
use crate::checked::memory;
use crate::checked::switch::{self, Registers};
use crate::checked::thread::{current, me};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use transom_model::hosted::{self, Latch};

/// The word of a guard that the compiler's own code does not read.
const GUARD_STATE: usize = 4;

/// `_UA_CLEANUP_PHASE` and `_URC_CONTINUE_UNWIND`, in the Itanium C++ ABI.
const CLEANUP_PHASE: i32 = 2;
const CONTINUE_UNWIND: i32 = 8;

/// The flags whose functions a thread is in, innermost last.
#[derive(Default)]
struct Working(RefCell<Vec<usize>>);

/// One thread's attempt at the work.
struct Attempt {
    over: Latch,
    has_succeeded: Cell<bool>,
}

/// By the address of their flags: a rank's latest attempts, or those that a thread has seen succeed.
#[derive(Default)]
struct Attempts(RefCell<FxHashMap<usize, Rc<Attempt>>>);

impl Attempts {
    fn at(&self, flag: usize) -> Option<Rc<Attempt>> {
        self.0.borrow().get(&flag).cloned()
    }
}

pub fn lookup(name: &str) -> Option<Binding> {
    Some(match name {
        "pthread_once" | "call_once" => call!(once),
        "__cxa_guard_acquire" => call!(acquire_guard),
        "__cxa_guard_release" => call!(release_guard::<true>),
        "__cxa_guard_abort" => call!(release_guard::<false>),
        _ => return None,
    })
}

/// Returns `true` if the running thread has to do the work, and otherwise once it is done. The
/// word at `flag` is zero unless a thread is at it, or has done it.
fn claim(flag: usize) -> bool {
    let (latest, seen) = (me().process.state::<Attempts>(), me().state::<Attempts>());
    let is_seen = seen.at(flag).zip(latest.at(flag)).is_some_and(|(a, b)| Rc::ptr_eq(&a, &b));
    if is_seen && peek(flag) != 0 {
        return false;
    }
    loop {
        let is_free = || peek(flag) == 0;
        let is_mine =
            if me().process.is_threaded() { hosted::compete(flag, is_free) } else { is_free() };
        if is_mine {
            poke(flag, 1);
            let attempt = Attempt { over: Latch::new(1), has_succeeded: Cell::new(false) };
            // It comes after an attempt that has failed.
            let before = latest.0.borrow_mut().insert(flag, Rc::new(attempt));
            before.filter(|before| !before.has_succeeded.get()).inspect(|it| it.over.wait());
            return true;
        }
        let attempt = latest.at(flag);
        let attempt = attempt.unwrap_or_else(|| misuse("uses a once flag that is not initialised"));
        attempt.over.wait();
        if attempt.has_succeeded.get() {
            seen.0.borrow_mut().insert(flag, attempt);
            return false;
        }
    }
}

fn finish(flag: usize, has_succeeded: bool) {
    let Some(attempt) = me().process.state::<Attempts>().at(flag) else { return };
    if has_succeeded {
        me().state::<Attempts>().0.borrow_mut().insert(flag, attempt.clone());
    } else {
        hosted::compete(flag, || true);
        poke(flag, 0);
    }
    attempt.has_succeeded.set(has_succeeded);
    attempt.over.arrive();
}

/// If the thread has to do the work, this returns `function` to [`work`], and that to the program.
/// An exception could not pass a frame of the checker's.
extern "C-unwind" fn once(flag: usize, function: usize) -> usize {
    memory::access(flag, size_of::<libc::pthread_once_t>(), false);
    if !claim(flag) {
        return 0;
    }
    let (thread, registers) = (me(), me().registers.get());
    thread.state::<Working>().0.borrow_mut().push(flag);
    let sp = registers.sp - size_of::<usize>();
    memory::check(sp, size_of::<usize>(), true);
    // SAFETY: it has just been checked, and lies beneath all of the stack that is in use.
    unsafe { (sp as *mut usize).write(work as *const () as usize) };
    thread.registers.set(Registers { sp, ..registers });
    function
}

/// Calls the function in `rax`, on the program's stack.
#[unsafe(naked)]
unsafe extern "C" fn work() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        // The address is four bytes, from where it is stored.
        ".cfi_personality 0x1b, {unwound}",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        "call rax",
        "pop rbp",
        "lea r11, [rip + {ends}]",
        "jmp {plain}",
        ".cfi_endproc",
        unwound = sym unwound,
        ends = sym work_ends::<true>,
        plain = sym switch::plain,
    )
}

/// The personality of [`work`]. The unwinder calls it, on the program's stack, once in search of a
/// handler and once more as it leaves the frame.
#[unsafe(naked)]
unsafe extern "C" fn unwound(version: i32, actions: i32) -> i32 {
    std::arch::naked_asm!(
        "test esi, {cleanup}",
        "jz 2f",
        "lea r11, [rip + {ends}]",
        "call {plain}",
        "2: mov eax, {goes_on}",
        "ret",
        cleanup = const CLEANUP_PHASE,
        goes_on = const CONTINUE_UNWIND,
        ends = sym work_ends::<false>,
        plain = sym switch::plain,
    )
}

extern "C-unwind" fn work_ends<const SUCCEEDED: bool>() -> i32 {
    let thread = current();
    thread.announce("pthread_once");
    let flag = thread.state::<Working>().0.borrow_mut().pop();
    flag.into_iter().for_each(|flag| finish(flag, SUCCEEDED));
    0
}

extern "C-unwind" fn acquire_guard(guard: usize) -> i32 {
    claim(guard + GUARD_STATE).into()
}

extern "C-unwind" fn release_guard<const SUCCEEDED: bool>(guard: usize) {
    finish(guard + GUARD_STATE, SUCCEEDED);
}
