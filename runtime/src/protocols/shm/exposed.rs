//! Operations on memory that the program has brought to a created or dynamic window.
//!
//! What the library allocated is shared, and is reached as an allocated window is. The rest is
//! private, and only its own rank or the kernel can touch it. Its pages are never moved to shared
//! memory: that would change what they do for the program's other threads, on its stack, in
//! `fork` and in `madvise`. Every accumulate there holds the target's lock.
//!
//! Locks are taken in one order: a courier's batch, the directory, the accumulates, a tray.

use super::errand::Errand;
use super::link::{Link, Part};
use super::mapped::{operate, transfer};
use super::private::{Batch, Courier, Guarded};
use super::relay::CARGO;
use crate::backend::{Action, Operation, Synchronise, WindowSpec};
use crate::memory::{Blocks, Memory};
use crate::platform::{Platform, Region};
use crate::protocols::Protocols;
use crate::protocols::directory::{Directories, Directory, not_attached};
use crate::{LockType, Rank, Result};
use std::sync::Arc;

pub struct Exposed<P: Platform> {
    platform: Arc<P>,
    targets: Box<[Target<P>]>,
    /// Those of a dynamic window.
    directories: Option<Directories>,
}

struct Target<P: Platform> {
    /// Its part of a created window.
    region: Region,
    courier: Courier<P>,
}

/// One target of one window.
struct Way<'a, P: Platform> {
    link: &'a Link<P>,
    exposed: &'a Exposed<P>,
    rank: Rank,
}

impl<P: Platform> Exposed<P> {
    pub fn new(
        protocols: &Protocols<P>,
        spec: &WindowSpec,
        parts: &[Part],
        directories: Option<Directories>,
    ) -> Result<Self> {
        let Protocols { platform, relay, rank: me, .. } = protocols;
        let target = |(rank, part): (Rank, &Part)| {
            let desk = part.desk.filter(|_| rank != spec.group.rank);
            let desk =
                desk.map(|desk| relay.of(platform, *me, (spec.group.world_rank(rank), desk)));
            Ok(Target { region: part.region, courier: Courier::new(platform, desk.transpose()?) })
        };
        let targets = Rank::all(parts.len()).zip(parts).map(target).collect::<Result<_>>()?;
        Ok(Exposed { platform: platform.clone(), targets, directories })
    }

    #[inline(always)]
    fn way<'a>(&'a self, link: &'a Link<P>, rank: Rank) -> Way<'a, P> {
        Way { link, exposed: self, rank }
    }

    /// Each kind of action gets its own copy of the path. Taking a `part` makes that read the
    /// buffers word by word, as they were written: a wider load would wait for the stores.
    #[inline(always)]
    pub fn issue(&self, link: &Link<P>, operation: Operation<'_>) -> Result<()> {
        #[inline(never)]
        fn apart<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        let Operation { target, offset, len, action, .. } = operation;
        let way = self.way(link, target);
        match action {
            Action::Put(from) => {
                apart(move || way.issue(offset, len, Action::Put(from.part(0, len))))
            }
            Action::Get(into) => {
                apart(move || way.issue(offset, len, Action::Get(into.part(0, len))))
            }
            Action::Accumulate(how) => {
                apart(move || way.issue(offset, len, Action::Accumulate(how.part(0, len))))
            }
        }
    }

    #[inline(never)]
    pub fn issue_strided(
        &self,
        link: &Link<P>,
        operation: Operation<'_>,
        blocks: Blocks,
    ) -> Result<()> {
        let Operation { target, offset, len, action, .. } = operation;
        let way = self.way(link, target);
        let whole = || {
            let region = way.find(offset, len).filter(|_| blocks.len <= CARGO)?;
            // SAFETY: the bytes lie in the region, which is pinned.
            Some(unsafe {
                if P::is_shared(region) {
                    self.platform.reach(region, len, |bytes| transfer::<P>(action, bytes, blocks));
                    return Some(Ok(()));
                }
                way.run_private(Errand { region, action, blocks })
            })
        };
        way.pinned(whole).unwrap_or_else(|| {
            operation.unroll(blocks).try_for_each(|block| self.issue(link, block))
        })
    }

    #[inline(never)]
    pub fn flush(&self, link: &Link<P>, target: Option<Rank>) {
        for rank in Synchronise::targets(target, self.targets.len()) {
            let way = self.way(link, rank);
            if let Err(error) = way.courier().flush(way) {
                // The calls that started the operations have returned.
                self.platform.abort(&error);
            }
        }
    }

    /// Whether the bytes of `operation` lie in one region now.
    #[inline(always)]
    pub fn holds(&self, link: &Link<P>, operation: Operation<'_>) -> bool {
        let way = self.way(link, operation.target);
        way.pinned(|| way.find(operation.offset, operation.len)).is_some()
    }

    pub fn attach(&self, link: &Link<P>, offset: usize, memory: &Memory) {
        let directory = self.way(link, link.rank).directory().expect("the window is dynamic");
        directory.insert(offset, memory.all().len(), self.platform.expose(memory));
    }

    pub fn detach(&self, link: &Link<P>, offset: usize) {
        self.way(link, link.rank).directory().expect("the window is dynamic").remove(offset);
    }
}

impl<'a, P: Platform> Way<'a, P> {
    #[inline(always)]
    fn courier(self) -> &'a Courier<P> {
        &self.exposed.targets[self.rank.0].courier
    }

    #[inline(always)]
    fn directory(self) -> Option<Directory<'a, P>> {
        Some(self.exposed.directories?.of::<P>(&self.link.segment, self.rank))
    }

    /// Runs `body` while all that it finds stays exposed. A created window's part does until
    /// every rank has freed the window.
    fn pinned<R>(self, body: impl FnOnce() -> R) -> R {
        match self.directory() {
            Some(directory) => directory.consult(body),
            None => body(),
        }
    }

    /// The place of `len` bytes from `offset`, if they lie in one region. The caller pins.
    #[inline(always)]
    fn find(self, offset: usize, len: usize) -> Option<Region> {
        match self.directory() {
            Some(directory) => {
                directory.find(offset).filter(|found| found.1 >= len).map(|found| found.0)
            }
            None => Some(self.exposed.targets[self.rank.0].region.offset(offset)),
        }
    }

    #[inline(always)]
    fn issue(self, offset: usize, len: usize, action: Action<'_>) -> Result<()> {
        let step = match self.directory() {
            Some(directory) => match directory.glance(
                #[inline(always)]
                || self.attempt(offset, len, action),
            ) {
                Some(step) => step,
                None => crate::out_of_line(move || {
                    directory.consult(|| self.attempt(offset, len, action))
                }),
            },
            None => self.attempt(offset, len, action),
        };
        match step {
            Step::Failed(error) => Err(*error),
            Step::Done => Ok(()),
            Step::Gather(region) => self.courier().gather(
                Errand { region, action, blocks: Blocks::one(len) },
                offset,
                self,
            ),
            Step::Split => self.issue_in_parts(offset, len, action),
        }
    }

    /// Carries out an operation now, if that is the way. The caller pins.
    #[inline(always)]
    fn attempt(self, offset: usize, len: usize, action: Action<'_>) -> Step {
        let Some(region) = self.find(offset, len) else { return Step::Split };
        if !P::is_shared(region) {
            if self.courier().gathers(len) {
                return Step::Gather(region);
            }
            // An accumulate must not overtake those that were gathered.
            if matches!(action, Action::Accumulate(_)) && self.courier().is_pending() {
                return Step::Split;
            }
        }
        // SAFETY: the bytes lie in the region, which is pinned.
        match unsafe { self.run(region, len, action) } {
            Ok(()) => Step::Done,
            Err(error) => Step::Failed(Box::new(error)),
        }
    }

    /// The general case, which comes after all that was gathered.
    #[cold]
    fn issue_in_parts(self, offset: usize, len: usize, action: Action<'_>) -> Result<()> {
        self.courier().flush(self)?;
        let (target, request, continues, stray) = (self.rank, None, false, false);
        let operation = Operation { target, offset, len, action, request, continues, stray };
        self.pinned(|| {
            let parts = match self.directory() {
                Some(directory) => directory.split(operation)?,
                None => {
                    self.find(offset, len).map(|region| (operation, region)).into_iter().collect()
                }
            };
            // SAFETY: each part lies in its region, which is pinned.
            let run =
                |(part, region): (Operation, _)| unsafe { self.run(region, part.len, part.action) };
            parts.into_iter().try_for_each(run)
        })
    }

    /// # Safety
    /// The `len` bytes at `region` must stay exposed until this returns.
    #[inline(always)]
    unsafe fn run(self, region: Region, len: usize, action: Action<'_>) -> Result<()> {
        let gate = self.link.gate(self.rank);
        // SAFETY: the caller's promise.
        unsafe {
            if !P::is_shared(region) {
                return self.run_private(Errand { region, action, blocks: Blocks::one(len) });
            }
            self.exposed.platform.reach(
                region,
                len,
                #[inline(always)]
                |bytes| operate(action, bytes, gate),
            );
        }
        Ok(())
    }

    /// # Safety
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn run_private(self, errand: Errand<'_>) -> Result<()> {
        self.locked(
            errand.accumulates(),
            // SAFETY: the caller's promise, and the lock.
            #[inline(always)]
            || unsafe {
                if self.rank != self.link.rank {
                    return self.courier().carry(errand);
                }
                P::unsettle();
                errand.run_here(&*self.exposed.platform);
                Ok(())
            },
        )
    }

    /// Runs `body`, with the lock of the target's accumulates if it `accumulates`.
    #[inline(always)]
    fn locked<R>(self, accumulates: bool, body: impl FnOnce() -> R) -> R {
        let lock = accumulates.then(|| self.link.gate(self.rank).lock());
        if let Some(lock) = &lock {
            lock.acquire(LockType::Exclusive);
        }
        let result = body();
        if let Some(lock) = &lock {
            lock.release(LockType::Exclusive);
        }
        result
    }
}

/// How far the common path has come with an operation.
enum Step {
    Done,
    Gather(Region),
    Split,
    Failed(Box<crate::Error>),
}

impl<P: Platform> Guarded for Way<'_, P> {
    fn run(self, batch: &Batch, trip: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.pinned(|| {
            // A wrong program may have detached a region since the operation began.
            for bytes in batch.reached.iter().filter(|_| self.exposed.directories.is_some()) {
                let mut at = bytes.start;
                while at < bytes.end {
                    let found = self.directory().and_then(|directory| directory.find(at));
                    at += found.ok_or_else(|| not_attached(self.rank, bytes.start, bytes.len()))?.1;
                }
            }
            self.locked(batch.accumulates, trip)
        })
    }
}

impl<P: Platform> Clone for Way<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Platform> Copy for Way<'_, P> {}
