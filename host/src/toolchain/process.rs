//! Runs the tools on files that are only in memory, so that no way of ending leaves one behind.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{Child, Command};

use rustix::fs::MemfdFlags;

use super::{BuildError, Result};
use crate::{memory_file, supervisor};

/// A file with no name. Every child inherits it, and so finds it at the same [`path`](Self::path).
pub(crate) struct MemoryFile(File);

impl MemoryFile {
    pub(crate) fn new(bytes: &[u8]) -> Result<MemoryFile> {
        memory_file::holding(bytes, MemfdFlags::empty())
            .map(MemoryFile)
            .map_err(|cause| BuildError::cannot("make a file in memory", cause))
    }

    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    pub(super) fn read(&self) -> Result<Vec<u8>> {
        fs::read(self.path()).map_err(|cause| BuildError::cannot("read a file in /proc", cause))
    }

    fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read()?).into_owned())
    }
}

/// A tool at work. Its output goes to files, which unlike pipes need no reader.
pub(super) struct Running {
    child: Child,
    stdout: MemoryFile,
    stderr: MemoryFile,
}

/// What a tool printed, and whether it succeeded.
pub(super) struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub(super) fn start(mut command: Command) -> Result<Running> {
        let (stdout, stderr) = (MemoryFile::new(&[])?, MemoryFile::new(&[])?);
        let name = command.get_program().to_string_lossy().into_owned();
        let mut spawn = || {
            command.stdout(stdout.0.try_clone()?).stderr(stderr.0.try_clone()?);
            supervisor::tie(&mut command).spawn()
        };
        let child =
            spawn().map_err(|cause| BuildError::cannot(format_args!("run {name}"), cause))?;
        Ok(Running { child, stdout, stderr })
    }

    pub(super) fn finish(mut self) -> Result<Finished> {
        let status = self.child.wait();
        let status = status.map_err(|cause| BuildError::cannot("wait for the compiler", cause))?;
        let mut stderr = self.stderr.text()?;
        if !status.success() && stderr.is_empty() {
            stderr = format!("the compiler ended with {status}\n");
        }
        Ok(Finished { succeeded: status.success(), stdout: self.stdout.text()?, stderr })
    }
}
