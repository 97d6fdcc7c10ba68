//! Atomic operations on plain numbers in global or shared memory, as CUDA C++'s `atomicAdd` is.
//!
//! They are atomic across the device, and order no other access. `cuda_std::atomic::mid` has the
//! other operations, scopes and orderings.

use core::sync::atomic::Ordering::Relaxed;
use cuda_std::atomic::mid;

/// A number that the GPU can add to atomically.
pub trait Atomic: Copy {
    #[doc(hidden)]
    unsafe fn fetch_add(target: *mut Self, value: Self) -> Self;
}

macro_rules! atomic {
    ($($ty:ty: $add:ident,)*) => {$(
        impl Atomic for $ty {
            #[inline(always)]
            unsafe fn fetch_add(target: *mut Self, value: Self) -> Self {
                // SAFETY: as `add`'s caller promises.
                unsafe { mid::$add(target, Relaxed, value) }
            }
        }
    )*};
}

atomic! {
    u32: atomic_fetch_add_u32_device,
    i32: atomic_fetch_add_i32_device,
    u64: atomic_fetch_add_u64_device,
    i64: atomic_fetch_add_i64_device,
    f32: atomic_fetch_add_f32_device,
    f64: atomic_fetch_add_f64_device,
}

/// Adds `value` to `*target` and returns what was there before.
///
/// # Safety
/// `target` must be valid, and other threads may meanwhile access it only atomically.
#[inline(always)]
pub unsafe fn add<T: Atomic>(target: *mut T, value: T) -> T {
    // SAFETY: as the caller promises.
    unsafe { T::fetch_add(target, value) }
}
