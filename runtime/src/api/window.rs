//! The life of a window: creation, its local memory, and its end.

use super::buffer::byte_size;
use super::comm::lock;
use super::epochs::Epochs;
use super::regions::Regions;
use crate::backend::{Backend, BackendWindow, Event, Flavour, Shape, WindowSpec};
use crate::memory::Memory;
use crate::{
    Buffer, Comm, Datatype, Element, Error, Hints, MAX_BYTES, Rank, RawMemory, Result, WindowId,
};
use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Memory that each rank exposes to the others' puts, gets and accumulates.
///
/// [`free`](Window::free) is collective, so dropping a window does not do it: a dropped window
/// lasts until the job ends.
///
/// ```
/// use transom_runtime::{Assert, Backend, Comm, Result};
///
/// fn ring<B: Backend>(comm: &Comm<B>) -> Result<()> {
///     let window = comm.allocate::<u64>(1)?;
///     window.fence(Assert::NONE)?;
///     window.put(7, comm.rank().next(comm.size()), 0)?;
///     window.fence(Assert::NONE)?;
///     assert_eq!(window.local().load(0)?, 7);
///     window.free()
/// }
/// transom_runtime::launch(3, ring).unwrap();
/// ```
pub struct Window<B: Backend, T: Element> {
    pub(super) comm: Comm<B>,
    pub(super) backend: Arc<B::Window>,
    id: WindowId,
    pub(super) flavour: Flavour,
    pub(super) datatype: Datatype,
    pub(super) shapes: Vec<Shape>,
    /// Relaxed: the program orders a change of hints with its locks.
    pub(super) no_locks: AtomicBool,
    pub(super) epochs: Arc<Epochs>,
    pub(super) regions: Mutex<Regions<B, T>>,
    parts: Vec<Buffer<B, T>>,
    /// The program's own buffer beneath a created window.
    pub(super) exposed: Option<Buffer<B, T>>,
}

/// A window of bytes, for a front end that has its own types. See [`Window::issue`].
pub type RawWindow<B> = Window<B, u8>;

/// One rank's part of a window.
pub struct Part {
    /// Its bytes, if the calling rank can load and store them.
    pub memory: Option<Memory>,
    /// Its size.
    pub bytes: usize,
    /// The bytes that one step of a displacement stands for.
    pub unit: usize,
}

impl<B: Backend, T: Element> Window<B, T> {
    #[track_caller]
    pub(super) fn new(
        comm: &Comm<B>,
        datatype: Datatype,
        memory: RawMemory,
        unit: usize,
        hints: Hints,
    ) -> Result<Self> {
        let created = Location::caller();
        comm.collective("window", || {
            let (flavour, bytes, memory) = match memory {
                RawMemory::Allocated(bytes) => (Flavour::Allocated, bytes, None),
                RawMemory::Shared(bytes) => (Flavour::Shared, bytes, None),
                RawMemory::Created(own) => (Flavour::Created, own.all().len(), Some(own)),
                RawMemory::Dynamic => (Flavour::Dynamic, 0, None),
            };
            if memory.is_none() {
                byte_size(Datatype::U8, bytes)?;
            }
            Error::check_limit("bytes of a displacement unit", unit, MAX_BYTES)?;
            let (group, shape) = (comm.group().clone(), Shape { bytes, unit });
            let id = group.context.window(comm.scope.windows_made.fetch_add(1, Ordering::SeqCst));
            let epochs = Arc::new(Epochs::new(id, group.clone()));
            let made =
                comm.backend().create(WindowSpec { id, group, flavour, shape, memory, hints })?;
            lock(&comm.state.unfreed).windows.insert(id, (epochs.clone(), created));
            let part = |memory| Buffer::new(comm, memory, datatype, false);
            Ok(Window {
                comm: comm.clone(),
                backend: Arc::new(made.window),
                id,
                flavour,
                datatype,
                shapes: made.shapes,
                no_locks: AtomicBool::new(hints.no_locks),
                epochs,
                regions: Mutex::default(),
                parts: made.parts.into_iter().map(part).collect(),
                exposed: None,
            })
        })
    }

    /// The size and unit of any rank's part, and its memory if this rank can reach that.
    #[track_caller]
    pub fn part(&self, rank: Rank) -> Result<Part> {
        self.comm.local("part", || {
            self.comm.check_rank(rank)?;
            let buffer = match self.flavour {
                Flavour::Shared => Some(&self.parts[rank.0]),
                _ => (rank == self.comm.rank()).then(|| self.local()),
            };
            let Shape { bytes, unit } = self.shapes[rank.0];
            Ok(Part { memory: buffer.map(|buffer| buffer.memory().clone()), bytes, unit })
        })
    }

    /// The window's ranks, for collective calls that are apart from those of its communicator.
    pub fn own_ranks(&self) -> Comm<B> {
        self.comm.aside(self.comm.group().context.derive(("ranks of", self.id)))
    }

    /// Replaces this rank's promises. Operations that have begun keep the old ones.
    #[track_caller]
    pub fn set_hints(&self, hints: Hints) -> Result<()> {
        self.comm.call("set_hints", || {
            self.epochs.check_alive()?;
            // Relaxed: the program orders this call and its locks.
            self.no_locks.store(hints.no_locks, Ordering::Relaxed);
            self.comm.backend().observe(Event::Hints(self.id, self.comm.rank(), hints));
            Ok(())
        })
    }

    /// The type of the elements, which is also the unit of displacements.
    pub fn datatype(&self) -> Datatype {
        self.datatype
    }

    /// This rank's part, for loads and stores. That of a dynamic window is empty.
    pub fn local(&self) -> &Buffer<B, T> {
        &self.parts[if self.flavour == Flavour::Shared { self.comm.rank().0 } else { 0 }]
    }

    /// Any rank's part of a shared window, for loads and stores.
    #[track_caller]
    pub fn shared(&self, rank: impl Into<Rank>) -> Result<&Buffer<B, T>> {
        let rank = rank.into();
        self.comm.local("shared", || {
            self.check_flavour("shared", Flavour::Shared)?;
            self.comm.check_rank(rank)?;
            Ok(&self.parts[rank.0])
        })
    }

    /// Ends the window. Collective. Every epoch must be closed.
    #[track_caller]
    pub fn free(self) -> Result<()> {
        self.close()
    }

    /// A [`free`](Window::free) that leaves the window as it was if it fails. After it has
    /// succeeded, the window takes no operation and opens no epoch.
    #[track_caller]
    pub fn close(&self) -> Result<()> {
        self.comm.call("free", || {
            self.epochs.end_for_good()?;
            self.backend.free()?;
            lock(&self.comm.state.unfreed).windows.remove(&self.id);
            Ok(())
        })
    }

    pub(super) fn check_flavour(&self, call: &'static str, needs: Flavour) -> Result<()> {
        if self.flavour == needs {
            return Ok(());
        }
        Err(Error::WrongFlavour { call, needs })
    }
}

impl<B: Backend, T: Element> Drop for Window<B, T> {
    fn drop(&mut self) {
        let mut unfreed = lock(&self.comm.state.unfreed);
        if unfreed.windows.contains_key(&self.id) {
            let regions = std::mem::take(&mut *lock(&self.regions));
            unfreed.remains.push(Box::new((self.backend.clone(), regions, self.exposed.take())));
        }
    }
}
