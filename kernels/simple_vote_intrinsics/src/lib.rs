//! The kernel of `simpleVoteIntrinsics`.
#![no_std]

use cuda_std::{kernel, thread};
use support::warp;

/// Has each warp vote on its 32 `votes`. Each thread writes what it learns: whether any was not 0,
/// whether all were, and a bit for each lane's.
///
/// # Safety
/// The launch is one-dimensional, of whole warps. Each thread has a vote, and a place in `outcomes`.
#[kernel]
pub unsafe fn vote(votes: &[u8], outcomes: *mut [u32; 3]) {
    let me = thread::index_1d() as usize;
    let yes = votes[me] != 0;
    // SAFETY: the whole warp is here, and the place is this thread's. A vote goes through no memory,
    // and needs no barrier.
    unsafe {
        outcomes.add(me).write([warp::any(yes).into(), warp::all(yes).into(), warp::ballot(yes)])
    }
}
