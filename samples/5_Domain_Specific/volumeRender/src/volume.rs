//! The volume: read from a file or made up, and blended as the texture unit does it.

use sdk::{Error, Gpu};
use std::{fs, ops::RangeInclusive, path::PathBuf};

const SIDE: RangeInclusive<usize> = 1..=2048;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Source {
    /// A file with a byte for each voxel, x changing fastest [default: a made-up molecule]
    #[arg(long, value_name = "FILE")]
    volume: Option<PathBuf>,
    /// Each side of the volume that the flags below do not give [default: a file's cube root, or 64]
    #[arg(long, value_parser = sdk::count(SIDE))]
    size: Option<usize>,
    /// The voxels along x
    #[arg(long, value_parser = sdk::count(SIDE))]
    xsize: Option<usize>,
    /// The voxels along y
    #[arg(long, value_parser = sdk::count(SIDE))]
    ysize: Option<usize>,
    /// The voxels along z
    #[arg(long, value_parser = sdk::count(SIDE))]
    zsize: Option<usize>,
}

impl Source {
    /// The voxels and the sides.
    pub fn read(&self, gpu: &Gpu) -> sdk::Result<(Vec<u8>, [usize; 3])> {
        let unreadable = |why: String| {
            Error::new(format!(
                "--volume: cannot read {:?}: {why}",
                self.volume.clone().unwrap_or_default()
            ))
        };
        let about = self
            .volume
            .as_ref()
            .map(fs::metadata)
            .transpose()
            .map_err(|error| unreadable(error.to_string()))?;
        let bytes = about.map(|about| about.len());
        let default =
            self.size.unwrap_or(bytes.map_or(64, |bytes| {
                ((bytes as f64).cbrt().round() as usize).clamp(1, *SIDE.end())
            }));
        let sides @ [x, y, z] =
            [self.xsize, self.ysize, self.zsize].map(|side| side.unwrap_or(default));
        if let Some(bytes) = bytes.filter(|&bytes| bytes != (x * y * z) as u64) {
            return Err(unreadable(format!(
                "it has {bytes} bytes, and {x} x {y} x {z} voxels take {}",
                x * y * z
            )));
        }
        gpu.require_memory("--size", (x * y * z) as u128, (x * y * z) as u128)?;
        let voxels = self.volume.as_ref().map_or_else(|| Ok(molecule(sides)), fs::read);
        Ok((voxels.map_err(|error| unreadable(error.to_string()))?, sides))
    }
}

/// Twelve atoms at the corners of an icosahedron, in a thin shell, around a larger one.
fn molecule([width, height, depth]: [usize; 3]) -> Vec<u8> {
    let (short, long) = (0.37, 0.6);
    let density = |at: usize| {
        let place =
            [(at % width, width), (at / width % height, height), (at / width / height, depth)];
        // The shape is symmetric, so one eighth of it is enough to describe.
        let [x, y, z] = place.map(|(at, side)| ((2 * at + 1) as f32 / side as f32 - 1.0).abs());
        let ball = |[a, b, c]: [f32; 3], size: f32| {
            (-((x - a).powi(2) + (y - b).powi(2) + (z - c).powi(2)) / (size * size)).exp()
        };
        let atoms: f32 = [[0.0, short, long], [short, long, 0.0], [long, 0.0, short]]
            .map(|it| ball(it, 0.16))
            .iter()
            .sum();
        let shell = (-((x.hypot(y).hypot(z) - 0.7) / 0.09).powi(2)).exp();
        (255.0 * (0.75 * atoms + 0.32 * shell + 1.1 * ball([0.0; 3], 0.3))) as u8
    };
    (0..width * height * depth).map(density).collect()
}

/// A linear blend of the texels around a `place`, whose coordinates run from 0 to 1.
pub fn blend<const AXES: usize>(
    sides: [usize; AXES],
    place: [f32; AXES],
    texel: impl Fn(usize) -> f32,
) -> f32 {
    let corner = |corner: usize| {
        let (mut at, mut weight) = (0, 1.0);
        for axis in (0..AXES).rev() {
            let exact = place[axis] * sides[axis] as f32 - 0.5;
            let index = exact.floor() + (corner >> axis & 1) as f32;
            weight *= 1.0 - (exact - index).abs();
            at = at * sides[axis] + (index as usize).min(sides[axis] - 1);
        }
        weight * texel(at)
    };
    (0..1 << AXES).map(corner).sum()
}
