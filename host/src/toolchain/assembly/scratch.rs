//! Where a hook may change `r10`, `r11` and the flags, and so need not keep anything in memory.
//!
//! Unoptimised code seldom uses those two registers, and reads a flag just after setting it.

use super::Line;

/// These read a flag. So does a jump, for all that is known of its target.
const READ_FLAGS: [&str; 13] = [
    "j", "set", "cmov", "fcmov", "adc", "adox", "sbb", "rcl", "rcr", "lahf", "pushf", "cmc", "loop",
];

/// No flag outlasts these, with any suffix for a size.
const END_FLAGS: [&str; 9] = ["cmp", "test", "add", "sub", "and", "or", "xor", "call", "ret"];

/// For each line of a function, whether all three are dead just before it.
pub fn is_free(lines: &[Line]) -> Vec<bool> {
    let uses_registers = |line: &Line| match line {
        Line::Instruction(instruction) => {
            instruction.operands.iter().any(|it| it.contains("%r10") || it.contains("%r11"))
        }
        Line::Inline(_) => true,
        Line::Other => false,
    };
    let mut is_free = vec![false; lines.len()];
    if lines.iter().any(uses_registers) {
        return is_free;
    }
    let mut flags_are_dead = false;
    for (line, is_free) in lines.iter().zip(&mut is_free).rev() {
        let name = line.instruction().map_or("", |instruction| instruction.mnemonic);
        let ends =
            |stem: &&str| matches!(name.strip_prefix(stem), Some("" | "b" | "w" | "l" | "q"));
        if READ_FLAGS.iter().any(|start| name.starts_with(start)) {
            flags_are_dead = false;
        } else if END_FLAGS.iter().any(ends) {
            flags_are_dead = true;
        }
        *is_free = flags_are_dead;
    }
    is_free
}
