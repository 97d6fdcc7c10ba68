//! Runs LLVM's code generator, and names the function at which that gives up.

use super::{calls::CallGraph, limits, lines};
use crate::llvm::{Crash, Function, Global, Module, isolated};
use anyhow::{Context, Result, bail};
use std::{fs, path::Path};
use toolchain_probe::Arch;

/// LLVM takes the lowest PTX version that has the target, which suits the most drivers. This raises
/// it for a module that needs more.
pub fn choose_ptx_version(module: &mut Module, calls: &CallGraph, arch: Arch) -> Result<()> {
    let is_large =
        |&kernel: &Function| limits::parameter_bytes(kernel) > limits::OLD_PARAMETER_BYTES;
    let needs = [
        (60, true), // warp shuffles
        (71, module.globals().into_iter().any(has_packed_address)),
        (81, calls.kernels().iter().any(is_large)),
    ];
    let needed = needs.into_iter().filter_map(|(version, holds)| holds.then_some(version)).max();
    match needed.filter(|&version| version > first_ptx_version(arch)) {
        Some(version) => module.set_ptx_version(version),
        None => Ok(()),
    }
}

/// Whether an address must be written a byte at a time, as in a packed struct.
fn has_packed_address(global: Global) -> bool {
    let is_aligned = |bytes: u64| bytes.is_multiple_of(8);
    global.addresses().iter().any(|&(offset, _)| !is_aligned(offset) || !is_aligned(global.size()))
}

fn first_ptx_version(arch: Arch) -> u32 {
    match arch.capability() {
        ..70 => 50,
        70..80 => 60,
        80 => 70,
        81..=86 => 71,
        87..=90 => 74,
        91.. => 86,
    }
}

/// Writes the PTX, as `finish` leaves it.
pub fn write(module: &Module, path: &Path, finish: impl Fn(String) -> String) -> Result<()> {
    let write = || {
        let ptx = finish(module.emit_ptx()?);
        fs::write(path, ptx).with_context(|| format!("cannot write {}", path.display()))
    };
    let Some(Crash(reason)) = isolated(write)? else { return Ok(()) };
    let culprit = culprit(module)?.map_or("a static".into(), lines::describe);
    bail!(
        "{culprit} cannot be compiled for the GPU\nnote: the code generator says: {reason}\n\
         help: if it uses an instruction of a later GPU, set `arch` under [package.metadata.kernels]; \
         otherwise write it without that operation or type"
    )
}

/// Finds a function that the code generator fails on, by halving. `None` if it fails with none.
fn culprit(module: &Module) -> Result<Option<Function>> {
    let defined: Vec<_> = module.functions().into_iter().filter(|f| !f.is_declaration()).collect();
    let fails_with = |kept: &[Function]| {
        let attempt = || {
            defined.iter().filter(|it| !kept.contains(it)).for_each(|it| it.discard_body());
            module.emit_ptx().map(drop)
        };
        isolated(attempt).map(|crash| crash.is_some())
    };
    if fails_with(&[])? {
        return Ok(None);
    }
    let mut suspects = &defined[..];
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        suspects = if fails_with(first)? { first } else { second };
    }
    Ok(suspects.first().copied())
}
