//! Makes this process a rank.

use super::pmi::{Invitation, Pmi};
use super::rendezvous::Rendezvous;
use super::settings::{self, Requests, Settings};
use super::ticket::{Entry, Ticket};
use super::{IS_RANK, neighbours};
use crate::native::{JobFile, Waits};
use crate::protocols::Protocols;
use crate::selection::{Reason, Topology};
use crate::verbs::{Adapter, Options, Running};
use crate::{Error, Native, Rank, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// A process's place in its job. If it exits before it has finished, the job fails.
pub struct Membership {
    file: Arc<JobFile>,
    rank: Rank,
    rendezvous: Rendezvous,
    adapter: Option<Running>,
}

impl Membership {
    /// Tells the launcher that the rank has run to its end.
    pub fn finish(self) {
        if let Err(error) = self.leave() {
            self.rendezvous.fail(self.rank, &error);
        }
    }

    fn leave(&self) -> Result<()> {
        if let Some(adapter) = self.adapter {
            // A rank's queue pairs end with it, and a peer's may still need an acknowledgement.
            adapter.close();
            self.rendezvous.meet()?;
        }
        self.file.finished(self.rank).store(true, SeqCst);
        if let Rendezvous::Pmi(pmi) = &self.rendezvous { pmi.finalize() } else { Ok(()) }
    }
}

/// Who has started this process as a rank.
#[derive(Clone, Copy)]
pub(super) enum Starter<'a> {
    /// A [`Job`](crate::Job) of so many ranks.
    Job(&'a Ticket, usize),
    Pmi(Invitation),
    Nobody,
}

impl Starter<'_> {
    pub fn rank(self) -> Rank {
        match self {
            Starter::Job(&Ticket { rank, .. }, _) | Starter::Pmi(Invitation { rank, .. }) => rank,
            Starter::Nobody => Rank(0),
        }
    }
}

/// Makes this process the rank that another executable's [`Job`](crate::Job) or a PMI launcher
/// started it as, or else a job of one rank. For a front end that cannot give
/// [`launch`](crate::launch()) a closure.
pub fn join() -> Result<(Protocols<Native>, Membership)> {
    let ticket = Ticket::inherited();
    let starter = match &ticket {
        Some(ticket @ Ticket { entry: Entry::First { ranks, .. }, .. }) => {
            Starter::Job(ticket, *ranks)
        }
        _ => Invitation::inherited()?.map_or(Starter::Nobody, Starter::Pmi),
    };
    enter(starter, Requests::default())
}

pub(super) fn enter(
    starter: Starter<'_>,
    requests: Requests,
) -> Result<(Protocols<Native>, Membership)> {
    if IS_RANK.swap(true, SeqCst) {
        return Err(Error::system("join a job", "this process is a rank already"));
    }
    let rank = starter.rank();
    let on_one_node = |file, size, launcher| {
        let file = Arc::new(file);
        (Rendezvous::File { file: Arc::clone(&file), rank, size }, file, vec![0; size], launcher)
    };
    let (rendezvous, file, machines, launcher) = match starter {
        Starter::Nobody => on_one_node(JobFile::create()?, 1, rustix::process::getpid()),
        Starter::Job(ticket, size) => {
            // SAFETY: `IS_RANK` lets only one thread come here, once.
            let file = unsafe { ticket.job_file() }?;
            if let Entry::First { roll, .. } = ticket.entry {
                roll.sign(&file, rank)?;
            }
            on_one_node(file, size, ticket.launcher)
        }
        Starter::Pmi(invitation) => {
            // SAFETY: as above.
            let pmi = Arc::new(unsafe { Pmi::accept(invitation) }?);
            let (server, rendezvous) = (pmi.server(), Rendezvous::Pmi(pmi));
            let (file, machines) = neighbours::find(&rendezvous, rank)?;
            (rendezvous, file, machines, server)
        }
    };
    let size = machines.len();
    if size > 1 {
        super::placement::spread(rank, launcher);
    }
    settings::start_log()?;
    let Settings { preferences, nodes, adapter: options } = Settings::read(requests)?;
    Waits::join(&file, rank)?;
    let (platform, mut adapter) = (Native::new(rank, file.clone(), launcher), None);
    let open_nic = || match start_adapter(&rendezvous, &options, rank, size) {
        Ok(running) => Ok(adapter.insert(running).nic()),
        Err(error) => Err(Reason::Unavailable(error.to_string())),
    };
    let topology = Topology::of(&machines).divided(nodes);
    let backend = Protocols::select(platform, rank, topology, preferences, open_nic)?;
    Ok((backend, Membership { file, rank, rendezvous, adapter }))
}

/// Succeeds on every rank or on none.
fn start_adapter(
    rendezvous: &Rendezvous,
    options: &Options,
    rank: Rank,
    size: usize,
) -> Result<Running> {
    let adapter = Adapter::open(options, size);
    let card = adapter.as_ref().map(Adapter::card).map_err(Error::clone);
    let (cards, launcher) = (rendezvous.gather("adapter", card)?, rendezvous.clone());
    let started = adapter?.start(rank, cards, Box::new(move |error| launcher.fail(rank, &error)));
    // The others count on this rank by now.
    started.map_err(|error| rendezvous.fail(rank, &error))
}
