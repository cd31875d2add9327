//! Attributes of a variable's entry, and the size of its type.

use std::sync::Arc;

use gimli::{AttributeValue, DwAt, Reader as _, UnitOffset};

use super::{Entry, Reader, Unit};

/// More links than any real chain of types has. A damaged image may hold a cycle.
pub(super) const LINKS: usize = 256;

fn own(entry: &Entry, name: DwAt) -> Option<AttributeValue<Reader>> {
    entry.attr_value(name).ok()?
}

fn link(value: AttributeValue<Reader>) -> Option<UnitOffset> {
    match value {
        AttributeValue::UnitRef(offset) => Some(offset),
        _ => None,
    }
}

/// An attribute of `entry`, or of the entry that it is an instance or the definition of.
pub(super) fn attribute(unit: Unit, entry: &Entry, name: DwAt) -> Option<AttributeValue<Reader>> {
    let origin = |entry: &Entry| {
        let origin = own(entry, gimli::DW_AT_abstract_origin);
        unit.unit.entry(link(origin.or_else(|| own(entry, gimli::DW_AT_specification))?)?).ok()
    };
    own(entry, name).or_else(|| {
        std::iter::successors(origin(entry), |entry| origin(entry))
            .take(LINKS)
            .find_map(|entry| own(&entry, name))
    })
}

pub(super) fn name_of(unit: Unit, entry: &Entry) -> Option<Arc<str>> {
    let name = unit.attr_string(attribute(unit, entry, gimli::DW_AT_name)?).ok()?;
    Some(name.to_string_lossy().ok()?.into())
}

pub(super) fn type_of<'a>(unit: Unit<'a>, entry: &Entry) -> Option<Entry<'a>> {
    unit.unit.entry(link(attribute(unit, entry, gimli::DW_AT_type)?)?).ok()
}

/// The size of a variable, if it is fixed and its type is complete.
pub(super) fn size_of(unit: Unit, variable: &Entry) -> Option<u64> {
    let mut next = attribute(unit, variable, gimli::DW_AT_type);
    let mut count = 1u64;
    for _ in 0..LINKS {
        let entry = unit.entry(link(next?)?).ok()?;
        if let Some(size) = own(&entry, gimli::DW_AT_byte_size) {
            return count.checked_mul(size.udata_value()?);
        }
        match entry.tag() {
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                return count.checked_mul(unit.encoding().address_size.into());
            }
            gimli::DW_TAG_ptr_to_member_type => return None,
            gimli::DW_TAG_array_type => {
                count = dimensions(unit, &entry)?.into_iter().try_fold(count, u64::checked_mul)?
            }
            _ => {}
        }
        next = own(&entry, gimli::DW_AT_type);
    }
    None
}

/// The lengths of an array's dimensions, if they are fixed.
pub(super) fn dimensions(unit: Unit, array: &Entry) -> Option<Vec<u64>> {
    let mut tree = unit.entries_tree(Some(array.offset())).ok()?;
    let mut dimensions = tree.root().ok()?.children();
    let mut lengths = Vec::new();
    while let Some(dimension) = dimensions.next().ok()? {
        let number = |name| own(dimension.entry(), name)?.udata_value();
        let length = number(gimli::DW_AT_count)
            .or_else(|| number(gimli::DW_AT_upper_bound)?.checked_add(1))?;
        lengths.push(length);
    }
    Some(lengths)
}
