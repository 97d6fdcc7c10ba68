//! Which kernels each type has.

use crate::Queue;
use algorithms::gemm::{
    Element, FewRows, Gemm, OnCores, OnTensorCores, Problem, Tile, cores, tensor,
};
use gpu_runtime::Result;
use std::any::type_name;
use support::mma::{Tf32, bf16, f16};

/// A type that [`Queue::gemm`] multiplies, and the type of its C: `f32` and `f64` have their own, [`f16`](struct@f16),
/// [`bf16`] and [`Tf32`] have `f32`, and `i8` has `i32`.
pub trait GemmElement: Kernels {}

/// What a kernel asks of the operands and of the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Quads,
    /// It packs an operand that is not K-major and aligned.
    TensorCores,
    /// The same for A. B must be row-major and aligned.
    TensorCoresAndRowMajorB,
}

impl Needs {
    pub fn has_tensor_cores(self) -> bool {
        matches!(self, Self::TensorCores | Self::TensorCoresAndRowMajorB)
    }
}

/// A kernel, as it would take one problem.
pub struct Candidate<T: Element> {
    pub name: &'static str,
    pub needs: Needs,
    pub tile: Tile,
    pub threads: usize,
    pub min_blocks: usize,
    pub shared_bytes: usize,
    pub launch: unsafe fn(&mut Queue, usize, Problem<T>) -> Result,
}

impl<T: Element> Candidate<T> {
    /// How many of its tiles cover a C of this size.
    pub fn tiles(&self, [rows, columns]: [usize; 2]) -> usize {
        rows.div_ceil(self.tile.rows) * columns.div_ceil(self.tile.columns)
    }
}

fn candidate<T: Element, K: Gemm<T>>(needs: Needs, problem: &Problem<T>) -> Candidate<T> {
    Candidate {
        name: type_name::<K>(),
        needs,
        tile: K::tile(problem),
        threads: K::THREADS,
        min_blocks: K::MIN_BLOCKS,
        shared_bytes: K::SHARED_BYTES,
        // SAFETY: as the caller promises.
        launch: |queue, blocks, problem| unsafe { queue.launch(blocks, K::new(problem)) },
    }
}

/// It cannot be named outside this crate.
pub trait Kernels: Element {
    /// The unsigned integer of the same size.
    type Bits: bytemuck::Pod;
    fn candidates(problem: &Problem<Self>) -> Vec<Candidate<Self>>;
}

// `kernels/gemm` and `kernels/gemm_tensor` have the same lists.
macro_rules! kernels {
    ($($ty:ty, $bits:ty: quads [$($quads:ident)*], any [$($any:ident)*], tensor [$($tensor:ident)*] $(, row-major [$($rows:ident)*])?;)*) => {$(
        impl GemmElement for $ty {}

        impl Kernels for $ty {
            type Bits = $bits;

            fn candidates(problem: &Problem<Self>) -> Vec<Candidate<Self>> {
                vec![
                    candidate::<_, FewRows<$ty>>(Needs::Nothing, problem),
                    $(candidate::<_, OnCores<$ty, cores::$quads, true>>(Needs::Quads, problem),)*
                    $(candidate::<_, OnCores<$ty, cores::$any, false>>(Needs::Nothing, problem),)*
                    $(candidate::<_, OnTensorCores<$ty, tensor::$tensor>>(Needs::TensorCores, problem),)*
                    $($(candidate::<_, OnTensorCores<$ty, tensor::RowMajor<tensor::$rows>>>(Needs::TensorCoresAndRowMajorB, problem),)*)?
                ]
            }
        }
    )*};
}

kernels! {
    f32, u32: quads [Thin Small Medium Square Large], any [Thin Small Medium Large], tensor [];
    f64, u64: quads [Small Square], any [Small Square], tensor [Thin Small Square];
    f16, u16: quads [], any [Medium], tensor [Thin Small Square Large], row-major [Thin Small Square Large];
    bf16, u16: quads [], any [Medium], tensor [Thin Small Square Large], row-major [Thin Small Square Large];
    Tf32, u32: quads [], any [Medium], tensor [Thin Small Square Large];
    i8, u8: quads [], any [Medium], tensor [Thin Small Square Large];
}
