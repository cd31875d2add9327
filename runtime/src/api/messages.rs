//! Two-sided messages.

use crate::backend::{Backend, Pattern};
use crate::memory::Source;
use crate::{Comm, Datatype, Element, Error, Origin, Rank, Result, Slice, Tag};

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
            self.check_rank(destination)?;
            data.with_source(Datatype::I64, |source| match source {
                Source::Bytes(bytes) => self.backend().send(destination, tag, bytes),
                Source::Held(span) => {
                    let mut bytes = vec![0; span.len()];
                    self.backend().load(span, &mut bytes);
                    self.backend().send(destination, tag, &bytes)
                }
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
        let into = into.into();
        self.call("recv", || {
            source.map_or(Ok(()), |source| self.check_rank(source))?;
            let message = self.backend().receive(Pattern { source, tag })?;
            let (sent, room) = (message.bytes.len(), into.span.len());
            if sent > room {
                return Err(Error::Truncated { sent, room });
            }
            self.backend().store(&message.bytes, into.span.part(0, sent));
            let len = sent / into.datatype().size();
            Ok(Status { source: message.source, tag: message.tag, len })
        })
    }
}
