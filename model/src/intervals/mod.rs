//! A value for every address, stored as runs of equal values.
//!
//! A strided or scattered pattern makes millions of runs, but of few values. So once there are
//! many, those of each crowded page move out of the tree into a packed form.

mod page;
mod runs;

use page::Page;
use runs::Runs;
use std::collections::BTreeMap;
use std::ops::Range;

/// A page is packed if it has at least so many runs.
const CROWDED: usize = 6;

/// Addresses in no run have the default value. A page has `PAGE` addresses, at most 2^16, and
/// none is packed until there are `MANY` runs.
pub struct Intervals<T, const PAGE: usize = { 1 << 16 }, const MANY: usize = { 1 << 15 }> {
    /// The runs outside the packed pages.
    runs: Runs<T>,
    /// By their first address.
    pages: BTreeMap<usize, Page<T>>,
    /// How many runs were left after the last packing.
    unpacked: usize,
}

impl<T, const PAGE: usize, const MANY: usize> Default for Intervals<T, PAGE, MANY> {
    fn default() -> Self {
        Intervals { runs: Runs::default(), pages: BTreeMap::new(), unpacked: 0 }
    }
}

fn shifted(part: Range<usize>, page: usize) -> Range<usize> {
    page + part.start..page + part.end
}

impl<T: Clone + Default + PartialEq, const PAGE: usize, const MANY: usize>
    Intervals<T, PAGE, MANY>
{
    /// The offsets of `range` in the page at `page`.
    fn within(range: &Range<usize>, page: usize) -> Range<usize> {
        range.start.saturating_sub(page)..PAGE.min(range.end - page)
    }

    /// The first addresses of the pages that `range` reaches into.
    fn reach(range: &Range<usize>) -> Range<usize> {
        if range.is_empty() { 0..0 } else { range.start / PAGE * PAGE..range.end }
    }

    /// If so, there is no run.
    pub fn is_empty(&self) -> bool {
        self.runs.len() == 0 && self.pages.is_empty()
    }

    /// The parts of `range` that lie in a run, last first, with their values.
    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &T)> {
        let mut loose = self.runs.overlapping(range.clone()).peekable();
        let pages = self.pages.range(Self::reach(&range)).rev();
        let mut packed = pages
            .flat_map(move |(&start, page)| {
                let parts = page.parts(Self::within(&range, start)).rev();
                parts.filter_map(move |(part, value)| Some((shifted(part, start), value?)))
            })
            .peekable();
        std::iter::from_fn(move || match packed.peek() {
            Some((part, _)) => {
                loose.next_if(|(run, _)| run.start > part.start).or_else(|| packed.next())
            }
            None => loose.next(),
        })
    }

    /// Calls `change` on each part of `range` that has one value, in order.
    pub fn update(&mut self, range: Range<usize>, mut change: impl FnMut(Range<usize>, &mut T)) {
        let mut at = range.start;
        while let Some((&start, page)) = self.pages.range_mut(Self::reach(&(at..range.end))).next()
        {
            self.runs.update(at..start.max(at), &mut change);
            at = at.max(start);
            while at < range.end.min(start + PAGE) {
                let next = page.parts(Self::within(&(at..range.end), start)).next();
                let (part, value) = next.expect("a range that is not empty has a part");
                let mut value = value.cloned().unwrap_or_default();
                change(shifted(part.clone(), start), &mut value);
                at = start + part.end;
                if let Err(value) = page.set(part.clone(), Some(value)) {
                    self.unpack(start);
                    self.runs.clear(shifted(part.clone(), start));
                    self.runs.insert(shifted(part, start), value);
                    break;
                }
            }
        }
        self.runs.update(at..range.end, change);
        self.pack_if_many();
    }

    /// Joins the runs on either side of `at`, if they are alike. An update does so only at its start.
    pub fn merge_at(&mut self, at: usize) {
        self.runs.merge_at(at);
    }

    /// Gives `range` the default value.
    pub fn clear(&mut self, range: Range<usize>) {
        self.runs.clear(range.clone());
        let mut whole = Vec::new();
        for (&start, page) in self.pages.range_mut(Self::reach(&range)) {
            match Self::within(&range, start) {
                part if part.len() == PAGE => whole.push(start),
                part => _ = page.set(part, None),
            }
        }
        whole.iter().for_each(|start| _ = self.pages.remove(start));
        self.pack_if_many();
    }

    fn unpack(&mut self, start: usize) {
        let Some(page) = self.pages.remove(&start) else { return };
        for (part, value) in page.parts(0..PAGE) {
            value
                .into_iter()
                .for_each(|value| self.runs.insert(shifted(part.clone(), start), value.clone()));
        }
    }

    #[inline]
    fn pack_if_many(&mut self) {
        if self.runs.len() >= MANY + 2 * self.unpacked {
            self.pack();
        }
    }

    #[cold]
    fn pack(&mut self) {
        let pages: Vec<usize> = self.runs.starts().map(|start| start / PAGE * PAGE).collect();
        for crowd in pages.chunk_by(|one, next| one == next).filter(|crowd| crowd.len() >= CROWDED)
        {
            let (start, all) = (crowd[0], crowd[0]..crowd[0].saturating_add(PAGE));
            let runs = self.runs.overlapping(all.clone());
            let runs = runs.map(|(part, value)| (part.start - start..part.end - start, value));
            if let Some(page) = Page::new(PAGE, runs.collect::<Vec<_>>().into_iter().rev()) {
                self.runs.clear(all);
                self.pages.insert(start, page);
            }
        }
        self.unpacked = self.runs.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn behaves_as_an_array() {
        const LEN: usize = 300;
        let (mut random, mut packed) = (fastrand::Rng::with_seed(1), 0);
        for (values, longest) in [(3, LEN), (3, 4), (200, 3), (200, 20)] {
            let (mut runs, mut array) = (Intervals::<u8, 64, 8>::default(), [0u8; LEN]);
            for _ in 0..5000 {
                let start = random.usize(..LEN);
                let (range, add) =
                    (start..LEN.min(start + random.usize(..=longest)), random.u8(..50));
                if random.u8(..8) == 0 {
                    runs.clear(range.clone());
                    array[range].fill(0);
                } else {
                    let mut visited = range.start;
                    runs.update(range.clone(), |part, value| {
                        assert_eq!(std::mem::replace(&mut visited, part.end), part.start);
                        *value = (*value + add) % values;
                    });
                    assert_eq!(visited, range.end);
                    array[range].iter_mut().for_each(|value| *value = (*value + add) % values);
                }
                let (mut seen, mut above) = ([0; LEN], LEN);
                for (part, &value) in runs.overlapping(start..LEN) {
                    assert!(part.end <= std::mem::replace(&mut above, part.start));
                    seen[part].fill(value);
                }
                assert_eq!(seen[start..], array[start..]);
                packed += runs.pages.len();
            }
        }
        assert!(packed > 10_000);
    }

    #[test]
    fn a_sweep_leaves_one_run() {
        let mut runs = Intervals::<u8>::default();
        (0..1000).for_each(|index| runs.update(index * 8..index * 8 + 8, |_, value| *value = 1));
        assert_eq!(runs.runs.len(), 1);
    }

    #[test]
    fn a_stride_is_packed() {
        let mut runs = Intervals::<u8>::default();
        (0..100_000)
            .for_each(|index| runs.update(index * 16..index * 16 + 8, |_, value| *value = 1));
        assert!(runs.runs.len() < 1 << 15 && !runs.pages.is_empty());
        assert_eq!(runs.overlapping(0..usize::MAX).count(), 100_000);
    }
}
