//! The hooks that the toolchain puts before each load and store.
//!
//! A hook runs on the program's stack, between any two instructions, so it keeps every register
//! and flag, unless it is lean. It deals itself with an access that lies in the instruction's open
//! run or extends it, and needs only `r10` and `r11` for that.
//! It leaves nothing on that stack but its return address, since what lies in a dead register may
//! be the checker's, and differ from one execution to the next.

use super::imports::{Binding, call};
use super::memory::granules::{self, GRANULE, GRANULES};
use super::memory::runs::{self, Run, Runs};
use super::memory::{arrays, loans, unwritten};
use super::switch;
use super::thread::{Thread, current};
use std::mem::offset_of;
use transom_model::hosted;

/// With the length, these say what a hook reports.
const WRITES: usize = 1 << 8;
/// The length is that of one element, and `rcx` counts them.
const REPEATS: usize = 1 << 9;
/// The instructions up to the next hook update the bytes atomically.
const ATOMIC: usize = 1 << 10;
/// It is no access: the stack has grown or shrunk to the address.
const GROWN: usize = REPEATS | 1 << 11;
const SHRUNK: usize = REPEATS | 1 << 12;
/// The hook has the address in `r11`, and need not keep that, `r10` or the flags.
const LEAN: usize = 1 << 15;

/// The address that the running hook was given, and the `r10` and `r11` that it has to keep.
static mut HELD: [usize; 3] = [0; 3];

pub fn lookup(name: &str) -> Option<Binding> {
    macro_rules! sized {
        ($len:expr, $how:expr, $($known:literal)*) => {
            match $len.parse::<usize>().ok()? {
                $($known => hook::<{ $known | $how }> as *const (),)*
                _ => return None,
            }
        };
    }
    let name = name.strip_prefix("transom_")?;
    let (verb, len) =
        name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(name.len()));
    Some(Binding::Direct(match verb {
        "load" => sized!(len, 0, 1 2 4 8 10 16 32 64),
        "store" => sized!(len, WRITES, 1 2 4 8 10 16 32 64),
        "lean_load" => sized!(len, LEAN, 1 2 4 8 10 16 32 64),
        "lean_store" => sized!(len, LEAN | WRITES, 1 2 4 8 10 16 32 64),
        "loads" => sized!(len, REPEATS, 1 2 4 8),
        "stores" => sized!(len, REPEATS | WRITES, 1 2 4 8),
        "update" => sized!(len, ATOMIC, 1 2 4 8),
        "unseen" => hook::<REPEATS> as *const (),
        "size" => arrays::size_follows as *const (),
        "grown" => hook::<GROWN> as *const (),
        "shrunk" => hook::<SHRUNK> as *const (),
        "frame" => unwritten::frame_begins as *const (),
        "assembly" => return Some(call!(has_assembly)),
        _ => return None,
    } as usize))
}

pub fn assumption(name: &str) -> Option<&'static str> {
    match name.strip_prefix("transom_")?.trim_end_matches(char::is_numeric) {
        "update" => Some("an atomic maximum, minimum or floating-point update orders nothing else"),
        _ => None,
    }
}

extern "C-unwind" fn has_assembly() {
    hosted::bound("has a function in assembly, whose loads and stores are not seen");
}

/// Unless it is lean, it has the address in `rdi`, and that register's own value above the return address.
#[unsafe(naked)]
unsafe extern "C" fn hook<const HOW: usize>() {
    std::arch::naked_asm!(
        ".if {is_lean}",
        "mov [rip + {held}], r11",
        ".else",
        "mov [rip + {saved}], rax",
        "lahf",
        "seto al",
        "mov [rip + {held}], rdi",
        "mov [rip + {held} + 8], r10",
        "mov [rip + {held} + 16], r11",
        ".endif",
        ".if {is_single}",
        "mov r10, [rip + {current}]",
        "sub dword ptr [r10 + {left}], 1",
        "js 6f",
        "mov r11, [rsp]",
        "mov r10d, r11d",
        "and r10d, {index}",
        "shl r10d, 3",
        "add r10, [rip + {runs}@GOTPCREL]",
        "cmp r11, [r10 + {pc}]",
        "jne 6f",
        "mov r11, rbp",
        "and r11, [r10 + {frame_mask}]",
        "cmp r11, [r10 + {frame}]",
        "jne 6f",
        "mov r11, [rip + {held}]",
        "cmp r11, [r10 + {start}]",
        "jb 5f",
        "add r11, {len}",
        "jc 6f",
        "cmp r11, [r10 + {end}]",
        "jbe 4f",
        "sub r11, {len}",
        "cmp r11, [r10 + {end}]",
        "lea r11, [r11 + {len}]",
        "ja 7f",
        "cmp r11, [r10 + {ceiling}]",
        "ja 6f",
        "mov [r10 + {end}], r11",
        "4:",
        ".if {is_lean}",
        "ret",
        ".else",
        // The sum overflows just if the flag was set.
        "add al, 0x7f",
        "sahf",
        "mov rax, [rip + {saved}]",
        "mov r10, [rip + {held} + 8]",
        "mov r11, [rip + {held} + 16]",
        "mov rdi, [rsp + 8]",
        "mov qword ptr [rsp + 8], 0",
        "ret 8",
        ".endif",
        // The granule's usable bytes must end after the access, and within a granule of its start.
        "8: mov r10d, [rip + {held}]",
        "and r10d, {granule_index}",
        "shr r10d, 1",
        "add r10, [rip + {ends}@GOTPCREL]",
        "mov r10, [r10]",
        "sub r10, r11",
        "jb 6f",
        "add r10, {len}",
        "cmp r10, {granule}",
        "jbe 4b",
        "jmp 6f",
        "7: cmp qword ptr [r10 + {map}], {by_granules}",
        "je 8b",
        "jb 6f",
        "cmp r11, [r10 + {ceiling}]",
        "ja 6f",
        "sub r11, {len}",
        "cmp r11, [r10 + {floor}]",
        "jb 6f",
        "test r11b, {len} - 1",
        "jnz 6f",
        "shr r11, {shift}",
        "add r11, [r10 + {map}]",
        "mov byte ptr [r11], 1",
        "jmp 4b",
        "5: cmp r11, [r10 + {floor}]",
        "jb 6f",
        "add r11, {len}",
        "cmp r11, [r10 + {start}]",
        "jb 6f",
        "sub r11, {len}",
        "mov [r10 + {start}], r11",
        "jmp 4b",
        ".endif",
        "6:",
        ".if {is_lean}",
        // From here on it is as if the other kind had been called.
        "mov [rip + {saved}], rax",
        "pop r10",
        "push rdi",
        "push r10",
        "mov rdi, [rip + {held}]",
        ".else",
        "mov r10, [rip + {held} + 8]",
        "mov r11, [rip + {held} + 16]",
        ".endif",
        "mov [rip + {saved} + 8], rcx",
        "mov [rip + {saved} + 16], rdx",
        "mov edx, {how}",
        "jmp {preserving}",
        how = const HOW & !LEAN,
        is_lean = const (HOW & LEAN != 0) as u8,
        is_single = const (HOW & (REPEATS | ATOMIC) == 0) as u8,
        held = sym HELD,
        len = const HOW % WRITES,
        shift = const (HOW | WRITES).trailing_zeros(),
        map = const offset_of!(Run, map),
        granule = const GRANULE,
        granule_index = const (GRANULES - 1) * GRANULE,
        ends = sym granules::ENDS,
        by_granules = const runs::BY_GRANULES,
        saved = sym switch::SAVED,
        current = sym switch::CURRENT,
        preserving = sym switch::preserving,
        runs = sym runs::OPEN,
        index = const (runs::RUNS - 1) * runs::CODE_BYTES,
        left = const offset_of!(Thread, runs) + offset_of!(Runs, left),
        pc = const offset_of!(Run, pc),
        frame = const offset_of!(Run, frame),
        frame_mask = const offset_of!(Run, frame_mask),
        start = const offset_of!(Run, start),
        end = const offset_of!(Run, end),
        floor = const offset_of!(Run, floor),
        ceiling = const offset_of!(Run, ceiling),
    )
}

/// What a hook could not deal with, on the checker's stack.
pub extern "C-unwind" fn missed(address: usize, count: usize, how: usize) {
    let (thread, len) = (current(), how % WRITES);
    match how {
        GROWN => return arrays::grown(thread, address),
        SHRUNK => return arrays::shrunk(thread, address),
        _ => {}
    }
    if len == 0 {
        thread.announce("assembly");
        thread.changed_unseen();
        hosted::memory::allow_for_unseen_loads();
        hosted::bound("runs an instruction whose loads and stores are not seen");
        return thread.resume();
    }
    if how & ATOMIC != 0 {
        thread.announce("atomic update");
        super::tsan::update_follows(address, len);
        return thread.resume();
    }
    let repeats = how & REPEATS != 0;
    // The hook has counted a single access, and `add` will.
    thread.runs.left.set(thread.runs.left.get() + i32::from(!repeats));
    let len = if repeats { len.saturating_mul(count) } else { len };
    thread.runs.add(thread, address, len, how & WRITES != 0, false);
}

/// `__tsan_func_exit`, which leaves the program's stack only if part of the frame may be lent.
#[unsafe(naked)]
pub unsafe extern "C" fn function_exit() {
    extern "C-unwind" fn end_loans() {
        loans::function_ends(current());
    }
    std::arch::naked_asm!(
        "mov r10, [rip + {current}]",
        "mov rax, [r10 + {first}]",
        "cmp rax, [r10 + {last}]",
        "jae 2f",
        "sub rax, 16",
        "cmp rax, rbp",
        "jae 2f",
        "lea r11, [rip + {end_loans}]",
        "jmp {plain}",
        "2: mov rax, [rsp]",
        "mov [r10 + {pc}], rax",
        "cmp rsp, [r10 + {deepest}]",
        "jae 3f",
        "mov [r10 + {deepest}], rsp",
        "3: ret",
        current = sym switch::CURRENT,
        end_loans = sym end_loans,
        plain = sym switch::plain,
        first = const offset_of!(Thread, loans.hull) + offset_of!((usize, usize), 0),
        last = const offset_of!(Thread, loans.hull) + offset_of!((usize, usize), 1),
        pc = const offset_of!(Thread, registers) + offset_of!(switch::Registers, pc),
        deepest = const offset_of!(Thread, deepest),
    )
}
