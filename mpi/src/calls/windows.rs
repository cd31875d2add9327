//! The calls that make, describe and free windows.

use super::info::Info;
use crate::group::{Group, check_rank};
use crate::prelude::*;
use std::mem::offset_of;
use transom_runtime::memory::Memory;
use transom_runtime::{AccumulateOrdering, Backend, Hints, Part, Rank, RawMemory, RawWindow};

type New = Variable<WinHandle>;

const ORDERINGS: [(&str, AccumulateOrdering); 4] = [
    ("rar", AccumulateOrdering::RAR),
    ("raw", AccumulateOrdering::RAW),
    ("war", AccumulateOrdering::WAR),
    ("waw", AccumulateOrdering::WAW),
];

pub struct Window<B: Backend> {
    pub raw: RawWindow<B>,
    pub group: Arc<Group>,
    base: Address,
    flavour: i32,
    /// The hints that are in force.
    info: Mutex<Info>,
    attributes: Variable<Attributes>,
}

/// The predefined attributes that the program reads through a pointer.
#[derive(Clone, Copy)]
#[repr(C)]
struct Attributes {
    size: i64,
    unit: i32,
    flavour: i32,
    model: i32,
}

impl<B: Backend> Window<B> {
    #[inline]
    pub fn target(&self, rank: i32) -> Result<Option<Rank>> {
        if rank == MPI_PROC_NULL {
            return Ok(None);
        }
        Ok(Some(Rank(check_rank(rank, self.group.len())?)))
    }

    pub fn attribute(&self, key: Key) -> Option<Address> {
        let offset = match key.0 {
            MPI_WIN_BASE => return Some(self.base),
            MPI_WIN_SIZE => offset_of!(Attributes, size),
            MPI_WIN_DISP_UNIT => offset_of!(Attributes, unit),
            MPI_WIN_CREATE_FLAVOR => offset_of!(Attributes, flavour),
            MPI_WIN_MODEL => offset_of!(Attributes, model),
            _ => return None,
        };
        Some(self.attributes.address() + offset)
    }

    /// Holds the ranks to the hint `key`, which promises that their parts agree in a `measure`.
    fn check_same(&self, key: &str, measure: fn(&Part) -> usize) -> Result {
        if !lock(&self.info).is_true(key) {
            return Ok(());
        }
        let first = measure(&self.raw.part(Rank(0))?);
        for rank in Rank::all(self.group.len()) {
            let other = measure(&self.raw.part(rank)?);
            if other != first {
                fail!(
                    MPI_ERR_NOT_SAME,
                    "`{key}` is set, but rank 0 gives {first} and {rank} {other}"
                );
            }
        }
        Ok(())
    }
}

fn start(memory: Option<Memory>) -> Address {
    memory.map_or(0, |memory| memory.all().addresses().start)
}

/// What the runtime is to know of the hints that were `given`, and those that are then in force.
fn interpret(given: &Info, flavour: i32, uninitialised: bool) -> (Hints, Info) {
    let listed = |list: &str| {
        let named = |name: &str| Some(ORDERINGS.iter().find(|own| own.0 == name.trim())?.1);
        list.split(',').map(named).collect::<Option<AccumulateOrdering>>()
    };
    let ordering = match given.text("accumulate_ordering") {
        Some("none") => AccumulateOrdering::empty(),
        list => list.and_then(listed).unwrap_or(AccumulateOrdering::all()),
    };
    let same_op = given.text("accumulate_ops") == Some("same_op");

    let mut used = Info::default();
    for key in ["no_locks", "same_size", "same_disp_unit"] {
        used.set(key, given.is_true(key).to_string());
    }
    let names = ORDERINGS.iter().filter(|own| ordering.contains(own.1)).map(|own| own.0);
    let names = names.collect::<Vec<_>>().join(",");
    used.set("accumulate_ordering", if names.is_empty() { "none" } else { &names });
    used.set("accumulate_ops", if same_op { "same_op" } else { "same_op_no_op" });
    used.set("mpi_accumulate_granularity", "0");
    if flavour == MPI_WIN_FLAVOR_SHARED {
        used.set("alloc_shared_noncontig", given.is_true("alloc_shared_noncontig").to_string());
    }
    let (no_locks, apart) = (given.is_true("no_locks"), used.is_true("alloc_shared_noncontig"));
    (Hints { uninitialised, no_locks, ordering, same_op, apart }, used)
}

impl<H: Host> Call<H> {
    /// A window for this call alone.
    #[inline]
    pub fn window(&self, handle: WinHandle) -> Result<Held<Window<H::Backend>>> {
        let first = self.library.windows.among_first(handle);
        first.map_or_else(|| self.library.windows.peek(handle), |window| Ok(Held::Borrowed(window)))
    }

    /// The window and the target of a real process's call, unless either is wrong or unusual.
    #[inline(always)]
    pub fn glance(
        &self,
        handle: WinHandle,
        rank: i32,
    ) -> Option<(&'static RawWindow<H::Backend>, Rank)> {
        if H::CHECKS {
            return None;
        }
        Some((&self.library.windows.glance(handle)?.raw, Rank(usize::try_from(rank).ok()?)))
    }

    /// Memory of the program that a window will expose.
    fn exposed(&self, base: Address, size: i64) -> Result<Memory> {
        let bytes = size.natural(MPI_ERR_SIZE, "size")?;
        self.buffer(base, size, MPI_BYTE).map_err(|f| f.with_class(MPI_ERR_BASE))?;
        H::expose(base, bytes);
        Ok(self.library.job()?.memory.span(base.min(isize::MAX as usize), bytes).retain())
    }

    /// Makes a window, and gives the address of this rank's part.
    fn new_window(
        &self,
        memory: RawMemory,
        unit: i64,
        info: InfoHandle,
        comm: CommHandle,
        new: New,
    ) -> Result<Address> {
        let comm = self.intracomm(comm)?;
        let Ok(unit @ 1..) = i32::try_from(unit) else {
            fail!(MPI_ERR_DISP, "the displacement unit is {unit}")
        };
        let flavour = match memory {
            RawMemory::Allocated(_) => MPI_WIN_FLAVOR_ALLOCATE,
            RawMemory::Shared(_) => MPI_WIN_FLAVOR_SHARED,
            RawMemory::Created(_) => MPI_WIN_FLAVOR_CREATE,
            RawMemory::Dynamic => MPI_WIN_FLAVOR_DYNAMIC,
        };
        let (hints, info) = interpret(&self.hints(info)?, flavour, H::CHECKS);
        let info = Mutex::new(info);
        H::name_window(new.address());
        let raw = comm.comm.raw_window(memory, unit as usize, hints)?;
        let (base, size) = match flavour {
            MPI_WIN_FLAVOR_DYNAMIC => (MPI_BOTTOM, 0),
            _ => raw.part(comm.comm.rank()).map(|own| (start(own.memory), own.bytes as i64))?,
        };
        let attributes =
            self.new_variable(Attributes { size, unit, flavour, model: MPI_WIN_UNIFIED })?;
        let window =
            Arc::new(Window { raw, group: comm.group().clone(), base, flavour, info, attributes });
        self.store(new, self.library.windows.insert(self.lane(), window.clone())?)?;
        window.check_same("same_size", |part| part.bytes)?;
        window.check_same("same_disp_unit", |part| part.unit)?;
        Ok(base)
    }

    pub fn win_create<C: Integer>(
        &self,
        base: Address,
        size: i64,
        unit: C,
        info: InfoHandle,
        comm: CommHandle,
        new: New,
    ) -> Result {
        let memory = RawMemory::Created(self.exposed(base, size)?);
        self.new_window(memory, unit.into(), info, comm, new).map(drop)
    }

    pub fn win_allocate<C: Integer, const SHARED: bool>(
        &self,
        size: i64,
        unit: C,
        info: InfoHandle,
        comm: CommHandle,
        base: Variable<Address>,
        new: New,
    ) -> Result {
        let bytes = size.natural(MPI_ERR_SIZE, "size")?;
        let memory = if SHARED { RawMemory::Shared(bytes) } else { RawMemory::Allocated(bytes) };
        self.store(base, self.new_window(memory, unit.into(), info, comm, new)?)
    }

    pub fn win_create_dynamic(&self, info: InfoHandle, comm: CommHandle, new: New) -> Result {
        self.new_window(RawMemory::Dynamic, 1, info, comm, new).map(drop)
    }

    pub fn win_attach(&self, window: WinHandle, base: Address, size: i64) -> Result {
        Ok(self.window(window)?.raw.attach_memory(self.exposed(base, size)?)?)
    }

    pub fn win_detach(&self, window: WinHandle, base: Address) -> Result {
        Ok(self.window(window)?.raw.detach_memory(base)?)
    }

    pub fn win_free(&self, variable: Variable<WinHandle>) -> Result {
        let handle = self.load(variable);
        self.subject.set(Some(handle.0));
        let window = self.library.windows.get(handle)?;
        self.delete_attributes(handle)?;
        window.raw.close()?;
        self.forget(handle);
        self.library.windows.remove(handle)?;
        H::release(window.attributes.address());
        self.store(variable, MPI_WIN_NULL)
    }

    /// A part that this rank cannot load and store has no address and no size.
    pub fn win_shared_query<C: Integer>(
        &self,
        window: WinHandle,
        rank: i32,
        size: Variable<i64>,
        unit: Variable<C>,
        base: Variable<Address>,
    ) -> Result {
        let window = self.window(window)?;
        if window.flavour == MPI_WIN_FLAVOR_DYNAMIC {
            fail!(MPI_ERR_RMA_FLAVOR, "a dynamic window has no parts to ask for");
        }
        let has_bytes = |&rank: &Rank| window.raw.part(rank).is_ok_and(|part| part.bytes > 0);
        let rank = window.target(rank)?.or_else(|| Rank::all(window.group.len()).find(has_bytes));
        let part = window.raw.part(rank.unwrap_or(Rank(0)))?;
        self.store(size, if part.memory.is_some() { part.bytes as i64 } else { 0 })?;
        self.store(unit, C::fitting(part.unit as i64)?)?;
        // An empty part has a place only between neighbours that are promised to be contiguous.
        let placed = part.bytes > 0 || !lock(&window.info).is_true("alloc_shared_noncontig");
        self.store(base, start(part.memory.filter(|_| placed)))
    }

    pub fn win_get_group(&self, window: WinHandle, new: Variable<GroupHandle>) -> Result {
        self.new_group(self.window(window)?.group.clone(), new)
    }

    pub fn win_get_info(&self, window: WinHandle, new: Variable<InfoHandle>) -> Result {
        let info = lock(&self.window(window)?.info).clone();
        self.new_info(info, new)
    }

    /// Hints on how the window is made come too late, and are left as they were.
    pub fn win_set_info(&self, window: WinHandle, info: InfoHandle) -> Result {
        let (window, given) = (self.window(window)?, self.hints(info)?);
        let mut all = lock(&window.info).clone();
        for key in ["no_locks", "accumulate_ordering", "accumulate_ops"] {
            given.text(key).into_iter().for_each(|value| all.set(key, value));
        }
        let (hints, used) = interpret(&all, window.flavour, H::CHECKS);
        window.raw.set_hints(hints)?;
        if H::CHECKS {
            window.raw.own_ranks().meet(self.name)?;
        }
        *lock(&window.info) = used;
        Ok(())
    }
}
