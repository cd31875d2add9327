//! Text to tokens.
//!
//! The lexer also matches brackets and counts operators. That bounds the height of the tree
//! before it is built, so no later pass needs a guard on its recursion.

use crate::CompileError;
use crate::limits::{MAX_FILE_BYTES, MAX_NESTING, MAX_OPERATORS, MAX_WORD_LENGTH};
use crate::operator::{Binary, Unary};
use transom_runtime::backend::SourceSpan;
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, one_of, take_till, take_while};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Symbol,
    /// A line break or `;`.
    Separator,
    /// Follows the last token, and has its span.
    End,
    Blank,
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: SourceSpan,
}

const BRACKETS: [(&str, &str); 3] = [("(", ")"), ("[", "]"), ("{", "}")];

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, CompileError> {
    if text.len() > MAX_FILE_BYTES {
        let message = format!("the file has {} bytes; the limit is {MAX_FILE_BYTES}", text.len());
        return Err(CompileError::new(None, message));
    }
    let (mut rest, mut tokens) = (text, Vec::<Token>::new());
    let mut shape = Shape::default();
    while let Ok((kind, taken)) = lexeme.with_taken().parse_next(&mut rest) {
        let end = (text.len() - rest.len()) as u32;
        let span = SourceSpan { start: end - taken.len() as u32, end };
        let token = Token { kind, text: taken, span };
        let continued = shape.in_list() || tokens.last().is_some_and(|last| last.text == ",");
        if kind != Kind::Blank && !(taken == "\n" && continued) {
            check_spelling(token)?;
            shape.add(token)?;
            tokens.push(token);
        }
    }
    if let Some(&opener) = shape.open.last() {
        return Err(unclosed(opener));
    }
    let last = tokens.iter().rfind(|token| token.kind != Kind::Separator);
    let span = last.map(|token| token.span).unwrap_or_default();
    tokens.push(Token { kind: Kind::End, text: "", span });
    Ok(tokens)
}

/// Fails only at the end of the text.
fn lexeme(input: &mut &str) -> Result<Kind, EmptyError> {
    let rest_of_word = || take_while(0.., |c: char| c.is_ascii_alphanumeric() || c == '_');
    let operator = alt((
        alt(("..", "->", "&&", "||")).void(),
        (alt(("<<", ">>")), opt('=')).void(),
        (one_of(b"+-*/%&|^<>=!"), opt('=')).void(),
        one_of(b"~()[]{},:@").void(),
    ));
    alt((
        take_while(1.., [' ', '\t', '\r']).value(Kind::Blank),
        ('#', take_till(0.., '\n')).value(Kind::Blank),
        one_of(['\n', ';']).value(Kind::Separator),
        (one_of('0'..='9'), rest_of_word()).value(Kind::Number),
        (one_of(('a'..='z', 'A'..='Z', '_')), rest_of_word()).value(Kind::Word),
        alt(("//", "/*")).value(Kind::Stray),
        operator.value(Kind::Symbol),
        any.value(Kind::Stray),
    ))
    .parse_next(input)
}

fn check_spelling(Token { kind, text, span }: Token) -> Result<(), CompileError> {
    if text.len() > MAX_WORD_LENGTH {
        let message = format!("a word may have at most {MAX_WORD_LENGTH} characters");
        return Err(CompileError::new(span, message));
    }
    if kind != Kind::Stray {
        return Ok(());
    }
    let error = CompileError::new(span, format!("`{}` has no meaning here", text.escape_debug()));
    Err(match text {
        "//" | "/*" => error.help("a comment starts with `#`"),
        "." => error.help("numbers are integers, and a range is written `a..b`"),
        _ => error,
    })
}

fn unclosed(opener: Token) -> CompileError {
    CompileError::new(opener.span, format!("this `{}` is never closed", opener.text))
}

/// The brackets that are open, and the operators of the statement so far.
#[derive(Default)]
struct Shape<'a> {
    open: Vec<Token<'a>>,
    operators: usize,
}

impl<'a> Shape<'a> {
    fn in_list(&self) -> bool {
        self.open.last().is_some_and(|opener| opener.text != "{")
    }

    fn add(&mut self, token: Token<'a>) -> Result<(), CompileError> {
        let Token { kind, text, span } = token;
        if kind == Kind::Separator || text == "{" {
            self.operators = 0;
        }
        if text == "@" || text.parse::<Binary>().is_ok() || text.parse::<Unary>().is_ok() {
            self.operators += 1;
        } else if BRACKETS.iter().any(|&(opener, _)| opener == text) {
            self.open.push(token);
        } else if let Some(&(wanted, _)) = BRACKETS.iter().find(|&&(_, closer)| closer == text) {
            match self.open.pop() {
                Some(opener) if opener.text == wanted => {}
                Some(opener) if opener.text != "{" => return Err(unclosed(opener)),
                _ => return Err(CompileError::new(span, format!("this `{text}` closes nothing"))),
            }
        }
        if self.operators > MAX_OPERATORS {
            let message = format!("a statement may have at most {MAX_OPERATORS} operators");
            return Err(CompileError::new(span, message).help("name a part of it with `let`"));
        }
        if self.open.len() > MAX_NESTING {
            let message = format!("brackets and blocks may nest at most {MAX_NESTING} deep");
            return Err(CompileError::new(span, message));
        }
        Ok(())
    }
}
