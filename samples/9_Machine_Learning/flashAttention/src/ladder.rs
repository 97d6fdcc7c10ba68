//! Which steps a device can run, and the launches of each.

use crate::{Element, problem::Problem};
use cust::prelude::{CopyDestination, DeviceBuffer};
use flash_attention_hopper_kernels as hopper;
use flash_attention_kernels::{naive, tiled};
use flash_attention_tensor_kernels as tensor;
use sdk::{Error, Gpu, Result, Steps, check, kernel, launch};
use std::time::Duration;
use support::{
    attention::Shape,
    hopper::{ROW_BYTES, TensorMap},
};

const PTX: &str = sdk::ptx!(flash_attention_kernels);
const TENSOR_PTX: &str = sdk::ptx!(flash_attention_tensor_kernels);
const HOPPER_PTX: &str = sdk::ptx!(flash_attention_hopper_kernels);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Step {
    /// Three kernels, with a head's scores in memory between them
    Naive,
    /// One kernel: tiles of keys in shared memory, and an online softmax
    Tiled,
    /// On the tensor cores with mma.sync, from compute capability 8.0 on
    Tensor,
    /// TMA, wgmma and warp specialisation, on Hopper
    Hopper,
}

impl Step {
    fn obstacle(self, gpu: &Gpu) -> Option<&'static str> {
        let device = gpu.info();
        match self {
            Self::Tensor if !gpu.can_load(TENSOR_PTX) => {
                Some("needs a GPU of compute capability 8.0")
            }
            // Code for `sm_90a` runs on that one generation, and on no later one.
            Self::Hopper if device.capability != (9, 0) => Some(match device.is_emulator {
                true => {
                    "needs a GPU of compute capability 9.0, or CUDA_SAMPLES_EMULATOR_CARD=sm_90"
                }
                false => "needs a GPU of compute capability 9.0",
            }),
            Self::Hopper if !gpu.can_load(HOPPER_PTX) => Some("needs a driver for CUDA 12.0"),
            _ => None,
        }
    }
}

/// The wanted steps that can run, with their names, and a line for each that cannot.
pub fn choose(gpu: &Gpu, wanted: Option<&Steps<Step>>) -> Result<(Vec<(Step, String)>, String)> {
    let Some(wanted) = wanted else {
        let newest = [(Step::Hopper, "hopper"), (Step::Tensor, "tensor")];
        let (step, name) = newest
            .into_iter()
            .find(|(step, _)| step.obstacle(gpu).is_none())
            .unwrap_or((Step::Tiled, "tiled"));
        return Ok((vec![(step, name.into())], String::new()));
    };
    let (mut steps, mut skipped) = (Vec::new(), String::new());
    for (step, name) in wanted.iter() {
        match step.obstacle(gpu) {
            None => steps.push((step, name)),
            Some(why) if steps.is_empty() => {
                return Err(Error::waived(format!("the {name} step {why}")));
            }
            Some(why) => skipped += &format!("Skipped: the {name} step {why}\n"),
        }
    }
    Ok((steps, skipped))
}

/// A problem on the device.
pub struct Ladder<'a, T: Element> {
    gpu: &'a Gpu,
    q: DeviceBuffer<T>,
    k: DeviceBuffer<T>,
    v: DeviceBuffer<T>,
    output: DeviceBuffer<T>,
    shape: Shape,
    dim: usize,
}

impl<'a, T: Element> Ladder<'a, T> {
    pub fn new(gpu: &'a Gpu, Problem { q, k, v, shape, dim, .. }: &Problem<T>) -> Result<Self> {
        let output = check::poisoned(q.len())?;
        let [q, k, v] = [q, k, v].map(|it| DeviceBuffer::from_slice(it));
        Ok(Self { gpu, q: q?, k: k?, v: v?, output, shape: *shape, dim: *dim })
    }

    /// Times one step, and fetches its output.
    pub fn run(&mut self, step: Step, result: &mut [T]) -> Result<Duration> {
        check::poison(&mut self.output)?;
        // The last two steps take the size of a head in fragments, which have 8 columns each.
        let time = match (step, self.dim) {
            (Step::Naive, _) => self.naive(),
            (Step::Tiled, 64) => self.tiled::<64>(),
            (Step::Tiled, _) => self.tiled::<128>(),
            (Step::Tensor, 64) => self.tensor::<8>(),
            (Step::Tensor, _) => self.tensor::<16>(),
            (Step::Hopper, 64) => self.hopper::<8>(),
            (Step::Hopper, _) => self.hopper::<16>(),
        }?;
        self.output.copy_to(result)?;
        Ok(time)
    }

    fn naive(&mut self) -> Result<Duration> {
        let Self { gpu, ref q, ref k, ref v, ref mut output, shape, dim } = *self;
        let module = gpu.load(PTX)?;
        let (score, weigh) = (kernel!(module, naive::score::<T>)?, kernel!(module, naive::weigh)?);
        let mix = kernel!(module, naive::mix::<T>)?;
        let (queries, keys) = (shape.queries as usize, shape.keys as usize);
        let mut scores = check::poisoned::<f32>(queries * keys)?;
        let blocks = scores.len().div_ceil(naive::THREADS);
        gpu.time(|| {
            for head in 0..shape.heads {
                launch!(score<<<blocks, naive::THREADS>>>(q, k, &mut scores, shape, head, dim))?;
                launch!(weigh<<<queries, naive::THREADS>>>(&mut scores, keys))?;
                launch!(mix<<<queries, dim>>>(&scores, v, &mut *output, shape, head))?;
            }
            Ok(())
        })
    }

    fn tiled<const DIM: usize>(&mut self) -> Result<Duration> {
        let Self { gpu, ref q, ref k, ref v, ref mut output, shape, .. } = *self;
        let module = gpu.load(PTX)?;
        let tiled = kernel!(module, tiled::tiled::<T, DIM>)?;
        let blocks = shape.heads * shape.queries.div_ceil(tiled::QUERIES as u32);
        gpu.time(|| launch!(tiled<<<blocks, tiled::THREADS>>>(q, k, v, &mut *output, shape)))
    }

    fn tensor<const N: usize>(&mut self) -> Result<Duration> {
        let Self { gpu, ref q, ref k, ref v, ref mut output, shape, .. } = *self;
        let module = gpu.load(TENSOR_PTX)?;
        let kernel = kernel!(module, tensor::on_tensor_cores::<T, N>)?;
        let shared_bytes = tensor::shared_bytes(N) as u32;
        kernel.allow_shared_bytes(shared_bytes)?;
        let blocks = shape.heads * shape.queries.div_ceil(tensor::QUERIES as u32);
        // SAFETY: the buffers were made for this shape, and the launch is as the kernel describes.
        gpu.time(|| unsafe {
            launch!(kernel<<<blocks, tensor::THREADS, shared_bytes>>>(q, k, v, &mut *output, shape))
        })
    }

    fn hopper<const N: usize>(&mut self) -> Result<Duration> {
        let Self { gpu, ref q, ref k, ref v, ref mut output, shape, dim } = *self;
        let module = gpu.load(HOPPER_PTX)?;
        let map = |it| sdk::tensor_map(it, dim, (hopper::TILE, ROW_BYTES / 2)).map(TensorMap::from);
        module.get_global::<[TensorMap; 3]>(c"MAPS")?.copy_from(&[map(q)?, map(k)?, map(v)?])?;

        let kernel = kernel!(module, hopper::on_hopper::<T, N>)?;
        let shared_bytes = hopper::shared_bytes(N) as u32;
        kernel.allow_shared_bytes(shared_bytes)?;
        let blocks = hopper::jobs(shape).min(gpu.info().multiprocessors);
        // SAFETY: the maps and the output are of this shape, and the launch is as the kernel describes.
        gpu.time(|| unsafe {
            launch!(kernel<<<blocks, hopper::THREADS, shared_bytes>>>(&mut *output, shape))
        })
    }
}
