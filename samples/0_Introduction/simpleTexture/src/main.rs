//! Rotates a picture, and leaves the interpolation and the edges to the texture unit.

use picture::{Files, Picture, Reference, TestCard};
use sdk::{
    Sample, check, kernel, launch, module,
    texture::{AddressMode, Filter, Texture},
};
use std::process::ExitCode;
use support::texture::Sampler;

const SIDE: u32 = 16;

/// Rotates a picture.
#[derive(clap::Parser)]
struct Args {
    /// The angle, anticlockwise, in radians
    #[arg(long, default_value_t = 0.5, value_parser = sdk::real(-1e3..=1e3))]
    angle: f64,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    reference: Reference,
    #[command(flatten)]
    regression: sdk::Regression,
}

fn main() -> ExitCode {
    sdk::run(simple_texture)
}

fn simple_texture(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let reference = args.reference.read(&gpu, &args.files.output)?;
    let picture = args.files.read(&gpu, sample, TestCard::Colour(512, 512), 2)?;
    println!("{gpu}\n\nPicture: {picture}");
    let (size, (sin, cos)) = ([picture.width, picture.height], args.angle.sin_cos());
    let texture = |plane| Texture::new(&gpu, plane, &size, Filter::Linear, AddressMode::Wrap);
    let textures =
        picture.values.chunks(picture.pixels()).map(texture).collect::<sdk::Result<Vec<_>>>()?;
    let output = check::poisoned::<f32>(picture.values.len())?;

    let module = module!(gpu, simple_texture_kernels)?;
    let (rotate, stream) = (kernel!(module, simple_texture_kernels::rotate)?, gpu.stream());
    let [width, height] = size.map(|side| side as u32);
    let blocks = (width.div_ceil(SIDE), height.div_ceil(SIDE));
    let time = gpu.time(|| {
        (0..).zip(&textures).try_for_each(|(plane, texture)| {
            let (sampler, mut plane) =
                (texture.handle::<Sampler>(), output.index(plane * picture.pixels()..));
            // SAFETY: the texture has two dimensions, and the launch covers the plane.
            unsafe {
                launch!(rotate<<<blocks, (SIDE, SIDE), 0, stream>>>(
                    sampler, sin as f32, cos as f32, &mut plane, width, height
                ))
            }
        })
    })?;
    println!("Processing time: {:.6} (ms)", sample.milliseconds("time", time));
    println!(
        "{:.2} Mpixels/sec",
        1e3 * sample.billions("performance", picture.pixels() as f64, time, "Gpixels/s")
    );

    // The host does by hand what the texture unit does.
    let (w, h) = (f64::from(width), f64::from(height));
    let expected = |plane, x: isize, y: isize| {
        let (right, down) = (x as f64 + 0.5 - w / 2.0, y as f64 + 0.5 - h / 2.0);
        let (u, v) =
            (right * cos - down * sin + w / 2.0 - 0.5, right * sin + down * cos + h / 2.0 - 0.5);
        let corner = |(x, y): (f64, f64)| {
            let weight = (1.0 - (u - x).abs()) * (1.0 - (v - y).abs());
            weight * picture.clamped(plane, x.rem_euclid(w) as isize, y.rem_euclid(h) as isize)
        };
        [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)]
            .map(|(i, j)| corner((u.floor() + i, v.floor() + j)))
            .iter()
            .sum()
    };
    let rotated = picture.with_values(output.as_host_vec()?);
    println!("Compared with the host: {}", rotated.check(tolerance(&picture), 64, expected)?);
    reference.compare(&rotated)?;
    args.regression.save(&rotated.values)?;
    args.files.output.write(&rotated)
}

/// The texture unit has 8 bits for each weight, and the coordinate is an `f32`, so it may differ from
/// the host by that much of the step between neighbours, which is at most 1.
fn tolerance(picture: &Picture) -> f64 {
    let (low, high) =
        picture.values.iter().fold((1f32, 0f32), |(low, high), &it| (low.min(it), high.max(it)));
    let sides = (picture.width + picture.height) as f64;
    let misplacement = 2.0 / 256.0 + 4.0 * sides * f64::from(f32::EPSILON);
    (misplacement * f64::from(high - low) + 1e-4 * f64::from(high)).min(misplacement)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tolerance_follows_the_contrast_up_to_that_of_the_weights() {
        let of = |values: [f32; 2]| tolerance(&Picture::new(2, 1, values.into()));
        assert_eq!(of([0.0, 1.0]), 2.0 / 256.0 + 12.0 * f64::from(f32::EPSILON));
        assert!(of([0.5, 0.5]) < 1e-4);
    }
}
