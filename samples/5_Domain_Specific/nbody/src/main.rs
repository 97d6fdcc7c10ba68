//! Simulates two galaxies that collide, checks the physics, and can film it.

mod galaxies;
mod system;
mod verify;

use nbody_kernels::{Number, Step};
use picture::Animation;
use sdk::{Error, Progress, Sample};
use std::{path::PathBuf, process::ExitCode};
use system::System;

const PTX: &str = sdk::ptx!(nbody_kernels);
const TIME_STEP: f32 = 0.005;
/// A film has this many, and by default enough steps to see the galaxies meet.
const FRAMES: u32 = 100;
const FILM_STEPS: u32 = 2400;
/// The most that the energy may change, as a share of the kinetic and the potential energy at the start.
const MOST_DRIFT: f64 = 0.01;

/// Simulates gravity among all pairs of bodies.
#[derive(clap::Parser)]
struct Args {
    /// The number of bodies [default: 1024 for each multiprocessor; with --compare, 4096]
    #[arg(long, value_parser = sdk::count(1..=1usize << 26))]
    numbodies: Option<usize>,
    /// The number of steps [default: 10; with --output, 2400]
    #[arg(long = "i", value_name = "STEPS", value_parser = sdk::count(1..=1_000_000_000u32))]
    steps: Option<u32>,
    /// Use f64
    #[arg(long)]
    fp64: bool,
    /// Threads in a block: a power of two from 32 up [default: the largest that keeps the GPU busy]
    #[arg(long = "blockSize", value_parser = sdk::block_size)]
    block_size: Option<u32>,
    /// Only time a step and check its forces
    #[arg(long, conflicts_with = "output")]
    benchmark: bool,
    /// Check every body against the host, however long that takes
    #[arg(long)]
    compare: bool,
    /// Film the collision as this .gif file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> ExitCode {
    sdk::run(
        |args: Args, sample| {
            if args.fp64 { nbody::<f64>(args, sample) } else { nbody::<f32>(args, sample) }
        },
    )
}

fn nbody<T: Number + galaxies::FromF64>(args: Args, sample: &mut Sample) -> sdk::Result {
    let mut film = args.output.map(Animation::new).transpose()?;
    let gpu = sample.open_device()?;
    let usual = if args.compare { 4096 } else { 1024 * gpu.info().multiprocessors as usize };
    let n = args.numbodies.unwrap_or_else(|| sample.default_size_on(&gpu, usual, 1024, 301));
    gpu.require_memory("--numbodies", (13 * size_of::<T>() * n) as u128, 256 * n as u128)?;
    let precision = if args.fp64 { "double" } else { "single" };
    println!("{gpu}\n\n{n} bodies in {precision} precision");
    let (bodies, velocities) = galaxies::colliding::<T>(n, &mut sample.rng());
    let module = gpu.load(PTX)?;
    let mut system = System::new(&gpu, &module, &bodies, &velocities, args.block_size)?;

    // A step of no length does all the work and changes nothing, so it can be repeated.
    let time = gpu.time(|| system.advance(Step { kick: 0.0, drift: 0.0 }))?;
    let interactions = sample.billions("interactions", (n * n) as f64, time, "G/s");
    // By custom an interaction counts as 20 operations, and as 30 in `f64`.
    let flops = if args.fp64 { 30.0 } else { 20.0 };
    let rate = sample.billions("performance", flops * (n * n) as f64, time, "GFlop/s");
    println!(
        "Time for a step: {:.3} ms\n= {interactions:.3} billion interactions per second",
        sample.milliseconds("time", time)
    );
    println!("= {rate:.3} {precision}-precision GFLOP/s at {flops} flops per interaction");
    let mut at_rest =
        System::new(&gpu, &module, &bodies, &vec![Default::default(); n], args.block_size)?;
    println!(
        "Compared with the host: {} bodies",
        verify::forces(&mut at_rest, &bodies, args.compare)?
    );
    if args.benchmark {
        return Ok(());
    }

    let steps = args.steps.unwrap_or(if film.is_some() { FILM_STEPS } else { 10 });
    let (kinetic, potential) = system.energy()?;
    let mut progress = Progress::new("Simulating", steps.into());
    for step in 0..steps {
        if let Some(film) = film.as_mut().filter(|_| step % steps.div_ceil(FRAMES) == 0) {
            film.push(&galaxies::draw(&system.bodies()?))?;
        }
        // The velocities run half a step ahead of the positions, which is what keeps the energy.
        system.advance(Step {
            kick: if step == 0 { TIME_STEP / 2.0 } else { TIME_STEP },
            drift: TIME_STEP,
        })?;
        gpu.stream().synchronize()?;
        progress.set((step + 1).into());
    }
    system.advance(Step { kick: TIME_STEP / 2.0, drift: 0.0 })?;
    drop(progress);

    let after = system.energy()?;
    let drift = ((after.0 + after.1) - (kinetic + potential)).abs() / (kinetic - potential);
    println!("Energy drift after {steps} steps: {drift:.2e}");
    sample.metric("energy_drift", drift, "1");
    if drift > MOST_DRIFT || drift.is_nan() {
        return Err(Error::new(format!("the energy has drifted by more than {MOST_DRIFT}")));
    }
    film.map_or(Ok(()), Animation::write)
}
