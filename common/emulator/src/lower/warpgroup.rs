//! `wgmma`: four warps multiply tiles in shared memory, in the background.
//!
//! Each warp works out its own 16 rows at once. Only the sanitizer treats them as unfinished until a wait.

use super::{
    decoder::{Decoded, Decoder},
    factor::{DEPTH, Factor, add_fp8_products},
    fast::accelerated,
    matrix::{fragment, whole_warp},
};
use crate::{
    FaultKind,
    code::{Action, Source, Target},
    fault::{Step, Trouble},
    ptx::{Operand, Type},
    run::{Lanes, Tile, per_lane},
    softfloat::truncate,
};
use std::ops::Range;

pub const OPCODES: &[&str] = &["wgmma", "setmaxnreg"];

/// A warp's rows of A and of the accumulators.
const ROWS: usize = 16;

/// A row of A, or a column of B.
type Line = [f64; DEPTH];

pub fn lower(it: &mut Decoder) -> Decoded<Action> {
    it.require_one_of(&["sync"])?;
    it.require_one_of(&["aligned"])?;
    if it.name == "setmaxnreg" {
        it.require_one_of(&["inc", "dec"])?;
        return match it.number(&it.operands::<1>()?[0])? {
            // Registers limit nothing here.
            count @ 24..=256 if count.is_multiple_of(8) => Ok(whole_warp(it, |_| Ok(()))),
            _ => Err("it needs a multiple of 8, from 24 to 256".into()),
        };
    }
    match it.require_one_of(&["mma_async", "fence", "commit_group", "wait_group"])? {
        "mma_async" => {
            let product = Product::decode(it)?;
            let effect = accelerated(
                #[inline(always)]
                move |lanes| product.run(lanes),
            );
            Ok(whole_warp(it, effect.unwrap_or_else(|effect| Box::new(effect))))
        }
        "fence" => it.operands::<0>().map(|_| whole_warp(it, |_| Ok(()))),
        "commit_group" => it.operands::<0>().map(|_| {
            whole_warp(it, |lanes| {
                lanes.end_product_group();
                Ok(())
            })
        }),
        _ => {
            let latest = it.number(&it.operands::<1>()?[0])? as u32;
            Ok(Action::Wait(Box::new(move |lanes| lanes.wait_for_products(latest))))
        }
    }
}

/// A matrix in shared memory.
#[derive(Clone, Copy)]
struct Described {
    descriptor: Source,
    /// Whether the elements at one depth are neighbours, and not those of one line.
    is_transposed: bool,
}

enum Left {
    Registers(Vec<Source>),
    Shared(Described),
}

/// One `wgmma.mma_async`.
struct Product {
    types: [Factor; 2],
    is_integer: bool,
    /// Four for each 8 columns, as in `mma.sync`.
    accumulators: Vec<(Source, Target)>,
    a: Left,
    b: Described,
    /// Otherwise it overwrites the accumulators.
    adds: Source,
    is_negated: bool,
}

impl Product {
    fn decode(it: &mut Decoder) -> Decoded<Self> {
        let shape = it.take_with(|word| {
            let (columns, depth) = word.strip_prefix("m64n")?.split_once('k')?;
            Some((columns.parse::<usize>().ok()?, depth.parse::<usize>().ok()?))
        });
        while it.one_of(&["tf32", "e4m3", "e5m2"]).is_some() {}
        let named: Vec<_> = it.instruction.opcode.split('.').filter_map(Factor::named).collect();
        let is_fp8 = |ty| matches!(ty, Factor::E4m3 | Factor::E5m2);
        let is_byte = |ty| matches!(ty, Factor::Plain(Type { bits: 8, .. }));
        let is_wider = |ty| ["f16", "bf16", "tf32"].map(Factor::named).contains(&Some(ty));
        let (is_integer, types) = match named[..] {
            [sum, a, b] if Some(sum) == Factor::named("s32") && is_byte(a) && is_byte(b) => {
                (true, [a, b])
            }
            [Factor::Plain(Type::F32), a, b] if is_fp8(a) && is_fp8(b) || is_wider(a) && a == b => {
                (false, [a, b])
            }
            _ => return Err("the emulator does not have those types".into()),
        };
        let columns = match shape {
            Some((columns @ 8..=256, depth))
                if columns % 8 == 0 && depth == 256 / types[0].bits() =>
            {
                columns
            }
            _ => return Err("there is no such shape for those types".into()),
        };

        let [d, a, b, adds, options @ ..] = &it.instruction.operands[..] else {
            return Err("it needs at least 4 operands".into());
        };
        let accumulators =
            fragment(d, columns / 2, |operand| match it.target(operand, Type::U32)? {
                target @ Target::Narrow(_) => Ok((it.source(operand, Type::U32)?, target)),
                _ => Err("an accumulator is a register of 32 bits".into()),
            })?;
        let in_registers = matches!(a, Operand::Vector(_));
        let options =
            options.iter().map(|operand| it.number(operand)).collect::<Decoded<Vec<_>>>()?;
        let (signs, transposes) = match (&options[..], is_integer, types[0].bits(), in_registers) {
            (&[], true, ..) => ([1; 2], [0; 2]),
            (&[a, b], false, 8 | 32, _) => ([a, b], [0; 2]),
            (&[a, b, of_b], false, 16, true) => ([a, b], [0, of_b]),
            (&[a, b, of_a, of_b], false, 16, false) => ([a, b], [of_a, of_b]),
            _ => return Err("it has the wrong number of operands".into()),
        };
        let described = |operand, transpose: u64| {
            Decoded::Ok(Described {
                descriptor: it.source(operand, Type::U64)?,
                is_transposed: transpose != 0,
            })
        };
        Ok(Self {
            types,
            is_integer,
            accumulators,
            a: match in_registers {
                true => Left::Registers(fragment(a, 4, |operand| it.source(operand, Type::U32))?),
                false => Left::Shared(described(a, transposes[0])?),
            },
            b: described(b, transposes[1])?,
            adds: it.source(adds, Type::PREDICATE)?,
            is_negated: signs[0] != signs[1],
        })
    }

    #[inline(always)]
    fn run(&self, lanes: &mut Lanes) -> Step {
        let first_row = ROWS * lanes.place_in_warpgroup()?;
        let mut rows = match &self.a {
            Left::Shared(a) => a.read(lanes, self.types[0], first_row..first_row + ROWS, false)?,
            Left::Registers(registers) => {
                let half = |half| {
                    self.types[0].lines(lanes, registers.iter().copied().skip(half).step_by(2))
                };
                [half(0), half(1)].concat()
            }
        };
        if self.is_negated {
            rows.as_flattened_mut().iter_mut().for_each(|it| *it = -*it);
        }
        let columns = self.b.read(lanes, self.types[1], 0..2 * self.accumulators.len(), true)?;
        let is_fp8 = matches!(self.types[0], Factor::E4m3 | Factor::E5m2);
        let scales = [(&rows, self.types[0]), (&columns, self.types[1])].map(|(lines, ty)| {
            Vec::from_iter(lines.iter().filter(|_| is_fp8).map(|line| line.map(|it| ty.scale(it))))
        });

        let (depth, adds) = (256 / self.types[0].bits(), lanes.get::<u32>(self.adds)[0] != 0);
        for (number, &(source, target)) in self.accumulators.iter().enumerate() {
            let before = if adds { lanes.get::<u32>(source) } else { [0; 32] };
            let mut after = [0; 32];
            for lane in 0..32 {
                let (row, column) =
                    (number / 2 % 2 * 8 + lane / 4, number / 4 * 8 + lane % 4 * 2 + number % 2);
                let (a, b, sum) = (&rows[row], &columns[column], f32::from_bits(before[lane]));
                after[lane] = if is_fp8 {
                    add_fp8_products(sum, [[a, &scales[0][row]], [b, &scales[1][column]]])
                } else if self.is_integer {
                    before[lane].wrapping_add_signed(dot(a, b, depth) as i32)
                } else {
                    truncate(f64::from(sum) + dot(a, b, depth))
                };
            }
            lanes.write(target, &per_lane(|lane| after[lane].into()));
        }
        lanes.observe_product();
        Ok(())
    }
}

/// In four parts, which a vector holds.
#[inline(always)]
fn dot(a: &Line, b: &Line, depth: usize) -> f64 {
    let mut parts = [0.0; 4];
    for (a, b) in a[..depth].as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        parts = [0, 1, 2, 3].map(|i| parts[i] + a[i] * b[i]);
    }
    (parts[0] + parts[2]) + (parts[1] + parts[3])
}

impl Described {
    /// Some of its lines, from and to a multiple of 8. Each is 32 bytes deep. All of a warp's rows of A may lie
    /// past the matrix's edge, but B `is_needed`.
    #[inline(always)]
    fn read(
        self,
        lanes: &mut Lanes,
        ty: Factor,
        lines: Range<usize>,
        is_needed: bool,
    ) -> Step<Vec<Line>> {
        let descriptors = lanes.get::<u64>(self.descriptor);
        if let Some(lane) = descriptors.iter().position(|&it| it != descriptors[0]) {
            return Err(Trouble::new(
                FaultKind::Warp,
                lane,
                "a `wgmma` whose lanes have different descriptors",
            ));
        }
        let (tile, bytes) = (Tile::new(descriptors[0])?, ty.bits() / 8);
        // A chunk is half of a line, or else one depth of 8 lines.
        let corner = |chunk: usize| match self.is_transposed {
            false => (chunk / 2, chunk % 2 * 16 / bytes),
            true => (chunk / 16 * 8, chunk % 16),
        };
        let offsets = (2 * lines.start..2 * lines.end).map(corner).map(|(line, depth)| match self
            .is_transposed
        {
            false => tile.k_major(line, depth * bytes),
            true => tile.mn_major(line * bytes, depth),
        });
        let chunks = lanes.read_tile(&tile, offsets.collect(), is_needed)?;

        let mut values = vec![[0.0; DEPTH]; lines.len()];
        for (number, chunk) in chunks.into_iter().enumerate() {
            let (line, depth) = corner(number);
            for i in 0..16 / bytes {
                let (line, depth) =
                    if self.is_transposed { (line + i, depth) } else { (line, depth + i) };
                values[line][depth] = ty.value((chunk >> (8 * bytes * i)) as u64);
            }
        }
        Ok(values)
    }
}
