//! The steps of the ladder, and their scratch memory. The launches are in `main.rs`.

use cust::prelude::{DeviceBuffer, Module, Stream};
use primitives::{Key, Primitives, Records, Scan, Sort};
use radix_sort_kernels::{Pass, digits, split};
use sdk::{Gpu, Kernel, check, kernel};

/// More than the tables that a step needs however few the keys are.
const FIXED_BYTES: u128 = 8 * 1024;

/// The values of `--kernel`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Step {
    /// One bit a pass
    Split,
    /// Four bits a pass: count, scan and scatter
    Digits,
    /// Eight bits a pass, in one kernel with decoupled look-back
    Onesweep,
}

impl Step {
    /// An upper bound on what it needs for `n` keys, besides a spare copy of the records.
    pub fn scratch_bytes(self, n: u128) -> u128 {
        let growing = match self {
            Self::Split => 9 * n,
            Self::Digits | Self::Onesweep => n / 3,
        };
        FIXED_BYTES + growing
    }
}

/// A step, with its scratch memory.
pub enum Sorter<'a, K: Key> {
    /// The records are a spare copy, which holds them between passes.
    Plain(Plain<'a>, Records<K>),
    Onesweep(Sort<'a, K>),
}

type Count = unsafe fn(&[u32], Pass, *mut u32);
type Scatter = unsafe fn(&[u32], Pass, &[u32], *mut u32, *const u32, *mut u32);

/// A step whose passes count, scan and scatter.
pub struct Plain<'a> {
    pub count: Kernel<'a, Count>,
    pub scan: Scan<'a>,
    pub scatter: Kernel<'a, Scatter>,
    pub blocks: u32,
    pub stream: &'a Stream,
    pub counts: DeviceBuffer<u32>,
    pub starts: DeviceBuffer<u32>,
    digit_bits: u32,
    is_float: bool,
}

impl<'a, K: Key> Sorter<'a, K> {
    pub fn new(
        step: Step,
        gpu: &'a Gpu,
        module: &'a Module,
        primitives: &'a Primitives,
        input: &Records<K>,
        is_float: bool,
    ) -> sdk::Result<Self> {
        let (n, tiles) = (input.keys.len(), input.keys.len().div_ceil(digits::TILE));
        let (count, scatter, digit_bits, threads, counts) = match step {
            Step::Split => {
                let count = kernel!(module, split::flag_zeros as Count)?;
                (count, kernel!(module, split::split as Scatter)?, 1, n, n)
            }
            Step::Digits => {
                let count = kernel!(module, digits::count_tiles as Count)?;
                let scatter = kernel!(module, digits::scatter as Scatter)?;
                (count, scatter, digits::BITS, 32 * tiles, digits::DIGITS * tiles)
            }
            Step::Onesweep => return Sort::new(primitives, input).map(Self::Onesweep),
        };
        let plain = Plain {
            count,
            scatter,
            blocks: threads.div_ceil(digits::THREADS) as u32,
            digit_bits,
            is_float,
            stream: gpu.stream(),
            scan: Scan::new(primitives, counts)?,
            counts: check::poisoned(counts)?,
            starts: check::poisoned(counts)?,
        };
        Ok(Self::Plain(plain, input.blank_copy()?))
    }

    /// Queues the sort of the `input` that it was made for, whose keys differ in their low `bits`.
    pub fn start(&mut self, input: &Records<K>, output: &mut Records<K>, bits: u32) -> sdk::Result {
        match self {
            Self::Plain(plain, spare) => {
                let Plain { digit_bits, is_float, .. } = *plain;
                let passes = bits.div_ceil(digit_bits);
                Records::in_passes(passes, (input, output, spare), |number, from, to| {
                    let pass = Pass { shift: number * digit_bits, is_float };
                    crate::sort_by_digit(plain, pass, from, to)
                })
            }
            Self::Onesweep(sort) => sort.start(input, output, bits),
        }
    }
}
