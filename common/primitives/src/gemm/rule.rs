//! Chooses a kernel, and how to split K, by an estimate of each way's time in clock cycles.
//!
//! The estimate has to rank the ways, and no more. A block is limited by arithmetic, by what it moves,
//! or by waiting for memory, and the multiprocessor with the most blocks decides.

use super::{
    GemmOverride,
    kernels::{Candidate, Needs},
    panel::{PANEL_BYTES, Panel},
};
use algorithms::gemm::{Element, Problem};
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
    pub fn admits<T: Element>(
        &self,
        kernel: &Candidate<T>,
        Problem { a, b, k, .. }: &Problem<T>,
    ) -> bool {
        kernel.shared_bytes <= self.shared_bytes
            && match kernel.needs {
                Needs::Nothing => true,
                Needs::Quads => a.comes_in(4, *k) && b.comes_in(4, *k),
                // A card with few `f64` cores has no more in its tensor cores.
                Needs::TensorCores => self.has_mma && (size_of::<T>() < 8 || self.f64_ratio <= 4.0),
                Needs::TensorCoresAndRowMajorB => {
                    self.has_mma && !b.is_k_major() && b.comes_in(8, *k)
                }
            }
    }

    /// The fastest of the `kernels`, which it must admit, and its splits.
    pub fn choose<T: Element>(
        &self,
        kernels: &[Candidate<T>],
        whole: &Problem<T>,
        batches: usize,
    ) -> Option<GemmOverride> {
        let timed = kernels.iter().enumerate().filter_map(|(index, kernel)| {
            let panel = Panel::of(kernel, whole, batches, PANEL_BYTES);
            let (tiles, slabs) =
                (kernel.tiles(panel.lines) * panel.batches, panel.k.div_ceil(kernel.tile.depth));
            // Splits are tried that give each multiprocessor one block, two, and so on.
            let splits = (0..=2 * self.resident(kernel))
                .map(|each| (each * self.multiprocessors / tiles).clamp(1, slabs));
            let timed = splits.map(|splits| (self.cycles(kernel, panel, splits), splits));
            let (cycles, splits) = timed.min_by(|a, b| a.0.total_cmp(&b.0))?;

            // Each panel after the first along K reads C again.
            let (places, depths) = panel.counts(whole, batches);
            let c_bytes = panel.batches * panel.lines[0] * panel.lines[1] * size_of::<T::Sum>();
            let of_place = depths as f64 * cycles + (depths - 1) as f64 * self.pass(c_bytes as f64);
            Some((
                places as f64 * of_place,
                GemmOverride { kernel: index, splits, panel_bytes: None },
            ))
        });
        timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
    }

    /// A multiprocessor's multiply-adds in a cycle.
    fn rate<T: Element>(&self, needs: Needs) -> f64 {
        match (needs.has_tensor_cores(), size_of::<T>()) {
            (true, 8) => 64.0,
            (true, bytes) => 2048.0 / bytes as f64,
            (false, 8) => self.cores / self.f64_ratio,
            (false, _) => self.cores,
        }
    }

    /// How many blocks a multiprocessor runs at once.
    fn resident<T: Element>(&self, kernel: &Candidate<T>) -> usize {
        kernel.min_blocks.min(self.shared_bytes / kernel.shared_bytes.max(1))
    }

    /// The time of a further launch, in which the whole device moves this much.
    fn pass(&self, bytes: f64) -> f64 {
        LAUNCH + bytes / (MEMORY_BYTES * self.multiprocessors as f64)
    }

    /// The time of one panel.
    fn cycles<T: Element>(&self, kernel: &Candidate<T>, panel: Panel, splits: usize) -> f64 {
        let (tile, [m, n]) = (kernel.tile, panel.lines);
        let (bytes, sum_bytes) = (size_of::<T>() as f64, size_of::<T::Sum>() as f64);
        let slabs = panel.k.div_ceil(tile.depth).div_ceil(splits) as f64;
        let (rows, columns) = (tile.rows.min(m) as f64, tile.columns.min(n) as f64);
        let arithmetic =
            (tile.rows * tile.columns) as f64 / self.rate::<T>(kernel.needs) / tile.efficiency;
        let of_block =
            slabs * tile.depth as f64 * arithmetic.max((rows + columns) * bytes / CACHE_BYTES)
                + rows * columns * sum_bytes / MEMORY_BYTES;

        let blocks =
            (kernel.tiles(panel.lines) * panel.batches * splits).div_ceil(self.multiprocessors);
        let waves = blocks.div_ceil(self.resident(kernel)) as f64;
        let waiting = waves * slabs / tile.slabs_ahead as f64 * LATENCY;
        let multiplying = (blocks as f64 * of_block).max(waiting) + waves * 2.0 * LATENCY;

        let partials = (splits * panel.batches * m * n) as f64 * sum_bytes;
        let packed = panel.packed_bytes::<T>().into_iter().filter(|&bytes| bytes > 0);
        let packing: f64 = packed.map(|bytes| self.pass(2.0 * bytes as f64)).sum();
        packing + multiplying + if splits > 1 { self.pass(partials) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{bf16, catalogue::without_modules, gemm::kernels::Kernels};
    use algorithms::{
        Global,
        gemm::{Operand, Output},
    };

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

    /// For a dense row-major A, and a B with these strides from column to column and from row to row.
    fn plan<T: Kernels>(
        card: Card,
        [m, n, k]: [usize; 3],
        b_strides: (usize, usize),
        batches: usize,
    ) -> (Candidate<T>, Panel, usize) {
        let operand = |lines, (line_stride, depth_stride)| Operand {
            start: Global::NONE,
            line_stride,
            depth_stride,
            batch_stride: if batches > 1 { lines * k } else { 0 },
            lines,
        };
        let (alpha, beta) = Default::default();
        let c = Output {
            start: Global::NONE,
            row_stride: n,
            column_stride: 1,
            matrix_stride: m * n,
            alpha,
            beta,
        };
        let (a, b) = (operand(m, (k, 1)), operand(n, b_strides));
        let problem = Problem::<T> { a, b, c, k, split_depth: k, splits: 1 };
        let mut kernels = T::candidates(&problem);
        kernels.retain(|it| card.admits(it, &problem));
        let GemmOverride { kernel, splits, .. } = card.choose(&kernels, &problem, batches).unwrap();
        let panel = Panel::of(&kernels[kernel], &problem, batches, PANEL_BYTES);
        (kernels.swap_remove(kernel), panel, splits)
    }

    /// The kernel and its splits, for a column-major B.
    fn choice<T: Kernels>(card: Card, sides: [usize; 3]) -> (String, usize) {
        let (kernel, _, splits) = plan::<T>(card, sides, (sides[2], 1), 1);
        (without_modules(kernel.name), splits)
    }

    #[test]
    fn packing_is_bounded_and_an_aligned_row_major_b_needs_none() {
        for (sides, batches) in [
            ([8191; 3], 1),
            ([1 << 21, 64, 255], 1),
            ([127; 3], 1 << 16),
            ([99, 99, 99_999_999], 1),
        ] {
            let (kernel, panel, _) = plan::<bf16>(H100, sides, (1, sides[1]), batches);
            let bytes: usize = panel.packed_bytes::<bf16>().iter().sum();
            assert!(
                kernel.needs.has_tensor_cores() && (PANEL_BYTES / 4..=PANEL_BYTES).contains(&bytes),
                "{panel:?}"
            );
        }
        assert_eq!(plan::<bf16>(H100, [64, 8192, 8192], (1, 8192), 1).1.packed, [0, 0]);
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
    fn a_small_gemm_takes_one_launch() {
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
