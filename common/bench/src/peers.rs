//! Builds the peers, which are CUDA C++ programs and one script. Their sources are embedded, so that they travel with `dist`.

use anyhow::{Context, Result, ensure};
use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};
use tempfile::TempDir;

const HEADERS: &[(&str, &str)] = &[
    ("timing.cuh", include_str!("../peers/timing.cuh")),
    ("product.cuh", include_str!("../peers/product.cuh")),
    ("cases.cuh", include_str!("../peers/cases.cuh")),
];

/// Each program's name, source and libraries.
const PROGRAMS: &[(&str, &str, &[&str])] = &[
    ("gemm", include_str!("../peers/gemm.cu"), &["-lcublas", "-lcublasLt"]),
    ("cub", include_str!("../peers/cub.cu"), &[]),
    ("tiled", include_str!("../peers/tiled.cu"), &[]),
    ("pi", include_str!("../peers/pi.cu"), &[]),
    ("copy", include_str!("../peers/copy.cu"), &[]),
    ("cublas_shapes", include_str!("../peers/cublas_shapes.cu"), &["-lcublas"]),
    ("cub_shapes", include_str!("../peers/cub_shapes.cu"), &[]),
    ("cufft_shapes", include_str!("../peers/cufft_shapes.cu"), &["-lcufft"]),
];

/// cuDNN's and FlashAttention-2's attention are reached through PyTorch.
const ATTENTION: (&str, &str) = ("attention", include_str!("../peers/attention.py"));

pub struct Peers {
    folder: TempDir,
    /// The toolkit's, such as 13.0.
    pub version: String,
}

impl Peers {
    /// Builds the programs that are `wanted`, unless the machine has no `nvcc`.
    pub fn build(wanted: impl Fn(&str) -> bool) -> Result<Option<Self>> {
        let Ok(about) = Command::new("nvcc").arg("--version").output() else { return Ok(None) };
        let about = String::from_utf8_lossy(&about.stdout);
        let version = about.split("release ").nth(1).and_then(|rest| rest.split(',').next());

        let folder = TempDir::new()?;
        for (name, header) in HEADERS {
            fs::write(folder.path().join(name), header)?;
        }
        let mut builds = Vec::new();
        for (name, source, libraries) in PROGRAMS.iter().filter(|(name, ..)| wanted(name)) {
            let file = format!("{name}.cu");
            fs::write(folder.path().join(&file), source)?;
            let mut nvcc = Command::new("nvcc");
            nvcc.current_dir(&folder).args(["-O3", "-std=c++17", "-arch=native"]);
            let build = nvcc.args(["-o", name, &file]).args(*libraries).spawn();
            builds.push((file, build.context("cannot run nvcc")?));
        }
        if wanted(ATTENTION.0) {
            let probe = "import torch.nn.attention; assert torch.cuda.is_available()";
            let torch = Command::new("python3").args(["-c", probe]).output();
            if torch.is_ok_and(|it| it.status.success()) {
                let script = folder.path().join(ATTENTION.0);
                fs::write(&script, ATTENTION.1)?;
                fs::set_permissions(script, Permissions::from_mode(0o755))?;
            } else {
                eprintln!(
                    "note: `python3` has no PyTorch for CUDA, so attention is timed without its peers"
                );
            }
        }
        for (file, mut build) in builds {
            ensure!(build.wait()?.success(), "nvcc cannot build {file}");
        }
        Ok(Some(Self { folder, version: version.unwrap_or("unknown").into() }))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}
