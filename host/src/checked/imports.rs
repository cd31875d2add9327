//! What each name that the program imports stands for.

use super::loader::{Image, PAGE, Symbol, map_zeroes};
use super::memory;
use super::{clib, hooks, mpi, openmp, process, pthreads, switch, thread, tsan};
use rustix::mm::MprotectFlags;
use std::ffi::CString;
use transom_model::hosted;

/// What a module makes of a name.
#[derive(Clone, Copy)]
pub enum Binding {
    /// A function of ours, with at most 14 integer and 8 floating-point arguments. The checker has
    /// heard of the thread's accesses and knows where it is, so the function may call it.
    Call(usize),
    /// One that takes only registers, and is called too often for that. It reports accesses with
    /// [`memory::touch`], and calls [`Thread::announce`](thread::Thread::announce) before more.
    Light(usize),
    /// Code of ours that runs on the program's stack.
    Direct(usize),
    /// It does nothing, and returns zero.
    Nothing,
    /// The real function or variable. It uses no memory of the program's, and keeps no state.
    Real,
    /// A variable of one word that each rank has for itself, with its index. It starts at zero.
    Cell(usize),
    /// A program that calls it cannot be checked, for this reason.
    Refused(&'static str),
}

/// The [`Binding::Call`] of an `extern "C-unwind"` function.
macro_rules! call {
    ($function:expr) => {
        $crate::checked::imports::Binding::Call($function as *const () as usize)
    };
}

/// The [`Binding::Light`] of an `extern "C-unwind"` function.
macro_rules! light {
    ($function:expr) => {
        $crate::checked::imports::Binding::Light($function as *const () as usize)
    };
}

pub(super) use {call, light};

/// What a stub is told about the function that the program calls.
#[repr(C)]
pub struct Import {
    pub function: usize,
    /// The function is the real one, and runs on the program's stack.
    pub is_foreign: bool,
    name: &'static str,
    refusal: Option<&'static str>,
}

/// What a symbol's address is.
#[derive(Clone, Copy)]
pub enum Target {
    Own,
    Absolute(usize),
    Cell(usize),
}

pub struct Imports {
    targets: Vec<Target>,
    /// What is taken for granted of those that this program uses.
    pub assumptions: Vec<&'static str>,
}

/// The checker has to stand in for all of these, so one that it does not know is refused.
const MODELLED: [&str; 12] = [
    "MPI_", "PMPI_", "MPIX_", "pthread_", "sem_", "thrd_", "mtx_", "cnd_", "GOMP_", "__kmpc_",
    "omp_", "__tsan_",
];

/// Libraries whose every function is hosted or refused.
const REPLACED: [&str; 4] = ["libgomp.", "libomp.", "libiomp", "libatomic."];

/// Below the ranks' own memory.
const THUNKS: usize = 0x0fff_0000_0000;

fn lookup(name: &str) -> Option<Binding> {
    let modules: [fn(&str) -> Option<Binding>; 9] = [
        hooks::lookup,
        tsan::lookup,
        mpi::lookup,
        clib::allocation::lookup,
        process::lookup,
        thread::lookup,
        pthreads::lookup,
        openmp::lookup,
        clib::lookup,
    ];
    modules.iter().find_map(|lookup| lookup(name))
}

impl Imports {
    pub fn resolve(image: &Image) -> Result<Imports, String> {
        let libraries = open_libraries(image)?;
        let (mut thunks, mut targets, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        for symbol in &image.symbols {
            let target = bind(symbol, &libraries, &mut thunks);
            missing.extend(target.is_none().then_some(&*symbol.name));
            targets.push(target.unwrap_or(Target::Own));
        }
        if !missing.is_empty() {
            return Err(complaint(missing));
        }
        install(thunks.as_flattened()).map_err(|cause| format!("cannot map code: {cause}"))?;
        let used = image.symbols.iter().filter(|symbol| symbol.is_used && is_open(symbol));
        let assumed = |name| {
            clib::assumption(name)
                .or(tsan::assumption(name))
                .or(openmp::assumption(name))
                .or(hooks::assumption(name))
                .or(mpi::assumption(name))
        };
        let mut assumptions: Vec<_> = used.filter_map(|symbol| assumed(&symbol.name)).collect();
        assumptions.sort_unstable();
        assumptions.dedup();
        Ok(Imports { targets, assumptions })
    }

    pub fn target(&self, symbol: usize) -> Target {
        self.targets[symbol]
    }
}

/// Whether the symbol is ours to bind. The C++ library's own guards would wait in the kernel, and
/// its `random_device` would ask the processor.
fn is_open(symbol: &Symbol) -> bool {
    let replaced = ["__cxa_guard_", "_ZNSt13random_device9_M_getval"];
    !symbol.is_own || replaced.iter().any(|prefix| symbol.name.starts_with(prefix))
}

fn is_modelled(name: &str) -> bool {
    MODELLED.iter().any(|prefix| name.starts_with(prefix))
}

fn complaint(mut missing: Vec<&str>) -> String {
    missing.sort_unstable();
    let (unsupported, undefined): (Vec<_>, Vec<_>) =
        missing.into_iter().partition(|name| is_modelled(name));
    let lists = [(unsupported, "transom does not support"), (undefined, "nothing defines")];
    let sentences = lists.iter().filter(|(names, _)| !names.is_empty());
    let sentences = sentences
        .map(|(names, why)| format!("the program uses `{}`, which {why}", names.join("`, `")));
    sentences.collect::<Vec<_>>().join("; ")
}

/// `None` if nothing defines the symbol.
fn bind(
    symbol: &Symbol,
    libraries: &[*mut libc::c_void],
    thunks: &mut Vec<[u8; 32]>,
) -> Option<Target> {
    let name = &*symbol.name;
    if !symbol.is_used || !is_open(symbol) {
        return Some(Target::Own);
    }
    let mut thunk = |function, is_foreign, refusal, stub| {
        let import = Import { function, is_foreign, name: name.to_owned().leak(), refusal };
        thunks.push(switch::thunk(Box::leak(Box::new(import)), stub));
        Target::Absolute(THUNKS + (thunks.len() - 1) * size_of::<[u8; 32]>())
    };
    let absent = symbol.is_weak.then_some(Target::Absolute(0));
    Some(match lookup(name) {
        Some(Binding::Call(function)) => thunk(function, false, None, switch::full),
        Some(Binding::Light(function)) => thunk(function, false, None, switch::light),
        Some(Binding::Refused(why)) => thunk(0, false, Some(why), switch::full),
        Some(Binding::Nothing) => Target::Absolute(switch::nothing as *const () as usize),
        Some(Binding::Direct(code)) => Target::Absolute(code),
        Some(Binding::Cell(index)) => Target::Cell(index),
        Some(Binding::Real) => return real(name, libraries).map(Target::Absolute).or(absent),
        None if symbol.is_own => Target::Own,
        None if is_modelled(name) && !symbol.is_weak => return None,
        None if is_modelled(name) => {
            thunk(0, false, Some("transom does not support it"), switch::full)
        }
        None => match real(name, libraries) {
            Some(address) if symbol.is_data => Target::Absolute(address),
            Some(function) => thunk(function, true, None, switch::full),
            None => return absent,
        },
    })
}

fn real(name: &str, libraries: &[*mut libc::c_void]) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the handles are open, and the name is a C string.
    let addresses = libraries.iter().map(|&library| unsafe { libc::dlsym(library, name.as_ptr()) });
    addresses.map(|address| address as usize).find(|&address| address != 0)
}

fn open_libraries(image: &Image) -> Result<Vec<*mut libc::c_void>, String> {
    let open = |name: &str| {
        let paths = image.search_path.iter().map(|folder| format!("{folder}/{name}"));
        let path = paths.into_iter().find(|path| std::path::Path::new(path).exists());
        let path =
            CString::new(path.as_deref().unwrap_or(name)).map_err(|cause| cause.to_string())?;
        // SAFETY: the path is a C string, and a library that the user links may run its constructors.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        if !library.is_null() {
            return Ok(library);
        }
        // SAFETY: `dlopen` has failed, so there is a message.
        let cause = unsafe { std::ffi::CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
        Err(format!(
            "cannot load {name}: {cause}. A library that uses MPI or is instrumented must be linked statically"
        ))
    };
    let needed =
        image.needed.iter().filter(|name| !REPLACED.iter().any(|own| name.starts_with(own)));
    needed.map(|name| open(name)).chain([Ok(libc::RTLD_DEFAULT)]).collect()
}

fn install(code: &[u8]) -> std::io::Result<()> {
    let len = (code.len() + 1).next_multiple_of(PAGE);
    map_zeroes(THUNKS..THUNKS + len)?;
    // SAFETY: the pages were just mapped, and nothing else uses them.
    unsafe {
        std::ptr::copy(code.as_ptr(), THUNKS as *mut u8, code.len());
        rustix::mm::mprotect(THUNKS as *mut _, len, MprotectFlags::READ | MprotectFlags::EXEC)?;
    }
    Ok(())
}

/// Comes before every call that is not [`Binding::Light`].
pub extern "C-unwind" fn announce(import: &Import, arguments: &[usize; 6]) {
    let Import { name, is_foreign, refusal, .. } = *import;
    let (thread, name) = (
        thread::current(),
        name.strip_prefix('P').filter(|name| name.starts_with("MPI_")).unwrap_or(name),
    );
    thread.announce(name);
    if let Some(why) = refusal {
        hosted::refuse(&format!("calls `{name}`: {why}"));
    }
    if is_foreign {
        thread.process.note_foreign_call();
        thread.changed_unseen();
        hosted::memory::allow_for_unseen_loads();
        hosted::bound(&format!("calls `{name}`, whose loads and stores are not seen"));
    }
    if name == "MPI_Get_address" {
        memory::loans::note_address(thread, arguments[0]);
    }
}
