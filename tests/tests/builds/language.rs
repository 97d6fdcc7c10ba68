//! Which kernel crates build, and what is said about those that cannot.

use tests::{Ended, scratch::Scratch};

const KERNEL: &str = "kernels/beta/src/lib.rs";

/// A crate's items, and the parts of its error: the place, the limit and the remedy.
const LIMITS: &[(&str, &[&str])] = &[
    ("#[kernel] pub unsafe fn k(_: &mut [f32]) {}", &["cannot take a `&mut`", "write `support::Output<f32>`"]),
    (
        "#[kernel] pub unsafe fn k(_: [u32; 9000]) {}",
        &["`k` (kernels/beta/src/lib.rs:2) has 36000 bytes of parameters", "`DeviceBox`"],
    ),
    (
        "#[kernel] pub unsafe fn k() { core::hint::black_box(&mut [0u8; 600_000]); }",
        &["`k` (", "a thread's stack holds 524288", "in a buffer"],
    ),
    (
        "#[inline(never)] fn half() { core::hint::black_box(&mut [0u8; 300_000]); }
         #[kernel] pub unsafe fn k() { let mut a = [0u8; 300_000]; half(); core::hint::black_box(&mut a); }",
        &["`k` (", "and its calls have 6000", "in a buffer"],
    ),
    (
        "#[kernel] pub unsafe fn k() { core::hint::black_box(support::shared!([u8; 60_000])); }",
        &["`k` (", "60000 bytes of shared statics", "`dynamic_shared_mem()`"],
    ),
    (
        "#[address_space(constant)] static mut C: u32 = 0;
         #[kernel] pub unsafe fn k() { unsafe { C = 1 } }",
        &["`k` (kernels/beta/src/lib.rs:3) writes `C`", "`#[address_space(global)]`"],
    ),
    (
        "#[address_space(constant)] static mut C: [u32; 9] = [0; 9];
         #[kernel] pub unsafe fn k(n: usize) { for c in unsafe { &mut C[..n] } { *c = 1 } }",
        &["`k` (kernels/beta/src/lib.rs:3) writes `C`"],
    ),
    ("pub use std::f32::consts::PI;", &["`beta_kernels` uses `std`", "use `core` and `alloc`"]),
    ("#[kernel] pub unsafe fn WARP_SZ() {}", &["`WARP_SZ` has a name that PTX reserves", "rename"]),
    (
        "pub struct Ring(pub &'static Ring); pub static RING: Ring = Ring(&RING);",
        &["cycle involving `RING`", "link them by index"],
    ),
    (
        "extern crate alloc;
         #[kernel] pub unsafe fn free() { core::hint::black_box(alloc::vec![1]); }",
        &["the kernel `free` has the name of a C function", "rename"],
    ),
    (
        "#[repr(C, align(32))] pub struct Wide(u8);
         #[inline(never)] extern \"C\" fn first(wide: Wide) -> u8 { wide.0 }
         #[kernel] pub unsafe fn k() { core::hint::black_box(first(Wide(1))); }",
        &["aligned to more than 16 bytes", "`first`", "pass a reference"],
    ),
    (
        "#[inline(never)] fn triple(x: f64) -> f64 { (x as f128 * 3.1) as f64 }
         #[kernel] pub unsafe fn k(x: *mut f64) { unsafe { *x = triple(*x) } }",
        &["`beta_kernels::triple` (", "cannot be compiled for the GPU", "without that operation"],
    ),
];

pub fn limits_are_errors_with_a_remedy(scratch: &Scratch) {
    let working = scratch.read(KERNEL);
    for (items, parts) in LIMITS {
        scratch.write(KERNEL, &format!("#![feature(f128)] use cuda_std::*;\n{items}"));
        let ended = scratch.xtask("build-all beta").exits(1);
        let ended = parts.iter().fold(ended, |ended, part| ended.complains(part));
        for noise in ["LLVM ERROR", "panicked", "--crate-name"] {
            assert!(!ended.stderr.contains(noise), "{}", ended.stderr);
        }
    }
    scratch.write(KERNEL, &working);
}

/// It has no `#![no_std]`, enables a feature that we do too, and denies an unused import.
const AS_FOR_NIGHTLY: &str = r#"
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]
#![deny(unused_imports)]
use cuda_std::GpuFloat;

mod without_the_import {
    pub fn wave(x: f32) -> f32 { x.sin() }
}

#[cuda_std::kernel]
pub unsafe fn memcpy(table: [f32; 2000], at: usize, out: *mut f32) {
    unsafe { *out = table[at - 1].exp() + without_the_import::wave(*out) };
}"#;

/// The method must not call itself.
const FORWARDING: &str = r#"
trait Number { fn sqrt(self) -> Self; }
impl Number for f32 { fn sqrt(self) -> f32 { self.sqrt() } }
#[cuda_std::kernel] pub unsafe fn root(x: *mut f32) { unsafe { *x = Number::sqrt(*x) } }"#;

/// Its `fract` is not the float's own, and its names are the macro's too.
const WITH_ITS_OWN_NAMES: &str = r#"
#![deny(warnings)]
trait Shader { fn fract(self) -> u32; }
impl Shader for f32 { fn fract(self) -> u32 { 7001 } }

mod with_the_import {
    use cuda_std::GpuFloat;
    pub fn wave(x: f32) -> f32 { x.sin() }
}

#[derive(Clone, Copy)] pub struct Probe(f32);
#[derive(Clone, Copy)] pub struct KernelParameter(*mut u32);

#[cuda_std::kernel]
pub unsafe fn shade(x: Probe, out: KernelParameter) {
    unsafe { *out.0 = with_the_import::wave(x.0).fract() };
}"#;

pub fn crates_written_for_other_toolchains_build(scratch: &Scratch) {
    let working = scratch.read(KERNEL);
    scratch.write(KERNEL, FORWARDING);
    scratch.xtask("run beta").exits(0).prints("sqrt.rn.f32");
    scratch.write(KERNEL, WITH_ITS_OWN_NAMES);
    scratch.xtask("run beta").exits(0).prints(", 7001;");
    scratch.write(KERNEL, AS_FOR_NIGHTLY);
    scratch.xtask("run beta").exits(0).prints(".version 8.1").prints(".entry memcpy(");
    let mut for_the_host = std::process::Command::new(env!("CARGO"));
    for_the_host.args(["check", "--release", "--package=beta_kernels"]).current_dir(&scratch.root);
    Ended::of(for_the_host.env("CARGO_TARGET_DIR", scratch.root.join("target"))).exits(0);
    scratch.write(KERNEL, &working);
}

/// Such a crate has no line tables, and the optimiser moves the user's code into it.
pub fn a_registry_crate_calls_back(scratch: &Scratch) {
    let files = [KERNEL, "kernels/beta/Cargo.toml", ".cargo/config.toml"];
    let working = files.map(|file| scratch.read(file));
    scratch.write(
        "registry/caller/Cargo.toml",
        "[package]\nname = \"caller\"\nversion = \"1.0.0\"\nedition = \"2024\"",
    );
    scratch.write("registry/caller/.cargo-checksum.json", r#"{"files": {}}"#);
    scratch.write(
        "registry/caller/src/lib.rs",
        "#![no_std] #[inline(never)] pub fn apply(f: fn(u32) -> u32, x: u32) -> u32 { f(x) }",
    );
    let registry = r#"
[registries]
local.index = "file:///local"
[source]
local = { registry = "file:///local", replace-with = "folder" }
folder.directory = "registry"
"#;
    scratch.write(files[2], &(working[2].clone() + registry));
    scratch.edit(
        files[1],
        "[dependencies]",
        "[dependencies]\ncaller = { version = \"1\", registry = \"local\" }",
    );
    scratch.write(files[0], "#[cuda_std::kernel] pub unsafe fn k(x: *mut u32) { unsafe { *x = caller::apply(|x| x ^ 7002, *x) } }");
    scratch.xtask("run beta").exits(0).prints(", 7002;");
    files.iter().zip(&working).for_each(|(file, text)| scratch.write(file, text));
}

pub fn a_helper_crate_gets_float_methods_with_cuda_std(scratch: &Scratch) {
    let files = [KERNEL, "kernels/beta/Cargo.toml", "helper/src/lib.rs", "helper/Cargo.toml"];
    let working = files.map(|file| scratch.read(file));
    scratch.write(
        files[0],
        "#[cuda_std::kernel] pub unsafe fn k(x: *mut f32) { unsafe { *x = helper::root(*x) } }",
    );
    scratch.edit(files[1], "[dependencies]", "[dependencies]\nhelper.path = \"../../helper\"");
    scratch.write(files[2], "pub fn root(x: f32) -> f32 { x.sqrt() }");
    scratch.xtask("build-all beta").exits(1).complains("with `cuda_std`: make it a dependency");
    scratch.write(files[3], &format!("{}\n[dependencies]\ncuda_std = \"0.2\"", working[3]));
    scratch.xtask("run beta").exits(0).prints("sqrt.rn.f32");
    files.iter().zip(&working).for_each(|(file, text)| scratch.write(file, text));
}
