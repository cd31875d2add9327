//! Where each function's variables start, from the comments on the DWARF in its assembly.

use rustc_hash::{FxHashMap, FxHashSet};

/// gcc counts from the frame's top, which is so far above the frame pointer.
const GCC_FRAME_BASE: i64 = 16;

/// Types that have no parts, and those that only name another.
const SCALARS: [&str; 4] = ["base_type", "pointer_type", "reference_type", "enumeration_type"];
const ALIASES: [&str; 4] = ["typedef", "const_type", "volatile_type", "restrict_type"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Start {
    /// From the frame pointer.
    pub offset: i64,
    /// Whether it may be an array or a struct.
    pub has_parts: bool,
    pub is_parameter: bool,
}

/// Each function's, in order, by the label that ends it.
pub type Starts<'a> = FxHashMap<&'a str, Vec<Start>>;

/// The tag and the type of each entry, by its offset in the DWARF.
type Entries<'a> = FxHashMap<u64, (&'a str, Option<u64>)>;

pub fn starts<'a>(lines: &[&'a str]) -> Starts<'a> {
    let mut starts = Starts::default();
    if lines.iter().any(|line| is_nested_function(line)) {
        return starts;
    }
    let parents: FxHashSet<_> = lines.iter().filter_map(|line| ended_entry(line)).collect();
    let (mut entries, mut variables) = (Entries::default(), Vec::new());
    // The functions that are being described, each with its label.
    let mut open: Vec<(u64, Option<&str>)> = Vec::new();
    let (mut entry, mut is_from_frame_pointer) = (0, false);
    for (index, line) in lines.iter().enumerate() {
        let Some((code, comment)) = line.rsplit_once("# ") else { continue };
        let after = |count: usize| lines.get(index + count).map_or("", |line| value(line));
        let mut offset = None;
        if let Some((begun, tag)) = begun_entry(comment) {
            entry = begun;
            entries.insert(entry, (tag, None));
            match tag {
                // clang describes no function within another, and does not say which entry ends.
                "subprogram" if parents.is_empty() => open = vec![(entry, None)],
                "subprogram" if parents.contains(&entry) => open.push((entry, None)),
                _ => {}
            }
        } else if let Some(ended) = ended_entry(line) {
            open.pop_if(|(open, _)| *open == ended);
        } else if comment == "DW_AT_type" {
            entries.entry(entry).or_default().1 = number(value(code));
        } else if comment == "DW_AT_high_pc" {
            let function = open.last_mut().filter(|(function, _)| *function == entry);
            function.into_iter().for_each(|open| open.1 = value(code).split('-').next());
        } else if comment == "DW_AT_frame_base" {
            // `DW_OP_reg6`.
            is_from_frame_pointer = after(1) == "86";
        } else if comment == "DW_OP_fbreg" {
            offset = after(1).parse::<i64>().ok().map(|offset| offset + GCC_FRAME_BASE);
        } else if comment == "DW_AT_location" && is_from_frame_pointer && after(1) == "145" {
            offset = signed(after(2));
        }
        if let (Some(offset), Some(&(_, Some(label)))) = (offset, open.last()) {
            variables.push((label, offset, entry));
        }
    }
    for (label, offset, entry) in variables {
        let has_parts = !is_scalar(&entries, entry);
        let is_parameter = entries.get(&entry).is_some_and(|(tag, _)| *tag == "formal_parameter");
        starts.entry(label).or_default().push(Start { offset, has_parts, is_parameter });
    }
    starts.values_mut().for_each(|starts| starts.sort_unstable());
    starts
}

fn is_scalar(entries: &Entries, variable: u64) -> bool {
    let type_of = |entry: &(&str, Option<u64>)| entries.get(&entry.1?);
    let types = std::iter::successors(entries.get(&variable), |entry| type_of(entry)).skip(1);
    let mut tags = types.take(entries.len()).map(|(tag, _)| tag);
    tags.find(|tag| !ALIASES.contains(tag)).is_some_and(|tag| SCALARS.contains(tag))
}

/// From gcc's `(DIE (0x2e) DW_TAG_member)` or clang's `Abbrev [9] 0x2e:0x9 DW_TAG_member`.
fn begun_entry(comment: &str) -> Option<(u64, &str)> {
    let gcc = comment.strip_prefix("(DIE (");
    let rest = gcc.or_else(|| Some(comment.strip_prefix("Abbrev [")?.split_once("] ")?.1))?;
    let (offset, rest) = rest.split_once([')', ':'])?;
    Some((number(offset)?, rest.split_once("DW_TAG_")?.1.trim_end_matches(')')))
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or(text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}

/// A nested function of GNU C reaches several of its parent's variables through one address.
fn is_nested_function(line: &str) -> bool {
    let name = line.strip_prefix(".type").and_then(|line| line.strip_suffix(", @function"));
    name.and_then(|name| name.split_once('.')).is_some_and(|(_, rest)| rest.parse::<u32>().is_ok())
}

fn ended_entry(line: &str) -> Option<u64> {
    number(line.strip_prefix(".byte")?.split_once("# end of children of DIE ")?.1)
}

/// What follows the directive.
fn value(line: &str) -> &str {
    line.split_once([' ', '\t']).map_or("", |(_, value)| value.trim())
}

/// A signed LEB128, which clang prints as one byte or as a string.
fn signed(text: &str) -> Option<i64> {
    let Some(mut rest) = text.strip_prefix('"') else {
        return gimli::leb128::read::signed(&mut slice(&[text.parse().ok()?])).ok();
    };
    let mut bytes = Vec::new();
    while !rest.starts_with('"') {
        let (byte, len) = match rest.as_bytes() {
            [b'\\', b'0'..=b'3', ..] => (u8::from_str_radix(rest.get(1..4)?, 8).ok()?, 4),
            [b'\\', byte @ (b'\\' | b'"'), ..] => (*byte, 2),
            [b'\\', letter, ..] => (8 + b"btnvfr".iter().position(|it| it == letter)? as u8, 2),
            bytes => (*bytes.first()?, 1),
        };
        bytes.push(byte);
        rest = rest.get(len..)?;
    }
    gimli::leb128::read::signed(&mut slice(&bytes)).ok()
}

fn slice(bytes: &[u8]) -> gimli::EndianSlice<'_, gimli::LittleEndian> {
    gimli::EndianSlice::new(bytes, gimli::LittleEndian)
}
