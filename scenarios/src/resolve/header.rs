//! Parameters, settings and expectations.

use super::expression::constant;
use super::scope::Meaning;
use super::{Resolved, Resolver};
use crate::DEFAULT_RANKS;
use crate::syntax::tree::{Expect, Expr, Name, Setting};
use crate::{CompileError, Expectation, Header};
use rustc_hash::FxHashSet;
use std::num::NonZeroU32;
use transom_runtime::MAX_RANKS;
use transom_runtime::backend::SourceSpan;

fn within(what: &str, value: i128, limit: usize, span: Option<SourceSpan>) -> Resolved<usize> {
    if (1..=limit as i128).contains(&value) {
        return Ok(value as usize);
    }
    Err(CompileError::new(span, format!("{what} must be from 1 to {limit}, but is {value}")))
}

impl<'a> Resolver<'a> {
    /// Declares the parameters, and returns the header and the number of ranks.
    pub(super) fn header(
        &mut self,
        definitions: &[(String, i64)],
        ranks: Option<usize>,
    ) -> (Header, usize) {
        let file = self.file;
        self.parameters(definitions);
        let written = file.settings.iter().find_map(|(_, setting)| match setting {
            Setting::Ranks(count) => Some(count),
            _ => None,
        });
        let ranks = self.attempt(|this| match (ranks, written) {
            (Some(given), _) => within("the number of ranks", given as i128, MAX_RANKS, None),
            (None, Some(count)) => this.rank_count(count),
            (None, None) => Ok(DEFAULT_RANKS),
        });
        let ranks = *self.ranks.insert(ranks.unwrap_or(DEFAULT_RANKS));

        let mut header = Header::default();
        self.each_setting(&file.settings, |this, _, setting| {
            match setting {
                Setting::Level(word) => header.level = Some(word.clone()),
                Setting::Engine(word) => header.engine = Some(word.clone()),
                Setting::Fault(word) => header.fault = Some(word.clone()),
                Setting::Transport(transport) => header.transport = Some(*transport),
                Setting::ThreadLevel(level) => header.thread_level = *level,
                Setting::Depth(depth) => header.depth = this.depth(depth)?,
                Setting::TotalDepth(depth) => header.total_depth = this.depth(depth)?,
                Setting::Ranks(_) | Setting::Definition(_) => {}
            }
            Ok(())
        });
        header.expectations = file.expectations.iter().map(|line| self.expectation(line)).collect();
        (header, ranks)
    }

    fn parameters(&mut self, definitions: &[(String, i64)]) {
        for (name, default) in &self.file.parameters {
            let given = definitions.iter().rfind(|(defined, _)| defined == name.text);
            let value = match given {
                Some(&(_, value)) => self.attempt(|this| this.expression(default).map(|_| value)),
                None => self.attempt(|this| this.constant(default)),
            };
            // After an error, 1 is the value least likely to cause another.
            self.declare(*name, Meaning::Parameter(value.unwrap_or(1)));
        }
        for (name, _) in definitions {
            self.attempt(|this| this.check_parameter(name, None));
        }
    }

    /// Holds only while nothing but the parameters is in scope.
    fn check_parameter(&self, name: &str, span: Option<SourceSpan>) -> Resolved<()> {
        if self.scopes.find(name).is_some() {
            return Ok(());
        }
        let error = CompileError::new(span, format!("the scenario has no `param {name}`"));
        let known = Vec::from_iter(self.scopes.names());
        Err(if known.is_empty() { error } else { error.choosing(name, &known) })
    }

    fn each_setting(
        &mut self,
        settings: &[(Name<'a>, Setting<'a>)],
        mut apply: impl FnMut(&mut Self, Name<'a>, &Setting<'a>) -> Resolved<()>,
    ) {
        let mut seen = FxHashSet::default();
        for &(name, ref setting) in settings {
            self.attempt(|this| {
                if !seen.insert((name.text, std::mem::discriminant(setting))) {
                    return Err(CompileError::new(
                        name.span,
                        format!("`{}` is set twice", name.text),
                    ));
                }
                apply(this, name, setting)
            });
        }
    }

    fn expectation(&mut self, line: &Expect<'a>) -> Expectation {
        let mut expected = Expectation {
            outcome: line.outcome.clone(),
            rule: line.rule.clone(),
            definitions: Vec::new(),
            ranks: None,
            level: None,
            engine: None,
            fault: None,
            transport: None,
            span: line.span,
        };
        self.each_setting(&line.settings, |this, name, setting| {
            match setting {
                Setting::Ranks(count) => expected.ranks = Some(this.rank_count(count)?),
                Setting::Level(word) => expected.level = Some(word.clone()),
                Setting::Engine(word) => expected.engine = Some(word.clone()),
                Setting::Fault(word) => expected.fault = Some(word.clone()),
                Setting::Transport(transport) => expected.transport = Some(*transport),
                Setting::Definition(value) => {
                    this.check_parameter(name.text, Some(name.span))?;
                    expected.definitions.push((name.text.into(), this.constant(value)?));
                }
                Setting::ThreadLevel(_) => {
                    let message = "an `expect` line cannot change the thread level";
                    return Err(CompileError::new(name.span, message));
                }
                Setting::Depth(_) | Setting::TotalDepth(_) => {
                    let message = format!("an `expect` line cannot set `{}` itself", name.text);
                    return Err(CompileError::new(name.span, message)
                        .help("take it from a `param`, and give that a value here"));
                }
            }
            Ok(())
        });
        expected
    }

    fn constant(&mut self, expr: &Expr<'a>) -> Resolved<i64> {
        constant(&self.expression(expr)?)?.ok_or_else(|| {
            CompileError::new(expr.span, "this value must be known before the scenario runs")
                .help("it may use numbers and `param`s")
        })
    }

    fn rank_count(&mut self, count: &Expr<'a>) -> Resolved<usize> {
        within("the number of ranks", self.constant(count)?.into(), MAX_RANKS, Some(count.span))
    }

    fn depth(&mut self, depth: &Expr<'a>) -> Resolved<Option<NonZeroU32>> {
        let value = self.constant(depth)?.into();
        Ok(NonZeroU32::new(within("a depth", value, u32::MAX as usize, Some(depth.span))? as u32))
    }
}
