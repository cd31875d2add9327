//! Bursts of operations of every kind and length, held to a copy that is changed one at a time.
//!
//! Each origin has a stripe of its own in each target's part.

use crate::{Comm, Machine, NONE, contents, memory, on, text};
use fastrand::Rng;
use transom_model::Model;
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Blocks, Memory, Source};
use transom_runtime::{Datatype, Hints, Op, Piece, Rank, RawMemory, RawWindow, Result};

#[derive(Clone, Copy)]
enum Step {
    Put(usize),
    Get(usize),
    /// So many blocks of so many bytes.
    PutBlocks(usize, usize),
    GetBlocks(usize, usize),
    /// So many elements, and whether they are fetched.
    Change(Datatype, Update, usize, bool),
    /// The last change again, on the first so many of its elements.
    Again(usize),
    Skip(usize),
    /// Flushes, and goes back to the start of the stripe.
    Flush,
}

struct Origin<'a> {
    comm: &'a Comm,
    window: &'a RawWindow<Model>,
    target: Rank,
    start: isize,
    copy: Vec<u8>,
    /// Where the next operation goes.
    at: usize,
    last_change: Option<(usize, Datatype, Update, usize)>,
    /// Each buffer of a pending operation, and what it must hold once that is complete.
    buffers: Vec<(Memory, Vec<u8>)>,
    steps: usize,
}

impl Origin<'_> {
    fn buffer(&mut self, before: &[u8], after: &[u8]) -> Result<Memory> {
        let buffer = memory(self.comm, before)?;
        self.buffers.push((buffer.clone(), after.to_vec()));
        Ok(buffer)
    }

    fn copy_blocks(&mut self, puts: bool, count: usize, len: usize) -> Result<()> {
        let (near, far, at) = (len + 1, len + 3, self.at);
        let before = text((count - 1) * near + len, self.steps);
        let mut after = before.clone();
        for block in 0..count {
            let (own, theirs) =
                (&mut after[block * near..][..len], &mut self.copy[at + block * far..][..len]);
            if puts { theirs.copy_from_slice(own) } else { own.copy_from_slice(theirs) }
        }
        let buffer = self.buffer(&before, &after)?;
        let (action, from, into) = match puts {
            true => (Action::Put(Source::Held(buffer.all())), near, far),
            false => (Action::Get(buffer.all()), far, near),
        };
        self.at += (count - 1) * far + len;
        let (piece, blocks) =
            (Piece { offset: at as isize, action }, Blocks { count, len, from, into });
        self.window.issue_strided("copy", self.target, self.start, piece, blocks)
    }

    fn change(
        &mut self,
        at: usize,
        datatype: Datatype,
        update: Update,
        count: usize,
        fetches: bool,
    ) -> Result<()> {
        let len = (count - 1) * datatype.size() + datatype.trimmed_size();
        let (operands, old) = (text(len, self.steps), self.copy[at..at + len].to_vec());
        let compared = if self.steps.is_multiple_of(3) { text(len, 0) } else { old.clone() };
        let compares = update == Update::Compare;
        let expected = if compares { transom_runtime::bits(&compared) } else { 0 };
        update.apply_all(datatype, &mut self.copy[at..at + len], &operands, expected);
        // A fetch leaves the padding of its buffer alone.
        let mut fetched = vec![0; len];
        datatype.data(len).for_each(|run| fetched[run.clone()].copy_from_slice(&old[run]));
        let reads = update == Update::Op(Op::NoOp);
        let result = (fetches || compares || reads)
            .then(|| self.buffer(&vec![0; len], &fetched))
            .transpose()?;
        let action = Action::Accumulate(Accumulate {
            datatype,
            update,
            operand: (!reads).then_some(Source::Bytes(&operands)),
            compare: compares.then_some(Source::Bytes(&compared)),
            result: result.as_ref().map(Memory::all),
        });
        self.at = self.at.max(at + len);
        self.window.issue_whole("change", self.target, self.start + at as isize, action)
    }

    fn take(&mut self, step: Step) -> Result<()> {
        self.steps += 1;
        match step {
            Step::Put(len) => self.copy_blocks(true, 1, len)?,
            Step::Get(len) => self.copy_blocks(false, 1, len)?,
            Step::PutBlocks(count, len) => self.copy_blocks(true, count, len)?,
            Step::GetBlocks(count, len) => self.copy_blocks(false, count, len)?,
            Step::Change(datatype, update, count, fetches) => {
                self.last_change = Some((self.at, datatype, update, count));
                self.change(self.at, datatype, update, count, fetches)?;
            }
            Step::Again(most) => {
                let (at, datatype, update, count) = self.last_change.unwrap();
                self.change(at, datatype, update, count.min(most), true)?;
            }
            Step::Skip(len) => self.at += len,
            Step::Flush => {
                self.window.flush(self.target)?;
                for (buffer, expected) in self.buffers.drain(..) {
                    assert!(contents(self.comm, &buffer) == expected, "before step {}", self.steps);
                }
                self.at = 0;
            }
        }
        Ok(())
    }
}

/// Each of the first `origins` ranks takes `steps` on each of the last two ranks.
fn run(comm: &Comm, flavour: usize, origins: usize, stripe: usize, steps: &[Step]) -> Result<()> {
    let len = origins * stripe;
    let own = memory(comm, &vec![0; len])?;
    let brought = [RawMemory::Allocated(len), RawMemory::Created(own.clone()), RawMemory::Dynamic];
    let window = comm.raw_window(brought.into_iter().nth(flavour).unwrap(), 1, Hints::default())?;
    let mut starts = vec![0; comm.size()];
    if flavour == 2 {
        window.attach_memory(own.clone())?;
        starts = comm.allgather(own.all().addresses().start as u64)?;
    }
    window.lock_all(NONE)?;
    for target in Rank::all(comm.size()).skip(comm.size() - 2).filter(|_| comm.rank().0 < origins) {
        let start = (starts[target.0] as usize + comm.rank().0 * stripe) as isize;
        let (window, copy, buffers) = (&window, vec![0; stripe], Vec::new());
        let mut origin = Origin {
            comm,
            window,
            target,
            start,
            copy,
            at: 0,
            last_change: None,
            buffers,
            steps: 0,
        };
        let (first, last) =
            ([Step::Put(stripe), Step::Flush], [Step::Flush, Step::Get(stripe), Step::Flush]);
        first.iter().chain(steps).chain(&last).try_for_each(|&step| origin.take(step))?;
    }
    window.unlock_all().and(window.close())
}

fn check(machine: Machine, (ranks, origins): (usize, usize), stripe: usize, steps: &[Step]) {
    for flavour in 0..3 {
        let steps = steps.to_vec();
        machine.sample(ranks, 2, move |comm| run(comm, flavour, origins, stripe, &steps));
    }
}

const SUM: Update = Update::Op(Op::Sum);

on!(every_type_and_operation_is_applied: windows);
fn every_type_and_operation_is_applied(machine: Machine) {
    use Datatype::*;
    let mut steps = Vec::new();
    for datatype in [U8, I16, U32, U64, F32, F64, C32, F64Int, I16Int, I32Int] {
        let ops = [Op::Sum, Op::Max, Op::MaxLoc, Op::Replace, Op::NoOp];
        let ops = ops.into_iter().filter(|&op| datatype.defines(op)).map(Update::Op);
        for update in ops.chain(datatype.is_integer().then_some(Update::Compare)) {
            let counts: &[_] = if update == Update::Compare { &[1, 1] } else { &[1, 2, 4] };
            steps.extend(counts.iter().map(|&count| Step::Change(datatype, update, count, true)));
            steps.extend([Step::Skip(1), Step::Change(datatype, update, 1, true), Step::Flush]);
        }
    }
    check(machine, (2, 1), 144, &steps);
}

on!(bursts_keep_their_order: windows);
fn bursts_keep_their_order(machine: Machine) {
    let (rng, mut steps) = (&mut Rng::with_seed(1), Vec::new());
    for _ in 0..16 {
        for _ in 0..rng.usize(1..7) {
            let (len, count) = (rng.choice([1, 3, 8, 8, 16, 17, 33]).unwrap(), rng.usize(2..5));
            let datatype = rng.choice([Datatype::U32, Datatype::U64]).unwrap();
            steps.extend(match rng.u8(..8) {
                0 => vec![Step::Put(len), Step::Put(5), Step::Put(8)],
                1 => vec![Step::Put(len), Step::Skip(len), Step::Put(len)],
                2 => vec![Step::Get(len), Step::Put(4)],
                3 => vec![Step::PutBlocks(count, len.min(17))],
                4 => vec![Step::GetBlocks(count, len.min(17))],
                5 => {
                    vec![Step::Change(datatype, SUM, count, false), Step::Again(1), Step::Again(4)]
                }
                6 => vec![Step::Change(datatype, Update::Compare, 1, true), Step::Again(1)],
                _ => vec![Step::Put(len), Step::Change(datatype, SUM, 1, false), Step::Put(len)],
            });
        }
        steps.push(Step::Flush);
    }
    check(machine, (3, 2), 608, &steps);
}

on!(long_operations_go_in_pieces: Kernel Relay Service Ib);
fn long_operations_go_in_pieces(machine: Machine) {
    let steps = [
        Step::Change(Datatype::U32, SUM, 8_300, true),
        Step::Flush,
        Step::Change(Datatype::F64Int, Update::Op(Op::MaxLoc), 100, true),
        Step::PutBlocks(5, 100),
        Step::GetBlocks(5, 100),
        Step::Flush,
        Step::PutBlocks(2, 33_000),
        Step::Flush,
        Step::GetBlocks(3, 20_000),
    ];
    machine.sample(2, 1, move |comm| run(comm, 1, 1, 140_000, &steps));
}

on!(many_origins_share_a_desk: Relay Service);
fn many_origins_share_a_desk(machine: Machine) {
    let steps = [Step::Put(8), Step::Get(8), Step::Put(16), Step::Get(100), Step::Put(100)];
    machine.sample(6, 6, move |comm| run(comm, 1, 6, 240, &steps));
}

on!(more_fetches_than_a_nic_takes_wait_their_turn: Ib Shallow);
fn more_fetches_than_a_nic_takes_wait_their_turn(machine: Machine) {
    let steps = [[Step::Get(8); 9], [Step::Put(8); 9]].concat().repeat(5);
    machine.sample(2, 8, move |comm| run(comm, 0, 1, 720, &steps));
}

on!(all_lanes_together_keep_within_the_total: Shallow);
fn all_lanes_together_keep_within_the_total(machine: Machine) {
    // Priorities let completions lag far behind.
    machine.sample_by(transom_model::Engine::Pct, 3, 60, |comm| {
        let window = comm.allocate::<u8>(3)?;
        window.lock_all(NONE)?;
        for target in (0..9).filter(|_| comm.rank() == Rank(0)) {
            window.put(1, target % 3, target / 3)?;
        }
        window.unlock_all().and(window.free())
    });
}

on!(a_target_packs_the_blocks_that_it_fetches: Service);
fn a_target_packs_the_blocks_that_it_fetches(machine: Machine) {
    machine.sample(2, 2, |comm| run(comm, 1, 1, 64, &[Step::GetBlocks(4, 3)]));
}
