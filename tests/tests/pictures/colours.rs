//! Alpha and colour spaces: what a file says of them is kept, or a note names what was dropped.

use crate::{Folder, encoded};
use image::{GrayAlphaImage, ImageDecoder, ImageFormat, ImageReader, LumaA};
use png::chunk::{ChunkType, cICP, gAMA};
use std::fs;

/// As much of an ICC profile as says what `kind` of values it is for.
fn profile(kind: &[u8; 4]) -> Vec<u8> {
    [&[0; 16][..], kind, &[7; 112]].concat()
}

/// A PNG of one colour pixel.
fn png_with(profile: Option<Vec<u8>>, chunks: &[(ChunkType, &[u8])]) -> Vec<u8> {
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(1, 1));
    (info.color_type, info.icc_profile) = (png::ColorType::Rgb, profile.map(Into::into));
    let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    chunks.iter().for_each(|&(name, data)| writer.write_chunk(name, data).unwrap());
    writer.write_image_data(&[200, 100, 50]).and_then(|()| writer.finish()).unwrap();
    file
}

#[test]
fn what_is_transparent_does_not_bleed_into_a_blur() {
    let red_and_hidden_green =
        image::RgbaImage::from_raw(2, 1, vec![255, 0, 0, 255, 0, 255, 0, 0]).unwrap();
    let folder = Folder::with("in", &encoded(&red_and_hidden_green.into(), ImageFormat::Png));
    folder.run("boxFilter --radius=1 --input=in --output=out.png").exits(0);
    let blurred = folder.open("out.png");
    assert_eq!(blurred.to_rgba8().into_raw(), [255, 0, 0, 170, 255, 0, 0, 85]);
}

#[test]
fn a_logo_of_any_shade_has_its_outline() {
    for (shade, mode) in [(0, "shared"), (255, "shared"), (0, "texture")] {
        let logo =
            GrayAlphaImage::from_fn(8, 1, |x, _| LumaA([shade, if x < 4 { 0 } else { 255 }]));
        let folder = Folder::with("in", &encoded(&logo.into(), ImageFormat::Png));
        folder.run(&format!("SobelFilter --mode={mode} --input=in --output=out.png")).exits(0);
        assert_eq!(folder.open("out.png").into_bytes(), [0, 0, 0, 255, 255, 0, 0, 0]);
    }
}

#[test]
fn a_pngs_colour_chunks_are_kept_or_named() {
    let (display_p3, linear) = ([12, 13, 0, 1], 100_000u32.to_be_bytes());
    for (name, data, words) in
        [(cICP, display_p3, "(cICP) is dropped"), (gAMA, linear, "(gAMA) is dropped")]
    {
        let folder = Folder::with("in", &png_with(None, &[(name, &data)]));
        assert_eq!(folder.run("boxFilter --input=in --output=out.png").exits(0).stderr, "");
        let (written, chunk) = (fs::read(folder.path("out.png")).unwrap(), [name.0, data].concat());
        assert!(written.windows(chunk.len()).any(|it| it == chunk), "{words}");
        folder.run("boxFilter --input=in --output=out.jpg").exits(0).complains(words);
    }
}

#[test]
fn a_profile_is_kept_or_named() {
    let folder = Folder::with("in", &png_with(Some(profile(b"RGB ")), &[]));
    for (input, output) in [("in", "out.jpg"), ("out.jpg", "out.png")] {
        let ended = folder.run(&format!("boxFilter --input={input} --output={output}")).exits(0);
        let mut decoder = ImageReader::open(folder.path(output)).unwrap().into_decoder().unwrap();
        assert_eq!((decoder.icc_profile().unwrap(), &*ended.stderr), (Some(profile(b"RGB ")), ""));
    }
    for line in ["boxFilter --output=out.bmp", "SobelFilter --output=out.png"] {
        folder.run(&format!("{line} --input=in")).exits(0).complains("ICC profile is dropped");
    }
}

#[test]
fn a_cmyk_jpeg_is_converted_with_a_note() {
    let segment = |marker: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[0xff, marker][..], &(body.len() as u16 + 2).to_be_bytes(), &body].concat()
    };
    // Each Huffman table has one code, and each block is empty: half of each of the four inks.
    let file = [
        b"\xff\xd8".to_vec(),
        segment(0xee, &[b"Adobe\0\x64\0\0\0\0\0"]),
        segment(0xe2, &[b"ICC_PROFILE\0\x01\x01", &profile(b"CMYK")]),
        segment(0xdb, &[&[0], &[1; 64]]),
        segment(0xc0, &[&[8, 0, 8, 0, 8, 4], &[1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0, 4, 0x11, 0]]),
        segment(0xc4, &[&[0x00, 1], &[0; 16], &[0x10, 1], &[0; 16]]),
        segment(0xda, &[&[4, 1, 0, 2, 0, 3, 0, 4, 0], &[0, 63, 0]]),
        b"\0\xff\xd9".to_vec(),
    ];
    let folder = Folder::with("in", &file.concat());
    let ended = folder.run("boxFilter --input=in --output=out.png").exits(0);
    ended.complains("it is CMYK").complains("its CMYK ICC profile is dropped");
    assert_eq!(folder.open("out.png").into_bytes(), [64; 8 * 8 * 3]);
}
