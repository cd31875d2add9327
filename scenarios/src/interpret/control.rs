//! Statements, and the flow of control between them.

use super::Frame;
use super::objects::Slot;
use crate::limits::MAX_CALL_DEPTH;
use crate::program::{Block, Call, Counted, Expr, Handle, Statement, StatementKind, Variable};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::ControlFlow::{self, Break, Continue};
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Backend, Error};

/// Why a block is left before its end.
#[derive(Clone, Copy)]
pub enum Exit {
    Break,
    Continue,
    Return(Option<i64>),
}

type Flow = ControlFlow<Exit>;

/// What a loop does after a round that ended in `flow`: `None` is to go round again.
fn after_round(flow: Flow) -> Option<Flow> {
    match flow {
        Continue(()) | Break(Exit::Continue) => None,
        Break(Exit::Break) => Some(Continue(())),
        Break(Exit::Return(_)) => Some(flow),
    }
}

// The checker's threads have small stacks. So what `statement` calls is not inlined into it, and
// a level of nesting costs only the locals of the statement that nests.
impl<B: Backend> Frame<'_, B> {
    pub(super) fn block(&mut self, block: &Block) -> Flow {
        let (integers, objects) = (self.integers.len(), self.objects.len());
        let flow = block.statements.iter().try_for_each(|statement| self.statement(statement));
        self.integers.truncate(integers);
        if self.objects.len() > objects {
            self.end_objects(objects, block.end);
        }
        flow
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        use StatementKind as S;
        let site = statement.site;
        match &statement.kind {
            S::Let(value) => {
                let value = self.evaluate(value);
                self.integers.push(value);
            }
            S::Assign(Variable(slot), operator, value) => {
                let value = self.evaluate(value);
                self.integers[*slot] = operator.map_or(value, |operator| {
                    self.arithmetic(operator.apply(self.integers[*slot], value), site)
                });
            }
            S::Store(place, data) => self.store(place, data, site),
            S::Update(place, operator, value) => self.update(place, *operator, value, site),
            S::Declare(declaration) => self.declare(declaration, site),
            S::Free(window) => self.free(window, site),
            S::Attach(window) => self.attach(window, site),
            S::Detach(window) => self.detach(window, site),
            S::Operation(operation) => self.operation(operation, site),
            S::Synchronise(window, call) => self.synchronise(window, call, site),
            S::Barrier => self.barrier(site),
            S::Send { data, destination, tag } => self.send(data, destination, tag, site),
            S::Receive(receive) => self.receive(receive, site),
            S::Assert(conditions) => self.assert(conditions, site),
            S::Call(call) => _ = self.invoke(call),
            S::Parallel(team) => self.parallel(team, site),
            S::Return(value) => return Break(Exit::Return(self.optional(value))),
            S::Break => return Break(Exit::Break),
            S::Continue => return Break(Exit::Continue),
            S::Block(block) => return self.block(block),
            S::If { arms, otherwise } => {
                let taken = arms.iter().find(|(condition, _)| self.evaluate(condition) != 0);
                if let Some(block) = taken.map(|(_, block)| block).or(otherwise.as_ref()) {
                    return self.block(block);
                }
            }
            S::For(counted) => return self.for_loop(counted, site),
            S::While(condition, body) => return self.while_loop(condition, body, site),
            S::Critical(mutex, body) => return self.critical(mutex, body, site),
        }
        Continue(())
    }

    fn block_with_counter(&mut self, block: &Block, count: i64) -> Flow {
        self.integers.push(count);
        let flow = self.block(block);
        self.integers.pop();
        flow
    }

    #[inline(never)]
    fn for_loop(&mut self, Counted { start, end, body }: &Counted, site: SourceSpan) -> Flow {
        let mut counts = self.evaluate(start)..self.evaluate(end);
        let round = |count| {
            self.comm.at(site).counted_loop();
            after_round(self.block_with_counter(body, count))
        };
        counts.find_map(round).unwrap_or(Continue(()))
    }

    #[inline(never)]
    fn while_loop(&mut self, condition: &Expr, body: &Block, site: SourceSpan) -> Flow {
        let comm = self.comm;
        let watch = comm.at(site).watch_loop();
        while self.evaluate(condition) != 0 {
            if let Some(flow) = after_round(self.block(body)) {
                return flow;
            }
            // Equal hashes pass for a proof that the loop repeats itself, so the hash is a strong
            // one. Its keys are fixed, so that a replay sees the same values.
            let variables = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.integers);
            comm.at(site);
            watch.again(variables);
        }
        Continue(())
    }

    #[inline(never)]
    fn critical(&mut self, mutex: &Handle, body: &Block, site: SourceSpan) -> Flow {
        let mutex = self.mutex(mutex, site).clone();
        self.comm.at(site);
        mutex.with(|()| {
            let flow = self.block(body);
            self.comm.at(site);
            flow
        })
    }

    #[inline(never)]
    fn parallel(&self, Counted { start, end, body }: &Counted, site: SourceSpan) {
        let (start, end) = (self.evaluate(start), self.evaluate(end));
        let threads = end.saturating_sub(start).max(0) as usize;
        let thread = |index: usize| {
            let objects = self.objects.iter().map(|slot| Slot::Lent(slot.members())).collect();
            let mut frame = Frame { integers: self.integers.clone(), objects, ..*self };
            self.comm.at(site);
            _ = frame.block_with_counter(body, start + index as i64);
            self.comm.at(site);
            Ok(())
        };
        self.call(site, || self.comm.parallel(threads, thread));
    }

    /// Calls a procedure, and returns its result if it gave one.
    #[inline(never)]
    pub(super) fn invoke(&self, call: &Call) -> Option<i64> {
        let integers = call.integers.iter().map(|argument| self.evaluate(argument)).collect();
        let lend = |handle| Slot::Lent(self.members(handle, call.span));
        let objects = call.objects.iter().map(lend).collect();
        let depth = self.depth + call.depth;
        if depth > MAX_CALL_DEPTH {
            self.too_deep(call.span);
        }
        self.comm.at(call.span).counted_loop();
        let body = &self.scenario.program.procedures[call.procedure];
        match (Frame { integers, objects, depth, ..*self }).block(body) {
            Break(Exit::Return(result)) => result,
            _ => None,
        }
    }

    #[cold]
    #[inline(never)]
    fn too_deep(&self, site: SourceSpan) -> ! {
        let message = format!("calls and their blocks nest more than {MAX_CALL_DEPTH} deep");
        self.fail(site, Error::Crash(message))
    }
}
