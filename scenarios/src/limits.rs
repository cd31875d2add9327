//! The sizes beyond which a scenario is refused. They bound the stack, time and memory that bad
//! input can take.

/// The bytes of a scenario's text.
pub const MAX_FILE_BYTES: usize = 1 << 20;
/// The characters of a name or a number.
pub const MAX_WORD_LENGTH: usize = 128;
/// The brackets, of all three shapes, that are open at one place.
pub const MAX_NESTING: usize = 64;
/// The operators in one statement.
pub const MAX_OPERATORS: usize = 128;
/// The members of an array of windows, buffers or mutexes.
pub const MAX_MEMBERS: usize = 1 << 20;
/// The elements of a buffer, or of one rank's part of a window.
pub const MAX_ELEMENTS: usize = 1 << 27;
/// The procedure calls that are running at once, with the blocks and operators around each.
pub const MAX_CALL_DEPTH: usize = 400;
/// The errors that one compilation reports.
pub const MAX_ERRORS: usize = 20;
