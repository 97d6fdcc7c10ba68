//! Applies a finite-difference stencil to a volume, step after step.

mod verify;

use cust::prelude::{CopyDestination, DeviceBuffer, Module};
use fdtd3d_kernels::{BLOCK, LAYERS, MAX_RADIUS, step};
use sdk::{Kernel, Sample, check, kernel, launch};
use std::{ops::RangeInclusive, process::ExitCode};

const PTX: &str = sdk::ptx!(fdtd3d_kernels);
const SIDE: RangeInclusive<usize> = 1..=1_000_000;
const MAX_GRID_Y: usize = 65_535;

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
    #[arg(long, default_value_t = 4, value_parser = sdk::count(1..=MAX_RADIUS))]
    radius: usize,
    /// The number of steps
    #[arg(long, default_value_t = 5, value_parser = sdk::count(1..=1000usize))]
    timesteps: usize,
    /// Threads in a block, which become 4 to 16 rows of 32, and no fewer rows than the radius
    #[arg(long, default_value_t = BLOCK.0 * BLOCK.1, value_parser = sdk::count(1..=1024usize))]
    block_size: usize,
}

type Step = unsafe fn(&[f32], *mut f32, [u32; 3]);

/// The radius is a constant in the kernel, so that its queues can be registers.
fn step_for(module: &Module, radius: usize) -> sdk::Result<Kernel<'_, Step>> {
    macro_rules! among {
        ($($known:literal)*) => {
            match radius {
                $($known => kernel!(module, step::<$known> as Step),)*
                _ => kernel!(module, step::<MAX_RADIUS> as Step),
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
    let size @ [width, height, depth] = gpu.fit(
        "--dimx, --dimy and --dimz",
        [args.dimx, args.dimy, args.dimz],
        || sample.default_size_on(&gpu, [376; 3], [96; 3], [37, 21, 70]),
        |[x, y, z]| (8 * x * y * z, 8 * (x * y * z + x + y + z)),
    )?;
    let (cells, radius) = (width * height * depth, args.radius);
    println!(
        "{gpu}\n\nFDTD on {width} x {height} x {depth} volume with symmetric filter radius {radius} for {} timesteps",
        args.timesteps
    );

    // The weights add up to 1, so the values stay of one size.
    let mut weights = [0.0; MAX_RADIUS + 1];
    // None is so small that its neighbours could be wrong unseen.
    let most = 1.0 / (6 * radius) as f32;
    weights[1..=radius].copy_from_slice(&sample.random(radius, most / 4.0..most));
    weights[0] = 1.0 - 6.0 * weights.iter().sum::<f32>();
    let mut before = sample.random(cells, 1.0f32..2.0);
    let (mut input, mut output) =
        (DeviceBuffer::from_slice(&before)?, check::poisoned::<f32>(cells)?);

    let (module, stream) = (gpu.load(PTX)?, gpu.stream());
    module.get_global(c"WEIGHTS")?.copy_from(&weights)?;
    let step = step_for(&module, radius)?;
    // A block's first rows load its halo, so it has at least as many as the radius.
    let least_rows = radius.max(4).max(height.div_ceil(MAX_GRID_Y));
    let rows = (args.block_size / BLOCK.0).clamp(least_rows, BLOCK.1);
    println!("Block size: {}x{rows}", BLOCK.0);
    let blocks = (
        width.div_ceil(BLOCK.0) as u32,
        height.div_ceil(rows) as u32,
        depth.div_ceil(LAYERS) as u32,
    );
    let (threads, sides) = ((BLOCK.0 as u32, rows as u32), size.map(|side| side as u32));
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
        let name = format!("step {number}");
        verify::step(&name, [&before, &after], size, &weights[..=radius], args.timesteps)?;
        (before, input, output) = (after, output, input);
    }
    Ok(())
}
