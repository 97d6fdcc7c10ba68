//! The two vector updates of an iteration of conjugate gradients.
//!
//! Their scalars are one-element arrays on the device, where the dot products leave them. So the host need not wait
//! between the steps.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Moves `x` along the `direction` as far as helps, and keeps `residual` equal to b - A x. `product` is A times the
/// direction, and `curvature` the dot product of those two. BLAS would take two launches for this.
#[kernel]
pub fn descend(
    rho: &[f32],
    curvature: &[f32],
    direction: &[f32],
    product: &[f32],
    x: Output<f32>,
    residual: Output<f32>,
) {
    let alpha = rho[0] / curvature[0];
    for ((i, x), (_, residual)) in x.grid_stride().zip(residual.grid_stride()) {
        *x += alpha * direction[i];
        *residual -= alpha * product[i];
    }
}

/// Turns to the next direction, which is conjugate to all those before. `rho` is the dot product of the residual and
/// `downhill`, which without a preconditioner is the residual too.
#[kernel]
pub fn turn(rho: &[f32], last_rho: &[f32], downhill: &[f32], direction: Output<f32>) {
    let beta = rho[0] / last_rho[0];
    for (i, direction) in direction.grid_stride() {
        *direction = downhill[i] + beta * *direction;
    }
}
