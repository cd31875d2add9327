//! A histogram that is spread over four processes, and that any of their threads adds to.
//!
//! Run it with `cargo run -p transom-runtime --example histogram`.

use std::process::ExitCode;
use transom_runtime::{Assert, Backend, Comm, Op, Result};

const THREADS: usize = 2;
const SAMPLES_PER_THREAD: usize = 10_000;
const BINS_PER_RANK: usize = 3;

/// Counts the squares by their remainder. Being generic, it can be model checked as it is.
fn histogram<B: Backend>(comm: &Comm<B>) -> Result<()> {
    let window = comm.allocate::<u64>(BINS_PER_RANK)?;
    let bins = comm.size() * BINS_PER_RANK;

    window.lock_all(Assert::NONE)?;
    comm.parallel(THREADS, |thread| {
        let first = (comm.rank().0 * THREADS + thread) * SAMPLES_PER_THREAD;
        (first..first + SAMPLES_PER_THREAD).try_for_each(|sample| {
            let bin = sample * sample % bins;
            window.accumulate(1, bin / BINS_PER_RANK, bin % BINS_PER_RANK, Op::Sum)
        })
    })?;
    window.unlock_all()?;

    // The unlock completed this rank's accumulates. The barrier waits for everyone else's.
    comm.barrier()?;
    println!("{} counted {:?}", comm.rank(), window.local().all().to_vec());
    window.free()
}

fn main() -> ExitCode {
    let Err(error) = transom_runtime::launch(4, histogram) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    error.exit_code().into()
}
