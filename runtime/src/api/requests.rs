//! Sends, receives and operations that have begun, and the calls that complete them.

use super::epochs::Epochs;
use crate::backend::{Backend, BackendWindow, Event, Quorum, RequestId, Synchronise};
use crate::{Comm, Error, Outcome, Rank, Result};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The stages of a request. While a thread waits for it, another may still cancel it.
const ACTIVE: u8 = 0;
const AWAITED: u8 = 1;
const DONE: u8 = 2;

/// A send, receive or operation that has begun. Any communicator of its rank can complete it, and
/// one must before the rank ends.
///
/// Its atomics, and the rank's tallies, are relaxed: the program orders a request's calls itself.
pub struct Request<B: Backend> {
    id: RequestId,
    operation: Option<Aimed<B>>,
    stage: AtomicU8,
}

/// The window and target of an operation. A window that has been freed has completed it.
pub(super) struct Aimed<B: Backend> {
    pub window: Arc<B::Window>,
    pub epochs: Arc<Epochs>,
    pub target: Rank,
}

impl<B: Backend> Comm<B> {
    /// Waits until `request` is complete.
    #[track_caller]
    pub fn wait(&self, request: &Request<B>) -> Result<Outcome> {
        self.call("wait", || self.complete(request))
    }

    /// Waits until one of `requests` is complete, and returns its index.
    #[track_caller]
    pub fn wait_any(&self, requests: &[&Request<B>]) -> Result<(usize, Outcome)> {
        self.call("wait_any", || {
            let chosen = self.complete_any(requests, Quorum::WaitAny)?;
            chosen.ok_or(Error::InactiveRequest)
        })
    }

    /// A [`wait_any`](Comm::wait_any) that returns `None` rather than waiting.
    #[track_caller]
    pub fn test_any(&self, requests: &[&Request<B>]) -> Result<Option<(usize, Outcome)>> {
        self.call("test", || self.complete_any(requests, Quorum::TestAny))
    }

    /// Completes all of `requests` if that needs no waiting, and otherwise none.
    #[track_caller]
    pub fn test_all(&self, requests: &[&Request<B>]) -> Result<Option<Vec<Outcome>>> {
        self.call("test_all", || {
            if !requests.is_empty() && self.select(requests, Quorum::TestAll)?.is_none() {
                return Ok(None);
            }
            requests.iter().map(|request| self.complete(request).map(Some)).collect()
        })
    }

    /// Withdraws a receive, unless it has matched. The request must still be completed.
    #[track_caller]
    pub fn cancel(&self, request: &Request<B>) -> Result<()> {
        self.call("cancel", || {
            request.check_message("cancelled")?;
            if request.stage.load(Relaxed) == DONE {
                return Err(Error::InactiveRequest);
            }
            self.backend().cancel(request.id)
        })
    }

    /// Lets a send or receive go on with nobody to complete it.
    #[track_caller]
    pub fn abandon(&self, request: &Request<B>) -> Result<()> {
        self.call("abandon", || {
            request.check_message("freed")?;
            self.retire(request, DONE)?;
            self.backend().abandon(request.id)
        })
    }

    /// Makes the request that `start` begins.
    pub(super) fn request(
        &self,
        operation: Option<Aimed<B>>,
        start: impl FnOnce(RequestId) -> Result<()>,
    ) -> Result<Request<B>> {
        let id = RequestId(self.state.requests_made.fetch_add(1, Relaxed));
        start(id)?;
        self.backend().observe(Event::Begun(id));
        self.state.requests_open.fetch_add(1, Relaxed);
        Ok(Request { id, operation, stage: ACTIVE.into() })
    }

    /// Tells the checker of an error that does not stop its call.
    #[inline(always)]
    pub(super) fn reviewed(&self, outcome: Outcome) -> Outcome {
        outcome.error.iter().for_each(|error| self.backend().observe(Event::Refused(error)));
        outcome
    }

    fn select(&self, requests: &[&Request<B>], quorum: Quorum) -> Result<Option<usize>> {
        let ids = requests.iter().map(|request| request.check_active().map(|()| request.id));
        self.backend().select(&ids.collect::<Result<SmallVec<[_; 8]>>>()?, quorum)
    }

    fn complete_any(
        &self,
        requests: &[&Request<B>],
        quorum: Quorum,
    ) -> Result<Option<(usize, Outcome)>> {
        let chosen = match requests {
            [] => None,
            [_] if quorum == Quorum::WaitAny => Some(0),
            _ => self.select(requests, quorum)?,
        };
        chosen.map(|index| Ok((index, self.complete(requests[index])?))).transpose()
    }

    fn complete(&self, request: &Request<B>) -> Result<Outcome> {
        let Some(Aimed { window, epochs, target }) = &request.operation else {
            self.retire(request, AWAITED)?;
            let outcome = self.backend().complete(request.id);
            request.stage.store(DONE, Relaxed);
            return outcome.map(|outcome| self.reviewed(outcome));
        };
        self.retire(request, DONE)?;
        if epochs.check_alive().is_ok() {
            window.synchronise(Synchronise::Request(*target, request.id))?;
        }
        Ok(Outcome::EMPTY)
    }

    fn retire(&self, request: &Request<B>, stage: u8) -> Result<()> {
        if request.stage.compare_exchange(ACTIVE, stage, Relaxed, Relaxed).is_err() {
            return Err(Error::InactiveRequest);
        }
        self.state.requests_open.fetch_sub(1, Relaxed);
        self.backend().observe(Event::Retired(request.id));
        Ok(())
    }
}

impl<B: Backend> Request<B> {
    fn check_active(&self) -> Result<()> {
        if self.stage.load(Relaxed) == ACTIVE { Ok(()) } else { Err(Error::InactiveRequest) }
    }

    fn check_message(&self, done: &str) -> Result<()> {
        if self.operation.is_some() {
            return Err(Error::InvalidArgument(format!("an operation's request cannot be {done}")));
        }
        Ok(())
    }
}
