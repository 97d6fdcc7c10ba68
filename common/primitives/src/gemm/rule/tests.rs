//! What the rule chooses, for each class of shape and card.

use super::*;
use crate::{
    bf16,
    catalogue::without_modules,
    gemm::{card::H100_BANDWIDTH, kernels::Candidate},
};
use algorithms::{
    Global,
    gemm::{Output, Schedule},
};

const H100: Card = Card {
    cache_bytes: 50 << 20,
    has_wgmma: true,
    multiprocessors: 132,
    cores: 128.0,
    f64_ratio: 2.0,
    bandwidth: H100_BANDWIDTH,
    shared_bytes: 227 << 10,
    has_mma: true,
};
const RTX_40: Card =
    Card { multiprocessors: 46, f64_ratio: 64.0, shared_bytes: 99 << 10, has_wgmma: false, ..H100 };
const T4: Card = Card {
    multiprocessors: 40,
    cores: 64.0,
    f64_ratio: 32.0,
    bandwidth: 5.0,
    shared_bytes: 64 << 10,
    cache_bytes: 4 << 20,
    has_mma: false,
    has_wgmma: false,
};

/// For a dense row-major A, and a B with these strides from column to column and from row to row.
fn plan<T: Kernels>(
    card: Card,
    [m, n, k]: [usize; 3],
    b_strides: (usize, usize),
    batches: usize,
) -> (Candidate<T>, Panel, Work) {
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
    let problem = Problem::<T> { a, b, c, k, schedule: Schedule::NONE };
    let plan = ranked(&card, &problem, batches)[0];
    let problem = if plan.swaps { problem.transposed() } else { problem };
    let kernel = card.kernels(&problem).swap_remove(plan.kernel);
    let panel = Panel::of(&kernel, &problem, batches, plan.panel_bytes);
    let work = Work::of(&kernel, &card, (panel.lines, panel.k, panel.batches), plan.sharing);
    (kernel, panel, work)
}

/// The kernel and its work, for a column-major B.
fn choice<T: Kernels>(card: Card, sides: [usize; 3]) -> (String, Work) {
    let (kernel, _, work) = plan::<T>(card, sides, (sides[2], 1), 1);
    (without_modules(kernel.name), work)
}

#[test]
fn packing_is_bounded_and_an_aligned_row_major_b_needs_none() {
    for (sides, batches) in
        [([8191; 3], 1), ([1 << 21, 512, 255], 1), ([1023; 3], 1 << 10), ([999, 999, 9_999_999], 1)]
    {
        let (kernel, panel, _) = plan::<bf16>(RTX_40, sides, (1, sides[1]), batches);
        let bytes: usize = panel.packed_bytes::<bf16>().iter().sum();
        assert!(
            kernel.units == Units::TensorCores && (PANEL_BYTES / 4..=PANEL_BYTES).contains(&bytes),
            "{panel:?}"
        );
    }
    for card in [RTX_40, H100] {
        assert_eq!(plan::<bf16>(card, [64, 8192, 8192], (1, 8192), 1).1.packed, [0, 0]);
    }
}

#[test]
fn on_hopper_the_scratch_memory_is_a_tenth_of_the_matrices() {
    fn holds<T: Kernels>(sides @ [m, n, k]: [usize; 3]) {
        let (_, panel, work) = plan::<T>(H100, sides, (k, 1), 1);
        let scratch = panel.packed_bytes::<T>().iter().sum::<usize>()
            + panel.partial_bytes::<T>(work.partials());
        let matrices = (m + n) * k * size_of::<T>() + m * n * size_of::<T::Sum>();
        assert!(10 * (matrices + scratch) <= 11 * matrices.max(PAGE_BYTES), "{sides:?}: {scratch}");
    }
    const SIDES: [usize; 6] = [1, 24, 145, 592, 2243, 8191];
    for at in 0..216 {
        let sides = [at % 6, at / 6 % 6, at / 36].map(|it| SIDES[it]);
        holds::<f32>(sides);
        holds::<f64>(sides);
        holds::<bf16>(sides);
    }
}

#[test]
fn each_class_of_shape_gets_its_kind_of_plan() {
    assert_eq!(choice::<f32>(H100, [8192; 3]).0, "OnCores<f32, Large, true>");
    assert_eq!(choice::<bf16>(H100, [8192; 3]).0, "OnHopper<bf16, Paired>");
    assert!(choice::<f32>(H100, [4097; 3]).0.ends_with("false>"));
    assert!(choice::<f64>(H100, [4097; 3]).0.contains("Gathered"));
    assert!(choice::<f32>(H100, [64, 64, 1 << 20]).1.splits >= 66);
    assert!(choice::<bf16>(H100, [64, 64, 1 << 20]).1.splits >= 66);
    assert!(choice::<bf16>(H100, [145, 209, 4033]).1.is_joined);
    // Clusters of eight would have to share multiprocessors.
    assert!(choice::<f64>(H100, [241, 385, 763]).1.splits <= 4);
    assert_eq!(choice::<bf16>(H100, [333_096, 16, 32]).0, "OnTensorCores<bf16, Tall>");
    assert!(choice::<bf16>(H100, [620_992, 80, 56]).0.starts_with("OnHopper"));
    // Its large tiles would make nine and a half waves.
    assert!(choice::<f32>(H100, [6360; 3]).1.stretch > 0);
    assert_eq!(choice::<f32>(H100, [4096, 4096, 32]).1.splits, 1);
}

#[test]
fn a_small_gemm_takes_one_launch() {
    for (card, side) in
        [H100, RTX_40, T4].into_iter().flat_map(|card| [1, 7, 33, 64, 100].map(|side| (card, side)))
    {
        assert_eq!(choice::<f32>(card, [side; 3]).1.partials(), 1, "{side}");
        let (_, panel, work) = plan::<bf16>(card, [side; 3], (side, 1), 1);
        assert_eq!((work.partials(), panel.packed), (1, [0, 0]), "{side}");
    }
}

#[test]
fn a_card_gets_only_what_it_can_run_well() {
    let a100 = Card {
        multiprocessors: 108,
        cores: 64.0,
        shared_bytes: 163 << 10,
        has_wgmma: false,
        ..H100
    };
    assert_eq!(choice::<f64>(H100, [4096; 3]).0, "OnHopper<f64, Square64>");
    assert!(choice::<f64>(a100, [4096; 3]).0.starts_with("OnTensorCores"));
    assert!(choice::<f64>(RTX_40, [4096; 3]).0.starts_with("OnCores<f64, Square"));
    assert_eq!(choice::<bf16>(RTX_40, [4096; 3]).0, "OnTensorCores<bf16, Square>");
    assert_eq!(choice::<bf16>(T4, [4096; 3]).0, "OnCores<bf16, Medium, false>");
}

#[test]
fn the_ping_pong_is_for_several_deep_tiles_to_a_block() {
    let is_ping_pong = |sides| choice::<i8>(H100, sides).0 == "OnHopper<i8, PingPong>";
    for sides in [[3072; 3], [4096; 3], [8192, 8192, 1024]] {
        assert!(is_ping_pong(sides), "{sides:?}");
    }
    for sides in [
        [1408, 1408, 4096],
        [1900, 1900, 8192],
        [128, 8192, 8192],
        [200_000, 32, 128],
        [4096, 4001, 4096],
    ] {
        assert!(!is_ping_pong(sides), "{sides:?}");
    }
}
