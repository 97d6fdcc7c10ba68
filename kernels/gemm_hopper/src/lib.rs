//! The kernels of `algorithms::gemm` for `sm_90a`, compiled for each type.
#![no_std]

use algorithms::{
    gemm::{OnHopper, hopper::*},
    instances,
};
use support::mma::{Fp8, Tf32, bf16, f16};

macro_rules! tilings {
    ($tilings:tt for $($T:ty),*) => { $(tilings!(@each $T $tilings);)* };
    (@each $T:ty [$($S:ty),*]) => { instances!(@types $(OnHopper<$T, $S>),*); };
}

tilings!([Small, Flat, Narrow, Square, Wide, Paired, Gathered<Small>] for f16, bf16);
tilings!([Square, Paired] for Tf32, Fp8, i8);
tilings!([PingPong] for i8);
tilings!([Tiny64, Thin64, Small64, Medium64, Square64] for f64);
tilings!([Gathered<Tiny64>, Gathered<Small64>, Gathered<Medium64>, Gathered<Square64>] for f64);
