//! Paths to objects and to their elements.

use super::scope::{Binding, Meaning};
use super::{Resolved, Resolver};
use crate::CompileError;
use crate::program::{Expr, Handle, Place, Subscript};
use crate::syntax::keyword::OPERANDS;
use crate::syntax::tree::{self, Class, Name, Path, StatementKind};

type Subscripts<'p, 'a> = &'p [Subscript<tree::Expr<'a>>];

pub fn mistaken(name: Name, meaning: Meaning, wanted: impl std::fmt::Display) -> CompileError {
    CompileError::new(name.span, format!("`{}` is {meaning}, where {wanted} is needed", name.text))
}

/// Refuses the subscripts that are `left` of `path`, and an `@`.
pub fn check_bare(path: &Path, left: Subscripts, what: impl std::fmt::Display) -> Resolved<()> {
    if left.is_empty() && path.owner.is_none() {
        return Ok(());
    }
    let message = format!("`{}` stands for {what} here, which has no elements", path.name.text);
    Err(CompileError::new(path.span, message))
}

impl<'a> Resolver<'a> {
    pub(super) fn lookup(&self, name: Name) -> Resolved<Binding> {
        self.scopes.find(name.text).ok_or_else(|| {
            let error = CompileError::new(name.span, format!("`{}` is not declared", name.text));
            let in_main = self.file.main.statements.iter().any(|statement| {
                matches!(statement.kind, StatementKind::Let(other, _)
                    | StatementKind::Declare { name: other, .. } if other.text == name.text)
            });
            if in_main && self.context.procedure.is_some() {
                error.help("a procedure sees only `param`s and its arguments, so pass it as one")
            } else if in_main {
                error
                    .help("a statement sees what is declared above it, and a setting only `param`s")
            } else {
                error.suggesting(name.text, self.scopes.names().chain(OPERANDS))
            }
        })
    }

    /// The object of one of `classes` that `path` starts with, and the subscripts after it.
    fn object<'p>(
        &mut self,
        path: &'p Path<'a>,
        classes: &[Class],
    ) -> Resolved<(Handle, Subscripts<'p, 'a>)> {
        let Binding { meaning, slot, .. } = self.lookup(path.name)?;
        let array = match meaning {
            Meaning::Object { class, array, .. } if classes.contains(&class) => array,
            _ => return Err(mistaken(path.name, meaning, format_args!("a {}", classes[0]))),
        };
        match &path.subscripts[..] {
            rest if !array => Ok((Handle { slot, member: None }, rest)),
            [Subscript::Index(member), rest @ ..] => {
                Ok((Handle { slot, member: Some(self.expression(member)?) }, rest))
            }
            _ => Err(mistaken(path.name, meaning, "one of its members")
                .help(format!("choose one, as in `{}[0]`", path.name.text))),
        }
    }

    /// A whole object.
    pub(super) fn handle(&mut self, path: &Path<'a>, class: Class) -> Resolved<Handle> {
        let (handle, rest) = self.object(path, &[class])?;
        check_bare(path, rest, format_args!("a whole {class}"))?;
        Ok(handle)
    }

    /// A window that `call` changes for all its users.
    ///
    /// Only the frame that declared it may do so. No other thread can be using it then, so the
    /// interpreter shares no state between threads that the checker cannot see.
    pub(super) fn own_window(&mut self, path: &Path<'a>, call: &str) -> Resolved<Handle> {
        let handle = self.handle(path, Class::Window)?;
        let Binding { meaning, teams, .. } = self.lookup(path.name)?;
        if teams == self.context.teams && !matches!(meaning, Meaning::Object { lent: true, .. }) {
            return Ok(handle);
        }
        let message = format!(
            "only the procedure and thread that declare `{}` may {call} it",
            path.name.text
        );
        Err(CompileError::new(path.span, message))
    }

    /// An object of one of `classes`, and some of its elements.
    pub(super) fn elements(
        &mut self,
        path: &Path<'a>,
        classes: &[Class],
    ) -> Resolved<(Handle, Subscript<Expr>)> {
        let (handle, rest) = self.object(path, classes)?;
        let elements = match rest {
            [] => Subscript::Range(None, None),
            [Subscript::Index(index)] => Subscript::Index(self.expression(index)?),
            [Subscript::Range(start, end)] => {
                Subscript::Range(self.optional(start.as_ref())?, self.optional(end.as_ref())?)
            }
            _ => {
                let message = format!("`{}` has too many subscripts", path.name.text);
                return Err(CompileError::new(path.span, message));
            }
        };
        Ok((handle, elements))
    }

    pub(super) fn place(&mut self, path: &Path<'a>) -> Resolved<Place> {
        let classes = match path.owner {
            Some(_) => &[Class::Window][..],
            None => &[Class::Buffer, Class::Window],
        };
        let (object, elements) = self.elements(path, classes)?;
        Ok(Place {
            object,
            elements,
            owner: self.optional(path.owner.as_deref())?,
            span: path.span,
        })
    }
}
