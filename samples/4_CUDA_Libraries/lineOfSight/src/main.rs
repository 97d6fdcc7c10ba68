//! Finds the viewshed of a point on a height map.

mod map;

use line_of_sight_kernels::{self as kernels, Fan};
use picture::{BLOCK, Input, Output, Picture, TestCard, grid};
use primitives::{Primitives, Queue, op};
use sdk::{Error, Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Shows what can be seen from a point of a landscape. A picture's brightness is its height.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    input: Input,
    /// The observer's column [default: the middle]
    #[arg(long, value_parser = sdk::count(0..=picture::MAX_PIXELS))]
    x: Option<usize>,
    /// The observer's row [default: the middle]
    #[arg(long, value_parser = sdk::count(0..=picture::MAX_PIXELS))]
    y: Option<usize>,
    /// How far the eye is above the ground, where white is 1
    #[arg(long, default_value_t = 0.25, value_parser = sdk::real(0.0..=100.0))]
    eye: f64,
    /// How many columns or rows away the observer can see
    #[arg(long, default_value_t = 2048, value_parser = sdk::count(1..=16384usize))]
    range: usize,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(line_of_sight)
}

fn line_of_sight(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let given = args.input.read(
        &gpu,
        sample,
        TestCard::Grey(1024, 1024).emulated(512, 512),
        8,
        &args.output,
    )?;
    let (width, height) = (given.width, given.height);
    let ground =
        if args.input.path().is_some() { given.grey() } else { map::hills(width, height, sample) };
    let (x, y) = (args.x.unwrap_or(width / 2), args.y.unwrap_or(height / 2));
    if x >= width || y >= height {
        return Err(Error::new(format!(
            "--x and --y: the map is {width} x {height}, and they count from 0"
        )));
    }
    let reach = x.max(width - 1 - x).max(y).max(height - 1 - y).clamp(1, args.range);
    let eye = ground.values[y * width + x] + args.eye as f32;
    let fan = Fan { place: [x as isize, y as isize], eye, reach: reach as isize, width };
    let (rays, pixels) = (fan.rays(), ground.pixels());
    gpu.require_memory(
        "--range, --width and --height",
        8 * (rays * (reach + 1) + pixels) as u128,
        0,
    )?;
    println!("{gpu}\n\nMap: {width} x {height}; {rays} rays of {reach} steps from ({x}, {y})");

    let (module, primitives) = (module!(gpu, line_of_sight_kernels)?, Primitives::load(&gpu)?);
    let (trace, compare, mut queue) = (
        kernel!(module, kernels::trace)?,
        kernel!(module, kernels::compare)?,
        Queue::new(&primitives)?,
    );
    let (heights, starts) = (
        gpu.upload(&ground.values)?,
        gpu.upload(&Vec::from_iter((0..=rays).map(|ray| (ray * reach) as u64)))?,
    );
    let (mut slopes, mut horizons, mut clearances) =
        (gpu.zeros(rays * reach)?, gpu.zeros(rays * reach)?, check::poisoned(pixels)?);
    let time = gpu.time(|| {
        launch!(trace<<<grid(reach, rays), BLOCK>>>(&heights, fan, (&mut slopes, reach)))?;
        queue.segmented_exclusive_scan(&slopes, &starts, op::Max, &mut horizons)?;
        launch!(compare<<<grid(width, height), BLOCK>>>(&heights, fan, &horizons, (&mut clearances, width)))
    })?;
    println!("Average time: {:.4} ms", sample.milliseconds("time", time));

    let clearances = ground.with_values(clearances.as_host_vec()?);
    let expected =
        |_, column, row| clearance(&ground, fan, [column - fan.place[0], row - fan.place[1]]);
    println!(
        "Compared with the host: {}",
        clearances.check(1e-6 * (1.0 + args.eye), 16 * reach, expected)?
    );
    let visible = clearances.values.iter().filter(|&&it| it >= 0.0).count() as f64 / pixels as f64;
    println!("{:.1}% of the map is visible", 100.0 * visible);
    sample.metric("visible", visible, "1");
    if args.output.is_wanted() {
        args.output.write(&map::draw(&ground, &clearances, [x, y]))?;
    }
    Ok(())
}

/// Walks out to the point that is at this `offset` from the observer.
fn clearance(ground: &Picture, fan: Fan, offset: [isize; 2]) -> f64 {
    let (steps, reach) = (offset[0].abs().max(offset[1].abs()), fan.reach);
    if steps == 0 || steps > reach {
        return if steps == 0 { 1.0 } else { -1.0 };
    }
    let along = |vector: [isize; 2], part: isize, whole: isize| {
        vector.map(|it| ((it * part) as f64 / whole as f64 + 0.5).floor() as isize)
    };
    let slope = |[x, y]: [isize; 2]| {
        (ground.clamped(0, fan.place[0] + x, fan.place[1] + y) - f64::from(fan.eye))
            / (x as f64).hypot(y as f64)
    };
    let end = along(offset, reach, steps);
    let horizon =
        (1..steps).map(|step| slope(along(end, step, reach))).fold(f64::NEG_INFINITY, f64::max);
    (slope(offset) - horizon).clamp(-1.0, 1.0)
}
