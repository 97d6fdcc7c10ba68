//! The kernels of `algorithms::gemm` that every card runs, compiled for each type.
#![no_std]

use algorithms::{
    gemm::{
        Combine, FewRows, OnCores,
        cores::{Large, Medium, Middle, Narrow, Small, Square, Thin},
    },
    instances,
};
use support::mma::{Fp8, Tf32, bf16, f16};

instances! { @types
    FewRows<f32>, FewRows<f64>, FewRows<f16>, FewRows<bf16>, FewRows<Tf32>, FewRows<Fp8>, FewRows<i8>,

    OnCores<f32, Thin, true>,
    OnCores<f32, Small, true>, OnCores<f32, Small, false>,
    OnCores<f32, Narrow, false>,
    OnCores<f32, Middle, false>,
    OnCores<f32, Medium, true>, OnCores<f32, Medium, false>,
    OnCores<f32, Large, true>, OnCores<f32, Large, false>,

    OnCores<f64, Small, true>, OnCores<f64, Small, false>,
    OnCores<f64, Square, true>, OnCores<f64, Square, false>,

    // For a card without the tensor cores' instructions.
    OnCores<f16, Medium, false>, OnCores<bf16, Medium, false>,
    OnCores<Tf32, Medium, false>, OnCores<Fp8, Medium, false>, OnCores<i8, Medium, false>,

    Combine<f32, 1>, Combine<f64, 1>, Combine<i32, 1>,
    Combine<f32, 8>, Combine<f64, 8>, Combine<i32, 8>,
}
