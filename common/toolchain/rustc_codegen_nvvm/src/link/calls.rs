//! Who calls whom, and how much stack that may take.

use super::text;
use crate::llvm::{Function, Module};
use std::collections::{HashMap, HashSet};

/// For the registers that calls save, and for some levels of recursion.
const STACK_ALLOWANCE: u64 = 4 * 1024;

pub struct CallGraph {
    /// A call through a pointer counts as a call of each function whose address is taken.
    callees: HashMap<Function, Vec<Function>>,
    kernels: Vec<Function>,
    has_indirect_call: bool,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let defined: Vec<_> =
            module.functions().into_iter().filter(|f| !f.is_declaration()).collect();
        let pointed_to: Vec<_> = defined.iter().copied().filter(|f| f.is_address_taken()).collect();
        let (mut callees, mut has_indirect_call) = (HashMap::new(), false);
        for &function in &defined {
            let direct = function.instructions().filter_map(|each| each.callee());
            let mut called: Vec<_> = direct.filter(|callee| !callee.is_declaration()).collect();
            if function.instructions().any(|each| each.is_indirect_call()) {
                has_indirect_call = true;
                called.extend(&pointed_to);
            }
            callees.insert(function, called);
        }
        let kernels = defined.into_iter().filter(|function| function.is_kernel()).collect();
        Self { callees, kernels, has_indirect_call }
    }

    pub fn kernels(&self) -> &[Function] {
        &self.kernels
    }

    /// The kernel, and every function that it may call.
    pub fn reached_from(&self, kernel: Function) -> HashSet<Function> {
        let (mut reached, mut pending) = (HashSet::new(), vec![kernel]);
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(&self.callees[&function]);
            }
        }
        reached
    }

    /// The stack that a thread should have, if recursion or a pointer hides that from the driver.
    pub fn hidden_stack_bytes(&self) -> Option<u64> {
        let (mut depths, mut is_hidden) = (HashMap::new(), self.has_indirect_call);
        let kernels = self.kernels.iter();
        let deepest = kernels.map(|&it| self.depth(it, &mut depths, &mut is_hidden)).max()?;
        is_hidden.then_some(deepest + STACK_ALLOWANCE)
    }

    /// The variables on the deepest chain of calls from `function` that has no function twice.
    /// `depths` has `None` for the functions on the way here.
    fn depth(
        &self,
        function: Function,
        depths: &mut HashMap<Function, Option<u64>>,
        is_recursive: &mut bool,
    ) -> u64 {
        if let Some(&known) = depths.get(&function) {
            *is_recursive |= known.is_none();
            return known.unwrap_or(0);
        }
        depths.insert(function, None);
        let callees = self.callees[&function].iter();
        let below = callees.map(|&callee| self.depth(callee, depths, is_recursive)).max();
        let own: u64 = function.instructions().map(|each| each.stack_bytes()).sum();
        let depth = own + below.unwrap_or(0);
        depths.insert(function, Some(depth));
        depth
    }
}

/// Leaves the size in a comment, where `sdk::Gpu::load` reads it.
pub fn note_stack(ptx: String, bytes: Option<u64>) -> String {
    match bytes {
        Some(bytes) => text::insert_at_top(&ptx, &format!("// stack bytes: {bytes}\n")),
        None => ptx,
    }
}
