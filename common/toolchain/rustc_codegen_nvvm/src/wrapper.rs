//! Translates each compiler call of a kernel build, and links the kernel crate's PTX module.

use crate::{
    attributes,
    call::{Call, TARGET, rustc},
    cuda_std, float_methods, link,
    options::Options,
    variables,
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    env, fs,
    path::{Path, PathBuf},
};
use toolchain_probe::LINT_VARIABLE;

/// Flags that cargo derives from the profile, and that [`device_flags`] sets instead.
const OVERRIDDEN: &[&str] = &[
    "opt-level=",
    "debuginfo=",
    "split-debuginfo=",
    "strip=",
    "lto",
    "linker-plugin-lto",
    "embed-bitcode=",
    "codegen-units=",
    "incremental=",
    "panic=",
];

/// Runs one compiler call and returns its exit code.
pub fn run(command: Vec<String>) -> Result<i32> {
    let mut call = Call(command);
    match call.value("--target") {
        Ok(TARGET) => {}
        Ok("nvptx-nvidia-cuda") => bail!("`CudaBuilder::nvptx_32` is not supported"),
        _ => return call.run(), // a build script or a procedural macro
    }
    let options = Options::take(&mut call.0)?;
    if call.0.iter().any(|argument| argument.starts_with("--print")) {
        return call.run(); // cargo is asking about the target
    }

    let name = call.value("--crate-name")?.to_owned();
    let is_module = call.values("--crate-type").any(|kind| kind == "cdylib");
    call.remove("--crate-type", |_| true);
    call.remove("-C", |flag| OVERRIDDEN.iter().any(|prefix| flag.starts_with(prefix)));
    // CudaBuilder asks for this feature of `core`, which has since become a panic strategy.
    call.remove("--cfg", |cfg| cfg == r#"feature="panic_immediate_abort""#);
    call.0.retain(|argument| argument != "-Cdebuginfo=1");
    // The merge names the crate by its rlib alone, which must therefore hold the metadata.
    call.remove("-Z", |flag| flag.starts_with("embed-metadata"));
    call.0.retain(|argument| !argument.starts_with("-Zembed-metadata"));
    call.0.push("--crate-type=rlib".into());
    call.0.extend(device_flags(&options));

    let mut sources = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let is_dependency = call.value("--cap-lints").is_ok();
    match name.as_str() {
        "cuda_std" => sources = adapt_cuda_std(&mut call, &sources, &options)?,
        // The link step replaces some of their functions, so they must remain functions.
        "libm" | "half" => call.0.push("-Zcross-crate-inline-threshold=never".into()),
        // Their functions are then compiled where they are used, and the others stay out of every merge.
        "core" | "alloc" | "vek" | "num_integer" | "num_traits" => {
            call.0.push("-Zhint-mostly-unused".into())
        }
        _ => {}
    }
    let is_standard = call.0.iter().any(|it| it.ends_with("force-unstable-if-unmarked"));
    // Every module's merge reads all the libraries' code, which is quicker without line tables. The
    // mathematical ones keep theirs, by which the link step knows what it must not fuse.
    let is_mathematical = matches!(name.as_str(), "libm" | "cuda_std");
    if (is_standard || is_dependency) && !is_mathematical {
        call.0.push("-Cdebuginfo=0".into());
    }
    if !is_standard && name != "cuda_std" {
        // The user's own crates need not say `no_std`. Someone else's that does not, needs `std`.
        let attributes = attributes::flags(Path::new(call.root()?), !is_dependency);
        call.0.extend(attributes);
        call.0.push("-Aunused-features".into());
        if options.panic_messages && name != "libm" {
            call.0.extend(["-Coverflow-checks=on", "-Cdebug-assertions=on"].map(String::from));
        }
    }
    // Line tables name the user's files relative to the workspace.
    call.0.push(format!("--remap-path-prefix={}=", env::current_dir()?.display()));
    if is_dependency || name == "support" {
        call.0.extend(mark_as_library(&sources, &name));
    }

    let scratch = options.folder.join(format!("{name}{}", call.variant()));
    let outcome = float_methods::compile(&call, &name, device_flags(&options), &scratch)?;
    if !outcome.report(call.dependency("cuda_std").is_some())? {
        return Ok(1);
    }
    let listing = Path::new(call.value("--out-dir")?).join(format!("{name}{}.d", call.variant()));
    variables::record(&listing).context("cannot list the inputs")?;
    if is_module {
        link_module(&call, &name, &scratch, &options)?;
    }
    Ok(0)
}

/// How every crate is compiled for the GPU.
///
/// rustc knows neither that a barrier is `convergent` nor that other threads write a shared static.
/// It must therefore not optimise: the link step does, once it has recorded both.
fn device_flags(options: &Options) -> Vec<String> {
    let panic = if options.panic_messages { "abort" } else { "immediate-abort" };
    let mut flags = vec![format!("-Ctarget-cpu={}", options.arch), format!("-Cpanic={panic}")];
    flags.extend(
        [
            "-Zunstable-options",
            "-Copt-level=3",
            "-Cno-prepopulate-passes",
            // Jump threading duplicates barriers. GVN reads the initialisers of statics.
            "-Zmir-enable-passes=-JumpThreading,-GVN",
            "-Ccodegen-units=1",
            // Any fuller debug information marks the PTX `debug`, which turns ptxas's optimiser off.
            "-Cdebuginfo=line-directives-only",
        ]
        .map(String::from),
    );
    flags
}

/// Files under the library prefix are passed over when line tables are resolved.
fn mark_as_library(sources: &Path, name: &str) -> Vec<String> {
    // Cargo names a workspace member's files relative to the workspace.
    let relative = env::current_dir().ok().and_then(|root| sources.strip_prefix(root).ok());
    let spellings =
        relative.filter(|path| !path.as_os_str().is_empty()).into_iter().chain([sources]);
    let to = link::LIBRARY_PREFIX;
    spellings.map(|from| format!("--remap-path-prefix={}={to}{name}", from.display())).collect()
}

/// Compiles a mended copy of `cuda_std` in place of the published sources, and returns its folder.
fn adapt_cuda_std(call: &mut Call, published: &Path, options: &Options) -> Result<PathBuf> {
    let copy = options.folder.join(format!("cuda_std{}", call.variant()));
    cuda_std::write_mended(&published.join("src"), &copy)?;
    let libm = libm_of_vek(call)?;
    *call.root()? = copy.join("lib.rs").display().to_string();
    call.0.push(format!("--extern=libm={}", libm.display()));
    Ok(copy)
}

/// The mended `cuda_std` needs `libm`, which the published one has only by way of `vek`.
fn libm_of_vek(call: &Call) -> Result<PathBuf> {
    let vek = call.dependency("vek").context("cuda_std does not depend on vek")?;
    let listing = rustc().arg("-Zls=root").arg(vek).arg(format!("--target={TARGET}")).output()?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let libm = listing.split_whitespace().find(|word| word.starts_with("libm-"));
    let file = format!("lib{}.rmeta", libm.context("vek does not depend on libm")?);
    let folders = call.values("-L").filter_map(|it| it.strip_prefix("dependency="));
    let mut candidates = folders.map(|folder| Path::new(folder).join(&file));
    candidates.find(|path| path.is_file()).with_context(|| format!("cannot find {file}"))
}

/// Merges the crate and all that it uses into one bitcode file, and turns that into PTX.
fn link_module(call: &Call, name: &str, scratch: &Path, options: &Options) -> Result<()> {
    let out_dir = Path::new(call.value("--out-dir")?);
    let stem = format!("{name}{}", call.variant());
    let ptx = out_dir.join(format!("{stem}.ptx"));
    if call.0[0].ends_with("clippy-driver") && env::var_os(LINT_VARIABLE).is_some() {
        // Cargo never takes clippy's work for a real build's, so that will write the file again.
        return Ok(fs::write(ptx, "")?);
    }

    // Fat LTO refuses to write an rlib, so an empty crate that depends on this one is linked.
    let mut flags = device_flags(options);
    // LTO runs only on the way to a link, but the linker has nothing left to do.
    let lto = ["--crate-name=module", "-Clto=fat", "--emit=llvm-bc,link", "-Clinker=true"];
    flags.extend(lto.map(String::from));
    flags.push(format!("--extern=kernels={}", out_dir.join(format!("lib{stem}.rlib")).display()));
    let is_merged =
        call.compile_beside("#![no_std] extern crate kernels;", "cdylib", &flags, scratch)?;
    ensure!(is_merged, "cannot link the kernels of `{name}`");

    link::write_ptx(name, &scratch.join("module.bc"), &ptx, options)?;
    Ok(fs::remove_dir_all(scratch)?)
}
