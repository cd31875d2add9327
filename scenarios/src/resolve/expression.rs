//! Expressions, calls and data.

use super::place::{check_bare, mistaken};
use super::scope::{Binding, Meaning};
use super::{Resolved, Resolver};
use crate::CompileError;
use crate::program::{Call, Data, Expr, Handle, Subscript, Variable};
use crate::syntax::keyword::first_words;
use crate::syntax::tree::{self, Class, ExprKind, Path, Type};

impl<'a> Resolver<'a> {
    pub(super) fn expression(&mut self, expr: &tree::Expr<'a>) -> Resolved<Expr> {
        let span = expr.span;
        self.nested(|this| {
            Ok(match &*expr.kind {
                ExprKind::Number(value) => Expr::Constant(*value),
                ExprKind::Rank => Expr::Rank,
                ExprKind::Ranks => match this.ranks {
                    Some(ranks) => Expr::Constant(ranks as i64),
                    None => {
                        let message = "`ranks` is set after the parameters, so it is unknown here";
                        return Err(CompileError::new(span, message));
                    }
                },
                ExprKind::Path(path) => this.value(path)?,
                ExprKind::Len(path) => Expr::Len(this.place(path)?.into()),
                ExprKind::Test(path) => Expr::Test(this.handle(path, Class::Window)?.into(), span),
                ExprKind::Call(call) => Expr::Call(this.call(call, true)?.into()),
                ExprKind::Unary(operator, operand) => {
                    Expr::Unary(*operator, this.expression(operand)?.into(), span)
                }
                ExprKind::Binary(operator, left, right) => {
                    let operands = [this.expression(left)?, this.expression(right)?];
                    Expr::Binary(*operator, operands.into(), span)
                }
            })
        })
    }

    pub(super) fn optional(&mut self, expr: Option<&tree::Expr<'a>>) -> Resolved<Option<Expr>> {
        expr.map(|expr| self.expression(expr)).transpose()
    }

    fn value(&mut self, path: &Path<'a>) -> Resolved<Expr> {
        let Binding { meaning, slot, .. } = self.lookup(path.name)?;
        let value = match meaning {
            Meaning::Parameter(value) => Expr::Constant(value),
            Meaning::Integer { .. } => Expr::Variable(Variable(slot)),
            Meaning::Object { .. } => return Ok(Expr::Load(self.place(path)?.into())),
        };
        check_bare(path, &path.subscripts, meaning)?;
        Ok(value)
    }

    pub(super) fn data(&mut self, data: &tree::Data<'a>) -> Resolved<Data> {
        Ok(match data {
            tree::Data::InPlace(path) => Data::InPlace(self.place(path)?),
            tree::Data::List(values) => Data::Values(
                values.iter().map(|value| self.expression(value)).collect::<Resolved<_>>()?,
            ),
            tree::Data::Expr(value) => match self.expression(value)? {
                Expr::Load(place) if matches!(place.elements, Subscript::Range(..)) => {
                    Data::Copied(*place)
                }
                value => Data::Value(value),
            },
        })
    }

    pub(super) fn call(&mut self, call: &tree::Call<'a>, needs_result: bool) -> Resolved<Call> {
        let (name, span) = (call.name.text, call.span);
        let Some(&index) = self.procedures.get(name) else {
            let known = self.procedures.keys().copied().chain(first_words().map(|word| word as _));
            let error =
                CompileError::new(call.name.span, format!("there is no procedure `{name}`"));
            return Err(error.suggesting(name, known));
        };
        let procedure = &self.file.procedures[index];
        if needs_result && !procedure.has_result {
            return Err(CompileError::new(span, format!("`{name}` has no result"))
                .help("a procedure with one is declared with `-> int`"));
        }
        let (wanted, given) = (procedure.parameters.len(), call.arguments.len());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{name}` takes {wanted} argument{plural}, but is given {given}");
            return Err(CompileError::new(span, message));
        }
        let (mut integers, mut objects) = (Vec::new(), Vec::new());
        for (&(_, kind), argument) in procedure.parameters.iter().zip(&call.arguments) {
            match kind {
                Type::Integer => integers.push(self.expression(argument)?),
                Type::Object { class, array } => objects.push(self.lend(argument, class, array)?),
            }
        }
        Ok(Call { procedure: index, integers, objects, depth: self.context.depth + 1, span })
    }

    fn lend(&mut self, argument: &tree::Expr<'a>, class: Class, array: bool) -> Resolved<Handle> {
        let wanted = Meaning::Object { class, array, lent: true };
        let ExprKind::Path(path) = &*argument.kind else {
            return Err(CompileError::new(argument.span, format!("this must be {wanted}")));
        };
        if !array {
            return self.handle(path, class);
        }
        let Binding { meaning, slot, .. } = self.lookup(path.name)?;
        if !matches!(meaning, Meaning::Object { class: found, array: true, .. } if found == class) {
            return Err(mistaken(path.name, meaning, wanted));
        }
        check_bare(path, &path.subscripts, "a whole array")?;
        Ok(Handle { slot, member: None })
    }
}

/// The value of `expr`, if it is the same in every run and on every rank.
pub fn constant(expr: &Expr) -> Resolved<Option<i64>> {
    let (result, span) = match expr {
        Expr::Constant(value) => return Ok(Some(*value)),
        Expr::Unary(operator, operand, span) => {
            (constant(operand)?.map(|operand| operator.apply(operand)), span)
        }
        Expr::Binary(operator, operands, span) => {
            let Some(left) = constant(&operands[0])? else { return Ok(None) };
            if let Some(settled) = operator.short_circuit(left) {
                return Ok(Some(settled));
            }
            (constant(&operands[1])?.map(|right| operator.apply(left, right)), span)
        }
        _ => return Ok(None),
    };
    result.transpose().map_err(|message| CompileError::new(*span, message))
}
