//! The functions that the compiler's ThreadSanitizer pass calls: one in place of each atomic, and
//! one for most loads and stores of an object that was not compiled by transom.

use super::imports::{Binding, call, light};
use super::memory;
use super::memory::runs::contents;
use super::thread::current;
use std::sync::atomic::Ordering;
use transom_model::hosted::{self, Atomic, Outcome};

pub fn lookup(name: &str) -> Option<Binding> {
    if let Some(name) = name.strip_prefix("__atomic_") {
        return library_atomic(name);
    }
    let name = name.strip_prefix("__tsan_")?;
    let name = name.strip_prefix("unaligned_").unwrap_or(name);
    let name = name.strip_prefix("volatile_").unwrap_or(name);
    Some(match name {
        "init" | "func_entry" | "ignore_thread_begin" | "ignore_thread_end" => Binding::Nothing,
        "atomic_signal_fence" => Binding::Nothing,
        "func_exit" => Binding::Direct(super::hooks::function_exit as *const () as usize),
        "read1" => light!(plain::<1, false>),
        "read2" => light!(plain::<2, false>),
        "read4" => light!(plain::<4, false>),
        "read8" | "vptr_read" => light!(plain::<8, false>),
        "read16" => light!(plain::<16, false>),
        "write1" => light!(plain::<1, true>),
        "write2" => light!(plain::<2, true>),
        "write4" => light!(plain::<4, true>),
        "write8" => light!(plain::<8, true>),
        "write16" => light!(plain::<16, true>),
        "read_range" => light!(range::<false>),
        "write_range" => light!(range::<true>),
        "vptr_update" => light!(set_virtual_table),
        "atomic_thread_fence" => call!(fence),
        "memcpy" | "memmove" | "memset" => return super::clib::lookup(name),
        _ => {
            let (bits, operation) = name.strip_prefix("atomic")?.split_once('_')?;
            return sized(bits.parse::<usize>().ok()? / 8, operation);
        }
    })
}

pub fn assumption(name: &str) -> Option<&'static str> {
    let operation = name.strip_prefix("__tsan_atomic")?;
    match operation.split_once('_')?.1 {
        "compare_exchange_weak" => Some("a weak compare-and-swap fails only if the values differ"),
        "load" | "store" | "thread_fence" | "signal_fence" => None,
        _ => Some("atomic updates of different variables take effect in one order"),
    }
}

extern "C-unwind" fn plain<const BYTES: usize, const WRITES: bool>(address: usize) {
    let thread = current();
    thread.runs.add(thread, address, BYTES, WRITES, false);
}

extern "C-unwind" fn range<const WRITES: bool>(address: usize, len: usize) {
    let thread = current();
    thread.runs.add(thread, address, len, WRITES, false);
}

/// A destructor sets the pointer to what it is, which is no write.
extern "C-unwind" fn set_virtual_table(address: usize, table: usize) {
    memory::check(address, size_of::<usize>(), true);
    // SAFETY: it has just been checked.
    if unsafe { (address as *const usize).read_unaligned() } != table {
        plain::<8, true>(address);
    }
}

/// The upper bits of an order carry hints. `consume` is `acquire` in every compiler.
fn order(number: i32) -> Ordering {
    use Ordering::*;
    [Relaxed, Acquire, Acquire, Release, AcqRel]
        .get(number as usize & 0x7fff)
        .copied()
        .unwrap_or(SeqCst)
}

extern "C-unwind" fn fence(number: i32) {
    hosted::fence(order(number));
}

/// An integer that an atomic holds.
trait Integer: Copy + Into<u128> {
    fn truncate(value: u128) -> Self;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            fn truncate(value: u128) -> Self {
                value as $integer
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, u128);

fn sized(bytes: usize, operation: &str) -> Option<Binding> {
    match bytes {
        1 => operation_on::<u8>(operation),
        2 => operation_on::<u16>(operation),
        4 => operation_on::<u32>(operation),
        8 => operation_on::<u64>(operation),
        16 => operation_on::<u128>(operation),
        _ => None,
    }
}

/// What the compiler leaves to libatomic. The sized functions take the same arguments as the pass's.
fn library_atomic(name: &str) -> Option<Binding> {
    Some(match name {
        "feraiseexcept" => Binding::Nothing,
        "is_lock_free" => light!(is_lock_free),
        "load" => call!(load_any),
        "store" => call!(store_any),
        "exchange" => call!(exchange_any),
        "compare_exchange" => call!(compare_any),
        _ => {
            let (operation, bytes) = name.rsplit_once('_')?;
            return sized(bytes.parse().ok()?, operation);
        }
    })
}

fn operation_on<T: Integer>(operation: &str) -> Option<Binding> {
    macro_rules! update {
        (|$old:ident, $operand:ident| $new:expr) => {{
            extern "C-unwind" fn update<T: Integer>(address: usize, operand: T, number: i32) -> T {
                let $operand: u128 = operand.into();
                atomically(address, Atomic::Update, order(number), |$old| Some($new))
            }
            call!(update::<T>)
        }};
    }
    Some(match operation {
        "load" => call!(load::<T>),
        "store" => call!(store::<T>),
        "exchange" => update!(|_old, operand| operand),
        "fetch_add" => update!(|old, operand| old.wrapping_add(operand)),
        "fetch_sub" => update!(|old, operand| old.wrapping_sub(operand)),
        "fetch_and" => update!(|old, operand| old & operand),
        "fetch_or" => update!(|old, operand| old | operand),
        "fetch_xor" => update!(|old, operand| old ^ operand),
        "fetch_nand" => update!(|old, operand| !(old & operand)),
        "compare_exchange" | "compare_exchange_strong" | "compare_exchange_weak" => {
            call!(compare::<T>)
        }
        "compare_exchange_val" => call!(compare_value::<T>),
        _ => return None,
    })
}

/// Runs `operation` on the `len` bytes at `address`, as one atomic.
fn on_bytes(
    address: usize,
    len: usize,
    kind: Atomic,
    order: Ordering,
    operation: impl FnOnce() -> Outcome,
) -> Outcome {
    let (thread, writes) = (super::thread::me(), kind != Atomic::Load);
    memory::check(address, len, writes);
    let outcome = hosted::atomic(address..address + len, kind, order, || {
        // Another thread may have freed it before this step.
        memory::check(address, len, writes);
        operation()
    });
    if outcome.new.is_some() {
        thread.changes.add(thread, address..address + len);
    }
    outcome
}

/// The program is about to make an update that the pass has left to it. Its order and its result
/// are not known, so it is taken to be relaxed, and to change the value.
pub fn update_follows(address: usize, len: usize) {
    on_bytes(address, len, Atomic::Update, Ordering::Relaxed, || {
        let range = address..address + len;
        let old = contents(&range).iter().rfold(0, |value, &byte| value << 8 | u128::from(byte));
        Outcome { old, new: Some(old ^ 1) }
    });
}

/// Replaces the integer at `address` with what `change` makes of it, and returns what it was.
fn atomically<T: Integer>(
    address: usize,
    kind: Atomic,
    order: Ordering,
    change: impl FnOnce(u128) -> Option<u128>,
) -> T {
    let outcome = on_bytes(address, size_of::<T>(), kind, order, || {
        // SAFETY: `on_bytes` has just checked it.
        let old = unsafe { (address as *const T).read_unaligned() }.into();
        let new = change(old).map(T::truncate);
        // SAFETY: as above.
        new.inspect(|&new| unsafe { (address as *mut T).write_unaligned(new) });
        Outcome { old, new: new.map(Into::into) }
    });
    T::truncate(outcome.old)
}

extern "C-unwind" fn load<T: Integer>(address: usize, number: i32) -> T {
    atomically(address, Atomic::Load, order(number), |_| None)
}

extern "C-unwind" fn store<T: Integer>(address: usize, value: T, number: i32) {
    atomically::<T>(address, Atomic::Store, order(number), |_| Some(value.into()));
}

extern "C-unwind" fn compare_value<T: Integer>(
    address: usize,
    expected: T,
    new: T,
    success: i32,
    failure: i32,
) -> T {
    let swap = |old| (old == expected.into()).then_some(new.into());
    atomically(address, Atomic::Compare(order(failure)), order(success), swap)
}

extern "C-unwind" fn compare<T: Integer>(
    address: usize,
    expected_at: usize,
    new: T,
    success: i32,
    failure: i32,
) -> i32 {
    let expected = memory::read::<T>(expected_at);
    let found = compare_value(address, expected, new, success, failure);
    if found.into() != expected.into() {
        memory::write(expected_at, found);
    }
    (found.into() == expected.into()).into()
}

extern "C-unwind" fn is_lock_free(len: usize) -> bool {
    len.is_power_of_two() && len <= size_of::<usize>()
}

fn bytes_at(address: usize, len: usize) -> Vec<u8> {
    memory::access(address, len, false);
    contents(&(address..address + len)).to_vec()
}

fn put_bytes(address: usize, bytes: &[u8]) {
    memory::access(address, bytes.len(), true);
    // SAFETY: it has just been checked.
    unsafe { std::ptr::copy(bytes.as_ptr(), address as *mut u8, bytes.len()) }
}

/// [`atomically`] for an object of any size. The checker hears of its values by their hashes.
fn replace(
    address: usize,
    len: usize,
    kind: Atomic,
    number: i32,
    change: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
) -> Vec<u8> {
    let mut old = Vec::new();
    on_bytes(address, len, kind, order(number), || {
        old = contents(&(address..address + len)).to_vec();
        let new = change(&old).inspect(|new| {
            // SAFETY: `on_bytes` has just checked it, and every caller gives `len` bytes.
            unsafe { std::ptr::copy(new.as_ptr(), address as *mut u8, len) }
        });
        Outcome { old: super::hash(&old).into(), new: new.map(|new| super::hash(&new).into()) }
    });
    old
}

extern "C-unwind" fn load_any(len: usize, address: usize, result: usize, number: i32) {
    put_bytes(result, &replace(address, len, Atomic::Load, number, |_| None));
}

extern "C-unwind" fn store_any(len: usize, address: usize, value: usize, number: i32) {
    let new = bytes_at(value, len);
    replace(address, len, Atomic::Store, number, |_| Some(new));
}

extern "C-unwind" fn exchange_any(
    len: usize,
    address: usize,
    value: usize,
    result: usize,
    number: i32,
) {
    let new = bytes_at(value, len);
    put_bytes(result, &replace(address, len, Atomic::Update, number, |_| Some(new)));
}

extern "C-unwind" fn compare_any(
    len: usize,
    address: usize,
    expected_at: usize,
    value: usize,
    success: i32,
    failure: i32,
) -> bool {
    let (expected, new) = (bytes_at(expected_at, len), bytes_at(value, len));
    let kind = Atomic::Compare(order(failure));
    let found = replace(address, len, kind, success, |old| (old == expected).then_some(new));
    if found != expected {
        put_bytes(expected_at, &found);
    }
    found == expected
}
