//! The SDK's `-file`, `-reference`, `-mode` and `-regression`.

use crate::Folder;
use std::{fs, os::unix::fs::symlink};
use tests::{Ended, Machine};

#[test]
fn the_sdks_test_lines_get_our_check_and_say_so() {
    let folder = Folder::with("unrelated", b"");
    for line in [
        "simpleTexture -reference=data/ref_rotated.pgm",
        "boxFilter -radius=14 -file=ref_14.ppm",
        "bilateralFilter -radius=5 -file=ref_05.ppm",
        "SobelFilter -mode=0 -file=ref_orig.pgm",
        "SobelFilter -mode=1 -file=ref_tex.pgm",
        "SobelFilter -mode=2 -file=ref_shared.pgm",
        "Mandelbrot -mode=1 -file=referenceJulia_fp32.ppm",
        "volumeRender --file=ref_volume.ppm",
    ] {
        let ended = folder.run(&format!("{line} --quick --sanitize")).exits(0);
        ended.prints("with the host: ").complains("checked against the host instead");
    }
}

#[test]
fn a_reference_that_exists_is_compared_whatever_its_name() {
    let folder = Folder::with("ref_14.ppm", b"P6 1 1 255 abc");
    for flag in ["--file", "--reference"] {
        let run = |path| folder.run(&format!("boxFilter --quick {flag}={path}")).exits(1);
        run("ref_14.ppm").complains(&format!("error: {flag}: the reference is 1 x 1"));
        run("misspelt.ppm").complains(&format!("error: {flag}: cannot read"));
    }
    folder.run("boxFilter --quick --output=ref_14.ppm").exits(0);
    for flags in ["--file=none --reference", "--reference=none --file"] {
        let ended = folder.run(&format!("boxFilter --quick {flags}=ref_14.ppm"));
        ended.exits(0).prints("Compared with the reference: 0.00%");
    }
}

#[test]
fn a_reference_of_the_users_is_compared() {
    let folder = Folder::with("small.pgm", b"P2 1 1 255 0\n");
    for (sample, change) in [
        ("simpleTexture", "--angle=2"),
        ("boxFilter", "--radius=1"),
        ("bilateralFilter", "--difference=9"),
        ("SobelFilter", "--mode=0"),
        ("Mandelbrot", "--mode=1"),
        ("volumeRender", "--zsize=4"),
    ] {
        let run = |flags: &str| folder.run(&format!("{sample} --quick {flags}"));
        run("--output=mine.ppm").exits(0);
        run("-file=mine.ppm").exits(0).prints("Compared with the reference: 0.00%");
        run(&format!("-file=mine.ppm {change}")).exits(1).complains("is not the reference");
        run("-file=small.pgm").exits(1).complains("the reference is 1 x 1");
        run("-file=misspelt.ppm").exits(1).complains("--file: cannot read");
    }
}

#[test]
fn sobels_modes_are_the_picture_and_its_edges_in_two_ways() {
    let folder = Folder::with("in", b"P2 4 1 255 0 0 51 51\n");
    for (mode, row) in [[0, 0, 51, 51], [0, 102, 102, 0], [0, 102, 102, 0]].iter().enumerate() {
        folder.run(&format!("SobelFilter -mode={mode} -input=in -output=out.png")).exits(0);
        assert_eq!(folder.open("out.png").as_bytes(), row);
    }
}

#[test]
fn regression_saves_the_rotated_values() {
    let folder = Folder::with("in", b"P2 2 1 255 0 255\n");
    folder.run("simpleTexture -input=in -angle=0 -regression").exits(0);
    assert_eq!(fs::read_to_string(folder.path("data/regression.dat")).unwrap(), "# 0\n0 1 \n");
}

#[test]
fn regression_destroys_neither_an_input_nor_an_earlier_result() {
    let (folder, content) = (Folder::with("in", b""), b"P2 2 1 255 0 255\n");
    let saved = folder.path("data/regression.dat");
    fs::create_dir(folder.path("data")).and_then(|()| fs::write(&saved, content)).unwrap();
    symlink(&saved, folder.path("link")).unwrap();
    for (flag, path) in [("--input", "data/regression.dat"), ("--file", "link")] {
        let ended = folder.run(&format!("simpleTexture --quick {flag}={path} --regression"));
        ended.exits(1).complains(&format!("--regression is the same file as {flag}"));
    }

    // The limit on a file's size stops the write part of the way.
    let (machine, line) = (Machine::bare(), "simpleTexture --quick --device=cpu --regression");
    let ended = Ended::of(machine.limited("--fsize=100", line).current_dir(folder.path(".")));
    ended.exits(1).complains("File too large");
    assert_eq!(fs::read(saved).unwrap(), content);
    assert_eq!(folder.path("data").read_dir().unwrap().count(), 1);
}
