//! Step 1, the SDK's simple kernel: each warp has 16 x 16 accumulators, and loads straight from
//! global memory.
//!
//! Two tensor-core instructions need eight loads, so the tensor cores mostly wait.

use crate::{Lines, Shape, THREADS, Tile};
use cuda_std::kernel;
use support::{
    Unroll,
    mma::{self, DEPTH_BYTES, Element, Fp8, Sum, Tf32, bf16, f16},
    warp,
};

/// The block's warps stand in 4 rows of 2.
pub const TILE: Tile = Tile { rows: 64, columns: 32, shared_bytes: 0 };

/// Computes C = A x B.
///
/// # Safety
/// The crate's launch contract, with [`TILE`].
#[kernel(max_threads = THREADS, instances(<f16>, <bf16>, <Tf32>, <Fp8>, <i8>, <f64>))]
pub unsafe fn simple<T: Element>(a: &[T], b: &[T], c: *mut Sum<T>, shape: Shape) {
    let Shape { m, n, k } = shape;
    let ((top, left), warp) = (TILE.origin(shape), warp::index() as usize);
    let (top, left) = (top + warp / 2 * 16, left + warp % 2 * 16);
    let (a, b) = (Lines::new(a, m, top, k), Lines::new(b, n, left, k));

    let mut sums = [[T::Sum::default(); 4]; 2];
    for depth in (0..a.line_bytes).step_by(DEPTH_BYTES) {
        let word = |lines: Lines, line, byte| match lines.locate(line, depth + byte) {
            // SAFETY: the word is inside the matrix, at a multiple of 4 bytes.
            (word, true) => unsafe { word.cast::<u32>().read() },
            (_, false) => 0,
        };
        let of_a = mma::gather_a::<T>(|row, byte| word(a, row, byte));
        for half in (0..2).unroll() {
            let of_b =
                mma::gather_b::<T>(|column, byte| word(b, half * mma::COLUMNS + column, byte));
            // SAFETY: the whole warp is here.
            unsafe { T::mma(&mut sums[half], of_a, of_b) };
        }
    }
    for half in (0..2).unroll() {
        // SAFETY: C has that size, and these elements are this warp's alone.
        unsafe { mma::store(c, (m, n), (top, left + half * mma::COLUMNS), sums[half]) };
    }
}
