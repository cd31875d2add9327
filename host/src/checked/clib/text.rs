//! Reading and writing the program's strings and arrays, narrow or wide.

use crate::checked::loader::PAGE;
use crate::checked::memory::{self, heap};
use crate::checked::thread::set_errno;

/// A `char` or a `wchar_t`. The default is NUL.
pub trait Unit: Copy + Default + Eq + Into<u32> + From<u8> + 'static {
    const BYTES: usize = size_of::<Self>();

    /// The character, or 0xff if it is beyond ASCII.
    fn ascii(self) -> u8 {
        u8::try_from(self.into()).ok().filter(u8::is_ascii).unwrap_or(0xff)
    }

    fn is_nul(self) -> bool {
        self == Self::default()
    }

    fn is_space(self) -> bool {
        matches!(self.ascii(), b' ' | b'\t'..=b'\r')
    }
}

impl Unit for u8 {}
impl Unit for u32 {}

pub const NO_LIMIT: usize = usize::MAX;

/// The units from `address` on, each read only when it is asked for. Only their pages are
/// checked, so the caller must report as many as it has used.
pub fn units<T: Unit>(address: usize) -> impl Iterator<Item = T> {
    let (mut next, mut mapped) = (address, 0);
    std::iter::repeat_with(move || {
        let at = next;
        next = at.saturating_add(T::BYTES);
        if next > mapped {
            memory::check(at, T::BYTES, false);
            mapped = next.next_multiple_of(PAGE);
        }
        // SAFETY: its page has been checked.
        unsafe { (at as *const T).read_unaligned() }
    })
}

/// How many units come before the first NUL, up to `limit`. No access is reported.
pub fn length<T: Unit>(address: usize, limit: usize) -> usize {
    match T::BYTES {
        1 => memory::string_len(address, limit),
        _ => units::<T>(address).take(limit).take_while(|unit| !unit.is_nul()).count(),
    }
}

/// An access that reads a string of at most `limit` units. The NUL is left out.
pub fn string<T: Unit>(address: usize, limit: usize) -> Vec<T> {
    let len = length::<T>(address, limit);
    let mut string = load(address, limit.min(len + 1));
    string.truncate(len);
    string
}

/// An access that reads `count` values, for which any bytes will do.
pub fn load<T: Copy>(address: usize, count: usize) -> Vec<T> {
    memory::access(address, count.saturating_mul(size_of::<T>()), false);
    let mut values = Vec::<T>::with_capacity(count);
    // SAFETY: the bytes have just been checked, and the vector has room for them.
    unsafe {
        copy(address, values.as_mut_ptr() as usize, count * size_of::<T>());
        values.set_len(count);
    }
    values
}

/// An access that writes `values`.
pub fn store<T: Copy>(address: usize, values: &[T]) {
    memory::access(address, size_of_val(values), true);
    // SAFETY: the bytes have just been checked.
    unsafe { copy(values.as_ptr() as usize, address, size_of_val(values)) }
}

/// An access that writes `string` and a NUL. Returns `address`.
pub fn store_string<T: Unit>(address: usize, string: &[T]) -> usize {
    store(address, &terminated(string));
    address
}

/// As [`store_string`], of as much as fits in `room` units with its NUL.
pub fn store_within<T: Unit>(address: usize, room: usize, string: &[T]) {
    if room > 0 {
        store_string(address, &string[..string.len().min(room - 1)]);
    }
}

/// An access that writes `value`, unless `address` is null.
pub fn store_if_wanted<T: Copy>(address: usize, value: T) {
    if address != 0 {
        memory::write(address, value);
    }
}

pub fn terminated<T: Unit>(string: &[T]) -> Vec<T> {
    [string, &[T::default()]].concat()
}

/// A block for the program to free, which holds `string` and a NUL. Null if there is no room.
pub fn duplicate<T: Unit>(string: &[T]) -> usize {
    let block = heap::allocate((string.len() + 1) * T::BYTES, T::BYTES, heap::Contents::Zeroes);
    block.inspect(|&block| store(block, string)).unwrap_or_else(|| {
        set_errno(libc::ENOMEM);
        0
    })
}

/// `memmove`, for which null will do if there are no bytes.
///
/// # Safety
/// The bytes at `from` are readable, and those at `to` are writable.
#[inline]
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    if bytes > 0 {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
    }
}
