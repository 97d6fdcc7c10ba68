//! The steps of the ladder, and the memory that each needs.

use crate::number::{self, Number};
use algorithms::{Algorithm, Reduce};
use cust::prelude::{DeviceBuffer, Module};
use primitives::{Primitives, Queue, op::Sum};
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
    /// Launches the tuned step.
    queue: Queue<'a>,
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
        Ok(Self { gpu, settings, kernels, queue: Queue::new(primitives)?, levels: Vec::new() })
    }

    pub fn threads(&self, step: Step) -> u32 {
        if step == Step::Tuned { Reduce::<T, Sum>::THREADS as u32 } else { self.settings.threads }
    }

    /// Makes the memory that `step` needs for these values.
    pub fn prepare(&mut self, step: Step, values: &DeviceBuffer<T>) -> sdk::Result {
        let Settings { threads, maxblocks, cpufinal, cputhresh } = self.settings;
        self.levels.clear();
        let Some(kernel) = self.kernels.get(step as usize) else {
            // A queue's first call compiles the kernel and allocates scratch memory, so it is not timed.
            self.queue.reduce(values, Sum)?;
            self.levels.push(check::poisoned(1)?);
            return Ok(());
        };
        let mut len = values.len();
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
        let (blocks, left) = match step {
            Step::Tuned => (self.gpu.info().multiprocessors as usize, 0),
            _ => (self.levels[0].len(), self.last_level().len()),
        };
        (len / blocks + blocks * usize::from(step == Step::GridStride))
            / self.threads(step) as usize
            + 64
            + left
    }

    /// Queues the sum of `values`, for which the step has been prepared.
    pub fn start(&mut self, step: Step, values: &DeviceBuffer<T>) -> sdk::Result {
        match self.kernels.get(step as usize) {
            Some(kernel) => crate::reduce(kernel, self.settings.threads, values, &mut self.levels),
            None => self.queue.reduce_async(values, Sum, &mut self.levels[0]),
        }
    }

    /// Waits for the sum, and adds up whatever the device has left to the host.
    pub fn total(&self) -> sdk::Result<T> {
        Ok(number::sum(&self.last_level().as_host_vec()?))
    }

    fn last_level(&self) -> &DeviceBuffer<T> {
        self.levels.last().expect("a step has been prepared")
    }
}
