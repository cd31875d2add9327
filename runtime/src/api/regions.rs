//! The memory attached to a dynamic window.
//!
//! A region's displacement is not its address. Displacements are handed out in order, with gaps,
//! and never twice, so they are the same on every run and a stale one names nothing.

use super::comm::lock;
use crate::backend::{Backend, BackendWindow, Flavour};
use crate::memory::Memory;
use crate::{Buffer, Displacement, Element, Error, MAX_REGIONS, Result, Slice, Window};
use std::collections::BTreeMap;

const GAP: usize = 1 << 20;

pub(super) struct Regions<B: Backend, T> {
    /// By byte offset in the window.
    attached: BTreeMap<usize, (Memory, Buffer<B, T>)>,
    /// Those that the backend does not know yet, and that nobody may detach.
    attaching: Vec<usize>,
    end: usize,
}

impl<B: Backend, T> Default for Regions<B, T> {
    fn default() -> Self {
        Regions { attached: BTreeMap::new(), attaching: Vec::new(), end: 0 }
    }
}

impl<B: Backend, T: Element> Window<B, T> {
    /// Exposes `memory` in a dynamic window, and returns the displacement of its first element.
    ///
    /// ```
    /// use transom_runtime::{Assert, Backend, Comm, Result};
    ///
    /// fn exchange<B: Backend>(comm: &Comm<B>) -> Result<()> {
    ///     let window = comm.create_dynamic::<i32>()?;
    ///     let inbox = comm.buffer(1)?;
    ///     let places = comm.allgather(window.attach(&inbox)?.0 as u64)?;
    ///     let next = comm.rank().next(comm.size());
    ///     window.fence(Assert::NONE)?;
    ///     window.put(-5, next, places[next.0] as usize)?;
    ///     window.fence(Assert::NONE)?;
    ///     assert_eq!(inbox.load(0)?, -5);
    ///     window.free()
    /// }
    /// transom_runtime::launch(2, exchange).unwrap();
    /// ```
    #[track_caller]
    pub fn attach<'a>(&self, memory: impl Into<Slice<'a, B, T>>) -> Result<Displacement> {
        let Slice { buffer, span } = memory.into();
        self.comm.call("attach", || {
            self.check_flavour("attach", Flavour::Dynamic)?;
            self.epochs.touch_regions(self.comm.backend());
            let (offset, memory) = {
                let mut regions = lock(&self.regions);
                Error::check_limit("regions", regions.attached.len() + 1, MAX_REGIONS)?;
                if regions.attached.values().any(|(other, _)| other.all().overlaps(span)) {
                    return Err(Error::AlreadyAttached);
                }
                let offset = regions.end.next_multiple_of(GAP) + GAP;
                regions.end = offset + span.len().max(1);
                regions.attached.insert(offset, (span.retain(), buffer.clone()));
                regions.attaching.push(offset);
                (offset, span.retain())
            };
            self.backend().attach(offset, &memory)?;
            self.epochs.touch_regions(self.comm.backend());
            lock(&self.regions).attaching.retain(|&other| other != offset);
            Ok(Displacement(offset / self.datatype.size()))
        })
    }

    /// Withdraws the memory that [`attach`](Window::attach) put at `displacement`.
    #[track_caller]
    pub fn detach(&self, displacement: impl Into<Displacement>) -> Result<()> {
        let Displacement(displacement) = displacement.into();
        self.comm.call("detach", || {
            self.check_flavour("detach", Flavour::Dynamic)?;
            self.epochs.touch_regions(self.comm.backend());
            let offset = displacement.saturating_mul(self.datatype.size());
            let region = {
                let Regions { attached, attaching, .. } = &mut *lock(&self.regions);
                if attaching.contains(&offset) { None } else { attached.remove(&offset) }
            };
            // The memory outlives the backend's use of it.
            let _region = region.ok_or(Error::NoSuchRegion { displacement })?;
            self.backend().detach(offset)
        })
    }
}
