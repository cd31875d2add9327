//! Copies to and from memory that is private to another rank's process.

use super::heap;
use crate::memory::{Blocks, Memory, Sink, Source, Span};
use crate::platform::Region;
use crate::{Error, Result};
use libc::{c_ulong, iovec, pid_t};
use rustix::process::{self, PTracer, Pid};
use smallvec::SmallVec;
use std::io;
use std::time::Duration;

/// How long a rank that finds its peer dead waits to be ended by the launcher. Failing at once
/// could make it look like the job's first failure.
const GRACE: Duration = Duration::from_secs(2);

/// `process_vm_readv` or `process_vm_writev`.
type Transfer =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// This rank's process. A private [`Region`]'s key is the id of its owner's.
pub struct Process {
    id: u64,
}

impl Process {
    /// Lets the other children of `launcher` reach this process's memory.
    pub fn open_to(launcher: Pid) -> Process {
        // Yama admits only ancestors unless told so. A kernel without Yama refuses the call.
        let _ = process::set_ptracer(PTracer::ProcessID(launcher));
        Process { id: std::process::id().into() }
    }

    pub fn expose(&self, memory: &Memory) -> Region {
        let bytes = memory.all().addresses();
        heap::region(bytes.clone()).unwrap_or(Region { key: self.id, address: bytes.start as u64 })
    }

    pub fn owns(&self, region: Region) -> bool {
        region.key == self.id
    }
}

/// # Safety
/// As for [`Platform::pull_blocks`](crate::platform::Platform::pull_blocks).
pub unsafe fn pull(from: Region, mut into: Sink<'_>, blocks: Blocks) -> Result<bool> {
    let local = into.addresses();
    assert!(blocks.reach(blocks.into).is_some_and(|reach| reach <= local.len()));
    let ends = [(local.start, blocks.into), (from.address as usize, blocks.from)];
    // SAFETY: the sink is writable, and the caller vouches for the region.
    unsafe { transfer(libc::process_vm_readv, from.key, pieces(ends, blocks)) }
}

/// # Safety
/// As for [`Platform::push_blocks`](crate::platform::Platform::push_blocks).
pub unsafe fn push(from: Source<'_>, into: Region, blocks: Blocks) -> Result<bool> {
    assert!(blocks.reach(blocks.from).is_some_and(|reach| reach <= from.size()));
    let ends = [(from.addresses().start, blocks.from), (into.address as usize, blocks.into)];
    // SAFETY: the source is only read, and the caller vouches for the region.
    unsafe { transfer(libc::process_vm_writev, into.key, pieces(ends, blocks)) }
}

/// # Safety
/// As for [`Platform::move_all`](crate::platform::Platform::move_all).
pub unsafe fn move_all(copies: &[(Span<'_>, Region)], writes: bool) -> Result<bool> {
    let Some((_, Region { key, .. })) = copies.first() else { return Ok(true) };
    let call = if writes { libc::process_vm_writev } else { libc::process_vm_readv };
    let piece = |(here, there): &(Span<'_>, Region)| {
        ([here.addresses().start, there.address as usize], here.len())
    };
    // SAFETY: no reference points into a span, and the caller vouches for the regions.
    unsafe { transfer(call, *key, copies.iter().map(piece)) }
}

/// A local and a remote address, and a length.
type Piece = ([usize; 2], usize);

/// `ends` are the local and the remote one, each an address and a stride.
fn pieces(ends: [(usize, usize); 2], blocks: Blocks) -> impl Iterator<Item = Piece> + Clone {
    let piece = move |index| (ends.map(|(start, stride)| start + index * stride), blocks.len);
    (0..blocks.count).map(piece)
}

/// # Safety
/// The end that `call` writes must be memory that no Rust reference assumes unchanged.
unsafe fn transfer(
    call: Transfer,
    owner: u64,
    mut pieces: impl Iterator<Item = Piece> + Clone,
) -> Result<bool> {
    // One call moves at most 2 GiB, in so many pieces.
    const VECTORS: usize = libc::UIO_MAXIOV as usize;
    // The bytes of the first piece that have been moved.
    let mut done = 0;
    loop {
        let [here, there] = [0, 1].map(|end| {
            let vector = |(index, (addresses, len)): (usize, Piece)| {
                let skipped = if index == 0 { done } else { 0 };
                iovec { iov_base: (addresses[end] + skipped) as *mut _, iov_len: len - skipped }
            };
            pieces.clone().take(VECTORS).enumerate().map(vector).collect::<SmallVec<[_; 16]>>()
        });
        if here.is_empty() {
            return Ok(true);
        }
        let count = here.len() as c_ulong;
        // SAFETY: each vector has the elements that are claimed. The rest is the caller's.
        let moved = unsafe { call(owner as pid_t, here.as_ptr(), count, there.as_ptr(), count, 0) };
        if moved < 0 {
            let cause = io::Error::last_os_error();
            // A container's seccomp profile, or `kernel.yama.ptrace_scope` above 1, gives these.
            let forbidden =
                matches!(cause.raw_os_error(), Some(libc::EPERM | libc::EACCES | libc::ENOSYS));
            return if forbidden { Ok(false) } else { Err(explain(cause)) };
        }
        done += moved as usize;
        while let Some((_, len)) = pieces.clone().next().filter(|&(_, len)| len <= done) {
            done -= len;
            pieces.next();
        }
    }
}

#[cold]
fn explain(cause: io::Error) -> Error {
    let hint = match cause.raw_os_error() {
        Some(libc::ESRCH) => {
            std::thread::sleep(GRACE);
            "; that rank has ended"
        }
        _ => "",
    };
    Error::system("reach another rank's memory", format_args!("{cause}{hint}"))
}
