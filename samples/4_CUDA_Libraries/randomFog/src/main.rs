//! Scatters points in a shape, and measures how evenly they lie.

use display::{Canvas, Orbit, Vec3, WindowFlag};
use picture::{Output, Picture};
use random_fog_kernels::{self as kernels, Shape};
use sdk::{Error, Sample, check, kernel, launch, module};
use std::{f64::consts::TAU, process::ExitCode};
use support::random::{Philox, Sobol};

const THREADS: usize = 256;
const SIZE: [usize; 2] = [512, 512];
const ORBIT: Orbit = Orbit { azimuth: 0.4, elevation: 0.3, zoom: 1.15 };
const CELLS: usize = 64;
/// Truly random points exceed this χ² less than once in 10^8 runs.
const MAX_CHI_SQUARE: f64 = 150.0;

/// Draws a fog of random points.
#[derive(clap::Parser)]
struct Args {
    /// The number of points [default: 100000]
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    n: Option<usize>,
    /// Where they come from
    #[arg(long, value_enum, default_value = "pseudo")]
    generator: Generator,
    /// What they fill
    #[arg(long, value_enum, default_value = "sphere")]
    shape: Filled,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    window: WindowFlag,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Generator {
    /// Philox
    Pseudo,
    /// Sobol's sequence
    Quasi,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Filled {
    Sphere,
    Shell,
    Cube,
    Plane,
}

fn main() -> ExitCode {
    sdk::run(random_fog)
}

fn random_fog(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output.require_usable()?;
    let (gpu, window) = (sample.open_device()?, args.window.open(SIZE)?);
    let n = gpu.fit_arrays::<[f32; 3], _>("--n", args.n, sample.default_size(100_000, 2000), 1)?;
    let shape = [Shape::Ball, Shape::Shell, Shape::Cube, Shape::Plane][args.shape as usize];
    let (module, philox, is_quasi) = (
        module!(gpu, random_fog_kernels)?,
        Philox::new(sample.seed()),
        args.generator == Generator::Quasi,
    );
    let (scatter, mut points) = (kernel!(module, kernels::scatter)?, check::poisoned(n)?);
    let time = gpu.time(
        || launch!(scatter<<<n.div_ceil(THREADS), THREADS>>>(philox, is_quasi, shape, &mut points)),
    )?;
    println!("{gpu}\n\n{n} points in {:.4} ms", sample.milliseconds("time", time));

    let points = points.as_host_vec()?;
    let (mut counts, is_solid) = ([0.0; CELLS], matches!(shape, Shape::Ball | Shape::Cube));
    for (i, &point) in points.iter().enumerate() {
        let numbers = match is_quasi {
            true => Sobol::at(i as u64).point().map(|it| it as f64 / 2f64.powi(64)),
            false => {
                [0, 1].map(|word| f64::from(philox.draw([i as u32, 0, 0, 0])[word]) / 2f64.powi(32))
            }
        };
        let found @ [u, v, w] = unfolded(shape, point);
        let round_the_circle = (u - numbers[0]).round();
        check::close_at(
            "the numbers of point",
            [(i, u - round_the_circle, numbers[0]), (i, v, numbers[1]), (i, w, w.clamp(0.0, 1.0))],
            1e-5,
        )?;
        let (axes, side) = if is_solid { (3, 4) } else { (2, 8) };
        counts[found[..axes]
            .iter()
            .fold(0, |cell, at| cell * side + ((at * side as f64) as usize).min(side - 1))] += 1.0;
    }
    let share = n as f64 / CELLS as f64;
    let chi_square: f64 = counts.iter().map(|count| (count - share).powi(2) / share).sum();
    println!(
        "χ² over {CELLS} cells of equal size: {chi_square:.2}. Random points give about {}",
        CELLS - 1
    );
    sample.metric("chi_square", chi_square, "1");
    if share >= 10.0 && chi_square > MAX_CHI_SQUARE {
        return Err(Error::new(format!("χ² is {chi_square}, expected at most {MAX_CHI_SQUARE}")));
    }

    let orbit = match window {
        Some(window) => window.orbit(ORBIT, |orbit| Ok(draw(&points, orbit)))?,
        None => ORBIT,
    };
    if args.output.is_wanted() { args.output.write(&draw(&points, orbit)) } else { Ok(()) }
}

/// The three numbers from 0 to 1 that give a point. If a flat shape's point is off it, the last is out of range.
fn unfolded(shape: Shape, point: [f32; 3]) -> [f64; 3] {
    let [x, y, z] = point.map(f64::from);
    let radius = x.hypot(y).hypot(z);
    let (turn, height) = ((z.atan2(x) / TAU).rem_euclid(1.0), (y / radius + 1.0) / 2.0);
    match shape {
        Shape::Ball => [turn, height, radius.powi(3)],
        Shape::Shell => [turn, height, -(radius - 1.0).abs()],
        Shape::Cube => [x, y, z].map(|it| (it + 1.0) / 2.0),
        Shape::Plane => [(x + 1.0) / 2.0, (y + 1.0) / 2.0, -z.abs()],
    }
}

fn draw(points: &[[f32; 3]], orbit: Orbit) -> Picture {
    let (mut canvas, opacity) =
        (Canvas::new(SIZE, orbit, Vec3::ZERO), (6e4 / points.len() as f32).min(1.0));
    points
        .iter()
        .for_each(|&point| canvas.puff(point.into(), 0.007, Vec3::new(0.7, 0.9, 1.0), opacity));
    canvas.picture()
}
