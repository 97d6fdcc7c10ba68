//! Stops LLVM from making a barrier or a shuffle depend on a condition.
//!
//! On a CPU it is harmless to copy a call into both arms of an `if`. On a GPU the two copies are two
//! different barriers, and threads that take different arms never meet. LLVM leaves alone what is
//! marked `convergent`, but rustc marks nothing.

use crate::llvm::Module;

/// Marks all that might hide such an operation. LLVM unmarks the functions that prove to have none.
pub fn mark(module: &Module) {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.add_attribute("convergent");
        let opaque = function.instructions().filter(|instruction| instruction.is_opaque_call());
        opaque.for_each(|call| call.add_call_attribute("convergent"));
    }
}
