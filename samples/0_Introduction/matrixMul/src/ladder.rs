//! The steps of the ladder: how each is launched, and which one suits a shape.

use crate::number::Number;
use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use matrix_mul_kernels::{Shape, Tile, naive, register_tiles, tiled, tuned};
use primitives::{Primitives, Queue, Slice, SliceMut};
use sdk::{Error, Flops, Gpu, Kernel, check, launch};
use std::cell::RefCell;
use support::Output2d;

/// The most blocks along a grid's y.
const MAX_GRID_ROWS: usize = 65_535;
/// The height of the library's tallest tile.
const LIBRARY_ROWS: usize = 128;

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
    /// The GEMM of the primitives crate, which picks a kernel by the shape
    Library,
    /// Whichever is fastest for the shape
    #[default]
    Fastest,
    /// Each in turn, with a table
    All,
}

impl Choice {
    pub fn includes_library(self) -> bool {
        matches!(self, Self::Library | Self::Fastest | Self::All)
    }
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

pub struct Step<'a, T> {
    pub name: String,
    choice: Choice,
    method: Method<'a, T>,
}

enum Method<'a, T> {
    Kernel(Gemm<'a, T>, Tile),
    /// The queue owns the scratch memory, so a step that loses the race frees it.
    Library(RefCell<Queue<'a>>),
}

impl<'a, T: Number> Step<'a, T> {
    fn library(
        gpu: &Gpu,
        primitives: &'a Primitives,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result<Self> {
        let method = Method::Library(Queue::new(primitives)?.into());
        let step = Self { name: "library".into(), choice: Choice::Library, method };
        // A queue's first call compiles its kernels and allocates scratch memory, which is not to be timed.
        step.launch(gpu, matrices)?;
        Ok(step)
    }

    /// The threads of a block.
    pub fn threads(&self) -> usize {
        match &self.method {
            Method::Kernel(_, tile) => tile.threads,
            Method::Library(queue) => queue.borrow().last_gemm().map_or(0, |it| it.threads),
        }
    }

    /// Queues the multiplication, in bands of C's rows if a grid's height or the display watchdog asks.
    pub fn launch(&self, gpu: &Gpu, matrices: &mut Matrices<T>) -> sdk::Result {
        match &self.method {
            Method::Kernel(kernel, tile) => self.launch_kernel(gpu, kernel, tile, matrices),
            Method::Library(queue) => self.call_library(gpu, &mut queue.borrow_mut(), matrices),
        }
    }

    fn call_library(
        &self,
        gpu: &Gpu,
        queue: &mut Queue,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result {
        let Matrices { ref a, ref b, ref mut c, shape: Shape { m, n, k } } = *matrices;
        for band in gpu.launches(m.div_ceil(LIBRARY_ROWS), self.cost(LIBRARY_ROWS, n, k)) {
            let (top, bottom) = (band.start * LIBRARY_ROWS, m.min(band.end * LIBRARY_ROWS));
            let a = Slice::from(a).slice(top * k..bottom * k);
            let c = SliceMut::from(&mut *c).slice(top * n..bottom * n);
            crate::multiply_with_library(queue, a, b.into(), c, Shape { m: bottom - top, n, k })?;
        }
        Ok(())
    }

    fn launch_kernel(
        &self,
        gpu: &Gpu,
        kernel: &Gemm<T>,
        tile: &Tile,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result {
        let Shape { m, n, k } = matrices.shape;
        let band = gpu.per_launch(self.cost(tile.rows, n, k)).min(MAX_GRID_ROWS) * tile.rows;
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

    /// What this many `rows` of C count for under the watchdog.
    fn cost(&self, rows: usize, n: usize, k: usize) -> Flops {
        Flops::of::<T>(2.0 * rows as f64 * (n * k) as f64 * self.slowness())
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

pub struct Ladder<'a, T> {
    steps: Vec<Step<'a, T>>,
    primitives: &'a Primitives<'a>,
}

impl<'a, T: Number> Ladder<'a, T> {
    pub fn new(module: &'a Module, primitives: &'a Primitives, shape: Shape) -> sdk::Result<Self> {
        let [naive, tiled, register_tiles] = T::simple_kernels(module)?;
        let step = |choice, name: &str, tile, kernel| Step {
            name: name.into(),
            choice,
            method: Method::Kernel(kernel, tile),
        };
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
        Ok(Self { steps, primitives })
    }

    /// The steps to run. Where `choice` allows several, a short race on the real input decides:
    /// the winner depends on the shape and on the GPU.
    pub fn choose(
        self,
        choice: Choice,
        gpu: &Gpu,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result<Vec<Step<'a, T>>> {
        // The simple steps can win only on a small or thin GEMM, and are slow to race on others.
        let Shape { m, n, k } = matrices.shape;
        let is_large = m.min(n).min(k) >= 128 && m * n * k >= 1 << 30;
        let mut steps = self.steps;
        match choice {
            Choice::All => {}
            Choice::Fastest => steps.retain(|step| step.choice == Choice::Tuned || !is_large),
            _ => steps.retain(|step| step.choice == choice),
        }
        if choice.includes_library() {
            steps.push(Step::library(gpu, self.primitives, matrices)?);
        }
        if choice == Choice::All {
            return Ok(steps);
        }
        Ok(vec![gpu.fastest(steps, |step| step.launch(gpu, matrices))?])
    }
}
