//! The steps of the ladder: how each is launched, and which of them a device can run.

use crate::number::Number;
use cust::prelude::{DeviceBuffer, Module};
use sdk::{Attribute, Error, Gpu, Kernel, kernel, launch};
use std::time::Duration;
use support::mma::{Element, Sum};
use tensor_core_gemm_kernels::{Shape, THREADS, Tile, pipelined, simple, staged};

const PTX: &str = sdk::ptx!(tensor_core_gemm_kernels);
const HOPPER_PTX: &str = sdk::ptx!(hopper_gemm_kernels);

/// The signature of every step but Hopper's.
pub type Product<T> = unsafe fn(&[T], &[T], *mut Sum<T>, Shape);

/// The values of `--kernel`.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// 16 x 16 sums to a warp, from global memory
    #[value(alias = "2")]
    Simple,
    /// Slabs in shared memory, read with ldmatrix
    #[value(alias = "1")]
    Staged,
    /// cp.async, two slabs ahead, with the tile that is faster for the shape
    #[value(alias = "0")]
    Pipelined,
    /// The copy engine, wgmma and persistent blocks, on Hopper
    Hopper,
    /// Whichever is fastest for the shape
    #[default]
    Fastest,
    /// Each in turn, with a table
    All,
}

/// A product's matrices on the device, padded as the kernels need them.
pub struct Matrices<T: Element> {
    pub a: DeviceBuffer<T>,
    pub b: DeviceBuffer<T>,
    pub c: DeviceBuffer<T::Sum>,
    pub shape: Shape,
}

/// Queues the product of the matrices that it was made for.
pub type Launch<'a, T> = Box<dyn Fn(&mut Matrices<T>) -> sdk::Result + 'a>;

pub struct Step<'a, T: Element> {
    pub name: &'static str,
    launch: Launch<'a, T>,
}

impl<T: Element> Step<'_, T> {
    pub fn launch(&self, matrices: &mut Matrices<T>) -> sdk::Result {
        (self.launch)(matrices)
    }
}

pub struct Ladder<'a> {
    gpu: &'a Gpu,
    module: Module,
    /// Code for `sm_90a` runs on that one generation, and on no later one.
    hopper: Option<Module>,
}

impl<'a> Ladder<'a> {
    pub fn load(gpu: &'a Gpu) -> sdk::Result<Self> {
        let hopper = (gpu.info().capability == (9, 0)).then(|| gpu.load(HOPPER_PTX)).transpose()?;
        Ok(Self { gpu, module: gpu.load(PTX)?, hopper })
    }

    /// The steps to run. Where `choice` allows several, a short race on the real input decides.
    pub fn choose<T: Number>(
        &self,
        choice: Choice,
        matrices: &mut Matrices<T>,
    ) -> sdk::Result<Vec<Step<'_, T>>> {
        let module = &self.module;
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
        if wants(Choice::Hopper) || choice == Choice::Fastest {
            match (T::hopper(), &self.hopper) {
                (Some(hopper), Some(module)) => {
                    let launch = hopper.prepare(self.gpu, module, matrices)?;
                    steps.push(Step { name: "hopper", launch });
                }
                (None, _) if choice == Choice::Hopper => {
                    return Err(Error::new("--kernel=hopper takes f16, bf16 or f64"));
                }
                (None, _) => {}
                (Some(_), None) => {
                    let why = "the hopper step needs a GPU of compute capability 9.0";
                    if choice == Choice::Hopper {
                        return Err(Error::waived(why));
                    }
                    println!("Skipped: {why}");
                }
            }
        }
        if steps.is_empty() {
            return Err(Error::waived("the device has too little shared memory for that step"));
        }
        if choice != Choice::All && steps.len() > 1 {
            let timer = self.gpu.timer().within(Duration::from_millis(10));
            let race = |step: &Step<T>| timer.median(|| step.launch(matrices));
            let times = steps.iter().map(race).collect::<sdk::Result<Vec<_>>>()?;
            let winner = (0..times.len()).min_by_key(|&at| times[at]).unwrap_or(0);
            steps = vec![steps.swap_remove(winner)];
        }
        Ok(steps)
    }

    /// A step with a block for each tile, unless the device has too little shared memory for it.
    fn tiled<'b, T: Element + 'b>(
        &'b self,
        name: &'static str,
        kernel: Kernel<'b, Product<T>>,
        tile: Tile,
    ) -> sdk::Result<Option<Step<'b, T>>> {
        let (shared_bytes, stream) = (tile.shared_bytes as u32, self.gpu.stream());
        let most = Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        if shared_bytes > self.gpu.info().attribute(most)? {
            println!("Skipped: {name} needs {shared_bytes} bytes of shared memory");
            return Ok(None);
        }
        kernel.allow_shared_bytes(shared_bytes)?;
        let launch = move |Matrices { a, b, c, shape }: &mut Matrices<T>| {
            let blocks = u32::try_from(tile.blocks(*shape))
                .map_err(|_| Error::new(format!("C has too many tiles for {name}")))?;
            // SAFETY: the buffers were made and padded for this shape, and the launch is the tile's.
            unsafe {
                launch!(kernel<<<blocks, THREADS as u32, shared_bytes, stream>>>(&*a, &*b, c, *shape))
            }
        };
        Ok(Some(Step { name, launch: Box::new(launch) }))
    }
}
