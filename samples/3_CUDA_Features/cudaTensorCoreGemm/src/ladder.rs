//! The steps of the ladder: which of them a device can run, and which is fastest.

use crate::{hopper, library::Library, number::Number, padding::Operands};
use cust::prelude::{DeviceBuffer, Module};
use primitives::Primitives;
use sdk::{Attribute, Error, Flops, Gpu, Kernel, devices, kernel, runtime::library};
use std::any::type_name;
use support::mma::{Element, Sum};
use tensor_core_gemm_kernels::{Shape, Tile, pipelined, simple, staged};

const PTX: &str = sdk::ptx!(tensor_core_gemm_kernels);
const HOPPER_PTX: &str = sdk::ptx!(hopper_gemm_kernels);

/// The signature of every kernel but Hopper's.
pub type Product<T> = unsafe fn(&[T], &[T], *mut Sum<T>, Shape);

/// The values of `--kernel`.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// 16 x 16 accumulators to a warp, from global memory
    #[value(aliases = numbers(&["2"], &["3"]))]
    Simple,
    /// Slabs in shared memory, read with ldmatrix
    #[value(aliases = numbers(&["1"], &["2"]))]
    Staged,
    /// cp.async, two slabs ahead, with the tile that is faster for the shape
    #[value(aliases = numbers(&["0"], &["0", "1"]))]
    Pipelined,
    /// TMA, wgmma and persistent blocks, on Hopper
    Hopper,
    /// The GEMM of the primitives crate, on the unpadded matrices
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

/// The SDK's numbers for a step. Its `dmmaTensorCoreGemm` has two pipelined kernels, and the others one.
fn numbers<'a>(usual: &'a [&'a str], of_dmma: &'a [&'a str]) -> &'a [&'a str] {
    if sdk::program_name() == "dmmaTensorCoreGemm" { of_dmma } else { usual }
}

/// A GEMM's matrices on the device, padded as the kernels need them.
pub struct Matrices<T: Element> {
    pub a: DeviceBuffer<T>,
    pub b: DeviceBuffer<T>,
    pub c: DeviceBuffer<T::Sum>,
    pub shape: Shape,
}

/// Queues the multiplication of the matrices that it was made for.
pub type Launch<'a, T> = Box<dyn Fn(&mut Matrices<T>) -> sdk::Result + 'a>;

pub struct Step<'a, T: Element> {
    pub name: &'static str,
    pub method: Method<'a, T>,
}

pub enum Method<'a, T: Element> {
    Padded(Launch<'a, T>),
    Library(Library<'a>),
}

pub struct Ladder<'a> {
    gpu: &'a Gpu,
    choice: Choice,
    module: Module,
    primitives: Primitives<'a>,
    /// It is loaded only if the Hopper step is wanted, and can run.
    hopper: Option<Module>,
}

impl<'a> Ladder<'a> {
    pub fn load<T: Number>(gpu: &'a Gpu, choice: Choice) -> sdk::Result<Self> {
        let mut hopper = None;
        if [Choice::Hopper, Choice::Fastest, Choice::All].contains(&choice) {
            // Code for `sm_90a` runs on that one generation, and on no later one.
            if gpu.info().capability != (9, 0) {
                let or = if gpu.info().is_emulator {
                    ", or CUDA_SAMPLES_EMULATOR_CARD=sm_90"
                } else {
                    ""
                };
                skip_hopper(choice, &format!("needs a GPU of compute capability 9.0{or}"))?;
            } else if !gpu.can_load(HOPPER_PTX) {
                let (major, minor) = devices::driver_version()?;
                skip_hopper(choice, &format!("needs a driver for CUDA 12.0, not {major}.{minor}"))?;
            } else {
                hopper = Some(load_for::<T>(gpu, HOPPER_PTX)?);
            }
        }
        Ok(Self {
            gpu,
            choice,
            module: load_for::<T>(gpu, PTX)?,
            primitives: Primitives::load(gpu)?,
            hopper,
        })
    }

    /// The sample's own kernels, except Hopper's.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The steps to run. Where the choice allows several, a short race on the real input decides.
    pub fn choose<T: Number>(&self, operands: &mut Operands<T>) -> sdk::Result<Vec<Step<'_, T>>> {
        let (choice, module) = (self.choice, &self.module);
        let wants = |step| [step, Choice::All].contains(&choice);
        let mut steps = Vec::new();
        if wants(Choice::Simple) {
            let kernel = kernel!(module, simple::simple::<T> as Product<T>)?;
            steps.extend(self.tiled("simple", kernel, simple::TILE)?);
        }
        if wants(Choice::Staged) {
            let kernel = kernel!(module, staged::staged::<T> as Product<T>)?;
            steps.extend(self.tiled("staged", kernel, staged::TILE)?);
        }
        if wants(Choice::Pipelined) || choice == Choice::Fastest {
            let kernel = kernel!(module, pipelined::pipelined::<T, 128> as Product<T>)?;
            steps.extend(self.tiled("pipelined-128", kernel, pipelined::tile(128))?);
            if let Some(kernel) = T::wide_kernel(module) {
                steps.extend(self.tiled("pipelined-256", kernel?, pipelined::tile(256))?);
            }
        }
        if let Some(module) = &self.hopper {
            // Its persistent blocks take all of C in one launch. It runs at over half of the tensor
            // cores' peak, and the estimate is for a tenth of the plain cores'.
            let Shape { m, n, k } = operands.padded.shape;
            if self.gpu.per_launch(Flops::of::<T>(2.0 * (n * k) as f64 / 10.0)) < m {
                skip_hopper(choice, "is one launch, which the display watchdog could stop")?;
            } else {
                let launch = hopper::prepare(self.gpu, module, &operands.padded)?;
                steps.push(Step { name: "hopper", method: Method::Padded(launch) });
            }
        }
        if choice.includes_library() {
            let method = Method::Library(Library::new(self.gpu, &self.primitives)?);
            let step = Step { name: "library", method };
            // A queue's first call compiles its kernels and allocates scratch memory, which is not to be timed.
            operands.multiply(&step)?;
            steps.push(step);
        }
        if steps.is_empty() {
            return Err(Error::waived("the device has too little shared memory for that step"));
        }
        if choice != Choice::All {
            // The padding is in the race, since the library does without it.
            steps = vec![self.gpu.fastest(steps, |step| operands.multiply(step))?];
        }
        Ok(steps)
    }

    /// A step with a block for each tile, unless the device has too little shared memory for it.
    fn tiled<'b, T: Number>(
        &'b self,
        name: &'static str,
        kernel: Kernel<'b, Product<T>>,
        tile: Tile,
    ) -> sdk::Result<Option<Step<'b, T>>> {
        let shared_bytes = tile.shared_bytes as u32;
        let most = Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        if shared_bytes > self.gpu.info().attribute(most)? {
            println!("Skipped: {name} needs {shared_bytes} bytes of shared memory");
            return Ok(None);
        }
        kernel.allow_shared_bytes(shared_bytes)?;
        let launch = move |matrices: &mut Matrices<T>| {
            let Shape { m, n, k } = matrices.shape;
            // One launch, or under the display watchdog one for each band of C's rows.
            // Every card's tensor cores keep up with its plain cores.
            let tile_row = Flops::of::<T>(2.0 * tile.rows as f64 * (n * k) as f64);
            for band in self.gpu.launches(m.div_ceil(tile.rows), tile_row) {
                let rows = band.start * tile.rows..m.min(band.end * tile.rows);
                crate::multiply_rows(self.gpu, &kernel, tile, matrices, rows)?;
            }
            Ok(())
        };
        Ok(Some(Step { name, method: Method::Padded(Box::new(launch)) }))
    }
}

/// Loads a module's kernels for `T`. Compiling those of every type would take seconds.
fn load_for<T: Number>(gpu: &Gpu, ptx: &str) -> sdk::Result<Module> {
    let name = type_name::<T>().rsplit("::").next();
    gpu.load(&library::only(ptx, |symbol| symbol.split('_').nth(1) == name))
}

/// Says why the Hopper step does not run, or waives the sample if that step was asked for by name.
fn skip_hopper(choice: Choice, why: &str) -> sdk::Result {
    if choice == Choice::Hopper {
        return Err(Error::waived(format!("the hopper step {why}")));
    }
    println!("Skipped: the hopper step {why}");
    Ok(())
}
