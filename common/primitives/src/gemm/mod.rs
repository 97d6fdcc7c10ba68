//! Checks a GEMM's arguments, and brings them to the form that the kernels take.

mod kernels;
mod launch;
mod matrix;
mod panel;
mod rule;

pub use kernels::GemmElement;
pub use matrix::Matrix;
pub(crate) use rule::Card;

use crate::{Queue, Slice, SliceMut, catalogue::without_modules, queue};
use algorithms::{
    Global,
    gemm::{Operand, Output, Problem, Splits},
};
use gpu_runtime::{Error, Result};
use matrix::Layout;
use panel::Panel;
use rule::Plan;

const PTX: &str = gpu_runtime::ptx!(gemm_kernels);
const TENSOR_PTX: &str = gpu_runtime::ptx!(gemm_tensor_kernels);

/// The tiles are wider than they are tall, so a C of up to this many columns is computed as its transpose.
const FEW_COLUMNS: usize = 32;

/// Overrides the rule, to test and to tune the kernels.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct GemmOverride {
    /// Which of those that can take the problem, counting round.
    pub kernel: usize,
    pub splits: usize,
    pub panel_bytes: usize,
}

impl Queue<'_> {
    /// Sets `c` to `alpha * a * b + beta * c`, for each matrix of its batch. An input that is one matrix
    /// serves them all.
    ///
    /// As in BLAS, `c` is not read if `beta` is 0, and neither are `a` and `b` if `alpha` is.
    pub fn gemm<'s, T: GemmElement>(
        &mut self,
        alpha: T::Sum,
        a: Matrix<impl Into<Slice<'s, T>>>,
        b: Matrix<impl Into<Slice<'s, T>>>,
        beta: T::Sum,
        c: Matrix<impl Into<SliceMut<'s, T::Sum>>>,
    ) -> Result {
        self.gemm_with(None, alpha, a, b, beta, c).map(drop)
    }

    /// Returns the name of the kernel, if one multiplies, and its splits.
    #[doc(hidden)]
    pub fn gemm_with<'s, T: GemmElement>(
        &mut self,
        forced: Option<GemmOverride>,
        alpha: T::Sum,
        a: Matrix<impl Into<Slice<'s, T>>>,
        b: Matrix<impl Into<Slice<'s, T>>>,
        beta: T::Sum,
        c: Matrix<impl Into<SliceMut<'s, T::Sum>>>,
    ) -> Result<Option<(String, usize)>> {
        let _entered = self.enter()?;
        let (a, b) = ((queue::input(a.data)?, a.layout), (queue::input(b.data)?, b.layout));
        let c = (queue::output(c.data)?, c.layout);
        let (problem, batches) = (problem(alpha, a, b, beta, c)?, c.1.batches);
        let card =
            self.primitives().with_gemm([PTX, TENSOR_PTX], |gpu| Card::of(gpu, TENSOR_PTX))?;
        if c.1.is_empty() {
            return Ok(None);
        }
        if problem.k == 0 || alpha == Default::default() {
            let (rows, columns) = (problem.a.lines, problem.b.lines);
            let scale = Splits { partials: Global::NONE, c: problem.c, rows, columns, count: 0 };
            // SAFETY: C has been checked.
            return unsafe { self.combine(scale, batches) }.map(|()| None);
        }

        let mut kernels = T::candidates(&problem);
        let plan = match forced {
            None => card.choose(kernels, &problem, batches),
            Some(GemmOverride { kernel, splits, panel_bytes }) => {
                kernels.retain(|it| card.admits(it, &problem));
                kernel.checked_rem(kernels.len()).map(|at| Plan {
                    panel: Panel::of(&kernels[at], &problem, batches, panel_bytes),
                    kernel: kernels.swap_remove(at),
                    splits: splits.clamp(1, problem.k),
                })
            }
        };
        let plan = plan.ok_or_else(|| Error::waived("the device has too little shared memory"))?;
        // SAFETY: the matrices have been checked, and the card admits the kernel.
        unsafe { self.multiply(problem, batches, &plan)? };
        Ok(Some((without_modules(plan.kernel.name), plan.splits)))
    }
}

fn problem<T: GemmElement>(
    alpha: T::Sum,
    (a_data, a): (Global<T>, Layout),
    (b_data, b): (Global<T>, Layout),
    beta: T::Sum,
    (c_data, c): (Global<T::Sum>, Layout),
) -> Result<Problem<T>> {
    if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) {
        let [a, b, c] = [a, b, c].map(|it| format!("{} x {}", it.rows, it.columns));
        return Err(Error::new(format!(
            "`a` is {a} and `b` is {b}, which do not multiply to `c`'s {c}"
        )));
    }
    for (name, layout, len) in [("a", a, a_data.len), ("b", b, b_data.len), ("c", c, c_data.len)] {
        layout.check(name, len)?;
        if layout.batches != 1 && layout.batches != c.batches {
            let (own, wanted) = (layout.batches, c.batches);
            return Err(Error::new(format!(
                "`{name}` is a batch of {own}, and `c` one of {wanted}"
            )));
        }
    }
    if !c.batches_are_apart() {
        return Err(Error::new("the matrices of `c`'s batch overlap"));
    }

    // C's transpose is B's times A's, so either side of C can be the one that the kernels call its rows.
    let swaps = match c.rows.min(c.columns) {
        ..=FEW_COLUMNS if c.rows != c.columns => c.columns < c.rows,
        _ => c.strides().1 != 1,
    };
    let operands = [(a_data, a), (b_data, b.transposed())].map(|(start, layout)| {
        let (line_stride, depth_stride) = layout.strides();
        Operand {
            start,
            line_stride,
            depth_stride,
            batch_stride: layout.batch_stride,
            lines: layout.rows,
        }
    });
    let (c, [first, second]) = if swaps { (c.transposed(), [1, 0]) } else { (c, [0, 1]) };
    let ((row_stride, column_stride), k) = (c.strides(), a.columns);
    let c = Output {
        start: c_data,
        row_stride,
        column_stride,
        matrix_stride: c.batch_stride,
        alpha,
        beta,
    };
    Ok(Problem { a: operands[first], b: operands[second], c, k, split_depth: k, splits: 1 })
}
