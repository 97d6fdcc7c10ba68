//! Simulates paths on the GPU, in launches that are short enough for a display watchdog.

use cust::{function::FunctionAttribute, memory::DeviceBuffer, module::Module};
use mc_single_asian_option_kernels::{Walk, simulate};
use sdk::{Error, Flops, Gpu, Kernel, check, kernel};
use support::{DeviceCell, Real, random::Philox};

/// About what a step of a path costs: random bits, a normal number and two exponentials.
const FLOPS_PER_STEP: f64 = 150.0;

pub type Simulate<T> = fn(Walk<T>, Philox, usize, &[DeviceCell<[f64; 4]>]);

/// The means over some paths, for the call and then the put.
#[derive(Clone, Copy)]
pub struct Moments {
    pub paths: usize,
    pub payoffs: [f64; 2],
    pub squares: [f64; 2],
}

impl Moments {
    pub fn standard_errors(&self) -> [f64; 2] {
        let variance = |kind: usize| (self.squares[kind] - self.payoffs[kind].powi(2)).max(0.0);
        [0, 1].map(|kind| (variance(kind) / self.paths as f64).sqrt())
    }
}

pub struct Simulator<'a, T> {
    gpu: &'a Gpu,
    kernel: Kernel<'a, Simulate<T>>,
    threads: u32,
    walk: Walk<T>,
    seed: u64,
    /// What the latest launch wrote.
    block_sums: DeviceBuffer<[f64; 4]>,
    /// The sums of the launches before it.
    earlier: [f64; 4],
    paths: usize,
}

impl<'a, T: Real> Simulator<'a, T> {
    /// For about this many `paths`, in blocks of `threads`.
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        walk: Walk<T>,
        seed: u64,
        paths: usize,
        threads: u32,
    ) -> sdk::Result<Self> {
        let kernel = kernel!(module, simulate::<T> as Simulate<T>)?;
        let most = kernel.function().get_attribute(FunctionAttribute::MaxThreadsPerBlock)?;
        if threads.cast_signed() > most {
            return Err(Error::new(format!(
                "--block-size: this kernel's registers allow up to {most}"
            )));
        }
        let resident = gpu.resident_blocks(&kernel, threads)? as usize;
        let block_sums = check::poisoned(paths.div_ceil(threads as usize).min(4 * resident))?;
        Ok(Self { gpu, kernel, threads, walk, seed, block_sums, earlier: [0.0; 4], paths })
    }

    /// The most paths of a launch. The first launch has those of `Philox::new(seed)`.
    pub fn paths_per_launch(&self) -> usize {
        self.gpu.per_launch(Flops::of::<T>(FLOPS_PER_STEP * f64::from(self.walk.steps)))
    }

    /// The threads of a launch. With more paths than this, each adds up several.
    pub fn grid_threads(&self) -> usize {
        self.block_sums.len() * self.threads as usize
    }

    /// Queues the simulation of this many paths.
    pub fn start(&mut self, paths: usize) -> sdk::Result {
        let per_launch = self.paths_per_launch();
        (self.earlier, self.paths) = ([0.0; 4], paths);
        for (number, first) in (0u64..).zip((0..paths).step_by(per_launch)) {
            if number > 0 {
                self.earlier = self.sums()?;
            }
            // Each launch numbers its paths from 0, so each needs a sequence of its own.
            let generator = Philox::new(self.seed.wrapping_add(number << 32));
            let count = per_launch.min(paths - first);
            let Self { kernel, threads, walk, block_sums, .. } = self;
            crate::simulate(kernel, *threads, *walk, generator, count, block_sums)?;
        }
        Ok(())
    }

    /// Waits for the simulation that was started last.
    pub fn moments(&self) -> sdk::Result<Moments> {
        let [call, put, call_square, put_square] = self.sums()?.map(|sum| sum / self.paths as f64);
        Ok(Moments { paths: self.paths, payoffs: [call, put], squares: [call_square, put_square] })
    }

    fn sums(&self) -> sdk::Result<[f64; 4]> {
        let blocks = self.block_sums.as_host_vec()?;
        Ok([0, 1, 2, 3].map(|i| self.earlier[i] + pairwise_sum(&blocks, &|it| it[i])))
    }
}

/// Its rounding error grows with the logarithm of the count, and not with the count.
pub fn pairwise_sum<T>(items: &[T], term: &impl Fn(&T) -> f64) -> f64 {
    if items.len() <= 2 {
        return items.iter().map(term).sum();
    }
    let (left, right) = items.split_at(items.len() / 2);
    pairwise_sum(left, term) + pairwise_sum(right, term)
}
