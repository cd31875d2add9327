//! Parts of a search, as one worker hands them to another.

use super::{Dpor, Node, Sleeper};
use crate::hash::hash;
use crate::kernel::Choice;
use serde::{Deserialize, Serialize};

/// The steps that lead to a branch. The default is the whole search.
#[derive(Default, Serialize, Deserialize)]
pub struct Job {
    nodes: Vec<Node>,
    /// How many of those other workers have too.
    shared: usize,
}

/// The choices that have been made at one shared step.
#[derive(Default)]
pub struct Made(Vec<Sleeper>);

impl Job {
    pub fn depth(&self) -> usize {
        self.nodes.len()
    }

    /// Names the step at which it branches.
    pub fn way(&self) -> u64 {
        let before = &self.nodes[..self.depth().saturating_sub(1)];
        before.iter().fold(0, |way, node| hash((way, node.taken.actor, node.taken.alternative)))
    }

    /// Adds its choice to those that have been `made` at that step, which it then need not repeat.
    /// Returns `false` if it is one of them.
    pub fn join(&mut self, Made(made): &mut Made) -> bool {
        let Some(Node { taken, branch: Some(branch), .. }) = self.nodes.last_mut() else {
            return false;
        };
        for &sleeper in &branch.asleep {
            match made.iter_mut().find(|known| known.choice == sleeper.choice) {
                Some(known) => known.only_reads |= sleeper.only_reads,
                None => made.push(sleeper),
            }
        }
        if made.iter().any(|known| known.choice == *taken) {
            return false;
        }
        branch.asleep = made.iter().copied().collect();
        made.push(Sleeper { choice: *taken, only_reads: false });
        true
    }
}

impl Dpor {
    /// All that is left of the search.
    pub fn into_job(self) -> Job {
        Job { nodes: self.nodes, shared: 0 }
    }

    pub fn resume(Job { nodes, shared }: Job) -> Dpor {
        let departs_in = nodes.last().and_then(|node| node.branch.as_ref()?.region);
        // Whoever had it may have merged executions, and left races of the first steps for later.
        let unreversed = Some(0);
        Dpor { fresh: nodes.len(), nodes, shared, departs_in, unreversed, ..Dpor::default() }
    }

    /// Shares the steps as far as the first that has a branch to spare. Returns whether one has.
    pub fn give_up_first_branch(&mut self) -> bool {
        let has_todo =
            |node: &Node| node.branch.as_ref().is_some_and(|branch| !branch.todo.is_empty());
        let first = self.nodes.iter().skip(self.shared).position(has_todo);
        self.shared += first.map_or(0, |first| first + 1);
        first.is_some()
    }

    /// The reversals at shared steps that nobody has heard of yet.
    pub fn proposals(&mut self) -> Vec<Job> {
        let mut new = Vec::new();
        for (depth, node) in self.nodes.iter_mut().take(self.shared).enumerate() {
            if let Some(branch) = &mut node.branch {
                let told = std::mem::replace(&mut branch.told, branch.todo.len());
                new.extend(branch.todo[told..].iter().map(|&choice| (depth, choice)));
            }
        }
        let propose = |(depth, choice): (usize, Choice)| {
            let mut nodes = self.nodes[..=depth].to_vec();
            nodes[depth].switch_to(choice);
            Job { nodes, shared: depth + 1 }
        };
        new.into_iter().map(propose).collect()
    }
}
