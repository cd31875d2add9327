//! Spreads a job's ranks over the processors, and binds none of them.
//!
//! Linux often starts two ranks on one processor. If they then yield to each other, both look busy
//! and warm, and it leaves them there for a long time while another processor idles.

use crate::Rank;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// Moves this thread to its rank's turn among the processors that it may use. Each `launcher`
/// begins the turns elsewhere. A failure only leaves the thread where it is.
pub fn spread(rank: Rank, launcher: Pid) {
    let Ok(allowed) = sched_getaffinity(None) else { return };
    let turn =
        (launcher.as_raw_nonzero().get() as usize + rank.0) % allowed.count().max(1) as usize;
    if let Some(processor) = (0..CpuSet::MAX_CPU).filter(|&one| allowed.is_set(one)).nth(turn) {
        let mut only = CpuSet::new();
        only.set(processor);
        let _ = sched_setaffinity(None, &only).and_then(|()| sched_setaffinity(None, &allowed));
    }
}

/// What to add to the environment of each of so many `ranks`. OpenMP's idle threads spin for
/// milliseconds unless their own process outnumbers the processors, and cannot see the other ranks.
pub fn openmp_policy(ranks: usize) -> Option<(&'static str, &'static str)> {
    const POLICY: &str = "OMP_WAIT_POLICY";
    let processors = std::thread::available_parallelism().ok()?.get();
    let sizes = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
    let team = sizes.split(',').next()?.trim().parse().unwrap_or(processors);
    let is_crowded = ranks.saturating_mul(team) > processors;
    (is_crowded && std::env::var_os(POLICY).is_none()).then_some((POLICY, "passive"))
}
