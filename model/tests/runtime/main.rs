//! The real protocols under the checker, on every kind of machine.

mod collectives;
mod contention;
mod costs;
mod failures;
mod faults;
mod futex;
mod messages;
mod operations;
mod scenarios;
mod windows;

use std::num::NonZeroU32;
use std::time::Duration;
use transom_model::{
    Engine, Fault, Finding, Level, Model, Program, Route, Settings, Verdict, explore,
};
use transom_runtime::memory::Memory;
use transom_runtime::{Assert, Backend, Depths, Result, Transport};

type Comm = transom_runtime::Comm<Model>;

const NONE: Assert = Assert::NONE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Machine {
    Kernel,
    Relay,
    Service,
    Mapped,
    /// `shm`, whose collectives have fallen back to messages.
    Fallback,
    Ib,
    /// `ib` with room for two requests to a peer, and three in all.
    Shallow,
    /// Two nodes.
    Mixed,
    /// The same, where neighbours gather their operations.
    MixedRelay,
}

impl Machine {
    fn settings(self, engine: Engine) -> Settings {
        use Machine::*;
        let count = |count| NonZeroU32::new(count).unwrap();
        let shallow = Depths { per_peer: count(2), total: Some(count(3)) };
        Settings {
            level: Level::Runtime,
            engine,
            transport: if matches!(self, Ib | Shallow) { Transport::Ib } else { Transport::Shm },
            depths: if self == Shallow { shallow } else { Depths::default() },
            nodes: count(if self.has_nodes() { 2 } else { 1 }),
            route: match self {
                Relay | MixedRelay => Route::Relay,
                Service => Route::Service,
                Mapped => Route::Mapped,
                _ => Route::Kernel,
            },
            fault: (self == Fallback).then_some(Fault::FailedAttach),
            time_limit: Duration::from_secs(3600),
            ..Settings::default()
        }
    }

    fn has_nodes(self) -> bool {
        matches!(self, Machine::Mixed | Machine::MixedRelay)
    }

    /// A valid program ends well on `runs` random schedules.
    fn sample(self, ranks: usize, runs: u64, body: impl Body) {
        self.sample_by(Engine::Random, ranks, runs, body);
    }

    fn sample_by(self, engine: Engine, ranks: usize, runs: u64, body: impl Body) {
        let settings = Settings { runs, ..self.settings(engine) };
        let report = explore(&Program::new(ranks, body), &settings);
        assert_eq!(report.verdict, Verdict::Bounded, "{report}");
    }

    /// It does on every schedule.
    fn verify(self, ranks: usize, body: impl Body) {
        explore(&Program::new(ranks, body), &self.settings(Engine::Dpor)).assert_verified();
    }

    /// What a program meets on the real protocols, whatever the standard makes of it.
    fn findings(self, ranks: usize, runs: u64, body: impl Body) -> Vec<Finding> {
        let settings = Settings { runs, outcomes: true, ..self.settings(Engine::Random) };
        let report = explore(&Program::new(ranks, body), &settings);
        assert!(matches!(report.verdict, Verdict::Bounded | Verdict::Failed), "{report}");
        assert_eq!(report.level, Level::Runtime);
        assert!(report.reasons.iter().all(|reason| reason.contains("sampled")), "{report}");
        let findings = report.findings.into_iter();
        findings.filter(|found| found.schedule.level() == Level::Runtime).collect()
    }

    /// A program that relies on more than the standard promises ends well on the real protocols.
    fn rely(self, ranks: usize, runs: u64, body: impl Body) {
        let found = self.findings(ranks, runs, body);
        assert!(found.is_empty(), "{:?}", found[0].diagnostic);
    }
}

trait Body: Fn(&Comm) -> Result<()> + Send + Sync + 'static {}
impl<F: Fn(&Comm) -> Result<()> + Send + Sync + 'static> Body for F {}

/// Makes a test of the function `$check` for each of the machines.
macro_rules! on {
    ($check:ident: windows) => {
        crate::on!($check: Kernel Relay Service Mapped Ib Shallow Mixed MixedRelay);
    };
    ($check:ident: messages) => {
        crate::on!($check: Kernel Fallback Ib Shallow Mixed);
    };
    ($check:ident: $($machine:ident)+) => {
        #[allow(non_snake_case)]
        mod $check {
            $(#[test]
            fn $machine() {
                super::$check(crate::Machine::$machine);
            })+
        }
    };
}
use on;

/// Bytes that differ with their place and `seed`. As floating-point numbers they are finite.
fn text(len: usize, seed: usize) -> Vec<u8> {
    (0..len).map(|at| ((at + 7 * seed) % 61) as u8 + 1).collect()
}

fn memory(comm: &Comm, contents: &[u8]) -> Result<Memory> {
    comm.backend().allocate(contents.len()).inspect(|memory| comm.write(contents, memory.all()))
}

fn contents(comm: &Comm, memory: &Memory) -> Vec<u8> {
    let mut bytes = vec![0; memory.all().len()];
    comm.read(memory.all(), &mut bytes);
    bytes
}
