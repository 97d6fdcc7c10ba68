//! The kernel of `simpleTemplates`.
#![no_std]

use core::ops::Add;
use cuda_std::{kernel, thread};
use cust_core::DeviceCopy;
use support::shared;

/// A type of our own. It is `repr(C)`, so that the host and the device lay it out alike.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
pub struct Complex(pub f32, pub f32);

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

/// Replaces each of `N` values on a ring with the sum of itself and its two neighbours.
///
/// PTX has no generics, so `instances` lists what to compile it for.
///
/// # Safety
/// The launch is one block of `N` threads, and `ring` has `N` values.
#[kernel(instances(<f32, 32>, <i32, 64>, <Complex, 128>))]
pub unsafe fn add_neighbours<T: Copy + Add<Output = T>, const N: usize>(ring: *mut T) {
    let (copy, me) = (shared!([T; N]), thread::thread_idx_x() as usize);
    // SAFETY: each thread writes only its own places, and reads the others' after the barrier.
    unsafe {
        (*copy)[me] = *ring.add(me);
        thread::sync_threads();
        *ring.add(me) = (*copy)[(me + N - 1) % N] + (*copy)[me] + (*copy)[(me + 1) % N];
    }
}
