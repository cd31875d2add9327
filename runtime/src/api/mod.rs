//! The safe, typed interface. It checks arguments, epochs, bounds and the thread level once, for
//! every backend.

mod buffer;
mod comm;
mod epochs;
mod front_end;
mod messages;
mod operations;
mod regions;
mod synchronisation;
mod thread_level;
mod threads;
mod window;

pub use buffer::{Buffer, Origin, Slice};
pub use comm::{Comm, run_rank};
pub use front_end::LoopWatch;
pub use messages::Status;
pub use synchronisation::{Assert, LockType};
pub use thread_level::ThreadLevel;
pub use threads::Mutex;
pub use window::{Window, WindowMemory, WindowOptions};
