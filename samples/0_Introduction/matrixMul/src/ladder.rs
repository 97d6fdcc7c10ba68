//! The steps of the ladder: how each is launched, and which one suits a shape.

use crate::number::Number;
use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use matrix_mul_kernels::{Shape, Tile, naive, register_tiles, tiled, tuned};
use sdk::{Error, Flops, Gpu, Kernel, check, launch};
use std::time::Duration;

/// The signature that every step has.
pub type Product<T> = unsafe fn(&[T], &[T], *mut T, Shape);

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
pub struct Matrices<T: Number> {
    pub a: DeviceBuffer<T>,
    pub b: DeviceBuffer<T>,
    pub c: DeviceBuffer<T>,
    pub shape: Shape,
}

impl<T: Number> Matrices<T> {
    pub fn upload([a, b]: &[Vec<T>; 2], shape: Shape) -> sdk::Result<Self> {
        let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
        Ok(Self { a, b, c: check::poisoned(shape.m * shape.n)?, shape })
    }

    pub fn replace_inputs(&mut self, [a, b]: &[Vec<T>; 2]) -> sdk::Result {
        self.a.copy_from(a)?;
        Ok(self.b.copy_from(b)?)
    }
}

pub struct Step<'module, T> {
    pub name: String,
    pub tile: Tile,
    choice: Choice,
    kernel: Kernel<'module, Product<T>>,
}

impl<T: Number> Step<'_, T> {
    /// Queues the product: one launch, or under the display watchdog one for each band of C's rows.
    pub fn launch(&self, gpu: &Gpu, matrices: &mut Matrices<T>) -> sdk::Result {
        let Self { kernel, tile, .. } = self;
        let Matrices { ref a, ref b, ref mut c, shape: Shape { m, n, k } } = *matrices;
        let (threads, shared_bytes) = (tile.threads as u32, tile.shared_bytes as u32);
        let stream = gpu.stream();
        let tile_row = Flops::of::<T>(2.0 * tile.rows as f64 * (n * k) as f64 * self.slowness());
        for band in gpu.launches(m.div_ceil(tile.rows), tile_row) {
            let (top, bottom) = (band.start * tile.rows, m.min(band.end * tile.rows));
            let (a, mut c) = (a.index(top * k..bottom * k), c.index(top * n..bottom * n));
            let shape = Shape { m: bottom - top, n, k };
            let blocks = u32::try_from(tile.blocks(shape))
                .map_err(|_| Error::new(format!("C has too many tiles for {}", self.name)))?;
            // SAFETY: the slices have this shape and start at aligned rows, and the launch is the tile's.
            unsafe {
                launch!(kernel<<<blocks, threads, shared_bytes, stream>>>(&a, b, &mut c, shape))
            }?;
        }
        Ok(())
    }

    /// Its time at worst, over that of a kernel at a tenth of the peak, which `Gpu::launches` assumes.
    fn slowness(&self) -> f64 {
        match self.choice {
            Choice::Naive => 4.0,
            Choice::Tiled => 2.0,
            Choice::RegisterTiles => 1.0,
            _ => 0.5,
        }
    }
}

pub struct Ladder<'module, T>(Vec<Step<'module, T>>);

impl<'module, T: Number> Ladder<'module, T> {
    pub fn new(module: &'module Module, shape: Shape) -> sdk::Result<Self> {
        let [naive, tiled, register_tiles] = T::simple_kernels(module)?;
        let step =
            |choice, name: &str, tile, kernel| Step { name: name.into(), tile, choice, kernel };
        let mut steps = vec![
            step(Choice::Naive, "naive", naive::TILE, naive),
            step(Choice::Tiled, "tiled", tiled::TILE, tiled),
            step(Choice::RegisterTiles, "register-tiles", register_tiles::TILE, register_tiles),
        ];
        for (tile, kernel) in T::tuned_kernels(module, tuned::rows_are_aligned(shape))? {
            steps.push(step(
                Choice::Tuned,
                &format!("tuned-{}x{}", tile.rows, tile.columns),
                tile,
                kernel,
            ));
        }
        Ok(Self(steps))
    }

    /// The steps to run. Where `choice` allows several, a short race on the real input decides:
    /// the winner depends on the shape and on the GPU.
    pub fn choose(
        self,
        choice: Choice,
        gpu: &Gpu,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result<Vec<Step<'module, T>>> {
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
            let race =
                |step: Step<'module, T>| Ok((timer.median(|| step.launch(gpu, matrices))?, step));
            let timed = steps.into_iter().map(race).collect::<sdk::Result<Vec<_>>>()?;
            steps = Vec::from_iter(
                timed.into_iter().min_by_key(|(time, _)| *time).map(|(_, step)| step),
            );
        }
        Ok(steps)
    }
}
