//! The kernel of `simpleTemplates`.
#![no_std]
#![forbid(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use core::ops::Add;
use cuda_std::thread;
use cust_core::DeviceCopy;
use support::{Output, kernel, shared_cells};

/// A type of our own. It is `repr(C)`, so that the host and the device lay it out alike, and `Pod`,
/// so that it can live in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Pod, Zeroable)]
#[repr(C)]
pub struct Complex(pub f32, pub f32);

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

/// Replaces each of `N` values on a ring with the sum of itself and its two neighbours, in one block.
///
/// PTX has no generics, so `instances` lists what to compile it for.
#[kernel(block = N, instances(<f32, 32>, <i32, 64>, <Complex, 128>))]
pub fn add_neighbours<T: Pod + Add<Output = T>, const N: usize>(ring: Output<T>) {
    let copy = shared_cells!([T; N]);
    let (i, value) = ring.own().expect("the ring has a value for each thread");
    copy[i].set(*value);
    thread::sync_threads(); // each thread now reads what its neighbours wrote
    *value = copy[(i + N - 1) % N].get() + *value + copy[(i + 1) % N].get();
}
