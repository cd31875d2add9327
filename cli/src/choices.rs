//! Settings that come in layers: a scenario's header, and over it the flags or an `expect` line.

use std::num::NonZeroU32;
use std::str::FromStr;
use strum::VariantNames;
use transom_model::{Engine, Fault, Level, Settings, SourceError};
use transom_runtime::{Depths, Transport};
use transom_scenarios::{Expectation, Header, Word, suggest};

/// One layer of settings.
#[derive(Clone, Copy, Default)]
pub struct Choices {
    pub level: Option<Level>,
    pub engine: Option<Engine>,
    pub fault: Option<Fault>,
    pub transport: Option<Transport>,
    pub depth: Option<NonZeroU32>,
    pub total_depth: Option<NonZeroU32>,
}

impl Choices {
    pub fn of_header(header: &Header) -> Result<Choices, SourceError> {
        let Header { level, engine, fault, transport, depth, total_depth, .. } = header;
        let named = Choices::named(level, engine, fault, *transport)?;
        Ok(Choices { depth: *depth, total_depth: *total_depth, ..named })
    }

    pub fn of_expectation(expectation: &Expectation) -> Result<Choices, SourceError> {
        let Expectation { level, engine, fault, transport, .. } = expectation;
        Choices::named(level, engine, fault, *transport)
    }

    fn named(
        level: &Option<Word>,
        engine: &Option<Word>,
        fault: &Option<Word>,
        transport: Option<Transport>,
    ) -> Result<Choices, SourceError> {
        let choices = Choices {
            level: level.as_ref().map(|word| parse(word, "level")).transpose()?,
            engine: engine.as_ref().map(|word| parse(word, "engine")).transpose()?,
            fault: fault.as_ref().map(|word| parse(word, "fault")).transpose()?,
            transport,
            ..Choices::default()
        };
        let program_level = level.as_ref().filter(|_| choices.level == Some(Level::Program));
        let span = program_level.or(fault.as_ref()).map(|word| word.span);
        choices.consistent().map_err(|message| SourceError { span, message, help: None })
    }

    /// Refuses a layer that asks for one level or transport, and also for what implies the other.
    pub fn consistent(self) -> Result<Choices, String> {
        let needs_runtime = match (self.level, self.fault, self.engine) {
            (Some(Level::Program), Some(fault), _) => format!("the fault `{fault}`"),
            (Some(Level::Program), _, Some(Engine::Loom)) => "the engine `loom`".to_owned(),
            (_, Some(fault), _) => {
                return self.clash(fault).map_or(Ok(self), |(needed, given)| Err(format!(
                    "the fault `{fault}` needs the transport `{needed}`, but the transport is `{given}`"
                )));
            }
            _ => return Ok(self),
        };
        Err(format!("{needs_runtime} needs the level `runtime`, but the level is `program`"))
    }

    /// The transport that `fault` needs and the one that this layer asks for, if they differ.
    fn clash(self, fault: Fault) -> Option<(Transport, Transport)> {
        fault.transport().zip(self.transport).filter(|(needed, given)| needed != given)
    }

    /// The settings of this layer, with `lower` and then the defaults for what it leaves open.
    pub fn over(self, mut lower: Choices) -> Settings {
        if self.level == Some(Level::Program) {
            // These would bring the runtime level back.
            lower.fault = None;
            lower.engine.take_if(|engine| *engine == Engine::Loom);
        }
        if lower.fault.is_some_and(|fault| self.clash(fault).is_some()) {
            // It would bring its transport back. The level that it implied stays.
            (lower.fault, lower.level) = (None, Some(Level::Runtime));
        }
        Settings {
            level: self.level.or(lower.level).unwrap_or_default(),
            engine: self.engine.or(lower.engine).unwrap_or_default(),
            fault: self.fault.or(lower.fault),
            transport: self.transport.or(lower.transport).unwrap_or_default(),
            depths: Depths {
                per_peer: self.depth.or(lower.depth).unwrap_or(Depths::default().per_peer),
                total: self.total_depth.or(lower.total_depth),
            },
            ..Settings::default()
        }
    }
}

fn parse<T: FromStr + VariantNames>(word: &Word, what: &str) -> Result<T, SourceError> {
    word.text.parse().map_err(|_| unknown(word, what, T::VARIANTS))
}

/// The error for a `word` that is none of the `known` names of a `what`.
pub fn unknown(word: &Word, what: &str, known: &[&str]) -> SourceError {
    let help = match suggest(&word.text, known.iter().copied()) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => format!("use one of: {}", known.join(", ")),
    };
    let message = format!("there is no {what} `{}`", word.text);
    SourceError { span: Some(word.span), message, help: Some(help) }
}
