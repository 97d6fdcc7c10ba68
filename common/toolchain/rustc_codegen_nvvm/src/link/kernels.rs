//! Turns what `#[kernel]` recorded about an entry point into LLVM attributes.

use super::{marker_argument, markers};
use crate::llvm::Module;
use anyhow::Result;

pub fn apply_markers(module: &Module) -> Result<()> {
    for marker in markers(module, "__link_launch_bounds") {
        for (index, key) in (0..).zip(["nvvm.maxntid", "nvvm.minctasm", "nvvm.cluster_dim"]) {
            let bound = marker_argument(marker, index)?;
            if bound != 0 {
                marker.block().function().set_attribute(key, &bound.to_string());
            }
        }
        marker.erase();
    }

    // Nothing writes a `&[T]` while the kernel runs. Knowing that, LLVM loads it with `ld.global.nc`.
    for marker in markers(module, "__link_read_only") {
        if let Some(parameter) = marker.parameter_operand(0) {
            let kernel = marker.block().function();
            kernel.add_parameter_attribute(parameter, "noalias");
            kernel.add_parameter_attribute(parameter, "readonly");
        }
        marker.erase();
    }
    Ok(())
}
