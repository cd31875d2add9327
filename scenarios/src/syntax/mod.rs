//! Text to a tree. The first fault ends the parse.

mod communication;
mod declaration;
mod expression;
mod header;
mod input;
pub mod keyword;
mod lexer;
mod statement;
#[cfg(test)]
mod tests;
pub mod tree;

use crate::CompileError;
use input::{Failure, Input};

pub use lexer::tokens;

pub fn parse<'a>(tokens: &'a [lexer::Token<'a>]) -> Result<tree::File<'a>, CompileError> {
    let mut input = Input::new(tokens);
    header::file(&mut input).map_err(|failure| match failure {
        Failure::Fault(error) => *error,
        Failure::DoesNotApply => input::expected("a statement", &input),
    })
}
