//! The kernel of `MonteCarloMultiGPU`.
#![no_std]
#![forbid(unsafe_code)]

use core::f32::consts::TAU;
use cuda_std::{GpuFloat, thread};
use support::{DeviceCell, Real, Unroll, block, fast, kernel, random::Philox};

/// An option's spot, its strike, and the mean and the standard deviation of the change in its price's logarithm.
pub type Terms = [f32; 4];

/// Has each block write the mean payoff of one call over its `paths`, starting with the one at `start`.
///
/// `options[0]` is number `first` of the whole problem. A path depends only on that number and its own, so the
/// prices are the same however the options are dealt to the GPUs.
#[kernel]
pub fn mean_payoffs(
    options: &[Terms],
    first: usize,
    start: usize,
    paths: u32,
    generator: Philox,
    means: &[DeviceCell<f32>],
) {
    let at = start + thread::block_idx_x() as usize;
    let ([spot, strike, drift, spread], number) = (options[at], (first + at) as u64);
    let (mut sum, mut draw) = (0.0, block::thread_rank());
    while 4 * draw < paths {
        let words = generator.draw([draw, 0, number as u32, (number >> 32) as u32]);
        let uniform = |i: usize| f32::from_fraction(u64::from(words[i]) << 32);
        for pair in (0..2).unroll() {
            // Box and Muller's method makes two normal numbers from two uniform ones.
            let (radius, angle) =
                ((-2.0 * uniform(2 * pair).ln()).sqrt(), TAU * (uniform(2 * pair + 1) - 0.5));
            let normals = [radius * fast::cos(angle), radius * fast::sin(angle)];
            for i in (0..2).unroll() {
                if 4 * draw + ((2 * pair + i) as u32) < paths {
                    sum += (spot * fast::exp(drift + spread * normals[i]) - strike).max(0.0);
                }
            }
        }
        draw += block::thread_count();
    }
    let total = block::reduce(sum, |a, b| a + b);
    if block::thread_rank() == 0 {
        means[at].set(total / paths as f32);
    }
}
