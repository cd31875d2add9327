//! Fence, PSCW and passive-target epochs, over either transport.
//!
//! All of the state here is the window's own, so threads on different windows never meet.
//! `lock` waits for its grant, which lets an operation go out at once. So does `start` for its
//! posts, unless the link takes that on.

use super::board::{Barrier, Board, Slots, count};
use super::{ib, mixed, shm};
use crate::backend::{BackendWindow, Group, Operation, Synchronise};
use crate::memory::{Blocks, Memory};
use crate::platform::{Counter, Mutant, Platform, Wait};
use crate::{Assert, LockType, Rank, Result, WindowId, out_of_line};
use std::sync::atomic::Ordering::SeqCst;

/// How one rank reaches a window on every rank. A target of `None` stands for all of them.
pub(super) trait Link<P: Platform>: Board<P> {
    fn issue(&self, operation: Operation<'_>) -> Result<()>;
    /// See [`BackendWindow::try_issue`].
    fn try_issue(&self, _operation: Operation<'_>) -> bool {
        false
    }
    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        operation.unroll(blocks).try_for_each(|block| self.issue(block))
    }
    /// See [`BackendWindow::issue_many`].
    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        pieces.iter().try_for_each(|&piece| self.issue(piece))
    }
    /// Returns once every earlier operation to `target` has landed.
    fn flush(&self, target: Option<Rank>);
    /// Returns once the buffers of those operations are free, and their results are in.
    fn flush_local(&self, target: Option<Rank>);
    fn lock(&self, target: Option<Rank>, lock: LockType);
    fn unlock(&self, target: Option<Rank>, lock: LockType);
    fn flush_and_unlock(&self, target: Option<Rank>, lock: LockType) {
        self.flush(target);
        self.unlock(target, lock);
    }
    /// Returns whether the link itself will wait for the `post`-th post of `target`, where needed.
    fn start(&self, _target: Rank, _post: u64) -> bool {
        false
    }
    /// Comes before the signal that closes the access epoch to `target`.
    fn complete(&self, target: Rank) {
        self.flush_local(Some(target));
    }
    /// Comes after those signals of `origins`.
    fn collect(&self, _origins: &[Rank]) {}
    /// Runs the `barrier` of a fence, which has flushed.
    fn fence(&self, barrier: impl FnOnce()) {
        barrier();
    }
    /// Comes before a lock epoch, whether that takes the lock or not.
    fn prepare_lock(&self, _target: Option<Rank>) {}
    fn attach(&self, offset: usize, memory: &Memory) -> Result<()>;
    fn detach(&self, offset: usize);
    /// No rank uses the window any more.
    fn close(&self);
}

/// One rank's side of a window of the real runtime.
pub struct Window<P: Platform> {
    link: Links<P>,
    epochs: Epochs<P>,
}

#[repr(u8)]
enum Links<P: Platform> {
    Shm(shm::Link<P>),
    Ib(ib::Link<P>),
    Mixed(Box<mixed::Link<P>>),
}

/// Runs `$body` on the window's link, whichever type that has.
macro_rules! on_link {
    ($window:expr, $link:ident => $body:expr) => {
        match &$window.link {
            Links::Shm($link) => $body,
            Links::Ib($link) => $body,
            Links::Mixed(boxed) => {
                let $link = &**boxed;
                $body
            }
        }
    };
}

/// The words are tallies: the program orders one side's epochs on one window.
struct Epochs<P: Platform> {
    id: WindowId,
    rank: Rank,
    slots: Slots,
    barrier: Barrier<P>,
    /// The starts that have named each target.
    starts: Box<[P::Word]>,
    /// The posts that have named each origin.
    posts: Box<[P::Word]>,
}

/// Waits in a `call` on a window until `target` has made `count` posts to this rank.
#[inline]
pub(super) fn await_post<P: Platform>(
    board: &impl Board<P>,
    slots: Slots,
    (window, call): (WindowId, &str),
    target: Rank,
    count: u64,
) {
    let what = || Wait::on(window, call, format_args!("a post of {target}"));
    P::wait(board.counter(slots.posted(target)), count, what);
}

impl<P: Platform> Window<P> {
    pub(super) fn shm(link: shm::Link<P>, id: WindowId, group: &Group) -> Self {
        Window { link: Links::Shm(link), epochs: Epochs::new(id, group) }
    }

    pub(super) fn mixed(link: mixed::Link<P>, id: WindowId, group: &Group) -> Self {
        Window { link: Links::Mixed(Box::new(link)), epochs: Epochs::new(id, group) }
    }

    pub(super) fn ib(link: ib::Link<P>, id: WindowId, group: &Group) -> Self {
        Window { link: Links::Ib(link), epochs: Epochs::new(id, group) }
    }
}

impl<P: Platform> Epochs<P> {
    fn new(id: WindowId, &Group { rank, size, .. }: &Group) -> Self {
        let tallies = || Rank::all(size).map(|_| P::Word::default()).collect();
        let barrier = Barrier::new(rank, size);
        Epochs { id, rank, slots: Slots { size }, barrier, starts: tallies(), posts: tallies() }
    }

    #[cold]
    fn wait(&self, call: &str, cause: impl ToString) -> Wait {
        Wait::on(self.id, call, cause)
    }

    #[inline(always)]
    fn synchronise(&self, link: &impl Link<P>, call: Synchronise<'_>) -> bool {
        let completes = |origin: Rank| {
            (link.counter(self.slots.completed(origin)), P::tally(&self.posts[origin.0]))
        };
        match call {
            Synchronise::Fence(_) => {
                link.flush(None);
                let what = || self.wait("fence", "the other ranks' fence");
                link.fence(|| {
                    if P::mutant(Mutant::FenceOvertaken) {
                        self.barrier.pass_unless_first(link, what);
                    } else {
                        self.barrier.pass(link, what);
                    }
                });
            }
            Synchronise::Post(origins, _) => {
                for &origin in origins {
                    count::<P>(&self.posts[origin.0]);
                    link.signal(origin, self.slots.posted(self.rank));
                }
            }
            Synchronise::Start(targets, _) => {
                for &target in targets {
                    let epoch = count::<P>(&self.starts[target.0]);
                    let posts = link.counter(self.slots.posted(target));
                    if P::mutant(Mutant::PostWrongEpoch) && !posts.reached(epoch) {
                        P::set_tally(&self.starts[target.0], epoch - 1);
                    }
                    if P::mutant(Mutant::StartWaits) || !link.start(target, epoch) {
                        await_post(link, self.slots, (self.id, "start"), target, epoch);
                    }
                }
            }
            Synchronise::Complete(targets) => {
                for &target in targets {
                    link.complete(target);
                    link.signal(target, self.slots.completed(self.rank));
                }
            }
            Synchronise::Wait(origins) => {
                for &origin in origins {
                    let (done, epoch) = completes(origin);
                    P::wait(done, epoch, || {
                        self.wait("wait", format_args!("a complete of {origin}"))
                    });
                }
                link.collect(origins);
            }
            Synchronise::Test(origins) => {
                let mut awaited = origins.iter().copied().map(completes);
                if !awaited.all(|(done, epoch)| done.reached(epoch)) {
                    P::poll_in_vain();
                    return false;
                }
                link.collect(origins);
            }
            Synchronise::Lock(target, lock, assert) => {
                link.prepare_lock(target);
                if !assert.contains(Assert::NOCHECK) {
                    link.lock(target, lock);
                }
            }
            Synchronise::Unlock(target, _, assert) if assert.contains(Assert::NOCHECK) => {
                link.flush(target);
            }
            Synchronise::Unlock(target, lock, _) => link.flush_and_unlock(target, lock),
            Synchronise::Flush(target) => link.flush(target),
            Synchronise::FlushLocal(target) => link.flush_local(target),
            Synchronise::Request(target, _) => link.flush_local(Some(target)),
            Synchronise::Sync => P::fence(SeqCst),
        }
        true
    }
}

impl<P: Platform> BackendWindow for Window<P> {
    #[inline(always)]
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        match &self.link {
            Links::Shm(link) => link.issue(operation),
            _ => out_of_line(move || on_link!(self, link => link.issue(operation))),
        }
    }

    #[inline(always)]
    fn try_issue(&self, operation: Operation<'_>) -> bool {
        matches!(&self.link, Links::Shm(link) if link.try_issue(operation))
    }

    #[inline(always)]
    fn try_synchronise(&self, call: Synchronise<'_>) -> bool {
        matches!(&self.link, Links::Shm(link) if self.epochs.synchronise(link, call))
    }

    #[inline(always)]
    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        match &self.link {
            Links::Shm(link) => link.issue_strided(operation, blocks),
            _ => out_of_line(move || on_link!(self, link => link.issue_strided(operation, blocks))),
        }
    }

    #[inline(always)]
    fn packs(&self) -> bool {
        !matches!(self.link, Links::Shm(_))
    }

    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        on_link!(self, link => link.issue_many(pieces))
    }

    #[inline(always)]
    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool> {
        Ok(match &self.link {
            Links::Shm(link) => self.epochs.synchronise(link, call),
            _ => out_of_line(move || on_link!(self, link => self.epochs.synchronise(link, call))),
        })
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        on_link!(self, link => link.attach(offset, memory))
    }

    fn detach(&self, offset: usize) -> Result<()> {
        on_link!(self, link => link.detach(offset));
        Ok(())
    }

    fn free(&self) -> Result<()> {
        on_link!(self, link => {
            link.flush_local(None);
            self.epochs.barrier.pass_last(link, || self.epochs.wait("free", "the other ranks' free"));
            link.close();
        });
        Ok(())
    }
}
