//! The `omp_*` functions.

use super::locks;
use super::misuse;
use super::settings::{MOST_LEVELS, Settings};
use super::team::member;
use crate::checked::clib::allocation;
use crate::checked::imports::{Binding, call, light};
use crate::checked::memory::heap::{self, Contents};
use crate::checked::{clib, job, memory};

/// A function without arguments that returns `value` as an `int`.
macro_rules! getter {
    ($value:expr) => {{
        extern "C-unwind" fn get() -> i32 {
            ($value) as i32
        }
        light!(get)
    }};
}

pub fn lookup(name: &str) -> Option<Binding> {
    Some(match name {
        "get_thread_num" => getter!(member().number),
        "get_num_threads" => getter!(member().team.size),
        "get_max_threads" => getter!(settings().threads),
        "get_num_procs" => getter!(Settings::initial().threads),
        "get_thread_limit" => getter!(job().layout.slots()),
        "in_parallel" => getter!(member().team.active_level() > 0),
        "in_final" => getter!(member().task().is_final),
        "in_explicit_task" => getter!(member().task().is_explicit()),
        "get_level" => getter!(member().team.ancestors.len()),
        "get_active_level" => getter!(member().team.active_level()),
        "get_nested" => getter!(settings().active_levels > 1),
        "get_max_active_levels" => getter!(settings().active_levels),
        "get_supported_active_levels" => getter!(MOST_LEVELS),
        "get_num_teams" | "is_initial_device" => getter!(1),
        "get_place_num" => getter!(-1),
        "get_ancestor_thread_num" => call!(ancestor_number),
        "get_team_size" => call!(team_size),
        "set_num_threads" => call!(set_threads),
        "set_nested" => call!(set_nested),
        "set_max_active_levels" => call!(set_active_levels),
        "set_schedule" => call!(set_schedule),
        "get_schedule" => call!(get_schedule),
        "get_wtime" => call!(time),
        "get_wtick" => call!(tick),
        // A team has the size that is asked for, and there are no places, devices or priorities.
        "set_dynamic" | "get_dynamic" | "get_cancellation" | "get_max_task_priority" => {
            Binding::Nothing
        }
        "get_proc_bind" | "get_num_places" | "get_place_num_procs" | "get_place_proc_ids" => {
            Binding::Nothing
        }
        "get_partition_num_places" | "get_partition_place_nums" | "get_team_num" => {
            Binding::Nothing
        }
        "get_num_devices" | "get_default_device" | "get_initial_device" | "get_device_num" => {
            Binding::Nothing
        }
        "init_lock" | "init_nest_lock" | "init_lock_with_hint" | "init_nest_lock_with_hint" => {
            call!(locks::initialise)
        }
        "destroy_lock" | "destroy_nest_lock" => call!(locks::destroy),
        "set_lock" => call!(locks::set::<false, true>),
        "test_lock" => call!(locks::set::<false, false>),
        "set_nest_lock" => call!(locks::set::<true, true>),
        "test_nest_lock" => call!(locks::set::<true, false>),
        "unset_lock" | "unset_nest_lock" => call!(locks::unset),
        // Allocators cannot be made, and the predefined ones all use the heap.
        "alloc" => call!(allocate),
        "aligned_alloc" => call!(allocate_aligned),
        "calloc" => return allocation::lookup("calloc"),
        "realloc" => call!(allocation::realloc),
        "free" => call!(heap::free),
        _ => return None,
    })
}

pub fn settings() -> Settings {
    member().task().settings.get()
}

fn change(change: impl FnOnce(Settings) -> Settings) {
    member().task().settings.update(change);
}

/// The thread's number and its team's size at `level`.
fn at_level(level: i32) -> Option<(usize, usize)> {
    let member = member();
    let mut levels =
        member.team.ancestors.iter().copied().chain([(member.number, member.team.size)]);
    levels.nth(level.try_into().ok()?)
}

extern "C-unwind" fn ancestor_number(level: i32) -> i32 {
    at_level(level).map_or(-1, |(number, _)| number as i32)
}

extern "C-unwind" fn team_size(level: i32) -> i32 {
    at_level(level).map_or(-1, |(_, size)| size as i32)
}

extern "C-unwind" fn set_threads(threads: i32) {
    if threads < 1 {
        misuse("asks for an OpenMP team of less than one thread");
    }
    change(|old| Settings { threads: threads as usize, ..old });
}

extern "C-unwind" fn set_nested(nested: i32) {
    set_active_levels(if nested == 0 { settings().active_levels.min(1) as i32 } else { i32::MAX });
}

extern "C-unwind" fn set_active_levels(levels: i32) {
    if let Ok(levels) = usize::try_from(levels) {
        change(|old| Settings { active_levels: levels.min(MOST_LEVELS), ..old });
    }
}

extern "C-unwind" fn set_schedule(kind: u32, chunk: i32) {
    let least = i32::from(kind & 0xff != 1);
    change(|old| Settings { schedule: (kind, chunk.max(least)), ..old });
}

extern "C-unwind" fn get_schedule(kind: usize, chunk: usize) {
    memory::write(kind, settings().schedule.0);
    memory::write(chunk, settings().schedule.1);
}

extern "C-unwind" fn time() -> f64 {
    clib::now().as_secs_f64()
}

extern "C-unwind" fn tick() -> f64 {
    1e-9
}

pub extern "C-unwind" fn allocate(bytes: usize) -> usize {
    allocate_aligned(1, bytes)
}

pub extern "C-unwind" fn allocate_aligned(alignment: usize, bytes: usize) -> usize {
    if bytes == 0 || !alignment.is_power_of_two() {
        return 0;
    }
    heap::allocate(bytes, alignment, Contents::Unwritten).unwrap_or(0)
}
