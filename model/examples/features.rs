//! `features check|runtime|run NAME SIZE`: one feature at a time, for `bench/wide.py`.

use transom_model::{Level, Program, Settings, explore};
use transom_runtime::{Assert, Backend, Comm, LockType, Op, Result, Tag, launch};

fn feature<B: Backend>(comm: &Comm<B>, name: &str, size: usize) -> Result<()> {
    let slots = if name.starts_with("long") { 100 } else { 2 } * size + 2;
    let (window, buffer) = (comm.allocate::<u64>(slots)?, comm.buffer::<u64>(slots)?);
    let other = comm.rank().next(2);
    let each = |body: &dyn Fn(usize) -> Result<()>| (0..size).try_for_each(body);
    let put = |slot| window.put(1, other, slot);
    let locked = |body: &dyn Fn() -> Result<()>| {
        window.lock_all(Assert::NONE)?;
        body()?;
        window.unlock_all()
    };
    let each_locked = |body: &dyn Fn(usize) -> Result<()>| locked(&|| each(body));
    match name {
        "scattered_puts" => each_locked(&|i| put(2 * (i * 7919 % size))),
        "gets" => each_locked(&|i| window.get(buffer.at(i)?, other, i)),
        "flushes" => each_locked(&|_| put(0).and_then(|()| window.flush(other))),
        "accumulates" => each_locked(&|_| window.accumulate(1, other, 0, Op::Sum)),
        "fetches" => each_locked(&|i| {
            window.fetch_and_op(1, buffer.at(0)?, other, 0, Op::Sum)?;
            window.flush(other)?;
            buffer.load(0).map(|drawn| assert_eq!(drawn, i as u64))
        }),
        "long_put" => locked(&|| window.put(&buffer, other, 0)),
        "long_accumulate" => locked(&|| window.accumulate(&buffer, other, 0, Op::Sum)),
        "threads" => locked(&|| comm.parallel(size, put)),
        "teams" => each_locked(&|_| comm.parallel(2, put).and_then(|()| window.flush(other))),
        "fences" => each(&|_| {
            window.fence(Assert::NONE)?;
            put(0)?;
            window.fence(Assert::NONE)
        }),
        "exposures" => each(&|_| {
            window.post(&[other], Assert::NONE)?;
            window.start(&[other], Assert::NONE)?;
            put(0)?;
            window.complete()?;
            window.wait()
        }),
        "locks" => each(&|_| {
            window.lock(other, LockType::Exclusive, Assert::NONE)?;
            put(0)?;
            window.unlock(other)
        }),
        "queued_messages" => each(&|_| match other.0 {
            1 => comm.send::<u64>(1, other, Tag(0)),
            _ => comm.receive(&buffer, Some(other), None).map(drop),
        }),
        "barriers" => each(&|_| comm.barrier()),
        "brief_windows" => each(&|_| comm.allocate::<u64>(1)?.free()),
        _ => panic!("there is no feature `{name}`"),
    }?;
    window.free()
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let [way, name, size] = words.try_into().expect("a way, a name and a size");
    let size = size.parse().expect("a number");
    if way == "run" {
        return launch(2, |comm| feature(comm, &name, size)).unwrap();
    }
    let level = if way == "runtime" { Level::Runtime } else { Level::Program };
    let program = Program::new(2, move |comm| feature(comm, &name, size));
    explore(&program, &Settings { level, ..Settings::default() }).assert_verified();
}
