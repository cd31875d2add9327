//! `<string.h>` and its wide twin. Each function reports the bytes that it has to use.
//!
//! A function reports its one write last, since a run of stores is compared with what it
//! replaced when the next run begins.

use super::cells::Cell;
use super::table::functions;
use super::text::{self, NO_LIMIT, Unit, length, units};
use crate::checked::memory::{self, runs::contents};
use crate::checked::thread::{current, me};
use std::ffi::CStr;

functions! {
    pub fn lookup;
    light "memcpy" | "memmove" (to, from, n) = copy::<u8>(to, from, n);
    light "wmemcpy" | "wmemmove" (to, from, n) = copy::<u32>(to, from, n);
    light "mempcpy" (to, from, n) = copy::<u8>(to, from, n) + n;
    light "wmempcpy" (to, from, n) = copy::<u32>(to, from, n) + 4 * n;
    light "bcopy" (from, to, n) = copy::<u8>(to, from, n);
    light "memccpy" (to, from, stop: u8, n) = copy_until(to, from, stop, n);
    light "memset" (to, value: u8, n) = fill(to, value, n);
    light "wmemset" (to, value: u32, n) = fill(to, value, n);
    light "bzero" | "explicit_bzero" (to, n) = fill(to, 0u8, n);
    light "memcmp" | "bcmp" | "memcmpeq" (a, b, n) -> i32 = compare_arrays::<u8>(a, b, n);
    light "wmemcmp" (a, b, n) -> i32 = compare_arrays::<u32>(a, b, n);
    light "memchr" (at, wanted: u8, n) = find(at, wanted, n);
    light "wmemchr" (at, wanted: u32, n) = find(at, wanted, n);
    light "rawmemchr" (at, wanted: u8) = find(at, wanted, NO_LIMIT);
    light "memrchr" (at, wanted: u8, n) = find_last(at, wanted, n);
    light "strlen" (at) = measure::<u8>(at, NO_LIMIT);
    light "wcslen" (at) = measure::<u32>(at, NO_LIMIT);
    light "strnlen" (at, n) = measure::<u8>(at, n);
    light "wcsnlen" (at, n) = measure::<u32>(at, n);
    light "strcpy" (to, from) = (to, copy_string::<u8>(to, from, NO_LIMIT)).0;
    light "wcscpy" (to, from) = (to, copy_string::<u32>(to, from, NO_LIMIT)).0;
    light "stpcpy" (to, from) = copy_string::<u8>(to, from, NO_LIMIT);
    light "wcpcpy" (to, from) = copy_string::<u32>(to, from, NO_LIMIT);
    light "strncpy" (to, from, n) = (to, copy_padded::<u8>(to, from, n)).0;
    light "wcsncpy" (to, from, n) = (to, copy_padded::<u32>(to, from, n)).0;
    light "stpncpy" (to, from, n) = copy_padded::<u8>(to, from, n);
    light "wcpncpy" (to, from, n) = copy_padded::<u32>(to, from, n);
    light "strcat" (to, from) = append::<u8>(to, from, NO_LIMIT);
    light "wcscat" (to, from) = append::<u32>(to, from, NO_LIMIT);
    light "strncat" (to, from, n) = append::<u8>(to, from, n);
    light "wcsncat" (to, from, n) = append::<u32>(to, from, n);
    light "strlcpy" | "strxfrm" (to, from, n) = copy_within::<u8>(to, from, n);
    light "wcslcpy" | "wcsxfrm" (to, from, n) = copy_within::<u32>(to, from, n);
    light "strlcat" (to, from, n) = append_within::<u8>(to, from, n);
    light "wcslcat" (to, from, n) = append_within::<u32>(to, from, n);
    light "strcmp" | "strcoll" (a, b) -> i32 = compare::<u8>(a, b, NO_LIMIT, same);
    light "wcscmp" | "wcscoll" (a, b) -> i32 = compare::<u32>(a, b, NO_LIMIT, same);
    light "strncmp" (a, b, n) -> i32 = compare::<u8>(a, b, n, same);
    light "wcsncmp" (a, b, n) -> i32 = compare::<u32>(a, b, n, same);
    light "strcasecmp" (a, b) -> i32 = compare::<u8>(a, b, NO_LIMIT, lower);
    light "wcscasecmp" (a, b) -> i32 = compare::<u32>(a, b, NO_LIMIT, lower);
    light "strncasecmp" (a, b, n) -> i32 = compare::<u8>(a, b, n, lower);
    light "wcsncasecmp" (a, b, n) -> i32 = compare::<u32>(a, b, n, lower);
    light "strchr" | "index" (at, wanted: u8) = stop_at(at, |unit: u8| unit == wanted).found();
    light "wcschr" (at, wanted: u32) = stop_at(at, |unit: u32| unit == wanted).found();
    light "strchrnul" (at, wanted: u8) = stop_at(at, |unit: u8| unit == wanted).address;
    light "wcschrnul" (at, wanted: u32) = stop_at(at, |unit: u32| unit == wanted).address;
    light "strrchr" | "rindex" (at, wanted: u8) =
        find_last(at, wanted, length::<u8>(at, NO_LIMIT) + 1);
    light "wcsrchr" (at, wanted: u32) = find_last(at, wanted, length::<u32>(at, NO_LIMIT) + 1);
    light "strspn" (at, set) = span::<u8>(at, set, true).address - at;
    light "wcsspn" (at, set) = (span::<u32>(at, set, true).address - at) / 4;
    light "strcspn" (at, set) = span::<u8>(at, set, false).address - at;
    light "wcscspn" (at, set) = (span::<u32>(at, set, false).address - at) / 4;
    light "strpbrk" (at, set) = span::<u8>(at, set, false).found();
    light "wcspbrk" (at, set) = span::<u32>(at, set, false).found();
    light "strstr" (at, wanted) = search::<u8>(at, wanted, same);
    light "wcsstr" | "wcswcs" (at, wanted) = search::<u32>(at, wanted, same);
    light "strcasestr" (at, wanted) = search::<u8>(at, wanted, lower);
    call "memmem" (at, n, wanted, len) = search_array(at, n, &text::load(wanted, len));
    call "strdup" (at) = text::duplicate(&text::string::<u8>(at, NO_LIMIT));
    call "strndup" (at, n) = text::duplicate(&text::string::<u8>(at, n));
    call "wcsdup" (at) = text::duplicate(&text::string::<u32>(at, NO_LIMIT));
    call "strtok" (at, set) = next_token::<u8>(at, set, Cell::Strtok.address());
    call "strtok_r" (at, set, rest) = next_token::<u8>(at, set, rest);
    call "wcstok" (at, set, rest) = next_token::<u32>(at, set, rest);
    call "strsep" | "strsep_g" (rest, set) = separate(rest, set);
    call "strerror_r" (errno: i32, _buffer, _n) = message(errno).as_ptr() as usize;
    call "__xpg_strerror_r" (errno: i32, to, n) -> i32 = store_message(errno, to, n);
    call "__xpg_basename" (path) = base_name(path);
    call "dirname" (path) = folder_name(path);
}

/// What `strerror` gives. It lasts until the next call.
pub fn message(errno: i32) -> &'static CStr {
    // SAFETY: any number gives a C string.
    unsafe { CStr::from_ptr(libc::strerror(errno)) }
}

fn store_message(errno: i32, to: usize, room: usize) -> i32 {
    let text = message(errno).to_bytes();
    text::store_within(to, room, text);
    if text.len() < room { 0 } else { libc::ERANGE }
}

/// Unlike [`memory::touch`], it may follow another report, which may have let others run.
fn report<T: Unit>(address: usize, count: usize, writes: bool) {
    let thread = me();
    thread.runs.add(thread, address, count.saturating_mul(T::BYTES), writes, true);
}

fn same(unit: u32) -> u32 {
    unit
}

fn lower(unit: u32) -> u32 {
    u8::try_from(unit).map_or(unit, |byte| byte.to_ascii_lowercase().into())
}

fn copy<T: Unit>(to: usize, from: usize, count: usize) -> usize {
    let (thread, bytes) = (current(), count.saturating_mul(T::BYTES));
    memory::touch(from, bytes, false);
    thread.runs.add(thread, to, bytes, true, true);
    // SAFETY: both have just been checked.
    unsafe { text::copy(from, to, bytes) };
    to
}

fn fill<T: Unit>(to: usize, value: T, count: usize) -> usize {
    memory::touch(to, count.saturating_mul(T::BYTES), true);
    // SAFETY: they have just been checked.
    (0..count).for_each(|index| unsafe { (to as *mut T).add(index).write_unaligned(value) });
    to
}

/// Copies `count` units that have been reported, and writes NULs after them up to `total`.
fn put<T: Unit>(to: usize, from: usize, count: usize, total: usize) -> usize {
    report::<T>(to, total, true);
    let end = to + count * T::BYTES;
    // SAFETY: the source was checked by the caller, and the rest just now.
    unsafe {
        text::copy(from, to, count * T::BYTES);
        (end..to + total * T::BYTES).for_each(|at| (at as *mut u8).write(0));
    }
    end
}

fn copy_until(to: usize, from: usize, stop: u8, limit: usize) -> usize {
    let found = find(from, stop, limit);
    let count = if found == 0 { limit } else { found + 1 - from };
    let end = put::<u8>(to, from, count, count);
    if found == 0 { 0 } else { end }
}

fn measure<T: Unit>(at: usize, limit: usize) -> usize {
    let len = length::<T>(at, limit);
    report::<T>(at, limit.min(len + 1), false);
    len
}

/// Returns the address of the copy's NUL.
fn copy_string<T: Unit>(to: usize, from: usize, limit: usize) -> usize {
    let len = measure::<T>(from, limit);
    put::<T>(to, from, len, len + 1)
}

fn copy_padded<T: Unit>(to: usize, from: usize, count: usize) -> usize {
    put::<T>(to, from, measure::<T>(from, count), count)
}

fn append<T: Unit>(to: usize, from: usize, limit: usize) -> usize {
    copy_string::<T>(to + measure::<T>(to, NO_LIMIT) * T::BYTES, from, limit);
    to
}

fn copy_within<T: Unit>(to: usize, from: usize, room: usize) -> usize {
    let len = measure::<T>(from, NO_LIMIT);
    if room > 0 {
        put::<T>(to, from, len.min(room - 1), room.min(len + 1));
    }
    len
}

fn append_within<T: Unit>(to: usize, from: usize, room: usize) -> usize {
    let len = measure::<T>(to, room);
    len + copy_within::<T>(to + len * T::BYTES, from, room - len)
}

/// Bytes differ by their difference, as in glibc. A `wchar_t` is signed.
fn difference(a: u32, b: u32) -> i32 {
    (a as i32).saturating_sub(b as i32)
}

/// C does not promise to stop at the first difference, so both arrays are read whole.
fn compare_arrays<T: Unit>(a: usize, b: usize, count: usize) -> i32 {
    report::<T>(a, count, false);
    report::<T>(b, count, false);
    let bytes = count * T::BYTES;
    if count == 0 || contents(&(a..a + bytes)) == contents(&(b..b + bytes)) {
        return 0;
    }
    let unequal = units::<T>(a).zip(units::<T>(b)).take(count).find(|(a, b)| a != b);
    unequal.map_or(0, |(a, b)| difference(a.into(), b.into()))
}

fn compare<T: Unit>(a: usize, b: usize, limit: usize, fold: impl Fn(u32) -> u32) -> i32 {
    let pairs = units::<T>(a).zip(units::<T>(b)).map(|(a, b)| (fold(a.into()), fold(b.into())));
    let last = pairs.take(limit).enumerate().find(|&(_, (a, b))| a != b || a == 0);
    let (count, order) = last.map_or((limit, 0), |(at, (a, b))| (at + 1, difference(a, b)));
    report::<T>(a, count, false);
    report::<T>(b, count, false);
    order
}

fn address_of<T: Unit>(start: usize, index: Option<usize>) -> usize {
    index.map_or(0, |index| start + index * T::BYTES)
}

fn find<T: Unit>(at: usize, wanted: T, limit: usize) -> usize {
    let index = units::<T>(at).take(limit).position(|unit| unit == wanted);
    report::<T>(at, index.map_or(limit, |index| index + 1), false);
    address_of::<T>(at, index)
}

fn find_last<T: Unit>(at: usize, wanted: T, count: usize) -> usize {
    report::<T>(at, count, false);
    let matches = units::<T>(at).take(count).enumerate().filter(|&(_, unit)| unit == wanted);
    address_of::<T>(at, matches.last().map(|(index, _)| index))
}

/// Where the scan of a string has stopped: at what it looked for, or else at the NUL.
struct Stop {
    address: usize,
    is_found: bool,
}

impl Stop {
    fn found(self) -> usize {
        if self.is_found { self.address } else { 0 }
    }
}

fn stop_at<T: Unit>(at: usize, is_wanted: impl Fn(T) -> bool) -> Stop {
    let last = units::<T>(at).enumerate().find(|&(_, unit)| is_wanted(unit) || unit.is_nul());
    let (index, unit) = last.unwrap_or_default();
    report::<T>(at, index + 1, false);
    Stop { address: at + index * T::BYTES, is_found: is_wanted(unit) }
}

fn collect<T: Unit>(at: usize) -> Vec<T> {
    units(at).take(measure::<T>(at, NO_LIMIT)).collect()
}

/// Goes past the units that are `within` the set, or those that are not.
fn span<T: Unit>(at: usize, set: usize, within: bool) -> Stop {
    let set = collect::<T>(set);
    stop_at(at, |unit: T| !unit.is_nul() && set.contains(&unit) != within)
}

/// How many of `units` there are up to the end of the first `wanted`, by Knuth, Morris and Pratt.
fn end_of_match(units: impl Iterator<Item = u32>, wanted: &[u32]) -> Option<usize> {
    let extend = |borders: &[usize], mut matched: usize, unit| {
        while matched > 0 && wanted[matched] != unit {
            matched = borders[matched - 1];
        }
        matched + usize::from(wanted[matched] == unit)
    };
    let Some((_, rest)) = wanted.split_first() else { return Some(0) };
    let mut borders = vec![0];
    for &unit in rest {
        borders.push(extend(&borders, borders[borders.len() - 1], unit));
    }
    let mut matched = 0;
    let mut progress = units.map(|unit| {
        matched = extend(&borders, matched, unit);
        matched
    });
    progress.position(|matched| matched == wanted.len()).map(|last| last + 1)
}

fn search<T: Unit>(at: usize, wanted: usize, fold: impl Fn(u32) -> u32) -> usize {
    let fold = |unit: T| fold(unit.into());
    let wanted: Vec<_> = collect(wanted).into_iter().map(fold).collect();
    let end = end_of_match(units::<T>(at).take_while(|unit| !unit.is_nul()).map(fold), &wanted);
    measure::<T>(at, end.unwrap_or(NO_LIMIT));
    address_of::<T>(at, end.map(|end| end - wanted.len()))
}

fn search_array(at: usize, count: usize, wanted: &[u8]) -> usize {
    let wanted: Vec<_> = wanted.iter().copied().map(u32::from).collect();
    let end = end_of_match(units::<u8>(at).take(count).map(u32::from), &wanted);
    report::<u8>(at, end.unwrap_or(count), false);
    address_of::<u8>(at, end.map(|end| end - wanted.len()))
}

/// Ends the token that begins `at`. Returns what follows its separator, if it has one.
fn cut<T: Unit>(at: usize, set: usize) -> Result<usize, usize> {
    let Stop { address, is_found } = span::<T>(at, set, false);
    if !is_found {
        return Err(address);
    }
    memory::write(address, T::default());
    Ok(address + T::BYTES)
}

fn next_token<T: Unit>(at: usize, set: usize, rest: usize) -> usize {
    let at = if at == 0 { memory::read(rest) } else { at };
    if at == 0 {
        return 0;
    }
    let token = span::<T>(at, set, true);
    memory::write(rest, cut::<T>(token.address, set).unwrap_or_else(|end| end));
    token.found()
}

fn separate(rest: usize, set: usize) -> usize {
    let token = memory::read(rest);
    if token != 0 {
        memory::write(rest, cut::<u8>(token, set).unwrap_or(0));
    }
    token
}

/// `path` without the slashes at its end, unless it is the root.
fn trimmed(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(path.len().min(1), |at| at + 1)]
}

/// Ends the string at `address`, which holds `path`, after the part that is `kept`.
fn shorten(address: usize, path: &[u8], kept: &[u8]) -> usize {
    if kept.len() < path.len() {
        memory::write(address + kept.len(), 0u8);
    }
    if kept.is_empty() { c".".as_ptr() as usize } else { address }
}

fn path_and_name(address: usize) -> (Vec<u8>, usize) {
    let path = if address == 0 { Vec::new() } else { text::string(address, NO_LIMIT) };
    let name = trimmed(&path).iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1);
    (path, name)
}

fn base_name(address: usize) -> usize {
    let (path, name) = path_and_name(address);
    shorten(address, &path, trimmed(&path)) + if trimmed(&path) == b"/" { 0 } else { name }
}

fn folder_name(address: usize) -> usize {
    match path_and_name(address) {
        (_, 0) => c".".as_ptr() as usize,
        (path, name) => shorten(address, &path, trimmed(&path[..name])),
    }
}
