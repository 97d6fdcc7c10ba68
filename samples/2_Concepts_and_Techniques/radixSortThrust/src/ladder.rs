//! The steps of the ladder, and their scratch memory. The launches are in `main.rs`.

use crate::{keys::Key, records::Records};
use cust::prelude::{DeviceBuffer, Module, Stream};
use primitives::{Order, Primitives, Queue, op::Sum};
use radix_sort_kernels::{Pass, digits, split};
use sdk::{Error, Gpu, Kernel, Steps, check, kernel};

/// More than the tables that a step needs however few the keys are.
const FIXED_BYTES: u128 = 32 * 1024;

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
    pub fn scratch_bytes(self, n: u128, record_bytes: u128) -> u128 {
        let growing = match self {
            Self::Split => 9 * n,
            Self::Digits => n / 3,
            // A short sort has a table for each of up to 8 passes, and a long one reuses one.
            Self::Onesweep => n * record_bytes / 24 + (n * record_bytes / 3).min(1 << 20),
        };
        FIXED_BYTES + growing
    }
}

/// The `chosen` steps that can sort a `K`. One that cannot is an error, unless it came with `all`.
pub fn steps<K: Key>(chosen: &Steps<Step>) -> sdk::Result<Vec<(Step, String)>> {
    let (able, unable): (Vec<_>, Vec<_>) =
        chosen.iter().partition(|(step, _)| matches!(step, Step::Onesweep) || size_of::<K>() == 4);
    for (_, name) in unable {
        let why = format!("the {name} step takes only 32-bit keys, and not {}", K::TYPE);
        if able.is_empty() {
            return Err(Error::new(format!("{why}: use --kernel=onesweep")));
        }
        println!("Skipped: {why}");
    }
    Ok(able)
}

/// A step, with its scratch memory.
#[expect(clippy::large_enum_variant, reason = "there is only one at a time")]
pub enum Sorter<'a, K: Key> {
    /// The records are a spare copy, which holds them between passes.
    Plain(Plain<'a>, Records<K>),
    Onesweep(Queue<'a>, Order),
}

type Count = unsafe fn(&[u32], Pass, *mut u32);
type Scatter = unsafe fn(&[u32], Pass, &[u32], *mut u32, *const u32, *mut u32);

/// A step whose passes count, scan and scatter.
pub struct Plain<'a> {
    pub count: Kernel<'a, Count>,
    /// Launches the scan.
    pub queue: Queue<'a>,
    pub scatter: Kernel<'a, Scatter>,
    pub blocks: u32,
    pub stream: &'a Stream,
    pub counts: DeviceBuffer<u32>,
    pub starts: DeviceBuffer<u32>,
    digit_bits: u32,
    passes: u32,
}

impl<'a, K: Key> Sorter<'a, K> {
    /// For records like the `input`, whose keys differ in their low `bits`.
    pub fn new(
        step: Step,
        gpu: &'a Gpu,
        module: &'a Module,
        primitives: &'a Primitives,
        input: &Records<K>,
        bits: u32,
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
            Step::Onesweep => {
                let order = Order::ASCENDING.low_bits(bits);
                return Ok(Self::Onesweep(Queue::new(primitives)?, order));
            }
        };
        let plain = Plain {
            count,
            scatter,
            blocks: threads.div_ceil(digits::THREADS) as u32,
            digit_bits,
            passes: bits.div_ceil(digit_bits),
            stream: gpu.stream(),
            // On the default stream, each scan would synchronize with the launches around it.
            // SAFETY: only this stream's work touches the counts and the starts.
            queue: unsafe { Queue::on(primitives, gpu.stream()) }?,
            counts: check::poisoned(counts)?,
            starts: check::poisoned(counts)?,
        };
        Ok(Self::Plain(plain, input.blank_copy()?))
    }

    /// Makes the queue's first call, which compiles kernels and allocates scratch memory and so is not to
    /// be timed. It leaves the output poisoned.
    pub fn prepare(&mut self, input: &Records<K>, output: &mut Records<K>) -> sdk::Result {
        match self {
            Self::Plain(Plain { queue, counts, starts, .. }, _) => {
                queue.exclusive_scan(&*counts, Sum, starts)?;
            }
            Self::Onesweep(..) => self.start(input, output)?,
        }
        output.values.iter_mut().try_for_each(|values| check::poison(values))?;
        check::poison(&mut output.keys)
    }

    /// Queues the sort of the `input` that it was made for.
    pub fn start(&mut self, input: &Records<K>, output: &mut Records<K>) -> sdk::Result {
        match self {
            Self::Plain(plain, spare) => {
                // The passes go back and forth, so that the last one ends in the output.
                let (mut to, mut from) =
                    if plain.passes % 2 == 1 { (output, spare) } else { (spare, output) };
                for number in 0..plain.passes {
                    let pass = Pass { shift: number * plain.digit_bits, kind: K::KIND };
                    crate::sort_by_digit(plain, pass, if number == 0 { input } else { from }, to)?;
                    (from, to) = (to, from);
                }
                Ok(())
            }
            Self::Onesweep(queue, order) => match (&input.values, &mut output.values) {
                (Some(values), Some(sorted_values)) => {
                    queue.sort_pairs(&input.keys, values, *order, &mut output.keys, sorted_values)
                }
                _ => queue.sort(&input.keys, *order, &mut output.keys),
            },
        }
    }
}
