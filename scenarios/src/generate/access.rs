//! The operations that fill an epoch.

use super::{Flaw, Generator, Script, Size, any_op, pick, weighted};
use transom_runtime::Op;

/// How the accesses of one phase keep out of each other's way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discipline {
    /// They accumulate with one operation.
    Accumulate,
    /// They compare and swap.
    Swap,
    /// Each has its target to itself, because it goes to the next rank.
    Ring,
    /// Each has its target to itself, because it holds an exclusive lock.
    Exclusive,
}

/// What the accesses of one phase agree on.
#[derive(Clone, Copy)]
pub struct Plan {
    pub discipline: Discipline,
    /// The contended rank.
    pub home: usize,
    /// The contended element.
    pub index: usize,
}

/// One thread's share of an epoch.
pub struct Access {
    pub target: usize,
    pub calls: Script,
    /// To follow once the calls are complete at the origin.
    pub loads: Script,
}

impl Generator {
    /// A plan for accesses that may be concurrent.
    pub(super) fn plan(&mut self) -> Plan {
        use Discipline::*;
        let discipline = weighted(&mut self.rng, &[(13, Accumulate), (4, Swap), (3, Ring)]);
        self.plan_with(discipline)
    }

    /// A plan for concurrent accesses that may come from one rank.
    pub(super) fn atomic_plan(&mut self) -> Plan {
        let discipline = if self.one_in(4) { Discipline::Swap } else { Discipline::Accumulate };
        self.plan_with(discipline)
    }

    pub(super) fn plan_with(&mut self, discipline: Discipline) -> Plan {
        Plan { discipline, home: self.rng.usize(..self.ranks), index: self.rng.usize(..self.len) }
    }

    pub(super) fn target(&self, plan: Plan, origin: usize) -> usize {
        if plan.discipline == Discipline::Ring { (origin + 1) % self.ranks } else { plan.home }
    }

    /// The accesses of `actor`, which is a rank or a thread. Actors write different values. The
    /// first always fetches and the second always writes, so that their order shows.
    pub(super) fn access(&mut self, plan: Plan, actor: usize) -> Access {
        let target = self.target(plan, actor);
        let mut access = Access { target, calls: Script::new(), loads: Script::new() };
        let atomic = matches!(plan.discipline, Discipline::Accumulate | Discipline::Swap);
        let twice = atomic && self.size == Size::Small && self.ranks == 2 && self.one_in(3);
        for _ in 0..=usize::from(twice) {
            let (mut discipline, mut op) = (plan.discipline, self.op);
            if self.flaw == Some(Flaw::Carelessness) {
                use Discipline::*;
                discipline = pick(&mut self.rng, &[Accumulate, Swap, Ring, Ring]);
                op = any_op(&mut self.rng);
            }
            self.operation(Plan { discipline, ..plan }, op, actor, &mut access);
        }
        access
    }

    fn operation(&mut self, plan: Plan, op: Op, actor: usize, access: &mut Access) {
        let (window, target) = (self.window.clone(), access.target);
        let one = format!("{window}[{}] @ {target}", plan.index);
        let count = if self.one_in(4) { self.len } else { 1 };
        let some =
            if count == 1 { one.clone() } else { format!("{window}[0..{count}] @ {target}") };
        let value = actor + 2;
        let line = match plan.discipline {
            Discipline::Swap => {
                let (new, old) = (self.origin(value, 1, access), self.result(1, access));
                format!("compare_and_swap {one}, from {} to {new} -> {old}", self.initial)
            }
            Discipline::Accumulate => {
                let reads = actor != 1 && self.one_in(5);
                let mut update = |this: &mut Self, count| match reads {
                    true => "no_op".into(),
                    false => format!("{op} {}", this.origin(value, count, access)),
                };
                if actor > 0 && !reads && self.one_in(3) {
                    format!("accumulate {some}, {}", update(self, count))
                } else if self.one_in(3) {
                    let update = update(self, count);
                    format!("get_accumulate {some}, {update} -> {}", self.result(count, access))
                } else {
                    let update = update(self, 1);
                    format!("fetch_and_op {one}, {update} -> {}", self.result(1, access))
                }
            }
            Discipline::Exclusive if self.one_in(4) => {
                let old = self.slot();
                let flush = pick(&mut self.rng, &["flush", "flush_local"]);
                access.calls.push(format!("get {one} -> {old}"));
                access.calls.push(format!("{flush} {window} @ {target}"));
                format!("put {one}, {old} + {value}")
            }
            Discipline::Exclusive | Discipline::Ring => {
                let ordered = plan.discipline == Discipline::Exclusive && actor < 2;
                if if ordered { actor == 0 } else { self.rng.bool() } {
                    format!("get {some} -> {}", self.result(count, access))
                } else {
                    format!("put {some}, {}", self.origin(value, count, access))
                }
            }
        };
        access.calls.push(line);
    }

    /// `count` times `value`, to be copied or read in place.
    fn origin(&mut self, value: usize, count: usize, access: &mut Access) -> String {
        if self.one_in(4) {
            let start = self.take_slots(count);
            let elements = format!("r[{start}..{}]", start + count);
            access.calls.push(format!("{elements} = {value}"));
            format!("&{elements}")
        } else if count == 1 {
            value.to_string()
        } else {
            format!("{:?}", vec![value; count])
        }
    }

    /// `count` elements for a result, which `access` usually loads.
    fn result(&mut self, count: usize, access: &mut Access) -> String {
        let start = self.take_slots(count);
        if self.rng.u8(..4) >= self.unread {
            access.loads.push(self.read_back(start, count));
        }
        format!("r[{start}..{}]", start + count)
    }

    /// A line that loads `count` elements of `r`, in one of the ways that the language has.
    pub(super) fn read_back(&mut self, start: usize, count: usize) -> String {
        let (name, end) = (self.variable(), start + count);
        if self.flaw == Some(Flaw::Presumption) {
            self.flaw = None;
            return format!("assert r[{start}] == {}", self.initial);
        }
        match self.rng.u8(..8) {
            0 => format!("for i in {start}..{end} {{ let {name} = peek(r, i) }}"),
            1 => format!("for i in 0..{end} {{ if i < {start} {{ continue }}; assert r[i] >= 0 }}"),
            2 => format!("let {name} = 0; for i in {start}..{end} {{ {name} += r[i] }}"),
            _ => {
                let elements: Vec<_> = (start..end).map(|slot| format!("r[{slot}]")).collect();
                format!("let {name} = {}", elements.join(" + "))
            }
        }
    }
}
