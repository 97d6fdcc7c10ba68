//! A sum in one launch, made of the parts of an [`algorithms::Reduce`].

use algorithms::{Global, Monoid, Partials, fold_grid};
use core::{marker::PhantomData, ops::Add};
use cuda_std::kernel;
use cust_core::DeviceCopy;
use support::warp::Shuffle;

/// The threads of a block.
pub const THREADS: usize = 512;
/// How many numbers are worth a block.
pub const TILE: usize = 16 * THREADS;

/// A number that can be summed: an integer or a float of 32 or 64 bits.
pub trait Summand: DeviceCopy + Shuffle + Default + Add<Output = Self> {
    /// Whether this crate has an instance of the kernels for it.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;
}

macro_rules! summands {
    ($($ty:ty),*) => {$(
        impl Summand for $ty {
            const IS_BUILT_IN: bool = true;
        }
    )*};
}

summands!(u32, i32, u64, i64, f32, f64);

#[derive(Clone, Copy)]
struct Plus<T>(PhantomData<T>);

impl<T: Summand> Monoid for Plus<T> {
    type Value = T;
    const IS_COMMUTATIVE: bool = true;

    #[inline(always)]
    fn identity(self) -> T {
        T::default()
    }

    #[inline(always)]
    fn combine(self, earlier: T, later: T) -> T {
        earlier + later
    }
}

/// Writes the sum of `values` to `total`.
///
/// # Safety
/// Blocks have [`THREADS`] threads, and `block_sums` has room for a number from each. `values` starts
/// at a multiple of 16 bytes. `finished` is 0, and is left so.
#[kernel(max_threads = THREADS, instances(<u32>, <i32>, <u64>, <i64>, <f32>, <f64>))]
pub unsafe fn sum<T: Summand>(values: &[T], block_sums: *mut T, finished: *mut u32, total: *mut T) {
    let (plus, values) = (Plus(PhantomData), Global::of(values.as_ptr(), values.len()));
    let partials =
        Partials { values: Global::of(block_sums, 0), finished: Global::of(finished, 1) };
    // SAFETY: as the caller promises.
    unsafe { partials.finish(plus, fold_grid(plus, values, |it, _| it), |sum| total.write(sum)) }
}
