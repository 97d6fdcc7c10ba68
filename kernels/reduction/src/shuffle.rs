//! Step 3: a warp folds its values in registers, with shuffles, and needs no barrier for it.
//!
//! Only the warps' sums go through shared memory. But a thread still reads just one number in its
//! life, so too few reads are in flight to keep the memory busy.

use crate::{Number, finish, own_value};
use cuda_std::{kernel, thread};
use support::{Unroll, shared, warp};

/// Sums each block's values.
///
/// # Safety
/// The crate's launch contract.
#[kernel(instances(<i32>, <f32>, <f64>))]
pub unsafe fn shuffle<T: Number>(values: &[T], block_sums: *mut T) {
    // SAFETY: the whole block is here.
    unsafe { finish(block_sums, fold_block(own_value(values))) }
}

/// The sum of `value` over the block, in its first thread. The whole block must make this call.
#[inline(always)]
pub(crate) unsafe fn fold_block<T: Number>(value: T) -> T {
    let warp_sums = shared!([T; 32]).cast::<T>();
    let (warp, lane) = (warp::index(), warp::lane());
    // SAFETY: whole warps fold, and each writes its own place before the barrier.
    unsafe {
        let of_warp = fold_warp(value);
        if lane == 0 {
            *warp_sums.add(warp as usize) = of_warp;
        }
        thread::sync_threads();
        if warp > 0 {
            return of_warp;
        }
        let has_warp = lane < thread::block_dim_x() / warp::SIZE;
        fold_warp(if has_warp { *warp_sums.add(lane as usize) } else { T::default() })
    }
}

/// The sum of `value` over the warp, in its first lane. The whole warp must make this call.
#[inline(always)]
unsafe fn fold_warp<T: Number>(mut value: T) -> T {
    for half in [16, 8, 4, 2, 1].into_iter().unroll() {
        // SAFETY: as the caller promises.
        value = value + unsafe { warp::shuffle_down(value, half) };
    }
    value
}
