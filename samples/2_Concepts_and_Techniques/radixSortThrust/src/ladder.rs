//! The steps of the ladder, and how each is launched.

use cust::prelude::{DeviceBuffer, Module, Stream};
use primitives::{Key, Primitives, Records, Scan, Sort};
use radix_sort_kernels::{Pass, digits, split};
use sdk::{Gpu, Kernel, check, kernel, launch};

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
    Plain(Plain<'a, K>),
    Onesweep(Sort<'a, K>),
}

type Count = unsafe fn(&[u32], Pass, *mut u32);
type Move = unsafe fn(&[u32], Pass, &[u32], *mut u32, *const u32, *mut u32);

/// A step whose passes count, scan and move.
pub struct Plain<'a, K: Key> {
    kernels: (Kernel<'a, Count>, Kernel<'a, Move>),
    blocks: u32,
    digit_bits: u32,
    is_float: bool,
    stream: &'a Stream,
    scan: Scan<'a>,
    counts: DeviceBuffer<u32>,
    starts: DeviceBuffer<u32>,
    spare: Records<K>,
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
        let (kernels, digit_bits, threads, counts) = match step {
            Step::Split => {
                let count = kernel!(module, split::flag_zeros as Count)?;
                ((count, kernel!(module, split::split as Move)?), 1, n, n)
            }
            Step::Digits => {
                let count = kernel!(module, digits::count_tiles as Count)?;
                let scatter = kernel!(module, digits::scatter as Move)?;
                ((count, scatter), digits::BITS, 32 * tiles, digits::DIGITS * tiles)
            }
            Step::Onesweep => return Sort::new(primitives, input).map(Self::Onesweep),
        };
        Ok(Self::Plain(Plain {
            kernels,
            blocks: threads.div_ceil(digits::THREADS) as u32,
            digit_bits,
            is_float,
            stream: gpu.stream(),
            scan: Scan::new(primitives, counts)?,
            counts: check::poisoned(counts)?,
            starts: check::poisoned(counts)?,
            spare: input.blank_copy()?,
        }))
    }

    /// Queues the sort of the `input` that it was made for, whose keys differ in their low `bits`.
    pub fn start(&mut self, input: &Records<K>, output: &mut Records<K>, bits: u32) -> sdk::Result {
        match self {
            Self::Plain(plain) => plain.start(input, output, bits),
            Self::Onesweep(sort) => sort.start(input, output, bits),
        }
    }
}

impl<K: Key> Plain<'_, K> {
    fn start(&mut self, input: &Records<K>, output: &mut Records<K>, bits: u32) -> sdk::Result {
        let Self { kernels: (count, place), stream, scan, counts, starts, spare, .. } = self;
        let (blocks, threads) = (self.blocks, digits::THREADS as u32);
        Records::in_passes(
            bits.div_ceil(self.digit_bits),
            (input, output, spare),
            |number, from, to| {
                let pass = Pass { shift: number * self.digit_bits, is_float: self.is_float };
                let (keys, sorted_keys) = (from.key_bits(), &mut to.key_bits());
                let (values, sorted_values) = (from.values_pointer(), to.values_pointer());
                // SAFETY: the buffers and the number of blocks were chosen for this step and this length.
                unsafe {
                    launch!(count<<<blocks, threads, 0, stream>>>(&keys, pass, &mut *counts))?;
                    scan.start(counts, starts)?;
                    launch!(place<<<blocks, threads, 0, stream>>>(
                        &keys, pass, &*starts, sorted_keys, values, sorted_values
                    ))
                }
            },
        )
    }
}
