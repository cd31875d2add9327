//! `malloc` and its kin, on the rank's own heap.

use crate::checked::imports::{Binding, call};
use crate::checked::loader::PAGE;
use crate::checked::memory::heap::{ALIGNMENT, Contents, allocate, block_at, free};
use crate::checked::memory::{self, runs::contents};
use crate::checked::thread::set_errno;
use transom_model::hosted;
use transom_runtime::MAX_BYTES;

pub fn lookup(name: &str) -> Option<Binding> {
    Some(match name {
        "malloc" => call!(malloc),
        "calloc" => call!(calloc),
        "realloc" => call!(realloc),
        "reallocarray" => call!(reallocarray),
        "free" => call!(free),
        "aligned_alloc" | "memalign" => call!(aligned),
        "valloc" => call!(page_aligned),
        "posix_memalign" => call!(posix_memalign),
        "malloc_usable_size" => call!(usable_size),
        "mallopt" | "malloc_trim" => Binding::Nothing,
        _ => return None,
    })
}

fn or_null(block: Option<usize>) -> usize {
    block.unwrap_or_else(|| {
        set_errno(libc::ENOMEM);
        0
    })
}

extern "C-unwind" fn malloc(bytes: usize) -> usize {
    aligned(ALIGNMENT, bytes)
}

extern "C-unwind" fn calloc(count: usize, size: usize) -> usize {
    or_null(allocate(count.saturating_mul(size), ALIGNMENT, Contents::Zeroes))
}

extern "C-unwind" fn aligned(alignment: usize, bytes: usize) -> usize {
    let alignment =
        alignment.checked_next_power_of_two().filter(|&alignment| alignment <= MAX_BYTES);
    or_null(alignment.and_then(|alignment| allocate(bytes, alignment, Contents::Unwritten)))
}

extern "C-unwind" fn page_aligned(bytes: usize) -> usize {
    aligned(PAGE, bytes)
}

extern "C-unwind" fn posix_memalign(result: usize, alignment: usize, bytes: usize) -> i32 {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return libc::EINVAL;
    }
    match aligned(alignment, bytes) {
        0 => return libc::ENOMEM,
        block => memory::write(result, block),
    }
    0
}

/// It always moves the block, so that a pointer to the old one is found.
pub extern "C-unwind" fn realloc(address: usize, bytes: usize) -> usize {
    if address == 0 {
        return malloc(bytes);
    }
    let kept = address..address + block_at(address).1.len().min(bytes);
    let block = if bytes == 0 { 0 } else { malloc(bytes) };
    if block != 0 {
        hosted::memory::moved(kept.clone());
        memory::access(block, kept.len(), true);
        // SAFETY: the new block is at least so large.
        unsafe { std::ptr::copy(contents(&kept).as_ptr(), block as *mut u8, kept.len()) };
    }
    if block != 0 || bytes == 0 {
        free(address);
    }
    block
}

extern "C-unwind" fn reallocarray(address: usize, count: usize, size: usize) -> usize {
    realloc(address, count.saturating_mul(size))
}

extern "C-unwind" fn usable_size(address: usize) -> usize {
    if address == 0 { 0 } else { block_at(address).1.len() }
}
