//! The steps of the ladder: how each is launched, and which one suits a shape.

use cust::prelude::{DeviceBuffer, Module, Stream};
use matrix_mul_kernels::{Shape, Tile, naive, register_tiles, tiled, tuned};
use sdk::{Error, Gpu, Kernel, kernel, launch};
use std::time::Duration;

/// The signature that every step has.
type Product = unsafe fn(&[f32], &[f32], *mut f32, Shape);

/// The values of `--kernel`.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// One element to a thread, from global memory
    Naive,
    /// The SDK's 32 x 32 tiles in shared memory
    Tiled,
    /// 4 x 4 elements to a thread
    RegisterTiles,
    /// Pipelined, with the tile size that is fastest for the shape
    Tuned,
    /// Whichever is fastest for the shape
    #[default]
    Fastest,
    /// Each in turn, with a table
    All,
}

/// A product's matrices on the device.
pub struct Matrices {
    pub a: DeviceBuffer<f32>,
    pub b: DeviceBuffer<f32>,
    pub c: DeviceBuffer<f32>,
    pub shape: Shape,
}

pub struct Step<'module> {
    pub name: String,
    pub tile: Tile,
    choice: Choice,
    kernel: Kernel<'module, Product>,
}

impl Step<'_> {
    pub fn launch(&self, stream: &Stream, matrices: &mut Matrices) -> sdk::Result {
        let (Self { kernel, tile, .. }, Matrices { a, b, c, shape }) = (self, matrices);
        let blocks = u32::try_from(tile.blocks(*shape))
            .map_err(|_| Error::new(format!("C has too many tiles for {}", self.name)))?;
        let (threads, shared_bytes) = (tile.threads as u32, tile.shared_bytes as u32);
        // SAFETY: the buffers were made for this shape, and the launch is the tile's.
        unsafe { launch!(kernel<<<blocks, threads, shared_bytes, stream>>>(&*a, &*b, c, *shape)) }
    }
}

pub struct Ladder<'module>(Vec<Step<'module>>);

impl<'module> Ladder<'module> {
    pub fn new(module: &'module Module, shape: Shape) -> sdk::Result<Self> {
        let step =
            |choice, name: &str, tile, kernel| Step { name: name.into(), tile, choice, kernel };
        let naive = kernel!(module, naive::naive as Product)?;
        let tiled = kernel!(module, tiled::tiled as Product)?;
        let register_tiles = kernel!(module, register_tiles::register_tiles as Product)?;
        Ok(Self(vec![
            step(Choice::Naive, "naive", naive::TILE, naive),
            step(Choice::Tiled, "tiled", tiled::TILE, tiled),
            step(Choice::RegisterTiles, "register-tiles", register_tiles::TILE, register_tiles),
            tuned_step::<tuned::Small>(module, shape)?,
            tuned_step::<tuned::Medium>(module, shape)?,
            tuned_step::<tuned::Large>(module, shape)?,
        ]))
    }

    /// The steps to run. Where `choice` allows several, a short race on the real input decides:
    /// the winner depends on the shape and on the GPU.
    pub fn choose(
        self,
        choice: Choice,
        gpu: &Gpu,
        matrices: &mut Matrices,
    ) -> sdk::Result<Vec<Step<'module>>> {
        // The simple steps can win only on a small or thin product, and are slow to race on others.
        let Shape { m, n, k } = matrices.shape;
        let is_large = m.min(n).min(k) >= 128 && m * n * k >= 1 << 30;
        let mut steps = self.0;
        match choice {
            Choice::All => return Ok(steps),
            Choice::Fastest => steps.retain(|step| step.choice == Choice::Tuned || !is_large),
            _ => steps.retain(|step| step.choice == choice),
        }
        if steps.len() > 1 {
            let timer = gpu.timer().within(Duration::from_millis(10));
            let race = |step: Step<'module>| {
                Ok((timer.median(|| step.launch(gpu.stream(), matrices))?, step))
            };
            let timed = steps.into_iter().map(race).collect::<sdk::Result<Vec<_>>>()?;
            steps = Vec::from_iter(
                timed.into_iter().min_by_key(|(time, _)| *time).map(|(_, step)| step),
            );
        }
        Ok(steps)
    }
}

fn tuned_step<T: tuned::Tiling>(module: &Module, shape: Shape) -> sdk::Result<Step<'_>> {
    let kernel = if tuned::rows_are_aligned(shape) {
        kernel!(module, tuned::tuned::<T, true> as Product)?
    } else {
        kernel!(module, tuned::tuned::<T, false> as Product)?
    };
    let name = format!("tuned-{}x{}", T::TILE.rows, T::TILE.columns);
    Ok(Step { name, tile: T::TILE, choice: Choice::Tuned, kernel })
}
