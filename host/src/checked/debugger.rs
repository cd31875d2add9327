//! Finds the moment of a replay at which a debugger should stop, and tells gdb how.
//!
//! The checker hears of a load or store only when its thread hands its runs over, and by then the
//! thread has moved on. So a first replay notes the last handover before the access. A second one,
//! under gdb, raises a signal at that handover, and gdb then breaks at the access itself. Between
//! two handovers a thread makes few accesses, so the breakpoint's condition is seldom tried.

use super::job;
use super::sites::{self, Stack};
use super::thread::Thread;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::io;
use std::ops::Range;
use std::os::fd::IntoRawFd;
use transom_model::{Diagnostic, Place, Sighting, hosted, witness_findings};
use transom_runtime::Rank;

const CRASHES: &str = "SIGSEGV SIGBUS SIGFPE SIGILL";

/// Where one finding shows.
#[derive(Clone)]
pub struct Stop {
    /// Who is there.
    pub place: Place,
    /// The number of the last handover before it. Zero is the start.
    pub handover: u64,
    rule: &'static str,
    places: Vec<Place>,
    base: usize,
    /// How many frames of system headers lie beneath the program's own.
    own_frame: usize,
    /// The instruction, and what must hold there. A crash needs no breakpoint.
    breakpoint: Option<(usize, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Off,
    Noting,
    SignalAt(u64),
}

/// What is known of a thread.
struct History {
    thread: &'static Thread,
    /// Its last two handovers that have work between them: its count of calls, and their number.
    handovers: [(u64, u64); 2],
    /// The bytes of the last access that began a run, and its count of calls then.
    latest: (Range<usize>, u64),
}

#[derive(Default)]
struct Notes {
    threads: FxHashMap<(Rank, usize), History>,
    /// How many bytes the load or store before each return address takes.
    widths: FxHashMap<usize, usize>,
    stops: Vec<Stop>,
}

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::Off) };
    static HANDOVERS: Cell<u64> = const { Cell::new(0) };
    static NOTES: RefCell<Notes> = RefCell::default();
}

/// Has the next replay note where each of its findings shows.
pub fn note_stops() {
    MODE.set(Mode::Noting);
    witness_findings(note_stop);
}

/// Where `finding` showed in that replay, unless it is in none of the program's code.
pub fn stop_of(finding: &Diagnostic) -> Option<Stop> {
    let is_labelled = |place: &Place| finding.labels.iter().any(|label| label.place == *place);
    let is_it = |stop: &&Stop| stop.rule == finding.rule && stop.places.iter().all(is_labelled);
    NOTES.with_borrow(|notes| notes.stops.iter().find(is_it).cloned())
}

/// Has the next replay raise the signal that [`Stop::script`] waits for.
pub fn signal_at(handover: u64) {
    MODE.set(Mode::SignalAt(handover));
    if handover == 0 {
        signal();
    }
}

/// The path of a file in memory that holds `contents`. It lasts as long as this process, also
/// once that has become gdb.
pub fn anonymous_file(contents: &[u8]) -> io::Result<String> {
    let file = crate::memory_file::holding(contents, rustix::fs::MemfdFlags::empty())?;
    Ok(format!("/proc/{}/fd/{}", std::process::id(), file.into_raw_fd()))
}

/// Its default is to be ignored, so it does no harm without gdb.
fn signal() {
    // SAFETY: no handler is set for it.
    unsafe { libc::raise(libc::SIGURG) };
}

fn history<R>(thread: &Thread, change: impl FnOnce(&mut History) -> R) -> Option<R> {
    let (Place { rank, thread: number, .. }, slot) = (hosted::place(), thread.slot);
    let thread = thread.process.thread(slot)?;
    NOTES.with_borrow_mut(|notes| {
        let new = || History { thread, handovers: [(0, 0); 2], latest: (0..0, 0) };
        let history = notes.threads.entry((rank, number)).or_insert_with(new);
        history.thread = thread;
        Some(change(history))
    })
}

/// `thread` is about to use `range`, and begins a run with that.
#[inline]
pub(super) fn begins_run(thread: &Thread, range: &Range<usize>, by_library: bool) {
    if MODE.get() == Mode::Noting {
        history(thread, |history| history.latest = (range.clone(), thread.runs.calls()));
        let width = (!by_library).then(|| (thread.registers.get().pc, range.len()));
        NOTES.with_borrow_mut(|notes| notes.widths.extend(width));
    }
}

/// `thread` has handed over all its runs.
#[inline]
pub(super) fn handed_over(thread: &Thread) {
    if MODE.get() == Mode::Off {
        return;
    }
    HANDOVERS.set(HANDOVERS.get() + 1);
    let now = (thread.runs.calls(), HANDOVERS.get());
    if MODE.get() == Mode::SignalAt(now.1) {
        signal();
    } else if MODE.get() == Mode::Noting {
        history(thread, |History { handovers: [earlier, last], .. }| {
            if last.0 != now.0 {
                *earlier = *last;
            }
            *last = now;
        });
    }
}

fn note_stop(sighting: &Sighting<'_>) {
    NOTES.with_borrow_mut(|notes| {
        let stop = notes.stop(sighting);
        notes.stops.extend(stop);
    });
}

impl Notes {
    fn stop(&self, Sighting { rule, places, call, addresses }: &Sighting<'_>) -> Option<Stop> {
        let place = places[0].clone();
        let History { thread, handovers: [earlier, last], latest } =
            self.threads.get(&(place.rank, place.thread))?;
        let (base, calls, stack) = (thread.process.copy.base, thread.runs.calls(), thread.stack());
        let pcs = Stack::at(&place.site)?;
        let pc = base + pcs.first()?;
        let frames = pcs.iter().flat_map(|&pc| job().image.debug.frames(pc as u64));
        let own_frame = frames.into_iter().position(|frame| !frame.is_system).unwrap_or(0);
        let mut condition =
            format!("(unsigned long) $sp - {:#x} <= {:#x}", stack.start, stack.len());
        // The instrumentation's first argument is the address.
        let bytes = addresses.clone().or((latest.1 == calls).then(|| latest.0.clone()));
        if let Some((bytes, width)) = bytes.zip(self.widths.get(&(pc + 1))) {
            let (lowest, count) = (bytes.start.wrapping_sub(width - 1), bytes.len() + width - 1);
            condition += &format!(" && (unsigned long) $rdi - {lowest:#x} < {count:#x}");
        }
        let instruction = match (*call, *rule) {
            ("crash", "endless-loop") => Some(pc),
            ("crash", _) => None,
            _ => {
                Some(sites::start_of_call(thread.process, pc - base).map_or(pc + 1, |at| base + at))
            }
        };
        Some(Stop {
            handover: if last.0 == calls { earlier.1 } else { last.1 },
            breakpoint: instruction.map(|at| (at, condition)),
            places: places.iter().copied().cloned().collect(),
            own_frame,
            rule,
            place,
            base,
        })
    }
}

impl Stop {
    /// The commands that run gdb's program as far as this stop. `image` holds the checked program.
    pub fn script(&self, image: &str) -> String {
        let up = if self.own_frame > 0 { format!("up {}", self.own_frame) } else { String::new() };
        let stop = match &self.breakpoint {
            Some((address, condition)) => format!("tbreak *{address:#x} if {condition}"),
            None => format!("handle {CRASHES} stop print"),
        };
        // gdb reads the condition in the language of the frame that it has stopped in.
        format!(
            "set confirm off\n\
             set print inferior-events off\n\
             set print thread-events off\n\
             handle SIGVTALRM {CRASHES} nostop noprint pass\n\
             catch signal SIGURG\n\
             commands\nsilent\nend\n\
             run\n\
             delete\n\
             add-symbol-file {image} -o {:#x}\n\
             set language c\n\
             {stop}\n\
             set language auto\n\
             continue\n\
             {up}\n",
            self.base
        )
    }
}
