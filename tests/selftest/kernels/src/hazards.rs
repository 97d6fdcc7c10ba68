//! Code that is miscompiled if it is optimised as code for a CPU would be.

use crate::{emit, tid};
use cuda_std::{address_space, kernel, thread};
use support::warp;

/// A shuffle between two tests of one condition: jump threading would give each arm its own copy.
#[kernel]
pub unsafe fn shuffle_between_branches(out: *mut u32) {
    between_branches(out, |value| warp::shuffle_xor(value, 1));
}

/// The same around a barrier that is hidden in a function.
#[kernel]
pub unsafe fn barrier_between_branches(out: *mut u32) {
    #[inline(never)]
    fn meet(value: u32) -> u32 {
        value + thread::sync_threads_count(1)
    }
    between_branches(out, meet);
}

#[inline(always)]
unsafe fn between_branches(out: *mut u32, together: impl Fn(u32) -> u32) {
    let (row, is_odd) = (out.add(3 * tid()), tid() % 2 == 1);
    row.write_bytes(0, 3);
    if is_odd {
        row.write_volatile(1);
    }
    row.add(1).write(together(tid() as u32));
    if is_odd {
        row.add(2).write_volatile(2);
    }
}

/// A thread must see what another wrote to a shared static, not its initialiser or its own write.
#[kernel]
pub unsafe fn shared_across_barriers(out: *mut u32) {
    #[address_space(shared)]
    static mut MESSAGE: u32 = 7;

    // If the initialiser is believed, this store changes nothing and can go.
    if tid() == 0 {
        MESSAGE = 7;
    }
    thread::sync_threads();
    let first = MESSAGE;

    #[address_space(shared)]
    static mut TURNS: [u32; 2] = [0; 2];
    if tid() == 1 {
        TURNS[1] = 10;
    }
    thread::sync_threads();
    let second = TURNS[1];
    thread::sync_threads();
    if tid() == 2 {
        TURNS[1] = 20;
    }
    thread::sync_threads();
    emit(out, [first, second, TURNS[1]]);
}
