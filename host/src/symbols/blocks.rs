//! The blocks of the objects in a frame that DWARF does not describe.

use std::ops::Range;

use object::{Object, ObjectSection};

use super::Elf;

/// The toolchain's table. A row is four words: the ends of some code, a depth of blocks, and an
/// offset from the frame pointer. With an offset, the code is a function, whose object there lives
/// only at that depth or deeper. Without, it is a block. The name keeps a linker from dropping it.
pub(crate) const SECTION: &str = ".debug_transom";

const WORD: usize = size_of::<u64>();

/// The code in which the object at `offset` may be alive, in the function that holds `pc`.
pub(super) fn scope(image: &[u8], pc: u64, offset: i64) -> Option<Vec<Range<u64>>> {
    let table = Elf::parse(image).ok()?.section_by_name(SECTION)?.data().ok()?;
    let rows = table.as_chunks::<WORD>().0.as_chunks::<4>().0.iter().map(|row| {
        let [start, end, depth, offset] = row.map(u64::from_le_bytes);
        (start..end, depth, offset as i64)
    });
    let (function, depth, _) =
        rows.clone().find(|(code, _, at)| *at == offset && offset != 0 && code.contains(&pc))?;
    let blocks =
        rows.filter(|(code, own, at)| (*own, *at) == (depth, 0) && function.contains(&code.start));
    Some(blocks.map(|(code, ..)| code).collect())
}
