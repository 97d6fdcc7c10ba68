//! Cuts work into launches that a display's watchdog will not stop.

use crate::Gpu;
use std::ops::Range;

/// A launch is given the work that the card does in this time at its peak rate. That is 0.4 s for a
/// kernel that reaches a tenth of the peak, and the watchdog allows 2 s on Windows.
const SECONDS_AT_PEAK: f64 = 0.04;

/// What one item of a launch costs: its floating-point operations, and their precision.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Flops {
    /// In `f32`, or in 32-bit integers.
    F32(f64),
    /// In `f64`, which a desktop card runs 32 or 64 times slower.
    F64(f64),
}

impl Flops {
    /// This many operations on a `T`. A type of 8 bytes counts as `f64`, and any other as `f32`.
    pub fn of<T>(count: f64) -> Self {
        if size_of::<T>() == 8 { Self::F64(count) } else { Self::F32(count) }
    }
}

impl Gpu {
    /// How many items one launch may take, to stay under half a second on a card with the display
    /// watchdog. It is at least 1, and `usize::MAX` on any other card.
    pub fn per_launch(&self, each: Flops) -> usize {
        let device = self.info();
        if !device.has_watchdog {
            return usize::MAX;
        }
        let f32_flops = match each {
            Flops::F32(flops) => flops,
            // A driver that does not say is taken to have the slowest ratio.
            Flops::F64(flops) => flops * f64::from(device.f64_ratio().unwrap_or(64)),
        };
        ((SECONDS_AT_PEAK * device.assumed_flops() / f32_flops) as usize).max(1)
    }

    /// Cuts `0..len` into a range for each launch, none longer than [`Gpu::per_launch`].
    pub fn launches(&self, len: usize, each: Flops) -> impl Iterator<Item = Range<usize>> + use<> {
        let most = self.per_launch(each);
        (0..len).step_by(most).map(move |start| start..len.min(start.saturating_add(most)))
    }
}
