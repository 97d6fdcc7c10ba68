//! Draws a volume by casting a ray through it for each pixel.

mod volume;

use picture::{Output, Picture};
use sdk::{
    Sample, check, kernel, launch,
    texture::{Filter, Outside, Texture},
};
use std::process::ExitCode;
use support::texture::Sampler;
use volume::{Source, blend};
use volume_render_kernels::{Camera, STEPS, render, trace};

const PTX: &str = sdk::ptx!(volume_render_kernels);
const SIDE: u32 = 16;

/// For densities from low to high: red, green, blue, and the opacity of a unit of length.
const PALETTE: [[f32; 4]; 8] = [
    [0.0, 0.0, 0.0, 0.0],
    [0.1, 0.2, 0.7, 0.0],
    [0.1, 0.4, 1.0, 1.5],
    [0.1, 0.8, 0.8, 2.0],
    [0.9, 0.3, 0.2, 5.0],
    [1.0, 0.6, 0.1, 12.0],
    [1.0, 0.9, 0.4, 20.0],
    [1.0, 1.0, 1.0, 30.0],
];

/// Draws a volume of densities as a glowing cloud.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    source: Source,
    /// The picture's width [default: 512]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 19))]
    width: Option<u32>,
    /// The picture's height [default: 512]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 19))]
    height: Option<u32>,
    /// How far round the volume the camera is, in radians
    #[arg(long, default_value_t = 0.5, value_parser = sdk::real(-1e3..=1e3))]
    angle: f64,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(volume_render)
}

fn volume_render(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output.require_usable()?;
    let gpu = sample.open_device()?;
    let side = if args.width.and(args.height).is_none() {
        sample.default_size_on(&gpu, 512, 160, 23)
    } else {
        0
    };
    let size = [args.width.unwrap_or(side), args.height.unwrap_or(side)];
    let [width, height] = size.map(|side| side as usize);
    picture::require_size("--width and --height", width, height)?;
    let (voxels, sides) = args.source.read(&gpu)?;
    gpu.require_memory(
        "--width and --height",
        12 * (width * height) as u128,
        16 * (width * height) as u128,
    )?;
    println!(
        "{gpu}\n\nDrawing {} x {} x {} voxels as {width} x {height} pixels",
        sides[0], sides[1], sides[2]
    );

    let ((sin, cos), (rise, run)) = ((args.angle as f32).sin_cos(), 0.35f32.sin_cos());
    let axes = [[cos, 0.0, -sin], [-rise * sin, run, -rise * cos], [run * sin, rise, run * cos]];
    let longest = sides.into_iter().max().unwrap_or(1);
    let camera = Camera { axes, extent: sides.map(|side| side as f32 / longest as f32), size };
    let volume = Texture::new(&gpu, &voxels, &sides, Filter::Linear, Outside::Clamp)?;
    let palette = Texture::new(&gpu, &PALETTE, &[PALETTE.len()], Filter::Linear, Outside::Clamp)?;
    let mut planes = check::poisoned(3 * width * height)?;

    let module = gpu.load(PTX)?;
    let (render, stream, blocks) =
        (kernel!(module, render)?, gpu.stream(), (size[0].div_ceil(SIDE), size[1].div_ceil(SIDE)));
    let (volume, palette) = (volume.handle::<Sampler>(), palette.handle::<Sampler>());
    // SAFETY: the textures have three dimensions and one, and the launch covers the planes.
    let time = gpu.time(|| unsafe {
        launch!(render<<<blocks, (SIDE, SIDE), 0, stream>>>(camera, volume, palette, &mut planes))
    })?;
    let rate = sample.billions("performance", (width * height) as f64, time, "Gpixels/s");
    println!(
        "volumeRender, Throughput = {:.4} MTexels/s, Time = {:.5} s",
        1e3 * rate,
        time.as_secs_f64()
    );

    // The host blends by hand. The texture unit's weights have 8 bits, and the palette magnifies that.
    let material = |place: [f32; 3]| {
        let density = blend(sides, place, |at| f32::from(voxels[at]) / 255.0);
        [0, 1, 2, 3].map(|channel| blend([PALETTE.len()], [density], |at| PALETTE[at][channel]))
    };
    let picture = Picture::new(width, height, planes.as_host_vec()?);
    let expected = |plane: usize, x: isize, y: isize| {
        trace(&camera, x as u32, y as u32, material)[plane].into()
    };
    println!("Compared with the host: {}", picture.check(0.02, 100 * STEPS, expected)?);
    args.output.write(&picture)
}
