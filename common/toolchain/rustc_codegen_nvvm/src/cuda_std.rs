//! The one place that adapts `cuda_std` 0.2.2: it writes a mended copy for the GPU build.

use anyhow::{Context, Result, ensure};
use std::{
    fs::{self, File},
    path::Path,
    time::UNIX_EPOCH,
};

/// Files of our own. Those that the published crate also has replace its versions.
const OUR_FILES: &[(&str, &str)] = &[
    ("__runtime/mod.rs", include_str!("../device/mod.rs")),
    ("__runtime/bits.rs", include_str!("../device/bits.rs")),
    ("__runtime/entry.rs", include_str!("../device/entry.rs")),
    ("__runtime/half.rs", include_str!("../device/half.rs")),
    ("__runtime/math.rs", include_str!("../device/math.rs")),
    ("__runtime/memory.rs", include_str!("../device/memory.rs")),
    ("__runtime/rounded.rs", include_str!("../device/rounded.rs")),
    ("__runtime/single.rs", include_str!("../device/single.rs")),
    ("__runtime/special.rs", include_str!("../device/special.rs")),
    ("__runtime/threads.rs", include_str!("../device/threads.rs")),
    ("__runtime/wide.rs", include_str!("../device/wide.rs")),
    ("atomic/intrinsics.rs", include_str!("../device/atomics.rs")),
    ("io.rs", include_str!("../device/io.rs")),
];

/// `(file, published text, replacement)`. Each text must occur, so a different release is noticed.
const EDITS: &[(&str, &str, &str)] = &[
    // Features and attributes that today's rustc has dropped, and those that our files need.
    ("lib.rs", "register_attr,\n        alloc_error_handler,\n        asm,", FEATURES),
    ("lib.rs", "register_attr(nvvm_internal)", "allow(warnings)"),
    ("lib.rs", "extern crate alloc;", PRELUDE),
    ("lib.rs", "#[alloc_error_handler]", ""),
    ("shared.rs", "#[nvvm_internal(addrspace(3))]", ""),
    // A panic only trapped.
    ("lib.rs", "unsafe { __nvvm_trap() };", "io::report_panic(_info)"),
    // The allocator ignored alignment.
    ("mem.rs", "malloc(layout.size()) as *mut u8", "crate::__runtime::allocate(layout)"),
    ("mem.rs", "free(ptr as *mut _);", "crate::__runtime::deallocate(ptr, _layout)"),
    // `log2` computed `log10`.
    (
        "float.rs",
        "fn log2(self) -> f32 {\n        f32_intrinsic!(self, log10())",
        "fn log2(self) -> f32 {\n        f32_intrinsic!(self, log2())",
    ),
    (
        "float.rs",
        "fn log2(self) -> f64 {\n        f64_intrinsic!(self, log10())",
        "fn log2(self) -> f64 {\n        f64_intrinsic!(self, log2())",
    ),
    // The system-wide atomics had the device's scope.
    ("atomic.rs", "SystemAtomicF32, 4, device", "SystemAtomicF32, 4, system"),
    ("atomic.rs", "SystemAtomicF64, 8, device", "SystemAtomicF64, 8, system"),
    // The float atomics used `atom` even on the stack. There they now take the host's way.
    (
        "atomic.rs",
        "#[cfg(target_os = \"cuda\")]",
        "if !crate::__runtime::is_on_stack(self.v.get()) { return",
    ),
    ("atomic.rs", "                    #[cfg(not(target_os = \"cuda\"))]", "}"),
    ("atomic.rs", "#[cfg(not(target_os = \"cuda\"))]", ""),
    // The architecture was compared as a string at run time.
    ("cfg.rs", r#"match env!("CUDA_ARCH") {"#, r#"const { match env!("CUDA_ARCH").as_bytes() {"#),
    ("cfg.rs", "\n            \"", "\n            b\""),
    ("cfg.rs", "invalid value\"),", "invalid value\"), }"),
    // Instructions that do not assemble.
    ("mem.rs", "_smem_size\",", "_smem_size;\","),
    ("misc.rs", "brkpt\"", "brkpt;\""),
    ("misc.rs", "%clock64\"", "%clock64;\""),
    (
        "misc.rs",
        "asm!(\n            \"pmevent {}\",\n            in(reg32) counter\n        )",
        "crate::__runtime::profiler_event(counter)",
    ),
    ("thread.rs", "\"nanosleep {}\"", "\"nanosleep.u32 {};\""),
    ("warp.rs", "%laneid\"", "%laneid;\""),
    ("ptr.rs", ".u64 {}, {}\"", ".u64 {}, {};\""),
    // A predicate was declared in one `asm!` and used in others, and clashed with itself if inlined.
    ("ptr.rs", "asm!(\".reg .pred p;\");", ""),
    ("ptr.rs", "asm!(\"selp.u32 {}, 1, 0, p;\", out(reg32) ret);", ""),
    ("ptr.rs", "\"isspacep.", "\"{{ .reg .pred p; isspacep."),
    (
        "ptr.rs",
        " p, {}\", in(reg64) ptr)",
        " p, {}; selp.u32 {}, 1, 0, p; }}\", in(reg64) ptr, out(reg32) ret)",
    ),
];

const FEATURES: &str =
    "stdarch_nvptx, core_intrinsics, freeze, allow_internal_unstable, const_type_name,";

const PRELUDE: &str = "extern crate alloc;
macro_rules! asm { ($($tokens:tt)*) => { core::arch::asm!($($tokens)*) } }
#[doc(hidden)]
pub mod __runtime;";

/// Writes the sources in `published`, mended, to `copy`.
pub fn write_mended(published: &Path, copy: &Path) -> Result<()> {
    for folder in ["", "atomic"] {
        for entry in published.join(folder).read_dir()? {
            let name = Path::new(folder).join(entry?.file_name());
            let is_ours = OUR_FILES.iter().any(|(ours, _)| name == Path::new(ours));
            if name.extension().is_some_and(|extension| extension == "rs") && !is_ours {
                let text = fs::read_to_string(published.join(&name))?;
                write(&copy.join(&name), &mend(&name, &text)?)?;
            }
        }
    }
    OUR_FILES.iter().try_for_each(|(name, text)| write(&copy.join(name), text))
}

fn mend(name: &Path, text: &str) -> Result<String> {
    let mut text = text.replace("\r\n", "\n");
    for (file, from, to) in EDITS.iter().filter(|(file, ..)| name == Path::new(file)) {
        ensure!(text.contains(from), "this is not cuda_std 0.2.2: its {file} lacks {from:?}");
        text = text.replace(from, to);
    }
    Ok(text)
}

/// The file is backdated: cargo compiles a crate again if a source is newer than the last attempt.
fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, text))
        .and_then(|()| File::options().write(true).open(path)?.set_modified(UNIX_EPOCH))
        .with_context(|| format!("cannot write {}", path.display()))
}
