//! `Sim`: the platform on which the real protocols run under the kernel, and its NIC.

#[cfg(test)]
mod conformance;
pub mod fabric;
pub mod meter;
mod nic;
mod platform;
pub mod store;

pub use nic::SimNic;
pub use platform::Sim;

/// Starts an execution.
pub fn reset() {
    fabric::reset();
    meter::reset();
    nic::reset();
    store::reset();
}
