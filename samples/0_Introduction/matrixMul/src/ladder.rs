//! The steps of the ladder: how each is launched, and which one suits a shape.

use crate::number::Number;
use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use matrix_mul_kernels::{Shape, Tile, naive, register_tiles, tiled, tuned};
use sdk::{Error, Flops, Gpu, Kernel, check, launch};
use support::Output2d;

/// The most blocks along a grid's y.
const MAX_GRID_ROWS: usize = 65_535;

pub type SafeGemm<T> = fn(&[T], &[T], Output2d<T>, Shape);
pub type RawGemm<T> = unsafe fn(&[T], &[T], *mut T, Shape);

/// A step's kernel.
pub enum Gemm<'module, T> {
    Safe(Kernel<'module, SafeGemm<T>>),
    Raw(Kernel<'module, RawGemm<T>>),
}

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

/// A GEMM's matrices on the device.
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
    kernel: Gemm<'module, T>,
}

impl<T: Number> Step<'_, T> {
    /// Queues the multiplication, in bands of C's rows if a grid's height or the display watchdog asks.
    pub fn launch(&self, gpu: &Gpu, matrices: &mut Matrices<T>) -> sdk::Result {
        let (Self { kernel, tile, .. }, Shape { m, n, k }) = (self, matrices.shape);
        let tile_row = Flops::of::<T>(2.0 * tile.rows as f64 * (n * k) as f64 * self.slowness());
        let band = gpu.per_launch(tile_row).min(MAX_GRID_ROWS) * tile.rows;
        if let (Gemm::Safe(kernel), true) = (kernel, m <= band) {
            return crate::multiply(kernel, *tile, matrices);
        }
        let (Matrices { a, b, c, .. }, stream) = (&*matrices, gpu.stream());
        let too_many = |_| Error::new(format!("C has too many tiles for {}", self.name));
        for top in (0..m).step_by(band) {
            let shape = Shape { m: band.min(m - top), n, k };
            let rows = |width: usize| top * width..(top + shape.m) * width;
            let (a, mut c) = (a.index(rows(k)), c.index(rows(n)));
            match kernel {
                Gemm::Safe(kernel) => {
                    let block = (tile.columns as u32, tile.rows as u32);
                    let grid =
                        (n.div_ceil(tile.columns) as u32, shape.m.div_ceil(tile.rows) as u32);
                    // SAFETY: the slices are of live buffers, which only this stream uses.
                    unsafe {
                        launch!(kernel<<<grid, block, 0, stream>>>(&a, b, (&mut c, n), shape))
                    }
                }
                Gemm::Raw(kernel) => {
                    let blocks = u32::try_from(tile.blocks(shape)).map_err(too_many)?;
                    let (threads, shared) = (tile.threads as u32, tile.shared_bytes as u32);
                    // SAFETY: the slices have this shape and start at aligned rows, and the launch is the tile's.
                    unsafe {
                        launch!(kernel<<<blocks, threads, shared, stream>>>(&a, b, &mut c, shape))
                    }
                }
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
        // The simple steps can win only on a small or thin GEMM, and are slow to race on others.
        let Shape { m, n, k } = matrices.shape;
        let is_large = m.min(n).min(k) >= 128 && m * n * k >= 1 << 30;
        let mut steps = self.0;
        match choice {
            Choice::All => return Ok(steps),
            Choice::Fastest => steps.retain(|step| step.choice == Choice::Tuned || !is_large),
            _ => steps.retain(|step| step.choice == choice),
        }
        Ok(vec![gpu.fastest(steps, |step| step.launch(gpu, matrices))?])
    }
}
