//! `--input`: each format as people save it, and damaged files.

use crate::{Folder, copied, encoded, shades};
use image::{
    DynamicImage, Frame, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage, codecs::gif::GifEncoder,
};
use std::fs;

/// An uncompressed TIFF of one row. Its samples have 8 bits, unless the `tags` say otherwise.
fn tiff(width: u16, tags: &[(u16, &[u16])], row: &[u8]) -> Vec<u8> {
    const ROW_AT: u16 = 512;
    let (width, bytes) = ([width], [row.len() as u16]);
    let usual: [(u16, &[u16]); 5] =
        [(256, &width), (257, &[1]), (258, &[8]), (273, &[ROW_AT]), (279, &bytes)];
    let tags: std::collections::BTreeMap<_, _> =
        usual.into_iter().chain(tags.iter().copied()).collect();
    let (mut words, mut arrays) = (vec![0x4949, 42, 8, 0, tags.len() as u16], Vec::new());
    for (tag, values) in tags {
        words.extend([tag, 3, values.len() as u16, 0]);
        if values.len() <= 2 {
            words.extend([values[0], *values.get(1).unwrap_or(&0)]);
        } else {
            words.extend([ROW_AT / 2 + 2 * arrays.len() as u16, 0]);
            arrays.extend(values);
        }
    }
    words.resize(usize::from(ROW_AT / 4), 0);
    words.append(&mut arrays);
    words.resize(usize::from(ROW_AT / 2), 0);
    words.into_iter().flat_map(u16::to_le_bytes).chain(row.iter().copied()).collect()
}

#[test]
fn each_kind_of_picture_comes_back_the_same() {
    for (width, height) in [(1, 1), (37, 5)] {
        let it = shades(width, height);
        let kinds: [DynamicImage; 6] = [
            it.to_luma8().into(),
            it.to_rgb8().into(),
            it.to_rgba8().into(),
            it.to_luma_alpha8().into(),
            it.to_luma16().into(),
            it.to_rgba16().into(),
        ];
        for kind in &kinds {
            assert_eq!(&copied(&encoded(kind, ImageFormat::Png), "out.PNG"), kind);
        }
        for (kind, format, output) in [
            (1, ImageFormat::Bmp, "out.ppm"),
            (1, ImageFormat::Gif, "out.png"),
            (1, ImageFormat::WebP, "out.png"),
            (2, ImageFormat::WebP, "out.png"),
            (2, ImageFormat::Png, "out.bmp"),
            (4, ImageFormat::Png, "out.pgm"),
        ] {
            assert_eq!(copied(&encoded(&kinds[kind], format), output), kinds[kind]);
        }
    }
}

#[test]
fn palettes_and_the_sdks_formats_are_read() {
    for (file, pixels) in [
        (&b"P5\n# a comment\n2 1\n255\n\x0a\xf0"[..], [10, 10, 10, 240, 240, 240]),
        (b"P2 2 1 15\r\n0 15\r\n", [0, 0, 0, 255, 255, 255]),
        (b"P6\n2 1\n255\n\x01\x02\x03\x04\x05\x06", [1, 2, 3, 4, 5, 6]),
        // Two pixels of one bit each, with a palette of red and blue.
        (
            b"\x89PNG\r\n\x1a\n\
              \0\0\0\x0dIHDR\0\0\0\x02\0\0\0\x01\x01\x03\0\0\0\xce\xec\xed\xc9\
              \0\0\0\x06PLTE\xff\0\0\0\0\xff\x6c\xa1\xfd\x8e\
              \0\0\0\x0aIDAT\x78\x9c\x63\x70\0\0\0B\0A\x29\x37\xf4\xef\
              \0\0\0\0IEND\xaeB\x60\x82",
            [255, 0, 0, 0, 0, 255],
        ),
    ] {
        assert_eq!(copied(file, "out.png").to_rgb8().into_raw(), pixels);
    }
}

#[test]
fn each_kind_of_tiff_is_read() {
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    let grey = |value, alpha| [value, value, value, alpha];
    // The tags: 258 is the bits, 262 the colour model, 277 the samples, 320 the palette and 338 the alpha.
    for (tags, row, pixels) in [
        (&[(262, &[1][..])][..], &[10, 240][..], [grey(10, 255), grey(240, 255)]),
        (&[(262, &[0]), (258, &[1])], &[0x80], [grey(0, 255), grey(255, 255)]),
        (&[(262, &[1]), (258, &[16])], &[7, 7, 9, 9], [grey(7, 255), grey(9, 255)]),
        (
            &[(262, &[1]), (277, &[2]), (338, &[2])],
            &[10, 255, 200, 51],
            [grey(10, 255), grey(200, 51)],
        ),
        (
            &[(262, &[1]), (277, &[2]), (338, &[1])],
            &[10, 255, 40, 51],
            [grey(10, 255), grey(200, 51)],
        ),
        (&[(262, &[2]), (277, &[3])], &[255, 0, 0, 0, 0, 255], [red, blue]),
        (&[(262, &[3]), (258, &[1]), (320, &[65535, 0, 0, 0, 0, 65535])], &[0x40], [red, blue]),
        (&[(262, &[5]), (277, &[4])], &[0, 255, 255, 0, 255, 255, 0, 0], [red, blue]),
    ] {
        let read = copied(&tiff(2, tags, row), "out.png").to_rgba8();
        assert_eq!(read.into_raw(), pixels.concat(), "{tags:?}");
    }
}

#[test]
fn of_an_animation_the_first_frame_is_read_with_a_note() {
    let mut file = Vec::new();
    let frames =
        [10, 200].map(|red| Frame::new(RgbaImage::from_pixel(2, 1, Rgba([red, 0, 0, 255]))));
    GifEncoder::new(&mut file).encode_frames(frames).unwrap();
    let folder = Folder::with("in", &file);
    folder.run("boxFilter --input=in --output=out.png").exits(0).complains("only its first frame");
    assert_eq!(folder.open("out.png").into_bytes(), [10, 0, 0, 10, 0, 0]);
}

#[test]
fn a_photograph_is_turned_as_its_exif_says() {
    let sideways =
        RgbImage::from_fn(32, 16, |x, _| Rgb(if x < 16 { [250, 0, 0] } else { [0, 0, 250] }));
    let mut file = encoded(&sideways.into(), ImageFormat::Jpeg);
    // One tag: the orientation is 6, a quarter turn clockwise. Phones also put data after the end.
    let exif =
        b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    file.splice(2..2, *exif);
    file.extend(b"a video");
    let upright = copied(&file, "out.jpg").to_rgb8();
    assert_eq!(upright.dimensions(), (16, 32));
    assert!(upright[(8, 4)][0] > 240 && upright[(8, 28)][2] > 240);
}

#[test]
fn each_filter_takes_each_number_of_planes_and_writes_only_when_asked() {
    let it = shades(19, 3);
    for kind in [
        it.to_luma8().into(),
        it.to_luma_alpha16().into(),
        it.to_rgba8().into(),
        shades(1, 1).to_rgb8().into(),
    ] {
        let folder = Folder::with("in", &encoded(&kind, ImageFormat::Png));
        for sample in
            ["SobelFilter", "boxFilter", "bilateralFilter", "convolutionSeparable", "simpleTexture"]
        {
            folder.run(&format!("{sample} --input=in --sanitize")).exits(0).prints("every value");
        }
        assert_eq!(folder.names(), ["in"]);
    }
}

#[test]
fn a_bad_input_gets_one_line_and_the_old_output_stays() {
    let cut = |format| {
        let whole = encoded(&shades(64, 64).to_rgb8().into(), format);
        whole[..whole.len() * 3 / 4].to_vec()
    };
    let bmp_of_width = |width: u32| {
        let mut bytes = cut(ImageFormat::Bmp);
        bytes[18..22].copy_from_slice(&width.to_le_bytes());
        bytes
    };
    for (content, why) in [
        (cut(ImageFormat::Png), "it is cut short"),
        (cut(ImageFormat::Jpeg), "it is cut short"),
        ([cut(ImageFormat::Jpeg), b"\xff\xd9".into()].concat(), "it is cut short"),
        (cut(ImageFormat::Gif), "End of File"),
        (cut(ImageFormat::WebP), "it is cut short"),
        (tiff(9, &[(262, &[1])], &[0; 8]), "it is cut short"),
        (cut(ImageFormat::Bmp), "it is cut short"),
        (bmp_of_width(0), "it must have 1 to 268435456 pixels"),
        (bmp_of_width(65536), "a BMP may have at most 65535 pixels a side"),
        (b"P6\n9 9\n255\nabc".to_vec(), "it is cut short"),
        (b"P2\n9 9\n255\n1 2 3".to_vec(), "it is cut short"),
        (b"P6\n2147483647 2147483647\n255\n".to_vec(), "it must have 1 to 268435456 pixels"),
        (b"P5\n20000 20000\n255\n".to_vec(), "20000 x 20000; it must have 1 to 268435456 pixels"),
        (b"some text".to_vec(), "it is not a PNG, JPEG, GIF, WebP, TIFF, BMP, PGM or PPM picture"),
        (Vec::new(), "it is empty"),
    ] {
        let folder = Folder::with("in.png", &content);
        fs::write(folder.path("out.png"), "precious").unwrap();
        let ended = folder
            .run("SobelFilter --input=in.png --output=out.png")
            .exits(1)
            .complains("--input: ")
            .complains(why);
        assert_eq!(ended.stderr.lines().count(), 1, "{why}");
        assert_eq!(fs::read_to_string(folder.path("out.png")).unwrap(), "precious");
        assert_eq!(folder.names(), ["in.png", "out.png"]);
    }
}
