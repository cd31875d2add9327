//! A scenario as it was written.
//!
//! The types that take a parameter `E` keep their shape when names are resolved, and only their
//! expressions change.

use crate::Word;
use crate::operator::{Binary, Unary};
use transom_runtime::backend::{Flavour, SourceSpan};
use transom_runtime::{Assert, Datatype, LockType, Op, ThreadLevel, Transport, WindowOptions};

#[derive(Debug, Default)]
pub struct File<'a> {
    pub parameters: Vec<(Name<'a>, Expr<'a>)>,
    /// Each with its first word.
    pub settings: Vec<(Name<'a>, Setting<'a>)>,
    pub expectations: Vec<Expect<'a>>,
    pub procedures: Vec<Procedure<'a>>,
    /// Its `end` is the last token of the file.
    pub main: Block<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum Setting<'a> {
    Ranks(Expr<'a>),
    Level(Word),
    Engine(Word),
    Fault(Word),
    Transport(Transport),
    ThreadLevel(ThreadLevel),
    Depth(Expr<'a>),
    TotalDepth(Expr<'a>),
    /// In an `expect` line, a value for the parameter that the first word names.
    Definition(Expr<'a>),
}

#[derive(Debug)]
pub struct Expect<'a> {
    pub outcome: Word,
    pub rule: Option<Word>,
    pub settings: Vec<(Name<'a>, Setting<'a>)>,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub struct Procedure<'a> {
    pub name: Name<'a>,
    pub parameters: Vec<(Name<'a>, Type)>,
    pub has_result: bool,
    pub body: Block<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer,
    Object { class: Class, array: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    Window,
    Buffer,
    Mutex,
}

#[derive(Debug, Default)]
pub struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The closing brace.
    pub end: SourceSpan,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// Of a statement with a block, the head alone.
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Let(Name<'a>, Expr<'a>),
    Assign(Path<'a>, Option<Binary>, Data<'a>),
    Declare { name: Name<'a>, members: Option<Expr<'a>>, object: Object<'a> },
    Free(Path<'a>),
    Attach(Path<'a>),
    Detach(Path<'a>),
    Operation { target: Path<'a>, rank: Expr<'a>, action: Action<Data<'a>, Path<'a>> },
    Synchronise(Path<'a>, Synchronisation<Expr<'a>>),
    Barrier,
    Send { data: Data<'a>, destination: Expr<'a>, tag: Expr<'a> },
    Receive(Receive<'a>),
    Assert(Expr<'a>),
    Call(Call<'a>),
    Return(Option<Expr<'a>>),
    Break,
    Continue,
    Block(Block<'a>),
    If { arms: Vec<(Expr<'a>, Block<'a>)>, otherwise: Option<Block<'a>> },
    For(Counted<'a>),
    Parallel(Counted<'a>),
    While(Expr<'a>, Block<'a>),
    Critical(Path<'a>, Block<'a>),
}

#[derive(Debug)]
pub enum Object<'a> {
    Buffer(Datatype, Expr<'a>),
    Window { memory: Memory<Expr<'a>, Path<'a>>, options: WindowOptions },
    Mutex,
}

/// What a window is made of: so many new elements, or the existing place `P`.
#[derive(Debug)]
pub enum Memory<E, P> {
    Fresh(Flavour, Datatype, E),
    Over(P),
}

/// What an operation does, with origins `D` and results `P`.
#[derive(Debug)]
pub enum Action<D, P> {
    Put(D),
    Get(P),
    Accumulate(Op, D),
    GetAccumulate(Op, D, P),
    FetchAndOp(Op, D, P),
    CompareAndSwap { expected: D, new: D, result: P },
}

#[derive(Debug)]
pub enum Synchronisation<E> {
    Fence(Assert),
    Post(Vec<Members<E>>, Assert),
    Start(Vec<Members<E>>, Assert),
    Complete,
    Wait,
    Lock(E, LockType, Assert),
    Unlock(E),
    LockAll(Assert),
    UnlockAll,
    Flush(E),
    FlushLocal(E),
    FlushAll,
    FlushLocalAll,
    Sync,
}

/// Some of the ranks of a group.
#[derive(Debug)]
pub enum Members<E> {
    One(E),
    Range(E, E),
    All,
    Others,
}

/// `None` is a wildcard in `source` and `tag`.
#[derive(Debug)]
pub struct Receive<'a> {
    pub into: Option<Path<'a>>,
    pub source: Option<Expr<'a>>,
    pub tag: Option<Expr<'a>>,
    /// New variables for the matched source, and then the tag.
    pub status: Vec<Name<'a>>,
}

/// `name in start..end { body }`
#[derive(Debug)]
pub struct Counted<'a> {
    pub name: Name<'a>,
    pub start: Expr<'a>,
    pub end: Expr<'a>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub enum Data<'a> {
    Expr(Expr<'a>),
    List(Vec<Expr<'a>>),
    /// `&path`
    InPlace(Path<'a>),
}

/// `name[subscript]... @ owner`
#[derive(Debug)]
pub struct Path<'a> {
    pub name: Name<'a>,
    pub subscripts: Vec<Subscript<Expr<'a>>>,
    pub owner: Option<Box<Expr<'a>>>,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum Subscript<E> {
    Index(E),
    Range(Option<E>, Option<E>),
}

#[derive(Debug)]
pub struct Call<'a> {
    pub name: Name<'a>,
    pub arguments: Vec<Expr<'a>>,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: Box<ExprKind<'a>>,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Number(i64),
    Rank,
    Ranks,
    Path(Path<'a>),
    Len(Path<'a>),
    Test(Path<'a>),
    Call(Call<'a>),
    Unary(Unary, Expr<'a>),
    Binary(Binary, Expr<'a>, Expr<'a>),
}

impl<'a> Expr<'a> {
    pub fn new(kind: ExprKind<'a>, span: SourceSpan) -> Self {
        Expr { kind: Box::new(kind), span }
    }
}
