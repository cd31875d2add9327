//! A scenario with its names resolved, ready to run.
//!
//! A frame belongs to one call of a procedure or one thread of a team. It has a stack of
//! integers and a stack of objects (windows, buffers and mutexes), and a name is a fixed position
//! in one of them. So the variables in scope at any place are a prefix of the integers.

use crate::operator::{Binary, Unary};
use transom_runtime::backend::SourceSpan;
use transom_runtime::{Datatype, WindowOptions};

pub use crate::syntax::tree::{Action, Members, Memory, Subscript, Synchronisation};

/// A position among a frame's integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub usize);

#[derive(Debug)]
pub struct Program {
    pub ranks: usize,
    pub main: Block,
    pub procedures: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// Where its buffers end.
    pub end: SourceSpan,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub site: SourceSpan,
}

#[derive(Debug)]
pub enum StatementKind {
    Let(Expr),
    Assign(Variable, Option<Binary>, Expr),
    Store(Place, Data),
    Update(Place, Binary, Expr),
    Declare(Declaration),
    Free(Handle),
    Attach(Handle),
    Detach(Handle),
    Operation(Box<Operation>),
    Synchronise(Handle, Synchronisation<Expr>),
    Barrier,
    Send {
        data: Data,
        destination: Expr,
        tag: Expr,
    },
    Receive(Receive),
    /// The operands of the condition's `&&`, each with its text.
    Assert(Vec<(Expr, SourceSpan)>),
    Call(Call),
    Return(Option<Expr>),
    Break,
    Continue,
    Block(Block),
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Option<Block>,
    },
    For(Counted),
    Parallel(Counted),
    While(Expr, Block),
    Critical(Handle, Block),
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    /// The length of an array.
    pub members: Option<Expr>,
    pub object: Object,
}

#[derive(Debug)]
pub enum Object {
    Buffer(Datatype, Expr),
    Window(Memory<Expr, Place>, WindowOptions),
    Mutex,
}

#[derive(Debug)]
pub struct Operation {
    pub window: Handle,
    pub elements: Subscript<Expr>,
    pub rank: Expr,
    pub action: Action<Data, Place>,
}

/// `None` is a wildcard in `source` and `tag`.
#[derive(Debug)]
pub struct Receive {
    pub into: Option<Place>,
    pub source: Option<Expr>,
    pub tag: Option<Expr>,
    /// How many of the matched source and tag become variables.
    pub status: usize,
}

/// The body has the count as its next variable.
#[derive(Debug)]
pub struct Counted {
    pub start: Expr,
    pub end: Expr,
    pub body: Block,
}

/// One object: a position among a frame's objects, and the member if an array is there.
#[derive(Debug)]
pub struct Handle {
    pub slot: usize,
    pub member: Option<Expr>,
}

/// Elements of a buffer, or of one rank's part of a window.
#[derive(Debug)]
pub struct Place {
    pub object: Handle,
    pub elements: Subscript<Expr>,
    pub owner: Option<Expr>,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum Data {
    Value(Expr),
    Values(Vec<Expr>),
    /// Elements that are loaded before the call.
    Copied(Place),
    /// Elements that the operation reads while it is pending.
    InPlace(Place),
}

#[derive(Debug)]
pub struct Call {
    pub procedure: usize,
    pub integers: Vec<Expr>,
    /// A handle with no member passes all that is in its slot.
    pub objects: Vec<Handle>,
    /// The call itself, and the blocks and operators around it in its procedure.
    pub depth: usize,
    pub span: SourceSpan,
}

#[derive(Debug)]
pub enum Expr {
    Constant(i64),
    Rank,
    Variable(Variable),
    Load(Box<Place>),
    Len(Box<Place>),
    Test(Box<Handle>, SourceSpan),
    Call(Box<Call>),
    Unary(Unary, Box<Expr>, SourceSpan),
    Binary(Binary, Box<[Expr; 2]>, SourceSpan),
}
