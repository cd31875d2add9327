//! Operations on bytes. Every put, get and accumulate is checked and issued here.

use super::requests::Aimed;
use crate::backend::{Accumulate, Action, Backend, BackendWindow, Flavour, Operation};
use crate::backend::{RequestId, Update};
use crate::memory::{Blocks, Source};
use crate::{Datatype, Element, Error, Op, Rank, Request, Result, Window};
use std::ops::Range;

/// A contiguous part of an operation. It is as long as its buffers.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    /// Where it starts, in bytes after the operation's displacement.
    pub offset: isize,
    /// What is done there.
    pub action: Action<'a>,
}

/// The most pieces that a backend gets at once.
const BATCH: usize = 2048;

/// Where an operation goes.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub target: Rank,
    pub displacement: i128,
    /// The unit of the displacement, unless it is the target's own.
    pub unit: Option<usize>,
    pub request: Option<RequestId>,
}

impl<B: Backend, T: Element> Window<B, T> {
    /// Starts one operation of many `pieces`, as a derived datatype has. `displacement` counts in
    /// the target's unit.
    ///
    /// No piece is issued unless all lie within the window. Only whether a dynamic window has a
    /// region attached is found out piece by piece.
    #[track_caller]
    #[inline]
    pub fn issue<'a>(
        &self,
        call: &'static str,
        target: Rank,
        displacement: isize,
        pieces: impl Iterator<Item = Piece<'a>> + Clone,
    ) -> Result<()> {
        let aim = Aim { target, displacement: displacement as i128, unit: None, request: None };
        self.comm.call(call, || self.issue_pieces(call, aim, pieces))
    }

    /// An [`issue`](Window::issue) of one piece that starts at the displacement.
    #[track_caller]
    #[inline(always)]
    pub fn issue_whole(
        &self,
        call: &'static str,
        target: Rank,
        displacement: isize,
        action: Action<'_>,
    ) -> Result<()> {
        let aim = Aim { target, displacement: displacement as i128, unit: None, request: None };
        self.comm.call(
            call,
            #[inline(always)]
            || self.issue_piece(call, aim, action),
        )
    }

    /// An [`issue`](Window::issue) of a put or get whose pieces are `blocks`. The first is at the
    /// start of `piece`, whose buffer reaches to the last.
    #[track_caller]
    #[inline(always)]
    pub fn issue_strided(
        &self,
        call: &'static str,
        target: Rank,
        displacement: isize,
        Piece { offset, action }: Piece<'_>,
        blocks: Blocks,
    ) -> Result<()> {
        let aim = Aim { target, displacement: displacement as i128, unit: None, request: None };
        let (local, remote) = action.strides(blocks);
        self.comm.call(
            call,
            #[inline(always)]
            || {
                let fits = blocks.len > 0 && blocks.reach(local) == Some(action.len());
                let len = blocks
                    .reach(remote)
                    .filter(|_| fits && !matches!(action, Action::Accumulate(_)));
                let Some(len) = len else {
                    return Err(Error::InvalidArgument(
                        "the blocks do not make a put or get".into(),
                    ));
                };
                let Some(offset) = self.place(aim, offset, len).filter(|_| blocks.count > 1) else {
                    let piece = move |index: usize| Piece {
                        offset: offset.saturating_add_unsigned(index * remote),
                        action: action.part(index * local, blocks.len),
                    };
                    return crate::out_of_line(move || {
                        self.issue_pieces(call, aim, (0..blocks.count).map(piece))
                    });
                };
                let stray = self.check_epoch(call, target, false)?;
                self.epochs.note_issued();
                let (request, continues) = (None, false);
                let operation =
                    Operation { target, offset, len, action, request, continues, stray };
                if let Err(error) = self.backend.issue_strided(operation, blocks) {
                    return Err(self.in_job(error));
                }
                Ok(())
            },
        )
    }

    /// An [`issue`](Window::issue) in a lock epoch, whose request completes it at the origin.
    #[track_caller]
    pub fn start_request<'a>(
        &self,
        call: &'static str,
        target: Rank,
        displacement: isize,
        pieces: impl Iterator<Item = Piece<'a>> + Clone,
    ) -> Result<Request<B>> {
        self.comm.call(call, || {
            let aimed = Aimed { window: self.backend.clone(), epochs: self.epochs.clone(), target };
            self.comm.request(Some(aimed), |id| {
                let displacement = displacement as i128;
                self.issue_pieces(
                    call,
                    Aim { target, displacement, unit: None, request: Some(id) },
                    pieces,
                )
            })
        })
    }

    /// The short way for one piece. Whatever is wrong or unusual takes the long one.
    #[inline(always)]
    pub(super) fn issue_piece(
        &self,
        call: &'static str,
        aim: Aim,
        action: Action<'_>,
    ) -> Result<()> {
        let (Aim { target, request, .. }, len) = (aim, action.len());
        let (Some(offset), true) = (self.place(aim, 0, len), is_ordinary(action)) else {
            return crate::out_of_line(move || {
                self.issue_pieces(call, aim, std::iter::once(Piece { offset: 0, action }))
            });
        };
        let stray = self.check_epoch(call, target, request.is_some())?;
        self.epochs.note_issued();
        let operation = Operation { target, offset, len, action, request, continues: false, stray };
        if let Err(error) = self.backend.issue(operation) {
            return Err(self.in_job(error));
        }
        Ok(())
    }

    /// Where `len` bytes begin, `offset` after `aim`, if there are any and they are in bounds.
    #[inline(always)]
    pub(super) fn place(&self, aim: Aim, offset: isize, len: usize) -> Option<usize> {
        let shape = self.shapes.get(aim.target.0)?;
        // No unit or length is beyond `isize::MAX`.
        let unit = aim.unit.unwrap_or(shape.unit) as isize;
        let base = usize::try_from(isize::try_from(aim.displacement).ok()?.checked_mul(unit)?);
        let start = base.ok()?.checked_add_signed(offset)?;
        let inside = start.checked_add(len)? <= shape.bytes || self.flavour == Flavour::Dynamic;
        (inside && len > 0).then_some(start)
    }

    /// A backend names a target by its rank in the window.
    #[cold]
    fn in_job(&self, error: Error) -> Error {
        error.renumbered(|target| self.comm.world_rank(target))
    }

    #[inline]
    pub(super) fn issue_pieces<'a>(
        &self,
        call: &'static str,
        Aim { target, displacement, unit, request }: Aim,
        pieces: impl Iterator<Item = Piece<'a>> + Clone,
    ) -> Result<()> {
        self.comm.check_rank(target)?;
        pieces.clone().try_for_each(|piece| check_action(piece.action))?;
        let stray = self.check_epoch(call, target, request.is_some())?;
        let base = displacement * unit.unwrap_or(self.shapes[target.0].unit) as i128;
        let pieces = pieces.filter(|piece| piece.action.len() > 0);
        let bytes = |piece: &Piece| {
            let start = base + piece.offset as i128;
            start..start + piece.action.len() as i128
        };
        pieces
            .clone()
            .try_for_each(|piece| self.check_bounds(target, displacement, bytes(&piece)))?;
        self.epochs.note_issued();

        let (mut continues, mut batch) = (false, self.backend.packs().then(Vec::new));
        let mut issue = |offset, action: Action<'a>| {
            let (len, continues) = (action.len(), std::mem::replace(&mut continues, true));
            let operation = Operation { target, offset, len, action, request, continues, stray };
            let Some(batch) = &mut batch else {
                return self.backend.issue(operation).map_err(|error| self.in_job(error));
            };
            batch.push(operation);
            if batch.len() < BATCH { Ok(()) } else { self.issue_batch(batch) }
        };
        for piece in pieces {
            let (offset, len) = (bytes(&piece).start as usize, piece.action.len());
            match piece.action {
                // The padding after an element may be other data, or lie outside the window.
                Action::Accumulate(accumulate) if accumulate.datatype.has_trailing_padding() => {
                    for at in (0..len).step_by(accumulate.datatype.size()) {
                        let element = accumulate.part(at, accumulate.datatype.trimmed_size());
                        issue(offset + at, Action::Accumulate(element))?;
                    }
                }
                action => issue(offset, action)?,
            }
        }
        batch.filter(|rest| !rest.is_empty()).map_or(Ok(()), |mut rest| self.issue_batch(&mut rest))
    }

    #[inline(never)]
    fn issue_batch(&self, batch: &mut Vec<Operation<'_>>) -> Result<()> {
        let issued = self.backend.issue_many(batch);
        batch.clear();
        issued.map_err(|error| self.in_job(error))
    }

    /// Returns whether the operation goes ahead outside any epoch.
    #[inline(always)]
    fn check_epoch(&self, call: &'static str, target: Rank, is_request: bool) -> Result<bool> {
        match self.epochs.check_access(self.comm.backend(), call, target, is_request) {
            Ok(()) => Ok(false),
            Err(error) => self.excuse_epoch(error),
        }
    }

    #[cold]
    fn excuse_epoch(&self, error: Error) -> Result<bool> {
        match error {
            Error::NoEpoch { .. } => {
                self.epochs.check_alive()?;
                self.comm.excuse(error).map(|()| true)
            }
            Error::RequestOutsideLock { .. } => self.comm.excuse(error).map(|()| false),
            error => Err(error),
        }
    }

    #[inline]
    fn check_bounds(&self, target: Rank, displacement: i128, bytes: Range<i128>) -> Result<()> {
        let (size, dynamic) = (self.shapes[target.0].bytes, self.flavour == Flavour::Dynamic);
        let limit = if dynamic { usize::MAX } else { size };
        if displacement >= 0 && bytes.start >= 0 && bytes.end <= limit as i128 {
            return Ok(());
        }
        let (target, start, end) =
            (self.comm.world_rank(target), bytes.start as u128, bytes.end as u128);
        Err(match () {
            () if displacement < 0 => Error::BeforeWindow { target, index: displacement },
            () if bytes.start < 0 => {
                Error::BytesBeforeWindow { target, start: bytes.start, end: bytes.end }
            }
            () if dynamic => Error::NotAttached { target, start, end },
            () => Error::OutsideWindow { target, start, end, size },
        })
    }
}

/// Whether `action` is in order, and has no padding to step round.
#[inline(always)]
pub(super) fn is_ordinary(action: Action<'_>) -> bool {
    let Action::Accumulate(accumulate) = action else { return true };
    let Accumulate { datatype, update, operand, compare, result } = accumulate;
    let len = action.len();
    let shaped = match (update, operand, compare) {
        (Update::Compare, Some(_), Some(compare)) => {
            datatype.is_integer() && len == datatype.size() && compare.size() == len
        }
        (Update::Op(Op::NoOp), operand, None) => operand.is_none(),
        (Update::Op(op), Some(_), None) => datatype.defines(op),
        _ => false,
    };
    let apart = match (operand, result) {
        (Some(Source::Held(operand)), Some(result)) => {
            result.len() == len && !operand.overlaps(result)
        }
        (_, Some(result)) => result.len() == len,
        (_, None) => true,
    };
    shaped && apart && len & (datatype.size() - 1) == 0 && !datatype.has_trailing_padding()
}

#[inline(always)]
fn check_action(action: Action<'_>) -> Result<()> {
    let Action::Accumulate(accumulate) = action else { return Ok(()) };
    let Accumulate { datatype, update, operand, compare, result } = accumulate;
    check_update(update, datatype, result.is_some())?;
    let len = common_length(accumulate, update == Update::Compare)?;
    // Every size is a power of two.
    let rest = len & (datatype.size() - 1);
    let whole = rest == 0 || rest == datatype.trimmed_size();
    let fitting = operand.is_some() == (update != Update::Op(Op::NoOp))
        && compare.is_some() == (update == Update::Compare);
    if whole && fitting {
        return Ok(());
    }
    let why = move || format!("the buffers are not whole {datatype} operands of the update");
    Err(Error::InvalidArgument(crate::out_of_line(why)))
}

#[inline(always)]
fn check_update(update: Update, datatype: Datatype, fetches: bool) -> Result<()> {
    match update {
        Update::Compare if !datatype.is_integer() => Err(Error::UndefinedCompare { datatype }),
        Update::Op(op) if !datatype.defines(op) => Err(Error::UndefinedOp { op, datatype }),
        Update::Op(Op::NoOp) if !fetches => Err(Error::NoOpWithoutResult),
        _ => Ok(()),
    }
}

/// The number of bytes that every buffer of `accumulate` must have.
#[inline(always)]
pub(super) fn common_length(accumulate: Accumulate, single: bool) -> Result<usize> {
    let Accumulate { datatype, operand, compare, result, .. } = accumulate;
    let mut common = single.then_some(datatype.size());
    let result = result.map(Source::Held);
    #[inline(always)]
    fn check(
        role: &'static str,
        buffer: Option<Source>,
        common: &mut Option<usize>,
        size: usize,
    ) -> Result<()> {
        let Some(len) = buffer.map(Source::size) else { return Ok(()) };
        let expected = *common.get_or_insert(len);
        if len != expected {
            return Err(Error::LengthMismatch {
                role,
                expected: expected / size,
                found: len / size,
            });
        }
        Ok(())
    }
    check("result", result, &mut common, datatype.size())?;
    check("origin", operand, &mut common, datatype.size())?;
    check("compare buffer", compare, &mut common, datatype.size())?;
    match (operand.and_then(Source::held), accumulate.result) {
        (Some(operand), Some(result)) if operand.overlaps(result) => Err(Error::OverlappingBuffers),
        _ => Ok(common.unwrap_or(0)),
    }
}
