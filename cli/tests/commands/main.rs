//! The built binary, driven as a user would drive it.

mod cases;
mod check;
mod input;
mod output;
mod replay;
mod run;
mod sandbox;
mod test;
