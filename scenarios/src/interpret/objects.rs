//! The lives of windows, buffers and mutexes.
//!
//! The frame that declares an object owns it. Threads and procedures borrow it for less time than
//! that frame lasts, so a buffer ends exactly at its closing brace.

use super::Frame;
use super::memory::Located;
use crate::limits::{MAX_ELEMENTS, MAX_MEMBERS};
use crate::program::{self, Declaration, Expr, Handle, Memory};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use transom_runtime::backend::{Flavour, SourceSpan};
use transom_runtime::{Backend, Buffer, Datatype, Error, Mutex, Number, Rank, Window};
use transom_runtime::{WindowMemory, WindowOptions};

/// One name's objects: an array's members, or else one.
pub enum Slot<'a, B: Backend> {
    Owned { members: Vec<Object<B>>, declared: SourceSpan },
    Lent(&'a [Object<B>]),
}

pub enum Object<B: Backend> {
    Buffer(Buffer<B, Number>),
    /// `None` once it is freed.
    Window(Option<Box<OpenWindow<B>>>),
    /// Shared, so that a `critical` block can hold it and still change its frame.
    Mutex(Arc<Mutex<B, ()>>),
}

pub struct OpenWindow<B: Backend> {
    pub window: Window<B, Number>,
    /// The [`position`](Located::position) of the place that it is over, or else 0.
    pub position: usize,
    region: Option<Region<B>>,
}

/// The memory of a dynamic window.
struct Region<B: Backend> {
    buffer: Buffer<B, Number>,
    /// Any thread may clear it. Only the owner reads it, while it has no other threads.
    attached: AtomicBool,
    /// Where each rank last attached its own.
    displacements: Vec<u64>,
}

/// A declaration's arguments, evaluated once for all the members of an array.
enum Recipe<'a, B: Backend> {
    Buffer(Datatype, usize),
    Window(Memory<usize, Located<'a, B>>, WindowOptions),
    Mutex,
}

impl<B: Backend> Slot<'_, B> {
    pub fn members(&self) -> &[Object<B>] {
        match self {
            Slot::Owned { members, .. } => members,
            Slot::Lent(members) => members,
        }
    }
}

impl<B: Backend> OpenWindow<B> {
    pub fn local(&self) -> &Buffer<B, Number> {
        self.region.as_ref().map_or_else(|| self.window.local(), |region| &region.buffer)
    }

    /// The displacement of `target`'s first element.
    pub fn base(&self, target: Rank) -> usize {
        self.region.as_ref().map_or(0, |region| region.displacements[target.0] as usize)
    }
}

const CLASSES_AGREE: &str = "the resolver checks the class of every object";

impl<B: Backend> Frame<'_, B> {
    /// The position in its slot of the member that `handle` chooses, if it chooses one.
    fn member(&self, handle: &Handle, site: SourceSpan) -> Option<usize> {
        let index = self.optional(&handle.member)?;
        let len = self.objects[handle.slot].members().len();
        if !(0..len as i64).contains(&index) {
            self.fail(site, Error::NoSuchMember { index: index.into(), len });
        }
        Some(index as usize)
    }

    pub(super) fn members(&self, handle: &Handle, site: SourceSpan) -> &[Object<B>] {
        let members = self.objects[handle.slot].members();
        self.member(handle, site).map_or(members, |index| &members[index..=index])
    }

    pub(super) fn object(&self, handle: &Handle, site: SourceSpan) -> &Object<B> {
        &self.members(handle, site)[0]
    }

    pub(super) fn window(&self, handle: &Handle, site: SourceSpan) -> &OpenWindow<B> {
        self.open(self.object(handle, site), site)
    }

    pub(super) fn open<'o>(&self, object: &'o Object<B>, site: SourceSpan) -> &'o OpenWindow<B> {
        let Object::Window(window) = object else { unreachable!("{CLASSES_AGREE}") };
        window.as_ref().unwrap_or_else(|| {
            self.fail(site, Error::InvalidArgument("the window is used after its `free`".into()))
        })
    }

    pub(super) fn mutex(&self, handle: &Handle, site: SourceSpan) -> &Arc<Mutex<B, ()>> {
        let Object::Mutex(mutex) = self.object(handle, site) else {
            unreachable!("{CLASSES_AGREE}")
        };
        mutex
    }

    /// Where this frame keeps an open window of its own.
    fn owned(&mut self, slot: usize, member: usize) -> &mut Option<Box<OpenWindow<B>>> {
        match &mut self.objects[slot] {
            Slot::Owned { members, .. } => match &mut members[member] {
                Object::Window(window) => window,
                _ => unreachable!("{CLASSES_AGREE}"),
            },
            Slot::Lent(_) => unreachable!("the resolver lets only its owner change a window"),
        }
    }

    #[inline(never)]
    pub(super) fn declare(&mut self, declaration: &Declaration, site: SourceSpan) {
        let Declaration { name, members, object } = declaration;
        let count = members.as_ref().map(|count| self.size(count, "members", MAX_MEMBERS, site));
        let elements = |len| self.size(len, "elements", MAX_ELEMENTS, site);
        let recipe = match object {
            program::Object::Mutex => Recipe::Mutex,
            program::Object::Buffer(datatype, len) => Recipe::Buffer(*datatype, elements(len)),
            program::Object::Window(Memory::Fresh(flavour, datatype, len), options) => {
                Recipe::Window(Memory::Fresh(*flavour, *datatype, elements(len)), *options)
            }
            program::Object::Window(Memory::Over(place), options) => {
                Recipe::Window(Memory::Over(self.locate(place, site)), *options)
            }
        };
        let members = match count {
            None => vec![self.make(name, &recipe, site)],
            Some(count) => {
                (0..count).map(|i| self.make(&format!("{name}[{i}]"), &recipe, site)).collect()
            }
        };
        self.objects.push(Slot::Owned { members, declared: site });
    }

    fn size(&self, size: &Expr, what: &str, limit: usize, site: SourceSpan) -> usize {
        let size = self.evaluate(size);
        if !(0..=limit as i64).contains(&size) {
            let message = format!("{size} {what} are outside the limit of 0 to {limit}");
            self.fail(site, Error::InvalidArgument(message));
        }
        size as usize
    }

    fn make(&self, name: &str, recipe: &Recipe<'_, B>, site: SourceSpan) -> Object<B> {
        let comm = self.comm;
        let buffer = |datatype, len| self.call(site, || comm.named(name).buffer_of(datatype, len));
        let (memory, options) = match recipe {
            Recipe::Mutex => return Object::Mutex(comm.at(site).named(name).mutex(()).into()),
            Recipe::Buffer(datatype, len) => return Object::Buffer(buffer(*datatype, *len)),
            Recipe::Window(memory, options) => (memory, *options),
        };
        let open = |datatype, memory: WindowMemory<'_, B, Number>| {
            let window = self.call(site, || comm.named(name).window_of(datatype, memory, options));
            OpenWindow { window, position: 0, region: None }
        };
        let window = match *memory {
            Memory::Over(ref place) => {
                let slice = self.whole(place, site);
                OpenWindow {
                    position: place.position,
                    ..open(slice.datatype(), WindowMemory::Created(slice))
                }
            }
            Memory::Fresh(flavour, datatype, len) => match flavour {
                Flavour::Allocated => open(datatype, WindowMemory::Allocated(len)),
                Flavour::Shared => open(datatype, WindowMemory::Shared(len)),
                Flavour::Created => {
                    open(datatype, WindowMemory::Created(buffer(datatype, len).all()))
                }
                Flavour::Dynamic => {
                    let (buffer, attached) = (buffer(datatype, len), AtomicBool::new(false));
                    let window = open(datatype, WindowMemory::Dynamic).window;
                    let mut region = Region { buffer, attached, displacements: Vec::new() };
                    region.displacements = self.exchange(&window, &region, site);
                    OpenWindow { window, position: 0, region: Some(region) }
                }
            },
        };
        Object::Window(Some(window.into()))
    }

    /// Attaches `region` unless it still is attached, and returns every rank's displacement.
    fn exchange(
        &self,
        window: &Window<B, Number>,
        region: &Region<B>,
        site: SourceSpan,
    ) -> Vec<u64> {
        let own = if region.attached.swap(true, SeqCst) {
            region.displacements[self.comm.rank().0]
        } else {
            self.call(site, || window.attach(&region.buffer)).0 as u64
        };
        self.call(site, || self.comm.allgather(own))
    }

    fn region<'o>(
        &self,
        window: &'o OpenWindow<B>,
        call: &'static str,
        site: SourceSpan,
    ) -> &'o Region<B> {
        let wrong = || self.fail(site, Error::WrongFlavour { call, needs: Flavour::Dynamic });
        window.region.as_ref().unwrap_or_else(wrong)
    }

    #[inline(never)]
    pub(super) fn attach(&mut self, handle: &Handle, site: SourceSpan) {
        let member = self.member(handle, site).unwrap_or(0);
        let open = self.open(&self.objects[handle.slot].members()[member], site);
        let displacements = self.exchange(&open.window, self.region(open, "attach", site), site);
        let owned = self.owned(handle.slot, member).as_mut();
        if let Some(region) = owned.and_then(|open| open.region.as_mut()) {
            region.displacements = displacements;
        }
    }

    #[inline(never)]
    pub(super) fn detach(&self, handle: &Handle, site: SourceSpan) {
        let open = self.window(handle, site);
        self.region(open, "detach", site).attached.store(false, SeqCst);
        self.call(site, || open.window.detach(open.base(self.comm.rank())));
    }

    #[inline(never)]
    pub(super) fn free(&mut self, handle: &Handle, site: SourceSpan) {
        let member = self.member(handle, site).unwrap_or(0);
        self.open(&self.objects[handle.slot].members()[member], site);
        self.free_member(handle.slot, member, site);
    }

    fn free_member(&mut self, slot: usize, member: usize, site: SourceSpan) {
        if let Some(open) = self.owned(slot, member).take() {
            let OpenWindow { window, region: _outlives_the_window, .. } = *open;
            self.call(site, || window.free());
        }
    }

    /// Ends the objects from slot `first` on. As in C, the windows are freed before the closing
    /// `brace`, where the buffers end.
    #[inline(never)]
    pub(super) fn end_objects(&mut self, first: usize, brace: SourceSpan) {
        for slot in (first..self.objects.len()).rev() {
            if let Slot::Owned { ref members, declared } = self.objects[slot]
                && let Some(Object::Window(_)) = members.first()
            {
                (0..members.len())
                    .rev()
                    .for_each(|member| self.free_member(slot, member, declared));
            }
        }
        self.comm.at(brace);
        self.objects.truncate(first);
    }
}
