//! The frames, from a file or a picture.

use nv12_to_bgr_kernels::Size;
use picture::{Output, Picture};
use sdk::{Error, Gpu, Sample};
use std::{
    fmt::Display,
    fs::File,
    io::Read,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

pub const SIDE: RangeInclusive<usize> = 1..=16384;
const MAX_BATCH: usize = 65535;
/// The shares of red and blue in BT.601's luma.
pub const RED: f64 = 0.299;
pub const BLUE: f64 = 0.114;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Source {
    /// Raw NV12 frames in a .nv12 or .yuv file, or a picture [default: a test picture]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The width of a raw frame or of the test picture [default: 1920]
    #[arg(long, value_parser = sdk::count(SIDE))]
    width: Option<usize>,
    /// Its height [default: 1080]
    #[arg(long, value_parser = sdk::count(SIDE))]
    height: Option<usize>,
    /// The number of frames. Too few are repeated [default: a file's, or 24]
    #[arg(long, value_parser = sdk::count(1..=MAX_BATCH))]
    batch: Option<usize>,
}

pub struct Video {
    pub size: Size,
    pub bytes: Vec<u8>,
}

impl Source {
    /// The frames, once it is known that they fit beside their results of size `to`.
    pub fn read(
        &self,
        gpu: &Gpu,
        sample: &Sample,
        to: Size,
        output: Option<&Path>,
    ) -> sdk::Result<Video> {
        let needs = |pixels: u128, batch: u128| {
            let bytes = batch * (2 * pixels + 12 * to.pixels() as u128) + 12 * pixels;
            (bytes, bytes + 16 * pixels)
        };
        let Some(path) = &self.input else {
            let default =
                || sample.default_size_on(gpu, [1920, 1080, 24], [960, 540, 2], [97, 61, 2]);
            let given = [self.width, self.height, self.batch];
            let [width, height, batch] =
                gpu.fit("--width, --height and --batch", given, default, |[w, h, n]| {
                    needs(w * h, n)
                })?;
            let still = Video::of(&Picture::test_card(width, height, sample.seed()));
            return Ok(still.repeated(batch).panning());
        };
        Output::from(output.map(Path::to_owned)).require_distinct("--input", path)?;
        let failure =
            |why: &dyn Display| Error::new(format!("--input: cannot read {path:?}: {why}"));
        let admit = |size: Size, batch: usize| {
            let (on_device, on_host) = needs(size.pixels() as u128, batch as u128);
            gpu.require_memory("--input and --batch", on_device, on_host).map(|()| batch)
        };
        if !path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("nv12") || it.eq_ignore_ascii_case("yuv"))
        {
            if self.width.or(self.height).is_some() {
                return Err(failure(
                    &"--width and --height are for raw frames, whose file ends in .nv12 or .yuv",
                ));
            }
            let picture = Picture::read(gpu, "--input", path, 1, &Output::default())?;
            if !SIDE.contains(&picture.width.max(picture.height)) {
                return Err(failure(&format!("a side has more than {} pixels", SIDE.end())));
            }
            picture.note_rgb8_losses();
            let video = Video::of(&picture);
            return admit(video.size, self.batch.unwrap_or(1)).map(|batch| video.repeated(batch));
        }
        let (Some(width), Some(height)) = (self.width, self.height) else {
            return Err(failure(&"raw frames need --width and --height"));
        };
        let (size, len) =
            (Size { width, height }, path.metadata().map_err(|why| failure(&why))?.len() as usize);
        let each = size.nv12_bytes();
        if len == 0 || !len.is_multiple_of(each) {
            return Err(failure(&format!(
                "it has {len} bytes, and a frame of {width} x {height} has {each}"
            )));
        }
        let batch = self.batch.unwrap_or(len / each);
        if batch > MAX_BATCH {
            return Err(failure(&format!(
                "it has {batch} frames; take up to {MAX_BATCH} with --batch"
            )));
        }
        let mut bytes = vec![0; len.min(admit(size, batch)? * each)];
        File::open(path)
            .and_then(|mut file| file.read_exact(&mut bytes))
            .map_err(|why| failure(&why))?;
        Ok(Video { size, bytes }.repeated(batch))
    }
}

impl Video {
    fn of(picture: &Picture) -> Self {
        let (width, height, pixels) = (picture.width, picture.height, picture.to_rgb8());
        let parts = |x: usize, y: usize| {
            let [red, green, blue] = pixels[y.min(height - 1) * width + x.min(width - 1)]
                .map(|it| f64::from(it) / 255.0);
            let luma = RED * red + (1.0 - RED - BLUE) * green + BLUE * blue;
            [
                16.0 + 219.0 * luma,
                128.0 + 112.0 * (blue - luma) / (1.0 - BLUE),
                128.0 + 112.0 * (red - luma) / (1.0 - RED),
            ]
        };
        let luma = (0..width * height).map(|at| parts(at % width, at / width)[0]);
        let corners =
            (0..height).step_by(2).flat_map(|y| (0..width).step_by(2).map(move |x| (x, y)));
        let chroma = corners.flat_map(|(x, y)| {
            [1, 2].map(|part| (0..4).map(|i| parts(x + i % 2, y + i / 2)[part] / 4.0).sum())
        });
        Self {
            size: Size { width, height },
            bytes: luma.chain(chroma).map(|it: f64| it.round() as u8).collect(),
        }
    }

    fn repeated(self, batch: usize) -> Self {
        Self {
            bytes: self
                .bytes
                .iter()
                .copied()
                .cycle()
                .take(batch * self.size.nv12_bytes())
                .collect(),
            ..self
        }
    }

    /// With each frame moved on from the last, so that no two are the same.
    fn panning(mut self) -> Self {
        for (number, frame) in self.bytes.chunks_mut(self.size.nv12_bytes()).enumerate() {
            let (luma, chroma) = frame.split_at_mut(self.size.pixels());
            [luma, chroma]
                .into_iter()
                .for_each(|plane| plane.rotate_left(8 * number % plane.len()));
        }
        self
    }

    pub fn batch(&self) -> usize {
        self.bytes.len() / self.size.nv12_bytes()
    }

    pub fn last_frame(&self) -> Self {
        Self {
            size: self.size,
            bytes: self.bytes[self.bytes.len() - self.size.nv12_bytes()..].into(),
        }
    }
}
