//! How large a search that has not finished is likely to be, and what makes it so.

use crate::Site;
use crate::report::Files;
use rustc_hash::FxHashMap;

/// A report names so many lines.
const NAMED: usize = 3;

/// One step of the current execution at which the search branches.
pub struct Fork<'a> {
    /// How many of its branches are finished, and how many it has so far.
    pub done: usize,
    pub width: usize,
    pub site: Option<&'a Site>,
}

#[derive(Default)]
pub struct Outlook {
    /// Decimal logarithms of the count of executions, by the search's own estimate and by that of
    /// the random walks. The first knows only the races that have been met so far.
    surveyed: f64,
    pub walked: f64,
    /// The most branching first.
    lines: Vec<Site>,
}

impl Outlook {
    /// Takes the branches of each fork to be equally large, as Knuth's estimate of a tree does.
    pub fn survey<'a>(&mut self, executions: u64, forks: impl Iterator<Item = Fork<'a>>) {
        let mut counts = FxHashMap::<&Site, usize>::default();
        // The share of the tree that is finished is `share` / 10^`lead`.
        let (mut lead, mut share, mut scale) = (0.0, 0.0, 1.0);
        for Fork { done, width, site } in forks {
            if share == 0.0 && done == 0 {
                lead += (width as f64).log10();
            } else {
                scale /= width as f64;
                share += done as f64 * scale;
            }
            site.into_iter().for_each(|site| *counts.entry(site).or_default() += 1);
        }
        let mut lines: Vec<_> = counts.into_iter().collect();
        lines.sort_by_key(|&(site, count)| (std::cmp::Reverse(count), site));
        self.surveyed = (executions as f64 / (share + scale).min(1.0)).log10() + lead;
        self.lines = lines.into_iter().map(|(site, _)| site.clone()).collect();
    }

    pub fn magnitude(&self) -> f64 {
        self.surveyed.max(self.walked)
    }

    /// The sentences for the report on a search of `ranks` that has met a limit.
    pub fn advice(&self, ranks: usize, files: &mut Files) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for line in self.lines.iter().map(|site| files.locate(site).to_string()) {
            if lines.len() < NAMED && !lines.contains(&line) {
                lines.push(line);
            }
        }
        if lines.is_empty() {
            return Vec::new();
        }
        let fewer = match ranks {
            0..3 => "fewer threads".to_owned(),
            _ => format!("`-n {}`", ranks.div_ceil(2)),
        };
        vec![
            format!("the whole search may take about 10^{:.0} executions", self.magnitude().ceil()),
            format!("it branches most at {}", lines.join(", ")),
            format!("try fewer rounds of those lines, or {fewer}"),
        ]
    }
}
