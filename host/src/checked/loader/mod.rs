//! Maps the program once for each rank.
//!
//! The system's loader cannot do that: it has 16 namespaces, picks addresses at random, runs
//! constructors outside the checker, and binds imports to the real library.

mod image;
mod layout;

pub use image::{Image, Main, Symbol};
pub use layout::{Area, Layout, SLOT_BYTES, map_zeroes, zero};

use super::imports::{Imports, Target};
use image::Relocation;
use object::elf;
use rustix::mm::{MapFlags, ProtFlags};
use std::ops::Range;
use transom_runtime::Rank;

pub const PAGE: usize = 4096;

/// One rank's copy of the program.
pub struct Copy {
    /// What is added to the image's addresses.
    pub base: usize,
    /// Each writable segment, and its bytes before the program runs, as far as the file has them.
    data: Vec<(Range<usize>, Vec<u8>)>,
}

unsafe extern "C" {
    fn __register_frame(frames: *const u8);
}

pub fn map(image: &Image, imports: &Imports, layout: Layout) -> Result<Vec<Copy>, String> {
    if image.span > layout.image_room() || image.tls.bytes > SLOT_BYTES / 8 {
        return Err("the program's static or thread-local variables are too large".to_owned());
    }
    let map_all = || {
        let file =
            crate::memory_file::holding(image.loaded_bytes(), rustix::fs::MemfdFlags::CLOEXEC)?;
        let copies =
            Rank::all(layout.ranks).map(|rank| Copy::new(image, imports, layout, rank, &file));
        copies.collect::<std::io::Result<_>>()
    };
    map_all().map_err(|cause| format!("cannot map the program for {} ranks: {cause}", layout.ranks))
}

impl Copy {
    fn new(
        image: &Image,
        imports: &Imports,
        layout: Layout,
        rank: Rank,
        file: &std::fs::File,
    ) -> std::io::Result<Copy> {
        let (base, cells) = (layout.image(rank), layout.cells(rank));
        map_zeroes(cells..base + image.span)?;
        for segment in &image.segments {
            let (start, bytes) = (base + segment.addresses.start, image.contents(segment));
            if segment.writable {
                // SAFETY: the segment lies in what was just mapped.
                unsafe { std::ptr::copy(bytes.as_ptr(), start as *mut u8, bytes.len()) };
                continue;
            }
            let execute = if segment.executable { ProtFlags::EXEC } else { ProtFlags::empty() };
            let (slack, flags) = (start % PAGE, MapFlags::PRIVATE | MapFlags::FIXED);
            let (page, offset) = ((start - slack) as *mut _, (segment.file.start - slack) as u64);
            // SAFETY: this replaces a part of what was just mapped, which nothing uses yet.
            unsafe {
                rustix::mm::mmap(
                    page,
                    bytes.len() + slack,
                    ProtFlags::READ | execute,
                    flags,
                    file,
                    offset,
                )?
            };
        }
        for relocation in &image.relocations {
            let value = relocated(image, imports, relocation, base, cells);
            // SAFETY: `Image::parse` has checked that it lies in a writable segment.
            unsafe { ((base + relocation.address) as *mut usize).write_unaligned(value) };
        }
        if let Some(frames) = image.unwind_frames {
            // SAFETY: the section stays mapped for the life of the process.
            unsafe { __register_frame((base + frames) as *const u8) };
        }
        let snapshot = |segment: &image::Segment| {
            let range = base + segment.addresses.start..base + segment.addresses.end;
            // SAFETY: the segment is mapped, and nothing else uses it yet.
            let bytes =
                unsafe { std::slice::from_raw_parts(range.start as *const u8, segment.file.len()) };
            (range, bytes.to_vec())
        };
        let data = image.segments.iter().filter(|segment| segment.writable).map(snapshot);
        Ok(Copy { base, data: data.chain([(cells..base, Vec::new())]).collect() })
    }

    /// Gives the variables their first values again.
    pub fn restore(&self) {
        for (range, bytes) in &self.data {
            // SAFETY: the segment is mapped, and no thread of the program is running.
            unsafe {
                std::ptr::copy(bytes.as_ptr(), range.start as *mut u8, bytes.len());
                zero(range.start + bytes.len()..range.end);
            }
        }
    }

    /// The ranges that hold its variables.
    pub fn writable(&self) -> impl Iterator<Item = Range<usize>> {
        self.data.iter().map(|(range, _)| range.clone())
    }
}

fn relocated(
    image: &Image,
    imports: &Imports,
    relocation: &Relocation,
    base: usize,
    cells: usize,
) -> usize {
    let Relocation { kind, symbol, addend, .. } = *relocation;
    let own = image.symbols[symbol].value;
    let value = match (kind, imports.target(symbol)) {
        (elf::R_X86_64_RELATIVE, _) => base,
        // There is one module with thread-local variables, so its number is never looked at.
        (elf::R_X86_64_DTPMOD64, _) => 1,
        (elf::R_X86_64_DTPOFF64, _) => own,
        (_, Target::Own) => base + own,
        (_, Target::Absolute(address)) => address,
        (_, Target::Cell(index)) => cells + index * size_of::<usize>(),
    };
    value.wrapping_add(addend)
}
