//! Turns a crate's merged, unoptimised bitcode into PTX.
//!
//! The order is the point: all that rustc cannot say about a GPU is recorded first, and only then
//! does LLVM optimise. What its code generator would get wrong is rewritten last.

mod addresses;
mod atomics;
mod barriers;
mod calls;
mod cells;
mod convergence;
mod emit;
mod float_bits;
mod floats;
mod kernels;
mod library;
mod limits;
mod lines;
mod negation;
mod parameters;
mod statics;
mod text;
mod unroll;

use crate::{
    llvm::{Crash, Function, Instruction, Module, isolated},
    options::Options,
};
use anyhow::{Context, Result, bail};
use calls::CallGraph;
use std::path::Path;

/// The wrapper moves the source paths of library crates under this one.
pub const LIBRARY_PREFIX: &str = "/library/";

pub fn write_ptx(name: &str, bitcode: &Path, ptx: &Path, options: &Options) -> Result<()> {
    let link = || {
        let flags = floats::llvm_flags(options);
        let mut module = Module::read(bitcode, &options.arch.to_string(), &flags)?;
        let notes = optimise(&mut module, options)?;
        generate(&mut module, &notes, ptx, options)
    };
    let Some(Crash(reason)) = isolated(link)? else { return Ok(()) };
    bail!(
        "LLVM's optimiser failed on the kernels of `{name}`: {reason}\n\
         help: unless it ran out of memory, that is a fault of the compiler; please report it"
    )
}

/// Returns the kernels' notes for the host.
fn optimise(module: &mut Module, options: &Options) -> Result<String> {
    library::redirect_calls(module, options);
    // Most of `core` is unused, and is dropped before anything walks it.
    let visible = module.functions().into_iter().filter(|f| f.take_section() == ".visible");
    let visible: Vec<Function> = visible.collect();
    let is_exported = |function: Function| function.is_kernel() || visible.contains(&function);
    keep_only(module, |function| is_exported(function) || library::is_replacement(function))?;
    library::replace_operations(module)?;
    keep_only(module, is_exported)?;
    limits::check_names(module)?;

    statics::place(module)?;
    cells::apply_markers(module);
    // The address in an `Output` reaches its kernel as a plain number.
    markers(module, "__link_global").into_iter().for_each(Instruction::replace_with_global_pointer);
    convergence::mark(module);
    floats::set_subnormal_mode(module, options);

    // Inlining brings each marker into the kernel or the loop that it is about.
    module.optimise(c"function(sroa),cgscc(inline,function(sroa)),globaldce")?;
    limits::check_constants(module)?;
    kernels::apply_markers(module)?;
    let notes = kernels::take_contracts(module)?;
    unroll::apply_markers(module)?;
    if options.fuse {
        floats::allow_fusion(module);
    }
    module.optimise(c"default<O3>")?;
    Ok(notes)
}

fn generate(module: &mut Module, notes: &str, ptx: &Path, options: &Options) -> Result<()> {
    cells::make_plain(module);
    atomics::lower(module, options.arch)?;
    if options.guard_addresses {
        addresses::hide_wrapping_casts(module)?;
    }

    let calls = CallGraph::new(module);
    limits::check(module, &calls, options.arch)?;
    emit::choose_ptx_version(module, &calls, options.arch)?;
    lines::resolve(module);
    if options.emit_ir {
        module.write_ir(&ptx.with_extension("ll"))?;
    }
    if options.emit_bitcode {
        module.write_bitcode(&ptx.with_extension("bc"))?;
    }

    let (stack_bytes, at_risk) = (calls.hidden_stack_bytes(), barriers::at_risk(&calls));
    emit::write(module, ptx, |text| {
        let text = floats::pin_rounding(&lines::drop_unused_files(&text));
        let text = statics::spell_negative_offsets(&atomics::widen_scope(&text));
        let text = barriers::unalign(&negation::make_wrapping(&text), &at_risk);
        let text = parameters::name_first(&float_bits::copy_before_use(&text));
        calls::note_stack(text::insert_at_top(&text, notes), stack_bytes)
    })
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
