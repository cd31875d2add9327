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
    /// A process of [`Job::launch_executable`](crate::Job::launch_executable) exited before any
    /// launch.
    #[error(
        "the executable exited with status {status} and never became {rank}: it must be linked to transom, and call `MPI_Init` or `launch`"
    )]
    NeverJoined {
        /// The rank that it was started as.
        rank: Rank,
        /// Its exit status, which may be zero.
        status: u8,
    },
    /// The job reached its [`timeout`](crate::Job::timeout), and was ended.
    #[error("the job is still running after {} s\n{table}", limit.as_secs_f64())]
    TimedOut {
        /// The time that it had.
        limit: std::time::Duration,
        /// Who waited in which call, as lines of text.
        table: String,
    },
}

impl LaunchError {
    /// The status for the launcher to exit with, which is never zero. It is the rank's own, 128
    /// plus its signal as in a shell, 1 if it left early, or 2 for a refusal and for an executable
    /// that succeeded without becoming a rank. After a timeout it is 124, as from `timeout`.
    pub fn exit_code(&self) -> u8 {
        match *self {
            LaunchError::Refused(_) | LaunchError::NeverJoined { status: 0, .. } => 2,
            LaunchError::Exited { status, .. } | LaunchError::NeverJoined { status, .. } => status,
            LaunchError::Killed { signal, .. } => 128 | signal,
            LaunchError::Unfinished { .. } => 1,
            LaunchError::TimedOut { .. } => 124,
        }
    }
}
