//! The steps of the ladder, and the memory that each needs.

use crate::number::{self, Number};
use cust::prelude::{DeviceBuffer, Module};
use primitives::{Primitives, Sum};
use reduction_kernels::{grid_stride, interleaved, sequential, shuffle};
use sdk::{Gpu, Kernel, check, kernel};
use support::DeviceCell;

/// The signature of every step but the tuned one.
pub type Pass<T> = fn(&[T], &[DeviceCell<T>]);

/// The values of `--kernel`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Step {
    /// A tree in shared memory, with interleaved addressing
    #[value(aliases = ["0", "1"])]
    Interleaved,
    /// Sequential addressing, which avoids warp divergence
    #[value(aliases = ["2", "3"])]
    Sequential,
    /// Warp shuffles in place of shared memory
    #[value(aliases = ["4", "5"])]
    Shuffle,
    /// A grid-stride loop, with many values to a thread
    #[value(aliases = ["6", "7", "8", "9"])]
    GridStride,
    /// 16-byte reads, several in flight, and one launch
    Tuned,
}

#[derive(Clone, Copy, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Threads in a block: a power of two from 32 to 1024
    #[arg(long, default_value_t = 256, value_parser = sdk::block_size)]
    threads: u32,
    /// The most blocks of grid-stride [default: as many as run at once]
    #[arg(long, value_parser = sdk::count(1..=i32::MAX as usize))]
    maxblocks: Option<usize>,
    /// Launch once, and add the blocks' sums on the host
    #[arg(long)]
    cpufinal: bool,
    /// Add the sums on the host once no more than this many are left
    #[arg(long, default_value_t = 1, value_parser = sdk::count(1..=usize::MAX))]
    cputhresh: usize,
}

pub struct Ladder<'a, T: Number> {
    gpu: &'a Gpu,
    settings: Settings,
    /// In the order of [`Step`].
    kernels: [Kernel<'a, Pass<T>>; 4],
    tuned: Sum<'a, T>,
    /// What each launch writes, and the next one reads.
    levels: Vec<DeviceBuffer<T>>,
}

impl<'a, T: Number> Ladder<'a, T> {
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        primitives: &'a Primitives,
        settings: Settings,
    ) -> sdk::Result<Self> {
        let kernels = [
            kernel!(module, interleaved::interleaved::<T> as Pass<T>)?,
            kernel!(module, sequential::sequential::<T> as Pass<T>)?,
            kernel!(module, shuffle::shuffle::<T> as Pass<T>)?,
            kernel!(module, grid_stride::grid_stride::<T> as Pass<T>)?,
        ];
        Ok(Self { gpu, settings, kernels, tuned: Sum::new(primitives)?, levels: Vec::new() })
    }

    pub fn threads(&self, step: Step) -> u32 {
        if step == Step::Tuned { Sum::<T>::THREADS as u32 } else { self.settings.threads }
    }

    /// Makes the memory that `step` needs for `len` values.
    pub fn prepare(&mut self, step: Step, mut len: usize) -> sdk::Result {
        let Settings { threads, maxblocks, cpufinal, cputhresh } = self.settings;
        self.levels.clear();
        let Some(kernel) = self.kernels.get(step as usize) else { return Ok(()) };
        let resident = self.gpu.resident_blocks(kernel, threads)? as usize;
        while self.levels.is_empty() || (len > cputhresh && !cpufinal) {
            len = len.div_ceil(threads as usize);
            if step == Step::GridStride {
                len =
                    len.min(if self.levels.is_empty() { maxblocks.unwrap_or(resident) } else { 1 });
            }
            self.levels.push(check::poisoned(len)?);
        }
        Ok(())
    }

    /// The most additions that one of `len` values goes through: those of a thread's own loop, of the
    /// trees, and of the host.
    pub fn longest_chain(&self, step: Step, len: usize) -> usize {
        let sizes = self
            .levels
            .first()
            .zip(self.levels.last())
            .map(|(first, last)| (first.len(), last.len()));
        let (blocks, left) = sizes.unwrap_or((self.gpu.info().multiprocessors as usize, 0));
        (len / blocks + blocks * usize::from(step == Step::GridStride))
            / self.threads(step) as usize
            + 64
            + left
    }

    /// Queues the sum of `values`, for which the step has been prepared.
    pub fn start(&mut self, step: Step, values: &DeviceBuffer<T>) -> sdk::Result {
        let Some(kernel) = self.kernels.get(step as usize) else { return self.tuned.start(values) };
        crate::reduce(kernel, self.settings.threads, values, &mut self.levels)
    }

    /// Waits for the sum, and adds up whatever the device has left to the host.
    pub fn total(&self, step: Step) -> sdk::Result<T> {
        self.gpu.stream().synchronize()?;
        match self.levels.last() {
            Some(sums) if step != Step::Tuned => Ok(number::sum(&sums.as_host_vec()?)),
            _ => self.tuned.total(),
        }
    }
}
