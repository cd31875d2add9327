//! Each thing that can be wrong, as a value.

use super::{Blame, Gathering, Kind, Misstep, Party, Place};
use crate::hash::hash;
use std::ops::Range;
use std::sync::Arc;
use transom_runtime::{Assert, Error, ErrorKind, Rank, Tag};

/// The kind of epoch that an operation is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epoch {
    Fence,
    Start,
    Lock,
}

/// What some bytes are to an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The program loads or stores them itself.
    Plain,
    /// The same, with an atomic of its language.
    Atomic,
    Origin,
    Result,
    Target,
    /// Their window is freed.
    Free,
    /// The program has ended their life, although a window holds them.
    Gone,
}

/// One side of a conflict.
#[derive(Clone, Debug)]
pub struct Use {
    pub place: Place,
    pub call: &'static str,
    pub role: Role,
    pub writes: bool,
    /// The epoch and target of an operation.
    pub operation: Option<(Epoch, Rank)>,
}

/// Some bytes of a buffer or window.
#[derive(Clone, Debug)]
pub struct Bytes {
    pub name: Arc<str>,
    pub owner: Rank,
    pub range: Range<usize>,
    /// Where the first is in memory.
    pub address: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum RaceRule {
    /// An operation's own buffer is used before it completes at the origin.
    OriginBuffer,
    /// The buffer of a send or receive is used before its request is complete.
    MessageBuffer,
    /// A load or store meets an operation at its target.
    WindowAccess,
    /// The same, in a loop that waits for the operation.
    PlainPolling,
    /// Two operations meet at their target.
    Operations,
    AccumulateTypes,
    AccumulateOps,
    PlainAccesses,
    /// Two ranks' plain accesses to a shared window are ordered, but not fenced.
    MissingSync,
}

/// How far the first access of a race is known to have got when the second starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Unknown,
    Begun,
    /// It is complete at its origin.
    LeftOrigin,
}

/// How memory ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Ending {
    #[strum(serialize = "buffer-released")]
    Release,
    #[strum(serialize = "region-detached")]
    Detach,
    #[strum(serialize = "window-freed")]
    Free,
}

/// What the runtime owes a valid program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Promise {
    /// A completed operation has written all of its bytes.
    Landed,
    /// Conflicting locks are never held together.
    Exclusion,
    /// An operation takes effect only after the matching post, and a wait returns only after the
    /// matching complete.
    MatchingEpoch,
    /// Accesses that the standard orders are ordered in the memory model.
    MemoryOrder,
}

/// A thread that cannot go on.
#[derive(Clone, Debug)]
pub struct Blocked {
    pub place: Place,
    pub state: State,
    pub window: Option<Arc<str>>,
    /// The ranks that it waits for, each with a thread if it is a particular one.
    pub awaits: Vec<(Rank, Option<usize>)>,
    /// Where those took the locks that it needs.
    pub locked_at: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// In the named call.
    Calling(&'static str),
    /// In a call that only some libraries would block in.
    MayBlock(&'static str),
    Polling,
    /// Its rank's program has ended.
    Finished,
}

#[derive(Clone, Debug)]
pub enum Problem {
    /// A call returned an error, or the program gave up with one.
    Refused {
        place: Option<Place>,
        error: Error,
        by_runtime: bool,
    },
    Panic {
        place: Option<Place>,
        message: String,
        by_runtime: bool,
    },
    Misstep {
        place: Place,
        misstep: Misstep,
    },
    /// `edge` is the call by which the second access knows of the first.
    Race {
        rule: RaceRule,
        first: Use,
        second: Use,
        bytes: Bytes,
        progress: Progress,
        edge: Option<(Place, &'static str)>,
    },
    Lifetime {
        access: Use,
        end: Place,
        ending: Ending,
        bytes: Bytes,
    },
    /// A buffer is found changed at `end`, by a store that was not seen.
    Overwritten {
        access: Use,
        end: Place,
        bytes: Bytes,
    },
    WrongTypes {
        gives: Party,
        expects: Party,
    },
    WrongAmount {
        gives: Party,
        expects: Party,
    },
    WrongCollective([Gathering; 2]),
    Unreceived {
        place: Place,
        call: &'static str,
        destination: Rank,
        tag: Tag,
    },
    /// A request is still open when its rank ends.
    Unfinished {
        place: Place,
        call: &'static str,
        end: Place,
    },
    Uninitialised {
        access: Use,
        bytes: Bytes,
    },
    FalseAssertion {
        assertion: Assert,
        place: Place,
        witness: Option<Place>,
    },
    UnmatchedAssertion {
        assertion: Assert,
        with: Place,
        without: Place,
    },
    /// A lock, or a post, may overlap an exposure epoch.
    WhileExposed {
        claim: Place,
        is_post: bool,
        exposure: Place,
    },
    /// `cycle` indexes `blocked`. `kept_back` are accumulates that nothing completes.
    Stuck {
        blocked: Vec<Blocked>,
        cycle: Vec<usize>,
        kept_back: Vec<Place>,
        blame: Blame,
    },
    Broken {
        promise: Promise,
        place: Place,
        call: &'static str,
        other: Option<Place>,
    },
    /// The protocol asked of the NIC what verbs forbids.
    Verbs(String),
}

impl Blocked {
    /// The threads that have not finished. One that frees or joins has usually done its part,
    /// and comes last.
    pub fn suspects(all: &[Blocked]) -> impl Iterator<Item = &Blocked> {
        let is_ending = |thread: &&Blocked| match thread.state {
            State::Calling(call) | State::MayBlock(call) => {
                call.ends_with("free") || call.ends_with("join")
            }
            _ => false,
        };
        let busy = all.iter().filter(|thread| thread.state != State::Finished);
        busy.clone().filter(move |thread| !is_ending(thread)).chain(busy.filter(is_ending))
    }
}

impl Problem {
    pub fn false_assertion(assertion: Assert, place: &Place, witness: Option<&Place>) -> Problem {
        Problem::FalseAssertion { assertion, place: place.clone(), witness: witness.cloned() }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Problem::Refused { by_runtime: true, .. }
            | Problem::Broken { .. }
            | Problem::Verbs(_) => Kind::Protocol,
            Problem::Refused { error, .. } => match error.kind() {
                ErrorKind::Epoch => Kind::Epoch,
                ErrorKind::Bounds => Kind::Bounds,
                ErrorKind::ThreadLevel => Kind::ThreadLevel,
                ErrorKind::Argument => Kind::Argument,
                ErrorKind::Assertion => Kind::Assertion,
                ErrorKind::Crash | ErrorKind::System => Kind::Crash,
            },
            Problem::Panic { message, by_runtime, .. } => {
                // These are how the language and its library begin their own panics.
                let own = ["attempt to ", "index out of ", "range ", "called `"];
                if *by_runtime || own.iter().any(|own| message.starts_with(own)) {
                    Kind::Crash
                } else {
                    Kind::Assertion
                }
            }
            Problem::Misstep { misstep, .. } => misstep.kind(),
            Problem::Race { .. } | Problem::Overwritten { .. } => Kind::Race,
            Problem::WrongTypes { .. } | Problem::WrongAmount { .. } => Kind::Argument,
            Problem::WrongCollective(_) => Kind::Deadlock,
            Problem::Lifetime { .. } | Problem::Unreceived { .. } => Kind::Lifetime,
            Problem::Uninitialised { .. } => Kind::Uninitialised,
            Problem::FalseAssertion { .. }
            | Problem::UnmatchedAssertion { .. }
            | Problem::Unfinished { .. }
            | Problem::WhileExposed { .. } => Kind::Epoch,
            Problem::Stuck { blocked, .. }
                if blocked.iter().any(|thread| thread.state == State::Polling) =>
            {
                Kind::Livelock
            }
            Problem::Stuck { .. } => Kind::Deadlock,
        }
    }

    pub fn rule(&self) -> &'static str {
        match self {
            Problem::Refused { by_runtime: true, .. } => "valid-call-failed",
            Problem::Refused { error, .. } => error.rule(),
            Problem::Panic { .. } => "panic",
            Problem::Misstep { misstep, .. } => misstep.into(),
            Problem::Race { rule, .. } => rule.into(),
            Problem::Lifetime { ending, .. } => ending.into(),
            Problem::Overwritten { .. } => RaceRule::OriginBuffer.into(),
            Problem::WrongTypes { .. } => "mismatched-types",
            Problem::WrongAmount { .. } => "mismatched-amounts",
            Problem::WrongCollective(_) => "mismatched-collectives",
            Problem::Unreceived { .. } => "unreceived-message",
            Problem::Unfinished { .. } => "requests-left-open",
            Problem::Uninitialised { .. } => "unwritten-accumulate",
            Problem::FalseAssertion { assertion, .. } => match *assertion {
                Assert::NOCHECK => "false-nocheck",
                Assert::NOSTORE => "false-nostore",
                _ => "false-noput",
            },
            Problem::UnmatchedAssertion { .. } => "unmatched-assertion",
            Problem::WhileExposed { is_post: true, .. } => "exposed-twice",
            Problem::WhileExposed { .. } => "locked-while-exposed",
            Problem::Stuck { blame: Blame::Runtime, .. } => "runtime-hangs",
            Problem::Stuck { .. } if self.kind() == Kind::Livelock => "endless-poll",
            Problem::Stuck { .. } => "no-progress",
            Problem::Broken { promise, .. } => promise.into(),
            Problem::Verbs(_) => "verbs-limit",
        }
    }

    /// The bytes that it is about.
    pub fn bytes(&self) -> Option<&Bytes> {
        use Problem::*;
        match self {
            Race { bytes, .. } | Lifetime { bytes, .. } => Some(bytes),
            Overwritten { bytes, .. } | Uninitialised { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// Where it is. Those of a hang are the threads that have not finished.
    pub fn places(&self) -> Vec<&Place> {
        let Problem::Stuck { blocked, .. } = self else {
            return self.own_places().into_iter().flatten().collect();
        };
        Blocked::suspects(blocked).map(|thread| &thread.place).collect()
    }

    /// The places that tell it from other faults.
    fn own_places(&self) -> [Option<&Place>; 2] {
        match self {
            Problem::Refused { place, .. } | Problem::Panic { place, .. } => [place.as_ref(), None],
            Problem::Race { first, second, .. } => [Some(&first.place), Some(&second.place)],
            Problem::Lifetime { access, end, .. } | Problem::Overwritten { access, end, .. } => {
                [Some(&access.place), Some(end)]
            }
            Problem::WrongTypes { gives, expects } | Problem::WrongAmount { gives, expects } => {
                [Some(&gives.place), Some(&expects.place)]
            }
            Problem::WrongCollective([first, second]) => [Some(&first.place), Some(&second.place)],
            Problem::Uninitialised { access, .. } => [Some(&access.place), None],
            Problem::FalseAssertion { place, .. }
            | Problem::Broken { place, .. }
            | Problem::Unreceived { place, .. }
            | Problem::Unfinished { place, .. }
            | Problem::Misstep { place, .. } => [Some(place), None],
            Problem::UnmatchedAssertion { with, .. } => [Some(with), None],
            Problem::WhileExposed { claim, exposure, .. } => [Some(claim), Some(exposure)],
            Problem::Stuck { .. } | Problem::Verbs(_) => [None, None],
        }
    }

    /// Equal for two problems that are one fault: the same rule at the same lines, on any ranks.
    ///
    /// One hang stands for all. The threads that a fault leaves blocked differ from schedule to
    /// schedule, and there are as many such sets as there are schedules.
    pub fn identity(&self) -> u64 {
        let mut sites = self.own_places().map(|place| place.map(|place| place.site.identity()));
        sites.sort();
        hash((self.rule(), sites))
    }

    /// Whether the execution goes on as it would have, so that the code after it is checked.
    pub fn lets_threads_go_on(&self) -> bool {
        use Problem::*;
        matches!(self, Race { .. } | Overwritten { .. } | Lifetime { .. } | Uninitialised { .. })
            || matches!(self, FalseAssertion { .. } | UnmatchedAssertion { .. })
            || matches!(self, WhileExposed { .. } | Unreceived { .. })
            || matches!(self, WrongTypes { .. } | WrongAmount { .. })
            || matches!(self, Misstep { misstep: super::Misstep::WindowOutlivesMemory { .. }, .. })
    }

    /// Whether the values that the program reads afterwards mean nothing.
    pub fn spoils_data(&self) -> bool {
        match self {
            Problem::Refused { error, .. } => matches!(error, Error::NotAttached { .. }),
            Problem::Panic { .. }
            | Problem::Misstep { .. }
            | Problem::Stuck { .. }
            | Problem::WrongCollective(_)
            | Problem::Unreceived { .. }
            | Problem::Unfinished { .. } => false,
            _ => true,
        }
    }

    /// Whether it could be a mere consequence of such values.
    pub fn follows_from_data(&self) -> bool {
        matches!(self.kind(), Kind::Assertion | Kind::Crash | Kind::Livelock)
    }
}
