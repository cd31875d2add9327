//! The `printf` family, and the functions that print an error.
//!
//! The format is walked for the pointers that it follows, and then the real `vsnprintf` runs.

use super::arguments::{Arguments, Class, variadic};
use super::calls::narrow;
use super::format::{Format, Length};
use super::streams::{standard, stream};
use crate::checked::clib::cells::Cell;
use crate::checked::clib::text::{self, NO_LIMIT, Unit};
use crate::checked::clib::{Errno, Result, errno, files, or, strings, with_errno};
use crate::checked::imports::Binding;
use crate::checked::{memory, process};
use smallvec::SmallVec;
use transom_model::hosted::{self, Misstep};

/// glibc's `NL_ARGMAX`.
const MOST_ARGUMENTS: usize = 4096;

unsafe extern "C" {
    fn vsnprintf(to: *mut u8, room: usize, format: *const u8, list: &mut Arguments) -> i32;
    fn vswprintf(to: *mut u32, room: usize, format: *const u32, list: &mut Arguments) -> i32;
}

pub fn lookup(name: &str) -> Option<Binding> {
    let fortified = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let base = fortified.unwrap_or(name);
    match (base.strip_prefix('v'), fortified.is_some()) {
        (None, false) => family::<false, 0>(base),
        (None, true) => family::<false, 1>(base),
        (Some(base), false) => family::<true, 0>(base),
        (Some(base), true) => family::<true, 1>(base),
    }
}

/// `LIST` is for the forms that take a `va_list`. `EXTRA` is 1 for the fortified ones, which take
/// a flag before the format, and with a buffer its size too.
fn family<const LIST: bool, const EXTRA: usize>(name: &str) -> Option<Binding> {
    Some(match name {
        "printf" => variadic(to_stdout::<u8, LIST, EXTRA>),
        "wprintf" => variadic(to_stdout::<u32, LIST, EXTRA>),
        "fprintf" => variadic(to_stream::<u8, LIST, EXTRA>),
        "fwprintf" => variadic(to_stream::<u32, LIST, EXTRA>),
        "dprintf" => variadic(to_descriptor::<LIST, EXTRA>),
        "sprintf" => variadic(to_string::<LIST, EXTRA>),
        "snprintf" => variadic(to_buffer::<u8, LIST, EXTRA>),
        "swprintf" => variadic(to_buffer::<u32, LIST, EXTRA>),
        "asprintf" => variadic(to_block::<LIST, EXTRA>),
        "warn" => variadic(warn::<LIST, true>),
        "warnx" => variadic(warn::<LIST, false>),
        "err" => variadic(give_up::<LIST, true>),
        "errx" => variadic(give_up::<LIST, false>),
        "error" if !LIST => variadic(error::<false>),
        "error_at_line" if !LIST => variadic(error::<true>),
        "perror" if !LIST => variadic(perror),
        "psignal" if !LIST => variadic(psignal),
        _ => return None,
    })
}

/// A conversion that follows a pointer.
struct Pointer {
    argument: usize,
    conversion: u8,
    length: Length,
    precision: Precision,
}

#[derive(Clone, Copy)]
enum Precision {
    Given(usize),
    Argument(usize),
}

/// The class of each argument, and the pointers among them.
fn walk<T: Unit>(format: &[T]) -> (SmallVec<[Class; 16]>, SmallVec<[Pointer; 4]>) {
    let (mut classes, mut pointers, mut next) = (SmallVec::new(), SmallVec::new(), 0..);
    let mut argument = |position: Option<usize>, class| {
        let index = position.or_else(|| next.next()).unwrap_or_default();
        if index >= MOST_ARGUMENTS {
            hosted::fail(Misstep::LibraryMisuse("passes a format that takes too many arguments"));
        }
        classes.resize(classes.len().max(index + 1), Class::Word);
        classes[index] = class;
        index
    };
    let mut format = Format(format);
    while let Some(unit) = format.next() {
        if unit.ascii() != b'%' {
            continue;
        }
        let position = format.position();
        while format.take(b"-+ #0'I") {}
        let mut amount = |format: &mut Format<T>| match format.take(b"*") {
            true => Precision::Argument(argument(format.position(), Class::Word)),
            false => Precision::Given(format.number().unwrap_or(0)),
        };
        amount(&mut format);
        let precision =
            if format.take(b".") { amount(&mut format) } else { Precision::Given(NO_LIMIT) };
        let (length, conversion) = (format.length(), format.next().map_or(0, Unit::ascii));
        let class = match conversion.to_ascii_lowercase() {
            b'a' | b'e' | b'f' | b'g' if length == Length::Longest => Class::LongDouble,
            b'a' | b'e' | b'f' | b'g' => Class::Double,
            _ if b"diouxXbBcCsSpn".contains(&conversion) => Class::Word,
            _ => continue,
        };
        let argument = argument(position, class);
        if b"sSn".contains(&conversion) {
            pointers.push(Pointer { argument, conversion, length, precision });
        }
    }
    (classes, pointers)
}

/// Checks and reports all that printing will use.
fn follow<T: Unit>(format: &[T], mut list: Arguments) {
    let (classes, pointers) = walk(format);
    let values: SmallVec<[usize; 16]> = classes.iter().map(|&class| list.next(class)).collect();
    for Pointer { argument, conversion, length, precision } in pointers {
        let limit = match precision {
            Precision::Given(limit) => limit,
            Precision::Argument(index) => usize::try_from(values[index] as i32).unwrap_or(NO_LIMIT),
        };
        match (conversion, values[argument], length) {
            (b'n', address, _) => memory::access(address, length.integer_bytes(), true),
            // glibc prints "(null)".
            (_, 0, _) => {}
            (b'S', address, _) | (_, address, Length::Long | Length::Longest) => {
                drop(text::string::<u32>(address, limit))
            }
            (_, address, _) => drop(text::string::<u8>(address, limit)),
        }
    }
}

/// Takes a format and its arguments, and returns the text.
fn render<T: Unit>(arguments: &mut Arguments, is_list: bool) -> Result<Vec<T>> {
    let mut format = text::string::<T>(arguments.word(), NO_LIMIT);
    let list = arguments.rest(is_list);
    follow(&format, list);
    format.push(T::default());
    let mut text = vec![T::default(); 256];
    loop {
        let (to, format, mut list) = (text.as_mut_ptr(), format.as_ptr(), list);
        // SAFETY: the buffer and the format are ours, and all that the list leads to is checked.
        let len = with_errno(|| unsafe {
            match T::BYTES {
                1 => vsnprintf(to.cast(), text.len(), format.cast(), &mut list),
                _ => vswprintf(to.cast(), text.len(), format.cast(), &mut list),
            }
        });
        match usize::try_from(len) {
            Ok(len) if len < text.len() => return Ok((text.truncate(len), text).1),
            Ok(len) => text.resize(len + 1, T::default()),
            // The wide function does not say how much room it needs.
            Err(_) if T::BYTES > 1 && text.len() < 1 << 22 => {
                text.resize(4 * text.len(), T::default())
            }
            Err(_) => return Err(Errno(errno())),
        }
    }
}

fn send<T: Unit>(text: Result<Vec<T>>, to: impl FnOnce(&[T]) -> Result<()>) -> i32 {
    or(text.and_then(|text| to(&text).map(|()| text.len() as i32)), -1)
}

fn to_stdout<T: Unit, const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    send(render::<T>(arguments.skip(EXTRA), LIST), |text| {
        standard(Cell::Stdout).write(&narrow(text))
    })
}

fn to_stream<T: Unit, const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    let file = arguments.word();
    send(render::<T>(arguments.skip(EXTRA), LIST), |text| stream(file).write(&narrow(text)))
}

fn to_descriptor<const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    let descriptor = arguments.word() as i32;
    send(render(arguments.skip(EXTRA), LIST), |text| {
        files::in_turn(descriptor, |file| file.write(text))
    })
}

fn to_string<const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    let to = arguments.word();
    send(render::<u8>(arguments.skip(2 * EXTRA), LIST), |text| {
        text::store_string(to, text);
        Ok(())
    })
}

fn to_buffer<T: Unit, const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    let (to, room) = (arguments.word(), arguments.word());
    send(render::<T>(arguments.skip(2 * EXTRA), LIST), |text| {
        text::store_within(to, room, text);
        if T::BYTES == 1 || text.len() < room { Ok(()) } else { Err(Errno(libc::E2BIG)) }
    })
}

fn to_block<const LIST: bool, const EXTRA: usize>(arguments: &mut Arguments) -> i32 {
    let to = arguments.word();
    send(render::<u8>(arguments.skip(EXTRA), LIST), |text| {
        memory::write(to, text::duplicate(text));
        Ok(())
    })
}

fn string_or_none(address: usize) -> Option<Vec<u8>> {
    (address != 0).then(|| text::string(address, NO_LIMIT))
}

fn cause(errno: i32) -> Vec<u8> {
    strings::message(errno).to_bytes().to_vec()
}

/// Prints one line on `stderr`, with colons between the parts.
fn complain<const PARTS: usize>(parts: [Option<Vec<u8>>; PARTS]) -> i32 {
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    super::complain(&[&parts.join(&b": "[..])[..], b"\n"].concat());
    0
}

fn perror(arguments: &mut Arguments) -> i32 {
    complain([string_or_none(arguments.word()), Some(cause(errno()))])
}

fn psignal(arguments: &mut Arguments) -> i32 {
    // SAFETY: any number gives a C string.
    let name = unsafe { std::ffi::CStr::from_ptr(libc::strsignal(arguments.word() as i32)) };
    complain([string_or_none(arguments.word()), Some(name.to_bytes().to_vec())])
}

fn warn<const LIST: bool, const WITH_CAUSE: bool>(arguments: &mut Arguments) -> i32 {
    let (cause, has_format) = (WITH_CAUSE.then(|| cause(errno())), { *arguments }.word() != 0);
    let text = has_format.then(|| render(arguments, LIST).unwrap_or_default());
    complain([string_or_none(memory::read(Cell::ShortName.address())), text, cause])
}

fn give_up<const LIST: bool, const WITH_CAUSE: bool>(arguments: &mut Arguments) -> i32 {
    let status = arguments.word() as i32;
    warn::<LIST, WITH_CAUSE>(arguments);
    process::exit(status)
}

fn error<const AT_LINE: bool>(arguments: &mut Arguments) -> i32 {
    let (status, errno) = (arguments.word() as i32, arguments.word() as i32);
    let mut source = string_or_none(memory::read(Cell::Name.address())).unwrap_or_default();
    if AT_LINE
        && let (Some(file), line) = (string_or_none(arguments.word()), arguments.word() as u32)
    {
        source.extend([b":", &file[..], format!(":{line}").as_bytes()].concat());
    }
    complain([Some(source), render(arguments, false).ok(), (errno != 0).then(|| cause(errno))]);
    let count = Cell::ErrorCount.address();
    memory::write(count, memory::read::<u32>(count).wrapping_add(1));
    if status != 0 { process::exit(status) } else { 0 }
}
