//! Plain enumeration: every choice at every step, with no notion of independence.
//!
//! It is the oracle that the reduction is held to. Two kinds of step are taken as soon as they can
//! be, since each would multiply every search alike: those that only end a wait, and those within
//! the creation and freeing of windows.

use crate::kernel::{Choice, Kernel, Kind};

#[derive(Default)]
pub struct Enumerate {
    /// The choices still to try at each step, the current one last.
    stack: Vec<Vec<Choice>>,
}

/// A step that is taken as soon as it can be.
pub fn quiet_choice(kernel: &Kernel) -> Option<Choice> {
    kernel.certain().find(|choice| match kernel.kind(choice.actor) {
        Some(Kind::Access(accesses)) if accesses.is_empty() => true,
        Some(Kind::MayBlock(_)) => true,
        _ => kernel.actors[choice.actor.index()].quiet,
    })
}

impl Enumerate {
    /// Returns `None` if the program does not repeat what it did before.
    pub fn choose(&mut self, kernel: &Kernel) -> Option<Choice> {
        let depth = kernel.trace.events.len() - 1;
        if depth == self.stack.len() {
            let quiet = quiet_choice(kernel);
            self.stack.push(quiet.map_or_else(|| kernel.choices(), |choice| vec![choice]));
        }
        self.stack[depth].last().copied().filter(|&choice| kernel.allows(choice))
    }

    /// Moves on to the next execution. Returns whether there is one.
    pub fn advance(&mut self) -> bool {
        while let Some(choices) = self.stack.last_mut() {
            choices.pop();
            if !choices.is_empty() {
                return true;
            }
            self.stack.pop();
        }
        false
    }
}
