//! What differs between the six types.

use crate::ladder::Product;
use arrays::Stored;
use cust::{memory::bytemuck::Pod, prelude::Module};
use hopper_gemm_kernels::Patch;
use primitives::GemmElement;
use rand::{Rng, RngExt};
use sdk::{DeviceInfo, Kernel, check, kernel};
use support::mma::{Element, Fp8, Tf32, bf16, f16};
use tensor_core_gemm_kernels::pipelined::pipelined;

/// The values of `--type`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Type {
    F16,
    Bf16,
    Tf32,
    #[value(alias = "e4m3")]
    Fp8,
    F64,
    #[value(alias = "int8")]
    I8,
}

impl Type {
    /// The SDK has a program for each type, and here their names are links to this one.
    pub fn from_program_name() -> Option<Self> {
        match sdk::program_name().strip_suffix("TensorCoreGemm")? {
            "bf16" => Some(Self::Bf16),
            "tf32" => Some(Self::Tf32),
            "dmma" => Some(Self::F64),
            "imma" => Some(Self::I8),
            _ => None,
        }
    }

    /// The one for two files.
    pub fn holding(files: [Stored; 2]) -> Self {
        match files {
            [Stored::Signed(8), Stored::Signed(8)] => Self::I8,
            [Stored::Float(16), Stored::Float(16)] => Self::F16,
            [Stored::Float(..=32), Stored::Float(..=32)] => Self::Tf32,
            _ => Self::F64,
        }
    }
}

pub trait Number:
    Patch<Sum: Pod + arrays::Number + From<u8>> + GemmElement<Sum = <Self as Element>::Sum> + 'static
{
    const DESCRIPTION: &str;
    /// The m, n and k of the SDK's sample.
    const SDK_SIZE: [usize; 3];
    const SDK_UNIT: &str = "TFLOPS";
    const UNIT: &str = "GFlop/s";
    /// The tensor cores' rate, as a multiple of that for 16 bits.
    const PACE: f64 = 1.0;
    /// How many roundings of an `f32` the narrower accumulators inside the tensor cores are worth, at worst.
    const INNER_ROUNDINGS: f64 = 0.0;

    /// The nearest to a number of the user's.
    fn round(value: f64) -> Self;

    /// Between -1 and 1, or any `i8`.
    fn random(rng: &mut impl Rng) -> Self;

    /// One whose sums of products are exact.
    fn exact(rng: &mut impl Rng) -> Self {
        Self::round(check::Product::exact_input(rng).into())
    }

    /// The precision of a sum of `k` products.
    ///
    /// The tensor cores truncate an `f32` accumulator in place of rounding it. Those errors all
    /// lean one way, so they grow with `k` times the sum, which is near its square root.
    fn epsilon(k: usize) -> f64 {
        f64::from(f32::EPSILON) * (1.0 + (k as f64).sqrt() / 16.0)
    }

    /// The pipelined kernel with the wide tile, if the type has one.
    fn wide_kernel(module: &Module) -> Option<sdk::Result<Kernel<'_, Product<Self>>>> {
        Some(kernel!(module, pipelined::<Self, 256> as Product<Self>))
    }

    /// The tensor cores' operations a second at the top clock.
    fn peak(device: &DeviceInfo) -> Option<f64> {
        Some(Self::PACE * device.peak_tensor_flops()?)
    }
}

impl Number for f16 {
    const DESCRIPTION: &str = "f16, with f32 sums";
    const SDK_SIZE: [usize; 3] = [4096; 3];

    fn round(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn random(rng: &mut impl Rng) -> Self {
        Self::from_f32(rng.random_range(-1.0..1.0))
    }
}

impl Number for bf16 {
    const DESCRIPTION: &str = "bf16, with f32 sums";
    const SDK_SIZE: [usize; 3] = [8192; 3];

    fn round(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn random(rng: &mut impl Rng) -> Self {
        Self::from_f32(rng.random_range(-1.0..1.0))
    }
}

// The tensor cores and the library truncate an `f32` to tf32, so these are rounded on the host.
impl Number for Tf32 {
    const DESCRIPTION: &str = "tf32, with f32 sums";
    const SDK_SIZE: [usize; 3] = [8192, 8192, 4096];
    const PACE: f64 = 0.5;

    fn round(value: f64) -> Self {
        Self::from_f32(if value.is_nan() { f32::NAN } else { value as f32 })
    }

    fn random(rng: &mut impl Rng) -> Self {
        Self::from_f32(rng.random_range(-1.0..1.0))
    }
}

impl Number for Fp8 {
    const DESCRIPTION: &str = "fp8, with f32 sums";
    const SDK_SIZE: [usize; 3] = [8192; 3];
    /// Hopper truncates each of a slab's 128 terms to 13 bits after the point, and 8 sums on the way. A
    /// subnormal factor makes those of its instruction 8 times as coarse.
    const INNER_ROUNDINGS: f64 = (136.0 + 8.0 * 32.0) * (1 << (23 - 13)) as f64;

    fn round(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn random(rng: &mut impl Rng) -> Self {
        Self::from_f64(rng.random_range(-1.0..1.0))
    }

    /// Each slab loses the same, either way, so the loss grows as the square root of `k`.
    fn epsilon(k: usize) -> f64 {
        f16::epsilon(k) + 2f64.powi(-11) / (k as f64).sqrt()
    }

    fn wide_kernel(_: &Module) -> Option<sdk::Result<Kernel<'_, Product<Self>>>> {
        None
    }

    fn peak(device: &DeviceInfo) -> Option<f64> {
        // An A100 multiplies it as `f16`.
        if device.capability < (9, 0) { f16::peak(device) } else { i8::peak(device) }
    }
}

impl Number for f64 {
    const DESCRIPTION: &str = "f64";
    const SDK_SIZE: [usize; 3] = [8192, 8192, 4096];
    const PACE: f64 = 1.0 / 16.0;

    fn round(value: f64) -> Self {
        value
    }

    fn random(rng: &mut impl Rng) -> Self {
        rng.random_range(-1.0..1.0)
    }

    fn epsilon(_: usize) -> f64 {
        Self::EPSILON
    }

    fn wide_kernel(_: &Module) -> Option<sdk::Result<Kernel<'_, Product<Self>>>> {
        None
    }
}

impl Number for i8 {
    const DESCRIPTION: &str = "i8, with i32 sums";
    const SDK_SIZE: [usize; 3] = [4096; 3];
    const SDK_UNIT: &str = "TOPS";
    const UNIT: &str = "GOp/s";
    const PACE: f64 = 2.0;

    fn round(value: f64) -> Self {
        value as i8
    }

    fn random(rng: &mut impl Rng) -> Self {
        rng.random()
    }

    fn exact(rng: &mut impl Rng) -> Self {
        Self::random(rng)
    }

    fn epsilon(_: usize) -> f64 {
        0.0
    }
}
