//! The lines that stand only at the top level: parameters, settings, expectations and procedures.

use super::expression::expression;
use super::input::*;
use super::keyword::{ITEMS, SettingWord};
use super::lexer::{Kind, Token};
use super::statement::{begins_assignment, block, lines, statement};
use super::tree::{Expect, File, Name, Procedure, Setting, Type};
use crate::{CompileError, Word};
use winnow::combinator::{opt, preceded, separated};
use winnow::prelude::*;
use winnow::stream::Stream;

pub fn file<'a>(input: &mut Input<'a>) -> Parsed<File<'a>> {
    let mut file = File::default();
    lines(input, |input| {
        let first = peek(input, 0).span;
        if !begins_item(input) {
            file.main.statements.push(statement(input)?);
        } else if skip("param", input) {
            file.parameters.push((new_name, preceded(must("="), expression)).parse_next(input)?);
        } else if skip("proc", input) {
            file.procedures.push(procedure(input)?);
        } else if skip("expect", input) {
            let outcome = hyphenated("a verdict or a kind of finding", input)?;
            let has_rule = peek(input, 0).text != "with" && !at_boundary(input);
            let rule = has_rule.then(|| hyphenated("a rule or `with`", input)).transpose()?;
            let mut with = opt(preceded(token("with"), separated(1.., condition, token(","))));
            let settings = with.parse_next(input)?.unwrap_or_default();
            file.expectations.push(Expect { outcome, rule, settings, span: since(first, input) });
        } else {
            file.settings.push(setting(input)?);
        }
        Ok(())
    })?;
    file.main.end = peek(input, 0).span;
    Ok(file)
}

/// Whether the next line is one that stands only at the top level.
pub fn begins_item(input: &Input) -> bool {
    let first = peek(input, 0).text;
    ITEMS.contains(&first) || (first.parse::<SettingWord>().is_ok() && !begins_assignment(input))
}

fn setting<'a>(input: &mut Input<'a>) -> Parsed<(Name<'a>, Setting<'a>)> {
    let Token { text, span, .. } = peek(input, 0);
    let setting = match choice("a setting", input)? {
        SettingWord::Ranks => Setting::Ranks(expression(input)?),
        SettingWord::Level => Setting::Level(hyphenated("a level", input)?),
        SettingWord::Engine => Setting::Engine(hyphenated("an engine", input)?),
        SettingWord::Fault => Setting::Fault(hyphenated("the name of a fault", input)?),
        SettingWord::Transport => Setting::Transport(choice("a transport", input)?),
        SettingWord::ThreadLevel => Setting::ThreadLevel(choice("a thread level", input)?),
        SettingWord::Depth => Setting::Depth(expression(input)?),
        SettingWord::TotalDepth => Setting::TotalDepth(expression(input)?),
    };
    Ok((Name { text, span }, setting))
}

/// One of the settings and definitions after `with`.
fn condition<'a>(input: &mut Input<'a>) -> Parsed<(Name<'a>, Setting<'a>)> {
    match opt((name, token("="), expression)).parse_next(input)? {
        Some((name, _, value)) => Ok((name, Setting::Definition(value))),
        None => setting(input),
    }
}

/// A word such as `flush-shared-acks`, which is several tokens with no space between them.
fn hyphenated(what: &'static str, input: &mut Input) -> Parsed<Word> {
    let first = require(what, word).parse_next(input)?;
    let mut word = Word { text: first.text.into(), span: first.span };
    loop {
        let Token { kind, text, span } = peek(input, 0);
        let joins = text == "-" || matches!(kind, Kind::Word | Kind::Number);
        if !joins || span.start != word.span.end {
            return Ok(word);
        }
        word.text += text;
        word.span.end = span.end;
        input.next_token();
    }
}

fn procedure<'a>(input: &mut Input<'a>) -> Parsed<Procedure<'a>> {
    let name = new_name(input)?;
    if name.text.parse::<SettingWord>().is_ok() {
        let message = format!("`{}` begins a setting, so it cannot name a procedure", name.text);
        return Err(CompileError::new(name.span, message).into());
    }
    let parameters = list_until(")", (new_name, parameter_type));
    let parameters = preceded(must("("), parameters).parse_next(input)?;
    let has_result = opt((token("->"), must("int"))).parse_next(input)?.is_some();
    Ok(Procedure { name, parameters, has_result, body: block(input)? })
}

fn parameter_type(input: &mut Input) -> Parsed<Type> {
    if !skip(":", input) || skip("int", input) {
        return Ok(Type::Integer);
    }
    let class = opt(spelled)
        .parse_next(input)?
        .ok_or_else(|| not_among("a type", &["int", "window", "buffer", "mutex"], input))?;
    let array = opt((token("["), must("]"))).parse_next(input)?.is_some();
    Ok(Type::Object { class, array })
}
