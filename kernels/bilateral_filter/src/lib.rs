//! The kernel of `bilateralFilter`.
#![no_std]

use cuda_std::{address_space, kernel};
use support::{Unroll, array_from_fn, fast, grid};

/// The largest radius.
pub const MAX_RADIUS: usize = 25;
#[doc(hidden)]
pub const MOST_RADIUS: usize = MAX_RADIUS;

/// A neighbour's weight for each distance along one axis.
#[address_space(constant)]
static mut NEARNESS: [f32; MAX_RADIUS + 1] = [0.0; MAX_RADIUS + 1];

/// The first pixel that a launch filters, and the one past its last. The host narrows it to cut up long work
/// on a card with the display watchdog.
#[address_space(constant)]
static mut SPAN: [usize; 2] = [0, usize::MAX];

/// Replaces each pixel with a mean of its neighbours, in which those count most that are near it and
/// like it. The weight for likeness is e^(-`fussiness` × the square of the difference in colour).
///
/// # Safety
/// The launch is one-dimensional. Both pictures are `PLANES` planes of `width` by `height`, and `radius`
/// is at most [`MAX_RADIUS`].
#[kernel(instances(<1>, <2>, <3>, <4>))]
pub unsafe fn bilateral<const PLANES: usize>(
    input: &[f32],
    output: *mut f32,
    width: i32,
    height: i32,
    radius: i32,
    fussiness: f32,
) {
    let pixels = input.len() / PLANES;
    let pixel = |x: i32, y: i32| -> [f32; PLANES] {
        let at = (y.max(0).min(height - 1) * width + x.max(0).min(width - 1)) as usize;
        // SAFETY: the position is clamped to the picture.
        array_from_fn(|plane| unsafe { *input.get_unchecked(plane * pixels + at) })
    };
    // SAFETY: the distance is at most the radius, and the host sets the table between launches.
    let nearness = |distance: i32| unsafe { NEARNESS[distance.unsigned_abs() as usize] };

    // SAFETY: the host sets it between launches.
    let [start, end] = unsafe { SPAN };
    for at in grid::stride(end.min(pixels) - start).map(|at| start + at) {
        let (x, y) = (at as i32 % width, at as i32 / width);
        let (own, mut sums, mut total) = (pixel(x, y), [0.0; PLANES], 0.0);
        for j in -radius..radius + 1 {
            for i in -radius..radius + 1 {
                let other = pixel(x + i, y + j);
                let difference: f32 = (0..PLANES)
                    .unroll()
                    .map(|it| (other[it] - own[it]) * (other[it] - own[it]))
                    .sum();
                let weight = nearness(i) * nearness(j) * fast::exp(-fussiness * difference);
                sums = array_from_fn(|plane| sums[plane] + weight * other[plane]);
                total += weight;
            }
        }
        for plane in (0..PLANES).unroll() {
            // SAFETY: the pixel is this thread's alone.
            unsafe { output.add(plane * pixels + at).write(sums[plane] / total) };
        }
    }
}
