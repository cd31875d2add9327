//! What a worker does between two executions.

use super::{News, Nudge, Order, receive, send};
use crate::search::dpor::Dpor;
use crate::search::explorer::Explorer;
use crate::search::tally::Ending;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How often the coordinator hears of the work that has been done.
const PULSE: Duration = Duration::from_millis(50);

/// A worker's end of its connection.
pub struct Link {
    stream: UnixStream,
    /// It never blocks.
    nudges: UnixDatagram,
    /// That of its job, if it has one.
    round: Option<u32>,
    is_asked_to_share: bool,
    findings_told: usize,
    last_pulse: Instant,
}

impl Link {
    pub(super) fn new(stream: UnixStream, nudges: UnixDatagram) -> Link {
        let last_pulse = Instant::now();
        Link { stream, nudges, round: None, is_asked_to_share: false, findings_told: 0, last_pulse }
    }

    /// If the coordinator has gone, the next order says so.
    fn tell(&self, news: News) {
        _ = send(&self.stream, &(self.round, news));
    }

    /// Hands on what an execution has taught. The coordinator starts the search again.
    pub fn tell_learned(&self, names: Vec<u64>) {
        self.tell(News::Learned(names));
    }
}

impl Explorer {
    /// Tells the coordinator what is new, and gets the next job if this one is over.
    pub(in crate::search) fn cooperate(&mut self) -> Result<(), Ending> {
        let Some(link) = &mut self.link else { return Ok(()) };
        let mut nudge = [0; 16];
        while let Ok(len) = link.nudges.recv(&mut nudge) {
            match postcard::from_bytes(&nudge[..len]) {
                Ok(Nudge::Drop(round)) if link.round < Some(round) => self.exhausted = true,
                Ok(Nudge::Share) => link.is_asked_to_share = true,
                _ => {}
            }
        }
        if link.is_asked_to_share && !self.exhausted {
            link.is_asked_to_share = !self.dpor.give_up_first_branch();
        }
        self.dpor.proposals().into_iter().for_each(|job| link.tell(News::Proposal(job)));
        if !self.exhausted || self.to_confirm.is_some() || self.unconfirmed {
            self.pulse(false);
            return Ok(());
        }
        self.end_job(None);
        let Some(link) = &mut self.link else { return Ok(()) };
        let Order { round, learned, job } = receive(&link.stream).map_err(|_| Ending::Exhausted)?;
        (link.round, self.exhausted) = (Some(round), false);
        (self.learned, self.dpor) = (Rc::new(learned.into_iter().collect()), Dpor::resume(job));
        Ok(())
    }

    fn pulse(&mut self, at_once: bool) {
        let Some(link) = &mut self.link else { return };
        for finding in &self.tally.findings[link.findings_told..] {
            link.tell(News::Found(finding.schedule.clone()));
        }
        self.tally.set_aside.drain(..).for_each(|token| link.tell(News::SetAside(token)));
        link.findings_told = self.tally.findings.len();
        if at_once || link.last_pulse.elapsed() >= PULSE {
            let (executions, steps) = (self.tally.executions, self.tally.steps);
            link.tell(News::Work { executions, steps, walked: self.tally.outlook.walked });
            link.last_pulse = Instant::now();
        }
    }

    /// The job is over, and with an `ending` so is the search.
    pub(in crate::search) fn end_job(&mut self, ending: Option<Ending>) {
        self.pulse(true);
        let Some(link) = self.link.as_mut().filter(|link| link.round.is_some()) else { return };
        link.tell(News::Done {
            bounds: std::mem::take(&mut self.tally.bounds),
            outcomes: self.groups.outcomes().into_iter().collect(),
            ending,
        });
        link.round = None;
    }
}
