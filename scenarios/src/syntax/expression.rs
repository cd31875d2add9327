//! Expressions, paths and the data that statements take.

use super::input::*;
use super::lexer::{Kind, Token};
use super::tree::{Call, Data, Expr, ExprKind, Path, Subscript};
use crate::CompileError;
use crate::operator::Binary;
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::prelude::*;

pub fn expression<'a>(input: &mut Input<'a>) -> Parsed<Expr<'a>> {
    binding_from(0, input)
}

/// An expression whose operators all have at least `precedence`.
fn binding_from<'a>(precedence: u8, input: &mut Input<'a>) -> Parsed<Expr<'a>> {
    let mut left = operand(input)?;
    let mut operator =
        opt(spelled::<Binary>.verify(|next: &Binary| next.precedence() >= precedence));
    while let Some(operator) = operator.parse_next(input)? {
        let right = binding_from(operator.precedence() + 1, input)?;
        let span = since(left.span, input);
        left = Expr::new(ExprKind::Binary(operator, left, right), span);
    }
    Ok(left)
}

fn operand<'a>(input: &mut Input<'a>) -> Parsed<Expr<'a>> {
    let first = peek(input, 0).span;
    let kind = alt((
        number.map(ExprKind::Number),
        (spelled, operand).map(|(operator, operand)| ExprKind::Unary(operator, operand)),
        delimited(token("("), expression, must(")")).map(|inner| *inner.kind),
        built_in,
        call.map(ExprKind::Call),
        load.map(ExprKind::Path),
    ));
    let kind = require("an expression", kind).parse_next(input)?;
    Ok(Expr::new(kind, since(first, input)))
}

fn built_in<'a>(input: &mut Input<'a>) -> Parsed<ExprKind<'a>> {
    Ok(match word(input)?.text {
        "rank" => ExprKind::Rank,
        "ranks" => ExprKind::Ranks,
        "true" => ExprKind::Number(1),
        "false" => ExprKind::Number(0),
        "test" => ExprKind::Test(window(input)?),
        "len" => ExprKind::Len(delimited(must("("), place, must(")")).parse_next(input)?),
        _ => return Err(Failure::DoesNotApply),
    })
}

fn number(input: &mut Input) -> Parsed<i64> {
    let Token { text, span, .. } = of_kind(Kind::Number).parse_next(input)?;
    let digits = text.replace('_', "");
    let value = match digits.strip_prefix("0x") {
        // Hexadecimal gives the bits, so that a mask may set the highest.
        Some(digits) => u64::from_str_radix(digits, 16).map(|bits| bits as i64),
        None => digits.parse(),
    };
    value.map_err(|_| CompileError::new(span, format!("`{text}` is not a 64-bit integer")).into())
}

pub fn call<'a>(input: &mut Input<'a>) -> Parsed<Call<'a>> {
    let (name, _, arguments) = (name, token("("), list_until(")", expression)).parse_next(input)?;
    Ok(Call { name, arguments, span: since(name.span, input) })
}

/// A name and its subscripts.
pub fn path<'a>(input: &mut Input<'a>) -> Parsed<Path<'a>> {
    let subscripts = repeat(0.., delimited(token("["), subscript, must("]")));
    let (name, subscripts) = (name, subscripts).parse_next(input)?;
    Ok(Path { name, subscripts, owner: None, span: since(name.span, input) })
}

fn subscript<'a>(input: &mut Input<'a>) -> Parsed<Subscript<Expr<'a>>> {
    let mut start = None;
    if !skip("..", input) {
        let index = expression(input)?;
        if !skip("..", input) {
            return Ok(Subscript::Index(index));
        }
        start = Some(index);
    }
    let end = (peek(input, 0).text != "]").then(|| expression(input)).transpose()?;
    Ok(Subscript::Range(start, end))
}

pub fn window<'a>(input: &mut Input<'a>) -> Parsed<Path<'a>> {
    require("a window", path).parse_next(input)
}

/// A path with the rank after its `@`, if it has one.
fn owned_path<'a>(
    input: &mut Input<'a>,
    owner: fn(&mut Input<'a>) -> Parsed<Expr<'a>>,
) -> Parsed<Path<'a>> {
    let (path, owner) = (path, opt(preceded(token("@"), owner))).parse_next(input)?;
    Ok(Path { owner: owner.map(Box::new), span: since(path.span, input), ..path })
}

/// Elements outside an expression.
pub fn place<'a>(input: &mut Input<'a>) -> Parsed<Path<'a>> {
    require("a buffer", |input: &mut Input<'a>| owned_path(input, expression)).parse_next(input)
}

/// A variable or elements within an expression, where `w[0] @ r + 1` could be read in two ways.
fn load<'a>(input: &mut Input<'a>) -> Parsed<Path<'a>> {
    let path = owned_path(input, operand)?;
    let next = peek(input, 0);
    let arithmetic = |next: Binary| next.precedence() >= Binary::ShiftLeft.precedence();
    if path.owner.is_some() && next.text.parse().is_ok_and(arithmetic) {
        let operator = next.text;
        let message = format!("`{operator}` could apply to the rank or to the loaded value");
        let help = format!("write `w[i] @ (r {operator} n)` or `(w[i] @ r) {operator} n`");
        return Err(CompileError::new(next.span, message).help(help).into());
    }
    Ok(path)
}

pub fn data<'a>(input: &mut Input<'a>) -> Parsed<Data<'a>> {
    alt((
        preceded(token("&"), place).map(Data::InPlace),
        preceded(token("["), list_until("]", expression)).map(Data::List),
        expression.map(Data::Expr),
    ))
    .parse_next(input)
}
