//! How the source names a part of a variable: by the members and indices that lead to it.

use gimli::{Dwarf, Operation};

use super::locals::sole_operation;
use super::types::{LINKS, dimensions, name_of, size_of, type_of};
use super::{Declaration, Entry, Reader, Unit};

/// What follows the variable's name, such as `.rows[2].win`, for the scalar at `offset` in it.
pub(super) fn path(dwarf: &Dwarf<Reader>, variable: Declaration, offset: u64) -> Option<String> {
    let mut headers = dwarf.units();
    std::iter::from_fn(|| headers.next().ok()?).find_map(|header| match variable {
        Declaration::Entry(at) => {
            let entry = gimli::DebugInfoOffset(at).to_unit_offset(&header)?;
            let unit = dwarf.unit(header).ok()?;
            descend(unit.unit_ref(dwarf), &unit.entry(entry).ok()?, offset)
        }
        Declaration::Global(address) => {
            let unit = dwarf.unit(header).ok()?;
            let (unit, mut entries) = (unit.unit_ref(dwarf), unit.entries());
            loop {
                let (_, entry) = entries.next_dfs().ok()??;
                if entry.tag() == gimli::DW_TAG_variable && address_of(unit, entry) == Some(address)
                {
                    return descend(unit, entry, offset);
                }
            }
        }
    })
}

fn address_of(unit: Unit, variable: &Entry) -> Option<u64> {
    match sole_operation(unit, variable, gimli::DW_AT_location)? {
        Operation::Address { address } => Some(address),
        Operation::AddressIndex { index } => unit.address(index).ok(),
        _ => None,
    }
}

fn descend(unit: Unit, variable: &Entry, mut offset: u64) -> Option<String> {
    let (mut path, mut kind) = (String::new(), type_of(unit, variable)?);
    for _ in 0..LINKS {
        match kind.tag() {
            gimli::DW_TAG_array_type => {
                let lengths = dimensions(unit, &kind)?;
                for inner in (1..=lengths.len()).map(|next| &lengths[next..]) {
                    let stride =
                        inner.iter().try_fold(size_of(unit, &kind)?, |a, &b| a.checked_mul(b))?;
                    path += &format!("[{}]", offset.checked_div(stride)?);
                    offset %= stride;
                }
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                (kind, offset) = member(unit, &kind, offset)?;
                // A library's own members, as that of a `std::array`, are not in the source.
                let name = name_of(unit, &kind);
                let name = name.filter(|name| !name.starts_with("_M_") && !name.starts_with("__"));
                path.extend(name.map(|name| format!(".{name}")));
            }
            gimli::DW_TAG_typedef | gimli::DW_TAG_const_type | gimli::DW_TAG_volatile_type => {}
            _ => return Some(path),
        }
        kind = type_of(unit, &kind)?;
    }
    None
}

/// The member or base class of `record` that holds `offset`, and the offset within that.
fn member<'a>(unit: Unit<'a>, record: &Entry, offset: u64) -> Option<(Entry<'a>, u64)> {
    let mut tree = unit.entries_tree(Some(record.offset())).ok()?;
    let mut children = tree.root().ok()?.children();
    loop {
        let child = children.next().ok()??;
        let entry = child.entry();
        let start = entry.attr_value(gimli::DW_AT_data_member_location).ok()?;
        let in_union = (record.tag() == gimli::DW_TAG_union_type).then_some(0);
        let start = start.and_then(|start| start.udata_value()).or(in_union);
        if matches!(entry.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance)
            && let Some(within) = start.and_then(|start| offset.checked_sub(start))
            && size_of(unit, entry).is_some_and(|size| within < size)
        {
            return Some((unit.unit.entry(entry.offset()).ok()?, within));
        }
    }
}
