//! What a compiled program can do wrong outside MPI, and the words for it.

use super::describe::Words;
use super::{Kind, Place};
use std::sync::Arc;

/// A fault of a compiled program. A variant's name in kebab case is its rule.
#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are those of the variant's sentence")]
pub enum Misstep {
    /// An `assert` of this expression fails.
    Assert(String),
    /// It calls `MPI_Abort` with this code.
    MpiAbort(i32),
    /// It exits with this status, which is not zero.
    ExitStatus(i32),
    /// It exits between `MPI_Init` and `MPI_Finalize`.
    NoFinalize,
    /// It gets or raises this signal.
    Signal(&'static str),
    /// It uses memory that is not its own.
    WildPointer { address: usize, writes: bool },
    /// A thread needs more than its stack of so many bytes.
    StackOverflow(usize),
    /// It uses `range`, which is not within the `len` bytes of a variable or block.
    OutsideObject { name: Arc<str>, len: usize, range: std::ops::Range<i64>, writes: bool },
    /// It uses or frees a block that was freed.
    UseAfterFree { name: Arc<str>, freed: Place },
    /// A variable or block ends while the window that was `made` over it lives.
    WindowOutlivesMemory { name: Arc<str>, made: Place },
    /// It frees what was never allocated.
    InvalidFree,
    /// It breaks this rule of threads or OpenMP.
    ThreadMisuse(&'static str),
    /// It breaks this rule of the C library's streams, folders or formats.
    LibraryMisuse(&'static str),
    /// It goes round a loop that changes nothing and reads nothing that could change.
    EndlessLoop,
}

impl Misstep {
    pub(crate) fn kind(&self) -> Kind {
        use Misstep::*;
        match self {
            Assert(_) | MpiAbort(_) | ExitStatus(_) => Kind::Assertion,
            Signal(_) | WildPointer { .. } | StackOverflow(_) | InvalidFree => Kind::Crash,
            OutsideObject { .. } => Kind::Bounds,
            NoFinalize | UseAfterFree { .. } | WindowOutlivesMemory { .. } => Kind::Lifetime,
            ThreadMisuse(_) | LibraryMisuse(_) => Kind::Argument,
            EndlessLoop => Kind::Livelock,
        }
    }
}

pub fn words(place: &Place, misstep: &Misstep) -> Words {
    let verb = |writes| if writes { "writes" } else { "reads" };
    let says = |does: &str| Words::new(format!("{place} {does}"));
    let here = |words: Words, does: &str| words.at(place, format!("{place} {does}"));
    match misstep {
        Misstep::Assert(expression) => {
            here(Words::new(format!("the assertion `{expression}` fails")), "fails here")
        }
        Misstep::MpiAbort(code) => {
            here(says(&format!("calls `MPI_Abort` with the code {code}")), "aborts here")
        }
        Misstep::ExitStatus(status) => {
            here(says(&format!("exits with the status {status}")), "exits here")
        }
        Misstep::NoFinalize => here(says("exits without `MPI_Finalize`"), "exits here"),
        Misstep::Signal(signal) => here(says(&format!("is killed by {signal}")), "crashes here"),
        Misstep::WildPointer { address, writes } => {
            let pointer = if *address < 4096 { "a null pointer" } else { "a wild pointer" };
            let does = format!("{} address {address:#x}", verb(*writes));
            here(says(&format!("{} through {pointer}", verb(*writes))), &does)
        }
        Misstep::StackOverflow(bytes) => {
            here(says(&format!("overflows its stack of {} MiB", bytes >> 20)), "runs out here")
        }
        Misstep::OutsideObject { name, len, range, writes } => {
            let does = format!("{} bytes {range:?} of {len}", verb(*writes));
            here(says(&format!("{} outside {name}", verb(*writes))), &does)
        }
        Misstep::WindowOutlivesMemory { name, made } => {
            here(Words::new(format!("{name} ends before the window over it")), "lets it end here")
                .at(made, format!("{made} makes the window"))
                .help("call `MPI_Win_free` before the memory ends")
        }
        Misstep::UseAfterFree { name, freed } => {
            here(says(&format!("uses {name} after it is freed")), "uses it here")
                .at(freed, format!("{freed} frees it"))
        }
        Misstep::InvalidFree => {
            here(says("frees memory that is not from `malloc` or its kin"), "frees it")
        }
        Misstep::ThreadMisuse(does) | Misstep::LibraryMisuse(does) => {
            here(says(does), "makes the call here")
        }
        Misstep::EndlessLoop => {
            here(says("loops for ever"), "comes back here with nothing changed")
        }
    }
}

/// `text` with the calls that it quotes named as C names them.
pub fn in_c(text: &str) -> String {
    let rename = |(index, part): (usize, &str)| match part {
        _ if index % 2 == 0 => part.to_owned(),
        "fence" | "start" | "complete" | "post" | "wait" | "lock" | "lock_all" | "unlock"
        | "unlock_all" | "flush" | "flush_all" | "flush_local" | "flush_local_all" | "sync"
        | "test" | "attach" | "detach" => format!("MPI_Win_{part}"),
        "put" | "get" | "accumulate" | "get_accumulate" | "fetch_and_op" | "compare_and_swap"
        | "barrier" | "send" | "recv" | "rput" | "rget" | "raccumulate" | "rget_accumulate" => {
            format!("MPI_{}{}", part[..1].to_uppercase(), &part[1..])
        }
        "nocheck" | "nostore" | "noput" | "noprecede" | "nosucceed" => {
            format!("MPI_MODE_{}", part.to_uppercase())
        }
        "single" | "funneled" | "serialized" | "multiple" => {
            format!("MPI_THREAD_{}", part.to_uppercase())
        }
        "no_op" => "MPI_NO_OP".to_owned(),
        _ => part.to_owned(),
    };
    text.split('`').enumerate().map(rename).collect::<Vec<_>>().join("`")
}
