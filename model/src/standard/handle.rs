//! One rank's calls on a window, from its creation to its end.

use super::claims::Claims;
use super::completion::{self, End};
use super::meeting::Guarantee;
use super::window::{Region, Side, Window};
use super::world::{World, with};
use super::{active, fence, passive};
use crate::finding::{Ending, Role};
use crate::hash::hash;
use crate::{kernel, monitor};
use rustc_hash::FxHashMap;
use transom_runtime::backend::{BackendWindow, Created, Flavour, Group, Operation, Shape};
use transom_runtime::backend::{Synchronise, UNWRITTEN, WindowSpec};
use transom_runtime::memory::{Memory, Sink, Source};
use transom_runtime::{Rank, Result, WindowId};

impl World {
    /// Makes `memory` the part of `owner`, whom an operation may reach while it still waits.
    fn prepare(&mut self, id: WindowId, owner: Rank, memory: &Memory, uninitialised: bool) {
        let span = memory.all();
        monitor::allocated(id, owner, span.addresses());
        self.shadow.reset(span.addresses(), !uninitialised);
        if uninitialised && !monitor::host_fills_unwritten(span.addresses()) {
            static PATTERN: [u8; 1 << 16] = [UNWRITTEN; 1 << 16];
            for start in (0..span.len()).step_by(PATTERN.len()) {
                let len = PATTERN.len().min(span.len() - start);
                Source::Bytes(&PATTERN[..len]).copy_to(Sink::Held(span.part(start, len)));
            }
        }
    }
}

/// One rank's handle on a window of the standard's machine.
pub struct Handle {
    id: WindowId,
    rank: Rank,
}

pub fn create(spec: WindowSpec) -> Result<Created<Handle>> {
    let WindowSpec { id, group, flavour, shape, memory, hints } = spec;
    let Group { rank, size, .. } = group;
    let own = match (memory, flavour) {
        (Some(memory), _) => memory,
        (None, Flavour::Allocated) => {
            monitor::window_memory(shape.bytes, false).inspect(|memory| {
                with(|world| {
                    world.prepare(id, group.world_rank(rank), memory, hints.uninitialised)
                });
            })?
        }
        (None, _) => Memory::zeroed(0)?,
    };
    let arrival = with(|world| {
        world.has_shared_window |= flavour == Flavour::Shared;
        let created = world.me().view.release();
        let window = world.windows.entry(id).or_insert_with(|| Window {
            group: group.clone(),
            flavour,
            sides: (0..size).map(|_| Side::default()).collect(),
            claims: Claims::default(),
            fence_epochs: FxHashMap::default(),
            is_placed: false,
            freed: 0,
        });
        let last_synchronised = created.clone();
        let lent_at = (flavour == Flavour::Created).then(|| monitor::current_call().0);
        window.sides[rank.0] = Side {
            part: Some(own),
            lent_at,
            shape,
            hints,
            created,
            last_synchronised,
            ..Side::default()
        };
        let key = world.next_collective(&group, ("create", flavour as u8));
        world.arrive(key, size)
    });
    arrival.leave(Guarantee::Waits);
    with(|world| {
        let shapes: Vec<Shape> = world.window(id).sides.iter().map(|side| side.shape).collect();
        if flavour == Flavour::Shared && !world.window(id).is_placed {
            let apart = world.window(id).sides.iter().all(|side| side.hints.apart);
            let total = shapes.iter().map(|shape| shape.bytes).sum();
            let whole = (!apart).then(|| monitor::window_memory(total, true)).transpose()?;
            let mut start = 0;
            for (rank, &Shape { bytes, .. }) in Rank::all(size).zip(&shapes) {
                let part = match &whole {
                    Some(whole) => whole.span(start, bytes).retain(),
                    None => monitor::window_memory(bytes, true)?,
                };
                let side = &mut world.window(id).sides[rank.0];
                let uninitialised = side.hints.uninitialised;
                side.part = Some(part.clone());
                world.prepare(id, group.world_rank(rank), &part, uninitialised);
                start += bytes;
            }
            world.window(id).is_placed = true;
        }
        let visible = Synchronise::targets((flavour != Flavour::Shared).then_some(rank), size);
        let parts =
            visible.filter_map(|rank| world.window(id).sides[rank.0].part.clone()).collect();
        Ok(Created { window: Handle { id, rank }, shapes, parts })
    })
}

impl Handle {
    fn complete_strays(&self, end: Option<End>) {
        let Some(end) = end else { return };
        let strays = with(|world| {
            let strays = &mut world.window(self.id).sides[self.rank.0].strays;
            if end == End::Both { std::mem::take(strays) } else { strays.clone() }
        });
        completion::fall_due(&strays);
        completion::complete(&strays, end);
    }
}

impl BackendWindow for Handle {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        let gate = with(|world| world.issue(self.id, self.rank, operation));
        kernel::may_block(gate.into_iter().collect());
        Ok(())
    }

    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool> {
        let Handle { id, rank } = *self;
        if let Synchronise::Request(target, request) = call {
            passive::complete_request(id, rank, target, request);
            return Ok(true);
        }
        with(World::memory_fence);
        self.complete_strays(match call {
            Synchronise::Fence(_)
            | Synchronise::Complete(_)
            | Synchronise::Unlock(..)
            | Synchronise::Flush(_) => Some(End::Both),
            Synchronise::FlushLocal(_) => Some(End::Origin),
            _ => None,
        });
        match call {
            Synchronise::Fence(assert) => fence::fence(id, rank, assert),
            Synchronise::Post(origins, assert) => active::post(id, rank, origins, assert),
            Synchronise::Start(targets, assert) => active::start(id, rank, targets, assert),
            Synchronise::Complete(targets) => active::complete(id, rank, targets),
            Synchronise::Wait(origins) => active::wait(id, rank, origins),
            Synchronise::Test(origins) if active::test(id, rank, origins) => {
                active::wait(id, rank, origins)
            }
            Synchronise::Test(_) => return Ok(false),
            Synchronise::Lock(target, lock, assert) => {
                passive::lock(id, rank, target, lock, assert)
            }
            Synchronise::Unlock(target, lock, _) => passive::unlock(id, rank, target, lock),
            Synchronise::Flush(target) => passive::flush(id, rank, target, End::Both),
            Synchronise::FlushLocal(target) => passive::flush(id, rank, target, End::Origin),
            Synchronise::Sync | Synchronise::Request(..) => {}
        }
        with(|world| {
            world.memory_fence();
            let view = world.me().view.snapshot();
            world.window(id).sides[rank.0].last_synchronised = view;
        });
        Ok(true)
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        with(|world| {
            let region =
                Region { memory: memory.clone(), attached: world.me().view.now(), detached: None };
            let regions = &mut world.window(self.id).sides[self.rank.0].regions;
            // Whatever started in these bytes before has been detached.
            while let Some((&stale, _)) = regions.range(offset..offset + memory.all().len()).next()
            {
                regions.remove(&stale);
            }
            regions.insert(offset, region);
        });
        Ok(())
    }

    fn detach(&self, offset: usize) -> Result<()> {
        with(|world| {
            let now = world.me().view.now();
            let Some(region) = world.window(self.id).sides[self.rank.0].regions.get_mut(&offset)
            else {
                return;
            };
            region.detached = Some((now, monitor::current_call().0));
            let range = region.memory.all().addresses();
            world.end_of_life(range, Ending::Detach, |record| {
                record.role == Role::Target
                    && record.act.rma.as_ref().is_some_and(|rma| rma.window == self.id)
            });
        });
        Ok(())
    }

    fn free(&self) -> Result<()> {
        let Handle { id, rank } = *self;
        self.complete_strays(Some(End::Both));
        let (arrival, orders) = with(|world| {
            world.memory_fence();
            let window = world.window(id);
            let orders = window.flavour == Flavour::Shared
                || !window.sides.iter().all(|side| side.hints.no_locks);
            let size = window.sides.len();
            (world.arrive(hash(("free", id)), size), orders)
        });
        arrival.leave(if orders { Guarantee::Barrier } else { Guarantee::MayWait });
        with(|world| {
            let window = world.window(id);
            let allocated = matches!(window.flavour, Flavour::Allocated | Flavour::Shared);
            let part = window.sides[rank.0].part.clone().filter(|_| allocated);
            window.sides[rank.0].lent_at = None;
            window.freed += 1;
            if window.freed == window.sides.len() {
                window.sides[rank.0].fence_epoch.iter().for_each(|last| last.check_outsiders());
                world.windows.remove(&id);
            }
            if let Some(part) = part {
                world.plain_access(part.all().addresses(), Role::Free, true);
            }
        });
        Ok(())
    }
}
