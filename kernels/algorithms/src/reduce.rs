//! A reduction in one launch.
//!
//! Each thread reads 16 bytes to an instruction, and starts several loads before it waits for the
//! first. The block that finishes last combines all the blocks' results, always in the same order, so
//! a floating-point result is the same on every run.

use crate::{
    Algorithm, Global, chunk,
    monoid::{Monoid, Of, Words},
    op::Operator,
};
use bytemuck::Pod;
use cuda_std::thread;
use support::block;

const THREADS: usize = 512;

type Reader = chunk::Reader<THREADS, 4>;

/// Combines all the `T`s with an [`Operator`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduce<T, O: Operator<T>> {
    #[doc(hidden)]
    pub input: Global<T>,
    #[doc(hidden)]
    pub result: Global<O::Output>,
    #[doc(hidden)]
    pub partials: Partials<Words<O::Output>>,
    #[doc(hidden)]
    pub operator: O,
}

/// Any grid will do.
impl<T: Pod, O: Operator<T>> Algorithm for Reduce<T, O> {
    const THREADS: usize = THREADS;
    const TILE: usize = Reader::tile::<T>();

    #[inline(always)]
    unsafe fn run(self) {
        let monoid = Of::new(self.operator);
        // SAFETY: as the caller promises.
        unsafe {
            let of_block = fold_grid(monoid, self.input, |it, index| monoid.lift(it, index));
            self.partials.finish(monoid, of_block, |total| *self.result.at(0) = total.0);
        }
    }
}

/// Shares the input out among the blocks, and combines this one's share.
///
/// # Safety
/// The whole block of 512 threads must make this call, and the input must be readable.
#[inline(always)]
pub unsafe fn fold_grid<T: Copy, M: Monoid>(
    monoid: M,
    input: Global<T>,
    lift: impl Fn(T, usize) -> M::Value,
) -> M::Value {
    // SAFETY: as the caller promises.
    unsafe {
        if M::IS_COMMUTATIVE {
            // Each chunk is combined by itself first, which shortens the chain of roundings.
            let (mut mine, mut of_chunk) = (monoid.identity(), None);
            Reader::for_each(input, |element, index, ends_chunk| {
                let value = lift(element, index);
                match of_chunk.take().map_or(value, |before| monoid.combine(before, value)) {
                    value if ends_chunk => mine = monoid.combine(mine, value),
                    value => of_chunk = Some(value),
                }
            });
            monoid.reduce_block(mine)
        } else {
            let run = input.len.div_ceil(thread::grid_dim_x() as usize);
            let start = input.len.min(thread::block_idx_x() as usize * run);
            monoid.fold_block(start..input.len.min(start + run), |at| lift(*input.at(at), at))
        }
    }
}

/// Where the blocks of a grid leave their results for the last one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Partials<V> {
    /// Room for a value from each block.
    pub values: Global<V>,
    /// A counter, which is 0 and is left so.
    pub finished: Global<u32>,
}

impl<V: Copy> Partials<V> {
    /// Combines every block's `value`, and has one thread of the grid `deliver` the result.
    ///
    /// # Safety
    /// The whole grid must make this call, once.
    #[inline(always)]
    pub unsafe fn finish(
        self,
        monoid: impl Monoid<Value = V>,
        mut value: V,
        deliver: impl FnOnce(V),
    ) {
        let (is_first, blocks) = (thread::thread_idx_x() == 0, thread::grid_dim_x() as usize);
        if blocks > 1 {
            // SAFETY: all threads take the same path. Each block writes its own value, and the fences
            // make it visible to whichever block takes the last ticket.
            unsafe {
                let finished = self.finished.at(0);
                if is_first {
                    *self.values.at(thread::block_idx_x() as usize) = value;
                    thread::device_fence();
                }
                if (block::ticket(finished) as usize) < blocks - 1 {
                    return;
                }
                thread::device_fence();
                value = monoid.fold_block(0..blocks, |block| self.values.at(block).read_volatile());
                if is_first {
                    *finished = 0;
                }
            }
        }
        if is_first {
            deliver(value);
        }
    }
}
