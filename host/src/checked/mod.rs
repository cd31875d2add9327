//! Runs an instrumented program as threads of the checker.
//!
//! The loader maps one copy of the program for each rank, at fixed addresses, and binds its
//! imports to the functions here. Each thread runs the program's code on a stack of its own, and
//! comes back to the checker's for every such call, so no frame of the checker's is ever in the
//! program's reach. All of this is one operating-system thread, and takes over its process.

mod clib;
pub mod debugger;
mod hooks;
mod imports;
mod loader;
mod memory;
mod mpi;
mod openmp;
mod process;
mod pthreads;
mod signals;
mod sites;
mod switch;
mod thread;
mod tsan;

use loader::{Image, Layout};
use process::Process;
use std::cell::OnceCell;
use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::time::Instant;
use transom_model::hosted::{Host, Variable};
use transom_model::{Model, Program};
use transom_runtime::memory::Memory;
use transom_runtime::{Error, MAX_RANKS, Rank};

const SERIAL_THREAD: &str = "it does not matter which thread a barrier calls serial";
const CPP_LIBRARY: &str =
    "the compiled part of the C++ library races only where it calls the C library";

/// What a checked program is run with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The program's own name, as `argv[0]`.
    pub name: String,
    /// The number of ranks.
    pub ranks: usize,
    /// The size of an OpenMP team, where the program does not say.
    pub threads: Option<usize>,
    /// The program's arguments.
    pub arguments: Vec<OsString>,
    /// The macros that it was built with.
    pub definitions: Vec<(String, String)>,
}

/// The program of this process, and all its ranks.
struct Job {
    image: Image,
    layout: Layout,
    options: Options,
    processes: Vec<Process>,
    assumptions: Vec<&'static str>,
    /// Whether some of its own code has no hooks.
    has_unseen_loads: bool,
}

thread_local! {
    static JOB: OnceCell<&'static Job> = const { OnceCell::new() };
}

fn job() -> &'static Job {
    JOB.with(|job| *job.get().expect("a program is checked on the thread that loaded it"))
}

/// Loads an instrumented `image`, to be given to [`explore`](transom_model::explore) or
/// [`replay`](transom_model::replay) on this thread. The error says why it is refused.
///
/// It takes over the process's signals and much of its address space, so a process can load one
/// program only.
pub fn load(image: Vec<u8>, options: &Options) -> Result<Program, String> {
    Error::check_limit("ranks", options.ranks, MAX_RANKS).map_err(|error| error.to_string())?;
    let (image, layout) = (Image::parse(image.into())?, Layout::new(options.ranks));
    let imports = imports::Imports::resolve(&image)?;
    let copies = loader::map(&image, &imports, layout)?;
    let processes = Rank::all(options.ranks).zip(copies).map(Process::new).collect();
    let mut assumptions = imports.assumptions;
    let uses = |name| image.symbols.iter().any(|symbol| symbol.is_used && symbol.name == name);
    assumptions.extend(uses("pthread_barrier_wait").then_some(SERIAL_THREAD));
    assumptions.extend(image.has_cpp_library().then_some(CPP_LIBRARY));
    let has_unseen_loads =
        image.has_cpp_library() || !image.unchecked.is_empty() || uses("transom_assembly");
    let job =
        Job { image, layout, options: options.clone(), processes, assumptions, has_unseen_loads };
    let fingerprint = job.fingerprint();
    JOB.with(|slot| slot.set(Box::leak(Box::new(job))))
        .map_err(|_| "a program is loaded already")?;
    Ok(Program::hosted(options.ranks, Checked { fingerprint }))
}

/// The same in every process.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Job {
    fn fingerprint(&self) -> u64 {
        let Options { threads, arguments, definitions, .. } = &self.options;
        hash((
            self.image.code(),
            threads,
            std::env::var_os("OMP_NUM_THREADS"),
            arguments,
            definitions,
        ))
    }
}

struct Checked {
    fingerprint: u64,
}

impl Host for Checked {
    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn assumptions(&self) -> Vec<&'static str> {
        job().assumptions.clone()
    }

    fn reset(&self, deadline: Option<Instant>) {
        signals::watch(deadline);
        thread::forget_all();
        job().processes.iter().for_each(Process::reset);
        clib::reset();
    }

    fn run_rank(&self, rank: Rank, backend: Model) {
        job().processes[rank.0].run(backend);
    }

    fn fork(&self, work: Box<dyn FnOnce() + '_>) -> std::io::Result<Box<dyn std::any::Any>> {
        let child = crate::supervisor::fork(|| {
            signals::forget_timer();
            work();
            Ok(())
        });
        Ok(Box::new(child?))
    }

    fn window_memory(&self, bytes: usize, shared: bool) -> transom_runtime::Result<Memory> {
        memory::heap::window_memory(bytes, shared)
    }

    fn fill_unwritten(&self, part: std::ops::Range<usize>) -> bool {
        memory::heap::fill_unwritten(part)
    }

    fn variable(&self, address: usize) -> Variable {
        memory::names::variable(address)
    }

    fn state(&self, suspected: bool) -> Option<u64> {
        memory::state::of(thread::me(), suspected)
    }

    fn output(&self) -> Vec<(Rank, String)> {
        let printed = job().processes.iter().map(|process| (process.rank, clib::output(process)));
        printed.filter(|(_, text)| !text.is_empty()).collect()
    }
}
