//! Loads and stores, and the elements that places and data stand for.

use super::Frame;
use super::objects::Object;
use crate::operator::Binary;
use crate::program::{Data, Expr, Place, Subscript};
use std::ops::Range;
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Buffer, Error, Number, Origin, Rank, Slice};

/// The most elements that an assignment holds at once, so that it needs no second buffer.
const PIECE: usize = 1 << 16;

/// A [`Place`], evaluated.
pub struct Located<'a, B: Backend> {
    buffer: &'a Buffer<B, Number>,
    range: Range<usize>,
    /// The index of its first element in the allocation. A window over a place shares that
    /// place's allocation, so two buffers can overlap.
    pub position: usize,
}

/// [`Data`], evaluated.
pub enum Elements<'a, B: Backend> {
    One(Number),
    Many(Vec<Number>),
    InPlace(Slice<'a, B, Number>),
}

impl<B: Backend> Elements<'_, B> {
    pub fn len(&self) -> usize {
        match self {
            Elements::One(_) => 1,
            Elements::Many(values) => values.len(),
            Elements::InPlace(slice) => slice.len(),
        }
    }

    pub fn origin(&self) -> Origin<'_, B, Number> {
        match self {
            Elements::One(value) => Origin::Value(*value),
            Elements::Many(values) => Origin::Values(values),
            Elements::InPlace(slice) => Origin::Slice(*slice),
        }
    }
}

impl<B: Backend> Frame<'_, B> {
    /// The start of `elements`, and their end if it is written.
    fn bounds(&self, elements: &Subscript<Expr>) -> (i128, Option<i128>) {
        match elements {
            Subscript::Index(index) => {
                let index = i128::from(self.evaluate(index));
                (index, Some(index + 1))
            }
            Subscript::Range(start, end) => {
                (self.optional(start).unwrap_or(0).into(), self.optional(end).map(i128::from))
            }
        }
    }

    /// The target of an operation, the start of its `elements` there, and their end if it is
    /// written. The runtime checks the upper bound, since it knows the target's size.
    pub(super) fn remote(
        &self,
        elements: &Subscript<Expr>,
        rank: &Expr,
        site: SourceSpan,
    ) -> (Rank, usize, Option<usize>) {
        let ((start, end), target) = (self.bounds(elements), self.rank(rank, site));
        match end {
            _ if start < 0 => self.fail(site, Error::BeforeWindow { target, index: start }),
            Some(end) if end < start => self.fail(site, Error::ReversedRange { start, end }),
            _ => (target, start as usize, end.map(|end| end as usize)),
        }
    }

    pub(super) fn locate(&self, place: &Place, site: SourceSpan) -> Located<'_, B> {
        let (buffer, position) = match (self.object(&place.object, site), &place.owner) {
            (Object::Buffer(buffer), _) => (buffer, 0),
            (window, None) => {
                let open = self.open(window, site);
                (open.local(), open.position)
            }
            (window, Some(owner)) => {
                let (open, owner) = (self.open(window, site), self.rank(owner, site));
                (self.call(site, || open.window.shared(owner)), 0)
            }
        };
        let ((start, end), len) = (self.bounds(&place.elements), buffer.len());
        let end = end.unwrap_or(len as i128);
        if start < 0 || end < start || end > len as i128 {
            self.fail(site, Error::OutsideBuffer { start, end, len });
        }
        let range = start as usize..end as usize;
        Located { buffer, position: position + range.start, range }
    }

    /// The one element that `place` must stand for.
    fn element(&self, place: &Place, site: SourceSpan) -> (&Buffer<B, Number>, usize) {
        let Located { buffer, range, .. } = self.locate(place, site);
        if range.len() != 1 {
            let found = range.len();
            self.fail(site, Error::LengthMismatch { role: "operand", expected: 1, found });
        }
        (buffer, range.start)
    }

    pub(super) fn slice(&self, place: &Place, site: SourceSpan) -> Slice<'_, B, Number> {
        self.whole(&self.locate(place, site), site)
    }

    pub(super) fn whole<'b>(
        &self,
        place: &Located<'b, B>,
        site: SourceSpan,
    ) -> Slice<'b, B, Number> {
        self.call(site, || place.buffer.slice(place.range.clone()))
    }

    /// The elements of `place` from its `offset`th, up to a [`PIECE`] of them.
    fn piece<'b>(
        &self,
        place: &Located<'b, B>,
        offset: usize,
        site: SourceSpan,
    ) -> Slice<'b, B, Number> {
        let start = place.range.start + offset;
        self.call(site, || place.buffer.slice(start..place.range.end.min(start + PIECE)))
    }

    #[inline(never)]
    pub(super) fn len(&self, place: &Place) -> i64 {
        self.slice(place, place.span).len() as i64
    }

    #[inline(never)]
    pub(super) fn load(&self, place: &Place) -> i64 {
        let (buffer, index) = self.element(place, place.span);
        self.call(place.span, || buffer.load(index)).0
    }

    pub(super) fn data(&self, data: &Data, site: SourceSpan) -> Elements<'_, B> {
        match data {
            Data::Value(value) => Elements::One(Number(self.evaluate(value))),
            Data::Values(values) => {
                Elements::Many(values.iter().map(|value| Number(self.evaluate(value))).collect())
            }
            Data::Copied(place) => Elements::Many(self.slice(place, place.span).to_vec()),
            Data::InPlace(place) => Elements::InPlace(self.slice(place, site)),
        }
    }

    /// Stores as many values as `place` has elements, or one value into all of them.
    #[inline(never)]
    pub(super) fn store(&self, place: &Place, data: &Data, site: SourceSpan) {
        if let Data::Copied(source) = data {
            return self.copy(source, place, site);
        }
        let (data, into) = (self.data(data, site), self.locate(place, site));
        let values = match data.origin() {
            Origin::Value(value) if into.range.len() == 1 => &[value],
            Origin::Value(value) => return self.fill(&into, value, site),
            Origin::Values(values) => values,
            Origin::Slice(_) => unreachable!("the resolver refuses `&` in an assignment"),
        };
        let into = self.whole(&into, site);
        self.call(site, || into.write(values));
    }

    fn fill(&self, into: &Located<'_, B>, value: Number, site: SourceSpan) {
        let values = vec![value; into.range.len().min(PIECE)];
        for offset in (0..into.range.len()).step_by(PIECE) {
            let piece = self.piece(into, offset, site);
            self.call(site, || piece.write(&values[..piece.len()]));
        }
    }

    /// As `memmove` does, copies in the direction that reads each element before overwriting it.
    fn copy(&self, source: &Place, place: &Place, site: SourceSpan) {
        let (from, into) = (self.locate(source, source.span), self.locate(place, site));
        let (expected, found) = (into.range.len(), from.range.len());
        if found != expected {
            self.fail(site, Error::LengthMismatch { role: "source", expected, found });
        }
        let copy_piece = |offset| {
            let values = self.piece(&from, offset, source.span).to_vec();
            let piece = self.piece(&into, offset, site);
            self.call(site, || piece.write(&values));
        };
        let offsets = (0..expected).step_by(PIECE);
        if into.position > from.position {
            offsets.rev().for_each(copy_piece);
        } else {
            offsets.for_each(copy_piece);
        }
    }

    #[inline(never)]
    pub(super) fn update(&self, place: &Place, operator: Binary, value: &Expr, site: SourceSpan) {
        let value = self.evaluate(value);
        let (buffer, index) = self.element(place, site);
        let Number(old) = self.call(site, || buffer.load(index));
        let new = self.arithmetic(operator.apply(old, value), site);
        self.call(site, || buffer.store(index, Number(new)));
    }
}
