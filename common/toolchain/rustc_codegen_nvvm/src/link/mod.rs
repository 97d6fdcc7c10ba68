//! Turns a crate's merged, unoptimised bitcode into PTX.
//!
//! The order is the point: all that rustc cannot say about a GPU is recorded first, and only then
//! does LLVM optimise.

mod convergence;
mod floats;
mod kernels;
mod lines;
mod statics;
mod unroll;

use crate::{
    llvm::{Function, Instruction, Module},
    options::Options,
};
use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

/// The wrapper moves the source paths of library crates under this one.
pub const LIBRARY_PREFIX: &str = "/library/";

/// The functions that the driver supplies when it loads a module.
const SYSTEM_CALLS: &[&str] = &["vprintf", "malloc", "free", "__assertfail"];

pub fn write_ptx(bitcode: &Path, ptx: &Path, options: &Options) -> Result<()> {
    // LLVM picks the lowest PTX version that has the target; warp shuffles need 6.0 at least.
    let features = if options.arch.capability() < 70 { "+ptx60" } else { "" };
    let flags = floats::llvm_flags(options);
    let mut module = Module::read(bitcode, &options.arch.to_string(), features, &flags)?;

    // Most of `core` is unused, and is dropped before anything walks it.
    let visible = module.functions().into_iter().filter(|f| f.take_section() == ".visible");
    let visible: Vec<Function> = visible.collect();
    let is_exported = |function: Function| function.is_kernel() || visible.contains(&function);
    keep_only(&mut module, |function| is_exported(function) || floats::is_replacement(function))?;
    floats::replace_operations(&module, options)?;
    keep_only(&mut module, is_exported)?;

    statics::place(&module)?;
    convergence::mark(&module);
    floats::set_subnormal_mode(&module, options);

    // Inlining brings each marker into the kernel or the loop that it is about.
    module.optimise(c"function(sroa),cgscc(inline,function(sroa)),globaldce")?;
    kernels::apply_markers(&module)?;
    unroll::apply_markers(&module)?;
    if options.fuse {
        floats::allow_fusion(&module);
    }

    module.optimise(c"default<O3>")?;
    require_definitions(&module)?;
    lines::resolve(&module);
    if options.emit_ir {
        module.write_ir(&ptx.with_extension("ll"))?;
    }
    if options.emit_bitcode {
        module.write_bitcode(&ptx.with_extension("bc"))?;
    }
    let text = floats::pin_rounding(&lines::drop_unused_files(&module.into_ptx()?));
    fs::write(ptx, text).with_context(|| format!("cannot write {}", ptx.display()))
}

/// Drops every function that the wanted ones do not reach.
fn keep_only(module: &mut Module, wanted: impl Fn(Function) -> bool) -> Result<()> {
    let unwanted = module.functions().into_iter().filter(|&f| !f.is_declaration() && !wanted(f));
    unwanted.for_each(Function::make_internal);
    module.optimise(c"globaldce")
}

/// The calls of a function that exists only to tell the link step something.
fn markers(module: &Module, name: &str) -> Vec<Instruction> {
    module.function(name).map(Function::calls).unwrap_or_default()
}

/// A marker's argument, which the macros always write as a constant.
fn marker_argument(marker: Instruction, index: u32) -> Result<u64> {
    marker.constant_operand(index).context("a `__link_*` function needs constant arguments")
}

/// Reports now, by name, what would otherwise fail when the driver loads the module.
fn require_definitions(module: &Module) -> Result<()> {
    let declared =
        module.functions().into_iter().filter(|f| f.is_declaration() && !f.is_intrinsic());
    let functions = declared.map(Function::name).filter(|name| !SYSTEM_CALLS.contains(&&**name));
    let statics = module.globals().into_iter().filter(|global| global.is_declaration());
    let statics =
        statics.map(|global| global.name()).filter(|name| name != statics::DYNAMIC_SHARED);
    let missing: Vec<String> = functions.chain(statics).collect();
    ensure!(
        missing.is_empty(),
        "a kernel uses `{}`, which nothing defines for the GPU",
        missing.join("`, `")
    );
    Ok(())
}
