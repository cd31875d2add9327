//! How long the objects of a frame that have no name may live, such as compound literals.
//!
//! DWARF describes neither them nor their blocks, but gcc puts labels round every block. An object
//! that is used only so many blocks deep has ended wherever the function is less deep. clang has no
//! such labels, and keeps a compound literal until its function returns.

use super::Line;
use super::frame::frame_offset;
use super::variables::Start;
use crate::symbols::BLOCKS_SECTION;
use std::collections::BTreeMap;
use std::fmt::Write;

/// The rows of one function for [`BLOCKS_SECTION`].
pub fn table(text: &[&str], lines: &[Line], starts: &[Start]) -> String {
    let Some(function) = text.last().and_then(|line| numbered(line, ".LFE")) else {
        return String::new();
    };
    // By offset: the least depth of a use, and whether one takes the address.
    let (mut objects, mut blocks, mut depth) = (BTreeMap::new(), Vec::new(), 0usize);
    for (text, line) in text.iter().zip(lines) {
        if let Some(block) = numbered(text, ".LBB") {
            depth += 1;
            blocks.push((block, depth));
        } else if numbered(text, ".LBE").is_some() {
            depth = depth.saturating_sub(1);
        }
        let Some(instruction) = line.instruction() else { continue };
        for offset in instruction.operands.iter().filter_map(|operand| frame_offset(operand)) {
            let (least, is_taken) = objects.entry(offset).or_insert((depth, false));
            *least = depth.min(*least);
            *is_taken |= instruction.mnemonic == "leaq";
        }
    }
    objects.retain(|&offset, &mut (depth, is_taken)| {
        let is_named = starts.binary_search_by_key(&offset, |start| start.offset).is_ok();
        is_taken && depth > 0 && offset < 0 && !is_named
    });
    if objects.is_empty() {
        return String::new();
    }
    let mut rows = format!("\t.pushsection {BLOCKS_SECTION}, \"\", @progbits\n");
    for (offset, (depth, _)) in objects {
        _ = writeln!(rows, "\t.quad .LFB{function}, .LFE{function}, {depth}, {offset}");
    }
    for (block, depth) in blocks {
        _ = writeln!(rows, "\t.quad .LBB{block}, .LBE{block}, {depth}, 0");
    }
    rows + "\t.popsection\n"
}

/// The number of a label that starts with `prefix`.
fn numbered(line: &str, prefix: &str) -> Option<u32> {
    line.strip_prefix(prefix)?.strip_suffix(':')?.parse().ok()
}
