//! The SDK's four ways to make the points, and how close to π each must come.

use clap::ValueEnum;
use std::{f64::consts::PI, fmt};
use support::Real;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Variant {
    /// Pseudo-random points, made beforehand
    P,
    /// Sobol points, made beforehand
    Q,
    /// Pseudo-random points, made in the counting kernel
    InlineP,
    /// Sobol points, made in the counting kernel
    InlineQ,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Precision {
    // The SDK also takes the value in quotes.
    #[default]
    #[value(alias = "\"single\"")]
    Single,
    #[value(alias = "\"double\"")]
    Double,
}

impl Variant {
    pub fn from_program_name() -> Self {
        let name = sdk::program_name();
        let suffix = name.strip_prefix(env!("CARGO_PKG_NAME")).unwrap_or_default();
        Self::from_str(suffix, false).unwrap_or(Self::InlineP)
    }

    pub fn is_quasi(self) -> bool {
        matches!(self, Self::Q | Self::InlineQ)
    }

    pub fn is_batch(self) -> bool {
        matches!(self, Self::P | Self::Q)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::P => "batch PRNG",
            Self::Q => "batch QRNG",
            Self::InlineP => "inline PRNG",
            Self::InlineQ => "inline QRNG",
        }
    }

    /// The largest error that passes, for `sims` points of type `T`.
    pub fn tolerance<T: Real>(self, sims: u64) -> f64 {
        // Chance exceeds six standard errors once in 500 million runs. Sobol points err only in the
        // √n cells that the arc cuts, so their error shrinks as n^(-3/4).
        let sampling = if self.is_quasi() {
            8.0 * (sims as f64).powf(-0.75)
        } else {
            6.0 * standard_error(sims)
        };
        // The points lie on a lattice, which no number of them can refine.
        sampling + T::EPSILON.into()
    }
}

/// The standard deviation of the estimate from `sims` independent points, each inside with chance π/4.
pub fn standard_error(sims: u64) -> f64 {
    (PI * (4.0 - PI) / sims as f64).sqrt()
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Single = self { "single" } else { "double" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mc_estimate_pi_kernels::{Points, Pseudo, Quasi, is_inside};
    use support::random::Philox;

    /// The largest share of the tolerance that the estimate uses, over every count up to 2^20.
    fn worst_share<T: Real>(source: impl Points, variant: Variant) -> f64 {
        let mut hits = 0;
        let share = |sims: u64| {
            hits += u64::from(is_inside(source.point::<T>(sims - 1)));
            (4.0 * hits as f64 / sims as f64 - PI).abs() / variant.tolerance::<T>(sims)
        };
        (1..=1 << 20).map(share).fold(0.0, f64::max)
    }

    #[test]
    fn the_tolerance_admits_right_answers_and_little_more() {
        for share in [
            worst_share::<f32>(Pseudo(Philox::new(1234)), Variant::P),
            worst_share::<f64>(Pseudo(Philox::new(1234)), Variant::P),
            worst_share::<f32>(Quasi, Variant::Q),
            worst_share::<f64>(Quasi, Variant::Q),
        ] {
            assert!((0.2..0.8).contains(&share), "{share}");
        }
    }
}
