//! What each name means at the place that the resolver has reached.

use super::Resolved;
use crate::CompileError;
use crate::syntax::tree::{Class, Name};
use rustc_hash::FxHashMap;
use std::fmt;

#[derive(Clone, Copy)]
pub enum Meaning {
    Parameter(i64),
    /// A counter is the variable of a `for` or `parallel`.
    Integer {
        counter: bool,
    },
    /// A procedure's argument is lent to it.
    Object {
        class: Class,
        array: bool,
        lent: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub meaning: Meaning,
    /// The position among the frame's integers or objects.
    pub slot: usize,
    /// The number of `parallel` blocks around the declaration.
    pub teams: usize,
    /// The number of blocks around the declaration.
    level: usize,
}

#[derive(Default)]
pub struct Scopes<'a> {
    /// The innermost binding of a name is its last.
    bindings: FxHashMap<&'a str, Vec<Binding>>,
    /// Every name in scope, in order of declaration.
    declared: Vec<&'a str>,
    used: Used,
    /// For each open block, the length of `declared` and the slots in use when it began.
    blocks: Vec<(usize, Used)>,
}

#[derive(Clone, Copy, Default)]
struct Used {
    integers: usize,
    objects: usize,
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self) {
        self.blocks.push((self.declared.len(), self.used));
    }

    pub fn leave(&mut self) {
        let (declared, used) = self.blocks.pop().expect("a block is left after it is entered");
        for name in self.declared.drain(declared..) {
            self.bindings.entry(name).or_default().pop();
        }
        self.used = used;
    }

    pub fn declare(&mut self, name: Name<'a>, meaning: Meaning, teams: usize) -> Resolved<()> {
        let level = self.blocks.len();
        if self.find(name.text).is_some_and(|earlier| earlier.level == level) {
            return Err(declared_twice(name));
        }
        let next = match meaning {
            Meaning::Parameter(_) => &mut 0,
            Meaning::Integer { .. } => &mut self.used.integers,
            Meaning::Object { .. } => &mut self.used.objects,
        };
        let binding = Binding { meaning, slot: *next, teams, level };
        *next += 1;
        self.bindings.entry(name.text).or_default().push(binding);
        self.declared.push(name.text);
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<Binding> {
        self.bindings.get(name)?.last().copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.declared.iter().copied()
    }
}

pub fn declared_twice(name: Name) -> CompileError {
    CompileError::new(name.span, format!("`{}` is already declared in this block", name.text))
}

impl fmt::Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Meaning::Parameter(_) => f.write_str("a parameter"),
            Meaning::Integer { counter: true } => f.write_str("a counter"),
            Meaning::Integer { counter: false } => f.write_str("an integer variable"),
            Meaning::Object { class, array: false, .. } => write!(f, "a {class}"),
            Meaning::Object { class, array: true, .. } => write!(f, "a {class} array"),
        }
    }
}
