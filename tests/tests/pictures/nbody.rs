//! nbody's film, and its ways to run: on the host, from host memory, on several devices, from a file.

use crate::Folder;
use image::{AnimationDecoder, RgbaImage, codecs::gif::GifDecoder};
use std::{fs, io::Cursor};
use tests::{Ended, Machine};

fn frames(folder: &Folder) -> Vec<RgbaImage> {
    let file = Cursor::new(fs::read(folder.path("film.gif")).unwrap());
    GifDecoder::new(file).unwrap().into_frames().map(|it| it.unwrap().into_buffer()).collect()
}

fn drift(ended: Ended) -> f64 {
    let report = ended.exits(0).json();
    let mut metrics = report["metrics"].as_array().unwrap().iter();
    metrics.find(|it| it["name"] == "energy_drift").unwrap()["value"].as_f64().unwrap()
}

/// A tipsy file with one body each of gas, dark matter and stars.
fn tipsy(bytes: fn(u32) -> [u8; 4], is_padded: bool) -> Vec<u8> {
    let mut words = vec![0, 0, 3, 3, 1, 1, 1];
    words.extend(is_padded.then_some(0));
    for (floats, x) in [(12, -1.0), (9, 0.25), (11, 1.0f32)] {
        let body =
            [2.0 + x, x, x * x, 0.0, 0.0, x, 0.0].into_iter().chain(std::iter::repeat(f32::NAN));
        words.extend(body.take(floats).map(f32::to_bits));
    }
    words.into_iter().flat_map(bytes).collect()
}

#[test]
fn the_galaxies_move_and_have_their_colours_at_any_size() {
    for bodies in [301, 1024] {
        let folder = Folder::with("film.gif", b"");
        folder.run(&format!("nbody --quick --numbodies={bodies} --i=3 --output=film.gif")).exits(0);
        let frames = frames(&folder);
        assert!(frames.len() == 3 && frames[0] != frames[2]);
        // Over the lit pixels of one half of the frame, how much more blue there is than red.
        let blueness = |right: bool| {
            let lit = frames[0]
                .enumerate_pixels()
                .filter(|(x, _, it)| (*x >= 200) == right && it[1] > 128);
            let tints: Vec<i32> = lit.map(|(.., it)| i32::from(it[2]) - i32::from(it[0])).collect();
            tints.iter().sum::<i32>() / tints.len() as i32
        };
        assert!(blueness(true) > 40 && blueness(false) < -40, "{bodies} bodies");
    }
}

#[test]
fn every_way_to_run_gives_the_same_simulation() {
    let run = |flags: &str| {
        let machine = Machine::bare().env("CUDA_SAMPLES_EMULATOR_DEVICES", "3");
        let machine = machine.env("CUDA_SAMPLES_EMULATOR_TRACE", "1");
        machine.run(&format!(
            "nbody -numbodies=131 -i=5 -fp64 -compare {flags} --quick --sanitize --json"
        ))
    };
    let plain = run("");
    let (launches, expected) = (plain.stderr.matches("launch: ").count(), drift(plain));
    for flags in ["-cpu", "-hostmem", "-numdevices=3", "-numdevices=2 -hostmem"] {
        let ended = run(flags);
        assert_eq!(ended.stderr.contains("launch: "), flags != "-cpu");
        assert!(flags != "-numdevices=3" || ended.stderr.matches("launch: ").count() > launches);
        assert!((drift(ended) / expected - 1.0).abs() < 1e-6, "{flags}");
    }
    run("-numdevices=4").exits(2).complains("only 3 available");
    Machine::bare().run("nbody -benchmark -compare -cpu --quick").exits(0).prints("with CPU");
    let no_mapping = Machine::with_gpus("8.6x28").env("FAKE_LACKS", "19");
    no_mapping.run("nbody -hostmem --quick").exits(2).complains("mapped host memory");
}

#[test]
fn tipsy_files_are_read_in_either_byte_order() {
    let run = |file: &[u8]| Folder::with("in", file).run("nbody -tipsy=in --quick --json");
    let standard = tipsy(u32::to_be_bytes, true);
    Folder::with("in", &standard).run("nbody -tipsy=in --quick").exits(0).prints("\n3 bodies");
    let expected = drift(run(&standard));
    assert!(expected > 0.0);
    for is_padded in [true, false] {
        assert_eq!(drift(run(&tipsy(u32::to_le_bytes, is_padded))), expected);
    }
    run(&standard[..100]).exits(1).complains("it is cut short");
    run(&[b'x'; 100]).exits(1).complains("it is not a tipsy file");
}
