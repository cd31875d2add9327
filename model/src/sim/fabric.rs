//! What every simulated NIC shares: its listeners, and the limits that it holds the protocol to.
//!
//! The limits are small, so that small scenarios reach them.

use crate::finding::Problem;
use crate::monitor;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use transom_runtime::Rank;
use transom_runtime::platform::Region;
use transom_runtime::protocols::ib::{
    Class, Completion, Limits, Listener, Payload, Queue, Request, Ticket, Work,
};

pub const LIMITS: Limits =
    Limits { inline: 8, transfer: 4096, send: 1024, reads: 4, completions: 1 << 20 };

/// Every rank's readable byte. No program can see it, so it needs no memory.
pub const ANCHOR: Region = Region { key: 0, address: 0 };

/// One end of a queue pair.
pub type End = (Rank, Queue);

pub type Completed = Box<dyn FnMut(Completion) + Send>;
pub type Received = Box<dyn FnMut(Vec<u8>) + Send>;

struct State {
    depth: u64,
    posted: Ticket,
    reported: Ticket,
    reads: VecDeque<Ticket>,
    /// In the error state, which flushes every later request.
    failed: bool,
    completed: Option<Completed>,
    received: Option<Received>,
}

thread_local! {
    static ENDS: RefCell<FxHashMap<End, State>> = RefCell::default();
    /// For each rank, the completions that its listeners have not yet taken.
    static UNHEARD: RefCell<FxHashMap<Rank, usize>> = RefCell::default();
    /// How many of those a rank has room for.
    pub static CAPACITY: Cell<usize> = const { Cell::new(LIMITS.completions) };
}

fn with<R>(end: End, call: impl FnOnce(&mut State) -> R) -> R {
    ENDS.with_borrow_mut(|ends| {
        call(ends.get_mut(&end).expect("a queue is connected before it is used"))
    })
}

pub fn reset() {
    ENDS.take();
    UNHEARD.take();
    CAPACITY.set(LIMITS.completions);
}

pub fn other_end((rank, queue): End) -> End {
    (queue.peer, Queue { peer: rank, ..queue })
}

pub fn connect(end: End, depth: u64, Listener { completed, received }: Listener) {
    let (completed, received) = (Some(completed), Some(received));
    let (reported, reads) = (Ticket(0), VecDeque::new());
    let state =
        State { depth, posted: Ticket(0), reported, reads, failed: false, completed, received };
    ENDS.with_borrow_mut(|ends| ends.insert(end, state));
}

pub fn depth(end: End) -> u64 {
    with(end, |state| state.depth)
}

/// Has `start` begin `request`, unless its queue pair has failed. Returns what must be reported.
pub fn post(
    end: End,
    request: Request,
    start: impl FnOnce(Request) -> transom_runtime::Result<()>,
) -> Option<Completion> {
    let (ticket, signalled) = (request.ticket, request.signalled);
    admit(end, &request);
    let mut completion = if with(end, |state| state.failed) {
        Err("the request is flushed, since its queue pair has failed".to_owned())
    } else {
        start(request).map(|()| ticket).map_err(|error| error.to_string())
    };
    if !signalled && completion.is_ok() {
        return None;
    }
    let unheard =
        UNHEARD.with_borrow_mut(|all| *all.entry(end.0).and_modify(|n| *n += 1).or_insert(1));
    let overruns = unheard > CAPACITY.get();
    if overruns {
        completion = Err("a completion queue has overrun".to_owned());
    }
    if completion.is_err() {
        let fails =
            |other: End| other == end || other == other_end(end) || (overruns && other.0 == end.0);
        ENDS.with_borrow_mut(|ends| {
            ends.iter_mut().for_each(|(&end, state)| state.failed |= fails(end))
        });
    }
    Some(completion)
}

/// Replies do not count.
fn exceeds_total(rank: Rank) -> bool {
    let Some(total) = monitor::with(|monitor| monitor.setup.depths.total) else { return false };
    ENDS.with_borrow(|ends| {
        let own = ends
            .iter()
            .filter(|((from, queue), _)| (*from, queue.class) == (rank, Class::Requests));
        own.map(|(_, state)| state.posted.0 - state.reported.0).sum::<u64>() > total.get().into()
    })
}

/// Reports whatever limit `request` breaks.
fn admit(end: End, request: &Request) {
    let (in_flight, reads, depth) = with(end, |state| {
        state.posted = request.ticket;
        state.reads.extend(request.work.fetches().then_some(request.ticket));
        (request.ticket.0 - state.reported.0, state.reads.len(), state.depth)
    });
    let broken = match &request.work {
        _ if in_flight > depth => "the send queue overflows",
        _ if exceeds_total(end.0) => "more requests are in flight than the total depth",
        _ if reads > LIMITS.reads => "too many reads and atomics are in flight",
        Work::Write { from: Payload::Copied(bytes), .. } if bytes.len() > LIMITS.transfer => {
            "a write is too long"
        }
        Work::Write { from: Payload::Held(memory), .. } if memory.all().len() > LIMITS.transfer => {
            "a write is too long"
        }
        Work::Read { len, .. } if *len > LIMITS.transfer => "a read is too long",
        Work::Send(bytes) if bytes.len() > LIMITS.send => "a send is too long",
        Work::FetchAdd { at, .. } | Work::CompareSwap { at, .. } if at.address % 8 != 0 => {
            "an atomic is not aligned"
        }
        _ => return,
    };
    monitor::report(Problem::Verbs(broken.to_owned()));
}

/// Tells the listener of a completion. It may take steps, so it is lent out meanwhile.
pub fn report(end: End, completion: Completion) {
    UNHEARD.with_borrow_mut(|all| *all.entry(end.0).or_insert(1) -= 1);
    let mut completed = with(end, |state| {
        if let Ok(ticket) = completion {
            state.reported = ticket;
            state.reads.retain(|&read| read > ticket);
        }
        state.completed.take().expect("completions come one at a time")
    });
    completed(completion);
    with(end, |state| state.completed = Some(completed));
}

/// Gives the listener a message.
pub fn deliver(end: End, bytes: Vec<u8>) {
    let mut received =
        with(end, |state| state.received.take().expect("messages come one at a time"));
    received(bytes);
    with(end, |state| state.received = Some(received));
}

/// What an atomic makes of the word that it finds.
pub fn atomic(work: &Work) -> impl Fn(u64) -> Option<u64> + use<> {
    let (add, exchange) = match *work {
        Work::FetchAdd { add, .. } => (add, None),
        Work::CompareSwap { compare, swap, .. } => (0, Some((compare, swap))),
        _ => unreachable!("only an atomic changes a word"),
    };
    move |old: u64| match exchange {
        Some((compare, swap)) => (old == compare).then_some(swap),
        None => (add != 0).then_some(old.wrapping_add(add)),
    }
}

/// The part of `Nic` that does not depend on when things happen.
macro_rules! nic_setup {
    ($fresh_name:path) => {
        fn limits(&self) -> ib::Limits {
            ib::Limits { completions: fabric::CAPACITY.get(), ..fabric::LIMITS }
        }

        fn register(&self, memory: &Memory) -> transom_runtime::Result<Region> {
            Ok(store::expose($fresh_name(), memory))
        }

        fn anchor(&self, _: Rank) -> Region {
            fabric::ANCHOR
        }

        fn connect(
            &self,
            queue: Queue,
            depth: u64,
            listener: ib::Listener,
        ) -> transom_runtime::Result<()> {
            fabric::connect((self.0, queue), depth, listener);
            Ok(())
        }
    };
}

pub(crate) use nic_setup;
