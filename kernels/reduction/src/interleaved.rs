//! Step 1, where the SDK starts: a tree in shared memory, in which neighbours pair up.
//!
//! The threads that add are scattered, so every warp stays busy while ever fewer of its lanes work.

use crate::{Number, finish, own_value};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};

/// Sums each block's values.
///
/// # Safety
/// The crate's launch contract, with a `T` of dynamic shared memory for each thread.
#[kernel(instances(<i32>, <f32>, <f64>))]
pub unsafe fn interleaved<T: Number>(values: &[T], block_sums: *mut T) {
    let (sums, me) = (dynamic_shared_mem::<T>(), thread::thread_idx_x() as usize);
    // SAFETY: a thread writes only its own sum, and reads one that is not written in the same round.
    unsafe {
        *sums.add(me) = own_value(values);
        for round in 0..thread::block_dim_x().ilog2() {
            let gap = 1 << round;
            thread::sync_threads(); // the round before is complete
            if me.is_multiple_of(2 * gap) {
                *sums.add(me) = *sums.add(me) + *sums.add(me + gap);
            }
        }
        finish(block_sums, *sums.add(me));
    }
}
