//! Integer expressions and assertions.

use super::Frame;
use crate::program::{Expr, Handle, Variable};
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Error, Rank};

impl<B: Backend> Frame<'_, B> {
    pub(super) fn evaluate(&self, expr: &Expr) -> i64 {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Rank => self.comm.rank().0 as i64,
            Expr::Variable(Variable(slot)) => self.integers[*slot],
            Expr::Load(place) => self.load(place),
            Expr::Len(place) => self.len(place),
            Expr::Test(window, site) => self.test(window, *site),
            Expr::Call(call) => self.invoke(call).unwrap_or_else(|| self.no_result(call.span)),
            Expr::Unary(operator, operand, site) => {
                self.arithmetic(operator.apply(self.evaluate(operand)), *site)
            }
            Expr::Binary(operator, operands, site) => {
                let left = self.evaluate(&operands[0]);
                operator.short_circuit(left).unwrap_or_else(|| {
                    self.arithmetic(operator.apply(left, self.evaluate(&operands[1])), *site)
                })
            }
        }
    }

    pub(super) fn optional(&self, expr: &Option<Expr>) -> Option<i64> {
        expr.as_ref().map(|expr| self.evaluate(expr))
    }

    #[inline]
    pub(super) fn arithmetic(&self, result: Result<i64, String>, site: SourceSpan) -> i64 {
        result.unwrap_or_else(|message| self.crash(site, message))
    }

    pub(super) fn rank(&self, expr: &Expr, site: SourceSpan) -> Rank {
        self.checked_rank(self.evaluate(expr), site)
    }

    pub(super) fn checked_rank(&self, rank: i64, site: SourceSpan) -> Rank {
        let size = self.comm.size();
        if !(0..size as i64).contains(&rank) {
            self.fail(site, Error::NoSuchRank { rank: rank.into(), size });
        }
        Rank(rank as usize)
    }

    #[inline(never)]
    fn test(&self, window: &Handle, site: SourceSpan) -> i64 {
        let window = &self.window(window, site).window;
        self.call(site, || window.test()).into()
    }

    #[inline(never)]
    pub(super) fn assert(&self, conditions: &[(Expr, SourceSpan)], site: SourceSpan) {
        for (condition, text) in conditions {
            let (holds, compared) = match condition {
                Expr::Binary(operator, operands, _) if operator.compares() => {
                    let (left, right) = (self.evaluate(&operands[0]), self.evaluate(&operands[1]));
                    (operator.apply(left, right) == Ok(1), Some((left, right)))
                }
                _ => (self.evaluate(condition) != 0, None),
            };
            if !holds {
                let values =
                    compared.map(|(left, right)| format!(": it compares {left} with {right}"));
                let text = self.scenario.excerpt(*text);
                let message = format!("`{text}` is false{}", values.unwrap_or_default());
                self.fail(site, Error::Assertion(message));
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn no_result(&self, call: SourceSpan) -> ! {
        self.crash(call, format!("`{}` ends without a `return`", self.scenario.excerpt(call)))
    }

    #[cold]
    #[inline(never)]
    fn crash(&self, site: SourceSpan, message: String) -> ! {
        self.fail(site, Error::Crash(message))
    }
}
