//! The words of the language.

use strum::VariantNames;

/// The first word of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Keyword {
    Let,
    Window,
    Buffer,
    Mutex,
    Free,
    Attach,
    Detach,
    Put,
    Get,
    Accumulate,
    GetAccumulate,
    FetchAndOp,
    CompareAndSwap,
    Fence,
    Post,
    Start,
    Complete,
    Wait,
    Lock,
    Unlock,
    LockAll,
    UnlockAll,
    Flush,
    FlushLocal,
    FlushAll,
    FlushLocalAll,
    Sync,
    Barrier,
    Send,
    Recv,
    Assert,
    Return,
    Break,
    Continue,
    If,
    For,
    Parallel,
    While,
    Critical,
}

/// The first word of a setting. A parameter may share its name, as in `depth depth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum SettingWord {
    Ranks,
    Level,
    Engine,
    Fault,
    Transport,
    ThreadLevel,
    Depth,
    TotalDepth,
}

/// The first words of the other lines that stand only at the top level.
pub const ITEMS: [&str; 3] = ["param", "expect", "proc"];

/// The words that begin an operand.
pub const OPERANDS: [&str; 6] = ["rank", "ranks", "true", "false", "test", "len"];

/// The words that stand where a name could too.
const MARKERS: [&str; 6] = ["else", "to", "from", "any", "all", "others"];

/// Whether `word` cannot be a name.
pub fn is_reserved(word: &str) -> bool {
    [Keyword::VARIANTS, &ITEMS, &OPERANDS, &MARKERS].iter().any(|words| words.contains(&word))
}

/// Every word that can begin a line.
pub fn first_words() -> impl Iterator<Item = &'static str> {
    [Keyword::VARIANTS, SettingWord::VARIANTS, &ITEMS].into_iter().flatten().copied()
}
