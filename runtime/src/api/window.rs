//! The life of a window: creation, its local memory, and its end.

use super::buffer::byte_size;
use super::comm::lock;
use super::epochs::Epochs;
use super::regions::Regions;
use crate::backend::{Backend, BackendWindow, Flavour, WindowSpec};
use crate::{Buffer, Comm, Datatype, Element, Error, Number, Primitive, Rank, Result};
use crate::{Slice, WindowId};
use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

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
    /// Taken when the window is dropped.
    backend: Option<B::Window>,
    pub(super) flavour: Flavour,
    pub(super) datatype: Datatype,
    pub(super) sizes: Vec<usize>,
    pub(super) no_locks: bool,
    pub(super) epochs: Epochs,
    pub(super) regions: Mutex<Regions<B, T>>,
    parts: Vec<Buffer<B, T>>,
    /// The program's own buffer beneath a created window.
    exposed: Option<Buffer<B, T>>,
    created: &'static Location<'static>,
}

/// The memory that one rank brings to [`Comm::window`].
pub enum WindowMemory<'a, B: Backend, T> {
    /// So many elements, which the library allocates.
    Allocated(usize),
    /// The same, and every rank can load and store them. See [`Window::shared`].
    Shared(usize),
    /// The program's own elements.
    Created(Slice<'a, B, T>),
    /// None yet. See [`Window::attach`].
    Dynamic,
}

/// The rarer arguments of window creation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WindowOptions {
    /// Leaves allocated memory unwritten, as MPI does, rather than zeroed.
    pub uninitialised: bool,
    /// Promises that no rank locks the window.
    pub no_locks: bool,
}

impl<B: Backend> Comm<B> {
    /// Creates a window with `len` zeroed elements on this rank. Collective.
    #[track_caller]
    pub fn allocate<T: Primitive>(&self, len: usize) -> Result<Window<B, T>> {
        self.window(WindowMemory::Allocated(len), WindowOptions::default())
    }

    /// Creates a window whose zeroed elements every rank can also load and store. Collective.
    #[track_caller]
    pub fn allocate_shared<T: Primitive>(&self, len: usize) -> Result<Window<B, T>> {
        self.window(WindowMemory::Shared(len), WindowOptions::default())
    }

    /// Creates a window over the program's own `memory`. Collective.
    #[track_caller]
    pub fn create<'a, T: Primitive>(
        &self,
        memory: impl Into<Slice<'a, B, T>>,
    ) -> Result<Window<B, T>> {
        self.window(WindowMemory::Created(memory.into()), WindowOptions::default())
    }

    /// Creates a window with no memory until some is [attached](Window::attach). Collective.
    #[track_caller]
    pub fn create_dynamic<T: Primitive>(&self) -> Result<Window<B, T>> {
        self.window(WindowMemory::Dynamic, WindowOptions::default())
    }

    /// Creates any kind of window. Collective.
    #[track_caller]
    pub fn window<T: Primitive>(
        &self,
        memory: WindowMemory<'_, B, T>,
        options: WindowOptions,
    ) -> Result<Window<B, T>> {
        Window::new(self, T::DATATYPE, memory, options)
    }

    /// Creates a window of a datatype that is chosen at run time. Collective.
    ///
    /// Displacements count in `datatype`. An operation on a buffer of another datatype uses the
    /// buffer's, as it would in MPI.
    #[track_caller]
    pub fn window_of(
        &self,
        datatype: Datatype,
        memory: WindowMemory<'_, B, Number>,
        options: WindowOptions,
    ) -> Result<Window<B, Number>> {
        Window::new(self, datatype, memory, options)
    }
}

impl<B: Backend, T: Element> Window<B, T> {
    #[track_caller]
    fn new(
        comm: &Comm<B>,
        datatype: Datatype,
        memory: WindowMemory<'_, B, T>,
        WindowOptions { uninitialised, no_locks }: WindowOptions,
    ) -> Result<Self> {
        let created = Location::caller();
        comm.collective("window", || {
            let (flavour, bytes, own) = match memory {
                WindowMemory::Allocated(len) => {
                    (Flavour::Allocated, byte_size(datatype, len)?, None)
                }
                WindowMemory::Shared(len) => (Flavour::Shared, byte_size(datatype, len)?, None),
                WindowMemory::Created(slice) => (Flavour::Created, slice.span.len(), Some(slice)),
                WindowMemory::Dynamic => (Flavour::Dynamic, 0, None),
            };
            let id = WindowId(comm.state.windows_made.fetch_add(1, Ordering::SeqCst));
            let memory = own.map(|slice| slice.span.retain());
            let spec = WindowSpec { id, flavour, bytes, memory, uninitialised, no_locks };
            let made = comm.backend().create(spec)?;
            let part = |memory| Buffer::new(comm, memory, datatype, false);
            Ok(Window {
                comm: comm.clone(),
                backend: Some(made.window),
                flavour,
                datatype,
                sizes: made.sizes,
                no_locks,
                epochs: Epochs::new(id, comm.size()),
                regions: Mutex::default(),
                parts: made.parts.into_iter().map(part).collect(),
                exposed: own.map(|slice| slice.buffer.clone()),
                created,
            })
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
    pub fn free(mut self) -> Result<()> {
        self.comm.call("free", || {
            self.epochs.check_closed()?;
            self.backend().free()
        })?;
        self.backend = None;
        Ok(())
    }

    #[inline]
    pub(super) fn backend(&self) -> &B::Window {
        self.backend.as_ref().expect("a window has its backend until it ends")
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
        let Some(backend) = self.backend.take() else { return };
        let regions = std::mem::take(&mut *lock(&self.regions));
        let remains = Box::new((backend, regions, self.exposed.take()));
        let mut unfreed = lock(&self.comm.state.unfreed);
        unfreed.remains.push(remains);
        if let Err(error) = self.epochs.check_closed() {
            unfreed.error.get_or_insert((error, self.created));
        }
    }
}
