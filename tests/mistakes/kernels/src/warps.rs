//! Shuffles, votes and warp barriers whose lanes do not fit their masks.

use crate::tid;
use cuda_std::{kernel, thread};
use support::{atomic, warp};

const LOW_HALF: u32 = 0xffff;

/// Adds up 1000 ones, while the last warp's spare lanes have exited.
#[kernel]
pub unsafe fn exited_lanes(is_fixed: bool, out: *mut u32) {
    let has_value = thread::index_1d() < 1000;
    if !has_value && !is_fixed {
        return;
    }
    let sum = warp::sum(u32::from(has_value)); // mistake: exited-lanes
    if warp::lane() == 0 {
        atomic::add(out, sum);
    }
}

/// Reduces a block of 48 as if its second warp were whole. Its twin drops what it gets from the rest.
#[kernel]
pub unsafe fn partial_warp(is_fixed: bool, out: *mut u32) {
    let mut sum = 1;
    for distance in [16, 8, 4, 2, 1] {
        let above = warp::shuffle_down(sum, distance); // mistake: partial-warp
        if !is_fixed || thread::thread_idx_x() + distance < thread::block_dim_x() {
            sum += above;
        }
    }
    if warp::lane() == 0 {
        atomic::add(out, sum);
    }
}

/// Takes an index from a lane that has exited.
#[kernel]
pub unsafe fn undefined_index(is_fixed: bool, out: *mut u32) {
    if tid() < 20 {
        let last = warp::shuffle(tid() as u32, if is_fixed { 19 } else { 31 }); // mistake: undefined-index
        *out.add(tid()) = 1 + *out.add(64 + last as usize % 32);
    }
}

/// Branches on a value from a lane that has exited.
#[kernel]
pub unsafe fn undefined_condition(is_fixed: bool, out: *mut u32) {
    if tid() < 20 {
        let next = warp::shuffle_down(tid() as u32, 1); // mistake: undefined-condition
        if (!is_fixed || tid() < 19) && next % 2 == 1 {
            atomic::add(out, 1);
        }
    }
}

/// Shuffles within half a warp, from the other half.
#[kernel]
pub unsafe fn source_outside_the_mask(is_fixed: bool, out: *mut u32) {
    let (half, source) = (tid() as u32 & 16, 7);
    let source = if is_fixed { half + source } else { source };
    *out.add(tid()) = shuffle!(LOW_HALF << half, tid() as u32, source); // mistake: source-outside-the-mask
}

/// Has the whole warp shuffle with the mask of its first half.
#[kernel]
pub unsafe fn shuffle_outside_its_mask(is_fixed: bool, out: *mut u32) {
    if !is_fixed || tid() < 16 {
        *out.add(tid()) = shuffle!(LOW_HALF, tid() as u32, 7); // mistake: shuffle-outside-its-mask
    }
}

/// The same with a vote.
#[kernel]
pub unsafe fn vote_outside_its_mask(is_fixed: bool, out: *mut u32) {
    if !is_fixed || tid() < 16 {
        *out.add(tid()) = ballot!(LOW_HALF); // mistake: vote-outside-its-mask
    }
}

/// The same with a warp barrier.
#[kernel]
pub unsafe fn barrier_outside_its_mask(is_fixed: bool, out: *mut u32) {
    if !is_fixed || tid() < 16 {
        sync_lanes!(LOW_HALF); // mistake: barrier-outside-its-mask
    }
    *out.add(tid()) = 1;
}

/// Has half a warp shuffle and the other half vote, each for the whole warp.
#[kernel]
pub unsafe fn shuffle_meets_vote(is_fixed: bool, out: *mut u32) {
    let mask = if is_fixed { LOW_HALF << (tid() & 16) } else { !0 };
    *out.add(tid()) = if tid() < 16 {
        shuffle!(mask, tid() as u32, 7) // mistake: shuffle-meets-vote
    } else {
        ballot!(mask) // mistake: shuffle-meets-vote
    };
}

/// Has a shuffle in a branch, while the other lanes go on to a warp barrier.
#[kernel]
pub unsafe fn shuffle_meets_barrier(is_fixed: bool, out: *mut u32) {
    if tid() < 16 {
        let mask = if is_fixed { LOW_HALF } else { !0 };
        *out.add(tid()) = shuffle!(mask, tid() as u32, 7); // mistake: shuffle-meets-barrier
    }
    warp::sync(); // mistake: shuffle-meets-barrier
}

/// Has lanes name each other in masks that differ.
#[kernel]
pub unsafe fn masks_that_differ(is_fixed: bool, out: *mut u32) {
    let mask = if is_fixed || tid() < 16 { !0 } else { !0xff };
    *out.add(tid()) = ballot!(mask); // mistake: masks-that-differ
}
