//! Draws the same view on the host.

use mandelbrot_kernels::View;
use picture::Picture;
use support::{Real, fma};

/// The counts must be the same. The colours may differ by the last bits of a logarithm and a cosine.
pub fn picture<T: Real>(picture: &Picture, view: &View<T>) -> sdk::Result<String> {
    picture.check(1e-3, 2 * view.iterations as usize, |plane, x, y| {
        escape(view, x, y).map_or(0.0, |(count, square)| {
            let smooth = (f64::from(count) + 4.0 - square.ln().log2()).max(1.0);
            (1.0 + (0.55 * smooth.sqrt() + [2.6, 3.2, 3.7][plane]).cos()) / 2.0
        })
    })
}

/// The iteration at which a pixel's orbit escapes, if it does, and |z|² then. The orbit is chaotic, so
/// this rounds where the kernel does.
fn escape<T: Real>(view: &View<T>, x: isize, y: isize) -> Option<(u32, f64)> {
    let [middle_x, middle_y] = view.size.map(|side| T::from((side - 1) as f32 / 2.0));
    let (right, up) = (T::from(x as f32) - middle_x, middle_y - T::from(y as f32));
    let start = [fma(right, view.step, view.centre[0]), fma(up, view.step, view.centre[1])];
    let [c_re, c_im] = if view.is_julia { view.constant } else { start };
    let orbit = std::iter::successors(Some(start), |&[re, im]| {
        Some([fma(re, re, fma(-im, im, c_re)), fma(re + re, im, c_im)])
    });
    let squares = orbit.map(|[re, im]| fma(re, re, im * im).into());
    (0..view.iterations).zip(squares).find(|&(_, square)| square > 1024.0)
}
