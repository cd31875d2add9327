//! Starts the workers, hands out branches, and adds up what comes back.

use super::{Link, News, Nudge, Order, receive, send};
use crate::search::dpor::{Job, Made};
use crate::search::tally::{Ending, Tally, Task};
use crate::search::{explorer, replay};
use crate::{Filter, Settings, Token, panics};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// What a main thread usually has.
const STACK: usize = 8 << 20;

/// Each message with the index of its worker, and the round that the worker is in.
type Inbox = mpsc::Receiver<(usize, io::Result<(Option<u32>, News)>)>;

struct Worker {
    stream: UnixStream,
    nudges: UnixDatagram,
    is_busy: bool,
    is_asked_to_share: bool,
    /// Its executions and steps so far.
    work: (u64, u64),
}

struct Coordinator<'a> {
    task: &'a Task,
    tally: &'a mut Tally,
    workers: Vec<Worker>,
    round: u32,
    learned: FxHashSet<u64>,
    /// The branches that nobody has yet, the largest first: by depth, and then by age.
    waiting: BTreeMap<(usize, u64), Job>,
    proposals: u64,
    /// The choices that have been made at each shared step, by a hash of the way there.
    made: FxHashMap<u64, Made>,
    found: Vec<Token>,
}

/// Goes on with a search that has got as far as `job`, and adds the rest of it to `tally`.
pub fn share(task: &Task, learned: FxHashSet<u64>, job: Job, tally: &mut Tally) {
    let (waiting, made) = (BTreeMap::from([((0, 0), job)]), FxHashMap::default());
    let (workers, found) = (Vec::new(), Vec::new());
    let mut coordinator =
        Coordinator { task, tally, workers, round: 0, learned, waiting, proposals: 0, made, found };
    let ending = coordinator
        .run()
        .unwrap_or_else(|cause| Ending::Internal(format!("a worker has failed: {cause}")));
    let Coordinator { mut found, tally, .. } = coordinator;
    // The workers' sites mean nothing here, so each finding is made again.
    found.sort_by_key(|token| token.finding);
    found.dedup_by_key(|token| token.finding);
    for token in found {
        match replay::finding(task, &token) {
            Some(finding) => tally.findings.push(finding),
            None => tally.end(explorer::not_deterministic()),
        }
    }
    if let Some(Filter(filter)) = &task.settings.filter {
        let findings = tally.set_aside.iter().filter_map(|token| replay::finding(task, token));
        findings.for_each(|finding| _ = filter(&finding));
    }
    tally.end(ending);
}

impl Coordinator<'_> {
    fn run(&mut self) -> io::Result<Ending> {
        std::thread::scope(|scope| {
            let mut processes = Vec::new();
            let started = (0..self.task.settings.jobs.get()).try_for_each(|number| {
                let (work, settings) = (self.connect()?, self.task.settings.clone());
                let seed = crate::hash::hash((settings.seed, number));
                let task = Task {
                    settings: Settings { seed, progress: None, ..settings },
                    ..self.task.clone()
                };
                let work = move || _ = panics::quietly(|| explorer::work(task, work));
                match self.task.program.host() {
                    Some(host) => processes.push(host.fork(Box::new(work))?),
                    None => {
                        _ = std::thread::Builder::new()
                            .stack_size(STACK)
                            .spawn_scoped(scope, work)?
                    }
                }
                Ok(())
            });
            let ending = started.and_then(|()| {
                // A process is forked only while there is no other thread.
                let (sender, inbox) = mpsc::channel();
                for (index, worker) in self.workers.iter().enumerate() {
                    let (stream, sender) = (worker.stream.try_clone()?, sender.clone());
                    std::thread::Builder::new().spawn_scoped(scope, move || {
                        let mut is_open = true;
                        while is_open {
                            let news = receive(&stream);
                            is_open = news.is_ok() & sender.send((index, news)).is_ok();
                        }
                    })?;
                }
                self.direct(&inbox)
            });
            self.nudge_all(&Nudge::Drop(u32::MAX));
            self.workers.iter().for_each(|worker| _ = worker.stream.shutdown(Shutdown::Both));
            ending
        })
    }

    fn connect(&mut self) -> io::Result<Link> {
        let ((stream, theirs), (nudges, their_nudges)) =
            (UnixStream::pair()?, UnixDatagram::pair()?);
        nudges.set_nonblocking(true)?;
        their_nudges.set_nonblocking(true)?;
        self.workers.push(Worker {
            stream,
            nudges,
            is_busy: false,
            is_asked_to_share: false,
            work: (0, 0),
        });
        Ok(Link::new(theirs, their_nudges))
    }

    fn direct(&mut self, inbox: &Inbox) -> io::Result<Ending> {
        let mut ending = None;
        loop {
            if ending.is_none() {
                self.hand_out()?;
            }
            if self.workers.iter().all(|worker| !worker.is_busy) {
                return Ok(ending.unwrap_or(Ending::Exhausted));
            }
            let heard = match inbox.recv_timeout(Duration::from_millis(50)) {
                // A worker that has ended the search leaves at once.
                Ok((index, Err(_))) if ending.is_some() && !self.workers[index].is_busy => None,
                Ok((index, news)) => news.map(|(round, news)| self.hear(index, round, news))?,
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            };
            self.tally.show_progress(self.task);
            if ending.is_none() {
                ending = heard.or_else(|| self.task.limit(self.tally.executions));
                ending.iter().for_each(|_| self.nudge_all(&Nudge::Drop(u32::MAX)));
            }
        }
    }

    fn hand_out(&mut self) -> io::Result<()> {
        while let Some(worker) = self.workers.iter_mut().find(|worker| !worker.is_busy) {
            let Some((_, job)) = self.waiting.pop_first() else {
                for worker in self.workers.iter_mut().filter(|worker| worker.is_busy) {
                    if !std::mem::replace(&mut worker.is_asked_to_share, true) {
                        worker.nudge(&Nudge::Share);
                    }
                }
                break;
            };
            let learned = self.learned.iter().copied().collect();
            send(&worker.stream, &Order { round: self.round, learned, job })?;
            worker.is_busy = true;
        }
        Ok(())
    }

    fn nudge_all(&self, nudge: &Nudge) {
        self.workers.iter().for_each(|worker| worker.nudge(nudge));
    }

    /// Returns the ending of the search, if this is that.
    fn hear(&mut self, index: usize, round: Option<u32>, news: News) -> Option<Ending> {
        let (worker, counts) = (&mut self.workers[index], round == Some(self.round));
        match news {
            News::Proposal(mut job) => {
                worker.is_asked_to_share = false;
                if counts && job.join(self.made.entry(job.way()).or_default()) {
                    self.proposals += 1;
                    self.waiting.insert((job.depth(), self.proposals), job);
                }
            }
            News::Learned(names) if counts => {
                self.learned.extend(names);
                (self.round, self.waiting) =
                    (self.round + 1, BTreeMap::from([((0, 0), Job::default())]));
                self.made.clear();
                self.tally.bounds.forget_cuts();
                self.nudge_all(&Nudge::Drop(self.round));
            }
            News::Learned(_) => {}
            News::Found(token) => self.found.push(token),
            News::SetAside(token) => self.tally.set_aside.push(token),
            News::Work { executions, steps, walked } => {
                if walked > 0.0 {
                    self.tally.outlook.walked = walked;
                }
                let before = std::mem::replace(&mut worker.work, (executions, steps));
                self.tally.executions += executions - before.0;
                self.tally.steps += steps - before.1;
            }
            News::Done { mut bounds, outcomes, ending } => {
                worker.is_busy = false;
                if !counts {
                    bounds.forget_cuts();
                }
                self.tally.bounds.merge(bounds);
                self.tally.outcomes.extend(outcomes);
                return ending;
            }
        }
        None
    }
}

impl Worker {
    /// A worker that has let its nudges pile up is about to read them, or has gone.
    fn nudge(&self, nudge: &Nudge) {
        _ = postcard::to_stdvec(nudge).map(|bytes| self.nudges.send(&bytes));
    }
}
