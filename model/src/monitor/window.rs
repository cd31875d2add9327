//! A checked program's window: every call passes the monitor on its way to the library.

use super::events::before_poll;
use super::ledger::{Need, Waiting};
use super::loops::Deed;
use super::machine::Machine;
use super::promises;
use super::state::{Monitor, during, unless_unwinding, with};
use crate::Action;
use crate::hash::hash;
use transom_runtime::backend::{self, BackendWindow, Group, Operation, Synchronise, Update};
use transom_runtime::memory::{Blocks, Memory};
use transom_runtime::{ErrorKind, Op, Result, WindowId};

pub struct ModelWindow {
    pub inner: Box<dyn BackendWindow>,
    pub id: WindowId,
    pub flavour: transom_runtime::backend::Flavour,
    pub group: Group,
    pub machine: Machine,
}

impl ModelWindow {
    fn begin(&self, polls: bool, detail: impl FnOnce() -> String) -> Result<()> {
        unless_unwinding()?;
        // In a team the check of the epoch was the call's step.
        if !super::is_threaded() {
            self.machine.begin_call();
        }
        if polls {
            before_poll();
        }
        with(|monitor| self.log(monitor, detail));
        Ok(())
    }

    fn announce(&self, operation: Operation<'_>) -> Result<()> {
        let Operation { target, offset, len, action, continues, .. } = operation;
        self.begin(action.result().is_some() && !continues, || {
            format!(" on {}, bytes {:?}", self.group.world_rank(target), offset..offset + len)
        })?;
        with(|monitor| {
            monitor.means(|_| Action::Issue {
                window: hash(self.id),
                target: self.group.world_rank(target),
                bytes: offset..offset + len,
                writes: !only_reads(action),
                request: operation.request.map(hash),
            });
            monitor.ties.tie(self.group.world_rank(self.group.rank), self.group.world_rank(target));
            let thread = monitor.me();
            if thread.loops.is_watching() {
                thread.loops.issue(&thread.place.site, self.id, operation);
                let destination =
                    action.result().map(|result| monitor.blocks.identity(result.addresses().start));
                monitor.observe(destination, Deed::PRIVATE);
            }
        });
        if self.machine == Machine::Sim {
            promises::issue(self.id, self.group.rank, operation);
        }
        Ok(())
    }

    fn send(&self, operation: Operation<'_>, issue: impl FnOnce() -> Result<()>) -> Result<()> {
        self.call(Need::Access(Some(operation.target)), issue)?;
        if self.machine == Machine::Sim {
            promises::issued(self.id, self.group.rank, operation);
        }
        Ok(())
    }

    fn log(&self, monitor: &mut Monitor, detail: impl FnOnce() -> String) {
        monitor.log(|monitor, call| {
            format!("{call} {}{}", monitor.ledger.windows[&self.id].name, detail())
        });
    }

    fn call<R>(&self, need: Need, call: impl FnOnce() -> Result<R>) -> Result<R> {
        during(Waiting::Window(self.id, self.group.rank, need), call).inspect_err(|error| {
            // The epochs were in order, or the call would not have come this far.
            if error.kind() == ErrorKind::Epoch {
                with(|monitor| monitor.refuse(error, true));
            }
        })
    }

    /// A call that changes what the window consists of.
    fn reshape(
        &self,
        note: impl FnOnce(&mut Monitor) -> Need,
        call: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.begin(false, String::new)?;
        with(|monitor| monitor.observe((), Deed::EFFECT));
        self.call(with(note), call)
    }
}

fn detail(group: &Group, call: Synchronise<'_>) -> String {
    use Synchronise::*;
    match call {
        Post(ranks, _) | Start(ranks, _) => {
            format!(
                " with ranks {:?}",
                ranks.iter().map(|&rank| group.world_rank(rank).0).collect::<Vec<_>>()
            )
        }
        Lock(Some(target), lock, _) => format!(" on {}, {lock}", group.world_rank(target)),
        Unlock(Some(target), ..)
        | Flush(Some(target))
        | FlushLocal(Some(target))
        | Request(target, _) => {
            format!(" on {}", group.world_rank(target))
        }
        _ => String::new(),
    }
}

/// Whether calls first try the ways that a real process tries first.
fn takes_short_ways() -> bool {
    super::route() == crate::Route::Mapped
}

fn only_reads(action: backend::Action<'_>) -> bool {
    match action {
        backend::Action::Accumulate(accumulate) => accumulate.update == Update::Op(Op::NoOp),
        _ => action.result().is_some(),
    }
}

impl BackendWindow for ModelWindow {
    fn issue(&self, operation: Operation<'_>) -> Result<()> {
        self.announce(operation)?;
        self.send(operation, || {
            let done = takes_short_ways() && (*self.inner).try_issue(operation);
            if done { Ok(()) } else { self.inner.issue(operation) }
        })
    }

    /// The monitor hears of each block, and the real protocols get them as one operation.
    fn issue_strided(&self, operation: Operation<'_>, blocks: Blocks) -> Result<()> {
        if self.machine == Machine::Standard {
            return operation.unroll(blocks).try_for_each(|block| self.issue(block));
        }
        operation.unroll(blocks).try_for_each(|block| self.announce(block))?;
        self.send(operation, || self.inner.issue_strided(operation, blocks))
    }

    fn packs(&self) -> bool {
        self.inner.packs()
    }

    fn issue_many(&self, pieces: &[Operation<'_>]) -> Result<()> {
        pieces.iter().try_for_each(|&piece| self.announce(piece))?;
        self.send(pieces[0], || self.inner.issue_many(pieces))
    }

    fn synchronise(&self, call: Synchronise<'_>) -> Result<bool> {
        self.begin(matches!(call, Synchronise::Test(_) | Synchronise::Lock(..)), || {
            detail(&self.group, call)
        })?;
        with(|monitor| {
            monitor.means(|monitor| monitor.synchronisation(self.id, &self.group, call))
        });
        if self.machine == Machine::Sim {
            promises::before(self.id, self.group.rank, call);
        }
        let need = with(|monitor| {
            monitor.tie_epoch(self.id, &self.group, call);
            let place = monitor.me().place.clone();
            monitor.ledger.window(self.id).enter(self.group.rank, &place, call)
        });
        let is_short = takes_short_ways()
            && matches!(
                call,
                Synchronise::Lock(..)
                    | Synchronise::Unlock(..)
                    | Synchronise::Flush(_)
                    | Synchronise::FlushLocal(_)
            );
        let done = self.call(need, || {
            Ok((is_short && (*self.inner).try_synchronise(call)) || self.inner.synchronise(call)?)
        })?;
        if self.machine == Machine::Sim && done {
            promises::after(self.id, self.flavour, self.group.rank, call);
        }
        with(|monitor| {
            monitor.ledger.window(self.id).leave(self.group.rank, call);
            let deed = match call {
                Synchronise::Test(_) if !done => Deed::POLL,
                Synchronise::Lock(..) => Deed::POLL,
                Synchronise::Unlock(target, ..)
                | Synchronise::Flush(target)
                | Synchronise::FlushLocal(target) => {
                    monitor.me().loops.complete(self.id, target, None);
                    Deed::PLAIN
                }
                // Each round of a loop has other requests, so the call itself is left out.
                Synchronise::Request(target, request) => {
                    return monitor.me().loops.complete(self.id, Some(target), Some(request));
                }
                Synchronise::Sync => Deed::PLAIN,
                _ => Deed::EFFECT,
            };
            monitor.observe((self.id, call), deed);
            if let Synchronise::Test(origins) = call {
                monitor.sees(done);
                self.log(monitor, || format!(" returns {done}"));
                if done {
                    let wait = Synchronise::Wait(origins);
                    monitor.means(|monitor| monitor.synchronisation(self.id, &self.group, wait));
                }
            }
        });
        Ok(done)
    }

    fn attach(&self, offset: usize, memory: &Memory) -> Result<()> {
        let expose = |monitor: &mut Monitor| {
            monitor.blocks.expose(memory.all().addresses());
            monitor.promises.expose(
                self.id,
                self.group.rank,
                offset,
                memory.all().addresses().start,
            );
            Need::Nothing
        };
        self.reshape(expose, || self.inner.attach(offset, memory))
    }

    fn detach(&self, offset: usize) -> Result<()> {
        self.reshape(|_| Need::Nothing, || self.inner.detach(offset))
    }

    fn free(&self) -> Result<()> {
        self.machine.set_quiet(true);
        let begin = |monitor: &mut Monitor| {
            monitor.tie_collective(&self.group, None, self.id);
            monitor.means(|_| Action::Meet { series: hash(("free", self.id)) });
            monitor.ledger.begin_free(self.id, self.group.rank);
            Need::Free
        };
        self.reshape(begin, || self.inner.free())?;
        with(|monitor| monitor.ledger.end_free(self.id));
        Ok(())
    }
}
