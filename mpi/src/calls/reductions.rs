//! The collectives that combine data. Operands are combined in the order of their ranks, so every
//! rank and every run gets the same result.

use super::operations::Reducer;
use crate::communicator::Communicator;
use crate::exchange::{Exchange, Progress};
use crate::prelude::*;
use crate::types::buffer::{check_apart, check_distinct};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::Range;
use transom_runtime::{Amounts, Contribution, Flow, Rank, Signature, combine};

/// An all-reduce in which each rank would read more bytes than this of third ranks' operands is a
/// reduction and a broadcast instead.
const FOLDED_BY_ALL: usize = 8 << 10;

/// One rank's part in a reduction.
struct Reduction<'a> {
    flow: Flow,
    reducer: Reducer,
    sends: Option<(Contribution<'a>, Signature)>,
    into: Option<&'a Buffer>,
    /// The bytes that each source sends, and those of them that go `into` the result.
    window: Option<(usize, Range<usize>)>,
    /// Whether this rank's own operand is left out.
    exclusive: bool,
}

impl<H: Host> Call<H> {
    fn fold(&self, comm: &Communicator<H::Backend>, reduction: Reduction<'_>) -> Result {
        let Reduction { flow, reducer, sends, into, window, exclusive } = reduction;
        into.map_or(Ok(()), |into| check_distinct::<H>(std::slice::from_ref(into)))?;
        let len = into.map_or(0, Buffer::len);
        let (sent, window) = window.unwrap_or((len, 0..len));
        let signature = |into: &Buffer| if sent == len { into.signature() } else { Signature::Any };
        let receives = into.map(|into| (Amounts::Same(sent), signature(into)));
        let mut exchange =
            Exchange { flow, operation: reducer.identity(), divisible: false, sends, receives };
        if let (Reducer::Predefined(op, element), Some(into)) = (reducer, into)
            && let Some(total) = into.in_place::<H>()
            && (sent, into.shape().size) == (len, element.size())
        {
            // SAFETY: the program lends the call this buffer, and an operand in it has been copied.
            let (total, mut progress) = (unsafe { &mut *total }, Progress::default());
            exchange.divisible = 64usize.is_multiple_of(element.size());
            return comm.exchange(self.name, exchange, &mut |source, bytes| {
                let total = &mut total[progress.advance(source, bytes)];
                match progress.sources {
                    _ if exclusive && source.0 == comm.rank() => {}
                    1 => total.copy_from_slice(bytes),
                    // Every predefined operation commutes.
                    _ => combine(op, element, bytes, total),
                }
            });
        }
        let (mut total, mut next, mut result) = (Vec::new(), Vec::new(), Ok(()));
        comm.exchange(self.name, exchange, &mut |source, bytes| {
            let Some(into) = into.filter(|_| !exclusive || source.0 != comm.rank()) else { return };
            bytes[window.clone()].clone_into(&mut next);
            if !total.is_empty() && result.is_ok() {
                result = self.combine(reducer, into, &total, &mut next);
            }
            std::mem::swap(&mut total, &mut next);
        })?;
        result.map(|()| into.iter().for_each(|into| into.write::<H>(&total)))
    }

    /// The operand at `from`, or the one at `into` if the call is in place.
    fn operand(
        &self,
        comm: &Communicator<H::Backend>,
        (from, count, datatype): (Address, i64, DatatypeHandle),
        into: Option<(Address, &Buffer)>,
    ) -> Result<Buffer> {
        match into {
            Some((into, _)) if from == MPI_IN_PLACE && comm.remote.is_none() => {
                self.buffer(into, count, datatype)
            }
            _ => {
                let from = self.buffer(from, count, datatype)?;
                let into = into.map_or(&[][..], |(_, into)| std::slice::from_ref(into));
                check_apart(std::slice::from_ref(&from), into).map(|()| from)
            }
        }
    }

    /// A reduction of whole buffers, in which this rank sends and receives if it gives an address.
    fn reduce_whole(
        &self,
        comm: &Communicator<H::Backend>,
        (flow, exclusive): (Flow, bool),
        (from, address): (Option<Address>, Option<Address>),
        (count, datatype, op): (i64, DatatypeHandle, OpHandle),
    ) -> Result {
        if from.is_none() && address.is_none() {
            return Ok(());
        }
        let reducer = self.reducer(op, datatype)?;
        let into = address.map(|address| self.buffer(address, count, datatype)).transpose()?;
        let operand =
            |from| self.operand(comm, (from, count, datatype), address.zip(into.as_ref()));
        let (in_place, from) = (from == Some(MPI_IN_PLACE), from.map(operand).transpose()?);
        // SAFETY: an operand is apart from the result, or is copied here before that is written.
        let packed = from.as_ref().map(|from| unsafe { from.packed::<H>() }).transpose()?;
        let copy: SmallVec<[u8; 64]>;
        let bytes = match &packed {
            Some(Cow::Borrowed(bytes)) if in_place => {
                copy = SmallVec::from_slice(bytes);
                &copy
            }
            _ => packed.as_deref().unwrap_or_default(),
        };
        let sends = from.as_ref().map(|from| (Contribution::Same(bytes), from.signature()));
        let into = into.as_ref();
        self.fold(comm, Reduction { flow, reducer, sends, into, window: None, exclusive })
    }

    pub fn reduce<C: Integer>(
        &self,
        from: Address,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        op: OpHandle,
        root: i32,
        comm: CommHandle,
    ) -> Result {
        let comm = self.comm(comm)?;
        let role = comm.rooted(root)?;
        let buffers = (role.is_leaf.then_some(from), role.is_root.then_some(into));
        self.reduce_whole(
            &comm,
            (Flow::ToRoot(role.root), false),
            buffers,
            (count.into(), datatype, op),
        )
    }

    pub fn allreduce<C: Integer>(
        &self,
        from: Address,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        op: OpHandle,
        comm: CommHandle,
    ) -> Result {
        let is_short =
            |len: usize, size: usize| len.saturating_mul(size.saturating_sub(2)) <= FOLDED_BY_ALL;
        if let Some(done) =
            self.short_allreduce(from, ((into, count.into(), datatype), op), comm, is_short)
        {
            return done;
        }
        let (handle, comm, operands) = (comm, self.comm(comm)?, (count.into(), datatype, op));
        if comm.remote.is_some() || is_short(self.buffer(into, count, datatype)?.len(), comm.size())
        {
            return self.reduce_whole(
                &comm,
                (Flow::All, false),
                (Some(from), Some(into)),
                operands,
            );
        }
        let buffers = match comm.rank() {
            0 => (Some(from), Some(into)),
            _ if from == MPI_IN_PLACE => (Some(into), None),
            _ => {
                let result = self.buffer(into, count, datatype)?;
                self.operand(&comm, (from, operands.0, datatype), Some((into, &result)))?;
                (Some(from), None)
            }
        };
        self.reduce_whole(&comm, (Flow::ToRoot(Rank(0)), false), buffers, operands)?;
        self.bcast(into, count, datatype, 0, handle)
    }

    pub fn scan<C: Integer, const EXCLUSIVE: bool>(
        &self,
        from: Address,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        op: OpHandle,
        comm: CommHandle,
    ) -> Result {
        let comm = self.intracomm(comm)?;
        let operands = (count.into(), datatype, op);
        if !EXCLUSIVE || comm.rank() > 0 {
            let buffers = (Some(from), Some(into));
            return self.reduce_whole(&comm, (Flow::Prefix, EXCLUSIVE), buffers, operands);
        }
        // The first rank gets no result, and need not have a buffer for one.
        let from = self.buffer(if from == MPI_IN_PLACE { into } else { from }, count, datatype)?;
        let (reducer, bytes) = (self.reducer(op, datatype)?, from.read::<H>()?);
        let (sends, into) = (Some((Contribution::Same(&bytes), from.signature())), Some(&from));
        let flow = Flow::Prefix;
        self.fold(&comm, Reduction { flow, reducer, sends, into, window: None, exclusive: true })
    }

    /// Reduces blocks of `counts`, and leaves each rank of this group its own.
    fn reduce_blocks(
        &self,
        comm: &Communicator<H::Backend>,
        (from, address): (Address, Address),
        counts: &[i64],
        (datatype, op): (DatatypeHandle, OpHandle),
    ) -> Result {
        let reducer = self.reducer(op, datatype)?;
        let total = counts.iter().try_fold(0i64, |sum, count| -> Result<_> {
            Ok(sum.saturating_add(count.count()? as i64))
        })?;
        let into = self.buffer(address, counts[comm.rank()], datatype)?;
        let from = self.operand(comm, (from, total, datatype), Some((address, &into)))?;
        let (bytes, mut end) = (from.read::<H>()?, 0);
        let blocks = counts.iter().map(|&count| {
            let start = end;
            end += count as usize * from.shape().size;
            start..end
        });
        let blocks: Vec<_> = blocks.collect();
        let each: Vec<_> = blocks.iter().map(|block| &bytes[block.clone()]).collect();
        // The other group's counts are not known here, so it is sent everything.
        let (contribution, window) = match comm.remote {
            None => (Contribution::Each(&each), None),
            Some(_) => {
                (Contribution::Same(&bytes), Some((bytes.len(), blocks[comm.rank()].clone())))
            }
        };
        let signature = match from.signature() {
            Signature::Mixed(_) => Signature::Any,
            uniform => uniform,
        };
        let (flow, sends, into) = (Flow::All, Some((contribution, signature)), Some(&into));
        self.fold(comm, Reduction { flow, reducer, sends, into, window, exclusive: false })
    }

    pub fn reduce_scatter<C: Integer>(
        &self,
        from: Address,
        into: Address,
        counts: Array<C>,
        datatype: DatatypeHandle,
        op: OpHandle,
        comm: CommHandle,
    ) -> Result {
        let comm = self.comm(comm)?;
        let counts = self.load_numbers(counts, comm.size())?;
        self.reduce_blocks(&comm, (from, into), &counts, (datatype, op))
    }

    pub fn reduce_scatter_block<C: Integer>(
        &self,
        from: Address,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        op: OpHandle,
        comm: CommHandle,
    ) -> Result {
        let comm = self.comm(comm)?;
        self.reduce_blocks(&comm, (from, into), &vec![count.into(); comm.size()], (datatype, op))
    }

    pub fn reduce_local<C: Integer>(
        &self,
        from: Address,
        into: Address,
        count: C,
        datatype: DatatypeHandle,
        op: OpHandle,
    ) -> Result {
        let reducer = self.reducer(op, datatype)?;
        let both = [self.buffer(from, count, datatype)?, self.buffer(into, count, datatype)?];
        check_apart(&both[..1], &both[1..])?;
        let [from, into] = both;
        let mut result = into.read::<H>()?;
        self.combine(reducer, &into, &from.read::<H>()?, &mut result)?;
        into.write::<H>(&result);
        Ok(())
    }
}
