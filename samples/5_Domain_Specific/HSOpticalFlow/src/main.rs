//! Finds how each pixel moves from one frame to the next.

mod files;
mod scene;
mod solver;
mod verify;

use picture::{Cost, Output, Picture};
use scene::Scene;
use sdk::{Error, Sample, module};
use solver::{Settings, Solver};
use std::{path::PathBuf, process::ExitCode};

/// The most that the flow of the generated frames may be off on average, in pixels.
const MAX_ERROR: f64 = 0.1;

/// Computes the optical flow between two frames.
#[derive(clap::Parser)]
struct Args {
    /// The earlier frame [default: a pattern whose motion is known]
    #[arg(long, value_name = "FILE", requires = "second", conflicts_with_all = ["width", "height"])]
    first: Option<PathBuf>,
    /// The later frame
    #[arg(long, value_name = "FILE", requires = "first")]
    second: Option<PathBuf>,
    /// The width of the pattern, at least 48 [default: 640]
    #[arg(long, value_parser = sdk::count(48..=1u32 << 16))]
    width: Option<u32>,
    /// Its height, likewise [default: 480]
    #[arg(long, value_parser = sdk::count(48..=1u32 << 16))]
    height: Option<u32>,
    #[command(flatten)]
    settings: Settings,
    /// Write the flow to this Middlebury .flo file, or as colours to a .png, .jpg, .bmp, .pgm or .ppm file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> ExitCode {
    sdk::run(optical_flow)
}

fn optical_flow(args: Args, sample: &mut Sample) -> sdk::Result {
    let (output, flo) = Output::or_other(args.output.as_deref(), &["flo"])?;
    let gpu = sample.open_device()?;
    let (frames, scene) = match args.first.as_deref().zip(args.second.as_deref()) {
        Some((first, second)) => {
            let files = [("--first", first), ("--second", second)];
            flo.iter().try_for_each(|flo| {
                files.iter().try_for_each(|(flag, path)| flo.require_distinct(flag, path))
            })?;
            (Picture::read_pair(&gpu, files, 16, &output)?.map(|it| it.grey()), None)
        }
        None => {
            let default = || sample.default_size_on(&gpu, [640, 480], [96, 72], [64, 48]);
            let size = output.fit_with(&gpu, [args.width, args.height], default, |pixels| {
                (64 * pixels, 64 * pixels)
            })?;
            let scene = Scene::new(size, sample);
            (scene.frames(), Some(scene))
        }
    };
    let size @ [width, height] = [frames[0].width, frames[0].height];
    println!("{gpu}\n\nFrames: {width} x {height}");

    let module = module!(gpu, hs_optical_flow_kernels)?;
    let solver = Solver { gpu: &gpu, module: &module, settings: args.settings };
    let on_device = [gpu.upload(&frames[0].values)?, gpu.upload(&frames[1].values)?];
    let mut flow = gpu.zeros(0)?;
    let time =
        gpu.time(|| solver.solve(&on_device, size, args.settings.levels).map(|it| flow = it))?;
    frames[0].report_rate("HSOpticalFlow", time, sample);
    // Nearly all the work is the iterations, and the smaller levels add a third.
    let updates =
        (args.settings.warps * args.settings.iterations) as usize * width * height * 4 / 3;
    Cost { bytes: 28 * updates, flops: 22.0 * updates as f64 }.report(&gpu, time, sample)?;

    verify::each_kernel(&solver, &frames, &on_device, &flow)?;
    let flow = flow.download()?;
    if let Some(scene) = scene {
        let error = scene.mean_error(&flow);
        println!("The flow is off from the true motion by {error:.3} pixels on average");
        sample.metric("mean_error", error, "pixels");
        // Other settings may well do worse, and that is theirs to show.
        if args.settings == Settings::USUAL && error > MAX_ERROR {
            return Err(Error::new(format!(
                "the mean error is {error}, expected at most {MAX_ERROR}"
            )));
        }
    }
    match flo {
        Some(flo) => flo.write(|file| files::write_flo(file, size, &flow)),
        None if output.is_wanted() => output.write(&files::in_colours(size, &flow)),
        None => Ok(()),
    }
}
