//! The kernel of `binomialOptions`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::GpuFloat;
use cust_core::DeviceCopy;
use support::{DeviceCell, Unroll, array_from_fn, fma, grid, kernel, warp};

/// How many neighbouring nodes a lane keeps.
const NODES: usize = 65;
/// The most steps that fit in a warp.
pub const MAX_STEPS: u32 = 2048;
#[doc(hidden)]
pub const MOST_STEPS: u32 = MAX_STEPS;

/// A European put on a lattice, in which the share goes up or down by one factor at each step.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Put {
    /// The share's price now.
    pub spot: f32,
    /// The price at which it may be sold.
    pub strike: f32,
    /// The logarithm of the factor.
    pub rise: f32,
    /// The chance of going up.
    pub chance: f32,
}

/// Writes the mean payoff of each put after this many `steps`.
///
/// It starts with the payoffs at the end, and steps back: a node is the mean of the two that it leads
/// to. Only one value a step crosses from each lane to the next, so there is no shared memory and no barrier.
///
/// The launch has a warp for each put, and `steps` is at most [`MAX_STEPS`].
#[kernel(max_threads = 128)]
pub fn roll_back(puts: &[Put], steps: u32, payoffs: &[DeviceCell<f32>]) {
    let number = grid::thread_index() as usize / 32;
    let Some(&Put { spot, strike, rise, chance }) = puts.get(number) else { return };
    let payoff = |rises: f32| (strike - spot * GpuFloat::exp(rises * rise)).max(0.0);
    // Deep in the money, neighbouring payoffs differ by a few ulps, and every step would round them the
    // same way. So the nodes hold only the difference from the likeliest payoff.
    let likeliest = payoff(steps as f32 * (2.0 * chance - 1.0));
    let mut values: [f32; NODES] = array_from_fn(|i| {
        payoff(2.0 * (warp::lane() as usize * NODES + i) as f32 - steps as f32) - likeliest
    });
    for _ in (0..steps).unroll_by::<1>() {
        // What the last lane gets is wrong, but never reaches node 0.
        let next_lanes = warp::shuffle_down(values[0], 1);
        for i in (0..NODES).unroll() {
            let above = if i + 1 < NODES { values[i + 1] } else { next_lanes };
            values[i] = fma(chance, above - values[i], values[i]);
        }
    }
    if warp::lane() == 0 {
        payoffs[number].set(likeliest + values[0]);
    }
}
