//! One rank's state, and one call's view of it.

use crate::calls::attributes::Keyval;
use crate::calls::errors::{Errhandler, ErrorCode};
use crate::calls::info::Info;
use crate::calls::objects::{Extras, Shared};
use crate::calls::operations::UserOp;
use crate::calls::probes::Claimed;
use crate::calls::requests::Request;
use crate::calls::windows::Window;
use crate::communicator::Communicator;
use crate::group::Group;
use crate::prelude::*;
use crate::registry::{LANES, Registry};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use transom_runtime::memory::Memory;
use transom_runtime::{Backend, Comm, Rank};

/// One rank's state. Dropping it calls no function of the program, and no collective.
pub struct Library<H: Host> {
    pub(crate) requests: Registry<RequestHandle, Request<H::Backend>>,
    pub(crate) messages: Registry<MessageHandle, Claimed<H::Backend>>,
    pub(crate) windows: Registry<WinHandle, Window<H::Backend>>,
    pub(crate) comms: Registry<CommHandle, Communicator<H::Backend>>,
    pub(crate) groups: Registry<GroupHandle, Group>,
    pub(crate) types: Registry<DatatypeHandle, Type>,
    pub(crate) operations: Registry<OpHandle, UserOp>,
    pub(crate) infos: Registry<InfoHandle, Mutex<Info>>,
    pub(crate) errhandlers: Registry<ErrhandlerHandle, Shared<Errhandler>>,
    pub(crate) keyvals: Registry<Key, Shared<Keyval>>,
    /// By the bits of an object's handle.
    pub(crate) extras: Mutex<FxHashMap<usize, Extras>>,
    /// The program's own, from the one after `MPI_ERR_LASTCODE`.
    pub(crate) error_codes: Mutex<Vec<ErrorCode>>,
    /// What `MPI_Alloc_mem` has given.
    pub(crate) allocations: Mutex<FxHashSet<Address>>,
    /// How often `MPI_Buffer_attach` has been called, and what is attached.
    pub(crate) send_buffer: Mutex<(u32, Option<(Address, usize)>)>,
    pub(crate) init_called: AtomicBool,
    pub(crate) finalized: AtomicBool,
    pub(crate) job: OnceLock<Job<H::Backend>>,
}

/// What `MPI_Init` makes.
pub struct Job<B: Backend> {
    pub rank: Rank,
    pub world: Arc<Communicator<B>>,
    pub alone: Arc<Communicator<B>>,
    /// The whole address space, of which the runtime is given spans.
    pub memory: Memory,
    /// The values of the predefined attributes, in the order of their keys.
    pub attributes: Variable<[i32; 7]>,
    main_thread: u64,
}

impl<B: Backend> Job<B> {
    pub fn new(world: Comm<B>, attributes: Variable<[i32; 7]>) -> Self {
        Job {
            rank: world.rank(),
            main_thread: world.backend().thread(),
            alone: Arc::new(Communicator::intra(world.alone())),
            world: Arc::new(Communicator::intra(world)),
            // SAFETY: spans are taken only of bytes that the C program has vouched for.
            memory: unsafe {
                Memory::from_raw(std::ptr::null_mut(), isize::MAX as usize, Arc::new(()))
            },
            attributes,
        }
    }
}

impl<H: Host> Default for Library<H> {
    fn default() -> Self {
        Library {
            requests: Registry::default(),
            messages: Registry::default(),
            windows: if H::CHECKS { Registry::wary() } else { Registry::mirrored() },
            comms: if H::CHECKS { Registry::wary() } else { Registry::default() },
            groups: if H::CHECKS { Registry::default() } else { Registry::mirrored() },
            types: if H::CHECKS { Registry::default() } else { Registry::mirrored() },
            operations: Registry::default(),
            infos: Registry::default(),
            errhandlers: Registry::default(),
            keyvals: Registry::default(),
            extras: Mutex::default(),
            error_codes: Mutex::default(),
            allocations: Mutex::default(),
            send_buffer: Mutex::default(),
            init_called: AtomicBool::new(false),
            finalized: AtomicBool::new(false),
            job: OnceLock::new(),
        }
    }
}

impl<H: Host> Library<H> {
    /// Whether `MPI_Init` has returned, and `MPI_Finalize` has not.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.job.get().is_some() && !self.finalized.load(Ordering::SeqCst)
    }

    #[inline]
    pub(crate) fn check_running(&self) -> Result {
        if self.is_running() { Ok(()) } else { Err(self.not_running()) }
    }

    #[inline]
    pub(crate) fn job(&self) -> Result<&Job<H::Backend>> {
        self.job.get().ok_or_else(|| self.not_running())
    }

    #[cold]
    fn not_running(&self) -> Failure {
        let (rule, why) = match self.job.get() {
            None => ("before-init", "`MPI_Init` has not been called"),
            Some(_) => ("after-finalize", "`MPI_Finalize` has already been called"),
        };
        Failure::breaking(rule, MPI_ERR_OTHER, why.to_owned())
    }
}

/// A call from C that is under way.
pub struct Call<H: Host> {
    pub name: &'static str,
    pub library: &'static Library<H>,
    /// The object whose error handler is consulted, if it is not among the arguments.
    pub subject: Cell<Option<usize>>,
}

impl<H: Host> Call<H> {
    #[inline]
    pub fn new(name: &'static str) -> Self {
        Call { name, library: H::library(), subject: Cell::new(None) }
    }

    /// The calling thread's lane in each [`Registry`].
    pub fn lane(&self) -> usize {
        let Some(job) = self.library.job.get() else { return 0 };
        match job.world.comm.backend().thread() {
            thread if thread == job.main_thread => 0,
            thread => 1 + thread as usize % (LANES - 1),
        }
    }
}
