//! Where a function takes stack for an array of variable length or `alloca`, and gives it back.
//!
//! Both compilers round the size up to 16 bytes, and move the stack pointer in a loop of probes.
//! One hook has the size before it is rounded, and another follows the move. Code that looks
//! otherwise gets neither.

use super::instruction::Instruction;
use super::{Line, hook_with};
use rustc_hash::FxHashMap;

/// More lines than lie between the rounding and the move.
const REACH: usize = 64;

/// The hooks of one function, by the line that each follows.
pub fn hooks(lines: &[Line]) -> FxHashMap<usize, String> {
    let mut hooks = FxHashMap::default();
    for index in 0..lines.len() {
        if let Some((sized, size, moved)) = by_gcc(lines, index).or_else(|| by_clang(lines, index))
        {
            hooks.insert(sized, hook_with(&size, "size"));
            hooks.insert(moved, hook_with("(%rsp)", "grown"));
        }
    }
    if !hooks.is_empty() {
        for index in (0..lines.len()).filter(|&index| sets_stack(lines, index)) {
            hooks.entry(index).or_insert_with(|| hook_with("(%rsp)", "shrunk"));
        }
    }
    hooks
}

/// The line after which an operand has the size for its address, and the line that ends the move.
type Allocation = (usize, String, usize);

/// `divq` and `imulq $16` round the size, to which 15 has been added.
fn by_gcc(lines: &[Line], index: usize) -> Option<Allocation> {
    operands(lines, index, "divq")?;
    let ["$16", _, _] = operands(lines, index + 1, "imulq")? else { return None };
    let mut later = index..index + REACH;
    later.find(
        |&at| matches!(operands(lines, at, "subq"), Some([by, "%rsp"]) if by.starts_with('%')),
    )?;
    let moved = later.find(|&at| matches!(operands(lines, at, "movq"), Some(["%rsp", _])))?;
    Some((index.checked_sub(1)?, "-15(%rax)".to_owned(), moved))
}

/// The rounded size is taken from a copy of the stack pointer, which later takes its place.
fn by_clang(lines: &[Line], index: usize) -> Option<Allocation> {
    let ["%rsp", copy] = operands(lines, index, "movq")? else { return None };
    let [rounded, from] = operands(lines, index + 1, "subq")? else { return None };
    if from != copy || !rounded.starts_with('%') {
        return None;
    }
    let mut later = (index..index + REACH).take_while(|&at| {
        lines.get(at).and_then(Line::instruction).is_none_or(|it| it.callee().is_none())
    });
    later.find(|&at| matches!(operands(lines, at, "cmpq"), Some(["%rsp", _])))?;
    let moved = later.find(|&at| sets_stack(lines, at))?;
    Some(match adds_fifteen(lines, index, rounded) {
        Some(sum) => (sum, format!("-15({rounded})"), moved),
        None => (index, format!("({rounded})"), moved),
    })
}

/// The line that adds 15 to `register`, if only a mask lies between it and line `index`.
fn adds_fifteen(lines: &[Line], index: usize, register: &str) -> Option<usize> {
    let mask = index.checked_sub(1)?;
    operands(lines, mask, "andq").filter(|operands| operands.last() == Some(&register))?;
    let is_wide = operands(lines, mask.checked_sub(1)?, "movabsq").is_some();
    let sum = mask.checked_sub(1 + usize::from(is_wide))?;
    let [term, total] = operands(lines, sum, "addq").or(operands(lines, sum, "leaq"))? else {
        return None;
    };
    (*total == register && (*term == "$15" || term.starts_with("15("))).then_some(sum)
}

/// Whether the line moves a register into the stack pointer, other than to leave the frame.
fn sets_stack(lines: &[Line], index: usize) -> bool {
    matches!(operands(lines, index, "movq"), Some([from, "%rsp"]) if *from != "%rbp")
}

fn operands<'l, 'a>(lines: &'l [Line<'a>], index: usize, mnemonic: &str) -> Option<&'l [&'a str]> {
    let Instruction { mnemonic: own, operands, .. } = lines.get(index)?.instruction()?;
    (*own == mnemonic).then_some(operands)
}
