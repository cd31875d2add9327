//! Requests, and the calls that start, complete and free them.

use super::messages::{Plan, received};
use crate::prelude::*;
use crate::status::{Status, Statuses};
use transom_runtime::{Backend, Comm, Outcome};

type Few<T> = smallvec::SmallVec<[T; 4]>;

pub struct Request<B: Backend> {
    /// The communicator or window whose error handler it has.
    subject: usize,
    state: Mutex<State<B>>,
    /// What `MPI_Start` does, if it is persistent.
    plan: Option<Plan<B>>,
}

pub enum State<B: Backend> {
    Inactive,
    Pending(Arc<Pending<B>>),
    /// The runtime has no more to do, but the program has yet to complete it.
    Done(Status),
}

pub struct Pending<B: Backend> {
    request: transom_runtime::Request<B>,
    /// For a receive, where its communicator's peers begin.
    first_peer: Option<usize>,
}

impl<B: Backend> Pending<B> {
    pub fn state(request: transom_runtime::Request<B>, first_peer: Option<usize>) -> State<B> {
        State::Pending(Arc::new(Pending { request, first_peer }))
    }

    fn status(&self, outcome: Outcome) -> Status {
        self.first_peer.map_or(Status::EMPTY, |first| received(outcome, first))
    }
}

impl<B: Backend> Request<B> {
    pub fn new(subject: usize, state: State<B>, plan: Option<Plan<B>>) -> Self {
        Request { subject, state: Mutex::new(state), plan }
    }

    fn state(&self) -> State<B> {
        match &*lock(&self.state) {
            State::Inactive => State::Inactive,
            State::Pending(pending) => State::Pending(pending.clone()),
            State::Done(status) => State::Done(status.clone()),
        }
    }

    fn pending(&self) -> Option<Arc<Pending<B>>> {
        if let State::Pending(pending) = self.state() { Some(pending) } else { None }
    }

    /// The old state is returned, so that it is dropped outside the lock.
    fn set(&self, state: State<B>) -> State<B> {
        std::mem::replace(&mut lock(&self.state), state)
    }
}

/// An active request among a call's arguments.
struct Active<B: Backend> {
    index: usize,
    variable: Variable<RequestHandle>,
    handle: RequestHandle,
    request: Arc<Request<B>>,
}

impl<H: Host> Call<H> {
    pub fn runtime(&self) -> Result<&'static Comm<H::Backend>> {
        Ok(&self.library.job()?.world.comm)
    }

    pub fn new_request(
        &self,
        request: Request<H::Backend>,
        new: Variable<RequestHandle>,
    ) -> Result {
        self.store(new, self.library.requests.insert(self.lane(), request)?)
    }

    fn request(&self, handle: RequestHandle) -> Result<Arc<Request<H::Backend>>> {
        let request = self.library.requests.get(handle)?;
        self.subject.set(Some(request.subject));
        Ok(request)
    }

    fn active(
        &self,
        requests: Array<RequestHandle>,
        count: i32,
    ) -> Result<Few<Active<H::Backend>>> {
        let mut active = Few::new();
        for index in 0..count.count()? {
            let variable = requests.at(index)?;
            let handle = self.load(variable);
            if handle != MPI_REQUEST_NULL
                && let request = self.request(handle)?
                && (request.plan.is_none() || !matches!(request.state(), State::Inactive))
            {
                active.push(Active { index, variable, handle, request });
            }
        }
        Ok(active)
    }

    /// Waits for an operation to end.
    pub fn settle(&self, state: State<H::Backend>) -> Result<Status> {
        match state {
            State::Inactive => Ok(Status::EMPTY),
            State::Pending(pending) => Ok(pending.status(self.runtime()?.wait(&pending.request)?)),
            State::Done(status) => Ok(status),
        }
    }

    /// Waits for the request if need be, and frees it or leaves it inactive.
    fn complete(&self, active: &Active<H::Backend>) -> Result<Status> {
        let status = self.settle(active.request.state())?;
        if active.request.plan.is_some() {
            active.request.set(State::Inactive);
        } else {
            self.library.requests.remove(active.handle)?;
            self.store(active.variable, MPI_REQUEST_NULL)?;
        }
        if status.error.is_some() {
            self.subject.set(Some(active.request.subject));
        }
        Ok(status)
    }

    /// The place of one of `requests` that is done. There is at least one to choose from.
    fn find_done(&self, requests: &[&Request<H::Backend>], waits: bool) -> Result<Option<usize>> {
        let pending: Few<_> = requests.iter().map_while(|request| request.pending()).collect();
        if pending.len() < requests.len() {
            return Ok(Some(pending.len()));
        }
        let all: Few<_> = pending.iter().map(|pending| &pending.request).collect();
        let runtime = self.runtime()?;
        let found = if waits { Some(runtime.wait_any(&all)?) } else { runtime.test_any(&all)? };
        Ok(found.map(|(at, outcome)| {
            requests[at].set(State::Done(pending[at].status(outcome)));
            at
        }))
    }

    /// Completes one of `active` and takes it out. Gives its index and its status.
    fn complete_any(
        &self,
        active: &mut Few<Active<H::Backend>>,
        waits: bool,
    ) -> Result<Option<(i32, Status)>> {
        let found = self
            .find_done(&active.iter().map(|active| &*active.request).collect::<Few<_>>(), waits)?;
        let Some(at) = found else { return Ok(None) };
        let done = active.remove(at);
        Ok(Some((done.index as i32, self.complete(&done)?)))
    }

    /// As [`complete_any`](Self::complete_any), but it succeeds at once if none is active.
    fn any(
        &self,
        list: Array<RequestHandle>,
        count: i32,
        waits: bool,
    ) -> Result<Option<(i32, Status)>> {
        let mut active = self.active(list, count)?;
        if active.is_empty() {
            return Ok(Some((MPI_UNDEFINED, Status::EMPTY)));
        }
        self.complete_any(&mut active, waits)
    }

    pub fn wait(&self, request: Variable<RequestHandle>, into: Statuses) -> Result {
        let active = self.active(request.as_array(), 1)?;
        self.report(into, &active.first().map_or(Ok(Status::EMPTY), |only| self.complete(only))?)
    }

    pub fn test(
        &self,
        request: Variable<RequestHandle>,
        flag: Variable<i32>,
        into: Statuses,
    ) -> Result {
        let found = self.any(request.as_array(), 1, false)?;
        self.store(flag, found.is_some().into())?;
        found.map_or(Ok(()), |(_, status)| self.report(into, &status))
    }

    pub fn waitany(
        &self,
        count: i32,
        requests: Array<RequestHandle>,
        index: Variable<i32>,
        into: Statuses,
    ) -> Result {
        let (at, status) =
            self.any(requests, count, true)?.unwrap_or((MPI_UNDEFINED, Status::EMPTY));
        self.store(index, at)?;
        self.report(into, &status)
    }

    pub fn testany(
        &self,
        count: i32,
        requests: Array<RequestHandle>,
        index: Variable<i32>,
        flag: Variable<i32>,
        into: Statuses,
    ) -> Result {
        let found = self.any(requests, count, false)?;
        self.store(flag, found.is_some().into())?;
        self.store(index, found.as_ref().map_or(MPI_UNDEFINED, |found| found.0))?;
        found.map_or(Ok(()), |(_, status)| self.report(into, &status))
    }

    pub fn waitall(&self, count: i32, requests: Array<RequestHandle>, into: Statuses) -> Result {
        let active = self.active(requests, count)?;
        let mut statuses = Few::from_elem(Status::EMPTY, count.count()?);
        for request in &active {
            statuses[request.index] = self.complete(request)?;
        }
        self.report_all(into, &statuses)
    }

    pub fn testall(
        &self,
        count: i32,
        requests: Array<RequestHandle>,
        flag: Variable<i32>,
        into: Statuses,
    ) -> Result {
        let active = self.active(requests, count)?;
        let pending = active.iter().filter_map(|a| Some((&a.request, a.request.pending()?)));
        let pending: Vec<_> = pending.collect();
        let all: Vec<_> = pending.iter().map(|(_, pending)| &pending.request).collect();
        if !all.is_empty() {
            let Some(outcomes) = self.runtime()?.test_all(&all)? else {
                return self.store(flag, 0);
            };
            for ((request, pending), outcome) in pending.iter().zip(outcomes) {
                request.set(State::Done(pending.status(outcome)));
            }
        }
        self.store(flag, 1)?;
        self.waitall(count, requests, into)
    }

    pub fn complete_some<const WAITS: bool>(
        &self,
        count: i32,
        requests: Array<RequestHandle>,
        completed: Variable<i32>,
        indices: Array<i32>,
        into: Statuses,
    ) -> Result {
        let mut active = self.active(requests, count)?;
        if active.is_empty() {
            return self.store(completed, MPI_UNDEFINED);
        }
        let mut done = Vec::new();
        while !active.is_empty()
            && let Some(next) = self.complete_any(&mut active, WAITS && done.is_empty())?
        {
            done.push(next);
        }
        done.sort_by_key(|(index, _)| *index);
        let (places, statuses): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        self.store(completed, places.len() as i32)?;
        self.store_all(indices, places)?;
        self.report_all(into, &statuses)
    }

    pub fn request_get_status(
        &self,
        handle: RequestHandle,
        flag: Variable<i32>,
        into: Statuses,
    ) -> Result {
        let mut state = State::Inactive;
        if handle != MPI_REQUEST_NULL {
            let request = self.request(handle)?;
            if self.find_done(&[&request], false)?.is_none() {
                return self.store(flag, 0);
            }
            state = request.state();
        }
        self.store(flag, 1)?;
        self.report(into, &self.settle(state)?)
    }

    pub fn start(&self, variable: Variable<RequestHandle>) -> Result {
        let request = self.request(self.load(variable))?;
        let (Some(plan), State::Inactive) = (&request.plan, request.state()) else {
            fail!(MPI_ERR_REQUEST, "only a persistent request that is not active can be started")
        };
        request.set(self.carry_out(plan, false)?);
        Ok(())
    }

    pub fn startall(&self, count: i32, requests: Array<RequestHandle>) -> Result {
        (0..count.count()?).try_for_each(|index| self.start(requests.at(index)?))
    }

    pub fn cancel(&self, variable: Variable<RequestHandle>) -> Result {
        match self.request(self.load(variable))?.state() {
            State::Inactive => fail!(MPI_ERR_REQUEST, "the request is not active"),
            State::Pending(pending) => Ok(self.runtime()?.cancel(&pending.request)?),
            State::Done(_) => Ok(()),
        }
    }

    pub fn request_free(&self, variable: Variable<RequestHandle>) -> Result {
        let handle = self.load(variable);
        if let Some(pending) = self.request(handle)?.pending() {
            self.runtime()?.abandon(&pending.request)?;
        }
        self.library.requests.remove(handle)?;
        self.store(variable, MPI_REQUEST_NULL)
    }
}
