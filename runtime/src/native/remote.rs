//! Copies to and from memory that is private to another rank's process.

use crate::memory::{Memory, Sink, Source};
use crate::platform::Region;
use crate::{Error, Result};
use libc::{c_ulong, iovec, pid_t};
use rustix::process::{self, PTracer, Pid};
use std::io;
use std::ops::Range;
use std::time::Duration;

/// How long a rank that finds its peer dead waits to be ended by the launcher. Failing at once
/// could make it look like the job's first failure.
const GRACE: Duration = Duration::from_secs(2);

/// `process_vm_readv` or `process_vm_writev`.
type Transfer =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// This rank's process. A [`Region`]'s key is the id of its owner's.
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
        Region { key: self.id, address: memory.all().addresses().start as u64 }
    }

    /// # Safety
    /// As for [`Platform::pull`](crate::platform::Platform::pull).
    #[inline]
    pub unsafe fn pull(&self, from: Region, mut into: Sink<'_>) -> Result<()> {
        let local = into.addresses();
        // SAFETY: the sink is writable, and the caller vouches for the region.
        unsafe {
            if from.key != self.id {
                return transfer(libc::process_vm_readv, local, from);
            }
            std::ptr::copy(from.address as *const u8, local.start as *mut u8, local.len());
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Platform::push`](crate::platform::Platform::push).
    #[inline]
    pub unsafe fn push(&self, from: Source<'_>, into: Region) -> Result<()> {
        let local = from.addresses();
        // SAFETY: the source is only read, and the caller vouches for the region.
        unsafe {
            if into.key != self.id {
                return transfer(libc::process_vm_writev, local, into);
            }
            std::ptr::copy(local.start as *const u8, into.address as *mut u8, local.len());
        }
        Ok(())
    }
}

/// # Safety
/// The end that `call` writes must be memory that no Rust reference assumes unchanged.
unsafe fn transfer(call: Transfer, mut local: Range<usize>, mut remote: Region) -> Result<()> {
    // One call moves at most 2 GiB.
    while !local.is_empty() {
        let here = iovec { iov_base: local.start as *mut _, iov_len: local.len() };
        let there = iovec { iov_base: remote.address as *mut _, iov_len: local.len() };
        // SAFETY: each vector has the one element that is claimed. The rest is the caller's.
        let moved = unsafe { call(remote.key as pid_t, &here, 1, &there, 1, 0) };
        let moved = usize::try_from(moved).map_err(|_| explain(io::Error::last_os_error()))?;
        local.start += moved;
        remote = remote.offset(moved);
    }
    Ok(())
}

#[cold]
fn explain(cause: io::Error) -> Error {
    let hint = match cause.raw_os_error() {
        Some(libc::EPERM | libc::EACCES | libc::ENOSYS) => {
            "; created and dynamic windows need process_vm_readv and process_vm_writev, which a \
             container's seccomp profile or kernel.yama.ptrace_scope above 1 may forbid; allocated \
             windows need neither"
        }
        Some(libc::ESRCH) => {
            std::thread::sleep(GRACE);
            "; that rank has ended"
        }
        _ => "",
    };
    Error::system("reach another rank's memory", format_args!("{cause}{hint}"))
}
