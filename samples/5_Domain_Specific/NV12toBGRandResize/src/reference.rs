//! What the frames should become, worked out on the host.

use crate::video::{BLUE, RED, Video};
use nv12_to_bgr_kernels::Size;
use sdk::check;

impl Video {
    /// Fails unless `got` is the frames at size `to`.
    pub fn check(&self, what: &str, to: Size, got: &[f32]) -> sdk::Result {
        let Size { width, height } = self.size;
        let expected = |at: usize| {
            let taps = |at: usize, from: usize, to: usize| {
                let place = ((at as f64 + 0.5) * from as f64 / to as f64 - 0.5)
                    .clamp(0.0, (from - 1) as f64);
                [
                    (place.floor() as usize, 1.0 - place.fract()),
                    (place.ceil() as usize, place.fract()),
                ]
            };
            let (columns, rows) = (
                taps(at % to.width, width, to.width),
                taps(at / to.width % to.height, height, to.height),
            );
            let row = |y| {
                columns
                    .map(|(x, weight)| weight * self.value(at / to.pixels(), x, y))
                    .iter()
                    .sum::<f64>()
            };
            rows.map(|(y, weight)| weight * row(y)).iter().sum()
        };
        let places = check::places([to.width, to.height, 3 * self.batch()], 256);
        // The kernel finds its place in `f32`.
        let tolerance = (32 + 2 * (width + height)) as f64 * f64::from(f32::EPSILON);
        check::close_at(what, places.map(|at| (at, got[at].into(), expected(at))), tolerance)
    }

    /// Of a plane, of which each frame has three.
    fn value(&self, plane: usize, x: usize, y: usize) -> f64 {
        let (lumas, chromas) =
            self.bytes[plane / 3 * self.size.nv12_bytes()..].split_at(self.size.pixels());
        let luma = (f64::from(lumas[y * self.size.width + x]) - 16.0) / 219.0;
        let pair = &chromas[y / 2 * self.size.width.next_multiple_of(2) + x / 2 * 2..];
        let [blue, red] = [(pair[0], BLUE), (pair[1], RED)]
            .map(|(it, share)| luma + (f64::from(it) - 128.0) / 112.0 * (1.0 - share));
        [blue, (luma - RED * red - BLUE * blue) / (1.0 - RED - BLUE), red][plane % 3]
            .clamp(0.0, 1.0)
    }
}
