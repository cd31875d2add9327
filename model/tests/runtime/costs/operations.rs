//! The costs of bursts of operations, on each way to a target.

use super::Table;
use crate::{Comm, Machine, memory, on};
use Burst::*;
use Datatype::{F32, F64, U16, U32, U64};
use std::fmt::Write;
use transom_model::Model;
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Blocks, Source};
use transom_runtime::{Datatype, Hints, LockType, Op, Piece, Rank, RawMemory, RawWindow, Result};

/// Operations that one flush follows.
#[derive(Clone, Copy, Debug)]
enum Burst {
    /// So many of so many bytes, so far apart.
    Puts(usize, usize, usize),
    /// So many of so many bytes.
    Gets(usize, usize),
    /// One put of so many blocks of so many bytes.
    Blocks(usize, usize),
    /// So many, each of so many elements.
    Sums(usize, Datatype, usize),
    Nothing,
}

/// Rank 0 makes `bursts` to `target`, one after the other.
fn operate(
    comm: &Comm,
    table: &Table,
    (flavour, target): (&str, Rank),
    bursts: &[Burst],
) -> Result<()> {
    let (own, buffer) = (memory(comm, &[0; 1024])?, memory(comm, &[1; 1024])?);
    let brought = match flavour {
        "allocated" => RawMemory::Allocated(1024),
        "created" => RawMemory::Created(own.clone()),
        _ => RawMemory::Dynamic,
    };
    let (window, mut start): (RawWindow<Model>, _) =
        (comm.raw_window(brought, 1, Hints::default())?, 0);
    if flavour == "dynamic" {
        if comm.rank() == target {
            window.attach_memory(own.clone())?;
        }
        start = comm.allgather(own.all().addresses().start as u64)?[target.0] as isize;
    }
    let issue = |at: usize, action| window.issue_whole("call", target, start + at as isize, action);
    let from = |len| Source::Held(buffer.span(0, len));
    let make = |burst| match burst {
        Burst::Puts(count, len, step) => {
            (0..count).try_for_each(|at| issue(at * step, Action::Put(from(len))))
        }
        Burst::Gets(count, len) => {
            (0..count).try_for_each(|at| issue(0, Action::Get(buffer.span(at * len, len))))
        }
        Burst::Blocks(count, len) => {
            let piece = Piece { offset: 0, action: Action::Put(from(count * len)) };
            window.issue_strided(
                "call",
                target,
                start,
                piece,
                Blocks { count, len, from: len, into: 2 * len },
            )
        }
        Burst::Sums(count, datatype, elements) => {
            let (update, operand) = (Update::Op(Op::Sum), Some(from(elements * datatype.size())));
            let sum = Accumulate { datatype, update, operand, compare: None, result: None };
            (0..count).try_for_each(|_| issue(0, Action::Accumulate(sum)))
        }
        Burst::Nothing => Ok(()),
    };
    if comm.rank() == Rank(0) {
        window.lock(target, LockType::Shared, transom_runtime::Assert::NOCHECK)?;
        let mut name = format!("{flavour}, {target}");
        for &burst in bursts {
            write!(name, ", {burst:?}").unwrap();
            table.row(comm, &name, || make(burst).and(window.flush(target)))?;
        }
        window.unlock(target)?;
    }
    window.close()
}

fn fill_with(
    table: &Table,
    machine: Machine,
    ranks: usize,
    way: (&'static str, Rank),
    all: &[&[Burst]],
) {
    for bursts in all.iter().map(|bursts| bursts.to_vec()) {
        table.fill(machine, ranks, move |comm, table| operate(comm, table, way, &bursts));
    }
}

on!(on_memory_in_reach: Kernel Mapped);
fn on_memory_in_reach(machine: Machine) {
    let table = Table::default();
    let sums = [
        (U32, 1),
        (U64, 1),
        (F64, 1),
        (F32, 1),
        (U16, 1),
        (U16, 4),
        (U32, 2),
        (U64, 2),
        (U32, 3),
        (U64, 3),
    ];
    let sums = sums.map(|(datatype, elements)| [Sums(1, datatype, elements)]);
    fill_with(&table, machine, 2, ("allocated", Rank(1)), &sums.each_ref().map(|one| &one[..]));
    let (array, one) = (Sums(1, U64, 4), Sums(1, U64, 1));
    for flavour in ["allocated", "created", "dynamic"] {
        let all: [&[_]; 3] = [
            &[Puts(1, 8, 0), Gets(1, 8), Blocks(4, 8)],
            &[array, array, one, one, one],
            &[Sums(1, U32, 4), Sums(1, U32, 1)],
        ];
        fill_with(&table, machine, 2, (flavour, Rank(1)), &all);
    }
    table.hold("operations", machine);
}

on!(through_a_desk: Relay Service);
fn through_a_desk(machine: Machine) {
    let (table, one) = (Table::default(), Puts(1, 8, 0));
    let all: [&[_]; 13] = [
        &[one, one],
        &[one, one, one],
        &[Puts(3, 8, 8), one, one],
        &[Puts(3, 16, 32), Puts(2, 8, 16)],
        &[Puts(2, 8, 16), Nothing, one],
        &[Puts(2, 17, 32)],
        &[Puts(4, 8, 16)],
        &[Puts(5, 8, 16)],
        &[Gets(1, 64)],
        &[Blocks(4, 8)],
        &[Sums(2, U32, 1), Sums(2, U64, 2)],
        &[Puts(9, 8, 8)],
        &[Puts(12, 8, 8)],
    ];
    let few = if machine == Machine::Service { 1 } else { all.len() };
    fill_with(&table, machine, 2, ("created", Rank(1)), &all[..few]);
    fill_with(
        &table,
        machine,
        2,
        ("created", Rank(0)),
        &[&[one, Sums(1, U64, 1), Sums(1, U32, 1), Sums(1, U32, 4)]],
    );
    table.hold("operations", machine);
}

on!(through_a_nic: Ib Mixed);
fn through_a_nic(machine: Machine) {
    let table = Table::default();
    let all: [&[_]; 5] = [
        &[Puts(1, 7, 0), Puts(1, 8, 0), Puts(1, 9, 0), Nothing],
        &[Gets(6, 8)],
        &[Puts(70, 1, 1)],
        &[Sums(1, U64, 1)],
        &[Sums(1, U32, 250)],
    ];
    let ranks = if machine.has_nodes() { 3 } else { 2 };
    (1..ranks)
        .for_each(|target| fill_with(&table, machine, ranks, ("allocated", Rank(target)), &all));
    table.hold("operations", machine);
}
