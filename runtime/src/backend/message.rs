//! Two-sided messages and requests, as values.

use super::Context;
use crate::memory::{Source, Span};
use crate::{Error, Rank, Tag};
use std::hash::{Hash, Hasher};

/// Tells a request from the others of its rank. With threads, it depends on the schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u64);

/// What a send may wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    /// It may wait for the matching receive.
    Standard,
    /// It completes only once the matching receive has begun.
    Synchronous,
    /// It never waits.
    Buffered,
    /// A standard one, with the promise that the matching receive has begun.
    Ready,
    /// It never waits, and takes room in the program's buffer until it is received.
    Attached {
        /// Tells the buffer from those that the rank attached before.
        buffer: u32,
        /// Its size.
        room: usize,
    },
}

/// What is known of the basic types in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signature {
    /// Nothing, so it matches any other.
    #[default]
    Any,
    /// All are the type of this name.
    Uniform(&'static str),
    /// There are several. The hash depends only on their sequence in the whole buffer.
    Mixed(u64),
}

impl Signature {
    /// Whether `sent` bytes of this signature are certainly not what `room` bytes of `expected`
    /// begin with.
    pub fn contradicts(self, sent: usize, expected: Signature, room: usize) -> bool {
        match (self, expected) {
            (Signature::Any, _) | (_, Signature::Any) => false,
            (_, Signature::Uniform(_)) => sent > 0 && self != expected,
            (_, Signature::Mixed(_)) => sent > 0 && sent == room && self != expected,
        }
    }
}

/// The messages that a receive accepts. `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    /// The sender.
    pub source: Option<Rank>,
    /// The label.
    pub tag: Option<Tag>,
}

impl Pattern {
    /// Whether a message with this envelope is accepted.
    #[inline]
    pub fn matches(self, source: Rank, tag: Tag) -> bool {
        self.source.is_none_or(|s| s == source) && self.tag.is_none_or(|t| t == tag)
    }

    /// The patterns that accept all that this one does. Some may come twice.
    pub fn widenings(self) -> [Pattern; 4] {
        let Pattern { source, tag } = self;
        [(source, tag), (source, None), (None, tag), (None, None)]
            .map(|(source, tag)| Pattern { source, tag })
    }
}

/// The arguments of a send.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    /// The receiver.
    pub destination: Rank,
    /// The label.
    pub tag: Tag,
    /// What it may wait for.
    pub mode: SendMode,
    /// The contents, one piece after another.
    pub data: &'a [Source<'a>],
    /// Their types.
    pub signature: Signature,
}

impl Outgoing<'_> {
    /// The size of the contents.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.data.iter().map(|piece| piece.size()).sum()
    }
}

/// The arguments of a receive.
#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    /// What it accepts.
    pub pattern: Pattern,
    /// Where the contents go, one piece after another.
    pub into: &'a [Span<'a>],
    /// The types that belong there.
    pub signature: Signature,
}

/// How a request or a receive has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The sender.
    pub source: Rank,
    /// The label.
    pub tag: Tag,
    /// The number of bytes stored.
    pub bytes: usize,
    /// Whether it was cancelled, and took no message.
    pub cancelled: bool,
    /// What went wrong, although it is complete.
    pub error: Option<Error>,
}

impl Outcome {
    /// That of anything but a receive.
    pub const EMPTY: Outcome =
        Outcome { source: Rank(0), tag: Tag(0), bytes: 0, cancelled: false, error: None };
    /// That of a cancelled receive.
    pub const CANCELLED: Outcome =
        Outcome { source: Rank(0), tag: Tag(0), bytes: 0, cancelled: true, error: None };

    /// Shares a message's `contents` out over `into`. `copy` does each piece.
    pub fn deliver<'a>(
        (source, tag): (Rank, Tag),
        contents: Source<'_>,
        into: impl IntoIterator<Item = Span<'a>>,
        mut copy: impl FnMut(Source<'_>, Span<'a>),
    ) -> Outcome {
        let (sent, mut bytes) = (contents.addresses().len(), 0);
        for piece in into {
            if let len @ 1.. = piece.len().min(sent - bytes) {
                copy(contents.part(bytes, len), piece.part(0, len));
                bytes += len;
            }
        }
        let error = (bytes < sent).then_some(Error::Truncated { sent, room: bytes });
        Outcome { source, tag, bytes, cancelled: false, error }
    }
}

/// Which of the four probes is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    /// It waits for a message.
    pub waits: bool,
    /// It moves the message to a context of its own, where no other receive finds it.
    pub claims: bool,
}

/// What a probe has found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The sender.
    pub source: Rank,
    /// The label.
    pub tag: Tag,
    /// The size of the contents.
    pub len: usize,
    /// Where it now waits, if the probe claims it. See [`Comm::aside`](crate::Comm::aside).
    pub claim: Option<Context>,
}

/// It leaves out the claim, which each library names in its own way.
impl Hash for Message {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source, self.tag, self.len).hash(state);
    }
}

/// What a call asks about a list of requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quorum {
    /// It waits until one can complete.
    WaitAny,
    /// Whether one can complete now.
    TestAny,
    /// Whether all can complete now.
    TestAll,
}
