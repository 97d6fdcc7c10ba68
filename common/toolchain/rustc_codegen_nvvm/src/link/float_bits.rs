//! Keeps ptxas from converting a float whose bits are used as an integer, as in `x.to_bits() as u32`.
//!
//! LLVM's registers have no types, and the assembler of CUDA 13.0 gives each the type of what wrote it. It
//! then takes a float's value, and not its bits, where it has to fit an operand to an instruction: in a
//! narrower store, in the count of a 64-bit shift, and in an address. After a `mov`, which is free, it does not.

use super::text;
use std::{collections::HashSet, fmt::Write};

const FLOATS: [&str; 7] = ["f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64"];

pub fn copy_before_use(ptx: &str) -> String {
    let edit = |function| {
        let floats = written_as_floats(function);
        text::edit_generated(function, |line| with_copies(line, &floats))
    };
    ptx.split_inclusive("\n$L__func_end").map(edit).collect()
}

/// The results of every instruction that names a float type, in inline assembly too.
fn written_as_floats(function: &str) -> HashSet<&str> {
    let results = function.split([';', '\n']).filter_map(|statement| {
        let statement = statement.trim_start_matches(['{', '}', ' ', '\t']);
        let (mut opcode, mut operands) = statement.split_once([' ', '\t'])?;
        if opcode.starts_with('@') {
            (opcode, operands) = operands.trim_start().split_once([' ', '\t'])?;
        }
        let end = if operands.trim_start().starts_with('{') { '}' } else { ',' };
        let result = operands.split(end).next().filter(|it| !it.contains('['))?;
        opcode.split('.').any(|part| FLOATS.contains(&part)).then_some(result)
    });
    results.flat_map(|result| result.split(',')).map(register).collect()
}

fn with_copies(line: &str, floats: &HashSet<&str>) -> Option<String> {
    let (opcode, operands) = line.strip_prefix('\t')?.trim_end().split_once(' ')?;
    let width = opcode.rsplit('.').next()?.get(1..).and_then(|bits| bits.parse::<u32>().ok());
    let is_long_shift =
        width == Some(64) && ["shl.", "shr."].iter().any(|it| opcode.starts_with(it));

    let (mut copies, mut edited) = (String::new(), String::new());
    for (i, operand) in operands.split_inclusive(',').enumerate() {
        let name = register(operand);
        let is_converted = |&bits: &u32| {
            let is_narrowed = opcode.starts_with("st.") && width.is_some_and(|it| it < bits);
            floats.contains(name)
                && (operand.contains('[') || is_narrowed || is_long_shift && i == 2)
        };
        match register_bits(name).filter(is_converted) {
            Some(bits) => {
                write!(copies, ".reg .b{bits} %bits{i}; mov.b{bits} %bits{i}, {name}; ").ok()?;
                edited += &operand.replace(name, &format!("%bits{i}"));
            }
            None => edited += operand,
        }
    }
    (!copies.is_empty()).then(|| format!("\t{{ {copies}{opcode} {edited} }}\n"))
}

/// An operand without its punctuation. An address with an offset, which is safe, keeps that.
fn register(operand: &str) -> &str {
    operand.trim_matches(|c: char| c != '%' && !c.is_ascii_alphanumeric())
}

/// LLVM names a register by its width.
fn register_bits(name: &str) -> Option<u32> {
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_float_that_would_be_converted_is_copied() {
        let floats = "\tadd.rn.f32 \t%r1, %r8, %r9;\n\t{ @%p1 ld.v2.f64 {%rd1, %rd2}, [%rd9]; }\n";
        let edited = |line: &str| {
            let text = copy_before_use(&format!("{floats}\t{line}\n"));
            text.strip_prefix(floats).unwrap().trim().to_owned()
        };
        assert_eq!(
            edited("st.v2.b32 [%rd9], {%rd8, %rd2};"),
            "{ .reg .b64 %bits2; mov.b64 %bits2, %rd2; st.v2.b32 [%rd9], {%rd8, %bits2}; }"
        );
        for line in ["st.b8 [%rd9], %r1;", "shr.u64 %rd7, %rd8, %r1;", "ld.b32 %r7, [%rd1];"] {
            assert!(edited(line).contains("%bits"), "{line}");
        }
        for line in [
            "st.b32 [%rd9], %r1;",
            "st.b8 [%rd9], %r8;",
            "shl.b32 %r7, %r8, %r1;",
            "shl.b64 %rd7, %rd1, 3;",
            "ld.b32 %r7, [%rd1+8];",
        ] {
            assert_eq!(edited(line), line);
        }
    }
}
