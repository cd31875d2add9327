//! Names many threads in few words.

use crate::Place;
use std::collections::{BTreeMap, BTreeSet};

/// Names the thread of each place, as in "rank 0 threads 2-5, 7; ranks 1-3 thread 0".
pub fn name_threads<'a>(places: impl Iterator<Item = &'a Place>) -> String {
    let mut threads_by_rank = BTreeMap::<_, BTreeSet<_>>::new();
    for place in places {
        threads_by_rank.entry(place.rank.0).or_default().insert(place.thread);
    }
    let ranks: Vec<_> = threads_by_rank.into_iter().collect();
    let alike = ranks.chunk_by(|one, next| one.1 == next.1).map(|alike| {
        let ranks = numbers("rank", alike.iter().map(|(rank, _)| *rank).collect());
        format!("{ranks} {}", numbers("thread", alike[0].1.iter().copied().collect()))
    });
    alike.collect::<Vec<_>>().join("; ")
}

fn numbers(noun: &str, ascending: Vec<usize>) -> String {
    let runs = ascending.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let plural = if ascending.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", runs.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Site;
    use transom_runtime::Rank;

    #[test]
    fn runs_of_ranks_and_threads_are_joined() {
        let places =
            [(3, 0), (0, 7), (0, 3), (0, 2), (1, 0), (2, 0), (9, 0)].map(|(rank, thread)| Place {
                site: Site::Span(Default::default()),
                rank: Rank(rank),
                thread,
            });
        assert_eq!(name_threads(places.iter()), "rank 0 threads 2-3, 7; ranks 1-3, 9 thread 0");
    }
}
