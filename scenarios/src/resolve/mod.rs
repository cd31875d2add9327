//! Turns names into positions in a frame, and makes every check that needs no run.
//!
//! A fault ends its statement only, so one compilation reports several.

mod expression;
mod header;
mod place;
mod scope;
mod statement;
#[cfg(test)]
mod tests;

use crate::limits::MAX_ERRORS;
use crate::program::{Block, Program};
use crate::syntax::tree::{self, File, Procedure, Type};
use crate::{CompileError, Header};
use rustc_hash::FxHashMap;
use scope::{Meaning, Scopes};

type Resolved<T> = Result<T, CompileError>;

struct Resolver<'a> {
    file: &'a File<'a>,
    procedures: FxHashMap<&'a str, usize>,
    scopes: Scopes<'a>,
    /// Known once the header's `ranks` is.
    ranks: Option<usize>,
    context: Context<'a>,
    errors: Vec<CompileError>,
}

/// What surrounds the statement at hand.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    procedure: Option<&'a Procedure<'a>>,
    /// Within the innermost `parallel`, if there is one.
    in_loop: bool,
    /// The number of `parallel` blocks.
    teams: usize,
    /// The number of blocks and operators.
    depth: usize,
}

pub fn resolve<'a>(
    file: &'a File<'a>,
    definitions: &[(String, i64)],
    ranks: Option<usize>,
) -> Result<(Header, Program), Vec<CompileError>> {
    let mut resolver = Resolver {
        file,
        procedures: FxHashMap::default(),
        scopes: Scopes::default(),
        ranks: None,
        context: Context::default(),
        errors: Vec::new(),
    };
    for (index, Procedure { name, .. }) in file.procedures.iter().enumerate() {
        if resolver.procedures.insert(name.text, index).is_some() {
            resolver.errors.push(scope::declared_twice(*name));
        }
    }
    let (header, ranks) = resolver.header(definitions, ranks);
    // Procedures go first, while only the parameters are in scope.
    let procedures = file.procedures.iter().map(|each| resolver.procedure(each)).collect();
    let main = resolver.statements(&file.main);

    let mut errors = resolver.errors;
    if errors.is_empty() {
        return Ok((header, Program { ranks, main, procedures }));
    }
    errors.truncate(MAX_ERRORS);
    errors.sort_by_key(|error| error.span);
    Err(errors)
}

impl<'a> Resolver<'a> {
    /// Runs `step` and keeps its error. It is skipped once there are errors enough.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Resolved<T>) -> Option<T> {
        if self.errors.len() >= MAX_ERRORS {
            return None;
        }
        step(self).map_err(|error| self.errors.push(error)).ok()
    }

    /// Runs `inner` one level deeper, and then restores the context.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        self.context.depth += 1;
        let result = inner(self);
        self.context = outer;
        result
    }

    /// Resolves `block` in a new scope, after `prepare` has declared what its head brings.
    fn block_with(&mut self, block: &tree::Block<'a>, prepare: impl FnOnce(&mut Self)) -> Block {
        self.nested(|this| {
            this.scopes.enter();
            prepare(this);
            let block = this.statements(block);
            this.scopes.leave();
            block
        })
    }

    fn block(&mut self, block: &tree::Block<'a>) -> Block {
        self.block_with(block, |_| {})
    }

    fn statements(&mut self, block: &tree::Block<'a>) -> Block {
        let each = |statement| self.attempt(|this| this.statement(statement));
        Block { statements: block.statements.iter().filter_map(each).collect(), end: block.end }
    }

    fn procedure(&mut self, procedure: &'a Procedure<'a>) -> Block {
        self.block_with(&procedure.body, |this| {
            this.context.procedure = Some(procedure);
            for &(name, kind) in &procedure.parameters {
                let meaning = match kind {
                    Type::Integer => Meaning::Integer { counter: false },
                    Type::Object { class, array } => Meaning::Object { class, array, lent: true },
                };
                this.declare(name, meaning);
            }
        })
    }

    fn declare(&mut self, name: tree::Name<'a>, meaning: Meaning) {
        self.attempt(|this| this.scopes.declare(name, meaning, this.context.teams));
    }
}
