//! What the choice of a GEMM kernel needs to know of a device.

use super::kernels::{Candidate, Kernels, Needs, Units, has_short_strides};
use algorithms::gemm::{Element, Problem};
use gpu_runtime::{Attribute, Gpu, Result, library::Extended};

/// It stands in for a bandwidth that is not known.
pub const H100_BANDWIDTH: f64 = 12.8;

#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub multiprocessors: usize,
    pub cache_bytes: usize,
    /// Of each multiprocessor.
    pub cores: f64,
    pub f64_ratio: f64,
    /// Its share of the device memory's peak bandwidth, in bytes a cycle.
    pub bandwidth: f64,
    pub shared_bytes: usize,
    pub has_mma: bool,
    pub has_wgmma: bool,
}

impl Card {
    pub fn of(gpu: &Gpu) -> Result<Self> {
        let info = gpu.info();
        let cores = info.architecture().map_or(128, |it| it.cores_per_multiprocessor).into();
        let cycles = info.assumed_flops() / 2.0 / cores;
        Ok(Self {
            multiprocessors: info.multiprocessors as usize,
            cache_bytes: info.attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize,
            cores,
            bandwidth: info.peak_bandwidth()?.map_or(H100_BANDWIDTH, |peak| peak / cycles),
            f64_ratio: info.f64_ratio()?.into(),
            shared_bytes: info
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                as usize,
            has_mma: gpu.can_load(super::TENSOR_PTX),
            has_wgmma: gpu.can_load(super::HOPPER_PTX) && Extended::of(gpu)?.is_some(),
        })
    }

    /// The kernels that can take this problem here.
    pub fn kernels<T: Kernels>(&self, problem: &Problem<T>) -> Vec<Candidate<T>> {
        let mut kernels = T::candidates(problem);
        kernels.retain(|kernel| self.admits(kernel, problem));
        kernels
    }

    fn admits<T: Element>(
        &self,
        kernel: &Candidate<T>,
        &Problem { a, b, k, .. }: &Problem<T>,
    ) -> bool {
        let has_units = match kernel.units {
            Units::Registers | Units::Cores => true,
            // A card with few `f64` cores has no more in its tensor cores.
            Units::TensorCores => self.has_mma && (size_of::<T>() < 8 || self.f64_ratio <= 4.0),
            Units::Hopper => self.has_wgmma && a.lines.max(b.lines).max(k) <= 1 << 30,
        };
        let has_operands = match kernel.needs {
            Needs::Nothing | Needs::KMajor => true,
            Needs::ShortStrides => has_short_strides(a) && has_short_strides(b),
            Needs::Quads => a.comes_in(4, k) && b.comes_in(4, k),
            Needs::RowMajorB => !b.is_k_major() && b.comes_in(8, k),
        };
        has_units
            && has_operands
            && kernel.shared_bytes <= self.shared_bytes
            && kernel.cluster <= self.multiprocessors
    }

    /// How many blocks a multiprocessor runs at once.
    pub fn resident<T: Element>(&self, kernel: &Candidate<T>) -> usize {
        kernel.min_blocks.min(self.shared_bytes / kernel.shared_bytes.max(1))
    }

    /// How many multiprocessors clusters of that many blocks can be sure to use. A cluster stays inside a
    /// group of 16 to 18.
    pub fn clustered(&self, blocks: usize) -> usize {
        (self.multiprocessors / 18).max(1) * (16 / blocks) * blocks
    }

    /// A multiprocessor's multiply-adds in a cycle.
    pub fn rate<T: Element>(&self, units: Units) -> f64 {
        let bytes = size_of::<T>() as f64;
        match (units, size_of::<T>()) {
            (Units::Hopper, 8) => 128.0,
            (Units::TensorCores, 8) => 64.0,
            (Units::Hopper | Units::TensorCores, _) => 4096.0 / bytes,
            (_, 8) => self.cores / self.f64_ratio,
            _ => self.cores,
        }
    }
}
