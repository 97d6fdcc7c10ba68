//! The kernel of `MC_SingleAsianOptionP`.
#![no_std]

use core::f32::consts::TAU;
use cuda_std::{kernel, thread};
use support::{Real, Unroll, block, grid, random::Philox};

/// How the share moves, and what the option pays. Prices are in units of the spot.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Walk<T> {
    /// The mean change in the price's logarithm in a step.
    pub drift: T,
    /// The standard deviation of that change.
    pub spread: T,
    /// What the average is compared with.
    pub strike: T,
    /// The number of steps, after each of which the price counts towards the average.
    pub steps: u32,
}

// SAFETY: it is plain numbers.
unsafe impl<T: Real> cust_core::DeviceCopy for Walk<T> {}

/// The payoffs of the call and the put on path `number`. That and the generator decide the path, so the
/// host can repeat it.
pub fn payoffs<T: Real>(walk: Walk<T>, generator: Philox, number: u64) -> [T; 2] {
    let (mut logarithm, mut sum) = (T::default(), T::default());
    for draw in 0..walk.steps.div_ceil(4) {
        let words = generator.draw([number as u32, (number >> 32) as u32, draw, 0]);
        let uniform = |i: usize| T::from_fraction(u64::from(words[i]) << 32);
        // Box and Muller's method makes two normal numbers from two uniform ones.
        let pair = |i| {
            let (radius, (sin, cos)) =
                ((uniform(i).ln() * (-2.0).into()).sqrt(), (uniform(i + 1) * TAU.into()).sin_cos());
            [radius * cos, radius * sin]
        };
        let normals = [pair(0), pair(2)];
        for i in (0..4).unroll() {
            if 4 * draw + (i as u32) < walk.steps {
                logarithm += walk.drift + walk.spread * normals[i / 2][i % 2];
                sum += logarithm.exp();
            }
        }
    }
    let (gain, zero) = (sum / (walk.steps as f32).into() - walk.strike, T::default());
    if gain > zero { [gain, zero] } else { [zero, -gain] }
}

/// Has each block write its sums, over its share of the `paths`, of the two payoffs and of their squares.
///
/// # Safety
/// The launch is one-dimensional, of whole warps, and each block has a place in `block_sums`.
#[kernel(instances(<f32>, <f64>))]
pub unsafe fn simulate<T: Real>(
    walk: Walk<T>,
    generator: Philox,
    paths: usize,
    block_sums: *mut [f64; 4],
) {
    let mut sums = [0.0; 4];
    for number in grid::stride(paths) {
        let [call, put]: [f64; 2] = payoffs(walk, generator, number as u64).map(Into::into);
        sums = [sums[0] + call, sums[1] + put, sums[2] + call * call, sums[3] + put * put];
    }
    // SAFETY: the whole block is here, and the place is its own.
    unsafe {
        let sums = sums.map(|sum| block::sum(sum));
        if thread::thread_idx_x() == 0 {
            block_sums.add(thread::block_idx_x() as usize).write(sums);
        }
    }
}
