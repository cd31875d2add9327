//! The active messages of the `ib` transport.

use crate::platform::Region;
use crate::protocols::accumulate::{Bytes, Change};
use crate::protocols::envelope::Label;
use crate::{LockType, Rank, WindowId};
use serde::{Deserialize, Serialize};

/// Room in a send for everything but a message's bytes.
pub(super) const OVERHEAD: usize = 64;

/// What travels on a request lane.
#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    /// Signals a barrier counter of the job.
    Barrier { slot: usize },
    /// A piece of a two-sided message. Each thread sends one message at a time.
    Piece { thread: u64, label: Label, last: bool, bytes: Vec<u8> },
    /// Something about a window, from this one of its ranks.
    Window(WindowId, Rank, WindowCall),
}

#[derive(Serialize, Deserialize)]
pub(super) enum WindowCall {
    Signal {
        slot: usize,
    },
    /// Brings a [`Reply::Granted`], when the lock is free.
    Lock(LockType),
    /// Brings a [`Reply::Done`], which only a later flush or free waits for.
    Unlock(LockType),
    /// What to do at each offset. Brings a [`Reply::Fetched`] or a [`Reply::Done`].
    Pieces(Vec<(usize, Deed)>),
    /// The sender has attached a region. Brings a [`Reply::Done`].
    Attach {
        offset: usize,
        bytes: usize,
        region: Region,
    },
    /// The sender has detached a region. Brings a [`Reply::Done`].
    Detach {
        offset: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Deed {
    Put(Vec<u8>),
    Get(usize),
    Accumulate { change: Change, fetches: bool },
}

/// What travels on a reply lane. All but grants come in the order of their calls.
#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The lock on this rank of the window.
    Granted(WindowId, Rank),
    Done,
    /// The results of a call's pieces, one after another.
    Fetched(Bytes),
}
