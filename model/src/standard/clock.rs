//! Vector clocks that have only the edges that the standard guarantees.

use std::rc::Rc;

/// A moment in one thread. A thread is named by its actor's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub thread: usize,
    pub tick: u64,
}

/// The latest tick of each thread. Copies share their entries until one changes.
#[derive(Clone, Default)]
struct Clock(Option<Rc<Vec<u64>>>);

impl Clock {
    fn entries(&self) -> &[u64] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    fn get(&self, thread: usize) -> u64 {
        self.entries().get(thread).copied().unwrap_or(0)
    }

    fn entries_mut(&mut self, len: usize) -> &mut [u64] {
        let entries = Rc::make_mut(self.0.get_or_insert_default());
        entries.resize(len.max(entries.len()), 0);
        entries
    }

    fn raise(&mut self, Stamp { thread, tick }: Stamp) {
        if self.get(thread) < tick {
            self.entries_mut(thread + 1)[thread] = tick;
        }
    }

    fn is(&self, other: &Clock) -> bool {
        std::ptr::eq(self.entries(), other.entries())
    }

    fn join(&mut self, other: &Clock) {
        if other.0.is_some() && !self.is(other) {
            let mine = self.entries_mut(other.entries().len());
            mine.iter_mut()
                .zip(other.entries())
                .for_each(|(mine, &theirs)| *mine = theirs.max(*mine));
        }
    }
}

/// What a thread knows to have happened, or what several have released into one object.
///
/// Loads and stores of two ranks on a shared window need a memory fence on each side of the edge
/// between them. `published` and `visible` follow an access through the first and the second.
#[derive(Clone, Default)]
pub struct View {
    own: Option<Stamp>,
    /// Counts the releases that another thread may join. It cannot tell the ticks between two apart.
    pub exports: u64,
    known: Clock,
    published: Clock,
    visible: Clock,
}

impl View {
    /// The view of `thread` as it starts, after the tick at which its place was last used.
    pub fn spawn(parent: &View, thread: usize, used_until: u64) -> View {
        let mut view = View { own: Some(Stamp { thread, tick: used_until + 1 }), ..parent.clone() };
        parent.own.into_iter().for_each(|stamp| view.known.raise(stamp));
        view
    }

    pub fn now(&self) -> Stamp {
        self.own.expect("only a thread's view has a present")
    }

    /// A copy for others to join. What the thread does next is not in it.
    pub fn release(&mut self) -> View {
        self.exports += 1;
        self.snapshot()
    }

    /// The same for a copy that no other thread will join.
    pub fn snapshot(&mut self) -> View {
        let released = self.clone();
        self.own.iter_mut().for_each(|stamp| stamp.tick += 1);
        released
    }

    pub fn knows(&self, stamp: Stamp) -> bool {
        stamp.tick <= self.latest(stamp.thread)
    }

    fn latest(&self, thread: usize) -> u64 {
        self.own
            .filter(|own| own.thread == thread)
            .map_or_else(|| self.known.get(thread), |own| own.tick)
    }

    /// Whether another rank's plain access has been through both fences.
    pub fn sees(&self, stamp: Stamp) -> bool {
        stamp.tick <= self.visible.get(stamp.thread)
    }

    /// Whether it has been through the first.
    pub fn has_published(&self, stamp: Stamp) -> bool {
        stamp.tick <= self.published.get(stamp.thread)
    }

    /// An edge from another rank.
    pub fn join(&mut self, other: &View) {
        // Whoever knows the moment of a release knows all that was released.
        if other.own.is_none_or(|stamp| !self.knows(stamp)) {
            self.known.join(&other.known);
            other.own.into_iter().for_each(|stamp| self.known.raise(stamp));
            self.published.join(&other.published);
        }
    }

    /// An edge from a thread of the same rank.
    pub fn join_locally(&mut self, other: &View) {
        self.join(other);
        self.visible.join(&other.visible);
    }

    /// An edge from a view that this one has just been released into.
    pub fn adopt(&mut self, all: &View) {
        self.known = all.known.clone();
        self.published = all.published.clone();
    }

    /// A memory fence, in a rank that has had `threads`.
    pub fn fence(&mut self, threads: &[usize]) {
        for &thread in threads {
            self.published.raise(Stamp { thread, tick: self.latest(thread) });
        }
        self.visible = self.published.clone();
        self.snapshot();
    }
}

/// The join of the views that the ranks bring to a collective call.
#[derive(Default)]
pub struct Gathered {
    all: View,
    /// Most ranks still share the clock that the last barrier gave them, and it is joined once.
    latest: Clock,
}

impl Gathered {
    pub fn add(&mut self, view: &View) {
        if !self.latest.is(&view.known) {
            self.all.known.join(&view.known);
            self.latest = view.known.clone();
        }
        self.all.known.raise(view.now());
        self.all.published.join(&view.published);
    }

    pub fn view(&self) -> &View {
        &self.all
    }
}
