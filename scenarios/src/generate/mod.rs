//! Seeded random scenarios, to hold one search engine to another.
//!
//! A scenario is one or more phases. A phase is a valid pattern of synchronisation (`skeleton`),
//! filled with accesses that mostly contend for one element (`access`), so that it has several
//! outcomes. Every result is loaded, since an outcome is what the threads load. Somewhat under
//! half of the scenarios are then given a flaw (`mutate`).

mod access;
mod mutate;
mod skeleton;

use fastrand::Rng;
use transom_runtime::Op;

/// How large a scenario is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Small enough to enumerate every interleaving: two threads that make about five calls each,
    /// or three ranks that make one or two.
    Tiny,
    /// Two to four ranks, perhaps with threads, that make up to about ten calls each.
    Small,
}

/// The text of a scenario. It always compiles, and depends only on the arguments.
///
/// ```
/// use transom_scenarios::Scenario;
/// use transom_scenarios::generate::{Size, scenario};
///
/// let text = scenario(7, Size::Tiny);
/// assert!(Scenario::compile("generated", &text, &[], None).unwrap().ranks() <= 3);
/// ```
pub fn scenario(seed: u64, size: Size) -> String {
    let mut generator = Generator::new(seed, size);
    let mut scripts = generator.phases();
    if generator.flaw == Some(Flaw::Mutation) {
        mutate::mutate(&mut scripts, &mut generator.rng);
    }
    let body = branches("rank", scripts);
    indent([vec![format!("# {size:?}, seed {seed}")], generator.declarations(&body), body].concat())
}

/// Lines of text. One that ends in `{` opens a block, and one that starts with `}` closes it. Any
/// other is whole statements, and compiles wherever it is moved within its block.
type Script = Vec<String>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flaw {
    /// A call is dropped, moved, repeated or altered.
    Mutation,
    /// Accesses are chosen with no regard for each other.
    Carelessness,
    /// An assertion takes one order of the accesses for granted.
    Presumption,
}

struct Generator {
    rng: Rng,
    size: Size,
    flaw: Option<Flaw>,
    ranks: usize,
    /// What follows the window's type in its declaration.
    flavour: &'static str,
    /// The windows, all alike, and the one that the phase at hand uses.
    windows: usize,
    window: String,
    /// The elements of each rank's part.
    len: usize,
    /// The operation that contending accumulates share.
    op: Op,
    /// What every element holds at first.
    initial: i64,
    /// How many results in four are never loaded.
    unread: u8,
    /// The elements of the buffer `r` that are taken. None is used for two things.
    slots: usize,
    variables: usize,
}

impl Generator {
    fn new(seed: u64, size: Size) -> Self {
        let mut rng = Rng::with_seed(seed);
        let flaw = weighted(
            &mut rng,
            &[
                (54, None),
                (31, Some(Flaw::Mutation)),
                (8, Some(Flaw::Carelessness)),
                (7, Some(Flaw::Presumption)),
            ],
        );
        let ranks = match size {
            Size::Tiny => weighted(&mut rng, &[(14, 1), (76, 2), (10, 3)]),
            Size::Small => weighted(&mut rng, &[(55, 2), (35, 3), (10, 4)]),
        };
        let op =
            if rng.bool() { pick(&mut rng, &[Op::Sum, Op::Replace]) } else { any_op(&mut rng) };
        // These leave a zero as it is, so their order would not show.
        let initial = if matches!(op, Op::Prod | Op::Min | Op::Band | Op::Land) { 7 } else { 0 };
        let flavours = [(5, "allocated"), (2, "shared"), (1, "created"), (2, "dynamic")];
        let flavour = weighted(&mut rng, &flavours);
        let windows = if initial == 0 && rng.u8(..12) == 0 { 2 } else { 1 };
        let len = rng.usize(1..=2);
        let unread = weighted(&mut rng, &[(17, 0), (1, 2), (2, 4)]);
        let (window, slots, variables) = (String::new(), 0, 0);
        Generator {
            rng,
            size,
            flaw,
            ranks,
            flavour,
            windows,
            window,
            len,
            op,
            initial,
            unread,
            slots,
            variables,
        }
    }

    /// One script for each rank.
    fn phases(&mut self) -> Vec<Script> {
        let two = self.size == Size::Small && self.ranks == 2 && self.rng.bool();
        let mut scripts = vec![Script::new(); self.ranks];
        for phase in 0..=usize::from(two) {
            self.window = match self.windows {
                1 => "w".into(),
                windows => format!("w[{}]", self.rng.usize(..windows)),
            };
            if phase > 0 {
                everyone(&mut scripts, "barrier");
            }
            self.phase(&mut scripts);
        }
        if self.flavour == "dynamic" && self.initial == 0 && self.one_in(4) {
            everyone(&mut scripts, "barrier");
            let rank = self.rng.usize(..self.ranks);
            scripts[rank].push(format!("detach {}", self.window));
            if self.rng.bool() {
                everyone(&mut scripts, format!("attach {}", self.window));
            }
        } else if self.one_in(10) {
            everyone(&mut scripts, format!("free {}", self.window));
        }
        scripts
    }

    /// What `body` uses, and no more: each collective call multiplies the interleavings.
    fn declarations(&mut self, body: &Script) -> Script {
        let uses = |name: &str| {
            body.iter().flat_map(|line| line.split(|c: char| !c.is_alphabetic())).any(|w| w == name)
        };
        let mut lines = vec![format!("ranks {}", self.ranks)];
        if uses("peek") {
            lines.push("proc peek(b: buffer, i) -> int { return b[i] }".into());
        }
        if uses("r") {
            lines.push(format!("buffer r: i64[{}]", self.slots));
        }
        if uses("m") {
            lines.push("mutex m".into());
        }
        if !uses("w") {
            return lines;
        }
        let Generator { len, flavour, initial, .. } = *self;
        let lockless = !uses("lock") && self.one_in(5);
        let mut options = if lockless { " no_locks" } else { "" }.to_string();
        if initial != 0 {
            lines.push(format!("buffer memory: i64[{len}]; memory = {initial}"));
            lines.push(format!("window w over memory{options}"));
            return lines;
        }
        if self.flaw == Some(Flaw::Carelessness) && flavour == "allocated" && self.one_in(4) {
            options += " uninitialised";
        }
        let members = if self.windows > 1 { format!("[{}]", self.windows) } else { String::new() };
        lines.push(format!("window w{members}: i64[{len}] {flavour}{options}"));
        lines
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    /// ` word`, now and then.
    fn perhaps(&mut self, word: &str) -> String {
        if self.one_in(3) { format!(" {word}") } else { String::new() }
    }

    /// The first of `count` unused elements of `r`.
    fn take_slots(&mut self, count: usize) -> usize {
        self.slots += count;
        self.slots - count
    }

    fn slot(&mut self) -> String {
        format!("r[{}]", self.take_slots(1))
    }

    fn variable(&mut self) -> String {
        self.variables += 1;
        format!("x{}", self.variables)
    }

    /// A line that makes `element` part of the outcome.
    fn load(&mut self, element: &str) -> String {
        format!("let {} = {element}", self.variable())
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn weighted<T: Copy>(rng: &mut Rng, choices: &[(usize, T)]) -> T {
    let repeated = choices.iter().flat_map(|&(weight, choice)| std::iter::repeat_n(choice, weight));
    pick(rng, &repeated.collect::<Vec<_>>())
}

/// Any operation that writes.
fn any_op(rng: &mut Rng) -> Op {
    let ops = Op::ON_NUMBERS.into_iter();
    pick(rng, &ops.filter(|&op| op != Op::NoOp).collect::<Vec<_>>())
}

fn everyone(scripts: &mut [Script], line: impl ToString) {
    scripts.iter_mut().for_each(|script| script.push(line.to_string()));
}

/// An `if` that runs the script whose position is the value of `variable`.
fn branches(variable: &str, scripts: Vec<Script>) -> Script {
    let mut lines = Script::new();
    let last = scripts.len() - 1;
    for (value, script) in scripts.into_iter().enumerate() {
        lines.push(match value {
            0 => format!("if {variable} == 0 {{"),
            _ if value == last => "} else {".into(),
            _ => format!("}} else if {variable} == {value} {{"),
        });
        lines.extend(script);
    }
    lines.push("}".into());
    lines
}

fn indent(lines: Script) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in lines {
        depth -= usize::from(line.starts_with('}'));
        text.extend(["    ".repeat(depth).as_str(), &line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scenario;
    use crate::syntax::keyword::Keyword;
    use std::collections::HashSet;
    use strum::VariantNames;

    #[test]
    fn every_scenario_compiles_and_every_word_occurs() {
        let others = "proc test any as tag else all others exclusive allocated shared created \
            dynamic over uninitialised no_locks nocheck nostore noput noprecede nosucceed";
        for size in [Size::Tiny, Size::Small] {
            let ops = Op::ON_NUMBERS.map(|op| op.to_string());
            let words = Keyword::VARIANTS.iter().copied().chain(ops.iter().map(String::as_str));
            let mut unseen: HashSet<_> = words.chain(others.split(' ')).collect();
            for seed in 0..2000 {
                let text = scenario(seed, size);
                if let Err(errors) = Scenario::compile("generated", &text, &[], None) {
                    panic!("{errors:?}\n{text}");
                }
                text.split_whitespace().for_each(|word| _ = unseen.remove(word));
            }
            assert!(unseen.is_empty(), "no {size:?} scenario has {unseen:?}");
        }
    }

    #[test]
    fn seeds_give_different_scenarios_and_repeat_them() {
        let body = |seed| scenario(seed, Size::Tiny).split_once('\n').unwrap().1.to_string();
        assert_eq!(body(3), body(3));
        assert!((0..1000).map(body).collect::<HashSet<_>>().len() > 900);
    }
}
