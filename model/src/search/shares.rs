//! How `auto` shares its time between the exhaustive search and the two samplers.

use std::time::{Duration, Instant};

/// Nothing is sampled for so long.
const HEAD_START: Duration = Duration::from_secs(1);

/// The part of the time that the samplers have together.
const USUAL_SHARE: f64 = 0.1;
const HOPELESS_SHARE: f64 = 0.5;

/// A search is hopeless if it looks so many times too large for its time limit.
const HOPELESS: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Sample {
    Pct,
    Walk,
}

pub struct Shares {
    time_limit: Duration,
    began: Instant,
    execution_began: Instant,
    /// The seconds that each sampler is owed.
    credit: [f64; 2],
}

impl Shares {
    pub fn new(time_limit: Duration) -> Shares {
        let began = Instant::now();
        Shares { time_limit, began, execution_began: began, credit: [0.0; 2] }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// The sampler whose turn it is. It has to afford an execution first, so that a search of a
    /// few long ones is not held up.
    pub fn next(&self, executions: u64) -> Option<Sample> {
        let [pct, walk] = self.credit;
        let cost = self.elapsed().as_secs_f64() / executions as f64;
        (pct.max(walk) > cost).then_some(if walk > pct { Sample::Walk } else { Sample::Pct })
    }

    pub fn begin(&mut self) {
        self.execution_began = Instant::now();
    }

    /// The last of `executions` has ended. The whole search looks like 10^`magnitude` of them.
    pub fn end(&mut self, sample: Option<Sample>, executions: u64, magnitude: f64) {
        let (spent, so_far) = (self.execution_began.elapsed(), self.elapsed());
        let within_reach = executions as f64 * self.time_limit.div_duration_f64(so_far);
        let is_hopeless = magnitude > (within_reach * HOPELESS).log10();
        let share = if is_hopeless { HOPELESS_SHARE } else { USUAL_SHARE };
        let due = spent.min(so_far.saturating_sub(HEAD_START)).as_secs_f64() * share / 2.0;
        self.credit.iter_mut().for_each(|credit| *credit += due);
        if let Some(sample) = sample {
            self.credit[sample as usize] -= spent.as_secs_f64();
        }
    }
}
