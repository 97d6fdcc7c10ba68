//! Step 4, where the SDK ends: each thread first adds up many values by itself.
//!
//! The tree is then a small part of the work, and one small launch finishes the sum. The speed depends
//! on how many reads are in flight: try `--maxblocks=64`, which is the SDK's default.

use crate::{Number, finish, shuffle::fold_block};
use cuda_std::kernel;
use support::grid;

/// Sums each block's share of the values.
///
/// # Safety
/// The crate's launch contract, with any number of blocks.
#[kernel(instances(<i32>, <f32>, <f64>))]
pub unsafe fn grid_stride<T: Number>(values: &[T], block_sums: *mut T) {
    // Neighbouring threads read neighbouring values, and then the whole grid moves on.
    let mine = (grid::thread_index() as usize..values.len()).step_by(grid::thread_count() as usize);
    let sum = mine.fold(T::default(), |sum, at| sum + values[at]);
    // SAFETY: the whole block is here.
    unsafe { finish(block_sums, fold_block(sum)) }
}
