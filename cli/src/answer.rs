//! What a command has to say: a report, or the errors of a scenario that does not compile.

use std::panic::{self, AssertUnwindSafe};
use transom_model::{Refusal, Report, Token, Verdict};

/// What a command has to say.
#[derive(Debug)]
pub enum Answer {
    Report(Box<Report>),
    Refusal(Refusal),
}

/// A step that can end its command early, with the answer to give.
pub type Result<T> = std::result::Result<T, Answer>;

impl Answer {
    pub fn refused(reason: impl Into<String>) -> Answer {
        Report::refused(reason).into()
    }

    /// The answer that `check` comes to, however it ends.
    pub fn of(check: impl FnOnce() -> Result<Report>) -> Answer {
        Answer::catch(check).map_or_else(|early| early, Answer::from)
    }

    /// Runs `step`, and makes a panic in it an `internal` verdict.
    pub fn catch<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
        panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|payload| {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(payload.downcast_ref().copied()).unwrap_or("no message");
            Err(Report::internal(format!("transom panicked: {message}")).into())
        })
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Answer::Report(report) => report.verdict,
            Answer::Refusal(_) => Verdict::Refused,
        }
    }

    pub fn human(&self, colour: bool) -> String {
        match self {
            Answer::Report(report) => {
                let path = report.source.as_ref().map_or("FILE", |source| &source.path);
                report.human(colour, &|token| replay_command(path, token))
            }
            Answer::Refusal(refusal) => refusal.human(colour),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match self {
            Answer::Report(report) => report.json(),
            Answer::Refusal(refusal) => refusal.json(),
        }
    }
}

impl From<Report> for Answer {
    fn from(report: Report) -> Answer {
        Answer::Report(Box::new(report))
    }
}

/// A line to paste into a shell. It names this program as the user did, who may not have it on
/// `PATH`.
fn replay_command(path: &str, token: &Token) -> String {
    let program = std::env::args_os().next().unwrap_or("transom".into());
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    shlex::try_join([
        &*program.to_string_lossy(),
        "replay",
        &path,
        "--schedule",
        &token.to_string(),
    ])
    .expect("no argument, path or token holds a NUL")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_verdict() {
        let index = std::hint::black_box(7);
        let answer = Answer::of(|| panic!("no step {index}"));
        assert_eq!(answer.verdict().exit_code(), 4);
        assert_eq!(answer.json()["verdict"], "internal");
        assert_eq!(answer.human(false), "internal: transom panicked: no step 7\n");
    }
}
