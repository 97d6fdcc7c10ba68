//! The kernels of `algorithms::gemm` for the tensor cores of `sm_80` and later, compiled for each type.
#![no_std]

use algorithms::{
    gemm::{
        OnTensorCores, Pack,
        tensor::{Large, RowMajor, Small, Square, Tall, Thin},
    },
    instances,
};
use support::mma::{Fp8, Tf32, bf16, f16};

macro_rules! tilings {
    ($tilings:tt for $($T:ty),*) => { $(tilings!(@each $T $tilings);)* };
    (@each $T:ty [$($S:ty),*]) => { instances!(@types $(OnTensorCores<$T, $S>),*); };
}

tilings!([Thin, Small, Square, Large] for f16, bf16, Tf32, i8);
tilings!([Tall] for f16, bf16);
tilings!([RowMajor<Thin>, RowMajor<Small>, RowMajor<Square>, RowMajor<Large>] for f16, bf16);
// A large tile's accumulators and fragments would not fit in the registers.
tilings!([Thin, Small, Square] for f64, Fp8);

instances!(@types Pack<u8>, Pack<u16>, Pack<u32>, Pack<u64>);
