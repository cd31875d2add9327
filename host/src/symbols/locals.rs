//! The variables in a function's frame.
//!
//! Unoptimised code keeps each variable at one offset for the whole call. Any other kind of
//! location is left out. clang gives none that lasts for an array of variable length, so only the
//! declaration of one is read.

use std::ops::Range;
use std::sync::Arc;

use gimli::{EntriesTreeNode, Operation, Register, UnitOffset, X86_64};

use super::types::{attribute, name_of, size_of};
use super::{Base, Context, Declaration, Entry, Local, Reader, Scope, Unit};

#[derive(Default)]
pub(super) struct Found {
    pub fixed: Vec<Local>,
    pub varying: Vec<Varying>,
}

/// A variable whose size is not fixed.
pub(super) struct Varying {
    pub name: Arc<str>,
    pub line: u64,
    scope: Option<Scope>,
}

impl Varying {
    pub fn is_in_scope(&self, pc: u64) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope.iter().any(|code| code.contains(&pc)))
    }
}

/// The function whose frame the code at `pc` runs in.
pub(super) fn function_at(context: &Context, pc: u64) -> Option<(Unit<'_>, UnitOffset)> {
    let unit = context.find_dwarf_and_unit(pc).skip_all_loads()?;
    let mut frames = context.find_frames(pc).skip_all_loads().ok()?;
    let outermost = std::iter::from_fn(|| frames.next().ok()?).last()?;
    Some((unit, outermost.dw_die_offset?))
}

pub(super) fn read(unit: Unit, function: UnitOffset) -> gimli::Result<Found> {
    let mut tree = unit.entries_tree(Some(function))?;
    let root = tree.root()?;
    let frame_base = match sole_operation(unit, root.entry(), gimli::DW_AT_frame_base) {
        Some(Operation::CallFrameCFA) => Some(Base::Cfa),
        Some(Operation::Register { register }) => base_in(register),
        _ => None,
    };
    let mut walk = Walk { unit, frame_base, found: Found::default() };
    walk.block(root, None)?;
    Ok(walk.found)
}

struct Walk<'a> {
    unit: Unit<'a>,
    frame_base: Option<Base>,
    found: Found,
}

impl Walk<'_> {
    /// Nested functions, such as the body of an OpenMP region, have frames of their own.
    fn block(
        &mut self,
        node: EntriesTreeNode<Reader>,
        scope: Option<&[Range<u64>]>,
    ) -> gimli::Result<()> {
        let mut children = node.children();
        while let Some(child) = children.next()? {
            match child.entry().tag() {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    match self.local(child.entry(), scope) {
                        Some(local) => self.found.fixed.push(local),
                        None => self.found.varying.extend(self.varying(child.entry(), scope)),
                    }
                }
                gimli::DW_TAG_GNU_formal_parameter_pack => self.block(child, scope)?,
                gimli::DW_TAG_lexical_block
                | gimli::DW_TAG_inlined_subroutine
                | gimli::DW_TAG_try_block
                | gimli::DW_TAG_catch_block => {
                    let mut ranges = self.unit.die_ranges(child.entry())?;
                    let mut code = Vec::new();
                    while let Some(range) = ranges.next()? {
                        code.push(range.begin..range.end);
                    }
                    self.block(child, if code.is_empty() { scope } else { Some(&code) })?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn local(&self, entry: &Entry, scope: Option<&[Range<u64>]>) -> Option<Local> {
        let (base, offset) = match sole_operation(self.unit, entry, gimli::DW_AT_location)? {
            Operation::FrameOffset { offset } => (self.frame_base?, offset),
            Operation::RegisterOffset { register, offset, .. } => (base_in(register)?, offset),
            _ => return None,
        };
        Some(Local {
            name: name_of(self.unit, entry)?,
            base,
            offset,
            len: size_of(self.unit, entry).filter(|&len| len > 0)?,
            scope: scope.map(<[_]>::to_vec),
            is_parameter: entry.tag() == gimli::DW_TAG_formal_parameter,
            declaration: Declaration::Entry(
                entry.offset().to_debug_info_offset(&self.unit.header)?.0,
            ),
        })
    }

    fn varying(&self, entry: &Entry, scope: Option<&[Range<u64>]>) -> Option<Varying> {
        let is_defined = attribute(self.unit, entry, gimli::DW_AT_declaration).is_none();
        let line = attribute(self.unit, entry, gimli::DW_AT_decl_line)?.udata_value()?;
        let array =
            Varying { name: name_of(self.unit, entry)?, line, scope: scope.map(<[_]>::to_vec) };
        (is_defined && size_of(self.unit, entry).is_none()).then_some(array)
    }
}

fn base_in(register: Register) -> Option<Base> {
    match register {
        X86_64::RBP => Some(Base::FramePointer),
        X86_64::RSP => Some(Base::StackPointer),
        _ => None,
    }
}

/// The expression in an attribute, if it is just one operation.
pub(super) fn sole_operation(
    unit: Unit,
    entry: &Entry,
    name: gimli::DwAt,
) -> Option<Operation<Reader>> {
    let expression = entry.attr_value(name).ok()??.exprloc_value()?;
    let mut operations = expression.operations(unit.encoding());
    let first = operations.next().ok()??;
    operations.next().ok()?.is_none().then_some(first)
}
