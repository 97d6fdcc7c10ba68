//! Draws a volume by casting a ray through it for each pixel.

mod camera;
mod verify;

use cust::prelude::{CopyDestination, DeviceBuffer};
use display::{Orbit, WindowFlag};
use picture::{Output, Picture, Reference, volume::Source};
use sdk::{
    Flops, Sample, check, kernel, launch,
    texture::{AddressMode, Filter, Texture},
};
use std::process::ExitCode;
use support::texture::Sampler;
use volume_render_kernels::{Camera, STEPS, render};

const PTX: &str = sdk::ptx!(volume_render_kernels);
const SIDE: u32 = 16;
/// Along the longest side. A ray across the diagonal still gets more than one, so it skips no voxel.
const SAMPLES_PER_VOXEL: usize = 3;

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
    #[command(flatten)]
    reference: Reference,
    #[command(flatten)]
    window: WindowFlag,
}

fn main() -> ExitCode {
    sdk::run(volume_render)
}

fn volume_render(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output.require_usable()?;
    let gpu = sample.open_device()?;
    let reference = args.reference.read(&gpu, &args.output)?;
    let volume = args.source.read(&gpu, &args.output, usize::MAX, 1)?;
    let default = || [sample.default_size_on(&gpu, 512, 160, 23); 2];
    let size =
        args.output.fit(&gpu, [args.width, args.height], default, volume.voxels.len() as u128)?;
    let ([width, height], [x, y, z]) = (size.map(|side| side as usize), volume.sides);
    println!("{gpu}\n\nDrawing {x} x {y} x {z} voxels as {width} x {height} pixels");

    let (framing, window) = (camera::framing(&volume, size), args.window.open([width, height])?);
    let start = Orbit { azimuth: args.angle as f32, elevation: camera::ELEVATION, zoom: 1.0 };
    let samples = STEPS.max(SAMPLES_PER_VOXEL * x.max(y).max(z));
    let densities =
        Texture::new(&gpu, &volume.voxels, &volume.sides, Filter::Linear, AddressMode::Clamp)?;
    let palette =
        Texture::new(&gpu, &PALETTE, &[PALETTE.len()], Filter::Linear, AddressMode::Clamp)?;
    let mut planes = check::poisoned(3 * width * height)?;

    let module = gpu.load(PTX)?;
    module.get_global(c"SAMPLES")?.copy_from(&(samples as u32))?;
    let (render, stream) = (kernel!(module, render)?, gpu.stream());
    let (densities, palette) = (densities.handle::<Sampler>(), palette.handle::<Sampler>());
    let draw = |camera: Camera, planes: &mut DeviceBuffer<f32>| {
        // One launch, unless the card has a watchdog.
        gpu.launches(height, Flops::F32(80.0 * (samples * width) as f64)).try_for_each(|rows| {
            if rows.len() < height {
                module.get_global(c"SPAN")?.copy_from(&[rows.start as u32, rows.end as u32])?;
            }
            let blocks = (size[0].div_ceil(SIDE), (rows.len() as u32).div_ceil(SIDE));
            // SAFETY: the textures have three dimensions and one, and the launch covers the rows.
            unsafe { launch!(render<<<blocks, (SIDE, SIDE), 0, stream>>>(camera, densities, palette, &mut *planes)) }
        })
    };
    let orbit = match window {
        Some(window) => window.orbit(start, |orbit| {
            draw(framing(orbit), &mut planes).and_then(|()| gpu.synchronize())?;
            Ok(Picture::new(width, height, planes.as_host_vec()?))
        })?,
        None => start,
    };
    let camera = framing(orbit);
    let time = gpu.time(|| draw(camera, &mut planes))?;
    let rate = sample.billions("performance", (width * height) as f64, time, "Gpixels/s");
    println!(
        "volumeRender, Throughput = {:.4} MTexels/s, Time = {:.5} s",
        1e3 * rate,
        time.as_secs_f64()
    );

    let picture = Picture::new(width, height, planes.as_host_vec()?);
    println!("Compared with the host: {}", verify::picture(&picture, &volume, &camera, samples)?);
    reference.compare(&picture)?;
    args.output.write(&picture)
}
