//! Checks the assumption that signals commute.
//!
//! A wait is ordered after the first signals that add up to its count. That is the whole truth
//! only if no later signal could have taken the place of one of those.

use super::order::Order;
use crate::kernel::trace::Prefix;
use crate::kernel::{Kind, Op};

/// The places at which some wait divides the signals of a counter that several actors signal: the
/// counter and the number of signals before the divide, sorted.
pub fn divides(prefix: Prefix<'_>) -> Vec<(usize, usize)> {
    let mixed: Vec<bool> = (0..prefix.trace.counters.len())
        .map(|counter| {
            let signals = prefix.signals(counter);
            signals
                .windows(2)
                .any(|pair| prefix.actor(pair[0].event) != prefix.actor(pair[1].event))
        })
        .collect();
    let mut divides = Vec::new();
    let ops = prefix.events.iter().map(|event| &event.op);
    for Op { after, kind } in ops.chain(prefix.announced.iter().map(|(_, op)| op)) {
        let alternatives =
            if let Kind::Select(alternatives) = kind { &alternatives[..] } else { &[] };
        for &reached in after.iter().chain(alternatives.iter().flatten()) {
            let counter = reached.counter.0 as usize;
            if mixed[counter]
                && let Some(position) = prefix.reaching(reached)
                && position + 1 < prefix.signals(counter).len()
            {
                divides.push((counter, position + 1));
            }
        }
    }
    divides.sort_unstable();
    divides.dedup();
    divides
}

/// The names of the counters whose signals could cross one of the `divides`.
pub fn crossed(prefix: Prefix<'_>, order: &Order, divides: &[(usize, usize)]) -> Vec<u64> {
    let crossed = divides.chunk_by(|a, b| a.0 == b.0).filter(|divides| {
        let counter = divides[0].0;
        let mut edges = vec![0];
        edges.extend(divides.iter().map(|&(_, before)| before));
        edges.push(prefix.signals(counter).len());
        !edges.windows(3).all(|edge| order.separates(prefix, counter, edge[0]..edge[1], edge[2]))
    });
    crossed.map(|divides| prefix.trace.counters[divides[0].0].name).collect()
}
