//! The picture samples. Most tests use a blur of radius 0, which leaves a picture as it is.

mod colours;
mod drawings;
mod nbody;
mod reading;
mod references;
mod writing;

use image::{DynamicImage, ImageFormat, Rgba, Rgba32FImage};
use std::{fs, io::Cursor, path::PathBuf};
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

    fn open(&self, name: &str) -> DynamicImage {
        image::open(self.path(name)).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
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
    folder.open(output)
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
