//! xtask and the toolchain at work, in a scratch workspace. Each new configuration compiles `core`,
//! so the steps share one workspace and run in order.

use crate::language;
use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};
use tests::{Ended, ptx::count, scratch::Scratch};

const KERNEL: &str = "kernels/alpha/src/lib.rs";
const BUILD_SCRIPT: &str = "samples/0_Tests/alpha/build.rs";

const ALPHA: &str = r#"
#[kernel]
pub unsafe fn alpha(x: &[f32], out: *mut f32, tags: *mut u32) {
    unsafe {
        *out = x[0] * x[1] + GpuFloat::sqrt(x[2]) / x[3];
        *tags -= 1;
        let from_outside = include_bytes!("../../../helper/data")[0] as u32 + 3000;
        let from_environment = option_env!("ALPHA_TAG").map_or(4001, |_| 4002);
        for tag in [1001, helper::TAG, from_outside, from_environment, thread::warp_size()] {
            tags.write_volatile(tag);
        }
    }
}"#;

#[test]
fn in_a_scratch_workspace() {
    let scratch = Scratch::create();
    scratch.add_sample("alpha", ALPHA);
    scratch.add_sample("beta", "#[kernel] pub unsafe fn beta() {}");
    scratch.write("helper/Cargo.toml", "[package]\nname = \"helper\"\nedition = \"2024\"");
    scratch.write("helper/src/lib.rs", "#![no_std] pub const TAG: u32 = 2001;");
    scratch.write("helper/data", "\x01");
    scratch.edit(
        "kernels/alpha/Cargo.toml",
        "[dependencies]",
        "[dependencies]\nhelper.path = \"../../helper\"",
    );
    let aliases = "[package.metadata.sample]\naliases = [\"beta2\"]\n[build-";
    scratch.edit("samples/0_Tests/beta/Cargo.toml", "[build-", aliases);

    build_all_links_and_lists(&scratch);
    edits_reach_the_ptx(&scratch);
    a_broken_kernel_stops_only_its_sample(&scratch);
    language::limits_are_errors_with_a_remedy(&scratch);
    language::crates_written_for_other_toolchains_build(&scratch);
    language::a_helper_crate_gets_float_methods_with_cuda_std(&scratch);
    language::a_registry_crate_calls_back(&scratch);
    options_are_refused_by_name(&scratch);
    the_next_build_mends_an_interrupted_one(&scratch);
    an_edit_of_the_toolchain_rebuilds_every_module(&scratch);
    options_take_effect(&scratch);
}

/// The PTX that is embedded in the sample, once it has been rebuilt.
fn run(scratch: &Scratch, sample: &str) -> Ended {
    scratch.xtask(&format!("run {sample}")).exits(0)
}

fn builds_of_core(scratch: &Scratch) -> usize {
    built_files(scratch, "libcore-*.rlib").len()
}

/// The kernel build's files of a name, wherever cargo has put them.
fn built_files(scratch: &Scratch, pattern: &str) -> Vec<String> {
    let folder = scratch.root.join("target/cuda-builder");
    let found = Ended::of(Command::new("find").arg(folder).args(["-name", pattern])).exits(0);
    found.stdout.lines().map(String::from).collect()
}

fn build_all_links_and_lists(scratch: &Scratch) {
    scratch.xtask("build-all alpha").exits(0).complains("1 built, 0 failed");
    let cores = builds_of_core(scratch);
    let at = |path| scratch.root.join(path);
    let (stale, copied) = (at("bin/linux/release/gone"), at("samples/0_Tests/beta/alpha"));
    for link in [&stale, &copied] {
        std::os::unix::fs::symlink("../../../target/release/alpha", link).unwrap();
    }
    scratch.xtask("build-all").exits(0).complains("2 built, 0 failed");
    assert_eq!(builds_of_core(scratch), cores, "the samples share one core");
    assert!(!stale.is_symlink() && !copied.is_symlink());
    let by_processor = format!("bin/{}/linux/release/beta2", std::env::consts::ARCH);
    for link in ["bin/linux/release/alpha", "samples/0_Tests/alpha/alpha", &by_processor].map(at) {
        assert!(link.is_file() && link.read_link().unwrap().is_relative(), "{}", link.display());
    }

    let again = scratch.xtask("build-all").exits(0);
    assert!(!again.stderr.contains("Compiling"), "nothing changed, but: {}", again.stderr);
    scratch.xtask("list").exits(0).prints("0_Tests\n  alpha").prints("also: beta2");
    scratch.xtask("run BETA2 -- -n=3 --json").exits(0).prints(r#"/beta2", "-n=3", "--json"]"#);
    scratch.xtask("run alpah").exits(1).complains("the nearest is alpha");
    scratch.xtask("build-all --arch sm_13").exits(1).complains("use one of sm_60");
    // These programs exit with 0, but report nothing.
    scratch.xtask("run-all").exits(1).prints("0 passed, 0 waived, 3 failed");
}

fn edits_reach_the_ptx(scratch: &Scratch) {
    let ptx = run(scratch, "alpha").prints(", 1001;").prints(", 2001;").prints(", 3001;").stdout;
    for opcode in ["fma.rn.f32", "sqrt.rn.f32", "div.rn.f32"] {
        assert_eq!(count(&ptx, opcode), 1, "{opcode}");
    }
    let modified = |file: String| fs::metadata(file).unwrap().modified().unwrap();
    let cuda_std_built = || built_files(scratch, "libcuda_std-*").into_iter().map(modified).max();
    let before = cuda_std_built().unwrap();
    scratch.edit(KERNEL, "1001", "1002");
    run(scratch, "alpha").prints(", 1002;");
    assert_eq!(cuda_std_built(), Some(before), "an edit of a kernel does not compile cuda_std");
    scratch.edit("helper/src/lib.rs", "2001", "2002");
    run(scratch, "alpha").prints(", 2002;");
    scratch.write("helper/data", "\x02");
    run(scratch, "alpha").prints(", 3002;").prints(", 4001;");
    Ended::of(scratch.command("run alpha").env("ALPHA_TAG", "1")).prints(", 4002;");
}

fn a_broken_kernel_stops_only_its_sample(scratch: &Scratch) {
    let working = scratch.read(KERNEL);
    scratch.edit(KERNEL, "*out = x[0]", "*out = true;\nx[0]");
    let ended = scratch.xtask("build-all").exits(1).complains("error[E0308]: mismatched types");
    let ended = ended.complains("--> kernels/alpha/src/lib.rs:7:").complains("1 built, 1 failed");
    assert!(!ended.complains("did not build: alpha").stderr.contains("panicked"));
    let link = |name| scratch.root.join("bin/linux/release").join(name);
    assert!(link("beta").exists() && !link("alpha").is_symlink());

    scratch.write(KERNEL, &working);
    scratch.edit(
        KERNEL,
        "*out =",
        "unsafe extern \"C\" { fn __nv_missing() -> f32; } *out = __nv_missing() +",
    );
    scratch.xtask("build-all").exits(1).complains("`__nv_missing`, which nothing defines");
    scratch.write(KERNEL, &working);
}

fn options_are_refused_by_name(scratch: &Scratch) {
    let plain = scratch.read(BUILD_SCRIPT);
    for option in ["nvvm_opts(false)", "nvptx_32(true)"] {
        scratch.write(BUILD_SCRIPT, &plain.replace(".embed", &format!(".{option}.embed")));
        let name = option.split('(').next().unwrap();
        scratch.xtask("build-all").exits(1).complains(&format!("error: `CudaBuilder::{name}"));
    }
    scratch.write(BUILD_SCRIPT, &plain);
}

fn an_edit_of_the_toolchain_rebuilds_every_module(scratch: &Scratch) {
    run(scratch, "alpha").prints(", 32;");
    scratch.edit("common/toolchain/cuda_std_macros/src/kernel.rs", "\"{}{}\"", "\"edited_{}{}\"");
    run(scratch, "alpha").prints(".entry edited_alpha(");
    run(scratch, "beta").prints(".entry edited_beta(");
    scratch.edit(
        "common/toolchain/rustc_codegen_nvvm/src/link/emit.rs",
        "fs::write(path, ptx)",
        "fs::write(path, ptx + \"// edited\")",
    );
    run(scratch, "alpha").prints("// edited");
    run(scratch, "beta").prints("// edited");
}

fn options_take_effect(scratch: &Scratch) {
    let options =
        ".ftz(true).fast_sqrt(true).fast_div(true).fma_contraction(false).emit_llvm_ir(true).embed";
    scratch.edit(BUILD_SCRIPT, ".embed", options);
    scratch.edit(
        "kernels/alpha/Cargo.toml",
        "[lib]",
        "[package.metadata.kernels]\narch = \"sm_90a\"\n[lib]",
    );
    built_files(scratch, "alpha_kernels*.ll").iter().for_each(|old| fs::remove_file(old).unwrap());

    let ended = Ended::of(scratch.command("run alpha").env("CUDA_SAMPLES_DEBUG", "1")).exits(0);
    let ptx = ended.prints(".target sm_90a\n").prints("__assertfail");
    let ptx = ptx.prints("panic_const_sub_overflow").stdout;
    let kernel = tests::ptx::kernel(&ptx, "edited_alpha");
    for opcode in ["mul.rn.ftz.f32", "add.rn.ftz.f32", "sqrt.approx.ftz.f32", "div.full.ftz.f32"] {
        assert_eq!(count(kernel, opcode), 1, "{opcode} in {kernel}");
    }
    assert_eq!(built_files(scratch, "alpha_kernels*.ll").len(), 1);
}

fn the_next_build_mends_an_interrupted_one(scratch: &Scratch) {
    scratch.xtask("build-all").exits(0);
    let mut was_interrupted = false;
    for (delay, tag) in [(200, 5001), (700, 5002), (1400, 5003)] {
        scratch.write("helper/src/lib.rs", &format!("#![no_std] pub const TAG: u32 = {tag};"));
        let mut build =
            scratch.command("build-all").process_group(0).stderr(Stdio::piped()).spawn().unwrap();
        // The delay counts from the start of the sample's build script, however busy the machine is.
        let mut progress = BufReader::new(build.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("Compiling alpha v")));
        std::thread::sleep(std::time::Duration::from_millis(delay));
        // As Ctrl-C does, to the whole group.
        Ended::of(Command::new("sh").args(["-c", &format!("kill -INT -{}", build.id())]));
        was_interrupted |= !build.wait().unwrap().success();

        // Two at once.
        let mut other = scratch.command("build-all").stderr(Stdio::null()).spawn().unwrap();
        scratch.xtask("build-all").exits(0);
        assert!(other.wait().unwrap().success());
        Ended::of(&mut Command::new(scratch.root.join("bin/linux/release/alpha")))
            .prints(&format!(", {tag};"));
    }
    assert!(was_interrupted);
}
