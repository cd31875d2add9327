//! What the real protocols make of a wrong program: an error that names the cause.

use crate::{Body, Comm, Machine, NONE, memory, on};
use std::sync::{Arc, Mutex};
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Blocks, Source};
use transom_runtime::{Amounts, Collective, Contribution, Datatype, Error, Flow, Hints, Incoming};
use transom_runtime::{Op, Pattern, Piece, Rank, RawMemory, Result, Signature};

/// The rule and the words of what the runtime level finds.
fn complaints(machine: Machine, ranks: usize, body: impl Body) -> Vec<String> {
    let found = machine.findings(ranks, 4, body);
    found
        .iter()
        .map(|found| format!("{}: {}", found.diagnostic.rule, found.diagnostic.message))
        .collect()
}

fn assert_says(complaints: Vec<String>, words: &str) {
    assert!(
        !complaints.is_empty() && complaints.iter().all(|one| one.contains(words)),
        "{complaints:?}"
    );
}

on!(ranks_that_disagree_on_an_amount_are_told: messages);
fn ranks_that_disagree_on_an_amount_are_told(machine: Machine) {
    let said = complaints(machine, 2, |comm| {
        let (len, flow) = (2 + comm.rank().0, Flow::FromRoot(Rank(0)));
        let (contribution, expected) = (Contribution::Same(&[1; 4][..len]), Amounts::Same(len));
        let call = Collective { flow, contribution, expected, ..Collective::barrier("call") };
        comm.exchange(call, &mut |_, bytes| assert_eq!(bytes.len(), len))
    });
    assert_says(said, "rank 0 gives 2 bytes, where 3");
}

/// Rank 0 has `issued` accumulates on a region before rank 1 detaches it. If that is none, it
/// issues one afterwards, and if it is one, three meanwhile.
fn detach_after(comm: &Comm, issued: usize) -> Result<()> {
    let (window, own) = (comm.create_dynamic::<u32>()?, [comm.buffer(1)?, comm.buffer(1)?]);
    let place = window.attach(&own[0]).and(window.attach(&own[1]))?;
    window.lock_all(NONE)?;
    let add = |count| {
        (0..count)
            .filter(|_| comm.rank() == Rank(0))
            .try_for_each(|_| window.accumulate(1, 1, place, Op::Sum))
    };
    add(issued).and(comm.barrier())?;
    if comm.rank() == Rank(1) {
        window.detach(place)?;
    }
    if issued == 0 {
        comm.barrier().and(add(1))?;
    } else if issued == 1 {
        add(3)?;
    } else {
        comm.barrier()?;
    }
    window.unlock_all().and(window.free())
}

on!(a_detached_region_is_gone: Kernel Mapped Ib Mixed);
fn a_detached_region_is_gone(machine: Machine) {
    assert_says(complaints(machine, 4, |comm| detach_after(comm, 0)), "not-attached");
}

on!(gathered_operations_never_reach_a_detached_region: Service);
fn gathered_operations_never_reach_a_detached_region(machine: Machine) {
    assert_says(complaints(machine, 2, |comm| detach_after(comm, 3)), "not-attached");
}

on!(nor_do_accumulates_on_their_way: Ib);
fn nor_do_accumulates_on_their_way(machine: Machine) {
    let found = machine.findings(2, 200, |comm| detach_after(comm, 1));
    let said: Vec<_> = found.iter().map(|found| &found.diagnostic.message).collect();
    assert!(said.iter().any(|words| words.contains("detached meanwhile")), "{said:?}");
    assert!(found.iter().all(|found| found.diagnostic.rule != "panic"), "{said:?}");
}

on!(a_shared_window_needs_one_node: Mixed);
fn a_shared_window_needs_one_node(machine: Machine) {
    assert_says(
        complaints(machine, 2, |comm| comm.allocate_shared::<u8>(1)?.free()),
        "needs one node",
    );
}

on!(a_long_message_is_cut_to_its_room: Kernel Ib);
fn a_long_message_is_cut_to_its_room(machine: Machine) {
    let outcomes = Arc::new(Mutex::new(Vec::new()));
    let seen = outcomes.clone();
    machine.findings(2, 4, move |comm| {
        if comm.rank() == Rank(0) {
            return comm.send(&[1u8; 5], 1, transom_runtime::Tag(0));
        }
        let (inbox, pattern) = (memory(comm, &[0; 3])?, Pattern { source: None, tag: None });
        let outcome = comm.receive_bytes(Incoming {
            pattern,
            into: &[inbox.all()],
            signature: Signature::Any,
        })?;
        seen.lock().unwrap().push((outcome.bytes, outcome.error));
        Ok(())
    });
    assert_eq!(
        *outcomes.lock().unwrap(),
        vec![(3, Some(Error::Truncated { sent: 5, room: 3 })); 8]
    );
}

on!(an_operation_outside_the_regions_is_refused: windows);
fn an_operation_outside_the_regions_is_refused(machine: Machine) {
    let operand = Some(Source::Bytes(&[1; 4]));
    let (datatype, update) = (Datatype::U32, Update::Op(Op::Sum));
    // Bytes 8..18 and 18..24 are attached. The accumulate has an element in both.
    for (at, kind) in [(4, 0), (22, 0), (24, 0), (16, 1), (19, 2)] {
        let errors = Arc::new(Mutex::new(Vec::new()));
        let seen = errors.clone();
        let operand = operand.map(|operand| operand.to_vec()).unwrap();
        machine.findings(4, 1, move |comm| {
            let own = memory(comm, &[0; 32])?;
            let window = comm.raw_window(RawMemory::Dynamic, 1, Hints::default())?;
            window.attach_memory(own.span(8, 10).retain())?;
            window.attach_memory(own.span(18, 6).retain())?;
            let start = comm.allgather(own.all().addresses().start as u64)?[3] as isize + at;
            window.lock_all(NONE)?;
            if comm.rank() == Rank(2) {
                let operand = Source::Bytes(&operand);
                let sum = Accumulate {
                    datatype,
                    update,
                    operand: Some(operand),
                    compare: None,
                    result: None,
                };
                let action = if kind == 1 { Action::Accumulate(sum) } else { Action::Put(operand) };
                let blocks = if kind == 2 {
                    Blocks { count: 2, len: 2, from: 2, into: 4 }
                } else {
                    Blocks::one(4)
                };
                let issued = match kind {
                    1 => window.issue_whole("accumulate", Rank(3), start, action),
                    _ => window.issue_strided(
                        "put",
                        Rank(3),
                        start,
                        Piece { offset: 0, action },
                        blocks,
                    ),
                };
                seen.lock().unwrap().push(match issued {
                    Err(Error::NotAttached { target, start: first, end }) => {
                        Some((target, first as isize - start, end - first))
                    }
                    _ => None,
                });
            }
            window.unlock_all().and(window.close())
        });
        let expected = if kind == 2 { (Rank(3), 4, 2) } else { (Rank(3), 0, 4) };
        assert_eq!(errors.lock().unwrap().last(), Some(&Some(expected)), "at {at}");
    }
}
