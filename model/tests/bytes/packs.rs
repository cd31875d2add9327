//! Calls of many short pieces, which `ib` packs into messages.

use crate::{contents, memory, valid};
use transom_model::{Level, Program, Settings, explore};
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::Source;
use transom_runtime::{Assert, Backend, Comm, Datatype, Hints, Op, Piece, Rank, RawMemory};
use transom_runtime::{Result, Transport};

/// Rank 0 puts, adds to and gets `count` pieces with gaps between them. One is too long to pack.
fn scatter<B: Backend>(comm: &Comm<B>, count: usize, dynamic: bool) -> Result<()> {
    let len = |index: usize| if index == 5 { 300 } else { 4 * (1 + index % 3) };
    let starts: Vec<usize> = (0..=count).map(|end| (0..end).map(|it| len(it) + 4).sum()).collect();
    let size = starts[count];
    let bytes: Vec<u8> = (0..size).map(|at| 1 + (at % 100) as u8).collect();
    let (own, data) = (memory(comm, &vec![0; size])?, memory(comm, &bytes)?);
    let (fetched, got) = (memory(comm, &vec![0; size])?, memory(comm, &vec![0; size])?);
    let kind = if dynamic { RawMemory::Dynamic } else { RawMemory::Created(own.clone()) };
    let (window, mut base) = (comm.raw_window(kind, 1, Hints::default())?, 0);
    if dynamic {
        window.attach_memory(own.clone())?;
        base = comm.allgather(own.all().addresses().start as u64)?[1] as isize;
    }
    window.fence(Assert::NONE)?;
    for step in 0..3 {
        let piece = |index: usize| {
            let [data, fetched, got] =
                [&data, &fetched, &got].map(|it| it.span(starts[index], len(index)));
            let action = match step {
                0 => Action::Put(Source::Held(data)),
                1 => Action::Accumulate(Accumulate {
                    datatype: Datatype::U32,
                    update: Update::Op(Op::Sum),
                    operand: Some(Source::Held(data)),
                    compare: None,
                    result: Some(fetched),
                }),
                _ => Action::Get(got),
            };
            Piece { offset: starts[index] as isize, action }
        };
        if comm.rank() == Rank(0) {
            window.issue("scatter", Rank(1), base, (0..count).map(piece))?;
        }
        window.fence(Assert::NONE)?;
    }
    let times = |factor: u8| -> Vec<u8> {
        let is_gap = |at: usize| starts.iter().any(|&end| (at + 1..=at + 4).contains(&end));
        (0..size).map(|at| if is_gap(at) { 0 } else { factor * bytes[at] }).collect()
    };
    if comm.rank() == Rank(0) {
        assert_eq!([contents(comm, &fetched), contents(comm, &got)], [times(1), times(2)]);
    } else {
        assert_eq!(contents(comm, &own), times(2));
    }
    window.free()
}

#[test]
fn every_piece_lands_and_no_gap_is_touched() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        scatter(comm, 300, false).and_then(|()| scatter(comm, 40, true))
    }
    valid!(2, program).assert_verified();
}

#[test]
fn packs_hold_on_every_schedule() {
    let settings =
        Settings { level: Level::Runtime, transport: Transport::Ib, ..Settings::default() };
    explore(&Program::new(2, |comm| scatter(comm, 20, false)), &settings).assert_verified();
}
