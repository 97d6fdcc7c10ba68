//! The files of a new project.

use super::manifest;
use crate::workspace::{Sample, Workspace};
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// Where a project that stands alone keeps our code, apart from the user's.
const OURS: &str = "rust-cuda-samples";

const FOR_THE_HOST: &[&str] = &[
    "common/cli",
    "common/diagnosis",
    "common/driver",
    "common/emulator",
    "common/sdk",
    "common/toolchain/find_cuda_helper",
];

const FOR_KERNELS: &[&str] = &[
    "common/toolchain/cuda_std_macros",
    "common/toolchain/kernel_build",
    "common/toolchain/probe",
    "common/toolchain/rustc_codegen_nvvm",
    "kernels/support",
];

/// The helpers that only some samples depend on.
const OPTIONAL: &[(&str, &[&str])] = &[
    ("finance", &["common/finance"]),
    ("picture", &["common/picture"]),
    ("primitives", &["common/primitives", "kernels/primitives"]),
];

/// The part of a project's README on how its kernels are built.
const KERNEL_SETTINGS: &str = "\
| To | Run |
|---|---|
| See why a kernel panics | `CUDA_SAMPLES_DEBUG=1 cargo run --release` |
| Build for a card older than Turing | `CUDA_SAMPLES_ARCH=sm_61 cargo run --release` |
| Find the PTX, after a build | `find ${CARGO_TARGET_DIR:-target} -name '*_kernels.ptx'` |

";

pub struct File {
    pub path: PathBuf,
    pub content: Vec<u8>,
    /// An unchanged copy keeps its time, so that projects with one target folder build it once.
    pub modified: Option<SystemTime>,
}

impl File {
    pub fn new(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), modified: None }
    }
}

/// A project in the tree is given the `way_to_root`. Without that, it takes our code along.
pub fn of_project(
    workspace: &Workspace,
    sample: &Sample,
    name: &str,
    way_to_root: Option<&str>,
) -> Result<Vec<File>> {
    let root = &workspace.root;
    let read = |path: PathBuf| {
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    };
    let mut own = Vec::new();
    collect(&sample.folder, Path::new(""), &["README.md", "Cargo.toml"], &mut own)?;
    let mut parts = FOR_THE_HOST.to_vec();
    let mut renames = Vec::new();
    for folder in &sample.kernels {
        // A sample has several kernel crates if they are built for different targets.
        let old = folder.file_name().unwrap_or_default().to_string_lossy();
        let new = name.to_lowercase().replace('-', "_");
        let (place, new) = match sample.kernels.len() {
            1 => ("kernels".into(), new),
            _ => (format!("kernels/{old}"), format!("{new}_{old}")),
        };
        collect(folder, Path::new(&place), &[], &mut own)?;
        renames.push((format!("../../../kernels/{old}"), place));
        renames.push((format!("{old}_kernels"), format!("{new}_kernels")));
    }
    if !sample.kernels.is_empty() {
        parts.extend(FOR_KERNELS);
        renames.extend(
            [" of ", " of `"].map(|of| (format!("{of}{}", sample.name), format!("{of}{name}"))),
        );
    }
    let used = OPTIONAL.iter().filter(|(name, _)| sample.dependencies.iter().any(|it| it == name));
    parts.extend(used.flat_map(|(_, folders)| *folders));
    let rename =
        |text: String| renames.iter().fold(text, |text, (from, to)| text.replace(from, to));
    let renamed = |file: File| {
        File::new(
            file.path,
            String::from_utf8(file.content)
                .map_or_else(|bytes| bytes.into_bytes(), |text| rename(text).into()),
        )
    };
    let mut files: Vec<File> = own.into_iter().map(renamed).collect();

    let ours = way_to_root.map_or(format!("{OURS}/"), str::to_owned);
    let package = manifest::package(&rename(read(sample.folder.join("Cargo.toml"))?), name);
    let shared = manifest::workspace(&read(root.join("Cargo.toml"))?, &ours, &parts)?;
    files.extend([
        File::new("Cargo.toml", format!("{package}\n{shared}")),
        File::new("Cargo.lock", read(root.join("Cargo.lock"))?),
        File::new(".gitignore", format!("/target/\n/{name}\n")),
        File::new("README.md", readme(sample, name, way_to_root.is_none())),
        File::new("tests/emulated.rs", include_str!("emulated.rs.txt").replace("NAME", name)),
    ]);
    if way_to_root.is_none() {
        files.push(File::new("rust-toolchain.toml", read(root.join("rust-toolchain.toml"))?));
        for part in parts.into_iter().chain(["LICENSE-MIT", "LICENSE-APACHE"]) {
            collect(&root.join(part), &Path::new(OURS).join(part), &["tests"], &mut files)?;
        }
    }
    Ok(files)
}

/// Adds the files under `from`, but for links and the entries of its top level named in `skipped`.
fn collect(from: &Path, to: &Path, skipped: &[&str], files: &mut Vec<File>) -> Result<()> {
    let about =
        from.symlink_metadata().with_context(|| format!("cannot read {}", from.display()))?;
    if about.is_file() {
        files.push(File { modified: about.modified().ok(), ..File::new(to, fs::read(from)?) });
    } else if about.is_dir() {
        for entry in from.read_dir()? {
            let name = entry?.file_name();
            if !skipped.iter().any(|skipped| name == *skipped) {
                collect(&from.join(&name), &to.join(&name), &[], files)?;
            }
        }
    }
    Ok(())
}

fn readme(sample: &Sample, name: &str, stands_alone: bool) -> String {
    let kernels = if sample.kernels.is_empty() { "" } else { " The kernels are in `kernels/`." };
    let place = match stands_alone {
        true => format!(
            "`{OURS}/` holds the helpers, the emulator and the kernel toolchain, under their own\n\
             licence. You need not change it. Building needs `rustup component add rust-src` once."
        ),
        false => format!(
            "From the top of the checkout, `cargo xtask run {name}` builds and runs it too."
        ),
    };
    let settings = if sample.kernels.is_empty() { "" } else { KERNEL_SETTINGS };
    format!(
        "# {name}\n\nA copy of the {} sample. The host's code is in `src/`.{kernels}\n\n\
         ```sh\n\
         cargo run --release                 # on the GPU, or on the CPU emulator if there is none\n\
         cargo run --release -- --sanitize   # look for bugs in the kernels\n\
         cargo test                          # needs no GPU\n\
         ```\n\n{settings}{place}\n",
        sample.name
    )
}
