//! Sends, receives, probes and their requests.

use crate::{contents, findings, memory, outgoing, pattern, post, send, valid};
use transom_model::{Verdict, check};
use transom_runtime::SendMode::{Buffered, Standard, Synchronous};
use transom_runtime::memory::{Sink, Source};
use transom_runtime::{Backend, Comm, Error, Incoming, Outgoing, Probe, Rank, Result, Signature};
use transom_runtime::{Tag, launch_test};

/// Both ranks send `count` messages of two pieces before they receive any.
fn cross<B: Backend>(comm: &Comm<B>, count: u32, len: usize) -> Result<()> {
    let other = 1 - comm.rank().0;
    let bytes = |rank| (0..len).map(|at| ((at + rank) % 251) as u8).collect::<Vec<_>>();
    let (outbox, inbox) = (memory(comm, &bytes(comm.rank().0))?, memory(comm, &vec![0; len])?);
    let pieces = [outbox.span(0, 1), outbox.span(1, len - 1)].map(Source::Held);
    let sends = (0..count).map(|tag| comm.start_send(outgoing(other, tag, Standard, &pieces)));
    let sends = sends.collect::<Result<Vec<_>>>()?;
    comm.barrier()?;
    for tag in 0..count {
        let outcome = comm.wait(&post(comm, pattern(Some(other), None), &inbox)?)?;
        assert_eq!((outcome.tag, outcome.bytes), (Tag(tag), len));
    }
    assert!(contents(comm, &inbox) == bytes(other));
    sends.iter().try_for_each(|send| comm.wait(send).map(drop))
}

#[test]
fn sends_overflow_and_go_out_of_line() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        cross(comm, 20, 2)?;
        cross(comm, 18, 200)?;
        cross(comm, 1, 5000)
    }
    assert_eq!(valid!(2, program).executions, 1);
    launch_test(2, |comm| cross(comm, 100_000, 8).and_then(|()| cross(comm, 1, 20 << 20))).unwrap();
}

#[test]
fn a_posted_receive_matches_while_its_rank_waits_elsewhere() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        for source in [Some(0), None] {
            let inbox = memory(comm, &[0])?;
            if comm.rank() == Rank(0) {
                send(comm, 1, 0, Synchronous, 7)?;
                comm.barrier()?;
            } else {
                let request = post(comm, pattern(source, Some(0)), &inbox)?;
                comm.barrier()?;
                comm.wait(&request)?;
                assert_eq!(contents(comm, &inbox), [7]);
            }
        }
        Ok(())
    }
    assert_eq!(valid!(2, program).executions, 1);
}

#[test]
fn tests_and_probes_are_polled() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        if comm.rank() == Rank(0) {
            return (0..3).try_for_each(|tag| send(comm, 1, tag, Standard, 5 + tag as u8));
        }
        let (inbox, any) = (memory(comm, &[0])?, pattern(None, None));
        let request = post(comm, any, &inbox)?;
        comm.poll_until(|| Ok(comm.probe(any, Probe { waits: false, claims: false })?.is_some()))?;
        let claimed = comm.probe(any, Probe { waits: true, claims: true })?.unwrap();
        let other = comm.buffer::<u8>(1)?;
        comm.aside(claimed.claim.unwrap()).receive(&other, None, None)?;
        assert_eq!((claimed.tag, other.load(0)?), (Tag(1), 6));
        comm.poll_until(|| Ok(comm.test_any(&[&request])?.is_some()))?;
        let last = post(comm, pattern(Some(0), Some(2)), &inbox)?;
        comm.poll_until(|| Ok(comm.test_all(&[&last])?.is_some()))?;
        assert_eq!(contents(comm, &inbox), [7]);
        Ok(())
    }
    assert_eq!(valid!(2, program).verdict, Verdict::Verified);
}

#[test]
fn a_thread_may_cancel_a_receive_that_another_waits_for() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let request = post(comm, pattern(None, None), &memory(comm, &[0])?)?;
        comm.parallel(2, |thread| match thread {
            0 => comm.wait(&request).map(|outcome| assert!(outcome.cancelled)),
            _ => comm.cancel(&request),
        })
    }
    crate::valid!(1, program).assert_verified();
}

#[test]
fn a_cancelled_receive_leaves_its_message_to_the_next() {
    fn program<B: Backend>(comm: &Comm<B>) -> Result<()> {
        let (inbox, from_0) = (memory(comm, &[0])?, pattern(Some(0), Some(0)));
        if comm.rank() == Rank(0) {
            let outbox = memory(comm, &[9])?;
            comm.abandon(&comm.start_send(outgoing(
                1,
                0,
                Synchronous,
                &[Source::Held(outbox.all())],
            ))?)?;
            comm.barrier()?;
            comm.write(&[0], outbox.all());
            return Ok(());
        }
        let request = post(comm, from_0, &inbox)?;
        comm.cancel(&request)?;
        if comm.wait(&request)?.cancelled {
            comm.wait(&post(comm, from_0, &inbox)?)?;
        }
        assert_eq!(contents(comm, &inbox), [9]);
        comm.barrier()
    }
    assert!(valid!(2, program).executions >= 2);
}

#[test]
fn wait_any_may_pick_each_request() {
    let program = |comm: &Comm<_>| {
        if comm.rank() != Rank(0) {
            return send(comm, 0, 0, Standard, 1);
        }
        let inboxes = [memory(comm, &[0])?, memory(comm, &[0])?];
        let first = post(comm, pattern(Some(1), Some(0)), &inboxes[0])?;
        let second = post(comm, pattern(Some(2), Some(0)), &inboxes[1])?;
        comm.wait_any(&[&first, &second])?;
        comm.wait(&second).map(drop)
    };
    assert_eq!(findings(3, program), [("inactive-request", vec![0])]);
}

#[test]
fn a_polled_send_may_wait_for_its_receive() {
    let report = check(2, |comm| {
        let other = 1 - comm.rank().0;
        let request = comm.start_send(outgoing(other, 0, Standard, &[]))?;
        comm.poll_until(|| Ok(comm.test_any(&[&request])?.is_some()))?;
        comm.wait(&post(comm, pattern(Some(other), Some(0)), &memory(comm, &[])?)?).map(drop)
    });
    assert_eq!(report.findings[0].diagnostic.rule, "endless-poll", "{report}");
}

#[test]
fn only_a_synchronous_send_is_ordered_after_its_receive() {
    for (mode, races) in [(Synchronous, 0), (Standard, 1)] {
        let found = findings(2, move |comm| {
            let window = comm.allocate::<u8>(1)?;
            window.lock_all(transom_runtime::Assert::NONE)?;
            if comm.rank() == Rank(0) {
                send(comm, 1, 0, mode, 1)?;
                window.put(1, 1, 0)?;
            } else {
                window.local().load(0)?;
                comm.receive(&comm.buffer::<u8>(1)?, None, None)?;
            }
            window.unlock_all()?;
            window.free()
        });
        assert_eq!(found.len(), races);
    }
}

#[test]
fn a_request_holds_its_buffer() {
    let program = |misuse: u8| {
        move |comm: &Comm<_>| {
            let (outbox, inbox) = (memory(comm, &[1])?, memory(comm, &[0])?);
            let receive = post(comm, pattern(Some(0), Some(0)), &inbox)?;
            let send = comm.start_send(outgoing(0, 0, Standard, &[Source::Held(outbox.all())]))?;
            match misuse {
                0 => drop(contents(comm, &outbox)),
                1 => drop(contents(comm, &inbox)),
                2 => comm.write(&[2], outbox.all()),
                3 => Source::Bytes(&[2]).copy_to(Sink::Held(outbox.all())),
                4 => Backend::observe(
                    comm.backend(),
                    transom_runtime::backend::Event::Release(&inbox),
                ),
                _ => return comm.wait(&send).map(drop),
            }
            comm.wait(&send).and(comm.wait(&receive)).map(drop)
        }
    };
    assert_eq!(findings(1, program(0)), []);
    let rules = [
        "message-buffer",
        "message-buffer",
        "origin-buffer",
        "buffer-released",
        "requests-left-open",
    ];
    for (misuse, rule) in (1..).zip(rules) {
        assert_eq!(findings(1, program(misuse)), [(rule, vec![0, 0])]);
    }
}

#[test]
fn a_message_must_be_received_whole_and_as_its_types() {
    let program = |room: Option<usize>, expected| {
        move |comm: &Comm<_>| {
            if comm.rank() == Rank(0) {
                let signature = Signature::Uniform("int");
                return comm.send_bytes(Outgoing {
                    signature,
                    ..outgoing(1, 0, Buffered, &[Source::Bytes(&[1; 4])])
                });
            }
            let Some(room) = room else { return Ok(()) };
            let (inbox, signature) = (memory(comm, &vec![0; room])?, Signature::Uniform(expected));
            let outcome = comm.receive_bytes(Incoming {
                pattern: pattern(None, None),
                into: &[inbox.all()],
                signature,
            })?;
            assert_eq!(outcome.error, (room < 4).then_some(Error::Truncated { sent: 4, room }));
            Ok(())
        }
    };
    assert_eq!(findings(2, program(Some(8), "int")), []);
    assert_eq!(findings(2, program(Some(8), "float")), [("mismatched-types", vec![0, 1])]);
    assert_eq!(findings(2, program(Some(2), "int")), [("truncated", vec![1])]);
    assert_eq!(findings(2, program(None, "int")), [("unreceived-message", vec![0])]);
}
