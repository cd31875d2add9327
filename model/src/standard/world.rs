//! The state of the standard's machine in one execution, and its threads.

use super::act::Act;
use super::clock::{Stamp, View};
use super::collectives::Exchange;
use super::matching::Mailbox;
use super::meeting::Meeting;
use super::nostore::Checked;
use super::operation::Issued;
use super::receives::Searcher;
use super::requests::Request;
use super::shadow::Shadow;
use super::unread::Unread;
use super::window::Window;
use crate::intervals::Intervals;
use crate::{Place, Site, kernel, monitor};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use transom_runtime::backend::{Context, RequestId};
use transom_runtime::{Rank, WindowId};

#[derive(Default)]
pub struct Thread {
    pub view: View,
    pub rank: usize,
    /// The latest call that ordered it after another rank.
    pub last_edge: Option<(Place, &'static str)>,
    pub locks_opened: u64,
    /// For each site and target, a completed put or get that stands for the later ones.
    pub settled: FxHashMap<(Site, WindowId, Rank), Rc<Act>>,
    /// What it had done at its last release fence.
    pub fenced: View,
    /// What its relaxed loads have seen, for its next acquire fence.
    pub unfenced: View,
    /// Whether the standard sends that it picks among are complete at once, if that is decided.
    pub buffers_sends: Option<bool>,
    /// Its loads and stores at this tick. One act for each site lets neighbouring records merge.
    pub plain: FxHashMap<(Site, bool), Rc<Act>>,
}

#[derive(Default)]
pub struct Process {
    /// Every thread that it has had.
    pub threads: Vec<usize>,
    /// Those that have started and have not been joined.
    pub live: Vec<usize>,
    /// What the threads of each team start with, and how many of them have yet to start.
    pub forks: FxHashMap<Stamp, (View, usize)>,
    pub requests: FxHashMap<RequestId, Request>,
    /// The sends and receives that only its end completes.
    pub abandoned: Vec<Rc<Act>>,
    pub attached: super::sends::Attached,
}

impl Process {
    /// The view of every thread that is running, or will be.
    pub fn views<'a>(&'a self, threads: &'a [Thread]) -> impl Iterator<Item = &'a View> + Clone {
        let unstarted =
            self.forks.values().filter(|(_, unstarted)| *unstarted > 0).map(|(view, _)| view);
        self.live.iter().map(|&thread| &threads[thread].view).chain(unstarted)
    }
}

#[derive(Default)]
pub struct World {
    pub threads: Vec<Thread>,
    pub processes: Vec<Process>,
    pub shadow: Shadow,
    pub unread: Unread,
    pub checked: Checked,
    pub windows: FxHashMap<WindowId, Window>,
    pub meetings: FxHashMap<u64, Meeting>,
    pub exchanges: FxHashMap<u64, Exchange>,
    /// How many collective calls each rank of each communicator has begun.
    pub collectives: FxHashMap<(Context, Rank), u64>,
    pub mailboxes: FxHashMap<(Context, Rank), Mailbox>,
    /// By the thread whose receives they search for.
    pub searchers: FxHashMap<usize, Vec<Searcher>>,
    /// The bytes that a race or a lifetime has been reported on.
    pub spoiled: Intervals<bool>,
    /// The bytes of windows that cannot be written.
    pub constants: Intervals<bool>,
    pub mutexes: Vec<View>,
    /// The accumulates that land in steps of their own.
    pub stepping: Vec<Weak<Issued>>,
    pub has_shared_window: bool,
}

thread_local! {
    static WORLD: RefCell<World> = RefCell::default();
}

/// No step may be taken inside.
pub fn with<R>(call: impl FnOnce(&mut World) -> R) -> R {
    WORLD.with_borrow_mut(call)
}

/// Starts an execution of `size` ranks.
pub fn reset(size: usize) {
    WORLD.set(World {
        processes: (0..size).map(|_| Process::default()).collect(),
        ..World::default()
    });
}

/// The accumulates that a library could be keeping back until they are completed.
pub fn kept_back() -> Vec<Place> {
    with(|world| {
        let waiting =
            world.stepping.iter().filter_map(Weak::upgrade).filter(|issued| issued.is_kept_back());
        waiting.map(|issued| issued.act.place.clone()).collect()
    })
}

impl World {
    pub fn size(&self) -> usize {
        self.processes.len()
    }

    pub fn me(&mut self) -> &mut Thread {
        &mut self.threads[kernel::current().index()]
    }

    pub fn window(&mut self, id: WindowId) -> &mut Window {
        self.windows.get_mut(&id).expect("a window lasts until every rank has freed it")
    }

    /// The current actor starts as a thread of `rank`.
    pub fn begin_thread(&mut self, Rank(rank): Rank, parent: &View) {
        let (index, process) = (kernel::current().index(), &mut self.processes[rank]);
        self.threads.resize_with(self.threads.len().max(index + 1), Thread::default);
        let thread = &mut self.threads[index];
        let used_until = if process.threads.contains(&index) {
            thread.view.now().tick
        } else {
            process.threads.push(index);
            0
        };
        *thread =
            Thread { view: View::spawn(parent, index, used_until), rank, ..Thread::default() };
        process.live.push(index);
    }

    /// The current thread starts a team. Returns the name of the fork.
    pub fn fork(&mut self, rank: Rank, children: usize) -> Stamp {
        let view = self.me().view.release();
        let fork = view.now();
        self.processes[rank.0].forks.insert(fork, (view, children));
        fork
    }

    pub fn begin_child(&mut self, rank: Rank, fork: Stamp) {
        let (parent, unstarted) =
            self.processes[rank.0].forks.get_mut(&fork).expect("the team is running");
        *unstarted -= 1;
        let parent = parent.clone();
        self.begin_thread(rank, &parent);
    }

    pub fn join_children(&mut self, rank: Rank, fork: Stamp, children: &[usize]) {
        for &child in children {
            let view = self.threads[child].view.release();
            self.me().view.join_locally(&view);
        }
        let process = &mut self.processes[rank.0];
        process.live.retain(|thread| !children.contains(thread));
        process.forks.remove(&fork);
    }

    /// The memory fence that `sync` and every call on an epoch make.
    pub fn memory_fence(&mut self) {
        self.atomic_fence(true, true);
    }

    pub fn atomic_fence(&mut self, acquires: bool, releases: bool) {
        let thread = self.me();
        if acquires {
            thread.view.join_locally(&std::mem::take(&mut thread.unfenced));
        }
        self.publish();
        if releases && monitor::is_hosted() {
            let thread = self.me();
            thread.fenced = thread.view.snapshot();
        }
    }

    /// Takes plain accesses to shared windows through one of their two fences.
    pub fn publish(&mut self) {
        if self.has_shared_window {
            let thread = &mut self.threads[kernel::current().index()];
            thread.view.fence(&self.processes[thread.rank].threads);
        }
    }

    /// The current call orders this thread after another rank.
    pub fn acquire(&mut self, view: &View) {
        self.me().view.join(view);
        self.note_edge();
    }

    pub fn note_edge(&mut self) {
        self.me().last_edge = Some(monitor::current_call());
    }
}
