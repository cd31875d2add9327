//! Which variable of the source an address lies in. None of this calls the checker.

use super::runs::contents;
use crate::checked::job;
use crate::checked::loader::Area;
use crate::checked::process::Process;
use crate::checked::sites::{self, Activation};
use crate::checked::thread::{self, Thread};
use crate::symbols::{Base, Declaration, Local, Scope};
use std::ops::Range;
use std::sync::Arc;
use transom_model::Site;
use transom_model::hosted::Variable;
use transom_runtime::Rank;

/// The static variables are searched for a pointer to a block only if they are no larger.
const SEARCHED: usize = 1 << 20;

/// A variable that the source declares.
pub struct Declared {
    pub name: Arc<str>,
    pub range: Range<usize>,
    /// `None` if it lives as long as its function.
    pub scope: Option<Block>,
    pub declaration: Option<Declaration>,
}

/// A frame, and the code of one block of its function.
pub type Block = (usize, Scope);

pub fn range_of(local: &Local, activation: Activation) -> Range<usize> {
    let base = match local.base {
        Base::Cfa => activation.frame + 16,
        Base::FramePointer => activation.frame,
        Base::StackPointer => activation.sp,
    };
    let start = base.wrapping_add_signed(local.offset as isize);
    start..start.wrapping_add(local.len as usize)
}

/// The call of `thread` whose frame holds `address`.
pub fn activation_holding(thread: &Thread, address: usize) -> Option<Activation> {
    sites::activations(thread).find(|call| (call.sp..call.frame + 16).contains(&address))
}

fn local(thread: &Thread, address: usize) -> Option<Declared> {
    let activation = activation_holding(thread, address)?;
    let locals = job().image.debug.locals(activation.pc as u64);
    let Some(local) = locals.iter().find(|local| range_of(local, activation).contains(&address))
    else {
        return thread.loans.arrays.holding(address, activation);
    };
    let scope = local.scope.clone().map(|code| (activation.frame, code));
    Some(Declared {
        name: local.name.clone(),
        range: range_of(local, activation),
        scope,
        declaration: Some(local.declaration),
    })
}

/// An object in a frame that the source does not name, such as a compound literal.
pub struct Unnamed {
    /// It ends here at the latest, where a variable begins or the frame ends.
    pub limit: usize,
    pub scope: Option<Block>,
}

/// The object that starts at `address`, which lies in no variable.
pub fn unnamed(address: usize) -> Option<Unnamed> {
    let (rank, Area::Slot(slot)) = job().layout.locate(address)? else { return None };
    let activation = activation_holding(job().processes[rank.0].thread(slot)?, address)?;
    let (debug, Activation { pc, frame, .. }) = (&job().image.debug, activation);
    let locals = debug.locals(pc as u64);
    let starts = locals.iter().map(|local| range_of(local, activation).start);
    let limit = starts.chain([frame]).filter(|&start| start > address).min()?;
    let scope = debug.scope_of_unnamed(pc as u64, address.wrapping_sub(frame) as i64);
    Some(Unnamed { limit, scope: scope.map(|code| (frame, code)) })
}

/// The static, thread-local or local variable that holds `address`.
pub fn declared(address: usize) -> Option<Declared> {
    let (rank, area) = job().layout.locate(address)?;
    let (process, debug) = (&job().processes[rank.0], &job().image.debug);
    let (base, variable) = match area {
        Area::Heap(_) => return None,
        Area::Image => {
            (process.copy.base, debug.global(address.checked_sub(process.copy.base)? as u64)?)
        }
        Area::Slot(slot) => {
            let thread = process.thread(slot)?;
            if !thread.tls.contains(&address) {
                return local(thread, address);
            }
            (thread.tls.start, debug.thread_local((address - thread.tls.start) as u64)?)
        }
    };
    let range = base + variable.addresses.start as usize..base + variable.addresses.end as usize;
    let declaration =
        (area == Area::Image).then_some(Declaration::Global(variable.addresses.start));
    Some(Declared { name: variable.name, range, scope: None, declaration })
}

/// The name of the value of `size` bytes at `address`, with the members and indices that lead to it.
pub fn element(address: usize, size: usize) -> Option<Arc<str>> {
    let Declared { name, range, declaration, .. } = declared(address)?;
    let offset = address - range.start;
    let path = (range.len() > size).then(|| {
        let path = declaration.and_then(|variable| job().image.debug.path(variable, offset as u64));
        path.unwrap_or_else(|| format!("[{}]", offset / size))
    });
    Some(format!("`{name}{}`", path.unwrap_or_default()).into())
}

/// A variable that points at `block`, outermost first.
fn pointer_to(process: &Process, block: usize) -> Option<Arc<str>> {
    // A `std::vector` or a smart pointer begins with its pointer.
    let holds = |range: &Range<usize>| {
        (8..=32).contains(&range.len()) && contents(range).starts_with(&block.to_le_bytes())
    };
    let statics = process.copy.writable().filter(|range| range.len() <= SEARCHED);
    let mut words = statics.flat_map(|range| {
        (range.start.next_multiple_of(8)..range.end.saturating_sub(7)).step_by(8)
    });
    let global = words.find_map(|at| {
        holds(&(at..at + 8)).then(|| declared(at))?.filter(|variable| holds(&variable.range))
    });
    let running = thread::running().filter(|thread| thread.process.rank == process.rank);
    let local = |thread: &Thread| {
        let stack = thread.stack();
        let pointer = |activation: Activation| {
            let locals = job().image.debug.locals(activation.pc as u64);
            let points = |local: &&Local| {
                let range = range_of(local, activation);
                let is_own = !local.name.starts_with("__") && &*local.name != "this";
                is_own
                    && stack.contains(&range.start)
                    && stack.contains(&range.end)
                    && holds(&range)
            };
            Some(locals.iter().find(points)?.name.clone())
        };
        sites::activations(thread).filter_map(pointer).last()
    };
    global
        .map(|global| global.name)
        .or_else(|| process.thread(0).into_iter().chain(running).find_map(local))
}

pub fn variable(address: usize) -> Variable {
    let unknown = |name: &str, owner| Variable { name: name.into(), owner, start: address };
    let Some((owner, area)) = job().layout.locate(address) else {
        return unknown(
            // OpenMP names its own locks by numbers that are no address.
            if address >> 62 == 1 { "an OpenMP critical section" } else { "the library's memory" },
            thread::running().map_or(Rank(0), |thread| thread.process.rank),
        );
    };
    let process = &job().processes[owner.0];
    if let Area::Heap(slot) = area
        && let Some((range, place)) = process.heap.origin(slot, address)
    {
        let name = match (pointer_to(process, range.start), &place.site) {
            (Some(pointer), _) => format!("the block `{pointer}`"),
            (None, Site::Code(code)) => {
                format!("the block of {}:{}", code.frames()[0].path, code.frames()[0].line)
            }
            (None, _) => "a block".to_owned(),
        };
        return Variable { name: name.into(), owner, start: range.start };
    }
    let ended = || {
        if let Area::Slot(slot) = area { process.thread(slot)?.loans.ended(address) } else { None }
    };
    match ended()
        .or_else(|| declared(address).map(|variable| (variable.name, variable.range.start)))
    {
        Some((name, start)) => Variable { name: format!("`{name}`").into(), owner, start },
        None if area == Area::Image => unknown("a static variable", owner),
        None => unknown("a local variable", owner),
    }
}
