//! Stands in for the toolkit search that the build scripts of `cust`, `cust_raw` and `nvvm` call.
//!
//! Nothing is searched for and nothing is linked. The `driver` crate defines the `cu*` symbols
//! and opens libcuda at run time, so a program builds without a toolkit and starts without a driver.

use std::{env, fs, path::PathBuf};

/// Would link libcuda; does nothing.
pub fn include_cuda() {
    println!("cargo::rerun-if-changed=build.rs");
}

/// There is no toolkit.
pub fn find_cuda_root() -> Option<PathBuf> {
    None
}

/// There is no toolkit.
pub fn find_cuda_lib_dirs() -> Vec<PathBuf> {
    Vec::new()
}

/// A folder with an empty `libnvvm.a`: `nvvm` always passes `-lnvvm`, though `cuda_builder` uses
/// only its enums.
pub fn find_libnvvm_bin_dir() -> String {
    let folder = env::var("OUT_DIR").expect("cargo gives a build script OUT_DIR");
    fs::write(format!("{folder}/libnvvm.a"), "!<arch>\n").expect("OUT_DIR is writable");
    folder
}
