//! One function, checked on every schedule and run in real processes, from ordinary tests.
//!
//! `cargo test -p transom-model --example work_queue` runs the tests, and
//! `cargo run -p transom-model --example work_queue` shows what a forgotten flush looks like.

use transom_runtime::{Assert, Backend, Comm, Op, Result};

const TASKS: u64 = 3;

/// The ranks draw tasks from a counter on rank 0, and put each result beside it.
fn work_queue<B: Backend>(comm: &Comm<B>, flush_results: bool) -> Result<()> {
    let window = comm.named("queue").allocate::<u64>(1 + TASKS as usize)?;
    let drawn = comm.named("drawn").buffer(1)?;

    window.lock_all(Assert::NONE)?;
    window.fetch_and_op(1, &drawn, 0, 0, Op::Sum)?;
    window.flush(0)?;
    while let task @ 0..TASKS = drawn.load(0)? {
        window.put(task * task, 0, 1 + task as usize)?;
        window.fetch_and_op(1, &drawn, 0, 0, Op::Sum)?;
        if flush_results { window.flush(0) } else { window.flush_local(0) }?;
    }
    comm.barrier()?;
    if comm.rank().0 == 0 {
        window.sync()?;
        assert_eq!(window.local().slice(1..1 + TASKS as usize)?.to_vec(), [0, 1, 4]);
    }
    window.unlock_all()?;
    window.free()
}

fn main() {
    print!("{}", transom_model::check(2, |comm| work_queue(comm, false)));
}

#[test]
fn is_right_on_every_schedule() {
    transom_model::check(3, |comm| work_queue(comm, true)).assert_verified();
}

#[test]
fn runs_in_real_processes() {
    transom_runtime::launch_test(3, |comm| work_queue(comm, true)).unwrap();
}
