//! Opening streams, and reading and writing them without a format.

use super::streams::{self, Stream, standard, stream};
use crate::checked::clib::cells::Cell::{Stdin, Stdout};
use crate::checked::clib::table::functions;
use crate::checked::clib::text::{self, NO_LIMIT, Unit};
use crate::checked::clib::{FAILED, Result, files, or, require, status};
use crate::checked::memory;
use crate::checked::thread::me;
use libc::{_IOFBF, _IOLBF, _IONBF, EINVAL, EOF, O_APPEND, O_RDONLY, O_RDWR, O_WRONLY, SEEK_SET};
use transom_model::hosted::{self, Patience};

functions! {
    pub fn lookup;
    call "fopen" (name, mode) = or(open(name, mode).map(|(file, flags)| streams::open(file, flags)), 0);
    call "fdopen" (descriptor: i32, mode) = or(adopt(descriptor, mode), 0);
    call "freopen" (name, mode, file) = or(reopen(name, mode, &stream(file)).map(|()| file), 0);
    call "tmpfile" () = or(files::open_unnamed(&[]).map(|file| streams::open(file, O_RDWR)), 0);
    call "fmemopen" (from, n, mode) = or(open_memory(from, n, mode), 0);
    call "open_memstream" (address, len) = or(files::open_unnamed(&[]).map(|descriptor| {
        let file = streams::open(descriptor, O_WRONLY);
        stream(file).published.set(Some([address, len]));
        file
    }), 0);
    call "fclose" (file) = status(streams::close(file));
    call "fflush" (file) = if file == 0 { (streams::flush_all(), 0).1 } else { status(stream(file).flush()) };
    call "fpurge" (file) -> () = stream(file).purge();
    call "setvbuf" (file, _buffer, mode: i32) = buffer(file, mode);
    call "setbuf" | "setbuffer" (file, given) = buffer(file, if given == 0 { _IONBF } else { _IOFBF });
    call "setlinebuf" (file) = buffer(file, _IOLBF);
    call "fileno" (file) -> i32 = stream(file).descriptor.get();
    call "feof" (file) = stream(file).is_at_end.get().into();
    call "ferror" (file) = stream(file).has_failed.get().into();
    call "clearerr" (file) -> () = stream(file).clear_flags();
    call "fwide" | "fsetlocking" (file, mode: i32) -> i32 = (stream(file), mode).1;
    call "flockfile" (file) = (lock(file, Patience::Wait), 0).1;
    call "ftrylockfile" (file) = (!lock(file, Patience::Try)).into();
    call "funlockfile" (file) -> () = unlock(file);

    call "fputc" | "putc" (byte: u8, file) -> i32 = put(&stream(file), byte);
    call "overflow" (file, byte: u8) -> i32 = put(&stream(file), byte);
    call "putchar" (byte: u8) -> i32 = put(&standard(Stdout), byte);
    call "fputwc" | "putwc" (wide: u32, file) -> i32 = put(&stream(file), wide);
    call "putwchar" (wide: u32) -> i32 = put(&standard(Stdout), wide);
    call "putw" (word: i32, file) = status(stream(file).write(&word.to_le_bytes()));
    call "fputs" (from, file) = put_string::<u8>(from, file);
    call "fputws" (from, file) = put_string::<u32>(from, file);
    call "puts" (from) = {
        let mut line = text::string(from, NO_LIMIT);
        line.push(b'\n');
        or(standard(Stdout).write(&line).map(|()| line.len()), FAILED)
    };
    call "fwrite" (from, size, count, file) = {
        let bytes = text::load(from, size.saturating_mul(count));
        or(stream(file).write(&bytes).map(|()| bytes.len() / size.max(1)), 0)
    };

    call "fgetc" | "getc" | "uflow" | "fgetwc" | "getwc" (file) -> i32 = get(&stream(file));
    call "getchar" | "getwchar" () -> i32 = get(&standard(Stdin));
    call "getw" (file) -> i32 = stream(file).read(4, None).try_into().map_or(EOF, i32::from_le_bytes);
    call "ungetc" | "ungetwc" (byte: i32, file) -> i32 = match (byte, stream(file)) {
        (EOF, _) => EOF,
        (_, stream) => (stream.push_back(byte as u8), byte & 0xff).1,
    };
    call "fgets" (to, room: i32, file) = get_line::<u8>(to, room, file);
    call "fgetws" (to, room: i32, file) = get_line::<u32>(to, room, file);
    call "__fgets_chk" | "__fgets_unlocked_chk" (to, _size, room: i32, file) = get_line::<u8>(to, room, file);
    call "__fgetws_chk" | "__fgetws_unlocked_chk" (to, _size, room: i32, file) = get_line::<u32>(to, room, file);
    call "gets" (to) = match &standard(Stdin).read(NO_LIMIT, Some(b'\n'))[..] {
        [] => 0,
        [line @ .., b'\n'] | line => text::store_string(to, line),
    };
    call "getline" (line, room, file) = get_delimited(line, room, b'\n', file);
    call "getdelim" (line, room, stop: u8, file) = get_delimited(line, room, stop, file);
    call "fread" (to, size, count, file) = read(to, size, count, file);
    call "__fread_chk" | "__fread_unlocked_chk" (to, _room, size, count, file) = read(to, size, count, file);

    call "fseek" | "fseeko" (file, distance: i64, whence: i32) = status(stream(file).seek(distance, whence));
    call "ftell" | "ftello" (file) = or(stream(file).tell(), FAILED);
    call "fgetpos" (file, to) = status(stream(file).tell().map(|offset| memory::write(to, [offset, 0])));
    call "fsetpos" (file, from) = status(stream(file).seek(memory::read(from), SEEK_SET));
    call "rewind" (file) -> () = {
        let stream = stream(file);
        _ = stream.seek(0, SEEK_SET);
        stream.clear_flags()
    };
}

/// Returns a descriptor, and its flags.
fn open(name: usize, mode: usize) -> Result<(i32, i32)> {
    require(name != 0, libc::EFAULT)?;
    let flags = streams::flags(mode)?;
    let descriptor = files::open(&files::named(name)?, flags, 0o666)?;
    if flags & (O_APPEND | O_WRONLY) == O_APPEND | O_WRONLY {
        _ = files::description(descriptor)?.seek(0, libc::SEEK_END);
    }
    Ok((descriptor, flags))
}

fn adopt(descriptor: i32, mode: usize) -> Result<usize> {
    let (flags, file) = (streams::flags(mode)?, files::description(descriptor)?);
    let access = flags & libc::O_ACCMODE;
    require(
        (access == O_WRONLY || file.can_read()) && (access == O_RDONLY || file.can_write()),
        EINVAL,
    )?;
    file.flags.set(file.flags.get() | flags & O_APPEND);
    Ok(streams::open(descriptor, flags))
}

fn reopen(name: usize, mode: usize, stream: &Stream) -> Result<()> {
    _ = stream.flush();
    let old = stream.descriptor.get();
    if name == 0 {
        return streams::flags(mode).map(|flags| stream.attach(old, flags));
    }
    let (mut new, flags) =
        open(name, mode).inspect_err(|_| _ = files::close(stream.descriptor.replace(-1)))?;
    if old >= 0 && old != new {
        files::duplicate(files::description(new)?, 0, Some(old))?;
        files::close(std::mem::replace(&mut new, old))?;
    }
    stream.attach(new, flags);
    Ok(())
}

fn open_memory(from: usize, len: usize, mode: usize) -> Result<usize> {
    if streams::flags(mode)? != O_RDONLY {
        hosted::refuse("calls `fmemopen` to write, which transom does not model");
    }
    Ok(streams::open(files::open_unnamed(&text::load(from, len))?, O_RDONLY))
}

fn buffer(file: usize, mode: i32) -> usize {
    let stream = stream(file);
    status(require([_IOFBF, _IOLBF, _IONBF].contains(&mode), EINVAL).and_then(|()| {
        stream.buffering.set(mode);
        stream.flush()
    }))
}

/// The locks of streams that the running thread has taken, as often as it has.
#[derive(Default)]
struct Locked(std::cell::RefCell<Vec<usize>>);

fn lock(file: usize, patience: Patience) -> bool {
    let (key, locked) = (streams::lock_of(file), me().state::<Locked>());
    let has_it = hosted::holds(key) || hosted::lock(key, false, patience);
    locked.0.borrow_mut().extend(has_it.then_some(key));
    has_it
}

fn unlock(file: usize) {
    let (key, locked) = (streams::lock_of(file), me().state::<Locked>());
    let Some(at) = locked.0.borrow().iter().position(|&held| held == key) else {
        hosted::fail(hosted::Misstep::ThreadMisuse("unlocks a stream that it has not locked"));
    };
    locked.0.borrow_mut().swap_remove(at);
    if !locked.0.borrow().contains(&key) {
        hosted::unlock(key);
    }
}

/// In the "C" locale, a wide character beyond ASCII is written as a question mark.
pub fn narrow<T: Unit>(units: &[T]) -> Vec<u8> {
    let byte =
        |&unit: &T| if T::BYTES == 1 || unit.ascii().is_ascii() { unit.into() as u8 } else { b'?' };
    units.iter().map(byte).collect()
}

fn put(stream: &Stream, unit: impl Unit) -> i32 {
    or(stream.write(&narrow(&[unit])).map(|()| unit.into() as i32), EOF)
}

fn put_string<T: Unit>(from: usize, file: usize) -> usize {
    let bytes = narrow(&text::string::<T>(from, NO_LIMIT));
    or(stream(file).write(&bytes).map(|()| 1), FAILED)
}

fn get(stream: &Stream) -> i32 {
    stream.read(1, None).first().map_or(EOF, |&byte| byte.into())
}

fn get_line<T: Unit>(to: usize, room: i32, file: usize) -> usize {
    let line = stream(file).read(room.saturating_sub(1).max(0) as usize, Some(b'\n'));
    if line.is_empty() && room != 1 {
        return 0;
    }
    text::store_string(to, &line.into_iter().map(T::from).collect::<Vec<_>>())
}

fn get_delimited(line_at: usize, room_at: usize, stop: u8, file: usize) -> usize {
    let line = stream(file).read(NO_LIMIT, Some(stop));
    let mut block: usize = memory::read(line_at);
    if block == 0 || memory::read::<usize>(room_at) <= line.len() {
        let room = (line.len() + 1).next_power_of_two().max(120);
        block = crate::checked::clib::allocation::realloc(block, room);
        memory::write(line_at, block);
        memory::write(room_at, room);
    }
    if line.is_empty() { FAILED } else { (text::store_string(block, &line), line.len()).1 }
}

fn read(to: usize, size: usize, count: usize, file: usize) -> usize {
    let bytes = stream(file).read(size.saturating_mul(count), None);
    text::store(to, &bytes);
    bytes.len() / size.max(1)
}
