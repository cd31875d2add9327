//! The job's own segment: barrier counters, and one ring of cells that carries messages to each
//! rank.
//!
//! A sender takes consecutive cells for its whole message with one addition, so messages never
//! interleave. It waits only when the ring is full, until the receiver is in any receive.

use crate::memory::{Sink, Source, Span};
use crate::platform::{Counter, Layout, Platform, Segment, Word};
use crate::protocols::board::{Board, Slots};
use crate::protocols::mailbox::{Envelope, Feed, Partial};
use crate::{Rank, Result, Tag};
use std::sync::atomic::Ordering::Relaxed;

const CELLS: usize = 16;
const CELL: usize = 4096;

/// The source, the tag or `NO_TAG`, and the length. Only a message's first cell fills it in.
type Header = [u64; 3];
const HEADER: usize = size_of::<Header>();
const PAYLOAD: usize = CELL - HEADER;
const NO_TAG: u64 = u64::MAX;

pub(in crate::protocols) struct Endpoint<P: Platform> {
    rank: Rank,
    barriers: usize,
    segment: P::Segment,
}

/// One use of one cell of a rank's ring.
struct Cell<'a, P: Platform> {
    header: Span<'a>,
    payload: Span<'a>,
    /// Counts how often the cell has been filled.
    filled: &'a P::Counter,
    /// Counts the cells that the ring's rank has emptied.
    emptied: &'a P::Counter,
}

impl<P: Platform> Endpoint<P> {
    pub fn new(platform: &P, rank: Rank, size: usize) -> Result<Self> {
        let barriers = Slots { size }.barriers();
        let counters = size * (barriers + CELLS + 1);
        let layout = Layout { words: size, counters, zeroed: 0, scratch: size * CELLS * CELL };
        Ok(Endpoint { rank, barriers, segment: platform.world(layout)? })
    }

    pub fn send(&self, destination: Rank, tag: Option<Tag>, bytes: &[u8]) {
        let cells = bytes.len().div_ceil(PAYLOAD).max(1);
        // Relaxed: it only shares out the cells, whose counters order their contents.
        let first = self.segment.word(destination.0).fetch_add(cells as u64, Relaxed);
        let mut pieces = bytes.chunks(PAYLOAD);
        for number in first..first + cells as u64 {
            let cell = self.cell(destination, number);
            if let Some(previous_use) = number.checked_sub(CELLS as u64) {
                cell.emptied.wait(previous_use + 1);
            }
            if number == first {
                let tag = tag.map_or(NO_TAG, |Tag(tag)| tag.into());
                let header: Header = [self.rank.0 as u64, tag, bytes.len() as u64];
                P::copy(Source::Bytes(bytemuck::bytes_of(&header)), Sink::Held(cell.header));
            }
            if let Some(piece) = pieces.next() {
                P::copy(Source::Bytes(piece), Sink::Held(cell.payload.part(0, piece.len())));
            }
            cell.filled.signal(1);
        }
    }

    fn row(&self, rank: Rank, slot: usize) -> &P::Counter {
        self.segment.counter(rank.0 * (self.barriers + CELLS + 1) + slot)
    }

    fn cell(&self, rank: Rank, number: u64) -> Cell<'_, P> {
        let index = number as usize % CELLS;
        let bytes = self.segment.bytes().span((rank.0 * CELLS + index) * CELL, CELL);
        Cell {
            header: bytes.part(0, HEADER),
            payload: bytes.part(HEADER, PAYLOAD),
            filled: self.row(rank, self.barriers + index),
            emptied: self.row(rank, self.barriers + CELLS),
        }
    }
}

impl<P: Platform> Feed for Endpoint<P> {
    fn wait(&self, number: u64) {
        self.cell(self.rank, number).filled.wait(number / CELLS as u64 + 1);
    }

    fn take(&self, number: u64, partial: &mut Partial) -> Option<Envelope> {
        let cell = self.cell(self.rank, number);
        let (mut message, len) = partial.take().unwrap_or_else(|| {
            let mut header = Header::default();
            P::copy(Source::Held(cell.header), Sink::Bytes(bytemuck::bytes_of_mut(&mut header)));
            let [source, tag, len] = header;
            let (source, tag) = (Rank(source as usize), u32::try_from(tag).ok().map(Tag));
            (Envelope { source, tag, bytes: Vec::with_capacity(len as usize) }, len as usize)
        });
        let start = message.bytes.len();
        message.bytes.resize(len.min(start + PAYLOAD), 0);
        let piece = &mut message.bytes[start..];
        P::copy(Source::Held(cell.payload.part(0, piece.len())), Sink::Bytes(piece));
        cell.emptied.signal(1);
        if message.bytes.len() == len {
            return Some(message);
        }
        *partial = Some((message, len));
        None
    }
}

impl<P: Platform> Board<P> for Endpoint<P> {
    #[inline]
    fn signal(&self, rank: Rank, slot: usize) {
        self.row(rank, slot).signal(1);
    }

    #[inline]
    fn counter(&self, slot: usize) -> &P::Counter {
        self.row(self.rank, slot)
    }
}
