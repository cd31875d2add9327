//! Puts, gets and accumulates. The origin's, the result's and the target's runs are walked
//! together, and each stretch that is contiguous in all of them is one piece for the runtime.
//! The commonest calls take a [shorter way](super::short_transfers).

use super::operations::predefined_op;
use super::requests::{Pending, Request, State};
use crate::prelude::*;
use crate::status::Status;
use crate::types::buffer::{check_apart, check_distinct};
use crate::types::predefined::{self, Family, Named};
use crate::types::signature::{Unit, check_fits};
use std::slice::from_ref;
use transom_runtime::backend::{Accumulate, Action, Update};
use transom_runtime::memory::{Source, Span};
use transom_runtime::{Datatype, Op, Piece, out_of_line};

/// Where an operation goes, and where its request is stored if it has one.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub rank: i32,
    pub displacement: i64,
    pub window: WinHandle,
    pub request: Option<Variable<RequestHandle>>,
}

/// The three arguments that describe a buffer of the program, and the two that describe the target.
pub(super) type Local<C> = (Address, C, DatatypeHandle);
pub(super) type Remote<C> = (C, DatatypeHandle);

/// The predefined type of which all of an accumulate's buffers are made, unless they are empty.
#[inline]
fn common_unit(buffers: [Option<&Buffer>; 3]) -> Result<Option<&'static Named>> {
    let used = buffers.into_iter().flatten().filter(|buffer| !buffer.is_empty());
    match used.fold(Unit::Nothing, |unit, buffer| unit.join(buffer.shape().unit)) {
        Unit::Nothing => Ok(None),
        Unit::One(handle) => Ok(Some(predefined::named(handle))),
        Unit::Mixed => {
            let why = "the datatypes of an accumulate must all be made of one predefined type";
            Err(Failure::breaking("type-mismatch", MPI_ERR_TYPE, why.to_owned()))
        }
    }
}

#[inline]
pub(super) fn accumulation<'a>(
    datatype: Datatype,
    op: Op,
    operand: Option<Span<'a>>,
    result: Option<Span<'a>>,
) -> Action<'a> {
    // Where the origin is shorter than the target, the rest is only fetched.
    let update = Update::Op(if operand.is_some() { op } else { Op::NoOp });
    let operand = operand.map(Source::Held);
    Action::Accumulate(Accumulate { datatype, update, operand, compare: None, result })
}

impl<H: Host> Call<H> {
    #[inline]
    fn local<C: Integer>(&self, (address, count, datatype): Local<C>) -> Result<Buffer> {
        Buffer::new(address, self.peek_datatype(datatype)?, count.count()?)
    }

    #[inline]
    fn remote<C: Integer>(&self, (count, datatype): Remote<C>) -> Result<Buffer> {
        Buffer::relative(self.peek_datatype(datatype)?, count.count()?)
    }

    /// `lend` is called only if the operation goes to a process.
    #[inline]
    fn issue<'a>(
        &self,
        route: Route,
        lend: impl FnOnce(),
        pieces: impl Iterator<Item = Piece<'a>> + Clone,
    ) -> Result {
        let (window, displacement) = (self.window(route.window)?, route.displacement as isize);
        let target = window.target(route.rank)?.inspect(|_| lend());
        let Some(new) = route.request else {
            let Some(target) = target else { return Ok(()) };
            return Ok(window.raw.issue(self.name, target, displacement, pieces)?);
        };
        let state = match target {
            None => State::Done(Status::EMPTY),
            Some(target) => {
                let request = window.raw.start_request(self.name, target, displacement, pieces)?;
                Pending::state(request, None)
            }
        };
        self.new_request(Request::new(route.window.0, state, None), new)
    }

    /// Issues an `action` for each stretch of the target that the origin or the result reaches.
    /// Elements of a `pair` type are taken one by one, since they have padding.
    #[inline]
    fn walk(
        &self,
        route: Route,
        target: &Buffer,
        locals: [Option<&Buffer>; 2],
        pair: Option<&Named>,
        action: impl Fn([Option<Span<'static>>; 2]) -> Option<Action<'static>> + Copy,
    ) -> Result {
        let memory = &self.library.job()?.memory;
        let lend = || {
            locals[0].inspect(|origin| origin.lend::<H>(false));
            locals[1].inspect(|result| result.lend::<H>(true));
        };
        let len = target.len();
        let whole = |buffer: &Buffer| buffer.dense().filter(|_| buffer.len() == len);
        if let Some(offset) = target.dense()
            && let starts = locals.map(|buffer| buffer.map(whole))
            && !starts.contains(&Some(None))
        {
            let spans = starts.map(|start| Some(memory.span(start?? as usize, len)));
            let piece = action(spans).map(|action| Piece { offset: offset as isize, action });
            return self.issue(route, lend, piece.into_iter());
        }
        let pair = pair.and_then(|pair| predefined::find(pair.handle)).map(|pair| &pair.shape);
        let (mut target, mut locals) = (target.runs(), locals.map(|local| Some(local?.runs())));
        let pieces = std::iter::from_fn(move || {
            let (at, runs) = (target.peek()?, locals.each_mut().map(|runs| runs.as_mut()?.peek()));
            let shortest = runs.iter().flatten().fold(at.len, |len, run| len.min(run.len));
            let (data, len) = pair.map_or((shortest, shortest), |p| (p.size, p.data.end as usize));
            locals.iter_mut().flatten().chain([&mut target]).for_each(|runs| runs.advance(data));
            let action = action(runs.map(|run| Some(memory.span(run?.offset as usize, len))))?;
            Some(Piece { offset: at.offset as isize, action })
        });
        self.issue(route, lend, pieces)
    }

    #[inline(never)]
    fn write<C: Integer>(&self, origin: Local<C>, target: Remote<C>, route: Route) -> Result {
        let (origin, target) = (self.local(origin)?, self.remote(target)?);
        check_fits(("origin", &origin), ("target", &target))?;
        if let Some(done) = self.strided(route, &origin, &target, false) {
            return done;
        }
        let put = |[from, _]: [Option<_>; 2]| Some(Action::Put(Source::Held(from?)));
        self.walk(route, &target, [Some(&origin), None], None, put)
    }

    #[inline(never)]
    fn read<C: Integer>(&self, origin: Local<C>, target: Remote<C>, route: Route) -> Result {
        let (origin, target) = (self.local(origin)?, self.remote(target)?);
        check_fits(("target", &target), ("origin", &origin))?;
        if let Some(done) = self.strided(route, &origin, &target, true) {
            return done;
        }
        self.walk(route, &target, [None, Some(&origin)], None, |[_, into]| into.map(Action::Get))
    }

    #[inline(never)]
    fn update<C: Integer>(
        &self,
        origin: Local<C>,
        result: Option<Local<C>>,
        target: Remote<C>,
        op: OpHandle,
        route: Route,
    ) -> Result {
        let Some(op) = predefined_op(op) else {
            self.library.operations.get(op)?;
            fail!(MPI_ERR_OP, "an accumulate needs a predefined operation")
        };
        if op == Op::NoOp && result.is_none() {
            return Err(transom_runtime::Error::NoOpWithoutResult.into());
        }
        let origin = (op != Op::NoOp).then(|| self.local(origin)).transpose()?;
        let result = result.map(|result| self.local(result)).transpose()?;
        let (origin, result, target) = (origin.as_ref(), result.as_ref(), &self.remote(target)?);
        let unit = common_unit([origin, result, Some(target)])?;
        unit.map_or(Ok(()), |unit| unit.check_op(op))?;
        origin.map_or(Ok(()), |origin| check_fits(("origin", origin), ("target", target)))?;
        result.map_or(Ok(()), |result| check_fits(("target", target), ("result", result)))?;
        if let (Some(origin), Some(result)) = (origin, result) {
            check_apart(from_ref(origin), from_ref(result))?;
        }
        check_distinct::<H>(from_ref(target))?;
        let pair = unit.filter(|unit| unit.family == Family::Pair);
        self.walk(route, target, [origin, result], pair, |[operand, result]| {
            operand.or(result)?;
            Some(accumulation(unit?.element, op, operand, result))
        })
    }

    #[inline]
    fn single(&self, datatype: DatatypeHandle) -> Result<&'static Named> {
        match self.peek_datatype(datatype)?.named() {
            Some(_) => Ok(predefined::named(datatype)),
            None => fail!(MPI_ERR_TYPE, "`{}` needs a predefined datatype", self.name),
        }
    }

    #[inline(always)]
    pub fn fetch_and_op(
        &self,
        origin: Address,
        result: Address,
        datatype: DatatypeHandle,
        rank: i32,
        displacement: i64,
        op: OpHandle,
        window: WinHandle,
    ) -> Result {
        let route = Route { rank, displacement, window, request: None };
        let (origin, result) = ((origin, 1, datatype), Some((result, 1, datatype)));
        self.short_update(origin, result, (1, datatype), op, route).unwrap_or_else(|| {
            out_of_line(move || {
                self.single(datatype)?;
                self.update(origin, result, (1, datatype), op, route)
            })
        })
    }

    #[inline(always)]
    pub fn compare_and_swap(
        &self,
        origin: Address,
        compare: Address,
        result: Address,
        datatype: DatatypeHandle,
        rank: i32,
        displacement: i64,
        window: WinHandle,
    ) -> Result {
        let (buffers, route) =
            ([origin, compare, result], Route { rank, displacement, window, request: None });
        self.short_compare(buffers, datatype, route)
            .unwrap_or_else(|| out_of_line(move || self.compare(buffers, datatype, route)))
    }

    fn compare(
        &self,
        [origin, compare, result]: [Address; 3],
        datatype: DatatypeHandle,
        route: Route,
    ) -> Result {
        let named = self.single(datatype)?;
        if !named.family.compares() {
            fail!(MPI_ERR_TYPE, "compare-and-swap is not defined for {}", named.name);
        }
        let (memory, len) = (&self.library.job()?.memory, named.element.size());
        let span = |address| self.local((address, 1, datatype)).map(|_| memory.span(address, len));
        let action = Action::Accumulate(Accumulate {
            datatype: named.element,
            update: Update::Compare,
            operand: Some(Source::Held(span(origin)?)),
            compare: Some(Source::Held(span(compare)?)),
            result: Some(span(result)?),
        });
        let lend = || {
            for (address, writes) in [(origin, false), (compare, false), (result, true)] {
                H::lend(address, len, writes);
            }
        };
        self.issue(route, lend, Some(Piece { offset: 0, action }).into_iter())
    }
}

/// The calls with and without a request, whose arguments differ only in that.
macro_rules! transfers {
    ($put:ident $get:ident $accumulate:ident $get_accumulate:ident, $($request:ident)?) => {
        impl<H: Host> Call<H> {
            transfers!(@one $put write short_write [] [] [$($request)?]);
            transfers!(@one $get read short_read [] [] [$($request)?]);
            transfers!(@one $accumulate update short_update [None;] [op] [$($request)?]);
            transfers!(@one $get_accumulate update short_update [Some; into m u] [op] [$($request)?]);
        }
    };
    (@one $name:ident $method:ident $short:ident [$($result:ident; $($into:ident $m:ident $u:ident)?)?]
        [$($op:ident)?] [$($request:ident)?]) => {
        #[inline(always)]
        pub fn $name<C: Integer>(
            &self,
            address: Address,
            count: C,
            datatype: DatatypeHandle,
            $($($into: Address, $m: C, $u: DatatypeHandle,)?)?
            rank: i32,
            displacement: i64,
            target_count: C,
            target_type: DatatypeHandle,
            $($op: OpHandle,)?
            window: WinHandle,
            $($request: Variable<RequestHandle>,)?
        ) -> Result {
            let route = Route { rank, displacement, window, request: None$(.or(Some($request)))? };
            let (origin, target) = ((address, count, datatype), (target_count, target_type));
            match self.$short(origin, $($result$((($into, $m, $u)))?,)? target, $($op,)? route) {
                Some(done) => done,
                None => out_of_line(move || {
                    self.$method(origin, $($result$((($into, $m, $u)))?,)? target, $($op,)? route)
                }),
            }
        }
    };
}

transfers!(put get accumulate get_accumulate,);
transfers!(rput rget raccumulate rget_accumulate, request);
