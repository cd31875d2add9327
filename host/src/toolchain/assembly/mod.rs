//! Puts a hook before each load and store in the compiler's assembly.
//!
//! The compilers' ThreadSanitizer pass leaves out many accesses: structs that are passed or
//! returned, `long double`, wide vectors, and builtins. So only its hooks for atomics and for the
//! ends of functions are kept. Every operand in memory gets one of ours instead, unless it is a
//! constant or a local variable whose address is never taken.
//!
//! A hook takes the address in `rdi`, and pops that register. It changes no other, and no flag.
//! A lean hook takes it in `r11`, and may change that, `r10` and the flags.
//! A `nop` after the call tells it that more than the SSE registers may be in use.
//!
//! Other hooks tell the checker where local variables begin, so that it knows their sizes and
//! which have been given no value.

mod allocations;
mod blocks;
mod frame;
mod instruction;
mod scratch;
mod variables;
mod width;

use frame::Frame;
use instruction::{Access, Instruction};
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use variables::Start;

/// Stands before an instruction whose bytes cannot be told, and bounds the verdict if it runs.
const UNSEEN: &str = "\tpushq %rdi\n\tcall *transom_unseen@GOTPCREL(%rip)\n\tnop\n";

/// Assembly outside a function has no place for a hook, so a constructor tells the checker of it.
const UNSEEN_FUNCTIONS: &str =
    "\t.pushsection .init_array, \"aw\"\n\t.p2align 3\n\t.quad transom_assembly\n\t.popsection\n";

/// An ordinary call, in place of the compiler's hook for the start of a function.
const FRAME: &str = "\tcall *transom_frame@GOTPCREL(%rip)\n";

/// An empty section, by which an object shows that it has these hooks.
pub(super) const MARK: &str = ".transom_hooks";

/// What a line of the compiler's output is.
enum Line<'a> {
    Instruction(Instruction<'a>),
    /// The start of assembly that the programmer wrote, and whether that uses memory.
    Inline(bool),
    Other,
}

impl<'a> Line<'a> {
    fn instruction(&self) -> Option<&Instruction<'a>> {
        match self {
            Line::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }
}

/// `assembly` with hooks. It is in AT&T syntax, from `-O0`, with comments on its DWARF.
pub(super) fn add_hooks(assembly: &[u8]) -> Vec<u8> {
    let raw: Vec<_> = assembly.split_inclusive(|&byte| byte == b'\n').collect();
    let text: Vec<Cow<str>> = raw.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let text: Vec<_> = text.iter().map(|line| line.trim()).collect();
    let (starts, lines) = (variables::starts(&text), classify(&text));
    let (mut output, mut first) = (Vec::with_capacity(assembly.len() * 2), 0);
    for function in text.split_inclusive(|line| end_label(line).is_some()) {
        let range = first..first + function.len();
        first = range.end;
        let starts = function.last().and_then(|line| starts.get(end_label(line)?));
        let starts = starts.map_or(&[][..], Vec::as_slice);
        rewrite(&lines[range.clone()], &raw[range.clone()], starts, &mut output);
        output.extend(blocks::table(function, &lines[range], starts).bytes());
    }
    output.extend(format!("\n\t.section {MARK}, \"\", @progbits\n").bytes());
    output
}

/// The label that ends a function, if `line` is one.
fn end_label(line: &str) -> Option<&str> {
    line.strip_suffix(':').filter(|_| line.starts_with(".LFE") || line.starts_with(".Lfunc_end"))
}

fn classify<'a>(text: &[&'a str]) -> Vec<Line<'a>> {
    let (mut lines, mut inline) = (Vec::with_capacity(text.len()), None);
    for &line in text {
        let next = match (line, inline) {
            ("#APP" | "# Start of file scope inline assembly", None) => {
                inline = Some(lines.len());
                Line::Inline(false)
            }
            ("#NO_APP" | "# End of file scope inline assembly", _) => {
                inline = None;
                Line::Other
            }
            (_, Some(start)) => {
                if instruction::may_use_memory(line) {
                    lines[start] = Line::Inline(true);
                }
                Line::Other
            }
            (_, None) => Instruction::parse(line).map_or(Line::Other, Line::Instruction),
        };
        lines.push(next);
    }
    lines
}

/// Copies one function, whose variables have these `starts`, with its hooks.
fn rewrite(lines: &[Line], raw: &[&[u8]], starts: &[Start], output: &mut Vec<u8>) {
    let instructions = lines.iter().filter_map(Line::instruction);
    let frame = Frame::of(instructions.clone(), starts);
    // A function that calls nothing gives MPI none of its memory.
    let mut callees = instructions.clone().filter_map(Instruction::callee);
    let calls = callees.any(|name| !name.starts_with("__tsan_"));
    let fills = calls && frame.may_lend_unwritten();
    let allocations = allocations::hooks(if calls { lines } else { &[] });
    let mark =
        if instructions.clone().any(Instruction::uses_more_than_sse) { "\tnop\n" } else { "" };
    let (mut has_frame, mut covered, mut is_locked) = (false, Covered::Nothing, false);
    let updates = updates(lines, &frame);
    let is_free = scratch::is_free(lines);
    for (index, (line, raw)) in lines.iter().zip(raw).enumerate() {
        match line {
            Line::Inline(true) => {
                output.extend(if has_frame { UNSEEN } else { UNSEEN_FUNCTIONS }.bytes())
            }
            Line::Instruction(instruction) if instruction.callee() == Some("__tsan_func_entry") => {
                output.extend(if has_frame && fills { FRAME } else { "" }.bytes());
                continue;
            }
            Line::Instruction(instruction) if !has_frame => has_frame = instruction.begins_frame(),
            Line::Instruction(instruction) => {
                if let Some(callee) = instruction.callee() {
                    covered = Covered::by(callee, instruction.mnemonic);
                    if is_replaced(callee) {
                        continue;
                    }
                }
                for access in instruction.accesses().iter().filter(|_| !instruction.is_spill) {
                    let is_private = frame.is_private(access.operand, access.len);
                    if covered.takes(access, is_private)
                        || is_private
                        || updates.swaps.contains(&index)
                    {
                        continue;
                    }
                    match access.len.filter(|_| !is_locked && !instruction.is_atomic()) {
                        Some(len) => {
                            let is_update = updates.loads.contains(&index);
                            output.extend(
                                (hook(access, len, is_update, is_free[index]) + mark).bytes(),
                            );
                        }
                        None => output.extend(UNSEEN.bytes()),
                    }
                }
                is_locked = instruction.is_atomic() && instruction.mnemonic.is_empty();
            }
            Line::Inline(false) | Line::Other => {}
        }
        output.extend_from_slice(raw);
        if let Some(hook) = allocations.get(&index) {
            output.extend(hook.bytes().chain(mark.bytes()));
        }
    }
}

/// The lines of the atomic updates that clang's pass does not know, such as a maximum. Each is a
/// load, and then a loop round a compare-and-swap that uses no other variable. One hook before the
/// load stands for both, and since no other thread runs in between, the first swap succeeds.
#[derive(Default)]
struct Updates {
    loads: FxHashSet<usize>,
    swaps: FxHashSet<usize>,
}

fn updates(lines: &[Line], frame: &Frame) -> Updates {
    let (mut updates, mut last_load) = (Updates::default(), None);
    for (index, line) in lines.iter().enumerate() {
        let Line::Instruction(instruction) = line else { continue };
        if instruction.callee().is_some() {
            last_load = None;
        }
        let accesses = instruction.accesses();
        let Some(&Access { operand, len, writes, .. }) = accesses.last() else { continue };
        if instruction.is_spill || frame.is_private(operand, len) {
            continue;
        }
        let is_swap = instruction.is_atomic() && instruction.mnemonic.starts_with("cmpxchg");
        if let Some((load, _)) = last_load.filter(|&(_, loaded)| is_swap && len == Some(loaded)) {
            updates.loads.insert(load);
            updates.swaps.insert(index);
        }
        last_load = len.filter(|_| !writes).map(|len| (index, len));
    }
    updates
}

/// The access that the last call, to a hook of the compiler's, stands for.
#[derive(Clone, Copy)]
enum Covered {
    Nothing,
    /// The store of a pointer to a virtual table, which is no write if it changes nothing.
    VirtualTable,
    /// clang leaves an atomic load in place, just after the hook whose value it uses instead.
    DeadLoad,
}

impl Covered {
    fn by(callee: &str, mnemonic: &str) -> Covered {
        let is_load = callee.starts_with("__tsan_atomic") && callee.ends_with("_load");
        match callee {
            "__tsan_vptr_update" => Covered::VirtualTable,
            // gcc writes `call`.
            _ if is_load && mnemonic == "callq" => Covered::DeadLoad,
            _ => Covered::Nothing,
        }
    }

    /// Whether `access` is that one.
    fn takes(&mut self, access: &Access, is_private: bool) -> bool {
        let is_it = match *self {
            Covered::Nothing => false,
            Covered::VirtualTable if is_private || !access.writes => return false,
            Covered::VirtualTable => access.len == Some(8),
            Covered::DeadLoad => !access.writes,
        };
        *self = Covered::Nothing;
        is_it
    }
}

/// Whether this hook of the compiler's says nothing that ours do not.
pub(super) fn is_replaced(callee: &str) -> bool {
    let Some(name) = callee.strip_prefix("__tsan_") else { return false };
    let name = name.trim_start_matches("unaligned_").trim_start_matches("volatile_");
    ["read", "write", "vptr_read", "func_entry"].iter().any(|start| name.starts_with(start))
}

fn hook(
    &Access { operand, writes, repeats, .. }: &Access,
    len: usize,
    is_update: bool,
    is_free: bool,
) -> String {
    let verb = if is_update {
        "update"
    } else if writes {
        "store"
    } else {
        "load"
    };
    if is_free && !is_update && !repeats {
        let address = if operand.contains('(') { "leaq " } else { "movabsq $" };
        return format!(
            "\t{address}{operand}, %r11\n\tcall *transom_lean_{verb}{len}@GOTPCREL(%rip)\n"
        );
    }
    let many = if repeats { "s" } else { "" };
    hook_with(operand, &format!("{verb}{many}{len}"))
}

/// A call of the hook `name` with the address of `operand`.
fn hook_with(operand: &str, name: &str) -> String {
    let address = match operand.split_once("(%rsp") {
        // The push has moved the stack pointer.
        Some(("", _)) => format!("leaq 8{operand}"),
        Some(_) => format!("leaq 8+{operand}"),
        None if operand.contains('(') => format!("leaq {operand}"),
        None => format!("movabsq ${operand}"),
    };
    format!("\tpushq %rdi\n\t{address}, %rdi\n\tcall *transom_{name}@GOTPCREL(%rip)\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hooks that `body` gets, in a function with scalars at -8 and -48 and an array at -40.
    fn names(body: &str) -> Vec<String> {
        let variables = [(-24, 1), (-56, 2), (-64, 1)].map(|(at, kind)| {
            format!(
                "0 # (DIE (0x{}) DW_TAG_variable)\n.long {kind} # DW_AT_type\n\
                 .byte 0x91 # DW_OP_fbreg\n.sleb128 {at}\n",
                -at
            )
        });
        let text = format!(
            "f:\nmovq %rsp, %rbp\n{body}\n.LFE0:\n0 # (DIE (0x1) DW_TAG_base_type)\n\
             0 # (DIE (0x2) DW_TAG_array_type)\n0 # (DIE (0x3) DW_TAG_subprogram)\n\
             .quad .LFE0-.LFB0 # DW_AT_high_pc\n{}.byte 0 # end of children of DIE 0x3\n",
            variables.concat(),
        );
        let output = String::from_utf8(add_hooks(text.as_bytes())).unwrap();
        let names =
            output.lines().filter_map(|line| line.split_once("*transom_")?.1.split('@').next());
        names.map(str::to_owned).collect()
    }

    fn hooks(body: &str) -> Vec<String> {
        names(body).iter().map(|name| name.replace("lean_", "")).collect()
    }

    #[test]
    fn only_variables_whose_address_is_taken_are_hooked() {
        assert_eq!(hooks("pushq -16(%rbp)"), [""; 0]);
        let lent = "leaq -40(%rbp), %rax\npushq -16(%rbp)\naddl $1, -8(%rbp)\nincq -48(%rbp)";
        assert_eq!(hooks(lent), ["load8"]);
        assert_eq!(hooks(&lent.replace("leaq -40(%rbp)", "addq %rbp")), ["load8"]);
        assert_eq!(hooks("movq %rbp, %rax\naddl $1, -8(%rbp)"), ["load4", "store4"]);
    }

    #[test]
    fn a_hook_is_lean_only_where_the_flags_and_its_registers_are_dead() {
        for (body, expected) in [
            ("movl (%rax), %eax\ncmpl $1, %eax\nje .L2", "lean_load4"),
            ("cmpl $1, (%rax)\nje .L2", "lean_load4"),
            ("movl (%rax), %eax\nje .L2\nret", "load4"),
            ("movl (%rax), %eax\naddsd %xmm0, %xmm1\nincl %eax\nsbbl %eax, %eax\nret", "load4"),
            ("setl (%rax)\nret", "store1"),
            ("movq %rax, %r10\nmovl (%rax), %eax\nret", "load4"),
            ("#APP\nnop\n#NO_APP\nmovl (%rax), %eax\nret", "load4"),
        ] {
            assert_eq!(names(body), [expected], "{body}");
        }
    }

    #[test]
    fn each_operand_has_its_width_and_direction() {
        for (instruction, expected) in [
            ("movzbl (%rax), %eax", &["load1"][..]),
            ("movslq g(%rip), %rax", &["load4"]),
            ("cmpw $0, 2(%rax,%rcx,4)", &["load2"]),
            ("cmovle (%rax), %edx", &["load4"]),
            ("setl (%rax)", &["store1"]),
            ("call *8(%rax)", &["load8"]),
            ("movsd %xmm0, (%rax)", &["store8"]),
            ("fstpt (%rax)", &["store10"]),
            ("fildl (%rax)", &["load4"]),
            ("fmull (%rax)", &["load8"]),
            ("cvtss2sd (%rax), %xmm0", &["load4"]),
            ("cvtsi2sdl (%rax), %xmm0", &["load4"]),
            ("pminsd (%rax), %xmm0", &["load16"]),
            ("vpmovzxbd (%rax), %ymm0", &["load8"]),
            ("vextractf128 $1, %ymm0, (%rax)", &["store16"]),
            ("vmovapd %ymm0, (%rax)", &["store32"]),
            ("rep;movsq (%rsi), %es:(%rdi)", &["loads8", "stores8"]),
            ("rep stosl", &["stores4"]),
            ("movl $1, 0", &["store4"]),
            ("movq g@GOTPCREL(%rip), %rax", &[]),
            ("vmaskmovpd (%rax), %ymm1, %ymm0", &["unseen"]),
            ("movl (%rdx), %eax\nlock cmpxchgl %ecx, (%rdx)", &["update4"]),
            ("lock xaddl %eax, (%rdx)", &["unseen", "unseen"]),
            ("#APP\n1: nop; incl (%rax)\n#NO_APP", &["unseen"]),
            ("#APP\nlock; addl $0, (%rsp)\n#NO_APP", &[]),
        ] {
            assert_eq!(hooks(instruction), expected, "{instruction}");
        }
    }
}
