//! Cuts curves into line segments, with a child grid for each curve.
#![forbid(unsafe_code)]

use cdp_bezier_tessellation_kernels::{self as kernels, Curve};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: usize = 64;

/// Tessellates random quadratic Bézier curves in the unit square.
#[derive(clap::Parser)]
struct Args {
    /// The number of curves
    #[arg(long, default_value_t = 256, value_parser = sdk::count(1..=30_000usize))]
    n: usize,
    /// How far a segment may be from its curve
    #[arg(long, default_value_t = 1e-3, value_parser = sdk::real(1e-7..=10.0))]
    tolerance: f64,
}

fn main() -> ExitCode {
    sdk::run(cdp_bezier_tessellation)
}

fn cdp_bezier_tessellation(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    // No curve in the unit square bends by more than 3.
    let room = args.n * ((0.75 / args.tolerance).sqrt() as usize + 2);
    gpu.require_memory("--n and --tolerance", 8 * room as u128, 8 * room as u128)?;
    println!("{gpu}\n");
    let coordinates = sample.random(6 * args.n, 0.0..1.0f32);
    let curves: &[Curve] = coordinates.as_chunks().0.as_chunks().0;
    let (on_device, mut spans) = (gpu.upload(curves)?, gpu.zeros::<[u32; 2]>(args.n)?);
    let (mut vertices, mut used) = (gpu.upload(&vec![[f32::NAN; 2]; room])?, gpu.zeros::<u32>(1)?);

    let module = module!(gpu, cdp_bezier_tessellation_kernels)?;
    let (tessellate, blocks) = (kernel!(module, kernels::tessellate)?, args.n.div_ceil(THREADS));
    gpu.reserve_child_launches(args.n)?;
    launch!(tessellate<<<blocks, THREADS>>>(&on_device, args.tolerance as f32, &mut spans, &mut vertices, &mut used))?;
    let (spans, vertices) = (spans.download()?, vertices.download()?);

    // Rounded up, but for a hair: a count may be 0 to 1 over what is needed.
    let counts = spans.iter().zip(curves).enumerate();
    let counts = counts.map(|(i, (&[count, _], curve))| {
        (i, f64::from(count), segments_needed(curve, args.tolerance) + 1.5)
    });
    check::close_at("the number of vertices", counts, 0.501)?;
    for (i, (&[count, first], curve)) in spans.iter().zip(curves).enumerate() {
        let own = vertices.get(first as usize..first as usize + count as usize).unwrap_or_default();
        let expected =
            (0..count).flat_map(|step| de_casteljau(curve, f64::from(step) / f64::from(count - 1)));
        let tolerance = 4.0 * f64::from(f32::EPSILON);
        check::close(
            &format!("curve {i}"),
            own.as_flattened(),
            &Vec::from_iter(expected),
            tolerance,
        )?;
    }
    let (least, most) = spans
        .iter()
        .fold((u32::MAX, 0), |(least, most), &[count, _]| (count.min(least), count.max(most)));
    println!(
        "{} curves have {} vertices, from {least} to {most} each",
        args.n,
        used.download()?[0]
    );
    Ok(())
}

/// From how far the middle of the whole curve is from that of its chord.
fn segments_needed(curve: &Curve, tolerance: f64) -> f64 {
    let middle = de_casteljau(curve, 0.5);
    let [x, y] = [0, 1]
        .map(|axis| middle[axis] - (f64::from(curve[0][axis]) + f64::from(curve[2][axis])) / 2.0);
    (x.hypot(y) / tolerance).sqrt()
}

fn de_casteljau(curve: &Curve, t: f64) -> [f64; 2] {
    let blend = |from: f64, to: f64| from + t * (to - from);
    [0, 1].map(|axis| {
        let [start, control, end] = curve.map(|point| f64::from(point[axis]));
        blend(blend(start, control), blend(control, end))
    })
}
