//! The calls that make, describe and free communicators.

use super::info::Info;
use super::messages::check_tag;
use crate::communicator::{Communicator, Side};
use crate::exchange::Exchange;
use crate::prelude::*;
use transom_runtime::backend::Pattern;
use transom_runtime::memory::Source;
use transom_runtime::{Amounts, Contribution, Flow, Outgoing, Probe, Rank, SendMode, Signature};

type New = Variable<CommHandle>;

/// Keeps the tags of `MPI_Intercomm_create` apart from those of `MPI_Comm_create_group`.
const INTERCOMM_TAGS: u64 = 1 << 32;

impl<H: Host> Call<H> {
    fn adopt(&self, parent: CommHandle, comm: Communicator<H::Backend>) -> Result<CommHandle> {
        let handle = self.library.comms.insert(self.lane(), comm)?;
        self.inherit_errhandler(parent, handle);
        Ok(handle)
    }

    pub fn new_comm(
        &self,
        parent: CommHandle,
        comm: Option<Communicator<H::Backend>>,
        new: New,
    ) -> Result {
        self.store(new, comm.map_or(Ok(MPI_COMM_NULL), |comm| self.adopt(parent, comm))?)
    }

    pub fn comm_rank(&self, comm: CommHandle, rank: Variable<i32>) -> Result {
        self.store(rank, self.comm(comm)?.rank() as i32)
    }

    pub fn comm_size(&self, comm: CommHandle, size: Variable<i32>) -> Result {
        self.store(size, self.comm(comm)?.size() as i32)
    }

    pub fn comm_group(&self, comm: CommHandle, group: Variable<GroupHandle>) -> Result {
        self.new_group(self.comm(comm)?.group().clone(), group)
    }

    pub fn comm_test_inter(&self, comm: CommHandle, flag: Variable<i32>) -> Result {
        self.store(flag, self.comm(comm)?.remote.is_some().into())
    }

    pub fn comm_remote_size(&self, comm: CommHandle, size: Variable<i32>) -> Result {
        self.store(size, self.intercomm(comm)?.peers().ranks.len() as i32)
    }

    pub fn comm_remote_group(&self, comm: CommHandle, group: Variable<GroupHandle>) -> Result {
        let comm = self.intercomm(comm)?;
        self.new_group(comm.group_of(comm.peers()).clone(), group)
    }

    /// No job is spawned by another.
    pub fn comm_get_parent(&self, parent: New) -> Result {
        self.store(parent, MPI_COMM_NULL)
    }

    pub fn comm_compare(
        &self,
        first: CommHandle,
        second: CommHandle,
        into: Variable<i32>,
    ) -> Result {
        let (a, b) = (self.comm(first)?, self.comm(second)?);
        // The results are numbered from the most alike to the least.
        let peers = a.group_of(a.peers()).compare(b.group_of(b.peers()));
        let groups = a.group().compare(b.group()).max(peers);
        self.store(into, if first == second { MPI_IDENT } else { groups.max(MPI_CONGRUENT) })
    }

    /// No hint is used, so none is kept.
    pub fn comm_set_info(&self, comm: CommHandle, info: InfoHandle) -> Result {
        let (comm, _) = (self.comm(comm)?, self.hints(info)?);
        if H::CHECKS {
            comm.comm.meet(self.name)?;
        }
        Ok(())
    }

    pub fn comm_get_info(&self, comm: CommHandle, new: Variable<InfoHandle>) -> Result {
        self.comm(comm)?;
        self.new_info(Info::default(), new)
    }

    pub fn comm_free(&self, variable: Variable<CommHandle>) -> Result {
        let handle = self.load(variable);
        self.subject.set(Some(handle.0));
        if matches!(handle, MPI_COMM_WORLD | MPI_COMM_SELF) {
            fail!(MPI_ERR_COMM, "a predefined communicator cannot be freed");
        }
        self.comm(handle)?;
        self.delete_attributes(handle)?;
        self.forget(handle);
        self.library.comms.remove(handle)?;
        self.store(variable, MPI_COMM_NULL)
    }

    pub fn comm_dup(&self, handle: CommHandle, new: New) -> Result {
        let old = self.comm(handle)?;
        let comm = old.comm.duplicate()?;
        let copy = match old.boundary() {
            Some(boundary) => Communicator::inter(comm, boundary)?,
            None => Communicator { grid: old.grid.clone(), ..Communicator::intra(comm) },
        };
        let copy = self.adopt(handle, copy)?;
        if let Err(failure) = self.copy_attributes(handle, copy) {
            self.forget(copy);
            self.library.comms.remove(copy)?;
            return self.store(new, MPI_COMM_NULL).and(Err(failure));
        }
        self.store(new, copy)
    }

    pub fn comm_dup_with_info(&self, comm: CommHandle, info: InfoHandle, new: New) -> Result {
        self.hints(info)?;
        self.comm_dup(comm, new)
    }

    pub fn comm_split(&self, handle: CommHandle, colour: i32, key: i32, new: New) -> Result {
        let old = self.comm(handle)?;
        if colour != MPI_UNDEFINED {
            colour.natural(MPI_ERR_ARG, "colour")?;
        }
        let all = old.gather_all(self.name, [colour, key])?;
        let pick = |side: &Side| {
            let alike = |rank: &Rank| colour != MPI_UNDEFINED && all[rank.0][0] == colour;
            let mut members: Vec<_> = side.all().filter(alike).collect();
            members.sort_by_key(|rank| all[rank.0][1]);
            members
        };
        let mut groups = vec![pick(&old.local)];
        if let Some(remote) = &old.remote {
            groups.insert(usize::from(remote.side.ranks.start > 0), pick(&remote.side));
        }
        let members = groups.iter().all(|group| !group.is_empty()).then(|| groups.concat());
        let comm = match old.comm.derive(members.as_deref())? {
            None => None,
            Some(comm) if groups.len() == 1 => Some(Communicator::intra(comm)),
            Some(comm) => Some(Communicator::inter(comm, groups[0].len())?),
        };
        self.new_comm(handle, comm, new)
    }

    /// All ranks share memory, and no smaller part of the machine is known.
    pub fn comm_split_type(
        &self,
        comm: CommHandle,
        how: i32,
        key: i32,
        info: InfoHandle,
        new: New,
    ) -> Result {
        let hints = self.hints(info)?;
        let shares = match how {
            MPI_COMM_TYPE_SHARED => true,
            MPI_COMM_TYPE_HW_GUIDED | MPI_COMM_TYPE_RESOURCE_GUIDED => {
                hints.text("mpi_hw_resource_type") == Some("mpi_shared_memory")
            }
            MPI_COMM_TYPE_HW_UNGUIDED | MPI_UNDEFINED => false,
            _ => fail!(MPI_ERR_ARG, "{how} is not a way to split a communicator"),
        };
        let colour = if shares { self.comm(comm)?.comm.node() as i32 } else { MPI_UNDEFINED };
        self.comm_split(comm, colour, key, new)
    }

    pub fn comm_create(&self, handle: CommHandle, group: GroupHandle, new: New) -> Result {
        let old = self.comm(handle)?;
        let members = old.group().places_of(&*self.group(group)?)?;
        let place = members.iter().position(|member| member.0 == old.rank());
        if old.remote.is_some() {
            let (colour, key) = place.map_or((MPI_UNDEFINED, 0), |place| (0, place as i32));
            return self.comm_split(handle, colour, key, new);
        }
        let comm = old.comm.derive(place.map(|_| &members[..]))?;
        self.new_comm(handle, comm.map(Communicator::intra), new)
    }

    pub fn comm_create_group(
        &self,
        handle: CommHandle,
        group: GroupHandle,
        tag: i32,
        new: New,
    ) -> Result {
        let (old, tag) = (self.intracomm(handle)?, check_tag(tag)?.0.into());
        let members = old.group().places_of(&*self.group(group)?)?;
        let comm = members.contains(&old.comm.rank()).then(|| old.comm.derive_among(&members, tag));
        self.new_comm(handle, comm.transpose()?.map(Communicator::intra), new)
    }

    /// The other leader's group, for a leader. Each is sent as its ranks in the world.
    fn swap_groups(&self, own: &[Rank], via: CommHandle, other: i32, tag: i32) -> Result<Vec<u8>> {
        let (via, tag) = (self.comm(via)?, check_tag(tag)?);
        let destination = via.peers().resolve(other)?;
        let bytes: Vec<_> = own.iter().flat_map(|rank| rank.0.to_ne_bytes()).collect();
        let (data, mode, signature) =
            (&[Source::Bytes(&bytes)], SendMode::Buffered, Signature::Any);
        via.comm.send_bytes(Outgoing { destination, tag, mode, data, signature })?;
        let pattern = Pattern { source: Some(destination), tag: Some(tag) };
        let found = via.comm.probe(pattern, Probe { waits: true, claims: true })?;
        let (claim, len) = found.and_then(|it| Some((it.claim?, it.len))).expect("it has waited");
        let inbox = via.comm.buffer::<u8>(len)?;
        via.comm.aside(claim).receive(&inbox, pattern.source, pattern.tag)?;
        Ok(inbox.all().to_vec())
    }

    pub fn intercomm_create(
        &self,
        handle: CommHandle,
        leader: i32,
        via: CommHandle,
        other_leader: i32,
        tag: i32,
        new: New,
    ) -> Result {
        let local = self.intracomm(handle)?;
        let (own, leader) = (local.group(), local.local.resolve(leader)?);
        let mut bytes = Vec::new();
        if leader == local.comm.rank() {
            bytes = self.swap_groups(own, via, other_leader, tag)?;
        }
        let [len, tag] = local.gather_all(self.name, [bytes.len() as i32, tag])?[leader.0];
        let exchange = Exchange {
            divisible: false,
            flow: Flow::FromRoot(leader),
            operation: 0,
            sends: Some((Contribution::Same(&bytes), Signature::Any)),
            receives: Some((Amounts::Same(len as usize), Signature::Any)),
        };
        let mut other = Vec::new();
        local.exchange(self.name, exchange, &mut |_, bytes| {
            other.extend(bytes.as_chunks().0.iter().map(|&rank| Rank(usize::from_ne_bytes(rank))));
        })?;
        if other.is_empty() || other.iter().any(|&process| own.place(process).is_some()) {
            fail!(MPI_ERR_COMM, "the two groups of an intercommunicator must be disjoint");
        }
        let groups = if own[0] < other[0] { [own, &other[..]] } else { [&other[..], own] };
        let world = &self.library.job()?.world.comm;
        let both = world.derive_among(&groups.concat(), INTERCOMM_TAGS + u64::from(tag as u32))?;
        self.new_comm(handle, Some(Communicator::inter(both, groups[0].len())?), new)
    }

    pub fn intercomm_merge(&self, handle: CommHandle, high: i32, new: New) -> Result {
        let old = self.intercomm(handle)?;
        let all = old.gather_all(self.name, [(high != 0).into()])?;
        if old.local.all().any(|rank| all[rank.0] != all[old.local.ranks.start]) {
            fail!(
                MPI_ERR_NOT_SAME,
                "the ranks of one group disagree on whether it is the high one"
            );
        }
        let mut members: Vec<_> = Rank::all(all.len()).collect();
        members.sort_by_key(|rank| all[rank.0]);
        self.new_comm(handle, old.comm.derive(Some(&members))?.map(Communicator::intra), new)
    }
}
