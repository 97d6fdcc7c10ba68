//! Step 2: the same tree, folded in half each round.
//!
//! The threads that add are now side by side, so whole warps drop out, and neighbouring lanes use
//! different banks of shared memory. Each round still costs a barrier.

use crate::{Number, finish, own_value};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};

/// Sums each block's values.
///
/// # Safety
/// The crate's launch contract, with a `T` of dynamic shared memory for each thread.
#[kernel(instances(<i32>, <f32>, <f64>))]
pub unsafe fn sequential<T: Number>(values: &[T], block_sums: *mut T) {
    let (sums, me) = (dynamic_shared_mem::<T>(), thread::thread_idx_x() as usize);
    let mut half = thread::block_dim_x() as usize / 2;
    // SAFETY: in each round the lower half is written, and the upper half is only read.
    unsafe {
        *sums.add(me) = own_value(values);
        while half > 0 {
            thread::sync_threads(); // the round before is complete
            if me < half {
                *sums.add(me) = *sums.add(me) + *sums.add(me + half);
            }
            half /= 2;
        }
        finish(block_sums, *sums.add(me));
    }
}
