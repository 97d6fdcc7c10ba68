//! Integer arithmetic, logic, shifts and bit fields.

use super::decoder::{Decoded, Decoder, each_thread};
use crate::{
    code::{Action, CARRY, Predicate, Source, Target},
    ptx::Type,
};

#[rustfmt::skip]
pub const OPCODES: &[&str] = &[
    "add", "sub", "addc", "subc", "mul", "mad", "madc", "mul24", "mad24", "sad", "div", "rem", "abs",
    "neg", "min", "max", "dp4a", "dp2a", "and", "or", "xor", "not", "cnot", "lop3", "shl", "shr",
    "shf", "popc", "clz", "bfind", "brev", "bfe", "bfi", "bmsk", "szext", "prmt",
];

const U32: Type = Type::U32;

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    if it.name.starts_with("dp") {
        return dot_product(it);
    }
    let [ty] = it.types()?;
    let is_logic = ["and", "or", "xor", "not"].contains(&it.name);
    if !(ty.is_integer() && ty.bits >= 16 || is_logic && ty == Type::PREDICATE) {
        return Err("it does not take this type".into());
    }
    let (bits, number) = (ty.bits, move |value| ty.integer(value));
    let unsigned = move |value: u64| value << (64 - bits) >> (64 - bits);
    match it.name {
        "add" | "sub" | "addc" | "subc" | "mul" | "mad" | "madc" | "mul24" | "mad24" => {
            sum_of_product(it, ty)
        }
        "sad" => it.compute(ty, &[ty; 3], move |[a, b, c, _]| {
            c.wrapping_add(number(a).abs_diff(number(b)) as u64)
        }),
        // PTX leaves division by zero to the machine. GPUs answer with all ones.
        "div" => it.compute(ty, &[ty; 2], move |[a, b, ..]| {
            number(a).checked_div(number(b)).unwrap_or(-1) as u64
        }),
        "rem" => it.compute(ty, &[ty; 2], move |[a, b, ..]| {
            number(a).checked_rem(number(b)).unwrap_or(-1) as u64
        }),
        "abs" => it.compute(ty, &[ty], move |[a, ..]| number(a).unsigned_abs() as u64),
        "neg" => it.compute(ty, &[ty], |[a, ..]| a.wrapping_neg()),
        "min" => it.compute(ty, &[ty; 2], move |[a, b, ..]| number(a).min(number(b)) as u64),
        "max" => it.compute(ty, &[ty; 2], move |[a, b, ..]| number(a).max(number(b)) as u64),

        "and" => it.compute(ty, &[ty; 2], |[a, b, ..]| a & b),
        "or" => it.compute(ty, &[ty; 2], |[a, b, ..]| a | b),
        "xor" => it.compute(ty, &[ty; 2], |[a, b, ..]| a ^ b),
        "not" => it.compute(ty, &[ty], |[a, ..]| !a),
        "cnot" => it.compute(ty, &[ty], |[a, ..]| (a == 0).into()),
        "lop3" => it.compute(ty, &[ty; 4], |[a, b, c, table]| {
            let pick = |row: u64, bit: u64, value: u64| if row & bit != 0 { value } else { !value };
            (0..8)
                .filter(|row| table >> row & 1 != 0)
                .fold(0, |all, row| all | pick(row, 4, a) & pick(row, 2, b) & pick(row, 1, c))
        }),

        "shl" => it.compute(ty, &[ty, U32], |[a, by, ..]| a.unbounded_shl(by as u32)),
        "shr" => it.compute(ty, &[ty, U32], move |[a, by, ..]| (number(a) >> by.min(64)) as u64),
        "shf" => {
            let (is_left, limit) = (it.require_one_of(&["l", "r"])? == "l", bit_count(it)?);
            it.compute(U32, &[U32; 3], move |[low, high, by, _]| match high << 32 | low {
                both if is_left => both << limit(by) >> 32,
                both => both >> limit(by),
            })
        }

        "popc" => it.compute(U32, &[ty], move |[a, ..]| unsigned(a).count_ones().into()),
        "clz" => it
            .compute(U32, &[ty], move |[a, ..]| (unsigned(a).leading_zeros() - (64 - bits)).into()),
        "brev" => it.compute(ty, &[ty], move |[a, ..]| a.reverse_bits() >> (64 - bits)),
        "bfind" => {
            let as_shift = it.has("shiftamt");
            it.compute(U32, &[ty], move |[a, ..]| {
                let highest = if number(a) < 0 { !a } else { a }.checked_ilog2();
                highest.map_or(u64::MAX, |bit| if as_shift { bits - 1 - bit } else { bit }.into())
            })
        }
        "bfe" => it.compute(ty, &[ty, U32, U32], move |[a, start, length, _]| {
            // Past its top, a signed value goes on with its sign.
            let (field, length) = (
                (number(a) >> field_operand(start, bits).min(64)) as u64,
                field_operand(length, bits),
            );
            if length == 0 { 0 } else { Type { bits: length.min(64), ..ty }.extend(field) }
        }),
        "bfi" => it.compute(ty, &[ty, ty, U32, U32], move |[field, base, start, length]| {
            let start = field_operand(start, bits);
            let mask = ones(field_operand(length, bits)).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        "bmsk" => {
            let limit = bit_count(it)?;
            it.compute(U32, &[U32; 2], move |[start, length, ..]| {
                ones(limit(length)) << limit(start)
            })
        }
        "szext" => {
            let limit = bit_count(it)?;
            it.compute(ty, &[ty, U32], move |[a, kept, ..]| match limit(kept) {
                0 => 0,
                bits => Type { bits, ..ty }.extend(a),
            })
        }
        _ => it.compute(U32, &[U32; 3], |[low, high, selectors, _]| {
            (0..4).fold(0, |result, place| {
                let selector = selectors >> (4 * place);
                let byte = ((high << 32 | low) >> (8 * (selector & 7))) as i8;
                result
                    | u64::from(if selector & 8 != 0 { byte >> 7 } else { byte }.cast_unsigned())
                        << (8 * place)
            })
        }),
    }
}

fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// A bit field's start or length. The 32-bit instructions look at only its low byte.
fn field_operand(value: u64, bits: u32) -> u32 {
    if bits == 64 { value as u32 } else { value as u32 & 0xff }
}

/// What `.clamp` or `.wrap` does to a number of bits.
fn bit_count(it: &mut Decoder) -> Decoded<fn(u64) -> u32> {
    Ok(match it.require_one_of(&["clamp", "wrap"])? {
        "clamp" => |count| count.min(32) as u32,
        _ => |count| count as u32 % 32,
    })
}

/// Everything of the form `a * b + c`, with either part missing, and with or without the carry flag.
fn sum_of_product(it: &mut Decoder, ty: Type) -> Decoded<Action> {
    let (multiplies, subtracts) = (it.name.starts_with('m'), it.name.starts_with("sub"));
    let (has_carry_in, has_carry_out, saturates) =
        (it.name.ends_with('c'), it.has("cc"), it.has("sat"));
    let part = if multiplies { it.require_one_of(&["lo", "hi", "wide"])? } else { "lo" };
    let factor = if it.name.ends_with("24") { Type { bits: 24, ..ty } } else { ty };
    let shift = match part {
        "hi" if factor.bits == 24 => 16,
        "hi" => ty.bits,
        _ => 0,
    };
    let result = if part == "wide" { Type { bits: 2 * ty.bits, ..ty } } else { ty };
    if result.bits > 64 {
        return Err("there is no 128-bit result".into());
    }

    let types = match it.name {
        "mul" | "mul24" => &[ty, ty][..],
        _ if multiplies => &[ty, ty, result],
        _ => &[ty, ty],
    };
    let (target, mut inputs) = it.shape(types)?;
    inputs.resize(3, (Source::Constant(0), ty));
    inputs.extend(has_carry_in.then_some((
        Source::Predicate(Predicate { index: CARRY, is_negated: false }),
        Type::PREDICATE,
    )));
    let mut outputs = vec![(it.target(target, result)?, result, 0)];
    outputs.extend(has_carry_out.then_some((
        Target::Predicate(CARRY),
        Type::PREDICATE,
        result.bits,
    )));

    Ok(each_thread(
        outputs,
        inputs,
        Box::new(move |[a, b, c, carry]| {
            let product = || {
                (factor.integer(factor.extend(a)).wrapping_mul(factor.integer(factor.extend(b)))
                    >> shift) as u64
            };
            let (left, right) = if multiplies { (product(), c) } else { (a, b) };
            // Without a sign, the bit above the result is the carry or the borrow.
            let term = |value| {
                if saturates {
                    result.integer(result.extend(value))
                } else {
                    (value & ones(result.bits)).into()
                }
            };
            let right = term(right) + i128::from(carry);
            let sum = if subtracts { term(left) - right } else { term(left) + right };
            if saturates { result.saturate(sum) } else { sum }.cast_unsigned()
        }),
    ))
}

/// `dp4a` and `dp2a`.
fn dot_product(it: &mut Decoder) -> Decoded<Action> {
    let [a_type, b_type] = it.types()?;
    let (terms, skipped) = match it.name {
        "dp4a" => (4, 0),
        _ => (2, if it.require_one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let element = |ty: Type, bits: u32, value: u64, index: u32| {
        Type { bits, ..ty }.extend(value >> (bits * index))
    };
    it.compute(U32, &[U32; 3], move |[a, b, c, _]| {
        let product =
            |i| element(a_type, 32 / terms, a, i).wrapping_mul(element(b_type, 8, b, skipped + i));
        (0..terms).map(product).fold(c, u64::wrapping_add)
    })
}
