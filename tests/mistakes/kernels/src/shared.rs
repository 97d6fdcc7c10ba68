//! Races in shared memory, and barriers of a part of a block.

use crate::tid;
use cuda_std::{kernel, shared_array, thread};
use support::{atomic, warp};

/// Counts into shared bins without atomics.
#[kernel]
pub unsafe fn shared_histogram(is_fixed: bool, out: *mut u32) {
    let bins = shared_array![u32; 64];
    *bins.add(tid()) = 0;
    thread::sync_threads();
    if is_fixed {
        atomic::add_in_shared(bins.add(tid() % 4), 1);
    } else {
        *bins.add(tid() % 4) += 1; // mistake: shared-histogram
    }
    thread::sync_threads();
    *out.add(tid()) = *bins.add(tid());
}

/// Counts on a warp to run in lockstep.
#[kernel]
pub unsafe fn warp_in_lockstep(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 32];
    *slots.add(tid()) = tid() as u32; // mistake: warp-in-lockstep
    if is_fixed {
        warp::sync();
    }
    *out.add(tid()) = *slots.add(31 - tid()); // mistake: warp-in-lockstep
}

/// Has a barrier for each warp, and reads another warp's slot.
#[kernel]
pub unsafe fn warp_barrier_for_a_block(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 64];
    *slots.add(tid()) = tid() as u32; // mistake: warp-barrier-for-a-block
    warp::sync();
    let partner = tid() ^ if is_fixed { 31 } else { 63 };
    *out.add(tid()) = *slots.add(partner); // mistake: warp-barrier-for-a-block
}

/// Has a barrier for each half of a warp, and reads the other half's slot.
#[kernel]
pub unsafe fn disjoint_masks(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 32];
    *slots.add(tid()) = tid() as u32; // mistake: disjoint-masks
    sync_lanes!(0xffff_u32 << (tid() & 16));
    let partner = tid() ^ if is_fixed { 15 } else { 31 };
    *out.add(tid()) = *slots.add(partner); // mistake: disjoint-masks
}

/// Has a named barrier for each half of a block, and reads the other half's slot.
#[kernel]
pub unsafe fn disjoint_barriers(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 128];
    *slots.add(tid()) = tid() as u32; // mistake: disjoint-barriers
    named_barrier!(1 + tid() as u32 / 64, 64);
    let partner = tid() ^ if is_fixed { 63 } else { 127 };
    *out.add(tid()) = *slots.add(partner); // mistake: disjoint-barriers
}

/// Has a producer warp announce its data before it writes them.
#[kernel]
pub unsafe fn arrival_too_early(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 32];
    if tid() >= 32 {
        if !is_fixed {
            arrive!(1, 64);
        }
        *slots.add(tid() - 32) = tid() as u32; // mistake: arrival-too-early
        if is_fixed {
            arrive!(1, 64);
        }
    } else {
        named_barrier!(1, 64);
        *out.add(tid()) = *slots.add(tid()); // mistake: arrival-too-early
    }
}

/// Takes a fence for a barrier.
#[kernel]
pub unsafe fn fence_for_a_barrier(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 64];
    *slots.add(tid()) = tid() as u32; // mistake: fence-for-a-barrier
    if is_fixed {
        thread::sync_threads();
    } else {
        thread::device_fence();
    }
    *out.add(tid()) = *slots.add(63 - tid()); // mistake: fence-for-a-barrier
}

/// Waits for more threads than take part.
#[kernel]
pub unsafe fn barrier_count_too_high(is_fixed: bool, out: *mut u32) {
    if tid() < 64 {
        named_barrier!(1, if is_fixed { 64 } else { 96 }); // mistake: barrier-count-too-high
        *out.add(tid()) = 1;
    }
    thread::sync_threads();
}

/// Has a barrier in a loop that some threads leave sooner.
#[kernel]
pub unsafe fn barrier_in_a_ragged_loop(is_fixed: bool, out: *mut u32) {
    let len = core::hint::black_box(100);
    let mut start = 0;
    while start + if is_fixed { 0 } else { tid() } < len {
        *out.add(tid()) += u32::from(start + tid() < len);
        thread::sync_threads(); // mistake: barrier-in-a-ragged-loop
        start += 64;
    }
}

/// Reads what a lane wrote before it exited, past a barrier that leaves that lane out.
#[kernel]
pub unsafe fn exited_writer(is_fixed: bool, out: *mut u32) {
    let slots = shared_array![u32; 2];
    *slots.add(tid()) = 5 + tid() as u32; // mistake: exited-writer
    if is_fixed || tid() == 0 {
        sync_lanes!(if is_fixed { 3u32 } else { 1 });
        *out.add(tid()) = *slots.add(tid() ^ 1); // mistake: exited-writer
    }
}
