//! Windows of bytes.

use crate::{contents, findings, memory, valid};
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Memory, Sink, Source};
use transom_runtime::{
    AccumulateOrdering, Assert, Backend, Comm, Datatype, Error, Hints, LockType,
};
use transom_runtime::{Op, Piece, Rank, RawMemory, Result, launch_test};

const NONE: Assert = Assert::NONE;

pub fn one(action: Action<'_>) -> std::iter::Once<Piece<'_>> {
    std::iter::once(Piece { offset: 0, action })
}

fn update<'a>(
    datatype: Datatype,
    op: Op,
    operand: &'a [u8],
    result: Option<&'a Memory>,
) -> Action<'a> {
    let (operand, result) =
        ((op != Op::NoOp).then_some(Source::Bytes(operand)), result.map(Memory::all));
    Action::Accumulate(Accumulate {
        datatype,
        update: Update::Op(op),
        operand,
        compare: None,
        result,
    })
}

#[test]
fn every_flavour_takes_pieces_on_a_part_of_the_job() {
    fn program<B: Backend>(world: &Comm<B>) -> Result<()> {
        let Some(comm) = world.derive(Some(&[Rank(2), Rank(0)]))? else { return Ok(()) };
        let (me, other) = (comm.rank(), comm.rank().next(2));
        for flavour in 0..4 {
            let own = memory(&comm, &[0; 6])?;
            let brought = match flavour {
                0 => RawMemory::Allocated(6),
                1 => RawMemory::Shared(6),
                2 => RawMemory::Created(own.clone()),
                _ => RawMemory::Dynamic,
            };
            let window = comm.raw_window(
                brought,
                if flavour == 3 { 1 } else { 1 + me.0 },
                Hints::default(),
            )?;
            let (mut part, mut two) =
                (window.part(me)?.memory.unwrap(), 2 / window.part(other)?.unit);
            if flavour == 3 {
                let address = own.all().addresses().start;
                window.attach_memory(own.span(1, 2).retain())?;
                window.detach_memory(address + 1)?;
                window.attach_memory(own.clone())?;
                (part, two) = (own, comm.allgather(address as u64)?[other.0] as usize + 2);
            }
            let pieces = [(-2, &[7u8][..]), (1, &[]), (2, &[8, 9])];
            let pieces = pieces
                .map(|(offset, bytes)| Piece { offset, action: Action::Put(Source::Bytes(bytes)) });
            window.post(&[other], NONE).and(window.start(&[other], NONE))?;
            window.issue("put", other, two as isize, pieces.into_iter())?;
            window.complete().and(window.wait())?;
            assert_eq!(contents(&comm, &part), [7, 0, 0, 0, 8, 9]);
            comm.barrier()?;

            let result = memory(&comm, &[0; 4])?;
            window.lock(other, LockType::Exclusive, NONE)?;
            let request = window.start_request(
                "rget",
                other,
                two as isize,
                one(Action::Get(result.all())),
            )?;
            comm.wait(&request)?;
            assert_eq!(contents(&comm, &result), [0, 0, 8, 9]);
            window.unlock(other)?;
            window.close()?;
        }
        Ok(())
    }
    assert_eq!(valid!(3, program).executions, 1);
}

#[test]
fn pairs_accumulate_and_keep_their_padding() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let pair = |value: f64, index: u8, padding| {
            [&value.to_le_bytes()[..], &[index, 0, 0, 0], &[padding; 4]].concat()
        };
        // The last pair has no padding.
        let pairs = |index, padding| {
            [pair(1.5, index, padding), pair(index.into(), index, padding)].concat()[..28].to_vec()
        };
        let (own, old) = (memory(comm, &pairs(1, 77))?, memory(comm, &[55; 28])?);
        let window = comm.raw_window(RawMemory::Created(own.clone()), 1, Hints::default())?;
        window.fence(NONE)?;
        if comm.rank() == Rank(1) {
            window.issue(
                "acc",
                Rank(0),
                0,
                one(update(Datatype::F64Int, Op::MaxLoc, &pairs(2, 0), Some(&old))),
            )?;
        }
        window.fence(NONE)?;
        match comm.rank() {
            Rank(0) => {
                assert_eq!(contents(comm, &own), [pair(1.5, 1, 77), pair(2.0, 2, 0)].concat()[..28])
            }
            _ => assert_eq!(contents(comm, &old), pairs(1, 55)),
        }
        window.close()
    }
    drop(valid!(2, program));
}

#[test]
fn a_refused_call_issues_nothing_and_leaves_the_window_usable() {
    launch_test(1, |comm| {
        let window = comm.raw_window(RawMemory::Allocated(2), 1, Hints::default())?;
        let put = |offset| Piece { offset, action: Action::Put(Source::Bytes(&[1])) };
        let rule = |displacement, offset| {
            window
                .issue("put", Rank(0), displacement, [put(1), put(offset)].into_iter())
                .unwrap_err()
                .rule()
        };
        window.fence(NONE)?;
        assert_eq!(
            [rule(0, 2), rule(0, -1), rule(-1, 1)],
            ["outside-window", "bytes-before-window", "before-window"]
        );
        let request = window.start_request("rput", Rank(0), 0, [put(0)].into_iter());
        assert_eq!(request.err(), Some(Error::RequestOutsideLock { call: "rput" }));
        window.lock_all(NONE)?;
        assert_eq!(window.close().unwrap_err().rule(), "epoch-left-open");
        assert_eq!(comm.finalize().unwrap_err().rule(), "epoch-left-open");
        window.unlock_all()?;
        assert_eq!(window.local().all().to_vec(), [0, 0]);
        window.close()?;
        assert!(window.close().is_err() && window.lock_all(NONE).is_err());
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_request_completes_its_own_operation_at_the_origin() {
    let program = |step: u8| {
        move |world: &Comm<_>| {
            let Some(comm) = world.derive(Some(&[Rank(2), Rank(1)]))? else { return Ok(()) };
            let (window, outbox) = (
                comm.raw_window(RawMemory::Allocated(2), 1, Hints::default())?,
                memory(&comm, &[1, 2])?,
            );
            window.lock_all(NONE)?;
            if comm.rank() == Rank(0) {
                let put = |at| {
                    window.start_request(
                        "rput",
                        Rank(1),
                        at as isize,
                        one(Action::Put(Source::Held(outbox.span(at, 1)))),
                    )
                };
                let (first, second) = (put(0)?, put(1)?);
                comm.poll_until(|| Ok(comm.test_any(&[&second])?.is_some()))?;
                match step {
                    1 => comm.write(&[0], outbox.span(0, 1)),
                    2 => Source::Bytes(&[0]).copy_to(Sink::Held(outbox.span(0, 1))),
                    _ => comm.write(&[0], outbox.span(1, 1)),
                }
                window.flush_local(1)?;
                comm.write(&[0], outbox.span(0, 1));
                comm.wait(&first)?;
            }
            comm.barrier()?;
            if step == 3 {
                window.local().load(1)?;
            }
            window.unlock_all().and(window.close())
        }
    };
    assert_eq!(findings(3, program(0)), []);
    assert_eq!(findings(3, program(1)), [("origin-buffer", vec![2, 2])]);
    assert_eq!(findings(3, program(2)), [("origin-buffer", vec![2, 2])]);
    assert_eq!(findings(3, program(3)), [("window-access", vec![2, 1])]);
}

#[test]
fn accumulates_keep_only_the_orders_that_are_asked_for() {
    let program = |ordering| {
        move |comm: &Comm<_>| {
            let window = comm.raw_window(
                RawMemory::Allocated(1),
                1,
                Hints { ordering, ..Hints::default() },
            )?;
            let seen = memory(comm, &[0])?;
            window.lock_all(NONE)?;
            for (op, operand, result) in
                [(Op::Replace, 1, None), (Op::Replace, 2, None), (Op::NoOp, 0, Some(&seen))]
            {
                window.issue(
                    "acc",
                    Rank(0),
                    0,
                    one(update(Datatype::U8, op, &[operand], result)),
                )?;
            }
            window.unlock_all()?;
            assert_eq!(contents(comm, &seen), [2]);
            window.close()
        }
    };
    use AccumulateOrdering as Order;
    assert_eq!(findings(1, program(Order::RAW | Order::WAW)), []);
    for lacking in [Order::RAW, Order::WAW] {
        assert_eq!(findings(1, program(lacking.complement())), [("panic", vec![0])]);
    }
}

#[test]
fn same_op_makes_no_exception_for_no_op() {
    for (same_op, races) in [(false, 0), (true, 1)] {
        let found = findings(2, move |comm| {
            let window =
                comm.raw_window(RawMemory::Allocated(1), 1, Hints { same_op, ..Hints::default() })?;
            let (op, old) = ([Op::Sum, Op::NoOp][comm.rank().0], memory(comm, &[0])?);
            window.lock_all(NONE)?;
            window.issue("acc", Rank(0), 0, one(update(Datatype::U8, op, &[1], Some(&old))))?;
            window.unlock_all().and(window.close())
        });
        assert_eq!(found.len(), races);
    }
}

#[test]
fn noput_holds_against_locks_until_the_next_fence() {
    for (assert, count) in [(Assert::NOPUT, 1), (Assert::NOPUT | Assert::NOSUCCEED, 0), (NONE, 0)] {
        let found = findings(2, move |comm| {
            let (window, other) = (comm.allocate::<u8>(1)?, comm.rank().next(2));
            window.fence(assert)?;
            window.lock(other, LockType::Shared, NONE)?;
            window.put(1, other, 0).and(window.unlock(other))?;
            window.fence(NONE).and(window.free())
        });
        assert_eq!(
            found.iter().map(|(rule, _)| *rule).collect::<Vec<_>>(),
            ["false-noput"][..count]
        );
    }
}
