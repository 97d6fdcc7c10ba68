//! Remembers what the rule has chosen, since working that out takes longer than a small GEMM.

use crate::catalogue::without_modules;
use algorithms::gemm::{Element, Operand, Problem};
use std::{any::type_name, collections::HashMap};

/// A queue that has seen this many shapes starts afresh.
const MAX_SHAPES: usize = 4096;

/// Overrides the rule, to test and to tune the kernels.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct GemmOverride {
    /// Which of those that can take the problem, counting round.
    pub kernel: usize,
    pub splits: usize,
    /// In place of the usual bound on packing.
    pub panel_bytes: Option<usize>,
}

/// How a GEMM was done.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct GemmChoice {
    pub(super) kernel: &'static str,
    pub splits: usize,
    pub threads: usize,
}

impl GemmChoice {
    pub fn kernel(&self) -> String {
        without_modules(self.kernel)
    }
}

/// The type, K and the batches, and each operand's lines and layout.
type Shape = (&'static str, [usize; 2], [(usize, [bool; 4]); 2]);

#[derive(Debug, Default)]
pub struct Choices {
    known: HashMap<Shape, Option<GemmOverride>>,
    pub last: Option<GemmChoice>,
}

impl Choices {
    /// What `rule` gives, or has given for a problem of the same shape and layout.
    pub fn get<T: Element>(
        &mut self,
        &Problem { a, b, k, .. }: &Problem<T>,
        batches: usize,
        rule: impl FnOnce() -> Option<GemmOverride>,
    ) -> Option<GemmOverride> {
        if self.known.len() == MAX_SHAPES {
            self.known.clear();
        }
        let layout = |it: Operand<T>| {
            let [quads, chunks] = [4, 16 / size_of::<T>()].map(|count| it.comes_in(count, k));
            (it.lines, [it.is_k_major(), quads, chunks, it.batch_stride == 0])
        };
        *self.known.entry((type_name::<T>(), [k, batches], [a, b].map(layout))).or_insert_with(rule)
    }
}
