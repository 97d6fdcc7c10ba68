//! The kernel of `binomialOptions`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::GpuFloat;
use cust_core::DeviceCopy;
use support::{DeviceCell, Unroll, array_from_fn, fma, grid, kernel, warp};

/// How many neighbouring nodes a lane keeps at first, and once the lattice has narrowed.
const NODES: usize = 66;
const HALF: usize = NODES / 2;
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
    // Each step back leaves one node fewer, and the upper lanes run out of useful work. So when half of
    // the nodes are left, each of the lower 16 lanes shares out its nodes between two.
    let narrow_steps = steps.min(32 * HALF as u32 - 1);
    step_back(&mut values, chance, steps - narrow_steps);
    let mut values: [f32; HALF] = array_from_fn(|i| {
        let low = warp::shuffle(values[i], warp::lane() / 2);
        let high = warp::shuffle(values[HALF + i], warp::lane() / 2);
        if warp::lane().is_multiple_of(2) { low } else { high }
    });
    step_back(&mut values, chance, narrow_steps);
    if warp::lane() == 0 {
        payoffs[number].set(likeliest + values[0]);
    }
}

/// Has the warp step back through a lattice of which each lane has `N` neighbouring nodes.
#[inline(always)]
fn step_back<const N: usize>(values: &mut [f32; N], chance: f32, steps: u32) {
    for _ in (0..steps).unroll_by::<1>() {
        // What the last lane gets is wrong, but never reaches node 0.
        let next_lanes = warp::shuffle_down(values[0], 1);
        for i in (0..N).unroll() {
            let above = if i + 1 < N { values[i + 1] } else { next_lanes };
            values[i] = fma(chance, above - values[i], values[i]);
        }
    }
}
