//! Collective calls, and the communicators that they make.

use super::comm::lock;
use crate::backend::{Backend, Context, Group, Reader};
use crate::selection::Selection;
use crate::{
    Amounts, Collective, Collectives, Comm, Contribution, Error, Flow, Rank, Result, bits,
};
use std::sync::atomic::Ordering::SeqCst;

impl<B: Backend> Comm<B> {
    /// Returns once every rank has called it. It orders the ranks, and completes no operation.
    #[track_caller]
    pub fn barrier(&self) -> Result<()> {
        self.exchange(Collective::barrier("barrier"), &mut |_, _| {})
    }

    /// A barrier that also returns every rank's `value`, in rank order.
    #[track_caller]
    pub fn allgather(&self, value: u64) -> Result<Vec<u64>> {
        let (bytes, mut all) = (value.to_le_bytes(), Vec::with_capacity(self.size()));
        let (contribution, expected) = (Contribution::Same(&bytes), Amounts::Same(bytes.len()));
        let call = Collective {
            flow: Flow::All,
            contribution,
            expected,
            ..Collective::barrier("allgather")
        };
        self.exchange(call, &mut |_, value| all.push(bits(value)))?;
        Ok(all)
    }

    /// Makes any collective call. `read` takes each contribution that reaches this rank and is not
    /// empty, in rank order.
    #[track_caller]
    #[inline(always)]
    pub fn exchange(&self, call: Collective<'_>, read: Reader<'_>) -> Result<()> {
        self.collective(
            call.name,
            #[inline(always)]
            || {
                let (group, flow) = (self.group(), call.flow);
                if let Flow::FromRoot(root) | Flow::ToRoot(root) = flow {
                    self.check_rank(root)?;
                }
                let check_list = |role, found, used: std::ops::Range<usize>| match group.size {
                    expected if found == expected || used.is_empty() => Ok(()),
                    expected => Err(Error::LengthMismatch { role, expected, found }),
                };
                if let Contribution::Each(all) = call.contribution {
                    check_list("list of contributions", all.len(), flow.destinations(group))?;
                }
                if let Amounts::Each(all) = call.expected {
                    check_list("list of amounts", all.len(), flow.sources(group))?;
                }
                self.backend().collective(group, call, read)
            },
        )
    }

    /// Why each way to make this communicator's collective calls was or was not chosen. Collective.
    #[track_caller]
    pub fn collectives(&self) -> Result<Selection<Collectives>> {
        self.collective("collectives", || self.backend().collectives(self.group()))
    }

    /// A number that is the same for ranks that can share a window's memory.
    pub fn node(&self) -> u64 {
        self.backend().node(self.backend().rank())
    }

    /// The communicator of this rank alone, as `MPI_COMM_SELF` is.
    pub fn alone(&self) -> Comm<B> {
        Comm { state: self.state.clone(), scope: self.state.alone.clone() }
    }

    /// The same ranks, with messages and collective calls of their own. Collective.
    #[track_caller]
    pub fn duplicate(&self) -> Result<Comm<B>> {
        Ok(self.aside(self.next_context("duplicate")?))
    }

    /// The same ranks in a `context` that they have agreed on by other means, or in which a probe
    /// has claimed a message.
    pub fn aside(&self, context: Context) -> Comm<B> {
        self.with_group(self.group().in_context(context))
    }

    /// The communicator of `members`, in that order, if this rank is one. Collective.
    ///
    /// Ranks may name different groups, if those have no member in common.
    #[track_caller]
    pub fn derive(&self, members: Option<&[Rank]>) -> Result<Option<Comm<B>>> {
        let members = members.unwrap_or_default();
        self.local("derive", || self.check_group(members))?;
        let context = self.next_context("derive")?.derive(members);
        Ok(self.group().select(context, members).map(|group| self.with_group(group)))
    }

    /// The communicator of `members`, which alone make this call. `tag` tells apart the calls that
    /// a rank's threads make at the same time.
    #[track_caller]
    pub fn derive_among(&self, members: &[Rank], tag: u64) -> Result<Comm<B>> {
        let group = self.call("derive", || {
            self.check_group(members)?;
            let family = self.group().context.derive((tag, members));
            let number =
                *lock(&self.scope.families).entry(family).and_modify(|n| *n += 1).or_default();
            let outsider = || Error::InvalidArgument("the caller is not in the group".to_owned());
            self.group().select(family.derive(number), members).ok_or_else(outsider)
        })?;
        let comm = self.with_group(group);
        comm.meet("derive")?;
        Ok(comm)
    }

    /// Makes the collective call `name`, which moves no data but may wait for the other ranks.
    #[track_caller]
    pub fn meet(&self, name: &'static str) -> Result<()> {
        let call = Collective { flow: Flow::All, ..Collective::barrier(name) };
        self.exchange(call, &mut |_, _| {})
    }

    #[track_caller]
    fn next_context(&self, name: &'static str) -> Result<Context> {
        self.meet(name)?;
        Ok(self.group().context.derive(self.scope.derived.fetch_add(1, SeqCst)))
    }

    fn with_group(&self, group: Group) -> Comm<B> {
        Comm { state: self.state.clone(), scope: super::comm::Scope::new(group) }
    }

    #[inline]
    pub(super) fn check_group(&self, group: &[Rank]) -> Result<()> {
        group.iter().try_for_each(|&rank| self.check_rank(rank))?;
        if group.is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut sorted = group.to_vec();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::DuplicateRank { rank: pair[0] }),
            None => Ok(()),
        }
    }
}
