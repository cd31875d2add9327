//! Which bytes of a function's frame nobody else can reach.
//!
//! The starts of its variables cut a frame into cells, so that no object lies in two. A cell is
//! private unless some instruction takes an address in it. A start that is not known only joins
//! two cells.

use super::instruction::Instruction;
use super::variables::Start;
use std::collections::BTreeSet;

pub struct Frame<'a> {
    starts: &'a [Start],
    /// The cells whose address is taken, each by the number of starts at or beneath it.
    reachable: BTreeSet<usize>,
    /// The stack pointer is rounded down, so variables may be found from it too.
    is_realigned: bool,
}

/// The offset of an operand such as `-8(%rbp)`, and the registers in its brackets.
fn split(operand: &str) -> Option<(Option<i64>, &str)> {
    let (offset, registers) = operand.strip_suffix(')')?.rsplit_once('(')?;
    Some((if offset.is_empty() { Some(0) } else { offset.parse().ok() }, registers))
}

/// The offset of an operand that counts from the frame pointer alone.
pub fn frame_offset(operand: &str) -> Option<i64> {
    split(operand).filter(|(_, registers)| *registers == "%rbp")?.0
}

impl<'a> Frame<'a> {
    pub fn of<'i, 'text: 'i>(
        instructions: impl Iterator<Item = &'i Instruction<'text>> + Clone,
        starts: &'a [Start],
    ) -> Frame<'a> {
        let is_realigned = instructions
            .clone()
            .any(|it| it.mnemonic == "andq" && it.operands.last() == Some(&"%rsp"));
        let starts = if is_realigned { &[] } else { starts };
        let mut frame = Frame { starts, reachable: BTreeSet::new(), is_realigned };
        for instruction in instructions {
            let [source, .., target] = *instruction.operands else { continue };
            let address = split(source).filter(|_| instruction.mnemonic.starts_with("lea"));
            match address.filter(|(_, registers)| registers.contains("%rbp")) {
                _ if target == "%rsp" => {}
                Some((Some(offset), "%rbp")) => frame.take_address(offset),
                Some((Some(offset), _)) => {
                    frame.take_address(offset);
                    frame.take_element();
                }
                None if source != "%rbp" => {}
                None if instruction.mnemonic == "addq" => frame.take_element(),
                _ => frame.reachable.extend(0..=starts.len()),
            }
        }
        frame
    }

    fn cell(&self, offset: i64) -> usize {
        self.starts.partition_point(|start| start.offset <= offset)
    }

    fn may_be_array(&self, cell: usize) -> bool {
        cell.checked_sub(1).map_or(self.starts.is_empty(), |index| self.starts[index].has_parts)
    }

    fn take_address(&mut self, offset: i64) {
        self.reachable.insert(self.cell(offset));
        // It may be the end of an array just beneath.
        let beneath = self.cell(offset - 1);
        self.reachable.extend(self.may_be_array(beneath).then_some(beneath));
    }

    /// An index is added to the frame pointer. The offset does not say for which array, since a
    /// constant of the index may have moved into it.
    fn take_element(&mut self) {
        let arrays: Vec<_> =
            (0..=self.starts.len()).filter(|&cell| self.may_be_array(cell)).collect();
        self.reachable.extend(arrays);
    }

    /// Whether the address of a variable that starts with no value may be taken.
    pub fn may_lend_unwritten(&self) -> bool {
        let has_none = |&cell: &usize| {
            let start = cell.checked_sub(1).map(|index| self.starts[index]);
            start.map_or(self.starts.is_empty(), |start| !start.is_parameter)
        };
        self.is_realigned || self.reachable.iter().any(has_none)
    }

    pub fn is_private(&self, operand: &str, len: Option<usize>) -> bool {
        match (split(operand), len) {
            (Some((Some(offset), "%rbp")), Some(len)) => {
                let cells = self.cell(offset)..=self.cell(offset + len as i64 - 1);
                self.reachable.range(cells).next().is_none()
            }
            // Arguments on their way to a call, a probe of the stack, or a fence.
            (Some((_, "%rsp")), _) => !self.is_realigned,
            _ => false,
        }
    }
}
