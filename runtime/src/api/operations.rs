//! Put, get and the four accumulate calls.

use crate::backend::{Accumulate, Action, Backend, BackendWindow, Flavour, Operation, Update};
use crate::memory::Source;
use crate::{Datatype, Displacement, Element, Error, Op, Origin, Rank, Result, Slice, Window};

/// Where an operation goes.
#[derive(Clone, Copy)]
struct Place {
    target: Rank,
    displacement: Displacement,
}

impl Place {
    #[inline]
    fn new(target: impl Into<Rank>, displacement: impl Into<Displacement>) -> Self {
        Place { target: target.into(), displacement: displacement.into() }
    }
}

/// The arguments of an accumulate call, before they are checked against each other.
struct Atomic<'a, B: Backend, T> {
    update: Update,
    operand: Origin<'a, B, T>,
    compare: Option<Origin<'a, B, T>>,
    result: Option<Slice<'a, B, T>>,
    single: bool,
}

impl<B: Backend, T: Element> Window<B, T> {
    /// Starts to write `data` into `target`'s window.
    #[track_caller]
    #[inline]
    pub fn put<'a>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
    ) -> Result<()> {
        let (data, place) = (data.into(), Place::new(target, displacement));
        self.comm.call("put", || {
            data.with_source(self.datatype, |source| {
                self.issue("put", place, source.addresses().len(), Action::Put(source))
            })
        })
    }

    /// Starts to read `target`'s window. `into` is filled when the operation completes.
    #[track_caller]
    #[inline]
    pub fn get<'a>(
        &self,
        into: impl Into<Slice<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
    ) -> Result<()> {
        let (into, place) = (into.into().span, Place::new(target, displacement));
        self.comm.call("get", || self.issue("get", place, into.len(), Action::Get(into)))
    }

    /// Starts to combine `data` into `target`'s window, atomically for each element.
    #[track_caller]
    #[inline]
    pub fn accumulate<'a>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
        op: Op,
    ) -> Result<()> {
        let (update, operand) = (Update::Op(op), data.into());
        let atomic = Atomic { update, operand, compare: None, result: None, single: false };
        self.atomic("accumulate", Place::new(target, displacement), atomic)
    }

    /// An [`accumulate`](Window::accumulate) that also fetches the elements as they were.
    /// [`Op::NoOp`] ignores `data`.
    #[track_caller]
    #[inline]
    pub fn get_accumulate<'a>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        result: impl Into<Slice<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
        op: Op,
    ) -> Result<()> {
        let (update, operand, result) = (Update::Op(op), data.into(), Some(result.into()));
        let atomic = Atomic { update, operand, compare: None, result, single: false };
        self.atomic("get_accumulate", Place::new(target, displacement), atomic)
    }

    /// A [`get_accumulate`](Window::get_accumulate) of one element.
    ///
    /// ```
    /// use transom_runtime::{Assert, Backend, Comm, Op, Result};
    ///
    /// fn draw_tickets<B: Backend>(comm: &Comm<B>) -> Result<()> {
    ///     let counter = comm.allocate::<u64>(1)?;
    ///     let ticket = comm.buffer(1)?;
    ///     counter.lock_all(Assert::NONE)?;
    ///     counter.fetch_and_op(1, &ticket, 0, 0, Op::Sum)?;
    ///     counter.unlock_all()?;
    ///     let mut drawn = comm.allgather(ticket.load(0)?)?;
    ///     drawn.sort();
    ///     assert_eq!(drawn, [0, 1, 2]);
    ///     counter.free()
    /// }
    /// transom_runtime::launch(3, draw_tickets).unwrap();
    /// ```
    #[track_caller]
    #[inline]
    pub fn fetch_and_op<'a>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        result: impl Into<Slice<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
        op: Op,
    ) -> Result<()> {
        let (update, operand, result) = (Update::Op(op), data.into(), Some(result.into()));
        let atomic = Atomic { update, operand, compare: None, result, single: true };
        self.atomic("fetch_and_op", Place::new(target, displacement), atomic)
    }

    /// Starts to replace one element with `data` if it equals `compare`, and fetches it as it was.
    #[track_caller]
    #[inline]
    pub fn compare_and_swap<'a>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        compare: impl Into<Origin<'a, B, T>>,
        result: impl Into<Slice<'a, B, T>>,
        target: impl Into<Rank>,
        displacement: impl Into<Displacement>,
    ) -> Result<()> {
        let (operand, compare, result) = (data.into(), Some(compare.into()), Some(result.into()));
        let atomic = Atomic { update: Update::Compare, operand, compare, result, single: true };
        self.atomic("compare_and_swap", Place::new(target, displacement), atomic)
    }

    #[track_caller]
    #[inline]
    fn atomic(&self, call: &'static str, place: Place, atomic: Atomic<'_, B, T>) -> Result<()> {
        self.comm.call(call, || {
            let Atomic { update, operand, compare, result, single } = atomic;
            let datatype =
                result.map(Slice::datatype).or(operand.datatype()).unwrap_or(self.datatype);
            let operand = (update != Update::Op(Op::NoOp)).then_some(operand);
            check_update(update, datatype, result.is_some())?;
            with_operand("origin", operand, datatype, |operand| {
                with_operand("compare buffer", compare, datatype, |compare| {
                    let result = result.map(|slice| slice.span);
                    let accumulate = Accumulate { datatype, update, operand, compare, result };
                    let len = common_length(accumulate, single)?;
                    self.issue(call, place, len, Action::Accumulate(accumulate))
                })
            })
        })
    }

    #[inline]
    fn issue(&self, call: &'static str, place: Place, len: usize, action: Action) -> Result<()> {
        let target = place.target;
        self.comm.check_rank(target)?;
        self.epochs.check_access(self.comm.backend(), call, target)?;
        if len == 0 {
            return Ok(());
        }
        let start = place.displacement.0 as u128 * self.datatype.size() as u128;
        let (end, size) = (start + len as u128, self.sizes[target.0]);
        if self.flavour != Flavour::Dynamic && end > size as u128 {
            return Err(Error::OutsideWindow { target, start, end, size });
        }
        if end > usize::MAX as u128 {
            return Err(Error::NotAttached { target, start, end });
        }
        self.backend().issue(Operation { target, offset: start as usize, len, action })
    }
}

#[inline]
fn check_update(update: Update, datatype: Datatype, fetches: bool) -> Result<()> {
    match update {
        Update::Compare if datatype.is_float() => Err(Error::UndefinedCompare { datatype }),
        Update::Op(op) if !datatype.defines(op) => Err(Error::UndefinedOp { op, datatype }),
        Update::Op(Op::NoOp) if !fetches => Err(Error::NoOpWithoutResult),
        _ => Ok(()),
    }
}

#[inline]
fn with_operand<B: Backend, T: Element>(
    role: &'static str,
    operand: Option<Origin<'_, B, T>>,
    expected: Datatype,
    body: impl FnOnce(Option<Source>) -> Result<()>,
) -> Result<()> {
    let Some(operand) = operand else { return body(None) };
    match operand.datatype() {
        Some(found) if found != expected => Err(Error::TypeMismatch { role, expected, found }),
        _ => operand.with_source(expected, |source| body(Some(source))),
    }
}

/// The number of bytes that every buffer of `accumulate` must have.
#[inline]
fn common_length(accumulate: Accumulate, single: bool) -> Result<usize> {
    let Accumulate { datatype, operand, compare, result, .. } = accumulate;
    let mut common = single.then_some(datatype.size());
    let result = result.map(Source::Held);
    for (role, buffer) in [("result", result), ("origin", operand), ("compare buffer", compare)] {
        let Some(len) = buffer.map(|buffer| buffer.addresses().len()) else { continue };
        let expected = *common.get_or_insert(len);
        if len != expected {
            let (expected, found) = (expected / datatype.size(), len / datatype.size());
            return Err(Error::LengthMismatch { role, expected, found });
        }
    }
    match (operand.and_then(Source::held), accumulate.result) {
        (Some(operand), Some(result)) if operand.overlaps(result) => Err(Error::OverlappingBuffers),
        _ => Ok(common.unwrap_or(0)),
    }
}
