//! The backend that a checked program is given.

use super::ledger::{self, Waiting};
use super::loops::Deed;
use super::machine::Machine;
use super::messages::{self, begin};
use super::state::{Monitor, during, unless_unwinding, with};
use super::threads::{self, ModelMutex};
use super::window::ModelWindow;
use super::{events, promises};
use crate::faults::Reconstruction;
use crate::hash::hash;
use crate::sim::Sim;
use crate::standard::Standard;
use crate::weak::Loom;
use std::ops::Range;
use transom_runtime::backend::{BackendWindow, Context, Created, Event, Flavour, Group, Quorum};
use transom_runtime::backend::{Reader, RequestId, WindowSpec};
use transom_runtime::memory::{Memory, Source, Span};
use transom_runtime::protocols::Protocols;
use transom_runtime::selection::Selection;
use transom_runtime::{Backend, Collective, Error, Incoming, Message, Outcome, Outgoing, Pattern};
use transom_runtime::{Collectives, Probe, Rank, Result, WindowId};

pub enum Library {
    Standard(Standard),
    Sim(Protocols<Sim>),
    Loom(Protocols<Loom>),
}

/// Runs `$body` on the library, whichever type that has.
macro_rules! on_library {
    ($model:expr, $library:ident => $body:expr) => {
        match &$model.library {
            Library::Standard($library) => $body,
            Library::Sim($library) => $body,
            Library::Loom($library) => $body,
        }
    };
}

/// The [`Backend`] of every check, whatever its level and engine.
///
/// A program that is generic over `Backend` never has to name it.
pub struct Model {
    library: Library,
    machine: Machine,
    reconstruction: Option<Reconstruction>,
}

impl Model {
    pub(super) fn new(library: Library) -> Self {
        let (machine, fault) = with(|monitor| (monitor.setup.machine, monitor.setup.fault));
        Model { library, machine, reconstruction: fault.and_then(Reconstruction::new) }
    }
}

impl Monitor {
    pub(super) fn allocated(&mut self, window: WindowId, owner: Rank, range: Range<usize>) {
        let name = self.ledger.windows[&window].name.clone();
        self.blocks.add(range, name, owner, hash((window, owner)), true);
    }

    /// A load, or with `changes` a store, of `bytes` at `span`.
    fn plain_access(&mut self, span: Span<'_>, bytes: &[u8], changes: Option<bool>) {
        self.log(|monitor, call| format!("{call} {}", monitor.bytes(span.addresses())));
        if self.me().loops.is_watching() {
            let (identity, offset) = self.blocks.identity(span.addresses().start);
            let exposed = self.blocks.any_exposed(span.addresses());
            let shared = exposed || !self.me().mutexes.is_empty();
            let (polls, effect) = (exposed && changes.is_none(), shared && changes == Some(true));
            self.observe(
                (identity, offset, bytes),
                Deed { private: !shared, polls, effect, ..Deed::PLAIN },
            );
        }
    }
}

impl Backend for Model {
    type Window = Box<dyn BackendWindow>;
    type Mutex = ModelMutex;

    fn rank(&self) -> Rank {
        on_library!(self, library => library.rank())
    }

    fn size(&self) -> usize {
        on_library!(self, library => library.size())
    }

    fn node(&self, rank: Rank) -> u64 {
        match &self.library {
            Library::Sim(library) => library.node(rank),
            _ => with(|monitor| monitor.setup).topology().node(rank),
        }
    }

    fn allocate(&self, bytes: usize) -> Result<Memory> {
        let memory = on_library!(self, library => library.allocate(bytes))?;
        with(|monitor| {
            let name = monitor.take_name(|| "a buffer".to_owned());
            let identity = monitor.me().name_buffer();
            monitor.blocks.add(memory.all().addresses(), name, self.rank(), identity, false);
        });
        Ok(memory)
    }

    fn load(&self, from: Span<'_>, into: &mut [u8]) {
        if from.is_empty() || std::thread::panicking() {
            return;
        }
        if with(|monitor| {
            !monitor.setup.interpreted && monitor.blocks.any_exposed(from.addresses())
        }) {
            events::before_poll();
        }
        on_library!(self, library => library.load(from, into));
        with(|monitor| {
            monitor.plain_access(from, into, None);
            monitor.sees(&*into);
        });
    }

    fn store(&self, from: &[u8], into: Span<'_>) {
        if from.is_empty() || std::thread::panicking() {
            return;
        }
        with(|monitor| {
            let changes = monitor.me().loops.is_watching() && Source::Held(into).to_vec() != from;
            monitor.plain_access(into, from, Some(changes));
        });
        on_library!(self, library => library.store(from, into));
    }

    fn create(&self, spec: WindowSpec) -> Result<Created<Self::Window>> {
        let (id, flavour, group) = (spec.id, spec.flavour, &spec.group.clone());
        let Group { rank, size, .. } = *group;
        let name = with(|monitor| {
            let name = monitor.take_name(|| match group.context {
                Context::WORLD => format!("window {}", id.0),
                _ => "a window".to_owned(),
            });
            monitor
                .ledger
                .windows
                .entry(id)
                .or_insert_with(|| ledger::Window::new(name.clone(), group));
            name
        });
        self.machine.set_quiet(true);
        begin(|_| format!("create {name}"))?;
        messages::gather(group, flavour as u8, None);
        with(|monitor| {
            monitor.tie_collective(
                group,
                None,
                (spec.shape.bytes, spec.shape.unit, spec.hints.no_locks),
            );
            if flavour == Flavour::Shared {
                monitor.ties.tie_members(group);
            }
        });
        let created = during(
            Waiting::Collective(group.clone()),
            || on_library!(self, library => Ok(library.create(spec)?.map(|window| Box::new(window) as Self::Window))),
        )?;
        with(|monitor| {
            let first = if flavour == Flavour::Shared { 0 } else { rank.0 };
            for (owner, part) in (first..).map(Rank).zip(&created.parts) {
                let part = part.all().addresses();
                if self.machine == Machine::Sim && flavour != Flavour::Dynamic {
                    monitor.promises.expose(id, owner, 0, part.start);
                }
                match flavour {
                    Flavour::Allocated | Flavour::Shared => {
                        monitor.allocated(id, group.world_rank(owner), part)
                    }
                    Flavour::Created | Flavour::Dynamic => monitor.blocks.expose(part),
                }
            }
        });
        if self.machine == Machine::Sim {
            during(Waiting::Collective(group.clone()), || promises::await_parts(id, size));
        }
        Ok(created.map(|mut inner| {
            if let Some(reconstruction) = &self.reconstruction {
                inner = reconstruction.decorate(inner, group);
            }
            Box::new(ModelWindow {
                inner,
                id,
                flavour,
                group: group.clone(),
                machine: self.machine,
            }) as Self::Window
        }))
    }

    fn collective(&self, group: &Group, call: Collective<'_>, read: Reader<'_>) -> Result<()> {
        self.reconstruction.iter().for_each(|fault| fault.progress(self.rank()));
        on_library!(self, library => messages::collective(library, group, call, read))
    }

    fn collectives(&self, group: &Group) -> Result<Selection<Collectives>> {
        let waiting = Waiting::Collective(group.clone());
        during(waiting, || on_library!(self, library => library.collectives(group)))
    }

    fn finalize(&self) -> Result<()> {
        self.machine.set_quiet(true);
        begin(|_| "finish".to_owned())?;
        // A call that a finished rank never makes is explained as a hang.
        let world = Group::world(self.rank(), self.size());
        with(|monitor| monitor.ledger.traffic.gather(&world, hash("finalize"), None));
        during(Waiting::Finalize(world), || on_library!(self, library => library.finalize()))
    }

    fn send(&self, group: &Group, message: Outgoing<'_>, request: Option<RequestId>) -> Result<()> {
        on_library!(self, library => messages::send(library, group, message, request))
    }

    fn flush_attached(&self) -> Result<()> {
        on_library!(self, library => messages::flush_attached(library))
    }

    fn receive(&self, group: &Group, message: Incoming<'_>) -> Result<Outcome> {
        self.reconstruction.iter().for_each(|fault| fault.progress(self.rank()));
        on_library!(self, library => messages::receive(library, group, message))
    }

    fn post_receive(&self, group: &Group, message: Incoming<'_>, request: RequestId) -> Result<()> {
        on_library!(self, library => messages::post_receive(library, group, message, request))
    }

    fn probe(&self, group: &Group, pattern: Pattern, probe: Probe) -> Result<Option<Message>> {
        on_library!(self, library => messages::probe(library, group, pattern, probe))
    }

    fn select(&self, requests: &[RequestId], quorum: Quorum) -> Result<Option<usize>> {
        on_library!(self, library => messages::select(library, requests, quorum))
    }

    fn complete(&self, request: RequestId) -> Result<Outcome> {
        on_library!(self, library => messages::complete(library, request))
    }

    fn cancel(&self, request: RequestId) -> Result<()> {
        begin(str::to_owned)?;
        on_library!(self, library => library.cancel(request))
    }

    fn abandon(&self, request: RequestId) -> Result<()> {
        begin(str::to_owned)?;
        with(|monitor| monitor.ledger.traffic.partners.remove(&(self.rank(), request)));
        on_library!(self, library => library.abandon(request))
    }

    fn parallel(&self, threads: usize, body: &(dyn Fn(usize) + Sync)) -> Result<()> {
        unless_unwinding()?;
        on_library!(self, library => {
            threads::parallel(|each| library.parallel(threads, each), threads, body)
        })
    }

    fn thread(&self) -> u64 {
        on_library!(self, library => library.thread())
    }

    fn mutex(&self) -> ModelMutex {
        on_library!(self, library => ModelMutex::new(library.mutex()))
    }

    fn abort(&self, error: &Error) -> ! {
        super::abort(error)
    }

    fn excuses_epochs(&self) -> bool {
        super::is_hosted()
    }

    fn observe(&self, event: Event<'_>) {
        if events::hear(&event) {
            on_library!(self, library => library.observe(event));
        }
    }
}
