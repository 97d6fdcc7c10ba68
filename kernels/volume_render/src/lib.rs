//! The kernel of `volumeRender`.
#![no_std]

use cuda_std::{GpuFloat, address_space, kernel, thread};
use cust_core::DeviceCopy;
use support::texture::Sampler;

/// The fewest samples that a ray takes.
pub const STEPS: usize = 192;

/// How many it does take. The host raises this for a finer volume, which would otherwise alias into moiré.
#[address_space(constant)]
static mut SAMPLES: u32 = STEPS as u32;

/// The first row that a launch draws, and the one past its last. The host narrows it to cut up long work
/// on a card with the display watchdog.
#[address_space(constant)]
static mut SPAN: [u32; 2] = [0, u32::MAX];

/// Where the picture is taken from. The volume is a box around the origin.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Camera {
    /// To the right, up, and towards the camera. The last is a unit vector, and longer others widen the view.
    pub axes: [[f32; 3]; 3],
    /// Half of each of the box's sides, of which the longest is 1.
    pub extent: [f32; 3],
    /// The picture's width and height.
    pub size: [u32; 2],
}

/// [`march`] with the fewest samples.
pub fn trace(camera: &Camera, x: u32, y: u32, material: impl Fn([f32; 3]) -> [f32; 4]) -> [f32; 3] {
    march(camera, x, y, STEPS as u32, material)
}

/// The colour of a pixel. `material` gives the colour and the opacity at a place in the volume, whose
/// coordinates run from 0 to 1.
pub fn march(
    camera: &Camera,
    x: u32,
    y: u32,
    samples: u32,
    material: impl Fn([f32; 3]) -> [f32; 4],
) -> [f32; 3] {
    let (Camera { axes: [right, up, back], extent, size }, each) = (camera, [0, 1, 2]);
    let [across, down] = [(x, size[0]), (y, size[1])]
        .map(|(at, side)| (at as f32 + 0.5 - side as f32 / 2.0) / size[0].min(size[1]) as f32);
    let eye = back.map(|part| 4.0 * part);
    let ray = each.map(|i| across * right[i] - down * up[i] - 1.6 * back[i]);

    // The ray is in the box while it is between the two faces of every axis.
    let faces = each.map(|i| [-extent[i], extent[i]].map(|face| (face - eye[i]) / ray[i]));
    let enters = faces.iter().fold(0.0f32, |time, [a, b]| time.max(a.min(*b)));
    let leaves = faces.iter().fold(f32::MAX, |time, [a, b]| time.min(a.max(*b)));
    let (mut colour, mut clearness, step) = ([0.0; 3], 1.0, (leaves - enters) / samples as f32);
    let thickness = step * GpuFloat::sqrt(ray.iter().map(|part| part * part).sum::<f32>());

    // From front to back, so that it can stop once nothing more shows through.
    for number in 0..if leaves > enters { samples } else { 0 } {
        let time = enters + (number as f32 + 0.5) * step;
        let [red, green, blue, opacity] =
            material(each.map(|i| 0.5 + 0.5 * (eye[i] + time * ray[i]) / extent[i]));
        let stopped = clearness * (opacity * thickness).min(1.0);
        colour =
            [colour[0] + stopped * red, colour[1] + stopped * green, colour[2] + stopped * blue];
        clearness -= stopped;
        if clearness < 0.002 {
            break;
        }
    }
    colour
}

/// Draws the volume as three planes: red, green and blue.
///
/// # Safety
/// `volume` is a three-dimensional texture and `palette` a one-dimensional one. The launch is
/// two-dimensional and covers the rows in `SPAN`. `planes` has room for the whole picture.
#[kernel]
pub unsafe fn render(camera: Camera, volume: Sampler, palette: Sampler, planes: *mut f32) {
    // SAFETY: the host sets these between launches.
    let (samples, [top, bottom]) = unsafe { (SAMPLES, SPAN) };
    let x = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    let y = top + thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y();
    let [width, height] = camera.size.map(|side| side as usize);
    if (x as usize) < width && (y as usize) < height && y < bottom {
        // SAFETY: as the caller promises. The first fetch interpolates eight voxels, and the second
        // two colours.
        let material =
            |[u, v, w]: [f32; 3]| unsafe { palette.sample_1d(volume.sample_3d(u, v, w)[0]) };
        for (plane, value) in march(&camera, x, y, samples, material).into_iter().enumerate() {
            // SAFETY: the pixel is this thread's alone.
            unsafe { planes.add((plane * height + y as usize) * width + x as usize).write(value) };
        }
    }
}
