//! Keeps ptxas from converting a float when only its low bits are stored, as in `x.to_bits() as u32`.
//!
//! LLVM truncates by storing from a wider register. If a float instruction wrote that register, the
//! assembler of CUDA 13.0 stores the float's value as an integer. Masking it first costs no instruction.

use super::text;
use std::fmt::Write;

pub fn mask_wide_sources(ptx: &str) -> String {
    text::edit_generated(ptx, |line| {
        let (opcode, operands) = line.strip_prefix("\tst.")?.split_once(' ')?;
        let stored: u32 = opcode.rsplit('.').next()?.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
        let (address, sources) = operands.trim().strip_suffix(';')?.split_once("], ")?;
        let (mut masks, mut masked) = (String::new(), Vec::new());
        for (i, source) in sources.trim_matches(['{', '}']).split(", ").enumerate() {
            let Some(bits) = register_bits(source).filter(|&bits| bits > stored) else {
                masked.push(source.to_owned());
                continue;
            };
            let mask = (1u64 << stored) - 1;
            write!(masks, ".reg .b{bits} %low{i}; and.b{bits} %low{i}, {source}, {mask}; ").ok()?;
            masked.push(format!("%low{i}"));
        }
        let masked = masked.join(", ");
        let masked = if sources.starts_with('{') { format!("{{{masked}}}") } else { masked };
        (!masks.is_empty()).then(|| format!("\t{{ {masks}st.{opcode} {address}], {masked}; }}\n"))
    })
}

/// LLVM names a register by its width.
fn register_bits(operand: &str) -> Option<u32> {
    match operand.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}
