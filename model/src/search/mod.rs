//! Decides which executions to run, and what they add up to.

mod bounds;
mod cuts;
mod dfs;
mod dpor;
mod enumerate;
mod explorer;
mod groups;
mod levels;
mod loom;
mod merging;
mod order;
mod outlook;
mod parallel;
mod replay;
mod sample;
mod shares;
mod shrink;
mod tally;
#[cfg(test)]
mod tests;
mod thresholds;
mod walk;

pub use levels::explore;
pub use replay::replay;
