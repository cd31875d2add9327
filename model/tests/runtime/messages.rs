//! Messages of every length, long queues, and senders that run ahead.

use crate::{Comm, Machine, contents, memory, on, text};
use transom_model::Model;
use transom_runtime::SendMode::{Buffered, Standard, Synchronous};
use transom_runtime::memory::{Memory, Source};
use transom_runtime::{Incoming, Outcome, Outgoing, Pattern, Probe, Rank, Request, Result};
use transom_runtime::{SendMode, Signature, Tag};

fn outgoing<'a>(to: usize, tag: usize, mode: SendMode, data: &'a [Source<'a>]) -> Outgoing<'a> {
    Outgoing { destination: Rank(to), tag: Tag(tag as u32), mode, data, signature: Signature::Any }
}

pub fn send(comm: &Comm, to: usize, tag: usize, mode: SendMode, bytes: &[u8]) -> Result<()> {
    comm.send_bytes(outgoing(to, tag, mode, &[Source::Bytes(bytes)]))
}

pub fn from(source: usize, tag: usize) -> Pattern {
    Pattern { source: Some(Rank(source)), tag: Some(Tag(tag as u32)) }
}

pub fn receive(comm: &Comm, pattern: Pattern, into: &Memory) -> Result<Outcome> {
    comm.receive_bytes(Incoming { pattern, into: &[into.all()], signature: Signature::Any })
}

pub fn post(comm: &Comm, pattern: Pattern, into: &Memory) -> Result<Request<Model>> {
    comm.start_receive(Incoming { pattern, into: &[into.all()], signature: Signature::Any })
}

/// Rank 1 sends each length in three pieces. Rank 0 takes them by turns in each of the four ways.
fn pass(comm: &Comm, lengths: &[usize]) -> Result<()> {
    let messages = lengths.iter().flat_map(|&len| [len; 4]).enumerate();
    for (tag, len) in messages {
        let bytes = text(len, tag);
        if comm.rank() == Rank(1) {
            let pieces = [&bytes[..len / 3], &[], &bytes[len / 3..]].map(Source::Bytes);
            comm.send_bytes(outgoing(0, tag, Standard, &pieces))?;
            continue;
        }
        let (inbox, pattern) = (memory(comm, &vec![0; len + 2])?, from(1, tag));
        let into = &[inbox.span(0, len / 2), inbox.span(len / 2, len - len / 2 + 2)];
        let outcome = match tag % 4 {
            0 => receive(comm, pattern, &inbox)?,
            1 => comm.receive_bytes(Incoming { pattern, into, signature: Signature::Any })?,
            2 => comm.wait(&post(comm, pattern, &inbox)?)?,
            _ => {
                let claimed = comm.probe(pattern, Probe { waits: true, claims: true })?.unwrap();
                assert_eq!(claimed.len, len);
                receive(&comm.aside(claimed.claim.unwrap()), pattern, &inbox)?
            }
        };
        assert_eq!(
            (outcome.source, outcome.tag, outcome.bytes, outcome.error),
            (Rank(1), Tag(tag as u32), len, None)
        );
        assert!(contents(comm, &inbox)[..len] == bytes);
    }
    Ok(())
}

on!(every_length_arrives_whole: messages);
fn every_length_arrives_whole(machine: Machine) {
    machine.sample(2, 3, |comm| pass(comm, &[0, 24, 25, 57, 960, 961, 4096, 4097, 8193]));
}

on!(a_chain_of_segments_arrives_whole: Kernel);
fn a_chain_of_segments_arrives_whole(machine: Machine) {
    machine.sample(2, 2, |comm| pass(comm, &[(256 << 10) - 128, 530_000]));
}

on!(every_rank_fills_every_ring: Kernel Ib Mixed);
fn every_rank_fills_every_ring(machine: Machine) {
    machine.sample(3, 2, |world| {
        let comm = world.derive(Some(&[2, 0, 1].map(Rank)))?.unwrap();
        let (me, inbox) = (comm.rank().0, memory(&comm, &[0; 80])?);
        let message = |number: usize, source: usize| text([3, 24, 80][number % 3], number + source);
        // The second lot finds free cells, and then some that the first still has.
        for lot in [0..70, 70..100, 100..140] {
            for (number, to) in
                lot.clone().flat_map(|number| [1, 2].map(|ahead| (number, (me + ahead) % 3)))
            {
                send(&comm, to, number, Buffered, &message(number, me))?;
            }
            for (number, source) in
                lot.flat_map(|number| [1, 2].map(|ahead| (number, (me + ahead) % 3)))
            {
                let len = receive(&comm, from(source, number), &inbox)?.bytes;
                assert_eq!(contents(&comm, &inbox)[..len], message(number, source));
            }
            comm.barrier()?;
        }
        Ok(())
    });
}

on!(a_full_ring_loses_nothing: Kernel);
fn a_full_ring_loses_nothing(machine: Machine) {
    machine.verify(1, |comm| {
        let inbox = memory(comm, &[0; 80])?;
        for count in [65, 130, 66] {
            (0..count).try_for_each(|tag| send(comm, 0, tag, Buffered, &text(tag % 80, tag)))?;
            for tag in 0..count {
                let len = receive(comm, Pattern { source: None, tag: None }, &inbox)?.bytes;
                assert_eq!(contents(comm, &inbox)[..len], text(tag % 80, tag));
            }
        }
        Ok(())
    });
}

on!(the_earliest_of_many_receives_matches: Kernel Ib);
fn the_earliest_of_many_receives_matches(machine: Machine) {
    machine.sample(2, 3, |comm| {
        if comm.rank() == Rank(1) {
            comm.barrier()?;
            return (0..12).try_for_each(|number| {
                send(comm, 0, 3 - number % 4, Synchronous, &[number as u8])
            });
        }
        let inboxes = (0..12).map(|_| memory(comm, &[99])).collect::<Result<Vec<_>>>()?;
        let pattern = |at: usize| Pattern {
            source: (!at.is_multiple_of(3)).then_some(Rank(1)),
            ..from(1, at % 4)
        };
        let requests = (0..12).map(|at| post(comm, pattern(at), &inboxes[at]));
        let requests = requests.collect::<Result<Vec<_>>>()?;
        comm.barrier()?;
        for (at, request) in requests.iter().enumerate() {
            comm.wait(request)?;
            assert_eq!(contents(comm, &inboxes[at]), [at as u8 ^ 3]);
        }
        Ok(())
    });
}

on!(synchronous_sends_reach_ranks_that_wait_elsewhere: messages);
fn synchronous_sends_reach_ranks_that_wait_elsewhere(machine: Machine) {
    machine.sample(4, 6, |comm| {
        let (me, inbox) = (comm.rank().0, memory(comm, &[0])?);
        for ahead in 1..4 {
            let request = post(comm, from((me + 4 - ahead) % 4, 0), &inbox)?;
            comm.parallel(2, |thread| match thread {
                0 => send(comm, (me + ahead) % 4, 0, Synchronous, &[ahead as u8]),
                _ => {
                    assert!(!comm.is_main_thread());
                    Ok(())
                }
            })?;
            comm.barrier().and(comm.wait(&request))?;
            assert_eq!(contents(comm, &inbox), [ahead as u8]);
        }
        Ok(())
    });
}

on!(contexts_keep_messages_apart: Kernel Ib);
fn contexts_keep_messages_apart(machine: Machine) {
    machine.sample(2, 10, |world| {
        let (copy, inbox) = (world.duplicate()?, memory(world, &[0])?);
        if world.rank() == Rank(1) {
            return [(&copy, 1), (world, 2), (&copy, 3)]
                .iter()
                .try_for_each(|(comm, byte)| send(comm, 0, 0, Buffered, &[*byte]));
        }
        for (comm, byte) in [(world, 2), (&copy, 1), (&copy, 3)] {
            assert_eq!(
                comm.probe(from(1, 0), Probe { waits: true, claims: false })?.unwrap().len,
                1
            );
            receive(comm, from(1, 0), &inbox)?;
            assert_eq!(contents(comm, &inbox), [byte]);
        }
        Ok(())
    });
}

on!(requests_are_tested_cancelled_and_abandoned: Kernel Ib);
fn requests_are_tested_cancelled_and_abandoned(machine: Machine) {
    machine.sample(2, 10, |comm| {
        let long = text(5000, 0);
        if comm.rank() == Rank(1) {
            send(comm, 0, 1, Synchronous, &long).and(comm.barrier())?;
            send(comm, 0, 2, Synchronous, &long).and(send(comm, 0, 3, Standard, &[]))?;
            return send(comm, 0, 4, Standard, &[]);
        }
        let inboxes = [(); 3].map(|()| memory(comm, &[0; 5000]).unwrap());
        let [never, early, late] =
            [0, 1, 2].map(|tag| post(comm, from(1, tag), &inboxes[tag]).unwrap());
        assert!(comm.test_any(&[&never])?.is_none() && comm.test_all(&[&never, &early])?.is_none());
        comm.abandon(&late).and(comm.barrier())?;
        comm.abandon(&early)?;
        let empty = memory(comm, &[])?;
        let last = post(comm, from(1, 3), &empty)?;
        assert_eq!(comm.wait_any(&[&never, &last])?.0, 1);
        receive(comm, from(1, 4), &empty)?;
        let other = post(comm, from(1, 5), &empty)?;
        comm.parallel(2, |thread| match thread {
            0 => comm.wait_any(&[&other, &never]).map(|(at, it)| assert!(at == 1 && it.cancelled)),
            _ => comm.cancel(&never),
        })?;
        comm.cancel(&other).and(comm.wait(&other)).map(|outcome| assert!(outcome.cancelled))
    });
}

on!(a_synchronous_send_waits_for_its_receive: Kernel Ib);
fn a_synchronous_send_waits_for_its_receive(machine: Machine) {
    use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
    let receives = AtomicIsize::new(0);
    machine.sample(2, 10, move |comm| {
        if comm.rank() == Rank(1) {
            send(comm, 0, 0, Buffered, &[]).and(send(comm, 0, 1, Synchronous, &[]))?;
            assert_eq!(receives.fetch_sub(1, SeqCst), 1);
            return Ok(());
        }
        receive(comm, from(1, 0), &memory(comm, &[])?)?;
        receives.fetch_add(1, SeqCst);
        receive(comm, from(1, 1), &memory(comm, &[])?).map(drop)
    });
}

on!(an_abandoned_receive_still_fills_its_buffer: Kernel Ib);
fn an_abandoned_receive_still_fills_its_buffer(machine: Machine) {
    machine.rely(2, 4, |comm| {
        let (long, inbox) = (text(5000, 0), memory(comm, &[0; 5000])?);
        for early in [false, true] {
            if comm.rank() == Rank(1) {
                comm.barrier().and(send(comm, 0, 0, Buffered, &long)).and(send(
                    comm,
                    0,
                    1,
                    Buffered,
                    &[],
                ))?;
                continue;
            }
            comm.write(&[0; 5000], inbox.all());
            let request = post(comm, from(1, 0), &inbox)?;
            if early { comm.abandon(&request) } else { Ok(()) }?;
            comm.barrier().and(receive(comm, from(1, 1), &memory(comm, &[])?))?;
            if early { Ok(()) } else { comm.abandon(&request) }?;
            assert!(contents(comm, &inbox) == long);
        }
        Ok(())
    });
}

on!(a_sender_is_held_back_only_while_it_is_far_ahead: Kernel);
fn a_sender_is_held_back_only_while_it_is_far_ahead(machine: Machine) {
    machine.rely(2, 1, |comm| {
        let bytes = memory(comm, &vec![0; (1 << 20) - 256])?;
        // Whether each of so many sends, which cost a mebibyte, is complete with no receive.
        let lot = |count: usize| {
            let (mut eager, mut pending) = (Vec::new(), Vec::new());
            for _ in (0..count).filter(|_| comm.rank() == Rank(1)) {
                let request =
                    comm.start_send(outgoing(0, 0, Standard, &[Source::Held(bytes.all())]))?;
                eager.push(comm.test_any(&[&request])?.is_some());
                pending.extend((eager.last() == Some(&false)).then_some(request));
            }
            comm.barrier()?;
            for _ in (0..count).filter(|_| comm.rank() == Rank(0)) {
                receive(comm, from(1, 0), &bytes)?;
            }
            pending.iter().try_for_each(|request| comm.wait(request).map(drop))?;
            comm.barrier().map(|()| eager)
        };
        let (first, second) = (lot(34)?, lot(2)?);
        assert!(comm.rank() == Rank(0) || first.iter().position(|eager| !eager) == Some(33));
        assert!(second.iter().all(|&eager| eager));
        Ok(())
    });
}

on!(a_sender_looks_for_credits_before_it_waits: Kernel);
fn a_sender_looks_for_credits_before_it_waits(machine: Machine) {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    static WENT_ON: AtomicBool = AtomicBool::new(false);
    machine.rely(1, 6, |comm| {
        let bytes = memory(comm, &vec![0; 33 << 20])?;
        comm.send_bytes(outgoing(0, 0, Buffered, &[Source::Held(bytes.all())]))?;
        receive(comm, from(0, 0), &bytes)?;
        let request = comm.start_send(outgoing(0, 0, Standard, &[]))?;
        let is_done = comm.test_any(&[&request])?.is_some();
        WENT_ON.fetch_or(is_done && !comm.collectives()?.verdicts.is_empty(), SeqCst);
        receive(comm, from(0, 0), &bytes)?;
        if is_done { Ok(()) } else { comm.wait(&request).map(drop) }
    });
    assert!(WENT_ON.load(SeqCst));
}
