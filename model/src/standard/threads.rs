//! The edges and the memory of a hosted program's own threads.
//!
//! At the runtime level there is no world, and all of this does nothing.

use super::clock::{Stamp, View};
use super::shadow::Start;
use super::world::{World, with};
use crate::finding::{Ending, Misstep, Problem, Role};
use crate::{kernel, monitor};
use std::ops::Range;
use transom_runtime::Rank;

fn in_world<R>(call: impl FnOnce(&mut World) -> R) -> Option<R> {
    with(|world| (world.size() > 0).then(|| call(world)))
}

/// What threads have released into one object.
#[derive(Clone, Default)]
pub struct Released(View);

impl Released {
    pub fn add(&mut self) {
        in_world(|world| self.0.join_locally(&world.me().view.release()));
    }

    pub fn acquire(&self) {
        in_world(|world| world.me().view.join_locally(&self.0));
    }

    /// A relaxed store releases what came before the thread's last release fence.
    pub fn add_last_fence(&mut self) {
        in_world(|world| {
            world.me().view.exports += 1;
            self.0.join_locally(&world.me().fenced);
        });
    }

    /// A relaxed load acquires at the thread's next acquire fence.
    pub fn acquire_at_fence(&self) {
        in_world(|world| world.me().unfenced.join_locally(&self.0));
    }
}

/// A fence of the language, which is a memory fence for shared windows too.
pub fn atomic_fence(acquires: bool, releases: bool) {
    in_world(|world| world.atomic_fence(acquires, releases));
}

/// The memory fence that a lock or an ordered atomic makes on a shared window.
pub fn publish() {
    in_world(World::publish);
}

/// The start of one thread.
#[derive(Clone, Copy)]
pub struct Fork(Rank, Option<Stamp>);

impl Fork {
    pub fn new(rank: Rank) -> Fork {
        Fork(rank, in_world(|world| world.fork(rank, 1)))
    }

    /// Called by the new thread.
    pub fn begin(self) {
        self.1.into_iter().for_each(|fork| with(|world| world.begin_child(self.0, fork)));
    }

    /// Called by the thread that joins `child`.
    pub fn end(self, child: usize) {
        if let Some(fork) = self.1 {
            with(|world| world.join_children(self.0, fork, &[child]));
        }
    }
}

/// Whether an access has to be recorded. One that is not `contested` by other threads or ranks can
/// only meet what is there already, and all that comes later is ordered after it. If it meets
/// nothing, all that it does is done here.
pub fn matters(range: Range<usize>, writes: bool, contested: bool) -> bool {
    let matters = |world: &mut World| {
        if contested {
            return true;
        }
        let start = Start(&[&world.threads[kernel::current().index()].view]);
        let (mut has_records, mut is_in_use) = (false, false);
        for (_, record) in world.shadow.records(range.clone()) {
            let is_over = record.is_over(start);
            if matches!(record.role, Role::Free | Role::Gone)
                || (!is_over && (writes || record.writes))
            {
                return true;
            }
            (has_records, is_in_use) = (true, is_in_use || !is_over);
        }
        if has_records && world.unread.has_any(range.clone()) {
            return true;
        }
        if has_records && !is_in_use {
            world.shadow.forget(range.clone());
        }
        if writes {
            world.shadow.mark_written(range);
        }
        false
    };
    in_world(matters).unwrap_or(false)
}

/// Whether no load or store of `range` [`matters`].
pub fn is_calm(range: Range<usize>, contested: bool) -> bool {
    in_world(|world| !contested && world.shadow.records(range).next().is_none()).unwrap_or(true)
}

pub fn hosted_access(range: Range<usize>, role: Role, writes: bool) {
    crate::hosted::regions::note_access(range.clone(), role, writes);
    in_world(|world| world.plain_access(range, role, writes));
}

pub fn begin_life(range: Range<usize>, written: bool) {
    in_world(|world| {
        world.unread.forget(range.clone());
        world.shadow.reset(range, written);
    });
}

pub fn note_constant(range: Range<usize>) {
    in_world(|world| world.constants.update(range, |_, is_constant| *is_constant = true));
}

pub fn revive(range: Range<usize>) {
    in_world(|world| world.shadow.revive(range));
}

/// Memory that is `exposed` keeps a record, for the operations that reach it later.
pub fn end_life(range: Range<usize>, exposed: bool) {
    in_world(|world| {
        world.end_of_life(range.clone(), Ending::Release, |_| true);
        world.unread.forget(range.clone());
        world.shadow.reset(range.clone(), true);
        if exposed {
            world.check_no_window_over(range.clone());
            world.plain_access(range, Role::Gone, true);
        }
    });
}

/// A moment in one thread.
#[derive(Clone, Copy)]
pub struct Moment(Option<Stamp>);

impl Moment {
    pub fn now() -> Moment {
        Moment(in_world(|world| world.me().view.now()))
    }

    /// Whether it is known to come before what the running thread does next.
    pub fn is_past(self) -> bool {
        self.0.is_some_and(|stamp| with(|world| world.me().view.knows(stamp)))
    }
}

impl World {
    /// A library may keep a window's memory registered until the window is freed.
    fn check_no_window_over(&self, range: Range<usize>) {
        let sides = self.windows.values().flat_map(|window| &window.sides);
        let lent = sides.filter_map(|side| {
            Some((side.lent_at.as_ref()?, side.part.as_ref()?.all().addresses()))
        });
        let over = lent.filter(|(_, part)| part.start.max(range.start) < part.end.min(range.end));
        // An operation that is still using it has told of the same fault.
        if let Some((made, _)) = over.min_by_key(|(made, _)| &made.site)
            && self.spoiled.overlapping(range.clone()).next().is_none()
        {
            let misstep = Misstep::WindowOutlivesMemory {
                name: monitor::bytes(range).name,
                made: made.clone(),
            };
            monitor::report(Problem::Misstep { place: monitor::current_call().0, misstep });
        }
    }
}
