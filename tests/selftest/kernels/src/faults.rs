//! Kernels with a bug planted in each. A comment marks the line that the report must name.

use crate::{THREADS, tid};
use cuda_std::{kernel, shared_array, thread};

/// Reads a neighbour's slot, which it may not have written yet.
#[kernel]
pub unsafe fn missing_barrier(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    *slots.add(tid()) = tid() as u32; // the other side of missing-barrier
    *out.add(tid()) = *slots.add(tid() ^ 1); // fault: missing-barrier
}

/// Overwrites a slot that a thread of another warp may not have read yet.
#[kernel]
pub unsafe fn missing_second_barrier(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    *slots.add(tid()) = tid() as u32;
    thread::sync_threads();
    let theirs = *slots.add(THREADS - 1 - tid()); // fault: missing-second-barrier
    slots.add(tid()).write_volatile(theirs);
    *out.add(tid()) = theirs;
}

/// Lets one thread too many through.
#[kernel]
pub unsafe fn off_by_one(length: usize, out: *mut u32) {
    if tid() <= length {
        out.add(tid()).write(1); // fault: off-by-one
    }
}

/// Runs off the end of one shared array, towards the next.
#[kernel]
pub unsafe fn shared_overrun(out: *mut u32) {
    let (first, second) = (shared_array![u32; THREADS], shared_array![u32; THREADS]);
    *second.add(tid()) = 2;
    *first.add(tid() + 1) = 1; // fault: shared-overrun
    thread::sync_threads();
    *out.add(tid()) = *first.add(tid()) + *second.add(tid());
}

/// Copies a word for each thread. The host gives it bad addresses.
#[kernel]
pub unsafe fn copy(input: *const u32, out: *mut u32) {
    let value = input.add(tid()).read(); // fault: use-after-free, uninitialised, misaligned, host-pointer
    out.add(tid()).write(value);
}

/// Reads the half of an array that nobody wrote.
#[kernel]
pub unsafe fn uninitialised_shared(out: *mut u32) {
    let slots = shared_array![u32; THREADS];
    if tid() < THREADS / 2 {
        *slots.add(tid()) = tid() as u32;
    }
    thread::sync_threads();
    *out.add(tid()) = *slots.add(tid()); // fault: uninitialised-shared
}

/// Keeps a pointer into a `Box` that is gone.
#[kernel]
pub unsafe fn dangling_box(out: *mut u32) {
    let pointer = core::hint::black_box(&raw const *alloc::boxed::Box::new(tid() as u32));
    *out.add(tid()) = *pointer; // fault: dangling-box
}

/// Has a barrier that only some threads reach, on their way to one that all do.
#[kernel]
pub unsafe fn divergent_barrier(out: *mut u32) {
    if tid() < 16 {
        thread::sync_threads(); // fault: divergent-barrier
        *out.add(tid()) = 1;
    }
    thread::sync_threads(); // the other side of divergent-barrier
}

/// Has a barrier that only some threads reach, while the others exit.
#[kernel]
pub unsafe fn skipped_barrier(out: *mut u32) {
    if tid() < 16 {
        thread::sync_threads(); // fault: skipped-barrier
    }
    *out.add(tid()) = 1;
}

/// Waits for a warp of which half is waiting for the block.
#[kernel]
pub unsafe fn deadlock(out: *mut u32) {
    if tid().is_multiple_of(2) {
        thread::sync_threads(); // fault: deadlock
    } else {
        *out.add(tid()) = support::warp::shuffle_xor(1, 1);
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
    descend(out.add(tid()));
}

/// Fails an assertion in one thread.
#[kernel]
pub unsafe fn assertion(_out: *mut u32) {
    cuda_std::assert_ne!(tid(), 5); // fault: assertion
}

/// Has two bounds checks, and fails the second.
#[kernel]
pub unsafe fn index(list: &[u32], out: *mut u32) {
    let first = list[tid() / 2];
    *out.add(tid()) = first + list[tid()]; // fault: index
}

/// Waits for a sum of tenths to equal a number that it steps over.
#[kernel]
pub unsafe fn forever(out: *mut u32) {
    let mut x = tid() as f32;
    #[rustfmt::skip]
    while x != 1.05 { x += 0.1 }; // fault: forever
    *out.add(tid()) = core::hint::black_box(x).to_bits();
}
