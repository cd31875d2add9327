//! Short ways for the commonest puts, gets and accumulates: those of one basic type, and those of
//! evenly spaced blocks.
//!
//! Each gives `None` for whatever is wrong or unusual, and has then done nothing. The general way
//! finds the words for it.

use super::operations::predefined_op;
use super::transfers::{Local, Remote, Route, accumulation};
use crate::direct::span;
use crate::prelude::*;
use crate::types::layout::Grid;
use crate::types::predefined::{Basic, basic};
use crate::types::signature::Unit;
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Blocks, Source, Span};
use transom_runtime::{Op, Piece};

/// The type and the bytes of `count` elements, if there are any and it is basic.
#[inline(always)]
fn measure<C: Integer>((count, datatype): Remote<C>) -> Option<(Basic, usize)> {
    let (basic, count) = (basic(datatype)?, u32::try_from(count.into()).ok()?);
    (count > 0).then_some((basic, count as usize * usize::from(basic.size)))
}

impl<H: Host> Call<H> {
    /// The `len` bytes of a buffer that is described as the `target` is.
    #[inline(always)]
    fn twin<C: Integer>(
        &self,
        (address, count, datatype): Local<C>,
        target: Remote<C>,
        len: usize,
    ) -> Option<Span<'static>> {
        let alike = count.into() == target.0.into() && datatype == target.1;
        span(address, len).filter(|_| alike && !H::CHECKS)
    }

    #[inline(always)]
    fn issue_whole(&self, route: Route, action: Action<'_>) -> Option<Result> {
        let (window, target) =
            self.glance(route.window, route.rank).filter(|_| route.request.is_none())?;
        let displacement = route.displacement as isize;
        Some(window.issue_whole(self.name, target, displacement, action).map_err(Failure::from))
    }

    #[inline(always)]
    pub(super) fn short_write<C: Integer>(
        &self,
        origin: Local<C>,
        target: Remote<C>,
        route: Route,
    ) -> Option<Result> {
        let Some((_, len)) = measure(target) else {
            return self.short_strided(origin, target, route, false);
        };
        let from = self.twin(origin, target, len)?;
        self.issue_whole(route, Action::Put(Source::Held(from)))
    }

    #[inline(always)]
    pub(super) fn short_read<C: Integer>(
        &self,
        origin: Local<C>,
        target: Remote<C>,
        route: Route,
    ) -> Option<Result> {
        let Some((_, len)) = measure(target) else {
            return self.short_strided(origin, target, route, true);
        };
        self.issue_whole(route, Action::Get(self.twin(origin, target, len)?))
    }

    #[inline(always)]
    pub(super) fn short_update<C: Integer>(
        &self,
        origin: Local<C>,
        result: Option<Local<C>>,
        target: Remote<C>,
        op: OpHandle,
        route: Route,
    ) -> Option<Result> {
        let (basic, len) = measure(target)?;
        let op = predefined_op(op).filter(|&op| basic.family.defines(op))?;
        let operand = if op == Op::NoOp { None } else { Some(self.twin(origin, target, len)?) };
        let result = match result {
            Some(result) => Some(self.twin(result, target, len)?),
            None => operand.map(|_| None)?,
        };
        if operand.zip(result).is_some_and(|(operand, result)| operand.overlaps(result)) {
            return None;
        }
        self.issue_whole(route, accumulation(basic.element, op, operand, result))
    }

    #[inline(always)]
    pub(super) fn short_compare(
        &self,
        [origin, compare, result]: [Address; 3],
        handle: DatatypeHandle,
        route: Route,
    ) -> Option<Result> {
        let datatype = basic(handle).filter(|basic| basic.family.compares())?.element;
        let span = |address| self.twin((address, 1, handle), (1, handle), datatype.size());
        let (operand, compare) =
            (Some(Source::Held(span(origin)?)), Some(Source::Held(span(compare)?)));
        let (update, result) = (Update::Compare, Some(span(result)?));
        self.issue_whole(
            route,
            Action::Accumulate(Accumulate { datatype, update, operand, compare, result }),
        )
    }

    /// A put, or else a get, between basic elements and blocks of them.
    #[inline(always)]
    fn short_strided<C: Integer>(
        &self,
        (address, count, element): Local<C>,
        (target_count, datatype): Remote<C>,
        route: Route,
        gets: bool,
    ) -> Option<Result> {
        let (window, rank) =
            self.glance(route.window, route.rank).filter(|_| route.request.is_none())?;
        let shape =
            &self.library.types.among_first(datatype).filter(|own| own.is_committed())?.shape;
        let (copies, bytes) =
            (u16::try_from(target_count.into()).ok()?, measure((count, element))?.1);
        let alike = shape.sequence.basics == Unit::One(element)
            && shape.size.checked_mul(copies.into()) == Some(bytes);
        let remote = alike.then(|| shape.layout.grid(copies.into(), shape.extent()))??;
        let (blocks, piece) = arrange(span(address, bytes)?, remote.len, remote, gets);
        Some(
            window
                .issue_strided(self.name, rank, route.displacement as isize, piece, blocks)
                .map_err(Failure::from),
        )
    }

    /// A put, or else a get, whose two sides are blocks of one length, or contiguous.
    pub(super) fn strided(
        &self,
        route: Route,
        origin: &Buffer,
        target: &Buffer,
        gets: bool,
    ) -> Option<Result> {
        let grids = [origin, target].map(Buffer::grid);
        let Grid { count, len, .. } = grids[0].or(grids[1])?;
        let fit = |buffer: &Buffer, grid: Option<Grid>| {
            let grid =
                grid.or_else(|| Some(Grid { offset: buffer.dense()?, count, len, stride: len }))?;
            (grid.len == len && buffer.len() == count * len).then_some(grid)
        };
        let (local, remote) = (fit(origin, grids[0])?, fit(target, grids[1])?);
        let window = self.window(route.window).ok().filter(|_| route.request.is_none())?;
        let rank = window.target(route.rank).ok()??;
        let reach = (count - 1) * local.stride + len;
        let bytes = self.library.job.get()?.memory.span(local.offset as usize, reach);
        let (blocks, piece) = arrange(bytes, local.stride, remote, gets);
        let displacement = route.displacement as isize;
        origin.lend::<H>(gets);
        Some(
            window
                .raw
                .issue_strided(self.name, rank, displacement, piece, blocks)
                .map_err(Failure::from),
        )
    }
}

/// A put, or else a get, between `remote` and as many blocks that lie `stride` apart in `local`.
#[inline(always)]
fn arrange(local: Span<'_>, stride: usize, remote: Grid, gets: bool) -> (Blocks, Piece<'_>) {
    let (from, into) = if gets { (remote.stride, stride) } else { (stride, remote.stride) };
    let action = if gets { Action::Get(local) } else { Action::Put(Source::Held(local)) };
    (
        Blocks { count: remote.count, len: remote.len, from, into },
        Piece { offset: remote.offset as isize, action },
    )
}
