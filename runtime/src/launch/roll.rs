//! Which processes have become ranks. Any executable can be started, but only some ever do.

use crate::native::JobFile;
use crate::{Error, Rank, Result};
use rustix::io::{pread, pwrite, retry_on_intr};

/// The offset in the job's file of a zero byte, and then one for each rank.
#[derive(Clone, Copy)]
pub struct Roll(pub u64);

impl Roll {
    /// A roll that nobody has signed.
    pub fn new(file: &JobFile, ranks: usize) -> Result<Roll> {
        Ok(Roll(file.carve(1 + ranks)?.offset()))
    }

    pub fn sign(self, file: &JobFile, rank: Rank) -> Result<()> {
        retry_on_intr(|| pwrite(file, &[1], self.place(rank)))
            .map(drop)
            .map_err(|cause| Error::system("write the job's shared memory", cause))
    }

    pub fn has(self, file: &JobFile, rank: Rank) -> Result<bool> {
        let mut mark = [0];
        retry_on_intr(|| pread(file, &mut mark[..], self.place(rank)))
            .map_err(|cause| Error::system("read the job's shared memory", cause))?;
        Ok(mark == [1])
    }

    /// A program may be linked to another release than its launcher's, so this must not change.
    fn place(self, rank: Rank) -> u64 {
        self.0 + 1 + rank.0 as u64
    }
}
