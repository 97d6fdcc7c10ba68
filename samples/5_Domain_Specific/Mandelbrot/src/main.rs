//! Draws the Mandelbrot set, or a Julia set.

use mandelbrot_kernels::{View, colour, draw};
use picture::{Output, Picture};
use sdk::{Error, Sample, check, kernel, launch};
use std::process::ExitCode;
use support::Real;

const PTX: &str = sdk::ptx!(mandelbrot_kernels);
const THREADS: u32 = 128;
const COORDINATE: std::ops::RangeInclusive<f64> = -1e3..=1e3;

/// Draws the Mandelbrot set, or a Julia set.
#[derive(clap::Parser)]
struct Args {
    /// The set to draw. The SDK's 0 and 1 work too
    #[arg(long, value_enum, default_value = "mandelbrot")]
    mode: Mode,
    /// The real part of the picture's centre [default: -0.5, or for a Julia set 0]
    #[arg(long = "xOff", value_parser = sdk::real(COORDINATE))]
    x: Option<f64>,
    /// The imaginary part of the picture's centre
    #[arg(long = "yOff", default_value_t = 0.0, value_parser = sdk::real(COORDINATE))]
    y: f64,
    /// The width of the view: smaller zooms in
    #[arg(long, default_value_t = 3.2, value_parser = sdk::real(1e-30..=1e3))]
    scale: f64,
    /// The real part of a Julia set's constant
    #[arg(long, default_value_t = -0.8, value_parser = sdk::real(COORDINATE))]
    cx: f64,
    /// The imaginary part of a Julia set's constant
    #[arg(long, default_value_t = 0.156, value_parser = sdk::real(COORDINATE))]
    cy: f64,
    /// The picture's width [default: 800]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 24))]
    width: Option<u32>,
    /// The picture's height [default: 600]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 24))]
    height: Option<u32>,
    /// After this many iterations a point counts as inside
    #[arg(long, default_value_t = 512, value_parser = sdk::count(1..=1_000_000u32))]
    iterations: u32,
    /// Use f64, as it does by itself where f32 cannot tell the pixels apart
    #[arg(long)]
    fp64: bool,
    /// The SDK needs this to run without a window
    #[arg(long, hide = true)]
    benchmark: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    #[value(alias = "0")]
    Mandelbrot,
    #[value(alias = "1")]
    Julia,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| {
        let (width, height) = sample.default_size((800, 600), (97, 61));
        let size = [args.width.unwrap_or(width), args.height.unwrap_or(height)];
        let is_julia = args.mode == Mode::Julia;
        let (centre, step) = (
            [args.x.unwrap_or(if is_julia { 0.0 } else { -0.5 }), args.y],
            args.scale / f64::from(size[0]),
        );
        let view = View {
            centre,
            step,
            constant: [args.cx, args.cy],
            size,
            iterations: args.iterations,
            is_julia,
        };

        // Neighbouring pixels should be a few roundings apart.
        let least_step =
            |epsilon: f64| 4.0 * epsilon * centre[0].abs().max(centre[1].abs()).max(1.0);
        if step < least_step(f64::EPSILON) {
            let least = least_step(f64::EPSILON) * f64::from(size[0]);
            return Err(Error::new(format!(
                "--scale: below {least:.1e}, even f64 cannot tell the pixels apart"
            )));
        }
        if args.fp64 || step < least_step(f32::EPSILON.into()) {
            return mandelbrot(view, &args.output, sample);
        }
        let [centre, constant] = [centre, view.constant].map(|point| point.map(|part| part as f32));
        mandelbrot(
            View {
                centre,
                step: step as f32,
                constant,
                size,
                iterations: args.iterations,
                is_julia,
            },
            &args.output,
            sample,
        )
    })
}

fn mandelbrot<T: Real>(view: View<T>, output: &Output, sample: &mut Sample) -> sdk::Result {
    let [width, height] = view.size.map(|side| side as usize);
    picture::require_size("--width and --height", width, height)?;
    output.require_usable()?;
    let (gpu, pixels, precision) =
        (sample.open_device()?, width * height, std::any::type_name::<T>());
    gpu.require_memory("--width and --height", 12 * pixels as u128, 16 * pixels as u128)?;
    println!("{gpu}\n\nDrawing {width} x {height} pixels in {precision}");
    sample.detail("precision", precision);
    let mut planes = check::poisoned(3 * pixels)?;

    let module = gpu.load(PTX)?;
    let (draw, stream, blocks) =
        (kernel!(module, draw::<T>)?, gpu.stream(), (pixels as u32).div_ceil(THREADS));
    // SAFETY: there is room for three planes.
    let time =
        gpu.time(|| unsafe { launch!(draw<<<blocks, THREADS, 0, stream>>>(view, &mut planes)) })?;
    println!(
        "{:.1} MegaPixels Per Second",
        1e3 * sample.billions("performance", pixels as f64, time, "Gpixels/s")
    );

    // The counts must be the same. The colours may differ by the last bits of a logarithm and a cosine.
    let picture = Picture::new(width, height, planes.as_host_vec()?);
    let expected =
        |plane: usize, x: isize, y: isize| colour(&view, x as u32, y as u32)[plane].into();
    println!(
        "Compared with the host: {}",
        picture.check(1e-3, 2 * view.iterations as usize, expected)?
    );
    output.write(&picture)
}
