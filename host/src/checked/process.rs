//! One rank's process: its start, its end, and the state that its threads share.

use super::imports::{Binding, call};
use super::loader::{Copy, Main};
use super::memory::heap::{self, Heap};
use super::mpi::Checker;
use super::thread::{self, Thread, me};
use super::{clib, job, memory, sites};
use rustc_hash::FxHashMap;
use rustix::process::{Resource, getrlimit};
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use transom_model::Model;
use transom_model::hosted::{self, Misstep};
use transom_mpi::Library;
use transom_runtime::Rank;

pub struct Process {
    pub rank: Rank,
    pub copy: Copy,
    pub heap: Heap,
    pub regions: memory::regions::Regions,
    /// Waits here for `MPI_Init`.
    pub backend: Cell<Option<Model>>,
    pub library: RefCell<Box<Library<Checker>>>,
    threads: RefCell<Vec<&'static Thread>>,
    /// How many slots this execution has used, and which of those are free again.
    slots: RefCell<(usize, BTreeSet<usize>)>,
    has_called_foreign: Cell<bool>,
    extensions: Extensions,
    at_exit: RefCell<Vec<Box<dyn FnOnce()>>>,
}

/// The state of the modules that stand in for libraries, by its type.
#[derive(Default)]
pub struct Extensions(RefCell<FxHashMap<TypeId, Rc<dyn Any>>>);

impl Extensions {
    pub fn get<T: Default + 'static>(&self) -> Rc<T> {
        let known = self.0.borrow().get(&TypeId::of::<T>()).cloned();
        let state = known.unwrap_or_else(|| {
            let state = Rc::new(T::default());
            self.0.borrow_mut().insert(TypeId::of::<T>(), state.clone());
            state
        });
        state.downcast().expect("the state is filed under its own type")
    }

    pub fn clear(&self) {
        self.0.take();
    }
}

impl Process {
    pub fn new((rank, copy): (Rank, Copy)) -> Process {
        Process {
            rank,
            copy,
            heap: Heap::default(),
            regions: Default::default(),
            backend: Cell::new(None),
            library: RefCell::default(),
            threads: RefCell::default(),
            slots: RefCell::default(),
            has_called_foreign: Cell::new(false),
            extensions: Extensions::default(),
            at_exit: RefCell::default(),
        }
    }

    pub fn reset(&self) {
        self.backend.take();
        self.library.take();
        self.at_exit.take();
        self.threads.borrow().iter().take(self.slots.take().0).for_each(|thread| thread.forget());
        self.extensions.clear();
        self.has_called_foreign.set(false);
        self.heap.reset();
        self.regions.reset();
        self.copy.restore();
    }

    /// This rank's own `T`, which starts each execution as the default.
    pub fn state<T: Default + 'static>(&self) -> Rc<T> {
        self.extensions.get()
    }

    /// This rank's own variable, that of [`Binding::Cell`] with `index`.
    pub fn cell(&self, index: usize) -> *mut usize {
        (job().layout.cells(self.rank) as *mut usize).wrapping_add(index)
    }

    /// Has `handler` run when the rank exits, before those that were given earlier.
    pub fn at_exit(&self, handler: impl FnOnce() + 'static) {
        self.at_exit.borrow_mut().push(Box::new(handler));
    }

    /// The thread in `slot`, if this execution has had one there.
    pub fn thread(&self, slot: usize) -> Option<&'static Thread> {
        (slot < self.slots.borrow().0).then(|| self.threads.borrow()[slot])
    }

    /// Whether it has ever had more than one thread.
    pub fn is_threaded(&self) -> bool {
        self.slots.borrow().0 > 1
    }

    pub fn take_slot(&'static self, stack_bytes: usize) -> Option<&'static Thread> {
        let (used, free) = &mut *self.slots.borrow_mut();
        let slot = free.first().copied().unwrap_or(*used);
        let threads = &mut *self.threads.borrow_mut();
        if slot == threads.len() && slot < job().layout.slots() {
            threads.push(Thread::new(self, slot).ok()?);
        }
        let thread = *threads.get(slot)?;
        thread.grow_stack(stack_bytes).ok()?;
        thread.clear();
        free.remove(&slot);
        *used = (slot + 1).max(*used);
        Some(thread)
    }

    pub fn free_slot(&self, thread: &Thread) {
        self.slots.borrow_mut().1.insert(thread.slot);
    }

    /// A real library may hand out memory of its own, which the program may then write.
    pub fn note_foreign_call(&self) {
        self.has_called_foreign.set(true);
    }

    pub fn has_called_foreign(&self) -> bool {
        self.has_called_foreign.get()
    }

    /// The life of the main thread.
    pub fn run(&'static self, backend: Model) {
        self.backend.set(Some(backend));
        let image = &job().image;
        let main = match image.main {
            Main::At(address) => self.copy.base + address,
            // SAFETY: the symbol is a pointer in the rank's copy.
            Main::PointedToFrom(at) => unsafe { *((self.copy.base + at) as *const usize) },
        };
        hosted::enter(sites::of_function(self, main), "main", false);
        if job().has_unseen_loads {
            hosted::memory::allow_for_unseen_loads();
        }
        for object in &image.unchecked {
            hosted::bound(&format!(
                "is linked with {object}, which is not built by `transom cc --check`"
            ));
        }
        let Some(thread) = self.take_slot(stack_limit()) else {
            hosted::refuse("cannot have a stack: there is no room for it");
        };
        thread.live(|| {
            let arguments = self.arguments();
            let arguments = [arguments.len() - 1, heap::copy_of(&arguments), clib::start(self)];
            for destructor in self.functions(&image.destructors) {
                // SAFETY: a destructor takes no arguments.
                self.at_exit(move || _ = unsafe { me().call(destructor, &[]) });
            }
            // SAFETY: constructors take the arguments of `main`, or fewer.
            let status = unsafe {
                self.functions(&image.constructors)
                    .for_each(|start| _ = thread.call(start, &arguments));
                thread.run(main, &arguments)
            };
            hosted::enter(sites::last_seen(thread), "return", false);
            self.finish(status as i32, true);
        });
    }

    /// `argv`, with its null pointer.
    fn arguments(&self) -> Vec<usize> {
        let options = &job().options;
        let given = options.arguments.iter().map(|argument| argument.as_bytes());
        let words = std::iter::once(options.name.as_bytes()).chain(given);
        words.map(|word| heap::copy_of(&[word, b"\0"].concat())).chain([0]).collect()
    }

    fn functions(&self, array: &std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        // SAFETY: the array lies in the rank's copy.
        array.clone().step_by(8).map(|at| unsafe { *((self.copy.base + at) as *const usize) })
    }

    /// The running thread ends the process, with or without its `handlers`.
    pub fn finish(&self, status: i32, handlers: bool) {
        if handlers {
            me().run_exit_handlers();
            while let Some(handler) = { self.at_exit.borrow_mut().pop() } {
                handler();
            }
        }
        me().forget_exit_handlers();
        if status & 0xff != 0 {
            hosted::fail(Misstep::ExitStatus(status & 0xff));
        }
        if self.library.borrow().is_running() {
            hosted::fail(Misstep::NoFinalize);
        }
        hosted::exit();
    }
}

/// What `ulimit -s` gives a real process.
fn stack_limit() -> usize {
    static LIMIT: std::sync::LazyLock<u64> =
        std::sync::LazyLock::new(|| getrlimit(Resource::Stack).current.unwrap_or(u64::MAX));
    *LIMIT as usize
}

pub fn lookup(name: &str) -> Option<Binding> {
    Some(match name {
        "exit" => call!(exit),
        "_exit" | "_Exit" | "quick_exit" => call!(exit_at_once),
        "abort" => call!(abort),
        "__assert_fail" => call!(assertion_fails),
        "__cxa_atexit" => call!(at_exit),
        "__cxa_thread_atexit_impl" => call!(at_thread_exit),
        "__cxa_finalize" => Binding::Nothing,
        _ => return None,
    })
}

pub extern "C-unwind" fn exit(status: i32) -> ! {
    me().process.finish(status, true);
    thread::leave()
}

extern "C-unwind" fn exit_at_once(status: i32) -> ! {
    me().process.finish(status, false);
    thread::leave()
}

extern "C-unwind" fn abort() -> ! {
    hosted::fail(Misstep::Signal("SIGABRT"))
}

extern "C-unwind" fn assertion_fails(expression: usize) -> ! {
    hosted::fail(Misstep::Assert(memory::string(expression).to_string_lossy().into_owned()))
}

extern "C-unwind" fn at_exit(function: usize, argument: usize) -> i32 {
    // SAFETY: the program says that `function` takes `argument`.
    me().process.at_exit(move || _ = unsafe { me().call(function, &[argument]) });
    0
}

extern "C-unwind" fn at_thread_exit(function: usize, argument: usize) -> i32 {
    // SAFETY: the program says that `function` takes `argument`.
    me().at_exit(move || _ = unsafe { me().call(function, &[argument]) });
    0
}
