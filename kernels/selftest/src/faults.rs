//! Kernels with a bug planted in each. A comment marks the line that the report must name.

use crate::{THREADS, me};
use cuda_std::{kernel, shared_array, thread};

/// Reads a neighbour's slot, which it may not have written yet.
#[kernel]
pub unsafe fn missing_barrier(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    *slots.add(me()) = me() as u32; // the other side of missing-barrier
    *out.add(me()) = *slots.add(me() ^ 1); // fault: missing-barrier
}

/// Overwrites a slot that a thread of another warp may not have read yet.
#[kernel]
pub unsafe fn missing_second_barrier(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    *slots.add(me()) = me() as u32;
    thread::sync_threads();
    let theirs = *slots.add(THREADS - 1 - me()); // fault: missing-second-barrier
    slots.add(me()).write_volatile(theirs);
    *out.add(me()) = theirs;
}

/// Lets one thread too many through.
#[kernel]
pub unsafe fn off_by_one(length: usize, out: *mut u32) {
    if me() <= length {
        out.add(me()).write(1); // fault: off-by-one
    }
}

/// Runs off the end of one shared array, towards the next.
#[kernel]
pub unsafe fn shared_overrun(out: *mut u32) {
    let (first, second) = (shared_array![u32; THREADS], shared_array![u32; THREADS]);
    *second.add(me()) = 2;
    *first.add(me() + 1) = 1; // fault: shared-overrun
    thread::sync_threads();
    *out.add(me()) = *first.add(me()) + *second.add(me());
}

/// Copies a word for each thread. The host gives it bad addresses.
#[kernel]
pub unsafe fn copy(input: *const u32, out: *mut u32) {
    let value = input.add(me()).read(); // fault: use-after-free, uninitialised, misaligned, host-pointer
    out.add(me()).write(value);
}

/// Reads the half of an array that nobody wrote.
#[kernel]
pub unsafe fn uninitialised_shared(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    if me() < THREADS / 2 {
        *slots.add(me()) = me() as u32;
    }
    thread::sync_threads();
    *out.add(me()) = *slots.add(me()); // fault: uninitialised-shared
}

/// Keeps a pointer into a `Box` that is gone.
#[kernel]
pub unsafe fn dangling_box(out: *mut u32) {
    let pointer = core::hint::black_box(&raw const *alloc::boxed::Box::new(me() as u32));
    *out.add(me()) = *pointer; // fault: dangling-box
}

/// Has a barrier that only some threads reach, on their way to one that all do.
#[kernel]
pub unsafe fn divergent_barrier(out: *mut u32) {
    if me() < 16 {
        thread::sync_threads(); // fault: divergent-barrier
        *out.add(me()) = 1;
    }
    thread::sync_threads(); // the other side of divergent-barrier
}

/// Has a barrier that only some threads reach, while the others exit.
#[kernel]
pub unsafe fn skipped_barrier(out: *mut u32) {
    if me() < 16 {
        thread::sync_threads(); // fault: skipped-barrier
    }
    *out.add(me()) = 1;
}

/// Waits for a warp of which half is waiting for the block.
#[kernel]
pub unsafe fn deadlock(out: *mut u32) {
    if me().is_multiple_of(2) {
        thread::sync_threads(); // fault: deadlock
    } else {
        *out.add(me()) = support::warp::shuffle_xor(1, 1);
    }
}

/// Never stops calling itself.
#[kernel]
pub unsafe fn endless_recursion(out: *mut u32) {
    #[inline(never)]
    unsafe fn descend(out: *mut u32) {
        if out.read_volatile() != 7 {
            descend(out); // fault: endless-recursion
            out.write_volatile(0);
        }
    }
    descend(out.add(me()));
}

/// Fails an assertion in one thread.
#[kernel]
pub unsafe fn assertion(_out: *mut u32) {
    cuda_std::assert_ne!(me(), 5); // fault: assertion
}

/// Has two bounds checks, and fails the second.
#[kernel]
pub unsafe fn index(list: &[u32], out: *mut u32) {
    let first = list[me() / 2];
    *out.add(me()) = first + list[me()]; // fault: index
}
