//! Statements.

use super::expression::constant;
use super::place::check_bare;
use super::scope::{Binding, Meaning};
use super::{Resolved, Resolver};
use crate::CompileError;
use crate::limits::{MAX_ELEMENTS, MAX_MEMBERS};
use crate::operator::Binary;
use crate::program::*;
use crate::syntax::tree::{self, Class, ExprKind, Name, Path};
use transom_runtime::backend::SourceSpan;

const VARIABLE: Meaning = Meaning::Integer { counter: false };

impl<'a> Resolver<'a> {
    pub(super) fn statement(&mut self, statement: &tree::Statement<'a>) -> Resolved<Statement> {
        use {StatementKind as To, tree::StatementKind as From};
        let site = statement.span;
        // A name is declared even if its statement is faulty, so that its uses are not errors too.
        let kind = match &statement.kind {
            From::Let(name, value) => {
                let value = self.expression(value);
                self.declare(*name, VARIABLE);
                To::Let(value?)
            }
            From::Declare { name, members, object } => {
                let declaration = self.declaration(*name, members.as_ref(), object);
                let class = match object {
                    tree::Object::Buffer(..) => Class::Buffer,
                    tree::Object::Window { .. } => Class::Window,
                    tree::Object::Mutex => Class::Mutex,
                };
                let array = members.is_some();
                self.declare(*name, Meaning::Object { class, array, lent: false });
                To::Declare(declaration?)
            }
            From::Receive(receive) => {
                let resolved = self.receive(receive);
                receive.status.iter().for_each(|&name| self.declare(name, VARIABLE));
                To::Receive(resolved?)
            }
            From::Assign(path, operator, value) => self.assignment(path, *operator, value, site)?,
            From::Free(window) => To::Free(self.own_window(window, "free")?),
            From::Attach(window) => To::Attach(self.own_window(window, "attach")?),
            From::Detach(window) => To::Detach(self.handle(window, Class::Window)?),
            From::Operation { target, rank, action } => {
                let (window, elements) = self.elements(target, &[Class::Window])?;
                let (rank, action) = (self.expression(rank)?, self.action(action)?);
                To::Operation(Operation { window, elements, rank, action }.into())
            }
            From::Synchronise(window, call) => {
                To::Synchronise(self.handle(window, Class::Window)?, self.synchronisation(call)?)
            }
            From::Barrier => To::Barrier,
            From::Send { data, destination, tag } => To::Send {
                data: self.data(data)?,
                destination: self.expression(destination)?,
                tag: self.expression(tag)?,
            },
            From::Assert(condition) => To::Assert(self.conjuncts(condition)?),
            From::Call(call) => To::Call(self.call(call, false)?),
            From::Return(value) => To::Return(self.result(value.as_ref(), site)?),
            From::Break => self.check_in_loop("break", site).map(|()| To::Break)?,
            From::Continue => self.check_in_loop("continue", site).map(|()| To::Continue)?,
            From::Block(block) => To::Block(self.block(block)),
            From::If { arms, otherwise } => {
                let arm =
                    |(condition, body): &_| Ok((self.expression(condition)?, self.block(body)));
                let arms = arms.iter().map(arm).collect::<Resolved<_>>()?;
                To::If { arms, otherwise: otherwise.as_ref().map(|block| self.block(block)) }
            }
            From::For(counted) => To::For(self.counted(counted, false)?),
            From::Parallel(counted) => To::Parallel(self.counted(counted, true)?),
            From::While(condition, body) => To::While(
                self.expression(condition)?,
                self.block_with(body, |this| this.context.in_loop = true),
            ),
            From::Critical(mutex, body) => {
                To::Critical(self.handle(mutex, Class::Mutex)?, self.block(body))
            }
        };
        Ok(Statement { kind, site })
    }

    fn declaration(
        &mut self,
        name: Name<'a>,
        members: Option<&tree::Expr<'a>>,
        object: &tree::Object<'a>,
    ) -> Resolved<Declaration> {
        let members = members.map(|count| self.size(count, "members", MAX_MEMBERS)).transpose()?;
        let object = match object {
            tree::Object::Mutex => Object::Mutex,
            tree::Object::Buffer(datatype, len) => {
                Object::Buffer(*datatype, self.size(len, "elements", MAX_ELEMENTS)?)
            }
            tree::Object::Window { memory: Memory::Over(path), options } => {
                Object::Window(Memory::Over(self.place(path)?), *options)
            }
            tree::Object::Window { memory: Memory::Fresh(flavour, datatype, len), options } => {
                let len = self.size(len, "elements", MAX_ELEMENTS)?;
                Object::Window(Memory::Fresh(*flavour, *datatype, len), *options)
            }
        };
        Ok(Declaration { name: name.text.into(), members, object })
    }

    /// A size that is already known to be too large is refused now. The run checks the others.
    fn size(&mut self, size: &tree::Expr<'a>, what: &str, limit: usize) -> Resolved<Expr> {
        let resolved = self.expression(size)?;
        match constant(&resolved) {
            Ok(Some(value)) if value > limit as i64 => {
                let message = format!("{value} {what} are more than the limit of {limit}");
                Err(CompileError::new(size.span, message))
            }
            _ => Ok(resolved),
        }
    }

    fn assignment(
        &mut self,
        path: &Path<'a>,
        operator: Option<Binary>,
        value: &tree::Data<'a>,
        site: SourceSpan,
    ) -> Resolved<StatementKind> {
        let Binding { meaning, slot, teams, .. } = self.lookup(path.name)?;
        let refuse = |why: &str| {
            CompileError::new(path.span, format!("`{}` cannot be assigned: {why}", path.name.text))
        };
        let integer = |this: &mut Self| match value {
            tree::Data::Expr(value) => this.expression(value),
            _ => Err(CompileError::new(site, "this assignment takes one integer")),
        };
        match (meaning, operator) {
            (Meaning::Object { .. }, Some(operator)) => {
                Ok(StatementKind::Update(self.place(path)?, operator, integer(self)?))
            }
            (Meaning::Object { .. }, None) => match value {
                tree::Data::InPlace(source) => {
                    Err(CompileError::new(source.span, "an assignment always copies")
                        .help("leave out the `&`"))
                }
                _ => Ok(StatementKind::Store(self.place(path)?, self.data(value)?)),
            },
            (Meaning::Parameter(_) | Meaning::Integer { counter: true }, _) => {
                Err(refuse(&format!("it is {meaning}")).help("copy it into a variable with `let`"))
            }
            _ if teams != self.context.teams => {
                Err(refuse("each thread of the `parallel` has only a copy")
                    .help(format!("threads share buffers: `buffer {}: i64`", path.name.text)))
            }
            _ => {
                check_bare(path, &path.subscripts, meaning)?;
                Ok(StatementKind::Assign(Variable(slot), operator, integer(self)?))
            }
        }
    }

    fn action(
        &mut self,
        action: &Action<tree::Data<'a>, Path<'a>>,
    ) -> Resolved<Action<Data, Place>> {
        use Action::*;
        Ok(match action {
            Put(data) => Put(self.data(data)?),
            Get(result) => Get(self.place(result)?),
            Accumulate(op, data) => Accumulate(*op, self.data(data)?),
            GetAccumulate(op, data, result) => {
                GetAccumulate(*op, self.data(data)?, self.place(result)?)
            }
            FetchAndOp(op, data, result) => FetchAndOp(*op, self.data(data)?, self.place(result)?),
            CompareAndSwap { expected, new, result } => CompareAndSwap {
                expected: self.data(expected)?,
                new: self.data(new)?,
                result: self.place(result)?,
            },
        })
    }

    fn synchronisation(
        &mut self,
        call: &Synchronisation<tree::Expr<'a>>,
    ) -> Resolved<Synchronisation<Expr>> {
        use Synchronisation::*;
        Ok(match call {
            Fence(assert) => Fence(*assert),
            Post(group, assert) => Post(self.group(group)?, *assert),
            Start(group, assert) => Start(self.group(group)?, *assert),
            Complete => Complete,
            Wait => Wait,
            Lock(target, lock, assert) => Lock(self.expression(target)?, *lock, *assert),
            Unlock(target) => Unlock(self.expression(target)?),
            LockAll(assert) => LockAll(*assert),
            UnlockAll => UnlockAll,
            Flush(target) => Flush(self.expression(target)?),
            FlushLocal(target) => FlushLocal(self.expression(target)?),
            FlushAll => FlushAll,
            FlushLocalAll => FlushLocalAll,
            Sync => Sync,
        })
    }

    fn group(&mut self, group: &[Members<tree::Expr<'a>>]) -> Resolved<Vec<Members<Expr>>> {
        use Members::*;
        let each = |members: &_| {
            Ok(match members {
                One(rank) => One(self.expression(rank)?),
                Range(start, end) => Range(self.expression(start)?, self.expression(end)?),
                All => All,
                Others => Others,
            })
        };
        group.iter().map(each).collect()
    }

    fn receive(&mut self, receive: &tree::Receive<'a>) -> Resolved<Receive> {
        Ok(Receive {
            into: receive.into.as_ref().map(|path| self.place(path)).transpose()?,
            source: self.optional(receive.source.as_ref())?,
            tag: self.optional(receive.tag.as_ref())?,
            status: receive.status.len(),
        })
    }

    fn conjuncts(&mut self, condition: &tree::Expr<'a>) -> Resolved<Vec<(Expr, SourceSpan)>> {
        let ExprKind::Binary(Binary::And, left, right) = &*condition.kind else {
            return Ok(vec![(self.expression(condition)?, condition.span)]);
        };
        let mut conjuncts = self.conjuncts(left)?;
        conjuncts.extend(self.conjuncts(right)?);
        Ok(conjuncts)
    }

    fn result(
        &mut self,
        value: Option<&tree::Expr<'a>>,
        site: SourceSpan,
    ) -> Resolved<Option<Expr>> {
        let refuse = |message: String| Err(CompileError::new(site, message));
        let Some(tree::Procedure { name, has_result, .. }) = self.context.procedure else {
            return refuse("`return` stands outside any procedure".into());
        };
        match (has_result, value) {
            _ if self.context.teams > 0 => refuse("`return` cannot leave a `parallel`".into()),
            (true, None) => refuse(format!("`{}` must return an integer", name.text)),
            (false, Some(_)) => refuse(format!("`{}` is declared without `-> int`", name.text)),
            _ => self.optional(value),
        }
    }

    fn check_in_loop(&self, keyword: &str, site: SourceSpan) -> Resolved<()> {
        if self.context.in_loop {
            return Ok(());
        }
        let of_thread = if self.context.teams > 0 { " of its thread" } else { "" };
        Err(CompileError::new(site, format!("`{keyword}` stands outside any loop{of_thread}")))
    }

    fn counted(&mut self, counted: &tree::Counted<'a>, parallel: bool) -> Resolved<Counted> {
        let (start, end) = (self.expression(&counted.start)?, self.expression(&counted.end)?);
        let body = self.block_with(&counted.body, |this| {
            this.context.in_loop = !parallel;
            this.context.teams += usize::from(parallel);
            this.declare(counted.name, Meaning::Integer { counter: true });
        });
        Ok(Counted { start, end, body })
    }
}
