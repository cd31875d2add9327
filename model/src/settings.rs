//! What a check is asked to do.

use crate::{Fault, Finding};
use serde::{Deserialize, Serialize};
use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;
use transom_runtime::{Depths, Transport};

/// What is checked.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// The program, against every library that the standard allows.
    #[default]
    Program,
    /// The program as above, and then transom's own runtime beneath it.
    Runtime,
}

/// How schedules are chosen.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    /// `dpor`, with a part of a long search given to `pct` and to random walks.
    #[default]
    Auto,
    /// Every schedule that differs in effect.
    Dpor,
    /// A sample, by random priorities.
    Pct,
    /// A sample, by a random walk.
    Random,
    /// Weak memory, for at most five threads, at the runtime level.
    Loom,
    /// Every schedule, with no reduction. The oracle for `dpor`, for tiny programs.
    Enumerate,
    /// Every order of threads, by shuttle's depth-first scheduler. A baseline for `dpor`.
    Dfs,
}

/// How the `shm` transport reaches the memory of created and dynamic windows. A real job mixes all
/// of these. With any but the first, the runtime's thresholds shrink, so that a small program
/// reaches each of its methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumIter)]
pub enum Route {
    /// The origin has the kernel copy.
    #[default]
    Kernel,
    /// The origin offers the work to the target, and takes it back if that is slow.
    Relay,
    /// The kernel refuses, so the target's service thread has to do it.
    Service,
    /// The library allocated the memory, and every rank maps it.
    Mapped,
}

/// One of `count` parts of a sample, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part.
    pub index: NonZeroU64,
    /// How many parts.
    pub count: NonZeroU64,
}

/// Says of each distinct finding whether it is suppressed. See also
/// [`Suppressions`](crate::Suppressions).
///
/// The search goes on as if a suppressed finding had not been made, and is `bounded` at best. One
/// that stops a thread, such as a hang or a crash, is never offered: it hides the code after it.
/// With several [`Settings::jobs`], a finding may be offered more than once.
#[derive(Clone)]
pub struct Filter(pub(crate) Arc<dyn Fn(&Finding) -> bool + Send + Sync>);

impl Filter {
    /// Suppresses the findings for which `suppresses` is true.
    pub fn new(suppresses: impl Fn(&Finding) -> bool + Send + Sync + 'static) -> Filter {
        Filter(Arc::new(suppresses))
    }
}

impl std::fmt::Debug for Filter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Filter")
    }
}

/// The options of a check.
#[derive(Clone, Debug)]
pub struct Settings {
    /// What is checked. A fault, and [`Engine::Loom`], imply [`Level::Runtime`].
    pub level: Level,
    /// How schedules are chosen.
    pub engine: Engine,
    /// The transport at the runtime level.
    pub transport: Transport,
    /// The limits of the `ib` transport.
    pub depths: Depths,
    /// The nodes that the ranks are split over, in blocks. With several, the transport is `shm`
    /// within a node and `ib` between nodes, and the level is [`Level::Runtime`].
    pub nodes: std::num::NonZeroU32,
    /// The way to a program's own memory on `shm`. Loom has no room for the target's threads.
    pub route: Route,
    /// The bug to switch on.
    pub fault: Option<Fault>,
    /// How many schedules a sampler tries, over all shards.
    pub runs: u64,
    /// Seeds the samplers.
    pub seed: u64,
    /// This process's part of a sample.
    pub shard: Option<Shard>,
    /// How often loom may switch away from a thread that could go on, in one execution.
    pub preemptions: usize,
    /// Ends the search, as `inconclusive` if it has found nothing.
    pub time_limit: Duration,
    /// Ends the search in the same way after so many executions.
    pub execution_limit: u64,
    /// Ends the search in the same way when one execution takes so many steps.
    pub step_limit: u64,
    /// Collects [`Report::outcomes`](crate::Report::outcomes), and lets the search run to its
    /// end whatever it finds, so that two engines can be compared.
    pub outcomes: bool,
    /// Sets findings aside.
    pub filter: Option<Filter>,
    /// How many threads, or processes for a hosted program, share a long exhaustive search.
    pub jobs: NonZeroUsize,
    /// Hears about ten times a second how far the search has got.
    pub progress: Option<Watcher>,
}

/// How far the search of one level has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The executions so far.
    pub executions: u64,
    /// The decimal logarithm of a rough estimate of them all.
    pub magnitude: f64,
}

/// See [`Settings::progress`].
#[derive(Clone)]
pub struct Watcher(pub std::sync::Arc<dyn Fn(Progress) + Send + Sync>);

impl std::fmt::Debug for Watcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Watcher")
    }
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            level: Level::default(),
            engine: Engine::default(),
            transport: Transport::default(),
            depths: Depths::default(),
            nodes: std::num::NonZeroU32::MIN,
            route: Route::default(),
            fault: None,
            runs: 10_000,
            seed: 0,
            shard: None,
            preemptions: 2,
            time_limit: Duration::from_secs(60),
            execution_limit: u64::MAX,
            step_limit: 5_000_000,
            outcomes: false,
            filter: None,
            jobs: NonZeroUsize::MIN,
            progress: None,
        }
    }
}

impl Settings {
    /// The level that is checked, with what the other options imply.
    pub fn effective_level(&self) -> Level {
        if self.fault.is_some() || self.engine == Engine::Loom || self.nodes.get() > 1 {
            Level::Runtime
        } else {
            self.level
        }
    }
}
