//! Which processes have become ranks. Any executable can be started, but only some ever do.

use crate::native::JobFile;
use crate::{Error, Rank, Result};
use rustix::io::{pread, pwrite, retry_on_intr};

/// The offset in the job's file of one byte for each rank.
#[derive(Clone, Copy)]
pub struct Roll(pub u64);

impl Roll {
    /// A roll that nobody has signed.
    pub fn new(file: &JobFile, ranks: usize) -> Result<Roll> {
        Ok(Roll(file.carve(ranks)?.offset()))
    }

    pub fn sign(self, file: &JobFile, rank: Rank) -> Result<()> {
        retry_on_intr(|| pwrite(file, &[1], self.0 + rank.0 as u64))
            .map(drop)
            .map_err(|cause| Error::system("join the job", cause))
    }

    pub fn has(self, file: &JobFile, rank: Rank) -> Result<bool> {
        let mut signed = [0];
        retry_on_intr(|| pread(file, &mut signed, self.0 + rank.0 as u64))
            .map_err(|cause| Error::system("read the job's shared memory", cause))?;
        Ok(signed != [0])
    }
}
