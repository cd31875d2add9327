//! `flush-shared-acks`, after Open MPI 1.10.5: a window has one count of expected
//! acknowledgements, and each flusher assigns it. Two flushers at once drive it below zero, where
//! it stays, or one takes the other's acknowledgement for its own and returns early.

use super::{Counter, Decorator, Mutex};
use std::collections::VecDeque;
use transom_runtime::backend::{BackendWindow, Synchronise};
use transom_runtime::platform::{Counter as _, Mutex as _};
use transom_runtime::{Rank, Result};

#[derive(Default)]
struct State {
    expected: i64,
    requests: VecDeque<Option<Rank>>,
    changes: u64,
}

pub struct Acks {
    state: Mutex<State>,
    changed: Counter,
}

enum Next {
    Return,
    Serve(Option<Rank>),
    Await(u64),
}

impl Acks {
    pub fn new() -> Self {
        Acks { state: Mutex::new(State::default()), changed: Counter::default() }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        self.state.with(|state| {
            change(state);
            state.changes += 1;
            self.changed.signal(1);
        });
    }
}

impl Decorator for Acks {
    fn synchronise(&self, inner: &dyn BackendWindow, call: Synchronise<'_>) -> Result<bool> {
        let Synchronise::Flush(target) = call else { return inner.synchronise(call) };
        self.change(|state| {
            state.expected = 1;
            state.requests.push_back(target);
        });
        // Whoever waits makes progress for all.
        loop {
            let next = self.state.with(|state| match state.expected {
                0 => Next::Return,
                _ => state.requests.pop_front().map_or(Next::Await(state.changes + 1), Next::Serve),
            });
            match next {
                Next::Return => return Ok(true),
                Next::Serve(target) => {
                    inner.synchronise(Synchronise::Flush(target))?;
                    self.change(|state| state.expected -= 1);
                }
                Next::Await(changes) => self.changed.wait(changes),
            }
        }
    }
}
