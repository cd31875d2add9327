//! The four commands.

mod check;
mod run;
mod test;

pub use check::{check, replay};
pub use run::run;
pub use test::test;
