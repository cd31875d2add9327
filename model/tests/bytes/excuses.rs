//! A hosted program goes on after a finding about its epochs.

use std::panic::Location;
use transom_model::hosted::{self, Host, Variable};
use transom_model::{Model, Program, Settings, Site, explore};
use transom_runtime::memory::Memory;
use transom_runtime::{Assert, Comm, Rank, RawWindow, Result, ThreadLevel, run_rank};

type Body = fn(&Comm<Model>, &RawWindow<Model>) -> Result<()>;

/// Runs a Rust function as if it were compiled C.
struct Plain(Body);

impl Host for Plain {
    fn fingerprint(&self) -> u64 {
        0
    }

    fn assumptions(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn reset(&self, _: Option<std::time::Instant>) {}

    fn run_rank(&self, _: Rank, backend: Model) {
        hosted::enter(Site::Rust(Location::caller()), "call", true);
        run_rank(backend, ThreadLevel::Single, |comm| {
            let window = comm.allocate(1)?;
            self.0(comm, &window).and_then(|()| window.free())
        });
    }

    fn window_memory(&self, bytes: usize, _: bool) -> Result<Memory> {
        Memory::zeroed(bytes)
    }

    fn variable(&self, start: usize) -> Variable {
        Variable { name: "a variable".into(), owner: Rank(0), start }
    }

    fn state(&self, _: bool) -> Option<u64> {
        None
    }

    fn output(&self) -> Vec<(Rank, String)> {
        Vec::new()
    }
}

fn rules(body: Body) -> Vec<&'static str> {
    let report = explore(&Program::hosted(2, Plain(body)), &Settings::default());
    report.findings.iter().map(|finding| finding.diagnostic.rule).collect()
}

#[test]
fn an_operation_outside_any_epoch_still_races() {
    let unfinished: Body = |comm, window| {
        window.put(1, comm.rank().next(2), 0).and(comm.barrier())?;
        window.local().load(0).map(drop)
    };
    assert_eq!(rules(unfinished), ["no-epoch", "window-access"]);
}

#[test]
fn the_next_completing_call_completes_it() {
    let fenced: Body = |comm, window| {
        window.put(1, comm.rank().next(2), 0).and(window.fence(Assert::NONE))?;
        window.local().load(0).map(drop)
    };
    assert_eq!(rules(fenced), ["no-epoch"]);
    let unlocked: Body = |comm, window| {
        let other = comm.rank().next(2);
        window.put(1, other, 0).and(window.unlock(other)).and(comm.barrier())?;
        window.local().load(0).map(drop)
    };
    assert_eq!(rules(unlocked), ["no-epoch", "not-opened"]);
}

#[test]
fn a_request_in_a_fence_epoch_completes_with_its_wait() {
    let waited: Body = |comm, window| {
        let result = crate::memory(comm, &[0])?;
        let get = crate::windows::one(transom_runtime::backend::Action::Get(result.all()));
        window.fence(Assert::NONE)?;
        comm.wait(&window.start_request("rget", comm.rank().next(2), 0, get)?)?;
        crate::contents(comm, &result);
        window.fence(Assert::NONE)
    };
    assert_eq!(rules(waited), ["request-outside-lock"]);
}
