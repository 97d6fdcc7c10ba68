//! Data that one block hands to another through a flag, a ticket or a lock.

use crate::{bid, tid};
use core::sync::atomic::{
    AtomicU32,
    Ordering::{Acquire, Relaxed, Release},
};
use cuda_std::{kernel, thread};
use support::atomic;

#[inline(always)]
unsafe fn flag<'a>(out: *mut u32) -> &'a AtomicU32 {
    AtomicU32::from_ptr(out.add(2))
}

/// Sets its flag with no release.
#[kernel]
pub unsafe fn flag_without_release(is_fixed: bool, out: *mut u32) {
    if bid() == 1 {
        *out.add(1) = 42; // mistake: flag-without-release
        flag(out).store(1, if is_fixed { Release } else { Relaxed });
    } else {
        while flag(out).load(Acquire) == 0 {}
        *out = *out.add(1); // mistake: flag-without-release
    }
}

/// Reads its flag with no acquire.
#[kernel]
pub unsafe fn flag_without_acquire(is_fixed: bool, out: *mut u32) {
    if bid() == 0 {
        *out.add(1) = 42; // mistake: flag-without-acquire
        flag(out).store(1, Release);
    } else {
        while flag(out).load(if is_fixed { Acquire } else { Relaxed }) == 0 {}
        *out = *out.add(1); // mistake: flag-without-acquire
    }
}

/// Takes `volatile` for an ordering.
#[kernel]
pub unsafe fn volatile_flag(is_fixed: bool, out: *mut u32) {
    if bid() == 0 {
        *out.add(1) = 42; // mistake: volatile-flag
        if is_fixed {
            thread::device_fence();
        }
        out.add(2).write_volatile(1);
    } else {
        while out.add(2).read_volatile() == 0 {}
        thread::device_fence();
        *out = *out.add(1); // mistake: volatile-flag
    }
}

/// Has a fence that only its own block can count on.
#[kernel]
pub unsafe fn fence_of_block_scope(is_fixed: bool, out: *mut u32) {
    if bid() == 0 {
        *out.add(1) = 42; // mistake: fence-of-block-scope
        if is_fixed {
            thread::device_fence();
        } else {
            cuda_std::atomic::intrinsics::fence_acqrel_block();
        }
        flag(out).store(1, Relaxed);
    } else {
        while flag(out).load(Acquire) == 0 {}
        *out = *out.add(1); // mistake: fence-of-block-scope
    }
}

/// Has its fence on the wrong side of the write.
#[kernel]
pub unsafe fn write_after_the_fence(is_fixed: bool, out: *mut u32) {
    if bid() == 0 {
        thread::device_fence();
        *out.add(1) = 42; // mistake: write-after-the-fence
        if is_fixed {
            thread::device_fence();
        }
        flag(out).store(1, Relaxed);
    } else {
        while flag(out).load(Acquire) == 0 {}
        *out = *out.add(1); // mistake: write-after-the-fence
    }
}

/// Has one thread release what another warp may not have written yet.
#[kernel]
pub unsafe fn release_without_barrier(is_fixed: bool, out: *mut u32) {
    if bid() == 0 {
        *out.add(64 + tid()) = tid() as u32; // mistake: release-without-barrier
        if is_fixed {
            thread::sync_threads();
        }
        if tid() == 0 {
            flag(out).store(1, Release);
        }
    } else if tid() == 0 {
        while flag(out).load(Acquire) == 0 {}
        *out = *out.add(127); // mistake: release-without-barrier
    }
}

/// Has the last block add up the others' sums, which no fence has made visible.
#[kernel]
pub unsafe fn ticket_without_fence(is_fixed: bool, out: *mut u32) {
    *out.add(8 + bid()) = bid() as u32; // mistake: ticket-without-fence
    if is_fixed {
        thread::device_fence();
    }
    if atomic::add(out.add(2), 1) == thread::grid_dim_x() - 1 {
        thread::device_fence();
        for block in 0..thread::grid_dim_x() as usize {
            *out += *out.add(8 + block); // mistake: ticket-without-fence
        }
    }
}

/// Has a spin lock that excludes the others and orders nothing.
#[kernel]
pub unsafe fn relaxed_lock(is_fixed: bool, out: *mut u32) {
    while flag(out).swap(1, if is_fixed { Acquire } else { Relaxed }) == 1 {}
    *out += 1; // mistake: relaxed-lock
    flag(out).store(0, if is_fixed { Release } else { Relaxed });
}

/// Sets its flag with a plain store.
#[kernel]
pub unsafe fn plain_flag(is_fixed: bool, out: *mut u32) {
    if tid() == 0 {
        *out.add(1) = 42;
        if is_fixed {
            flag(out).store(1, Release);
        } else {
            *out.add(2) = 1; // mistake: plain-flag
        }
    } else if tid() == 32 {
        while if is_fixed { flag(out).load(Acquire) } else { out.add(2).read_volatile() } == 0 {} // mistake: plain-flag
        *out = *out.add(1);
    }
}
