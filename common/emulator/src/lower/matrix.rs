//! The tensor cores' instructions: `mma.sync` and `ldmatrix`.
//!
//! In both, lanes work in fours. Four lanes share a row, and take turns along it.

use super::{
    decoder::{Decoded, Decoder},
    load,
};
use crate::{
    FaultKind,
    code::{Action, Collective, Source, Target},
    fault::{Step, Trouble},
    ptx::{Operand, Space, Type},
    run::{Access, Lanes, per_lane},
    softfloat::{Format, Round},
};

pub const OPCODES: &[&str] = &["mma", "ldmatrix"];

/// The deepest shape has this many elements in a row.
const DEPTH: usize = 32;

/// Eight rows of A, or the eight columns of B.
type Lines = [[f64; DEPTH]; 8];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["sync"])?;
    it.require_one_of(&["aligned"])?;
    if it.name == "mma" { multiply_add(it) } else { load_matrices(it) }
}

/// An instruction that all 32 lanes execute together.
fn whole_warp(it: &Decoder, effect: impl Fn(&mut Lanes) -> Step + Send + Sync + 'static) -> Action {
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
fn fragment<'a, T>(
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

fn load_matrices(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["m8n8"])?;
    let count = match it.require_one_of(&["x1", "x2", "x4"])? {
        "x1" => 1,
        "x2" => 2,
        _ => 4,
    };
    let (is_transposed, space) = (it.has("trans"), it.space());
    let ([ty], [targets, address]) = (it.types()?, it.operands()?);
    if ty.bits != 16 || !matches!(space, Space::Shared | Space::Generic) {
        return Err("it reads `.b16` from shared memory".into());
    }
    let targets = fragment(targets, count, |target| it.target(target, Type::U32))?;
    let address = it.address(address, space)?;
    Ok(whole_warp(it, move |lanes| {
        // Each lot of eight lanes gives the addresses of one matrix's rows.
        let active = std::mem::replace(&mut lanes.mask, u32::MAX >> (32 - 8 * count));
        let rows = lanes.locate(address, Access::read(16))?;
        lanes.mask = active;
        for (matrix, &target) in targets.iter().enumerate() {
            // SAFETY: each row has been checked for its 8 elements.
            let element = |row: usize, column: usize| unsafe {
                load(rows[8 * matrix + row].add(2 * column), 2)
            };
            let half = |lane: usize, half: usize| match (lane / 4, lane % 4 * 2 + half) {
                (row, column) if is_transposed => element(column, row),
                (row, column) => element(row, column),
            };
            lanes.write(target, &per_lane(|lane| half(lane, 1) << 16 | half(lane, 0)));
        }
        Ok(())
    }))
}

/// The type of A and of B.
#[derive(Clone, Copy)]
enum Factor {
    Plain(Type),
    Tf32,
}

impl Factor {
    fn bits(self) -> usize {
        if let Self::Plain(ty) = self { ty.bits as usize } else { 32 }
    }

    /// How many elements share a register.
    fn packed(self) -> usize {
        (32 / self.bits()).max(1)
    }

    /// The number in the low bits.
    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Tf32 => Format::Single.widen(bits & 0xffff_e000),
            Self::Plain(ty) => match ty.format() {
                Some(format) => format.widen(ty.extend(bits)),
                None => ty.integer(ty.extend(bits)) as f64,
            },
        }
    }

    /// Eight lines, from the registers that hold them in order of depth.
    fn lines(self, lanes: &Lanes, registers: impl Iterator<Item = Source>) -> Lines {
        let (mut lines, packed) = ([[0.0; DEPTH]; 8], self.packed());
        for (number, register) in registers.enumerate() {
            for (lane, bits) in lanes.get::<u64>(register).into_iter().enumerate() {
                for i in 0..packed {
                    let depth = (4 * number + lane % 4) * packed + i;
                    lines[lane / 4][depth] = self.value(bits >> (i * self.bits()));
                }
            }
        }
        lines
    }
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
        (8, 4, 64) => sum == Type::F64,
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
