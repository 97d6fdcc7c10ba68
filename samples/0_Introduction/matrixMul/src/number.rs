//! What differs between `f32` and `f64`.

use crate::ladder::{Gemm, RawGemm, SafeGemm};
use cust::prelude::Module;
use matrix_mul_kernels::{
    Shape, Tile, double, naive, register_tiles, tiled,
    tuned::{self, Large, Medium, Small, Square, Tiling},
};
use primitives::GemmElement;
use rand::distr::uniform::SampleUniform;
use sdk::{DeviceInfo, Result, kernel};
use support::Real;

/// The values of `--precision`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Precision {
    Single,
    Double,
}

/// `matrixmultiply`'s C = α A B + β C. Each matrix comes with its row and column strides.
type HostGemm<T> = unsafe fn(
    usize,
    usize,
    usize,
    T,
    *const T,
    isize,
    isize,
    *const T,
    isize,
    isize,
    T,
    *mut T,
    isize,
    isize,
);

pub trait Number:
    Real + GemmElement<Sum = Self> + arrays::Number + SampleUniform + Send + Sync
{
    const HOST_GEMM: HostGemm<Self>;

    /// Operations a second.
    fn peak(device: &DeviceInfo) -> Result<Option<f64>>;

    /// The first three steps.
    fn simple_kernels(module: &Module) -> Result<[Gemm<'_, Self>; 3]>;

    /// The tuned step, in each of its tile sizes.
    fn tuned_kernels(module: &Module, is_aligned: bool) -> Result<Vec<(Tile, Gemm<'_, Self>)>>;

    /// Computes C = A x B on the calling thread.
    fn multiply_on_host(a: &[Self], b: &[Self], c: &mut [Self], Shape { m, n, k }: Shape) {
        assert_eq!([a.len(), b.len(), c.len()], [m * k, k * n, m * n]);
        let (a, b, c, one, zero) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), 1.0.into(), 0.0.into());
        let (a_row, row) = (k as isize, n as isize);
        // SAFETY: the matrices are row-major, and have these sizes.
        unsafe { Self::HOST_GEMM(m, k, n, one, a, a_row, 1, b, row, 1, zero, c, row, 1) }
    }
}

impl Number for f32 {
    const HOST_GEMM: HostGemm<Self> = matrixmultiply::sgemm;

    fn peak(device: &DeviceInfo) -> Result<Option<f64>> {
        Ok(device.peak_flops())
    }

    fn simple_kernels(module: &Module) -> Result<[Gemm<'_, Self>; 3]> {
        Ok([
            Gemm::Safe(kernel!(module, naive::naive as SafeGemm<f32>)?),
            Gemm::Safe(kernel!(module, tiled::tiled as SafeGemm<f32>)?),
            Gemm::Raw(kernel!(module, register_tiles::register_tiles as RawGemm<f32>)?),
        ])
    }

    fn tuned_kernels(module: &Module, is_aligned: bool) -> Result<Vec<(Tile, Gemm<'_, Self>)>> {
        fn find<T: Tiling>(module: &Module, is_aligned: bool) -> Result<(Tile, Gemm<'_, f32>)> {
            let kernel = match is_aligned {
                true => kernel!(module, tuned::tuned::<T, true> as RawGemm<f32>)?,
                false => kernel!(module, tuned::tuned::<T, false> as RawGemm<f32>)?,
            };
            Ok((T::TILE, Gemm::Raw(kernel)))
        }
        [find::<Small>, find::<Medium>, find::<Large>]
            .iter()
            .map(|it| it(module, is_aligned))
            .collect()
    }
}

impl Number for f64 {
    const HOST_GEMM: HostGemm<Self> = matrixmultiply::dgemm;

    fn peak(device: &DeviceInfo) -> Result<Option<f64>> {
        device.peak_flops_f64()
    }

    fn simple_kernels(module: &Module) -> Result<[Gemm<'_, Self>; 3]> {
        Ok([
            Gemm::Safe(kernel!(module, double::naive_f64 as SafeGemm<f64>)?),
            Gemm::Safe(kernel!(module, double::tiled_f64 as SafeGemm<f64>)?),
            Gemm::Raw(kernel!(module, double::register_tiles_f64 as RawGemm<f64>)?),
        ])
    }

    fn tuned_kernels(module: &Module, is_aligned: bool) -> Result<Vec<(Tile, Gemm<'_, Self>)>> {
        fn find<T: Tiling>(module: &Module, is_aligned: bool) -> Result<(Tile, Gemm<'_, f64>)> {
            let kernel = match is_aligned {
                true => kernel!(module, double::tuned_f64::<T, true> as RawGemm<f64>)?,
                false => kernel!(module, double::tuned_f64::<T, false> as RawGemm<f64>)?,
            };
            Ok((Tile { shared_bytes: 2 * T::TILE.shared_bytes, ..T::TILE }, Gemm::Raw(kernel)))
        }
        [find::<Small>, find::<Square>].iter().map(|it| it(module, is_aligned)).collect()
    }
}
