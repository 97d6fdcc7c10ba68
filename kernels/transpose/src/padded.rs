//! Step 3, the SDK's best: one unused word at the end of each row of the tile.
//!
//! Each row now starts one bank further on, so a column is spread over all 32.

use crate::{Size, coalesced::through_shared};
use cuda_std::kernel;

pub use crate::coalesced::SIDE;

/// Transposes a matrix.
///
/// # Safety
/// The crate's launch contract.
#[kernel]
pub unsafe fn padded(input: &[f32], output: *mut f32, size: Size) {
    // SAFETY: as the caller promises.
    unsafe { through_shared::<{ SIDE + 1 }>(input, output, size) }
}
