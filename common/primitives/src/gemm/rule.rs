//! Chooses a kernel, and how to split K, by an estimate of each way's time in clock cycles.
//!
//! The estimate has to rank the ways, and no more. A block is limited by arithmetic, by what it moves,
//! or by waiting for memory, and the multiprocessor with the most blocks decides.

use super::kernels::{Candidate, Needs};
use algorithms::gemm::{Element, Operand, Problem};
use gpu_runtime::{Attribute, Gpu, Result};

/// The cycles of a load from global memory, and of a further launch.
const LATENCY: f64 = 800.0;
const LAUNCH: f64 = 5000.0;
/// The bytes that a multiprocessor moves in a cycle: from the L2 cache, and to or from device memory.
const CACHE_BYTES: f64 = 32.0;
const MEMORY_BYTES: f64 = 12.0;

/// What the rule needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub multiprocessors: usize,
    /// Of each multiprocessor.
    pub cores: f64,
    pub f64_ratio: f64,
    pub shared_bytes: usize,
    pub has_mma: bool,
}

impl Card {
    pub fn of(gpu: &Gpu, tensor_ptx: &str) -> Result<Self> {
        let info = gpu.info();
        Ok(Self {
            multiprocessors: info.multiprocessors as usize,
            cores: info.architecture().map_or(128, |it| it.cores_per_multiprocessor).into(),
            f64_ratio: info.f64_ratio()?.into(),
            shared_bytes: info
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
                as usize,
            has_mma: gpu.can_load(tensor_ptx),
        })
    }

    /// Whether the kernel can take this problem here.
    pub fn admits<T: Element>(&self, kernel: &Candidate<T>, problem: &Problem<T>) -> bool {
        kernel.shared_bytes <= self.shared_bytes
            && match kernel.needs {
                Needs::Nothing => true,
                Needs::Quads => [problem.a, problem.b].iter().all(|it| it.comes_in(4, problem.k)),
                // A card with few `f64` cores has no more in its tensor cores.
                Needs::TensorCores => self.has_mma && (size_of::<T>() < 8 || self.f64_ratio <= 4.0),
            }
    }

    /// A multiprocessor's multiply-adds in a cycle.
    fn rate<T: Element>(&self, needs: Needs) -> f64 {
        match (needs, size_of::<T>()) {
            (Needs::TensorCores, 8) => 64.0,
            (Needs::TensorCores, bytes) => 2048.0 / bytes as f64,
            (_, 8) => self.cores / self.f64_ratio,
            _ => self.cores,
        }
    }

    /// The fastest of the `kernels`, and how many splits it makes.
    pub fn choose<T: Element>(
        &self,
        kernels: Vec<Candidate<T>>,
        problem: &Problem<T>,
        batches: usize,
    ) -> Option<(Candidate<T>, usize)> {
        let timed =
            kernels.into_iter().filter(|it| self.admits(it, problem)).filter_map(|kernel| {
                // Splits are tried that give each multiprocessor one block, two, and so on.
                let (tiles, slabs) =
                    (tiles(&kernel, problem) * batches, problem.k.div_ceil(kernel.tile.depth));
                let splits = (0..=2 * self.resident(&kernel))
                    .map(|each| (each * self.multiprocessors / tiles).clamp(1, slabs));
                let timed =
                    splits.map(|splits| (self.cycles(&kernel, problem, batches, splits), splits));
                timed
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|(cycles, splits)| (cycles, (kernel, splits)))
            });
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
    }

    /// How many blocks a multiprocessor runs at once.
    fn resident<T: Element>(&self, kernel: &Candidate<T>) -> usize {
        match kernel.needs {
            Needs::TensorCores => {
                (self.shared_bytes / kernel.shared_bytes).min(512 / kernel.threads)
            }
            _ => kernel.min_blocks,
        }
    }

    fn cycles<T: Element>(
        &self,
        kernel: &Candidate<T>,
        problem: &Problem<T>,
        batches: usize,
        splits: usize,
    ) -> f64 {
        let (tile, (m, n)) = (kernel.tile, (problem.a.lines, problem.b.lines));
        let (bytes, sum_bytes) = (size_of::<T>() as f64, size_of::<T::Sum>() as f64);
        let slabs = problem.k.div_ceil(tile.depth).div_ceil(splits) as f64;
        let (rows, columns) = (tile.rows.min(m) as f64, tile.columns.min(n) as f64);
        let arithmetic =
            (tile.rows * tile.columns) as f64 / self.rate::<T>(kernel.needs) / tile.efficiency;
        let of_block =
            slabs * tile.depth as f64 * arithmetic.max((rows + columns) * bytes / CACHE_BYTES)
                + rows * columns * sum_bytes / MEMORY_BYTES;

        let blocks = (tiles(kernel, problem) * batches * splits).div_ceil(self.multiprocessors);
        let waves = blocks.div_ceil(self.resident(kernel)) as f64;
        let waiting = waves * slabs / tile.slabs_ahead as f64 * LATENCY;
        let multiplying = (blocks as f64 * of_block).max(waiting) + waves * 2.0 * LATENCY;

        // A further launch reads and writes these bytes, which the whole device shares.
        let pass = |bytes: f64| LAUNCH + 2.0 * bytes / (MEMORY_BYTES * self.multiprocessors as f64);
        let combining = if splits > 1 {
            pass((splits * batches * m * n) as f64 * sum_bytes / 2.0)
        } else {
            0.0
        };
        let packed = [problem.a, problem.b]
            .into_iter()
            .filter(|it| needs_packing(kernel.needs, it, problem.k));
        let packing: f64 = packed
            .map(|it| pass((copies(&it, batches) * it.lines * problem.k) as f64 * bytes))
            .sum();
        packing + multiplying + combining
    }
}

pub fn tiles<T: Element>(kernel: &Candidate<T>, problem: &Problem<T>) -> usize {
    problem.a.lines.div_ceil(kernel.tile.rows) * problem.b.lines.div_ceil(kernel.tile.columns)
}

pub fn needs_packing<T>(needs: Needs, operand: &Operand<T>, k: usize) -> bool {
    needs == Needs::TensorCores
        && !(operand.runs_deep() && operand.comes_in(16 / size_of::<T>(), k))
}

/// How many different matrices an operand has.
pub fn copies<T>(operand: &Operand<T>, batches: usize) -> usize {
    if operand.batch_stride == 0 { 1 } else { batches }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{bf16, catalogue::without_modules, gemm::kernels::Kernels};
    use algorithms::{Global, gemm::Output};

    const H100: Card = Card {
        multiprocessors: 132,
        cores: 128.0,
        f64_ratio: 2.0,
        shared_bytes: 227 << 10,
        has_mma: true,
    };
    const RTX_40: Card =
        Card { multiprocessors: 46, f64_ratio: 64.0, shared_bytes: 99 << 10, ..H100 };
    const T4: Card = Card {
        multiprocessors: 40,
        cores: 64.0,
        f64_ratio: 32.0,
        shared_bytes: 64 << 10,
        has_mma: false,
    };

    /// For a row-major A and a column-major B.
    fn choice<T: Kernels>(card: Card, [m, n, k]: [usize; 3]) -> (String, usize) {
        let operand = |lines| Operand {
            start: Global::NONE,
            line_stride: k,
            depth_stride: 1,
            batch_stride: 0,
            lines,
        };
        let (alpha, beta) = Default::default();
        let c = Output {
            start: Global::NONE,
            row_stride: n,
            column_stride: 1,
            matrix_stride: 0,
            alpha,
            beta,
        };
        let problem =
            Problem::<T> { a: operand(m), b: operand(n), c, k, split_depth: k, splits: 1 };
        let (kernel, splits) = card.choose(T::candidates(&problem), &problem, 1).unwrap();
        (without_modules(kernel.name), splits)
    }

    #[test]
    fn each_class_of_shape_gets_its_kind_of_kernel() {
        assert_eq!(choice::<f32>(H100, [8192; 3]), ("OnCores<f32, Large, true>".into(), 1));
        assert_eq!(choice::<bf16>(H100, [8192; 3]), ("OnTensorCores<bf16, Large>".into(), 1));
        assert!(choice::<f32>(H100, [4097; 3]).0.ends_with("false>"));
        assert_eq!(choice::<f32>(H100, [1, 8192, 8192]).0, "FewRows<f32>");
        assert_eq!(choice::<bf16>(H100, [24, 8192, 8192]).0, "OnTensorCores<bf16, Thin>");
        assert!(choice::<f32>(H100, [64, 64, 1 << 20]).1 >= 66);
        assert!(choice::<bf16>(H100, [64, 64, 1 << 20]).1 >= 66);
        assert_eq!(choice::<f32>(H100, [4096, 4096, 32]).1, 1);
    }

    #[test]
    fn a_small_product_takes_one_launch() {
        for side in [1, 7, 33, 64, 100] {
            assert_eq!(choice::<f32>(H100, [side; 3]).1, 1, "{side}");
            let (kernel, splits) = choice::<bf16>(H100, [side; 3]);
            assert!(
                splits == 1 && (side % 8 == 0 || !kernel.contains("Tensor")),
                "{side}: {kernel}"
            );
        }
    }

    #[test]
    fn a_card_gets_only_what_it_can_run_well() {
        assert_eq!(choice::<f64>(H100, [4096; 3]).0, "OnTensorCores<f64, Square>");
        assert_eq!(choice::<f64>(RTX_40, [4096; 3]).0, "OnCores<f64, Square, true>");
        assert_eq!(choice::<bf16>(RTX_40, [4096; 3]).0, "OnTensorCores<bf16, Square>");
        assert_eq!(choice::<bf16>(T4, [4096; 3]).0, "OnCores<bf16, Medium, false>");
    }
}
