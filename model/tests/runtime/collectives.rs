//! Every flow and form of a collective call, and the choice of how to make them.

use crate::{Comm, Machine, on, text};
use transom_runtime::selection::Reason;
use transom_runtime::{Amounts, Collective, Collectives, Contribution, Flow, Rank, Result};

/// One call, in which `source` gives `len(source, destination)` bytes.
pub fn call(
    comm: &Comm,
    flow: Flow,
    each: bool,
    len: impl Fn(usize, usize) -> usize,
) -> Result<()> {
    let (me, ranks) = (comm.rank().0, 0..comm.size());
    let bytes =
        |from: usize, to: usize| text(len(from, to), from + 5 * to * usize::from(each) + len(0, 0));
    let mine: Vec<_> = ranks.clone().map(|to| bytes(me, to)).collect();
    let pieces: Vec<_> = mine.iter().map(Vec::as_slice).collect();
    let amounts: Vec<_> = ranks.clone().map(|from| len(from, me)).collect();
    let contribution =
        if each { Contribution::Each(&pieces) } else { Contribution::Same(pieces[0]) };
    let (expected, divisible) = (Amounts::Each(&amounts), flow != Flow::All);
    let mut got = vec![Vec::new(); comm.size()];
    let call =
        Collective { flow, contribution, expected, divisible, ..Collective::barrier("call") };
    comm.exchange(call, &mut |source, piece| {
        assert!(!piece.is_empty() && (divisible || piece.len() == amounts[source.0]));
        got[source.0].extend_from_slice(piece);
    })?;
    for from in ranks {
        let reaches = match flow {
            Flow::FromRoot(root) => from == root.0,
            Flow::ToRoot(root) => me == root.0,
            Flow::Prefix => from <= me,
            _ => true,
        };
        assert!(got[from] == if reaches { bytes(from, me) } else { Vec::new() });
    }
    Ok(())
}

on!(every_flow_takes_every_length: messages);
fn every_flow_takes_every_length(machine: Machine) {
    machine.sample(4, 2, |comm| {
        for flow in [Flow::All, Flow::FromRoot(Rank(1)), Flow::ToRoot(Rank(2)), Flow::Prefix] {
            for len in [0, 13, 14, 40, 41, 65, 682, 683, 2048, 2049, 8200] {
                call(comm, flow, false, |_, _| len)?;
                if len < 2000 {
                    call(comm, flow, true, |_, _| len)?;
                }
            }
            call(comm, flow, true, |from, to| 3 * from + to)?;
        }
        Ok(())
    });
}

on!(no_rank_runs_a_lap_ahead: Kernel);
fn no_rank_runs_a_lap_ahead(machine: Machine) {
    for ranks in [2, 3] {
        machine.verify(ranks, |comm| {
            (0..50).try_for_each(|len| call(comm, Flow::FromRoot(Rank(0)), false, |_, _| len + 1))
        });
    }
}

on!(a_barrier_holds_every_rank_of_any_communicator: messages);
fn a_barrier_holds_every_rank_of_any_communicator(machine: Machine) {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    for ranks in [1, 2, 5] {
        // It counts on through all executions, each of which adds a multiple of the ranks.
        let arrived = AtomicUsize::new(0);
        machine.sample(ranks, 10, move |world| {
            let copy = world.duplicate()?;
            for (call, comm) in [world, &copy, world, &copy, world].into_iter().enumerate() {
                let round = arrived.fetch_add(1, SeqCst) / ranks;
                if call == 4 { comm.finalize() } else { comm.barrier() }?;
                assert!(arrived.load(SeqCst) >= (round + 1) * ranks);
            }
            Ok(())
        });
    }
}

on!(two_communicators_keep_their_calls_apart: messages);
fn two_communicators_keep_their_calls_apart(machine: Machine) {
    machine.sample(3, 8, |world| {
        let copies = [world.duplicate()?, world.duplicate()?];
        world.parallel(2, |thread| {
            call(&copies[thread], Flow::Prefix, true, |from, to| 1 + thread + from + to)
        })
    });
}

on!(the_choice_has_its_reason: messages);
fn the_choice_has_its_reason(machine: Machine) {
    machine.rely(4, 1, move |world| {
        let shm = |comm: &Comm| {
            comm.collectives().map(|all| {
                all.verdicts
                    .into_iter()
                    .find(|(way, _)| *way == Collectives::Shm)
                    .map(|(_, verdict)| verdict)
            })
        };
        // The standard has nothing to choose.
        if shm(world)?.is_none() {
            return Ok(());
        }
        let first = world.rank().0 & 2;
        let pair = world.derive(Some(&[Rank(first), Rank(first + 1)]))?.unwrap();
        let (whole, pair, alone) =
            (shm(world)?.unwrap(), shm(&pair)?.unwrap(), shm(&world.alone())?);
        assert_eq!(alone, Some(Err(Reason::SingleRank)));
        match machine {
            Machine::Kernel => assert_eq!((whole, pair), (Ok(()), Ok(()))),
            Machine::Mixed => {
                assert_eq!((whole, pair), (Err(Reason::SeveralNodes(Rank(0), Rank(2))), Ok(())))
            }
            Machine::Fallback => assert!(matches!(whole, Err(Reason::Unattached(Rank(3), _)))),
            _ => assert_eq!(whole, Err(Reason::SwitchedOff("ib".to_owned()))),
        }
        Ok(())
    });
}

on!(a_long_contribution_can_be_read_while_it_comes: Kernel);
fn a_long_contribution_can_be_read_while_it_comes(machine: Machine) {
    machine.rely(2, 1, |comm| {
        let (bytes, mut pieces) = (text(20_000, 0), Vec::new());
        let (contribution, expected) = (Contribution::Same(&bytes), Amounts::Same(bytes.len()));
        let (flow, plain) = (Flow::FromRoot(Rank(0)), Collective::barrier("call"));
        let call = Collective { flow, contribution, expected, divisible: true, ..plain };
        comm.exchange(call, &mut |_, piece| pieces.push(piece.len()))?;
        pieces.pop();
        assert!(comm.rank() == Rank(0) || !pieces.is_empty());
        assert!(pieces.iter().all(|len| len % 64 == 0));
        Ok(())
    });
}
