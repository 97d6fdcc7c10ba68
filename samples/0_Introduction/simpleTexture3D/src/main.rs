//! Draws a slice through a volume, and leaves the interpolation to the texture unit.

use picture::{Output, Picture, Reference};
use sdk::{
    Sample, kernel, launch, module,
    texture::{AddressMode, Filter, Texture},
};
use simple_texture_3d_kernels as kernels;
use std::process::ExitCode;
use support::texture::Sampler;

const SIDE: u32 = 16;
/// The texture unit has 8 bits for the weight along each axis, and neighbours differ by at most 1.
const TOLERANCE: f64 = 3.0 / 256.0;

/// Draws a slice through a volume of nested shells.
#[derive(clap::Parser)]
struct Args {
    /// Where the slice passes the volume's middle, from 0 to 1
    #[arg(long, default_value_t = 0.5, value_parser = sdk::real(0.0..=1.0))]
    depth: f64,
    /// How much deeper its bottom is than its top
    #[arg(long, default_value_t = 0.4, value_parser = sdk::real(-4.0..=4.0))]
    tilt: f64,
    /// The voxels along each side of the volume
    #[arg(long, default_value_t = 32, value_parser = sdk::count(1..=256usize))]
    side: usize,
    /// The picture's width [default: 512]
    #[arg(long, value_parser = sdk::count(1..=65_536u32))]
    width: Option<u32>,
    /// The picture's height [default: 512]
    #[arg(long, value_parser = sdk::count(1..=65_536u32))]
    height: Option<u32>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reference: Reference,
}

fn main() -> ExitCode {
    sdk::run(simple_texture_3d)
}

fn simple_texture_3d(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    args.output.require_usable()?;
    let (reference, side) = (args.reference.read(&gpu, &args.output)?, args.side);
    gpu.require_memory("--side", side.pow(3) as u128, side.pow(3) as u128)?;
    let default = || sample.default_size([512; 2], [97, 61]);
    let [width, height] =
        args.output.fit(&gpu, [args.width, args.height], default, side.pow(3) as u128)?;
    println!("{gpu}\n\nA volume of {side} x {side} x {side}, and a slice of {width} x {height}");
    let voxels = Vec::from_iter(
        (0..side.pow(3)).map(|at| shells([at % side, at / side % side, at / side / side], side)),
    );
    let volume = Texture::new(&gpu, &voxels, &[side; 3], Filter::Linear, AddressMode::Wrap)?;
    let mut pixels = gpu.upload(&vec![f32::NAN; width as usize * height as usize])?;

    let module = module!(gpu, simple_texture_3d_kernels)?;
    let (slice, grid) =
        (kernel!(module, kernels::slice)?, (width.div_ceil(SIDE), height.div_ceil(SIDE)));
    let (sampler, depth, tilt) = (volume.handle::<Sampler>(), args.depth as f32, args.tilt as f32);
    // SAFETY: the texture has three dimensions, and outlives the launches.
    let time = gpu.time(|| unsafe {
        launch!(slice<<<grid, (SIDE, SIDE)>>>(sampler, depth, tilt, (&mut pixels, width as usize)))
    })?;
    let picture = Picture::new(width as usize, height as usize, pixels.download()?);
    picture.report_rate("simpleTexture3D", time, sample);

    let expected = |_, x, y| {
        let (u, v) = ((x as f64 + 0.5) / f64::from(width), (y as f64 + 0.5) / f64::from(height));
        trilinear(&voxels, side, [u, v, args.depth + args.tilt * (v - 0.5)])
    };
    println!("Compared with the host: {}", picture.check(TOLERANCE, 64, expected)?);
    reference.compare(&picture)?;
    args.output.write(&picture)
}

/// Bright and dark shells around a point, which is off the centre so that no two axes are alike.
fn shells(voxel: [usize; 3], side: usize) -> u8 {
    let offsets = voxel
        .iter()
        .zip([0.4, 0.55, 0.45])
        .map(|(&at, middle)| (at as f64 + 0.5) / side as f64 - middle);
    let radius = offsets.map(|offset| offset * offset).sum::<f64>().sqrt();
    (127.5 + 127.5 * (36.0 * radius).cos()) as u8
}

/// What the texture unit does, by hand.
fn trilinear(voxels: &[u8], side: usize, place: [f64; 3]) -> f64 {
    let corner = |bits: usize| {
        let (mut index, mut weight) = (0, 1.0);
        for axis in (0..3).rev() {
            let position = place[axis] * side as f64 - 0.5;
            let voxel = position.floor() + (bits >> axis & 1) as f64;
            index = index * side + voxel.rem_euclid(side as f64) as usize;
            weight *= 1.0 - (position - voxel).abs();
        }
        weight * f64::from(voxels[index]) / 255.0
    };
    (0..8).map(corner).sum()
}
