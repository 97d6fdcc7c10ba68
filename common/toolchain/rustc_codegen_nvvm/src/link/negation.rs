//! Keeps ptxas from miscompiling the negation of the least integer, which in Rust may wrap to itself.
//!
//! The assembler of CUDA 13.0 takes the result of `abs` to be non-negative. It also does a 16-bit
//! `neg` or `abs` in 32 bits and leaves it there, so that -32768 becomes 32768. It gets `not`, `add`
//! and `max` right. This works on the text, since LLVM would turn those back into `abs` and `neg`.

use super::text;

pub fn make_wrapping(ptx: &str) -> String {
    text::edit_generated(ptx, |line| {
        let (opcode, operands) = line.trim().strip_suffix(';')?.split_once(' ')?;
        let (operation, bits) = opcode.split_once(".s")?;
        let (result, value) = operands.trim().split_once(", ")?;
        let negate = |to| format!("not.b{bits} {to}, {value}; add.s{bits} {to}, {to}, 1;");
        match (operation, bits) {
            ("neg", "16") => Some(format!("\t{}\n", negate(result))),
            ("abs", "16" | "32" | "64") => Some(format!(
                "\t{{ .reg .b{bits} %minus; {} max.s{bits} {result}, {value}, %minus; }}\n",
                negate("%minus")
            )),
            _ => None,
        }
    })
}
