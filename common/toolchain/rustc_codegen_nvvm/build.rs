//! Links the libLLVM inside rustc, and fingerprints this crate's sources.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};
use toolchain_probe::Rustc;

fn main() -> io::Result<()> {
    let rustc = match Rustc::find() {
        Ok(rustc) => rustc,
        Err(problem) => {
            println!("cargo::error={problem}");
            return Ok(());
        }
    };
    if let Some(warning) = rustc.untested() {
        println!("cargo::warning={warning}");
    }

    // Cargo adds a search folder to the loader's path only if it lies inside the target folder.
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let name = rustc.llvm.file_name().unwrap_or_default();
    let _ = fs::remove_file(out_dir.join(name));
    std::os::unix::fs::symlink(&rustc.llvm, out_dir.join(name))?;
    println!("cargo::rustc-link-search=native={}", out_dir.display());
    println!("cargo::rustc-link-lib=dylib:+verbatim={}", name.display());

    let mut hasher = DefaultHasher::new();
    for sources in ["src", "device", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={sources}");
        hash_tree(Path::new(sources), &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|content| content.hash(hasher));
    }
    let mut entries: Vec<_> = path.read_dir()?.flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.iter().try_for_each(|entry| hash_tree(entry, hasher))
}
