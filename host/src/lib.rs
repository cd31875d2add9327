//! Builds C and C++ MPI programs, and runs them natively or as threads of the checker.

#[cfg(target_arch = "x86_64")]
pub mod checked;
mod memory_file;
pub mod native;
pub mod supervisor;
pub mod symbols;
pub mod toolchain;
