//! The kernels of `fastWalshTransform`.
#![no_std]

use cuda_std::kernel;
use support::{Unroll, array_from_fn, grid, warp};

/// The most bits of the index that a thread's own values cover.
pub const MAX_BITS: u32 = 5;
#[doc(hidden)]
pub const MOST_BITS: u32 = MAX_BITS;
const VALUES: usize = 1 << MAX_BITS;
/// How many bits [`low_bits`] covers: the lane's, and then the thread's own.
pub const LOW_BITS: u32 = 5 + MAX_BITS;

/// The transform has a butterfly for each bit of the index: the two values that differ in that bit
/// become their sum and their difference. This does it for the first `bits`, in registers.
#[inline(always)]
fn butterflies(values: &mut [f32; VALUES], bits: u32) {
    for bit in (0..MAX_BITS).unroll() {
        if bit < bits {
            for low in (0..VALUES).unroll() {
                let high = low | 1 << bit;
                if high != low {
                    (values[low], values[high]) =
                        (values[low] + values[high], values[low] - values[high]);
                }
            }
        }
    }
}

/// Transforms the low [`LOW_BITS`] bits of the index. A warp's lanes take neighbours, and exchange them
/// with shuffles.
///
/// # Safety
/// The launch is one-dimensional, of whole warps, with a thread for each 32 values. The arrays have
/// that many, and may be the same.
#[kernel(max_threads = 128)]
pub unsafe fn low_bits(input: *const f32, output: *mut f32) {
    let first = grid::thread_index() as usize / 32 * (32 * VALUES) + warp::lane() as usize;
    // SAFETY: the values are this thread's alone, and the whole warp is here.
    unsafe {
        let mut values = array_from_fn(|i| *input.add(first + 32 * i));
        butterflies(&mut values, MAX_BITS);
        for i in (0..VALUES).unroll() {
            for mask in (0..5).unroll().map(|bit| 1 << bit) {
                let other = warp::shuffle_xor(values[i], mask);
                values[i] =
                    if warp::lane() & mask == 0 { other + values[i] } else { other - values[i] };
            }
            *output.add(first + 32 * i) = values[i];
        }
    }
}

/// Transforms this many `bits` of the index, from bit `lowest` up. So one trip through memory serves
/// several bits, and the accesses are still coalesced.
///
/// # Safety
/// The launch is one-dimensional, with a thread for each 2^`bits` of the `data`. `bits` is at most
/// [`MAX_BITS`], and the index has them all.
#[kernel(max_threads = 128)]
pub unsafe fn high_bits(data: *mut f32, lowest: u32, bits: u32) {
    let tid = grid::thread_index() as usize;
    let place = |i: usize| {
        data.wrapping_add((tid >> lowest << bits | i) << lowest | tid & ((1 << lowest) - 1))
    };
    // SAFETY: the values are this thread's alone.
    unsafe {
        let mut values = array_from_fn(|i| if i < 1 << bits { *place(i) } else { 0.0 });
        butterflies(&mut values, bits);
        for i in (0..VALUES).unroll() {
            if i < 1 << bits {
                *place(i) = values[i];
            }
        }
    }
}

/// Multiplies each of the `data` by its factor, and by `scale`.
///
/// # Safety
/// The launch is one-dimensional, and `data` is as long as `factors`.
#[kernel]
pub unsafe fn modulate(data: *mut f32, factors: &[f32], scale: f32) {
    for at in grid::stride(factors.len()) {
        // SAFETY: the value is this thread's alone.
        unsafe { *data.add(at) *= factors[at] * scale };
    }
}
