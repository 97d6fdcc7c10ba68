//! The kernels of `nbody`. Read [`textbook`] first, and then [`tuned`].
#![no_std]

pub mod textbook;
pub mod tuned;

pub use tuned::{BODIES, advance};

use cust_core::DeviceCopy;
use support::{Constant, DeviceCell, Real, address_space, array_from_fn, fast, fma, grid, kernel};

/// Bodies are blurred over about this distance, so that a near miss gives no infinite force.
pub const SOFTENING: f32 = 0.1;

/// The first body that a launch computes, and the one past its last. The host narrows it to share the
/// bodies among devices, and to cut up long work on a card with the display watchdog.
#[address_space(constant)]
static SPAN: Constant<[u32; 2]> = Constant::new([0, u32::MAX]);

/// x, y, z and the mass; or for a velocity, x, y, z and a zero. Four numbers move with one instruction.
pub type Vector<T> = [T; 4];

/// `f32` or `f64`.
pub trait Number: Real {
    /// 1 / √self.
    fn rsqrt(self) -> Self;
}

impl Number for f32 {
    #[inline(always)]
    fn rsqrt(self) -> Self {
        fast::rsqrt(self)
    }
}

impl Number for f64 {
    /// Two of Newton's steps take the `f32` estimate to full precision.
    #[inline(always)]
    fn rsqrt(self) -> Self {
        let improve = |root: f64| fma(fma(-0.5 * self * root, root, 0.5), root, root);
        improve(improve(fast::rsqrt(self as f32).into()))
    }
}

/// One step of the leapfrog method: the forces act for the time `kick`, and then the bodies move for
/// the time `drift`.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Step {
    /// For the velocities.
    pub kick: f32,
    /// For the positions.
    pub drift: f32,
}

/// The displacement from one body to another, and one over its softened length.
#[inline(always)]
fn between<T: Number>(from: Vector<T>, to: Vector<T>) -> ([T; 3], T) {
    let delta: [T; 3] = array_from_fn(|axis| to[axis] - from[axis]);
    let square = fma(
        delta[0],
        delta[0],
        fma(delta[1], delta[1], fma(delta[2], delta[2], (SOFTENING * SOFTENING).into())),
    );
    (delta, square.rsqrt())
}

/// Writes the gravitational potential that the other bodies make at each one.
#[kernel(instances(<f32>, <f64>))]
pub fn potential<T: Number>(bodies: &[Vector<T>], potentials: &[DeviceCell<T>]) {
    let [start, end] = SPAN.get().map(|it| it as usize);
    for at in grid::stride(end.min(bodies.len()) - start).map(|at| start + at) {
        // Summed in parts, so that small terms are not lost beside a large total.
        let part = |others: &[Vector<T>]| {
            others
                .iter()
                .fold(T::default(), |sum, &other| fma(other[3], between(bodies[at], other).1, sum))
        };
        let all = bodies.chunks(1024).fold(T::default(), |sum, others| sum + part(others));
        // A body is not one of its own others.
        potentials[at].set(part(&bodies[at..=at]) - all);
    }
}
