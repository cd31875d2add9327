//! Each way to a program's own memory, and the gates in front of it.

use crate::windows::one;
use crate::{contents, memory};
use transom_model::{Engine, Level, Model, Program, Route, Settings, Verdict, check, explore};
use transom_runtime::backend::Action;
use transom_runtime::memory::{Blocks, Source};
use transom_runtime::{Assert, Backend, Comm, Hints, Op, Piece, Rank, RawMemory, Result};

const NONE: Assert = Assert::NONE;
const ROUTES: [Route; 4] = [Route::Kernel, Route::Relay, Route::Service, Route::Mapped];

type Body = fn(&Comm<Model>) -> Result<()>;

pub fn on(route: Route, engine: Engine, ranks: usize, body: Body, expected: Verdict) {
    let settings =
        Settings { level: Level::Runtime, route, engine, runs: 150, ..Settings::default() };
    let report = explore(&Program::new(ranks, body), &settings);
    assert_eq!(report.verdict, expected, "{route:?}: {report}");
}

pub fn sample(ranks: usize, body: Body) {
    ROUTES.into_iter().for_each(|route| on(route, Engine::Random, ranks, body, Verdict::Bounded));
}

#[test]
fn an_errand_is_done_once_whoever_takes_it() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (own, old) = (comm.buffer::<u64>(1)?, comm.buffer(1)?);
        let window = comm.create(&own)?;
        if comm.rank() == Rank(0) {
            window.lock_all(NONE)?;
            window.accumulate(5, 1, 0, Op::Sum)?;
            window.fetch_and_op(1, &old, 1, 0, Op::Sum)?;
            window.unlock_all()?;
            assert_eq!(old.load(0)?, 5);
        }
        window.free()?;
        assert_eq!(own.load(0)?, 6 * comm.rank().0 as u64);
        Ok(())
    }
    ROUTES.into_iter().for_each(|route| on(route, Engine::Dpor, 2, program, Verdict::Verified));
}

#[test]
fn single_elements_stay_atomic_beside_whole_arrays() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let window = comm.allocate::<u32>(3)?;
        window.lock_all(NONE)?;
        if comm.rank() == Rank(0) {
            window.accumulate(&[1, 1, 1], 0, 0, Op::Sum)?;
        } else {
            (0..3).try_for_each(|_| window.accumulate(10, 0, 2, Op::Sum))?;
        }
        window.unlock_all()?;
        comm.barrier()?;
        assert!(comm.rank() != Rank(0) || window.local().all().to_vec() == [1, 1, 31]);
        window.free()
    }
    // On this route the gate opens again after two single elements.
    on(Route::Mapped, Engine::Dpor, 2, program, Verdict::Verified);
    on(Route::Mapped, Engine::Loom, 2, program, Verdict::Bounded);
}

#[test]
fn threads_and_ranks_share_batches_and_trays() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (window, own) = (comm.create_dynamic::<u64>()?, comm.buffer(16)?);
        let start = comm.allgather(window.attach(&own)?.0 as u64)?[0] as usize;
        window.lock_all(NONE)?;
        if comm.rank() == Rank(0) {
            // The directory changes while the others look things up in it.
            let other = comm.buffer(1)?;
            window.detach(window.attach(&other)?)?;
        } else {
            comm.parallel(2, |thread| {
                let (slot, back) = (start + 6 * comm.rank().0 + 2 * thread, comm.buffer(2)?);
                window.put(7, 0, slot).and(window.put(8, 0, slot + 1))?;
                window.accumulate(1, 0, start, Op::Sum)?;
                window.accumulate(&[1; 6], 0, start, Op::Sum)?;
                window.flush(0)?;
                window.get(back.at(0)?, 0, slot).and(window.get(back.at(1)?, 0, slot + 1))?;
                window.flush_local(0)?;
                assert_eq!(back.all().to_vec(), [7, 8]);
                Ok(())
            })?;
        }
        window.unlock_all()?;
        comm.barrier()?;
        assert!(comm.rank() != Rank(0) || own.slice(0..7)?.to_vec() == [8, 4, 4, 4, 4, 4, 7]);
        window.free()
    }
    sample(3, program);
}

#[test]
fn blocks_go_and_come_back_as_one_operation() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (own, back) = (memory(comm, &[0; 79])?, memory(comm, &[0; 60])?);
        let window = comm.raw_window(RawMemory::Created(own.clone()), 1, Hints::default())?;
        let (data, other): (Vec<u8>, _) = ((1..=60).collect(), comm.rank().next(2));
        let blocks = Blocks { count: 20, len: 3, from: 3, into: 4 };
        let put = Piece { offset: 0, action: Action::Put(Source::Bytes(&data)) };
        window.fence(NONE)?;
        window.issue_strided("put", other, 0, put, blocks)?;
        window.fence(NONE)?;
        assert_eq!(contents(comm, &own), data.chunks(3).collect::<Vec<_>>().join(&0));
        let get = Piece { offset: 0, action: Action::Get(back.all()) };
        window.issue_strided("get", other, 0, get, Blocks { from: 4, into: 3, ..blocks })?;
        window.fence(NONE)?;
        assert_eq!(contents(comm, &back), data);
        window.free()
    }
    crate::valid!(2, program).assert_verified();
    sample(2, program);
}

fn across_regions<B: Backend>(comm: &Comm<B>, second: usize) -> Result<()> {
    let own = memory(comm, &[0; 8])?;
    let window = comm.raw_window(RawMemory::Dynamic, 1, Hints::default())?;
    window.attach_memory(own.span(0, 3).retain())?;
    window.attach_memory(own.span(second, 8 - second).retain())?;
    let other = comm.rank().next(2);
    let start = comm.allgather(own.all().addresses().start as u64)?[other.0] as isize;
    window.fence(NONE)?;
    window.issue("put", other, start + 1, one(Action::Put(Source::Bytes(&[1, 2, 3, 4]))))?;
    window.fence(NONE)?;
    assert_eq!(contents(comm, &own), [0, 1, 2, 3, 4, 0, 0, 0]);
    window.free()
}

#[test]
fn an_operation_may_span_regions_that_touch() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        across_regions(comm, 3)
    }
    crate::valid!(2, program).assert_verified();
    sample(2, program);
    let gap = check(2, |comm| across_regions(comm, 4));
    assert_eq!(gap.findings[0].diagnostic.rule, "not-attached", "{gap}");
}
