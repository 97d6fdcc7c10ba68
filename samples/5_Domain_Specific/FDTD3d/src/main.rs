//! Applies a finite-difference stencil to a volume, step after step.

use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use fdtd3d_kernels::{BLOCK, LAYERS, MOST_RADIUS, step};
use sdk::{Kernel, Sample, check, kernel, launch};
use std::{ops::RangeInclusive, process::ExitCode};

const PTX: &str = sdk::ptx!(fdtd3d_kernels);
const SIDE: RangeInclusive<usize> = 1..=1_000_000;

/// Applies a three-dimensional stencil, as a finite-difference solver does.
#[derive(clap::Parser)]
struct Args {
    /// The cells along x [default: 376]
    #[arg(long, value_parser = sdk::count(SIDE))]
    dimx: Option<usize>,
    /// The cells along y [default: 376]
    #[arg(long, value_parser = sdk::count(SIDE))]
    dimy: Option<usize>,
    /// The cells along z [default: 376]
    #[arg(long, value_parser = sdk::count(SIDE))]
    dimz: Option<usize>,
    /// How far the stencil reaches along each axis
    #[arg(long, default_value_t = 4, value_parser = sdk::count(1..=MOST_RADIUS))]
    radius: usize,
    /// The number of steps
    #[arg(long, default_value_t = 5, value_parser = sdk::count(1..=1000usize))]
    timesteps: usize,
}

type Step = unsafe fn(&[f32], *mut f32, [u32; 3]);

/// The radius is a constant in the kernel, so that its queues can be registers.
fn step_for(module: &Module, radius: usize) -> sdk::Result<Kernel<'_, Step>> {
    macro_rules! among {
        ($($known:literal)*) => {
            match radius {
                $($known => kernel!(module, step::<$known> as Step),)*
                _ => kernel!(module, step::<MOST_RADIUS> as Step),
            }
        };
    }
    among!(1 2 3 4 5 6 7 8 9)
}

fn main() -> ExitCode {
    sdk::run(fdtd3d)
}

fn fdtd3d(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let (given, radius) = ([args.dimx, args.dimy, args.dimz], args.radius);
    let default = if given.contains(&None) {
        sample.default_size_on(&gpu, [376; 3], [96; 3], [37, 21, 70])
    } else {
        [0; 3]
    };
    let size @ [width, height, depth] = [0, 1, 2].map(|axis| given[axis].unwrap_or(default[axis]));
    let cells = width * height * depth;
    gpu.require_memory("--dimx, --dimy and --dimz", 8 * cells as u128, 8 * cells as u128)?;
    println!(
        "{gpu}\n\nFDTD on {width} x {height} x {depth} volume with symmetric filter radius {radius} for {} timesteps",
        args.timesteps
    );

    // The weights add up to 1, so the values stay of one size.
    let mut weights = [0.0; MOST_RADIUS + 1];
    weights[1..=radius].copy_from_slice(&sample.random(radius, 0.0..1.0 / (6 * radius) as f32));
    weights[0] = 1.0 - 6.0 * weights.iter().sum::<f32>();
    let mut before = sample.random(cells, 1.0f32..2.0);
    let (mut input, mut output) =
        (DeviceBuffer::from_slice(&before)?, check::poisoned::<f32>(cells)?);

    let (module, stream) = (gpu.load(PTX)?, gpu.stream());
    module.get_global(c"WEIGHTS")?.copy_from(&weights)?;
    let step = step_for(&module, radius)?;
    let blocks = (
        width.div_ceil(BLOCK.0) as u32,
        height.div_ceil(BLOCK.1) as u32,
        depth.div_ceil(LAYERS) as u32,
    );
    let (threads, sides) = ((BLOCK.0 as u32, BLOCK.1 as u32), size.map(|side| side as u32));
    for number in 0..args.timesteps {
        check::poison(&mut output)?;
        // SAFETY: both buffers have that size, and the grid covers it.
        let mut work =
            || unsafe { launch!(step<<<blocks, threads, 0, stream>>>(&input, &mut output, sides)) };
        if number == 0 {
            let rate = sample.billions("performance", cells as f64, gpu.time(work)?, "Gcells/s");
            println!("Throughput = {:.1} MPoints/s", 1e3 * rate);
        } else {
            work()?;
        }

        // A real solver would stay on the device. This one has each step checked against the one before.
        let after = output.as_host_vec()?;
        let places = check::places(size, 100 * radius * args.timesteps);
        let values = places
            .map(|at| (at, after[at].into(), stencil(&before, size, &weights[..=radius], at)));
        check::close_at(&format!("step {number}"), values, 32.0 * f64::from(f32::EPSILON))?;
        (before, input, output) = (after, output, input);
    }
    Ok(())
}

/// The host's value for one cell.
fn stencil(cells: &[f32], size: [usize; 3], weights: &[f32], at: usize) -> f64 {
    let mut sum = f64::from(weights[0]) * f64::from(cells[at]);
    for (side, stride) in size.into_iter().zip([1, size[0], size[0] * size[1]]) {
        let place = at / stride % side;
        for (distance, &weight) in weights.iter().enumerate().skip(1) {
            let behind = if distance <= place { cells[at - distance * stride] } else { 0.0 };
            let ahead = if place + distance < side { cells[at + distance * stride] } else { 0.0 };
            sum += f64::from(weight) * (f64::from(behind) + f64::from(ahead));
        }
    }
    sum
}
