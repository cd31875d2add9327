//! Rust programs under the checker, as a user's own tests would have them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use transom_model::{
    Blame, Engine, Kind, Level, Program, Report, Settings, Verdict, check, explore, replay,
};
use transom_runtime::{Assert, Backend, Comm, LockType, Op, Rank, Result, Tag, Transport};

/// The text of each line that the first finding blames.
fn lines(report: &Report) -> Vec<&'static str> {
    let json = report.json();
    let locations = json["findings"][0]["locations"].as_array().expect("a finding").iter();
    let line = |at: &serde_json::Value| {
        assert_eq!(at["file"], file!());
        include_str!("closures.rs")
            .lines()
            .nth(at["line"].as_u64().unwrap() as usize - 1)
            .unwrap()
            .trim()
    };
    locations.filter(|at| at["primary"] == true).map(line).collect()
}

#[track_caller]
fn only(report: &Report, kind: Kind) -> Vec<&'static str> {
    let kinds: Vec<_> = report.findings.iter().map(|finding| finding.diagnostic.kind).collect();
    assert_eq!(kinds, [kind], "{report}");
    lines(report)
}

fn unflushed<B: Backend>(comm: &Comm<B>) -> Result<()> {
    let window = comm.allocate::<u32>(1)?;
    window.lock_all(Assert::NONE)?;
    window.put(1, comm.rank().next(comm.size()), 0)?;
    comm.barrier()?;
    window.local().load(0)?;
    window.unlock_all()?;
    window.free()
}

#[test]
fn a_race_names_both_rust_lines_and_replays() {
    let program = Program::new(2, unflushed);
    let report = explore(&program, &Settings::default());
    let expected =
        ["window.put(1, comm.rank().next(comm.size()), 0)?;", "window.local().load(0)?;"];
    assert_eq!(only(&report, Kind::Race), expected);
    assert!(report.to_string().contains("orders the ranks, but does not complete (1)"), "{report}");

    let replayed = replay(&program, &report.findings[0].schedule.to_string().parse().unwrap());
    assert_eq!(replayed.findings[0].diagnostic, report.findings[0].diagnostic);
    assert!(replayed.trace.iter().any(|step| step.text.starts_with("put ")));
    assert_eq!(
        replay(&Program::new(2, |comm| comm.barrier()), &report.findings[0].schedule).verdict,
        Verdict::Refused
    );
}

#[test]
fn a_panic_on_one_schedule_is_a_finding_at_its_line() {
    let report = check(3, |comm| {
        if comm.rank() != Rank(0) {
            return comm.send(comm.rank().0 as u8, 0, Tag(0));
        }
        let inbox = comm.buffer::<u8>(1)?;
        let first = comm.receive(&inbox, None, None)?.source;
        comm.receive(&inbox, None, None)?;
        assert_eq!(first, Rank(1));
        Ok(())
    });
    assert_eq!(only(&report, Kind::Assertion), ["assert_eq!(first, Rank(1));"]);
}

#[test]
fn a_panic_in_a_team_leaves_no_false_deadlock() {
    let report = check(2, |comm| {
        let total = comm.mutex(0);
        comm.parallel(3, |thread| {
            total.with(|total| *total += [1, 2][thread]);
            Ok(())
        })?;
        comm.barrier()
    });
    assert_eq!(only(&report, Kind::Crash), ["total.with(|total| *total += [1, 2][thread]);"]);
}

#[test]
fn a_deadlock_names_each_blocked_call() {
    let report = check(2, |comm| {
        let other = comm.rank().next(2);
        comm.send(1u8, other, Tag(0))?;
        comm.receive(&comm.buffer::<u8>(1)?, Some(other), None).map(drop)
    });
    assert_eq!(only(&report, Kind::Deadlock), ["comm.send(1u8, other, Tag(0))?;"; 2]);
    assert_eq!(report.findings[0].diagnostic.blame, Blame::Program);
}

#[test]
fn misuse_is_a_finding_even_if_the_error_is_ignored() {
    let report = check(1, |comm| {
        let window = comm.allocate::<u8>(1)?;
        let _ = window.put(1, 0, 0);
        window.free()
    });
    assert_eq!(only(&report, Kind::Epoch), ["let _ = window.put(1, 0, 0);"]);
}

#[test]
fn a_window_may_be_dropped_but_not_with_an_epoch_open() {
    check(2, |comm| comm.allocate::<u8>(1).map(drop)).assert_verified();
    let report = check(2, |comm| comm.allocate::<u8>(1)?.lock_all(Assert::NONE));
    assert_eq!(report.findings[0].diagnostic.rule, "epoch-left-open");
}

#[test]
fn a_buffer_dropped_too_early_is_reported() {
    let report = check(1, |comm| {
        let window = comm.allocate::<u8>(1)?;
        window.lock_all(Assert::NONE)?;
        window.get(&comm.buffer(1)?, 0, 0)?;
        window.unlock_all()?;
        window.free()
    });
    assert_eq!(only(&report, Kind::Lifetime)[0], "window.get(&comm.buffer(1)?, 0, 0)?;");
}

/// Rank 0 raises a flag if `raised`, and rank 1 waits for it in the way that `wait` does.
fn flag<B: Backend>(
    comm: &Comm<B>,
    raised: bool,
    wait: impl Fn(&(dyn Fn() -> Result<bool> + Sync)) -> Result<()>,
) -> Result<()> {
    let (window, seen) = (comm.allocate::<u64>(1)?, comm.buffer(1)?);
    window.lock_all(Assert::NONE)?;
    if comm.rank() == Rank(1) {
        wait(&|| {
            window.fetch_and_op(0, &seen, 1, 0, Op::NoOp)?;
            window.flush(1)?;
            Ok(seen.load(0)? == 1)
        })?;
    } else if raised {
        window.accumulate(1, 1, 0, Op::Replace)?;
    }
    window.unlock_all()?;
    window.free()
}

#[test]
fn poll_until_is_verified_or_proven_endless() {
    check(2, |comm| flag(comm, true, |ready| comm.poll_until(ready))).assert_verified();
    only(&check(2, |comm| flag(comm, false, |ready| comm.poll_until(ready))), Kind::Livelock);
}

#[test]
fn a_plain_polling_loop_is_bounded_and_a_finite_one_verified() {
    let plain = check(2, |comm| {
        flag(comm, true, |ready| {
            while !ready()? {}
            Ok(())
        })
    });
    assert_eq!(plain.verdict, Verdict::Bounded, "{plain}");
    assert!(plain.reasons[0].contains("closures.rs"), "{plain}");
    check(2, |comm| flag(comm, true, |ready| (0..6).try_for_each(|_| ready().map(drop))))
        .assert_verified();
}

#[test]
fn a_loop_that_never_ends_is_inconclusive() {
    let program = Program::new(2, |comm| {
        loop {
            comm.barrier()?;
        }
    });
    let by_steps = explore(&program, &Settings { step_limit: 1000, ..Settings::default() });
    assert!(
        by_steps.verdict == Verdict::Inconclusive && by_steps.reasons[0].contains("1000 steps"),
        "{by_steps}"
    );
    let by_time =
        explore(&program, &Settings { time_limit: Duration::ZERO, ..Settings::default() });
    assert_eq!(by_time.verdict, Verdict::Inconclusive);
}

fn increment<B: Backend>(comm: &Comm<B>) -> Result<()> {
    let (window, value) = (comm.allocate::<u16>(1)?, comm.buffer(1)?);
    window.lock(0, LockType::Exclusive, Assert::NONE)?;
    window.get(&value, 0, 0)?;
    window.flush(0)?;
    window.put(value.load(0)? + 1, 0, 0)?;
    window.unlock(0)?;
    comm.barrier()?;
    assert!(comm.rank() != Rank(0) || window.local().load(0)? == comm.size() as u16);
    window.free()
}

#[test]
fn one_function_serves_every_level_and_transport() {
    for transport in [Transport::Shm, Transport::Ib] {
        let settings = Settings { level: Level::Runtime, transport, ..Settings::default() };
        explore(&Program::new(3, increment), &settings).assert_verified();
        let weak =
            explore(&Program::new(2, increment), &Settings { engine: Engine::Loom, ..settings });
        assert_eq!(weak.verdict, Verdict::Bounded, "{weak}");
    }
}

#[test]
fn each_order_of_a_lock_is_one_outcome() {
    let report =
        explore(&Program::new(4, increment), &Settings { outcomes: true, ..Settings::default() });
    assert_eq!((report.verdict, report.outcomes.len()), (Verdict::Verified, 24));
}

#[test]
fn loom_refuses_more_threads_than_it_has() {
    let report = explore(
        &Program::new(6, increment),
        &Settings { engine: Engine::Loom, ..Settings::default() },
    );
    assert!(
        report.verdict == Verdict::Refused && report.reasons[0].contains("at most 5 threads"),
        "{report}"
    );
}

#[test]
fn a_program_that_does_not_repeat_itself_is_refused() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let report = check(1, |comm| {
        let (mutex, threads) =
            (comm.mutex(()), if RUNS.fetch_add(1, Ordering::SeqCst) == 0 { 3 } else { 1 });
        comm.parallel(threads, |_| {
            mutex.with(|()| ());
            Ok(())
        })
    });
    assert_eq!(report.verdict, Verdict::Refused, "{report}");
}

#[test]
fn a_thread_of_the_programs_own_is_never_verified() {
    let report =
        check(1, |comm| std::thread::scope(|scope| scope.spawn(|| comm.barrier()).join().unwrap()));
    assert_eq!(report.verdict, Verdict::Failed, "{report}");
}

#[test]
fn the_runtime_never_pairs_a_free_with_a_fence() {
    let program = Program::new(2, |comm| {
        let window = comm.allocate::<u8>(1)?;
        if comm.rank() == Rank(0) { window.free() } else { window.fence(Assert::NONE) }?;
        panic!("a call has returned")
    });
    // With `outcomes` the runtime level runs although the program is wrong.
    let report = explore(
        &program,
        &Settings { level: Level::Runtime, outcomes: true, ..Settings::default() },
    );
    let found = report.findings.iter().filter(|finding| finding.schedule.level() == Level::Runtime);
    assert_eq!(found.map(|finding| finding.diagnostic.kind).collect::<Vec<_>>(), [Kind::Deadlock]);
}
