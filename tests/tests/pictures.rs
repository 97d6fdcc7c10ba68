//! `--input` and `--output`, through a blur of radius 0, which leaves a picture as it is.

use image::{DynamicImage, ImageFormat, Rgb, RgbImage, Rgba, Rgba32FImage};
use std::{fs, io::Cursor, os::unix::fs::symlink};
use tempfile::TempDir;
use tests::{Ended, Machine};

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, content: &[u8]) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), content).unwrap();
        Self(folder)
    }

    fn run(&self, line: &str) -> Ended {
        Ended::of(Machine::bare().command(&format!("{line} --device=cpu")).current_dir(&self.0))
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// The file's name says nothing of its format.
fn copied(content: &[u8], output: &str) -> DynamicImage {
    let folder = Folder::with("café.txt", content);
    folder.run(&format!("boxFilter --radius=0 --input=café.txt --output={output}")).exits(0);
    image::open(folder.0.path().join(output)).unwrap()
}

fn encoded(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn shades(width: u32, height: u32) -> DynamicImage {
    let share =
        |x: u32, y: u32, factor: u32| 0.3 + ((x * 7 + y * 13) * factor % 101) as f32 / 150.0;
    Rgba32FImage::from_fn(width, height, |x, y| Rgba([3, 5, 11, 17].map(|it| share(x, y, it))))
        .into()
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
fn what_is_transparent_does_not_bleed_into_a_blur() {
    let red_and_hidden_green =
        image::RgbaImage::from_raw(2, 1, vec![255, 0, 0, 255, 0, 255, 0, 0]).unwrap();
    let folder = Folder::with("in", &encoded(&red_and_hidden_green.into(), ImageFormat::Png));
    folder.run("boxFilter --radius=1 --input=in --output=out.png").exits(0);
    let blurred = image::open(folder.0.path().join("out.png")).unwrap();
    assert_eq!(blurred.to_rgba8().into_raw(), [255, 0, 0, 170, 255, 0, 0, 85]);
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
    for (content, why) in [
        (cut(ImageFormat::Png), "it is cut short"),
        (cut(ImageFormat::Jpeg), "it is cut short"),
        (cut(ImageFormat::Bmp), "it is cut short"),
        (b"P6\n9 9\n255\nabc".to_vec(), "it is cut short"),
        (b"P5\n20000 20000\n255\n".to_vec(), "20000 x 20000; it must have 1 to 268435456 pixels"),
        (b"some text".to_vec(), "it is not a PNG, JPEG, BMP, PGM or PPM picture"),
        (Vec::new(), "it is not a PNG"),
    ] {
        let folder = Folder::with("in.png", &content);
        fs::write(folder.0.path().join("out.png"), "precious").unwrap();
        let ended = folder
            .run("SobelFilter --input=in.png --output=out.png")
            .exits(1)
            .complains("--input: ")
            .complains(why);
        assert_eq!(ended.stderr.lines().count(), 1, "{why}");
        assert_eq!(fs::read_to_string(folder.0.path().join("out.png")).unwrap(), "precious");
        assert_eq!(folder.names(), ["in.png", "out.png"]);
    }
}

#[test]
fn a_bad_path_is_refused_before_the_work() {
    let content = encoded(&shades(3, 3).to_rgb8().into(), ImageFormat::Png);
    let folder = Folder::with("in.png", &content);
    symlink("in.png", folder.0.path().join("link.png")).unwrap();
    for (line, why) in [
        ("boxFilter --input=none.png", "No such file"),
        ("boxFilter --input=.", "it is not a regular file"),
        ("boxFilter --input=in.png --output=./in.png", "the same file as --input"),
        ("boxFilter --input=in.png --output=link.png", "the same file as --input"),
        ("Mandelbrot --output=none/out.png", "--output: cannot write"),
        ("volumeRender --output=out.tiff", "it must end in .png"),
        ("volumeRender --volume=in.png --size=9", "9 x 9 x 9 voxels take 729"),
        ("nbody --output=out.png", "it must end in .gif"),
    ] {
        assert!(!folder.run(line).exits(1).complains(why).stdout.contains("Compared"));
    }
    assert_eq!(
        (folder.names().len(), fs::read(folder.0.path().join("in.png")).unwrap()),
        (2, content)
    );
}

#[test]
fn the_drawings_show_what_they_should() {
    let folder = Folder::with("solid.raw", &[255; 8]);
    let open = |name| image::open(folder.0.path().join(name)).unwrap().to_rgb8();
    // -1, 0 and -2 are in the set, and 1 is not.
    folder.run("Mandelbrot --width=5 --height=1 --xOff=0 --scale=5 --output=set.png").exits(0);
    assert_eq!(
        [0, 1, 2, 3].map(|x| open("set.png")[(x, 0)] == Rgb([0; 3])),
        [true, true, true, false]
    );

    folder.run("volumeRender --quick --volume=solid.raw --output=cube.png").exits(0);
    assert!(open("cube.png")[(11, 11)][2] > 250);

    folder.run("nbody --quick --i=3 --output=film.gif").exits(0);
    let file = Cursor::new(fs::read(folder.0.path().join("film.gif")).unwrap());
    let frames =
        image::AnimationDecoder::into_frames(image::codecs::gif::GifDecoder::new(file).unwrap());
    let frames = frames.collect_frames().unwrap();
    assert!(frames.len() == 3 && frames[0].buffer() != frames[2].buffer());
}
