//! Why a job did not succeed.

use crate::{Error, Rank};

/// Why a job did not succeed. A rank that fails has already printed its own error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The options are wrong, or the machine would not start the job.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The first rank to fail exited: with 1 after an [`Error`], or with 101 after a panic.
    #[error("{rank} exited with status {status}")]
    Exited {
        /// Which rank.
        rank: Rank,
        /// Its exit status, which is not zero.
        status: u8,
    },
    /// The first rank to fail was ended by a signal.
    #[error("{rank} was killed by signal {signal}")]
    Killed {
        /// Which rank.
        rank: Rank,
        /// The signal's number.
        signal: u8,
    },
    /// A process exited with success, but never reached the launch or left its program early.
    #[error("the process of {rank} exited without running its rank to the end")]
    Unfinished {
        /// Which rank.
        rank: Rank,
    },
}

impl LaunchError {
    /// The status for the launcher to exit with, which is never zero. It is the rank's own, 128
    /// plus its signal as in a shell, 1 if it left early, or 2 for a refusal.
    pub fn exit_code(&self) -> u8 {
        match *self {
            LaunchError::Refused(_) => 2,
            LaunchError::Exited { status, .. } => status,
            LaunchError::Killed { signal, .. } => 128 | signal,
            LaunchError::Unfinished { .. } => 1,
        }
    }
}
