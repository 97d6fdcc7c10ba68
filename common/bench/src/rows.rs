//! What is measured.

/// One piece of work, as a sample does it and as its peer does.
pub struct Row {
    /// Its name in the chart.
    pub name: String,
    /// The sample's command line.
    pub command: String,
    /// What one run does, in the rate's `unit` times a second.
    pub work: f64,
    pub unit: &'static str,
    /// What the peer calls, and its command line. With [`PEAK`] there is none.
    pub peer: (&'static str, String),
    /// The least ratio that the project aims for.
    pub target: Option<f64>,
}

/// In place of a peer, the device's `f32` operations a second, from its cores and its top clock.
pub const PEAK: &str = "the f32 peak";

const GIGA: f64 = 1e9;

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    let mut add = |name: &str, command: &str, (work, unit), (peer, line): (_, &str), target| {
        let (name, command) = (name.into(), command.into());
        rows.push(Row { name, command, work, unit, peer: (peer, line.into()), target });
    };

    for (sample, kind, sides, target) in [
        ("matrixMul", "f32", &[4096, 8192][..], 1.0),
        ("matrixMul", "f32", &[1000, 4097], 0.85),
        ("cudaTensorCoreGemm", "f16", &[4096, 8192], 1.0),
        ("bf16TensorCoreGemm", "bf16", &[4096, 8192], 1.0),
        ("dmmaTensorCoreGemm", "f64", &[4096], 0.85),
        ("tf32TensorCoreGemm", "tf32", &[4096, 8192], 0.95),
        ("cudaTensorCoreGemm --type=fp8", "fp8", &[4096, 8192], 0.95),
        ("immaTensorCoreGemm", "i8", &[4096, 8192], 0.95),
    ] {
        for &side in sides {
            let unit = if kind == "i8" { "GOp/s" } else { "GFlop/s" };
            let work = (2.0 * f64::from(side).powi(3) / GIGA, unit);
            let (name, peer) = (format!("{kind} product, {side}³"), format!("gemm {kind} {side}"));
            add(&name, &format!("{sample} --size={side}"), work, ("cuBLAS", &peer), Some(target));
        }
    }
    let small = (2.0 * 320.0 * 640.0 * 320.0 / GIGA, "GFlop/s");
    add("f32 product, the SDK's size", "matrixMul", small, ("the SDK's algorithm", "tiled"), None);
    let points = (1e11, "points/s");
    add("pi, 10¹¹ points", "MC_EstimatePi --sims=1e11", points, ("cuRAND", "pi 1e11"), Some(1.0));

    let bytes = |count: u32| (f64::from(count) / GIGA, "GB/s");
    for (name, command, work, peer, target) in [
        ("sum, 2²⁸", "reduction --n=268435456", bytes(1 << 30), "cub sum 268435456", 0.99),
        ("scan, 2²⁸", "scan --n=268435456", bytes(1 << 31), "cub scan 268435456", 0.95),
        (
            "histogram, 2³⁰",
            "histogram --bins=256 --sizemult=16",
            bytes(1 << 30),
            "cub histogram 1073741824",
            1.0,
        ),
        (
            "radix sort, 2²⁸",
            "radixSortThrust --keysonly --n=268435456",
            (f64::from(1 << 28) / GIGA, "Gkeys/s"),
            "cub sort 268435456",
            0.85,
        ),
    ] {
        add(name, command, work, ("CUB", peer), Some(target));
    }
    let (command, copy) = ("transpose --dimX=16384 --dimY=16384", "copy dtod pinned 1073741824");
    add("transpose, 16384²", command, bytes(1 << 31), ("a device copy", copy), Some(0.9));

    let pulls = (20.0 * f64::from(1 << 18).powi(2) / GIGA, "GFlop/s");
    add("nbody, 2¹⁸ bodies", "nbody --benchmark --numbodies=262144", pulls, (PEAK, ""), Some(0.65));
    for (name, command, moved, target) in [
        ("BlackScholes, 2²⁶", "BlackScholes --n=67108864", 20 << 26, 0.85),
        ("convolution, 8192²", "convolutionSeparable --width=8192 --height=8192", 8 << 26, 0.7),
    ] {
        add(
            name,
            command,
            bytes(moved),
            ("a device copy", &format!("copy dtod pinned {}", moved / 2)),
            Some(target),
        );
    }

    for (name, sample, element_bytes) in [
        ("softmax", "softmax", 4),
        ("layer norm", "layerNorm", 4),
        ("bf16 layer norm", "layerNorm --type=bf16", 2),
    ] {
        for columns in [1024, 16384] {
            let command = format!(
                "{sample} --rows={} --columns={columns}",
                (1 << 29) / element_bytes / columns
            );
            let copy = ("a device copy", "copy dtod pinned 536870912");
            add(&format!("{name}, rows of {columns}"), &command, bytes(1 << 30), copy, Some(0.9));
        }
    }
    for (step, peer, backend, target) in
        [("hopper", "cuDNN", "cudnn", 0.95), ("tensor", "FlashAttention-2", "flash", 0.9)]
    {
        for (heads, length) in [(64, 4096), (8, 16384)] {
            for (mask, flag, seen) in [("full", "", length), ("causal", " --causal", length / 2)] {
                add(
                    &format!("{mask} attention, {length}"),
                    &format!(
                        "flashAttention --kernel={step} --heads={heads} --length={length}{flag}"
                    ),
                    (4.0 * 128.0 * f64::from(heads * length) * f64::from(seen) / GIGA, "GFlop/s"),
                    (peer, &format!("attention {backend} {heads} {length} {mask}")),
                    Some(target),
                );
            }
        }
    }

    // On the device, each byte counts twice: the same memory both reads and writes it.
    for (flags, peer, times) in [
        ("--htod", "htod pinned", 1),
        ("--dtoh", "dtoh pinned", 1),
        ("--dtod", "dtod pinned", 2),
        ("--htod --memory=pageable", "htod pageable", 1),
        ("--dtoh --memory=pageable", "dtoh pageable", 1),
    ] {
        let (command, line) = (format!("bandwidthTest {flags}"), format!("copy {peer} 32000000"));
        add(
            &format!("copy, {peer}"),
            &command,
            bytes(times * 32_000_000),
            ("cudaMemcpyAsync", &line),
            None,
        );
    }
    rows
}
