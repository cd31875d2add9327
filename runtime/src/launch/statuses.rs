//! Makes the kernel keep the ranks' exit statuses.
//!
//! It discards a child's status if the parent ignores `SIGCHLD` or has set `SA_NOCLDWAIT`, and a
//! process inherits the first of those from whatever started it. The action belongs to the whole
//! process, so the first job to start changes it and the last to end puts it back.

use libc::{SA_NOCLDWAIT, SIG_DFL, SIG_IGN, SIGCHLD, sigaction};
use std::sync::{Mutex, PoisonError};

static JOBS: Mutex<Jobs> = Mutex::new(Jobs { running: 0, displaced: None });

struct Jobs {
    running: usize,
    /// The process's own action, if it discards statuses.
    displaced: Option<sigaction>,
}

/// Children can be waited for until this is dropped.
pub struct KeptStatuses(());

impl KeptStatuses {
    pub fn begin() -> KeptStatuses {
        let mut jobs = JOBS.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.running += 1;
        let own = exchange(None);
        if own.sa_sigaction == SIG_IGN || own.sa_flags & SA_NOCLDWAIT != 0 {
            let mut keeping = own;
            keeping.sa_flags &= !SA_NOCLDWAIT;
            if own.sa_sigaction == SIG_IGN {
                keeping.sa_sigaction = SIG_DFL;
            }
            jobs.displaced = Some(exchange(Some(&keeping)));
        }
        KeptStatuses(())
    }
}

impl Drop for KeptStatuses {
    fn drop(&mut self) {
        let mut jobs = JOBS.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.running -= 1;
        if jobs.running == 0
            && let Some(own) = jobs.displaced.take()
        {
            exchange(Some(&own));
        }
    }
}

/// Returns the action for `SIGCHLD`, and replaces it if there is a `new` one.
fn exchange(new: Option<&sigaction>) -> sigaction {
    // SAFETY: all zeroes are a valid `sigaction`.
    let mut old = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are valid or null, and the only handler that this module installs is
    // the process's own. With a valid signal, the call cannot fail.
    unsafe { sigaction(SIGCHLD, new.map_or(std::ptr::null(), std::ptr::from_ref), &mut old) };
    old
}
