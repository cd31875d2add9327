//! One communicator's collective calls, through a segment that its ranks share.
//!
//! In each call, every rank shows a header in the next slot of a ring of its own, and whoever needs
//! its contribution reads it there. A short one lies in the header's cache line, a longer one in
//! the slot, and a long one in a parcel. A rank that shows a call has finished the one before, so
//! twice in each lap a rank waits until all have come within half a lap, and no slot is overwritten
//! too early. That also bounds how far a root can run ahead.

use crate::backend::{Contribution, Group};
use crate::memory::{Sink, Source, Span};
use crate::platform::{Counter, Layout, NOTE, Platform, Segment, Wait};
use crate::protocols::board::{assemble, count};
use crate::protocols::parcel::Parcel;
use crate::{Rank, Result};
use std::ops::Range;

const SLOTS: u64 = 16;
const ROOM: usize = 2048;
/// The longest contribution that fits beside the header.
const SHORT: usize = NOTE - size_of::<Header>();

pub(in crate::protocols) struct Stage<P: Platform> {
    segment: P::Segment,
    rank: Rank,
    size: usize,
    calls: P::Word,
    barriers: P::Word,
}

/// Where a contribution is.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u32)]
enum Form {
    /// The same bytes for all, in the note or the slot.
    Same,
    /// As many bytes for each other rank, there too.
    Each,
    Parcel,
    /// It is sent to each destination.
    Messages,
}

/// The call's identity and the form, and the length for one destination.
type Header = [u64; 2];

/// What a rank has shown.
pub(in crate::protocols) enum Shown<'a> {
    Bytes(Span<'a>),
    Parcel(Parcel),
    /// Its contribution comes as a message.
    Sent,
    AnotherCall,
}

impl<P: Platform> Stage<P> {
    pub fn layout(size: usize) -> Layout {
        let slots = size * SLOTS as usize;
        Layout { counters: 1 + slots, scratch: slots * ROOM, ..Layout::default() }
    }

    pub fn new(segment: P::Segment, &Group { rank, size, .. }: &Group) -> Self {
        Stage { segment, rank, size, calls: P::Word::default(), barriers: P::Word::default() }
    }

    #[inline(always)]
    pub fn barrier(&self, what: impl FnOnce() -> Wait) {
        let all = self.segment.counter(self.size * SLOTS as usize);
        assemble::<P>(all, self.size, count::<P>(&self.barriers), what);
    }

    /// Begins this rank's next call, and returns its number.
    #[inline(always)]
    pub fn begin(&self, what: impl Fn(Rank) -> Wait) -> u64 {
        let call = count::<P>(&self.calls) - 1;
        if call >= SLOTS && call.is_multiple_of(SLOTS / 2) {
            self.expect(0..self.size, call - SLOTS / 2);
            Rank::all(self.size).for_each(|rank| self.await_shown(rank, call - SLOTS / 2, &what));
        }
        call
    }

    /// Shows this rank's `contribution` to `destinations`. Returns whether it has yet to be sent.
    #[inline(always)]
    pub fn show(
        &self,
        platform: &P,
        (call, identity): (u64, u32),
        contribution: Contribution<'_>,
        destinations: Range<usize>,
    ) -> Result<bool> {
        let slot = self.slot(self.rank, call);
        let mut others = destinations.filter(|&rank| rank != self.rank.0);
        let readers = others.clone();
        let len = others.next().map_or(0, |first| contribution.to(Rank(first)).len());
        let place = |bytes: &[u8], at: usize, total: usize| {
            P::copy(Source::Bytes(bytes), Sink::Held(self.room(slot, total).part(at, len)));
        };
        let form = match contribution {
            Contribution::Same(bytes) if len > ROOM => {
                let data = (&[Source::Bytes(bytes)][..], len);
                Parcel::write(platform, data, readers.count(), |parcel| {
                    parcel.store::<P>(self.room(slot, Parcel::NAME));
                    self.publish(slot, identity, Form::Parcel, len);
                })?;
                return Ok(false);
            }
            Contribution::Same(bytes) => {
                place(&bytes[..len], 0, len);
                Form::Same
            }
            Contribution::Each(all)
                if len * (self.size - 1) <= ROOM && others.all(|rank| all[rank].len() == len) =>
            {
                for rank in readers {
                    place(all[rank], seat(Rank(rank), self.rank) * len, (self.size - 1) * len);
                }
                Form::Each
            }
            Contribution::Each(_) => Form::Messages,
        };
        self.publish(slot, identity, form, len);
        Ok(form == Form::Messages)
    }

    #[inline(always)]
    fn publish(&self, slot: usize, identity: u32, form: Form, len: usize) {
        let header: Header = [u64::from(identity) << 32 | form as u64, len as u64];
        P::copy(Source::Bytes(bytemuck::bytes_of(&header)), Sink::Held(self.header(slot)));
        self.segment.counter(slot).signal(1);
    }

    /// Passes the time until `ranks` have shown `call`. Waiting for each in turn would spin again
    /// and again for ranks that have no core.
    #[inline(always)]
    pub fn expect(&self, mut ranks: Range<usize>, call: u64) {
        let has_shown =
            |rank| self.segment.counter(self.slot(Rank(rank), call)).reached(call / SLOTS + 1);
        if ranks.len() > 2 {
            P::idle(|| {
                ranks.start += ranks.clone().take_while(|&rank| has_shown(rank)).count();
                ranks.is_empty()
            });
        }
    }

    /// What `source` shows this rank, once it does. Bytes stay until this rank's next call.
    #[inline(always)]
    pub fn watch(
        &self,
        source: Rank,
        (call, identity): (u64, u32),
        what: impl Fn(Rank) -> Wait,
    ) -> Shown<'_> {
        self.await_shown(source, call, what);
        let (slot, mut header) = (self.slot(source, call), Header::default());
        P::copy(Source::Held(self.header(slot)), Sink::Bytes(bytemuck::bytes_of_mut(&mut header)));
        let len = header[1] as usize;
        match Form::from_repr(header[0] as u32) {
            _ if (header[0] >> 32) as u32 != identity => Shown::AnotherCall,
            Some(Form::Same) => Shown::Bytes(self.room(slot, len)),
            Some(Form::Each) => {
                let all = self.room(slot, (self.size - 1) * len);
                Shown::Bytes(all.part(seat(self.rank, source) * len, len))
            }
            Some(Form::Parcel) => Shown::Parcel(Parcel::load::<P>(self.room(slot, Parcel::NAME))),
            Some(Form::Messages) | None => Shown::Sent,
        }
    }

    #[inline(always)]
    fn await_shown(&self, rank: Rank, call: u64, what: impl Fn(Rank) -> Wait) {
        P::wait(self.segment.counter(self.slot(rank, call)), call / SLOTS + 1, || what(rank));
    }

    #[inline]
    fn slot(&self, rank: Rank, call: u64) -> usize {
        rank.0 * SLOTS as usize + (call % SLOTS) as usize
    }

    #[inline(always)]
    fn header(&self, slot: usize) -> Span<'_> {
        self.segment.note(slot).part(0, size_of::<Header>())
    }

    /// Where a slot holds `len` bytes.
    #[inline(always)]
    fn room(&self, slot: usize, len: usize) -> Span<'_> {
        match len {
            ..=SHORT => self.segment.note(slot).part(size_of::<Header>(), len),
            _ => self.segment.bytes().span(slot * ROOM, len),
        }
    }
}

/// The place of `reader` among the ranks other than `source`.
#[inline(always)]
fn seat(reader: Rank, source: Rank) -> usize {
    reader.0 - usize::from(reader > source)
}
