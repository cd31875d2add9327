//! Loads and stores, and the elements that places and data stand for.

use super::Frame;
use super::objects::Object;
use crate::operator::Binary;
use crate::program::{Data, Expr, Place, Subscript};
use std::ops::Range;
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Buffer, Error, Number, Origin, Rank, Slice};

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

    fn locate(&self, place: &Place, site: SourceSpan) -> (&Buffer<B, Number>, Range<usize>) {
        let buffer = match (self.object(&place.object, site), &place.owner) {
            (Object::Buffer(buffer), _) => buffer,
            (window, None) => self.open(window, site).local(),
            (window, Some(owner)) => {
                let (open, owner) = (self.open(window, site), self.rank(owner, site));
                self.call(site, || open.window.shared(owner))
            }
        };
        let ((start, end), len) = (self.bounds(&place.elements), buffer.len());
        let end = end.unwrap_or(len as i128);
        // The runtime checks the upper bound.
        if start < 0 || end < start {
            self.fail(site, Error::OutsideBuffer { start, end, len });
        }
        (buffer, start as usize..end as usize)
    }

    /// The one element that `place` must stand for.
    fn element(&self, place: &Place, site: SourceSpan) -> (&Buffer<B, Number>, usize) {
        let (buffer, range) = self.locate(place, site);
        if range.len() != 1 {
            let found = self.call(site, || buffer.slice(range)).len();
            self.fail(site, Error::LengthMismatch { role: "operand", expected: 1, found });
        }
        (buffer, range.start)
    }

    pub(super) fn slice(&self, place: &Place, site: SourceSpan) -> Slice<'_, B, Number> {
        let (buffer, range) = self.locate(place, site);
        self.call(site, || buffer.slice(range))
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
        let (data, into) = (self.data(data, site), self.slice(place, site));
        self.call(site, || match data.origin() {
            Origin::Value(value) if into.len() == 1 => into.write(&[value]),
            Origin::Value(value) => into.write(&vec![value; into.len()]),
            Origin::Values(values) => into.write(values),
            Origin::Slice(_) => unreachable!("the resolver refuses `&` in an assignment"),
        });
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
