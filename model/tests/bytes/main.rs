//! The calls on bytes that front ends use: natively, and under the checker at both levels.

mod collectives;
mod deposits;
mod excuses;
mod matching;
mod messages;
mod packs;
mod routes;
mod volume;
mod windows;

use transom_model::{Engine, Level, Model, Program, Report, Settings, Verdict, explore};
use transom_runtime::memory::{Memory, Source};
use transom_runtime::{Backend, Comm, Incoming, Outgoing, Pattern, Rank, Request, Result};
use transom_runtime::{SendMode, Signature, Tag, Transport};

/// Runs a valid generic `program` natively, checks it, and samples it on both transports.
macro_rules! valid {
    ($ranks:expr, $program:ident) => {{
        transom_runtime::launch_test($ranks, $program).unwrap();
        crate::check_everywhere($ranks, $program)
    }};
}
pub(crate) use valid;

/// Returns the report of the program level.
fn check_everywhere(ranks: usize, body: fn(&Comm<Model>) -> Result<()>) -> Report {
    let program = Program::new(ranks, body);
    let report = explore(&program, &Settings::default());
    assert!(matches!(report.verdict, Verdict::Verified | Verdict::Bounded), "{report}");
    for transport in [Transport::Shm, Transport::Ib] {
        let (level, engine) = (Level::Runtime, Engine::Random);
        let settings = Settings { level, engine, transport, runs: 40, ..Settings::default() };
        let sample = explore(&program, &settings);
        assert_eq!(sample.verdict, Verdict::Bounded, "{transport}: {sample}");
    }
    report
}

/// The rule of each finding, with the ranks that it blames.
fn findings(
    ranks: usize,
    body: impl Fn(&Comm<Model>) -> Result<()> + Send + Sync + 'static,
) -> Vec<(&'static str, Vec<usize>)> {
    let report = transom_model::check(ranks, body);
    assert!(matches!(report.verdict, Verdict::Verified | Verdict::Failed), "{report}");
    let summary = |finding: &transom_model::Finding| {
        let labels = finding.diagnostic.labels.iter().filter(|label| label.primary);
        (finding.diagnostic.rule, labels.map(|label| label.place.rank.0).collect())
    };
    report.findings.iter().map(summary).collect()
}

fn memory<B: Backend>(comm: &Comm<B>, contents: &[u8]) -> Result<Memory> {
    comm.backend().allocate(contents.len()).inspect(|memory| comm.write(contents, memory.all()))
}

fn contents<B: Backend>(comm: &Comm<B>, memory: &Memory) -> Vec<u8> {
    let mut bytes = vec![0; memory.all().len()];
    comm.read(memory.all(), &mut bytes);
    bytes
}

fn outgoing<'a>(to: usize, tag: u32, mode: SendMode, data: &'a [Source<'a>]) -> Outgoing<'a> {
    Outgoing { destination: Rank(to), tag: Tag(tag), mode, data, signature: Signature::Any }
}

fn pattern(source: Option<usize>, tag: Option<u32>) -> Pattern {
    Pattern { source: source.map(Rank), tag: tag.map(Tag) }
}

#[track_caller]
fn send<B: Backend>(comm: &Comm<B>, to: usize, tag: u32, mode: SendMode, byte: u8) -> Result<()> {
    comm.send_bytes(outgoing(to, tag, mode, &[Source::Bytes(&[byte])]))
}

#[track_caller]
fn post<B: Backend>(comm: &Comm<B>, pattern: Pattern, into: &Memory) -> Result<Request<B>> {
    comm.start_receive(Incoming { pattern, into: &[into.all()], signature: Signature::Any })
}
