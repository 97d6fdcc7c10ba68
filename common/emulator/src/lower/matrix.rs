//! The tensor cores' instructions: `mma.sync`, `ldmatrix` and `stmatrix`.
//!
//! In each, lanes work in fours. Four lanes share a row, and take turns along it.

use super::{
    decoder::{Decoded, Decoder},
    factor::Factor,
    transfer::{load, store},
};
use crate::{
    FaultKind,
    code::{Action, Collective, Source, Target},
    fault::{Step, Trouble},
    ptx::{Operand, Space, Type},
    run::{Access, Lanes, per_lane},
    softfloat::Round,
};

pub const OPCODES: &[&str] = &["mma", "ldmatrix", "stmatrix"];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["sync"])?;
    it.require_one_of(&["aligned"])?;
    if it.name == "mma" { multiply_add(it) } else { move_matrices(it) }
}

/// An instruction that all 32 lanes execute together.
pub fn whole_warp(
    it: &Decoder,
    effect: impl Fn(&mut Lanes) -> Step + Send + Sync + 'static,
) -> Action {
    Action::Collective(Box::new(Collective {
        opcode: it.instruction.opcode.into(),
        members: Source::Constant(u32::MAX.into()),
        offer: (Source::Constant(0), Type::U32),
        finish: Box::new(move |lanes| match lanes.threads.live {
            u32::MAX => effect(lanes),
            _ => {
                let what = "a matrix instruction in a warp of fewer than 32 threads";
                Err(Trouble::new(FaultKind::Barrier, lanes.first_lane(), what))
            }
        }),
    }))
}

/// The registers of a fragment, which must number `count`.
pub fn fragment<'a, T>(
    operand: &'a Operand<'a>,
    count: usize,
    read: impl Fn(&'a Operand<'a>) -> Decoded<T>,
) -> Decoded<Vec<T>> {
    let parts =
        if let Operand::Vector(parts) = operand { parts } else { std::slice::from_ref(operand) };
    if parts.len() != count {
        return Err(format!("a fragment needs {count} register(s)"));
    }
    parts.iter().map(read).collect()
}

fn move_matrices(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["m8n8"])?;
    let count = match it.require_one_of(&["x1", "x2", "x4"])? {
        "x1" => 1,
        "x2" => 2,
        _ => 4,
    };
    let (is_transposed, space) = (it.has("trans"), it.space());
    let ([ty], [first, second], is_store) = (it.types()?, it.operands()?, it.name == "stmatrix");
    if ty.bits != 16 || !matches!(space, Space::Shared | Space::Generic) {
        return Err("it moves `.b16` in shared memory".into());
    }
    let address = it.address(if is_store { first } else { second }, space)?;
    // Each lot of eight lanes gives the addresses of one matrix's rows. This finds a lane's two elements.
    let locate = move |lanes: &mut Lanes, access| {
        let active = std::mem::replace(&mut lanes.mask, u32::MAX >> (32 - 8 * count));
        let rows = lanes.locate(address, access)?;
        lanes.mask = active;
        Step::Ok(move |matrix: usize, lane: usize, half: usize| {
            let (row, column) = (lane / 4, lane % 4 * 2 + half);
            let (row, column) = if is_transposed { (column, row) } else { (row, column) };
            rows[8 * matrix + row].wrapping_add(2 * column)
        })
    };
    if is_store {
        let sources = fragment(second, count, |source| it.source(source, Type::U32))?;
        return Ok(whole_warp(it, move |lanes| {
            let place = locate(lanes, Access::write(16))?;
            for (matrix, &source) in sources.iter().enumerate() {
                for (lane, word) in lanes.get::<u64>(source).into_iter().enumerate() {
                    // SAFETY: each row has been checked for its 8 elements.
                    (0..2).for_each(|half| unsafe {
                        store(place(matrix, lane, half), 2, word >> (16 * half))
                    });
                }
            }
            Ok(())
        }));
    }
    let targets = fragment(first, count, |target| it.target(target, Type::U32))?;
    Ok(whole_warp(it, move |lanes| {
        let place = locate(lanes, Access::read(16))?;
        for (matrix, &target) in targets.iter().enumerate() {
            // SAFETY: each row has been checked for its 8 elements.
            let half = |lane, half| unsafe { load(place(matrix, lane, half), 2) };
            lanes.write(target, &per_lane(|lane| half(lane, 1) << 16 | half(lane, 0)));
        }
        Ok(())
    }))
}

fn multiply_add(it: &mut Decoder) -> Decoded<Action> {
    let shape = it.take_with(|word| {
        let (rows, depth) = word.strip_prefix('m')?.split_once("n8k")?;
        Some((rows.parse::<usize>().ok()?, depth.parse::<usize>().ok()?))
    });
    it.require_one_of(&["row"])?;
    it.require_one_of(&["col"])?;
    let is_tf32 = it.has("tf32") && it.has("tf32");
    let (sum, a_type, b_type) = match it.types[..] {
        [d, c] if is_tf32 && d == c => (d, Factor::Tf32, Factor::Tf32),
        [d, a, b, c] if d == c && a.bits == b.bits => (d, Factor::Plain(a), Factor::Plain(b)),
        _ => return Err("the emulator does not have those types".into()),
    };
    let (Some((rows @ (8 | 16), depth)), bits) = (shape, a_type.bits()) else {
        return Err("the emulator does not have that shape".into());
    };
    let is_known = match (rows, depth, bits) {
        (16, 8 | 16, 16) | (16, 4 | 8, 32) => sum == Type::F32,
        (8, 16, 8) | (16, 16 | 32, 8) => sum.is_signed() && sum.bits == 32,
        (8, 4, 64) | (16, 4 | 8 | 16, 64) => sum == Type::F64,
        _ => false,
    };
    if !is_known {
        return Err("the emulator does not have that shape for those types".into());
    }

    let (halves, deep) = (rows / 8, depth / 4 / a_type.packed());
    let held = if bits == 64 { Type::F64 } else { Type::U32 };
    let [d, a, b, c] = it.operands()?;
    let d: Vec<Target> = fragment(d, 2 * halves, |operand| it.target(operand, sum))?;
    let a = fragment(a, deep * halves, |operand| it.source(operand, held))?;
    let b = fragment(b, deep, |operand| it.source(operand, held))?;
    let c = fragment(c, 2 * halves, |operand| it.input(operand, sum))?;
    Ok(whole_warp(it, move |lanes| {
        let columns = b_type.lines(lanes, b.iter().copied());
        let mut results = [[0; 32]; 4];
        for half in 0..halves {
            let rows = a_type.lines(lanes, a.iter().copied().skip(half).step_by(halves));
            for i in 2 * half..2 * half + 2 {
                let before = lanes.read(c[i]);
                results[i] = per_lane(|lane| {
                    let (row, column) = (&rows[lane / 4], &columns[lane % 4 * 2 + i % 2]);
                    add_products(sum, before[lane], &row[..depth], column)
                });
            }
        }
        d.iter().zip(&results).for_each(|(&target, values)| lanes.write(target, values));
        Ok(())
    }))
}

/// A GPU adds `f64` products one by one. Others it adds at a higher precision, which differs between
/// generations, and then cuts short.
fn add_products(sum: Type, before: u64, row: &[f64], column: &[f64]) -> u64 {
    let pairs = row.iter().zip(column);
    if sum == Type::F64 {
        return pairs.fold(f64::from_bits(before), |sum, (a, b)| a.mul_add(*b, sum)).to_bits();
    }
    let products: f64 = pairs.map(|(a, b)| a * b).sum();
    match sum.format() {
        Some(format) => format.narrow(Round::TowardZero, format.widen(before) + products),
        None => before.wrapping_add_signed(products as i64),
    }
}
