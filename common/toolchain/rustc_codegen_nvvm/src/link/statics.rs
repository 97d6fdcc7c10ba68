//! Moves statics to their address spaces.
//!
//! Until then a shared static looks like an ordinary one that only this thread can reach, and LLVM
//! would fold its initialiser into loads or keep it in a register across a barrier.

use super::{marker_argument, markers, text};
use crate::llvm::{Global, Module};
use anyhow::Result;

const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;

/// The memory whose size a launch gives.
pub const DYNAMIC_SHARED: &str = "dynamic_shared";

/// Shared memory is aligned for the widest access.
const VECTOR_BYTES: u32 = 16;

pub fn place(module: &Module) -> Result<()> {
    for global in module.globals() {
        let name = global.name();
        match global.take_section().as_str() {
            ".global" => global.replace_with(global.copy_to_space(GLOBAL), &name),
            ".constant" => global.replace_with(global.copy_to_space(CONSTANT), &name),
            ".shared" => {
                global.replace_with(shared(module, global.size(), global.alignment()), &name)
            }
            _ if name == "_Zcuda_std_dyn_shared" => global
                .replace_with(module.add_bytes("", None, VECTOR_BYTES, SHARED), DYNAMIC_SHARED),
            _ => {}
        }
    }

    // A static cannot be generic, so `support::shared!` calls a marker instead. The call is alone in
    // a function that rustc keeps, and makes once for each use of the macro and each type.
    for marker in markers(module, "__link_shared") {
        let (size, alignment) = (marker_argument(marker, 0)?, marker_argument(marker, 1)?);
        let holder = marker.block().function();
        marker.replace_with_address(shared(module, size, alignment as u32));
        holder.remove_attribute("noinline");
        holder.calls().into_iter().for_each(|call| call.remove_call_attribute("noinline"));
    }
    Ok(())
}

pub fn in_space(module: &Module, space: u32) -> Vec<Global> {
    module.globals().into_iter().filter(|global| global.address_space() == space).collect()
}

/// LLVM writes an address before a static's start as `generic(x)-8`, where ptxas wants `+-8`.
pub fn spell_negative_offsets(ptx: &str) -> String {
    text::edit_generated(ptx, |line| {
        let (head, value) = line.split_once(" = ").filter(|_| line.starts_with('.'))?;
        Some(format!("{head} = {}", value.replace(")-", ")+-")))
    })
}

fn shared(module: &Module, size: u64, alignment: u32) -> Global {
    let least = if size >= VECTOR_BYTES.into() { VECTOR_BYTES } else { 1 };
    // PTX has no empty arrays.
    module.add_bytes("shared", Some(size.max(1)), alignment.max(least), SHARED)
}
