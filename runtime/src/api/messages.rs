//! Two-sided messages.

use crate::backend::RequestId;
use crate::{Backend, Comm, Datatype, Element, Origin, Rank, Request, Result, Slice, Tag};
use crate::{Incoming, Message, Outcome, Outgoing, Pattern, Probe, SendMode, Signature};

/// What a receive matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The sender.
    pub source: Rank,
    /// The label.
    pub tag: Tag,
    /// The number of elements received.
    pub len: usize,
}

impl<B: Backend> Comm<B> {
    /// Sends `data` to `destination`. As in MPI, it may wait for the matching receive.
    ///
    /// A [`Number`](crate::Number) outside a buffer travels as an `i64`.
    ///
    /// ```
    /// use transom_runtime::{Backend, Comm, Rank, Result, Tag};
    ///
    /// fn greet<B: Backend>(comm: &Comm<B>) -> Result<()> {
    ///     if comm.rank() == Rank(0) {
    ///         return comm.send::<u32>(&[3, 4], 1, Tag(7));
    ///     }
    ///     let inbox = comm.buffer::<u32>(8)?;
    ///     let status = comm.receive(&inbox, None, None)?;
    ///     assert_eq!((status.source, status.tag, status.len), (Rank(0), Tag(7), 2));
    ///     assert_eq!(inbox.load(1)?, 4);
    ///     Ok(())
    /// }
    /// transom_runtime::launch(2, greet).unwrap();
    /// ```
    #[track_caller]
    pub fn send<'a, T: Element>(
        &self,
        data: impl Into<Origin<'a, B, T>>,
        destination: impl Into<Rank>,
        tag: Tag,
    ) -> Result<()> {
        let (data, destination) = (data.into(), destination.into());
        self.call("send", || {
            data.with_source(Datatype::I64, |source| {
                let (mode, signature) = (SendMode::Standard, Signature::Any);
                self.dispatch(Outgoing { destination, tag, mode, data: &[source], signature }, None)
            })
        })
    }

    /// Waits for a message and stores it at the start of `into`. `None` is a wildcard.
    #[track_caller]
    pub fn receive<'a, T: Element>(
        &self,
        into: impl Into<Slice<'a, B, T>>,
        source: Option<Rank>,
        tag: Option<Tag>,
    ) -> Result<Status> {
        let (into, pattern) = (into.into(), Pattern { source, tag });
        let message = Incoming { pattern, into: &[into.span], signature: Signature::Any };
        let Outcome { source, tag, bytes, error, .. } = self.receive_bytes(message)?;
        error.map_or(Ok(Status { source, tag, len: bytes / into.datatype().size() }), Err)
    }

    /// Sends a message, and returns once its buffers are free.
    #[track_caller]
    #[inline(always)]
    pub fn send_bytes(&self, message: Outgoing<'_>) -> Result<()> {
        self.call(
            "send",
            #[inline(always)]
            || self.dispatch(message, None),
        )
    }

    /// Begins a send. Its buffers must not change until the request is complete.
    #[track_caller]
    pub fn start_send(&self, message: Outgoing<'_>) -> Result<Request<B>> {
        self.call("start_send", || self.request(None, |id| self.dispatch(message, Some(id))))
    }

    /// Waits until no message of [`SendMode::Attached`] needs the program's buffer.
    #[track_caller]
    pub fn flush_attached(&self) -> Result<()> {
        self.call("flush_attached", || self.backend().flush_attached())
    }

    /// Waits for a message, and stores as much of it as fits.
    #[track_caller]
    #[inline(always)]
    pub fn receive_bytes(&self, message: Incoming<'_>) -> Result<Outcome> {
        self.call(
            "recv",
            #[inline(always)]
            || {
                self.check_pattern(message.pattern)?;
                self.backend().receive(self.group(), message).map(|outcome| self.reviewed(outcome))
            },
        )
    }

    /// Begins a receive. Its buffers must not be used until the request is complete.
    #[track_caller]
    pub fn start_receive(&self, message: Incoming<'_>) -> Result<Request<B>> {
        self.call("start_receive", || {
            self.check_pattern(message.pattern)?;
            self.request(None, |id| self.backend().post_receive(self.group(), message, id))
        })
    }

    /// Looks for the message that a receive of `pattern` would take.
    #[track_caller]
    pub fn probe(&self, pattern: Pattern, probe: Probe) -> Result<Option<Message>> {
        self.call("probe", || {
            self.check_pattern(pattern)?;
            self.backend().probe(self.group(), pattern, probe)
        })
    }

    #[inline(always)]
    fn dispatch(&self, message: Outgoing<'_>, request: Option<RequestId>) -> Result<()> {
        self.check_rank(message.destination)?;
        self.backend().send(self.group(), message, request)
    }

    #[inline(always)]
    fn check_pattern(&self, pattern: Pattern) -> Result<()> {
        pattern.source.map_or(Ok(()), |source| self.check_rank(source))
    }
}
