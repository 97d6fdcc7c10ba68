//! Element-wise functions of one array or of two.

use crate::{Algorithm, Global, how_many, op::Function};
use bytemuck::Pod;
use core::mem::MaybeUninit;
use cuda_std::thread;
use support::Unroll;

const THREADS: usize = 256;
const MAX_ROWS: usize = 8;

const fn rows<Input>() -> usize {
    how_many(size_of::<Input>(), 4 * MAX_ROWS, MAX_ROWS)
}

/// Applies a [`Function`] to each `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Transform<T, F: Function<T>> {
    #[doc(hidden)]
    pub input: Global<T>,
    /// As long as the input.
    #[doc(hidden)]
    pub output: Global<F::Output>,
    #[doc(hidden)]
    pub function: F,
}

/// There is a block for each tile.
impl<T: Pod, F: Function<T>> Algorithm for Transform<T, F> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS * rows::<T>();

    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: as the caller promises.
        unsafe { apply(|at| *self.input.at(at), self.function, self.output) }
    }
}

/// Applies a [`Function`] to each pair of an `A` and a `B`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Zip<A, B, F: Function<(A, B)>> {
    #[doc(hidden)]
    pub a: Global<A>,
    #[doc(hidden)]
    pub b: Global<B>,
    /// As long as each input.
    #[doc(hidden)]
    pub output: Global<F::Output>,
    #[doc(hidden)]
    pub function: F,
}

/// There is a block for each tile.
impl<A: Pod, B: Pod, F: Function<(A, B)>> Algorithm for Zip<A, B, F> {
    const THREADS: usize = THREADS;
    const TILE: usize = THREADS * rows::<(A, B)>();

    #[inline(always)]
    unsafe fn run(self) {
        // SAFETY: as the caller promises.
        unsafe { apply(|at| (*self.a.at(at), *self.b.at(at)), self.function, self.output) }
    }
}

/// A thread starts all its loads before its first store, which they would otherwise wait for.
#[inline(always)]
unsafe fn apply<I: Copy, F: Function<I>>(
    read: impl Fn(usize) -> I,
    function: F,
    output: Global<F::Output>,
) {
    let rows = const { rows::<I>() };
    let first = thread::block_idx_x() as usize * THREADS * rows + thread::thread_idx_x() as usize;
    let (left, mut inputs) =
        (output.left(first, THREADS * rows), [MaybeUninit::uninit(); MAX_ROWS]);
    for row in (0..rows).unroll() {
        if ((row * THREADS) as u32) < left {
            inputs[row].write(read(first + row * THREADS));
        }
    }
    for row in (0..rows).unroll() {
        if ((row * THREADS) as u32) < left {
            // SAFETY: the input has been read, and the place is inside the output and this thread's.
            unsafe {
                *output.at(first + row * THREADS) = function.apply(inputs[row].assume_init())
            };
        }
    }
}
