//! Device-wide reductions, scans, selections, transforms, histograms and sorts, as in CUB; a GEMM; and an FFT.
//!
//! ```
//! use gpu_runtime::Gpu;
//! use primitives::{Order, Primitives, Queue, op};
//!
//! # fn main() -> gpu_runtime::Result {
//! let gpu = Gpu::emulated()?;
//! let primitives = Primitives::load(&gpu)?;
//! let mut queue = Queue::new(&primitives)?;
//!
//! let values = gpu.upload(&[30i64, -5, 12])?;
//! assert_eq!(queue.reduce(&values, op::Sum)?, 37);
//!
//! let mut sorted = gpu.zeros(3)?;
//! queue.sort(&values, Order::ASCENDING, &mut sorted)?;
//! assert_eq!(sorted.download()?, [-5, 12, 30]);
//! # Ok(()) }
//! ```
//!
//! [`Queue`] has them all. Their kernels are in `kernels/algorithms`, whose `instances!` compiles them
//! for your own types and operators.

mod catalogue;
mod fft;
mod gemm;
mod histogram;
mod order;
mod queue;
mod reduce;
mod scan;
mod scratch;
mod segmented;
mod select;
mod single;
mod sort;
mod transform;

pub use algorithms::op;
pub use catalogue::Primitives;
/// What [`Sum`], [`Scan`] and [`Sort`] work on.
pub use cust::memory::DeviceBuffer;
pub use fft_kernels::FftFloat;
pub use gemm::{GemmChoice, GemmElement, GemmOverride, GemmPlan, GemmSharing, Matrix};
pub use gpu_runtime::{Slice, SliceMut};
pub use order::{Order, SortKey};
pub use primitives_kernels::{sort::Key, sum::Summand};
pub use queue::Queue;
pub use segmented::Offset;
pub use single::{Records, Scan, Sort, Sum};
pub use support::{
    Complex,
    mma::{Fp8, Tf32, bf16, f16},
};
