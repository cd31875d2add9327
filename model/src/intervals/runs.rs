//! Runs of equal values in a tree.

use std::collections::BTreeMap;
use std::ops::Range;

/// Addresses in no run have the default value.
pub struct Runs<T> {
    /// The end and the value of each run, by its start.
    runs: BTreeMap<usize, (usize, T)>,
}

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Runs { runs: BTreeMap::new() }
    }
}

impl<T: Clone + Default + PartialEq> Runs<T> {
    pub fn len(&self) -> usize {
        self.runs.len()
    }

    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.runs.keys().copied()
    }

    /// Adds a run where there is none.
    pub fn insert(&mut self, range: Range<usize>, value: T) {
        self.runs.insert(range.start, (range.end, value));
    }

    /// The parts of `range` that lie in a run, last first, with their values.
    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &T)> {
        let before_end = self.runs.range(..range.end).rev();
        before_end
            .map(move |(&start, (end, value))| (start.max(range.start)..range.end.min(*end), value))
            .take_while(|(part, _)| !part.is_empty())
    }

    /// Calls `change` on each part of `range` that has one value, in order.
    pub fn update(&mut self, range: Range<usize>, mut change: impl FnMut(Range<usize>, &mut T)) {
        if range.is_empty() {
            return;
        }
        // The common cases take one search: the same range again, and one that is new.
        let mut latest = self.runs.range_mut(..range.end).rev();
        match latest.next() {
            Some((&start, (end, value))) if (start..*end) == range => {
                change(range, value);
                if let Some((_, before)) = latest.next()
                    && (before.0, &before.1) == (start, value)
                {
                    before.0 = *end;
                    self.runs.remove(&start);
                }
                return;
            }
            Some((_, (end, _))) if *end > range.start => {}
            before => {
                let mut value = T::default();
                change(range.clone(), &mut value);
                match before.filter(|(_, before)| (before.0, &before.1) == (range.start, &value)) {
                    Some((_, before)) => before.0 = range.end,
                    None => self.insert(range, value),
                }
                return;
            }
        }
        self.split_at(range.start);
        self.split_at(range.end);
        let mut at = range.start;
        while at < range.end {
            let next = self.runs.range(at..range.end).next().map_or(range.end, |(&start, _)| start);
            let (end, value) = self.runs.entry(at).or_insert_with(|| (next, T::default()));
            let part = at..*end;
            change(part.clone(), value);
            self.merge_at(at);
            at = part.end;
        }
    }

    /// Gives `range` the default value.
    pub fn clear(&mut self, range: Range<usize>) {
        while let Some((&start, (end, value))) = self.runs.range_mut(..range.end).next_back()
            && range.start.max(start) < range.end.min(*end)
        {
            let tail = (*end > range.end).then(|| (*end, value.clone()));
            if start < range.start {
                *end = range.start;
            } else {
                self.runs.remove(&start);
            }
            self.runs.extend(tail.map(|tail| (range.end, tail)));
            if start <= range.start {
                break;
            }
        }
    }

    fn split_at(&mut self, at: usize) {
        if let Some((_, (end, value))) = self.runs.range_mut(..at).next_back()
            && *end > at
        {
            let tail = (std::mem::replace(end, at), value.clone());
            self.runs.insert(at, tail);
        }
    }

    /// Joins the run that starts at `at` to the one before, if they are alike.
    pub fn merge_at(&mut self, at: usize) {
        let mut latest = self.runs.range_mut(..=at).rev().map(|(_, run)| run);
        if let (Some(run), Some(before)) = (latest.next(), latest.next())
            && before.0 == at
            && before.1 == run.1
        {
            before.0 = run.0;
            self.runs.remove(&at);
        }
    }
}
