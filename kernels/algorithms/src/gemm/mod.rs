//! GEMM: `C = alpha * A x B + beta * C`, for each matrix of a batch.
//!
//! | Kernel | For |
//! |---|---|
//! | [`FewRows`] | A memory-bound GEMM with one row or a few, which reads B once |
//! | [`OnCores`] | Tiles on the plain cores, from any layout |
//! | [`OnTensorCores`] | Tiles on the tensor cores. An operand in another layout goes through [`Pack`] first. |
//!
//! Each can *split K*: several blocks share a tile's dot products, and [`Combine`] adds up their
//! results. That fills the device when C is small.

mod combine;
pub mod cores;
mod element;
mod few_rows;
mod pack;
mod problem;
pub mod tensor;

pub use combine::{Combine, Splits};
pub use cores::OnCores;
pub use element::{Accumulator, Element};
pub use few_rows::FewRows;
pub use pack::Pack;
pub use problem::{Operand, Output, Problem};
pub use tensor::OnTensorCores;

/// What the host needs to know of a kernel, to choose among them and to launch it.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// The part of C that a block computes.
    pub rows: usize,
    pub columns: usize,
    /// How much of the dot products a block takes at a time: a *slab*.
    pub depth: usize,
    /// How many slabs it has on their way from global memory.
    pub slabs_ahead: usize,
    /// The share of the arithmetic units' peak that it can reach, as an estimate.
    pub efficiency: f64,
}

/// A kernel that multiplies. There is a block for each tile, split and batch.
pub trait Gemm<T: Element>: crate::Algorithm {
    fn new(problem: Problem<T>) -> Self;
    fn tile(problem: &Problem<T>) -> Tile;
}
