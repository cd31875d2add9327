//! A random walk among the steps that can race, with every other step taken as soon as it can be.
//!
//! A depth-first search changes the start of a schedule last, and PCT seldom switches there more
//! than once. Here each order of the first few contended steps is about as likely as any other,
//! however long the execution is. The walk also measures the search as Knuth does a tree: by the
//! product of the numbers of rivals on its way.

use crate::kernel::{Choice, Kernel, Kind};

/// A thread that spins without racing holds the others up for at most so many steps.
const PATIENCE: u32 = 1000;

pub struct Walk {
    random: fastrand::Rng,
    /// Whether this execution goes past the calls that may block.
    overtakes: bool,
    eager_steps: u32,
    walks: u32,
    /// The sum over all walks of the decimal logarithm of that product.
    magnitudes: f64,
}

impl Walk {
    pub fn new(seed: u64) -> Walk {
        let random = fastrand::Rng::with_seed(seed);
        Walk { random, overtakes: false, eager_steps: 0, walks: 0, magnitudes: 0.0 }
    }

    pub fn begin(&mut self) {
        (self.overtakes, self.eager_steps) = (self.random.bool(), 0);
        self.walks += 1;
    }

    /// The decimal logarithm of the estimated count of orders.
    pub fn magnitude(&self) -> f64 {
        self.magnitudes / f64::from(self.walks.max(1))
    }

    pub fn choose(&mut self, kernel: &Kernel, usual: Choice) -> Choice {
        let mut choices: Vec<_> = kernel.certain().collect();
        if choices.is_empty() {
            return usual;
        }
        choices.extend(kernel.overtaking().filter(|_| self.overtakes));
        let kind = |choice: &Choice| kernel.kind(choice.actor);
        let eager = choices.iter().find(|choice| !kind(choice).is_some_and(Kind::can_race));
        if let Some(&choice) = eager.filter(|_| self.eager_steps < PATIENCE) {
            self.eager_steps += 1;
            return choice;
        }
        self.eager_steps = 0;
        let chosen = choices[self.random.usize(..choices.len())];
        let is_rival = |other: &&Choice| {
            let kinds = kind(&chosen).zip(kind(other));
            other.actor == chosen.actor || kinds.is_some_and(|(one, two)| one.conflicts(false, two))
        };
        self.magnitudes += (choices.iter().filter(is_rival).count() as f64).log10();
        chosen
    }
}
