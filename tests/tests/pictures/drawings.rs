//! What Mandelbrot and volumeRender draw.

use crate::Folder;
use image::Rgb;

#[test]
fn the_mandelbrot_set_is_black() {
    let folder = Folder::with("set.png", b"");
    // -1, 0 and -2 are in the set, and 1 is not.
    folder.run("Mandelbrot --width=5 --height=1 --xOff=0 --scale=5 --output=set.png").exits(0);
    let set = folder.open("set.png").to_rgb8();
    assert_eq!([0, 1, 2, 3].map(|x| set[(x, 0)] == Rgb([0; 3])), [true, true, true, false]);
}

#[test]
fn a_volume_that_fills_its_box_is_not_cropped() {
    let folder = Folder::with("solid.raw", &[255; 8]);
    for angle in [0.0, 0.5, 0.8] {
        let view = format!("--angle={angle} --width=41 --height=41");
        folder
            .run(&format!("volumeRender --quick --volume=solid.raw {view} --output=cube.png"))
            .exits(0);
        let cube = folder.open("cube.png").to_rgb8();
        let mut border = (0..41).flat_map(|at| [(at, 0), (at, 40), (0, at), (40, at)]);
        assert!(border.all(|at| cube[at] == Rgb([0; 3])) && cube[(20, 20)][2] > 250, "{angle}");
    }
}

/// Rays that step over a sheet one voxel thick, or land on it, draw rings.
#[test]
fn a_fine_volume_has_no_moire() {
    const SIDE: usize = 256;
    let mut voxels = vec![0; SIDE.pow(3)];
    voxels[100 * SIDE * SIDE..][..SIDE * SIDE].fill(255);
    let folder = Folder::with("sheet.raw", &voxels);
    folder
        .run("volumeRender --quick --volume=sheet.raw --width=48 --height=48 --output=out.png")
        .exits(0);
    let picture = folder.open("out.png").to_luma8();
    let middle = || (20..28).flat_map(|y| (20..28).map(move |x| (x, y))).map(|at| picture[at][0]);
    let (darkest, brightest) = (middle().min().unwrap(), middle().max().unwrap());
    assert!(darkest > 0 && brightest - darkest <= brightest / 4, "{darkest} to {brightest}");
}
