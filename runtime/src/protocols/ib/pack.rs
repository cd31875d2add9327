//! Pieces of one call that the target's handler does, as many in a message as fit.
//!
//! A work request for each block of a sparse datatype would cost far more than its bytes. A pack
//! lives within its call, so it is posted before any flush that must cover it.

use super::endpoint::{Endpoint, Results};
use super::message::{Call, Deed, WindowCall};
use crate::backend::Action;
use crate::platform::Platform;
use crate::protocols::accumulate::Change;
use crate::protocols::read;
use crate::{Datatype, Rank, WindowId};

/// Room in a message for all of a piece but its bytes.
const HEADER: usize = 32;

pub(super) struct Pack<'a, P: Platform> {
    endpoint: &'a Endpoint<P>,
    /// The window, and the origin's rank in it.
    from: (WindowId, Rank),
    /// The target, in the job.
    to: Rank,
    pieces: Vec<(usize, Deed)>,
    results: Results,
    bytes: usize,
}

impl<'a, P: Platform> Pack<'a, P> {
    pub fn new(endpoint: &'a Endpoint<P>, from: (WindowId, Rank), to: Rank) -> Self {
        Pack { endpoint, from, to, pieces: Vec::new(), results: Results::new(), bytes: 0 }
    }

    /// The most bytes in one piece: a multiple of every element's size.
    pub fn longest(&self) -> usize {
        self.endpoint.piece_bytes() - HEADER
    }

    /// Adds `action` at `offset` of the target's window.
    pub fn add(&mut self, offset: usize, action: Action<'_>) {
        let len = action.len();
        if self.bytes + len > self.longest() {
            self.send();
        }
        let (deed, datatype) = match action {
            Action::Put(source) => (Deed::Put(read::<P>(source)), Datatype::U8),
            Action::Get(_) => (Deed::Get(len), Datatype::U8),
            Action::Accumulate(accumulate) => {
                let (change, fetches) =
                    (Change::new::<P>(accumulate, 0, len), accumulate.result.is_some());
                (Deed::Accumulate { change, fetches }, accumulate.datatype)
            }
        };
        self.results.extend(action.result().map(|result| (datatype, result.retain())));
        self.pieces.push((offset, deed));
        self.bytes += HEADER + len;
    }

    /// Posts what has been added.
    pub fn send(&mut self) {
        if std::mem::take(&mut self.bytes) > 0 {
            let pieces = WindowCall::Pieces(std::mem::take(&mut self.pieces));
            let call = Call::Window(self.from.0, self.from.1, pieces);
            self.endpoint.ask(self.to, &call, std::mem::take(&mut self.results));
        }
    }
}
