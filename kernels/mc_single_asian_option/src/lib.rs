//! The kernel of `MC_SingleAsianOptionP`.
#![no_std]
#![forbid(unsafe_code)]

use core::f32::consts::TAU;
use cuda_std::thread;
use cust_core::DeviceCopy;
use support::{DeviceCell, Real, Unroll, block, grid, kernel, random::Philox};

/// How the share moves, and what the option pays. Prices are in units of the spot.
#[derive(Clone, Copy, DeviceCopy)]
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

/// A sum of thousands of like terms, which in `f32` would all round the same way. Kahan's method
/// carries what each addition loses into the next.
#[derive(Default)]
struct KahanSum<T> {
    sum: T,
    excess: T,
}

impl<T: Real> KahanSum<T> {
    fn add(&mut self, term: T) {
        let term = term - self.excess;
        let sum = self.sum + term;
        (self.sum, self.excess) = (sum, (sum - self.sum) - term);
    }
}

/// Samples of the call's and the put's payoff, from path `number`. That and the generator decide the
/// path, so the host can repeat it.
///
/// The put's is plain: `max(strike - average, 0)`. The call's has no bound, and at high volatility most
/// of its mean comes from paths too rare to be drawn. So it uses importance sampling. The payoff is
/// `average * max(1 - strike / average, 0)`, the average is the price on a random day, and to weight
/// paths by that price is to add `spread²` to their drift until that day (a change of numeraire).
pub fn payoffs<T: Real>(walk: Walk<T>, generator: Philox, number: u64) -> [T; 2] {
    let real = |count: u32| T::from(count as f32);
    // No strike is near e^70, and a sum of such prices still fits in an `f32`.
    let price = |logarithm: T| if logarithm > real(70) { real(70) } else { logarithm }.exp();
    let word = generator.draw([number as u32, (number >> 32) as u32, 0, 1])[0];
    let chosen_day = 1 + ((u64::from(word) * u64::from(walk.steps)) >> 32) as u32;

    let (variance, mut brownian) = (walk.spread * walk.spread, T::default());
    let (mut plain, mut weighted) = (KahanSum::default(), KahanSum::default());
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
            let day = 4 * draw + i as u32 + 1;
            if day <= walk.steps {
                brownian += normals[i / 2][i % 2];
                let logarithm = walk.drift * real(day) + walk.spread * brownian;
                plain.add(price(logarithm));
                weighted.add(price(logarithm + variance * real(day.min(chosen_day))));
            }
        }
    }
    let mean_price = ((walk.drift + variance / real(2)) * real(chosen_day)).exp();
    let [plain, weighted] = [plain.sum, weighted.sum].map(|sum| sum / real(walk.steps));
    [mean_price * (real(1) - walk.strike / weighted), walk.strike - plain]
        .map(|gain| if gain < real(0) { real(0) } else { gain })
}

/// Has each block write its sums, over its share of the `paths`, of the two payoffs and of their squares.
#[kernel(instances(<f32>, <f64>))]
pub fn simulate<T: Real>(
    walk: Walk<T>,
    generator: Philox,
    paths: usize,
    block_sums: &[DeviceCell<[f64; 4]>],
) {
    let mut sums = [0.0; 4];
    for number in grid::stride(paths) {
        let [call, put]: [f64; 2] = payoffs(walk, generator, number as u64).map(Into::into);
        sums = [sums[0] + call, sums[1] + put, sums[2] + call * call, sums[3] + put * put];
    }
    let sums = block::reduce(sums, |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]);
    if thread::thread_idx_x() == 0 {
        block_sums[thread::block_idx_x() as usize].set(sums);
    }
}
