//! The kernel of `simpleVoteIntrinsics`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel, warp};

/// Has each warp vote on its 32 `votes`. Each thread writes what it learns: whether any was not 0,
/// whether all were, and a bit for each lane's.
#[kernel]
pub fn vote(votes: &[u8], outcomes: Output<[u32; 3]>) {
    let (i, outcome) = outcomes.own().expect("every lane must take part in a vote");
    let yes = votes[i] != 0;
    // A vote goes through no memory, and needs no barrier.
    *outcome = [warp::any(yes).into(), warp::all(yes).into(), warp::ballot(yes)];
}
