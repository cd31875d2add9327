//! The way to one target's private memory, for one window.
//!
//! Each trip there costs far more than a small operation. So a lone operation goes at once, and
//! those of a burst are gathered until the flush. A long one is cut into errands, and the origin
//! packs the next while the target unpacks the last.

use super::errand::{Errand, HEADER, hand_over, push_or_pull_run};
use super::relay::{CARGO, Desk, TRAYS, Tray};
use crate::backend::Action;
use crate::memory::{Memory, Sink, Source, Span};
use crate::platform::{Mutex, Platform, Region, Word};
use crate::{Datatype, Error, Result};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The longest operation that is gathered, and the room for all of them.
const SMALL: usize = 512;
const BATCH: usize = 16 << 10;

// What the operations since the last flush looked like.
const NONE: u64 = 0;
const ONE: u64 = 1;
const BURST: u64 = 2;

pub struct Courier<P: Platform> {
    platform: Arc<P>,
    desk: Option<Arc<Desk<P>>>,
    /// A hint.
    traffic: P::Word,
    /// Whether the batch holds anything. It changes only under the mutex.
    pending: P::Word,
    /// It is held across a trip, which never waits for a thread of this rank's program.
    batch: P::Mutex<Batch>,
}

/// Operations that have been gathered.
#[derive(Default)]
pub struct Batch {
    errands: Option<Memory>,
    size: usize,
    operations: usize,
    cost: u64,
    /// Where the last errand starts, if it is a put that the next one may extend.
    open: Option<(usize, Region)>,
    /// Where each fetching errand's cargo is, and where it goes.
    results: Vec<(usize, Datatype, Memory)>,
    /// The bytes of the window that each errand reaches.
    pub reached: Vec<Range<usize>>,
    pub accumulates: bool,
}

impl<P: Platform> Courier<P> {
    pub fn new(platform: &Arc<P>, desk: Option<Arc<Desk<P>>>) -> Self {
        let (traffic, pending) = Default::default();
        let batch = P::Mutex::new(Batch::default());
        Courier { platform: platform.clone(), desk, traffic, pending, batch }
    }

    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        // Pairs with the release in `submit`.
        self.desk.is_some() && self.pending.load(Acquire) != 0
    }

    /// Whether an operation of `len` bytes should be gathered.
    #[inline(always)]
    pub fn gathers(&self, len: usize) -> bool {
        if self.desk.is_none() || len > P::scaled(SMALL, 16) {
            return false;
        }
        let lone = P::hint(&self.traffic) == NONE;
        if lone {
            P::set_hint(&self.traffic, ONE);
        }
        !lone
    }

    /// Adds `errand`, which is at `offset` in the window, to the batch. `guarded` runs the trip of
    /// a full one.
    #[inline(always)]
    pub fn gather(&self, errand: Errand<'_>, offset: usize, guarded: impl Guarded) -> Result<()> {
        self.batch.with(
            #[inline(always)]
            |batch| {
                if batch.size + errand.size() > P::scaled(BATCH, 128) {
                    self.submit(batch, guarded)?;
                }
                if batch.errands.is_none() {
                    batch.errands = Some(P::allocate(BATCH)?);
                }
                if batch.size == 0 {
                    // Relaxed: a flush that comes after this operation sees it.
                    self.pending.store(1, Relaxed);
                }
                batch.push::<P>(errand, offset);
                Ok(())
            },
        )
    }

    /// Returns once all that was gathered has landed.
    #[inline(always)]
    pub fn flush(&self, guarded: impl Guarded) -> Result<()> {
        if self.is_pending() {
            return self.flush_batch(guarded);
        }
        if self.desk.is_some() && P::hint(&self.traffic) != NONE {
            P::set_hint(&self.traffic, NONE);
        }
        Ok(())
    }

    #[inline(never)]
    fn flush_batch(&self, guarded: impl Guarded) -> Result<()> {
        self.batch.with(|batch| {
            let burst = batch.operations > 1 || P::hint(&self.traffic) == ONE;
            P::set_hint(&self.traffic, if burst { BURST } else { NONE });
            self.submit(batch, guarded)
        })
    }

    #[inline(never)]
    fn submit(&self, batch: &mut Batch, guarded: impl Guarded) -> Result<()> {
        let Some(errands) = batch.errands.as_ref().filter(|_| batch.size > 0) else {
            return Ok(());
        };
        let errands = errands.span(0, batch.size);
        // SAFETY: `guarded` keeps the bytes exposed, and holds the lock of their accumulates.
        let sent = guarded.run(batch, &mut || unsafe { self.carry_packed(errands, batch) });
        if sent.is_ok() {
            for (at, datatype, result) in &batch.results {
                hand_over::<P>(*datatype, errands.part(*at, result.all().len()), result.all());
            }
        }
        batch.results.clear();
        batch.reached.clear();
        (batch.size, batch.operations, batch.cost) = (0, 0, 0);
        (batch.open, batch.accumulates) = (None, false);
        self.pending.store(0, Release);
        sent
    }

    /// # Safety
    /// As for [`carry`](Self::carry).
    unsafe fn carry_packed(&self, mut errands: Span<'_>, batch: &Batch) -> Result<()> {
        let mut trying = true;
        while !errands.is_empty() {
            if let Some(tray) = trying.then(|| self.tray(batch.cost)).flatten() {
                let room = tray.room(errands.len());
                P::copy(Source::Held(errands), Sink::Held(room));
                tray.send(errands.len());
                let answered = tray.answered(batch.cost);
                if answered && !batch.results.is_empty() {
                    P::copy(Source::Held(room), Sink::Held(errands));
                }
                tray.give_back();
                if answered {
                    break;
                }
            }
            // SAFETY: the caller's promise.
            let done = self.ask_kernel(|kernel| unsafe { push_or_pull_run(kernel, errands) })?;
            trying = done.is_none();
            errands = done.map_or(errands, |done| errands.part(done, errands.len() - done));
        }
        Ok(())
    }

    #[inline(always)]
    fn tray(&self, cost: u64) -> Option<Tray<'_, P>> {
        self.desk.as_ref()?.tray(cost)
    }

    /// Carries out `errand` now. No block of several may be longer than [`CARGO`].
    ///
    /// # Safety
    /// Its bytes must stay exposed until this returns. No other accumulate may reach them.
    #[inline(always)]
    pub unsafe fn carry(&self, errand: Errand<'_>) -> Result<()> {
        if errand.len() <= piece::<P>()
            && let Some(tray) = self.tray(errand.cost())
        {
            send(&tray, errand);
            if receive(tray, errand) {
                return Ok(());
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.carry_in_pieces(errand, errand.len() > piece::<P>()) }
    }

    /// # Safety
    /// As for [`carry`](Self::carry).
    #[inline(never)]
    unsafe fn carry_in_pieces(&self, errand: Errand<'_>, mut trying: bool) -> Result<()> {
        let mut sent: SmallVec<[(Tray<'_, P>, Errand<'_>); TRAYS]> = SmallVec::new();
        let mut left: SmallVec<[Errand<'_>; TRAYS + 1]> = smallvec::smallvec![errand];
        // A few pieces of a middling operation overlap better than one.
        let limit = (errand.len() / TRAYS).next_power_of_two().clamp(piece::<P>(), CARGO);
        let limit = if errand.blocks.count > 1 { limit.max(errand.blocks.len) } else { limit };
        loop {
            let tray = match (left.last(), &self.desk) {
                (Some(next), Some(desk)) if trying && sent.is_empty() => desk.tray(next.cost()),
                (Some(_), Some(desk)) if trying => desk.free_tray(),
                _ => None,
            };
            if let Some(tray) = tray {
                let (piece, rest) = left.pop().expect("there is a next one").split(limit);
                left.extend(rest);
                send(&tray, piece);
                sent.push((tray, piece));
            } else if !sent.is_empty() {
                let (tray, piece) = sent.remove(0);
                if !receive(tray, piece) {
                    left.push(piece);
                    trying = false;
                }
            } else if let Some(next) = left.pop() {
                // An accumulate passes through a buffer, which should stay in the cache.
                let (piece, rest) =
                    if next.accumulates() { next.split(CARGO) } else { (next, None) };
                left.extend(rest);
                // SAFETY: the caller's promise.
                let ask = |kernel: &P| Ok(unsafe { piece.push_or_pull(kernel) }?.then_some(()));
                left.extend(self.ask_kernel(ask)?.is_none().then_some(piece));
                // The target may have woken up meanwhile.
                trying = true;
            } else {
                return Ok(());
            }
        }
    }

    /// What `ask` gives, or `None` if the work has to go through the desk.
    fn ask_kernel<R>(&self, ask: impl FnOnce(&P) -> Result<Option<R>>) -> Result<Option<R>> {
        // Or two ranks that work on each other would never find the other waiting.
        P::lend_a_hand();
        let done = ask(&self.platform)?;
        match &self.desk {
            _ if done.is_some() => {}
            Some(desk) => desk.forbid(),
            None => return Err(Error::system("reach another rank's memory", "it is forbidden")),
        }
        Ok(done)
    }
}

/// The longest operation that is never cut.
#[inline(always)]
fn piece<P: Platform>() -> usize {
    P::scaled(4 << 10, 32)
}

#[inline(always)]
fn send<P: Platform>(tray: &Tray<'_, P>, errand: Errand<'_>) {
    errand.pack::<P>(tray.room(errand.size()));
    tray.send(errand.size());
}

/// Ends the turn, and returns whether the errand is done.
#[inline(always)]
fn receive<P: Platform>(tray: Tray<'_, P>, errand: Errand<'_>) -> bool {
    let answered = tray.answered(errand.cost());
    if answered {
        errand.collect::<P>(tray.room(errand.size()));
    }
    tray.give_back();
    answered
}

/// Runs the trip of a batch while its bytes are exposed, and its accumulates are locked.
pub trait Guarded: Copy {
    fn run(self, batch: &Batch, trip: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}

impl Batch {
    #[inline(always)]
    fn push<P: Platform>(&mut self, errand: Errand<'_>, offset: usize) {
        let all = self.errands.as_ref().expect("the caller has made room").all();
        let (len, mut start) = (errand.len(), self.size);
        self.operations += 1;
        // A put that goes on where the last one ended joins it, which saves the kernel a call.
        if let (Action::Put(from), Some((at, region)), Some(last)) =
            (errand.action, self.open, self.reached.last_mut())
            && last.end == offset
            && region.offset(last.len()) == errand.region
        {
            P::copy(from, Sink::Held(all.part(at + HEADER + last.len(), len)));
            last.end += len;
            Errand::resize::<P>(all.part(at, HEADER), last.len());
            self.size = at + HEADER + last.len().next_multiple_of(8);
            return;
        }
        errand.pack::<P>(all.part(start, errand.size()));
        self.open = matches!(errand.action, Action::Put(_)).then_some((start, errand.region));
        self.reached.push(offset..offset + len);
        self.size += errand.size();
        self.cost += if start == 0 { errand.cost() } else { errand.further_cost() };
        self.accumulates |= errand.accumulates();
        if let Some(result) = errand.action.result() {
            start += HEADER;
            let datatype =
                if let Action::Accumulate(a) = errand.action { a.datatype } else { Datatype::U8 };
            self.results.push((start, datatype, result.retain()));
        }
    }
}
