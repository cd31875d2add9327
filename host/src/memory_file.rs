//! Files that are only in memory, so that no way of ending leaves one behind.

use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::io::{Result, Write};

pub fn holding(bytes: &[u8], flags: MemfdFlags) -> Result<File> {
    let mut file = File::from(memfd_create("transom", flags)?);
    file.write_all(bytes).map(|()| file)
}
