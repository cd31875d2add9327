//! Blocks, and the choice of a statement by its first word.

use super::communication::*;
use super::declaration::{self, declaration};
use super::expression::{call, data, expression, path, place, window};
use super::header::begins_item;
use super::input::*;
use super::keyword::{Keyword, first_words};
use super::lexer::{Kind, Token};
use super::tree::{Block, Counted, Object, Statement, StatementKind, Synchronisation};
use crate::CompileError;
use crate::operator::Binary;
use transom_runtime::backend::SourceSpan;
use winnow::combinator::{alt, opt, preceded};
use winnow::prelude::*;
use winnow::token::{any, take_while};

/// Calls `line` for each line up to a closing brace or the end of the file.
pub fn lines<'a>(
    input: &mut Input<'a>,
    mut line: impl FnMut(&mut Input<'a>) -> Parsed<()>,
) -> Parsed<()> {
    loop {
        separators(input)?;
        if at_boundary(input) {
            return Ok(());
        }
        line(input)?;
        if !at_boundary(input) {
            let error = expected("the end of the statement", input);
            return Err(match peek(input, 0).text {
                "(" => error.help("only a procedure takes its arguments in brackets"),
                "=" => error.help("`==` compares"),
                word => error.suggesting(word, ["else", "tag", "with"]),
            }
            .into());
        }
    }
}

fn separators(input: &mut Input) -> Parsed<()> {
    take_while(0.., |token: &Token| token.kind == Kind::Separator).void().parse_next(input)
}

pub fn block<'a>(input: &mut Input<'a>) -> Parsed<Block<'a>> {
    must("{").parse_next(input)?;
    let mut statements = Vec::new();
    lines(input, |input| {
        if begins_item(input) {
            let Token { text, span, .. } = peek(input, 0);
            return Err(CompileError::new(span, format!("`{text}` cannot stand in a block")).into());
        }
        statement(input).map(|statement| statements.push(statement))
    })?;
    Ok(Block { statements, end: must("}").parse_next(input)? })
}

pub fn statement<'a>(input: &mut Input<'a>) -> Parsed<Statement<'a>> {
    let head = head(input);
    let kind = match opt(spelled).parse_next(input)? {
        Some(keyword) => after_keyword(keyword, input)?,
        None if peek(input, 0).text == "{" => StatementKind::Block(block(input)?),
        None => without_keyword(input)?,
    };
    Ok(Statement { kind, span: head })
}

/// The span of the next statement, up to its block if it has one.
fn head(input: &Input) -> SourceSpan {
    let first = peek(input, 0).span;
    let within = |token: &&Token| {
        !matches!(token.kind, Kind::Separator | Kind::End) && !matches!(token.text, "{" | "}")
    };
    let last = input.iter().take_while(within).last().map_or(first, |token| token.span);
    SourceSpan { start: first.start, end: last.end }
}

fn after_keyword<'a>(keyword: Keyword, input: &mut Input<'a>) -> Parsed<StatementKind<'a>> {
    use {StatementKind as S, Synchronisation as Y};
    if assignment_operator(&mut input.clone()).is_ok() {
        let keyword = input.previous_tokens().next().map(|token| token.span);
        return Err(CompileError::new(keyword, "a word of the language cannot be assigned").into());
    }
    match keyword {
        Keyword::Let => {
            let (name, _, value) = (new_name, must("="), expression).parse_next(input)?;
            Ok(S::Let(name, value))
        }
        Keyword::Window => declaration(input, declaration::window),
        Keyword::Buffer => declaration(input, declaration::buffer),
        Keyword::Mutex => declaration(input, |_| Ok(Object::Mutex)),
        Keyword::Free => window(input).map(S::Free),
        Keyword::Attach => window(input).map(S::Attach),
        Keyword::Detach => window(input).map(S::Detach),

        Keyword::Put => operation(input, put),
        Keyword::Get => operation(input, get),
        Keyword::Accumulate => operation(input, accumulate),
        Keyword::GetAccumulate => operation(input, get_accumulate),
        Keyword::FetchAndOp => operation(input, fetch_and_op),
        Keyword::CompareAndSwap => operation(input, compare_and_swap),

        Keyword::Fence => synchronise(input, |i| assertions(i).map(Y::Fence)),
        Keyword::Post => synchronise(input, |i| Ok(Y::Post(group(i)?, assertions(i)?))),
        Keyword::Start => synchronise(input, |i| Ok(Y::Start(group(i)?, assertions(i)?))),
        Keyword::Complete => synchronise(input, |_| Ok(Y::Complete)),
        Keyword::Wait => synchronise(input, |_| Ok(Y::Wait)),
        Keyword::Lock => {
            synchronise(input, |i| Ok(Y::Lock(target_rank(i)?, lock_type(i)?, assertions(i)?)))
        }
        Keyword::Unlock => synchronise(input, |i| target_rank(i).map(Y::Unlock)),
        Keyword::LockAll => synchronise(input, |i| assertions(i).map(Y::LockAll)),
        Keyword::UnlockAll => synchronise(input, |_| Ok(Y::UnlockAll)),
        Keyword::Flush => synchronise(input, |i| target_rank(i).map(Y::Flush)),
        Keyword::FlushLocal => synchronise(input, |i| target_rank(i).map(Y::FlushLocal)),
        Keyword::FlushAll => synchronise(input, |_| Ok(Y::FlushAll)),
        Keyword::FlushLocalAll => synchronise(input, |_| Ok(Y::FlushLocalAll)),
        Keyword::Sync => synchronise(input, |_| Ok(Y::Sync)),

        Keyword::Barrier => Ok(S::Barrier),
        Keyword::Send => send(input),
        Keyword::Recv => receive(input),

        Keyword::Assert => expression(input).map(S::Assert),
        Keyword::Return if at_boundary(input) => Ok(S::Return(None)),
        Keyword::Return => expression(input).map(|value| S::Return(Some(value))),
        Keyword::Break => Ok(S::Break),
        Keyword::Continue => Ok(S::Continue),
        Keyword::If => conditional(input),
        Keyword::For => counted(input).map(S::For),
        Keyword::Parallel => counted(input).map(S::Parallel),
        Keyword::While => Ok(S::While(expression(input)?, block(input)?)),
        Keyword::Critical => {
            Ok(S::Critical(require("a mutex", path).parse_next(input)?, block(input)?))
        }
    }
}

/// A call or an assignment.
fn without_keyword<'a>(input: &mut Input<'a>) -> Parsed<StatementKind<'a>> {
    if let Some(call) = opt(call).parse_next(input)? {
        return Ok(StatementKind::Call(call));
    }
    if name(&mut input.clone()).is_err() || !begins_assignment(input) {
        let word = peek(input, 0).text;
        let error = expected("a statement", input);
        return Err(match word {
            "test" => error.help("`test` is an expression, as in `while !test w { }`"),
            _ => error.suggesting(word, first_words()),
        }
        .into());
    }
    let operator = require("`=`", assignment_operator);
    let (place, operator, value) = (place, operator, data).parse_next(input)?;
    Ok(StatementKind::Assign(place, operator, value))
}

/// Whether the token after the next one can follow the name that an assignment starts with.
pub fn begins_assignment(input: &Input) -> bool {
    let second = peek(input, 1).text;
    matches!(second, "[" | "@" | "=") || compound(second).is_some()
}

fn assignment_operator(input: &mut Input) -> Parsed<Option<Binary>> {
    let compound = any.verify_map(|token: &Token| compound(token.text));
    alt((token("=").value(None), compound.map(Some))).parse_next(input)
}

/// The operator of `+=` and its kin.
fn compound(text: &str) -> Option<Binary> {
    text.strip_suffix('=')?.parse().ok().filter(|operator: &Binary| !operator.compares())
}

fn conditional<'a>(input: &mut Input<'a>) -> Parsed<StatementKind<'a>> {
    let mut arms = Vec::new();
    loop {
        arms.push((expression, block).parse_next(input)?);
        if opt(preceded(separators, token("else"))).parse_next(input)?.is_none() {
            return Ok(StatementKind::If { arms, otherwise: None });
        }
        if !skip("if", input) {
            return Ok(StatementKind::If { arms, otherwise: Some(block(input)?) });
        }
    }
}

fn counted<'a>(input: &mut Input<'a>) -> Parsed<Counted<'a>> {
    let (name, _, start, _, end, body) =
        (new_name, must("in"), expression, must(".."), expression, block).parse_next(input)?;
    Ok(Counted { name, start, end, body })
}
