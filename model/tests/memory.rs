//! A search runs millions of executions, so none may leave memory behind.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use transom_model::{Engine, Level, Program, Settings, Verdict, explore};

struct Counting;

thread_local! {
    /// A search stays on the thread that starts it.
    static LIVE: Cell<isize> = const { Cell::new(0) };
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.set(LIVE.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn executions_that_are_unwound_leave_nothing_behind() {
    let program = Program::new(2, |comm| {
        let buffer = comm.buffer::<u8>(10_000)?;
        let _window = comm.create(&buffer)?;
        comm.receive(&buffer, None, None).map(drop)
    });
    let live_after = |runs| {
        let (engine, level) = (Engine::Random, Level::Runtime);
        let settings = Settings { engine, level, runs, outcomes: true, ..Settings::default() };
        assert_eq!(explore(&program, &settings).verdict, Verdict::Failed);
        LIVE.get()
    };
    let (few, many) = (live_after(10), live_after(500));
    assert!(many - few < 10_000, "{few} bytes became {many}");
}
