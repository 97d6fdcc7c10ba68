//! Atomic operations on plain numbers in global or shared memory, as CUDA C++'s `atomicAdd` is.
//!
//! They are atomic across the device, and order no other access. `cuda_std::atomic::mid` has the
//! other operations, scopes and orderings.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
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

/// [`add`] for shared memory, where it is several times faster.
///
/// # Safety
/// As for [`add`].
#[inline(always)]
pub unsafe fn add_in_shared(target: *mut u32, value: u32) -> u32 {
    // SAFETY: as the caller promises. Unlike inline assembly, this lets the compiler see which
    // memory the pointer is in.
    unsafe { AtomicU32::from_ptr(target) }.fetch_add(value, Relaxed)
}

/// A word that one block can leave for another.
pub trait Word: Copy {
    #[doc(hidden)]
    unsafe fn load(from: *const Self) -> Self;
    #[doc(hidden)]
    unsafe fn store(to: *mut Self, value: Self);
}

macro_rules! word {
    ($($ty:ty: $load:ident $store:ident,)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: as `load`'s caller promises.
                unsafe { mid::$load(from.cast_mut(), Relaxed) }
            }

            #[inline(always)]
            unsafe fn store(to: *mut Self, value: Self) {
                // SAFETY: as `store`'s caller promises.
                unsafe { mid::$store(to, Relaxed, value) }
            }
        }
    )*};
}

word! {
    u32: atomic_load_32_device atomic_store_32_device,
    u64: atomic_load_64_device atomic_store_64_device,
}

/// Reads a word whole, and afresh each time: a plain read may come from a stale cache.
///
/// # Safety
/// As for [`add`].
#[inline(always)]
pub unsafe fn load<T: Word>(from: *const T) -> T {
    // SAFETY: as the caller promises.
    unsafe { T::load(from) }
}

/// Writes a word whole, for [`load`] to find.
///
/// # Safety
/// As for [`add`].
#[inline(always)]
pub unsafe fn store<T: Word>(to: *mut T, value: T) {
    // SAFETY: as the caller promises.
    unsafe { T::store(to, value) }
}

macro_rules! cyclic {
    ($($(#[$doc:meta])* $name:ident = $instruction:literal;)*) => {$(
        $(#[$doc])*
        /// Returns what was there before.
        ///
        /// # Safety
        /// As for [`add`].
        #[crate::gpu_only]
        #[inline(always)]
        pub unsafe fn $name(target: *mut u32, last: u32) -> u32 {
            let before;
            // SAFETY: as the caller promises.
            unsafe {
                core::arch::asm!(
                    concat!("atom.", $instruction, ".u32 {}, [{}], {};"),
                    out(reg32) before, in(reg64) target, in(reg32) last,
                    options(nostack),
                );
            }
            before
        }
    )*};
}

cyclic! {
    /// Counts up, and after `last` starts again at 0, as CUDA C++'s `atomicInc` does.
    count_up = "inc";
    /// Counts down, and after 0 starts again at `last`, as CUDA C++'s `atomicDec` does.
    count_down = "dec";
}

/// [`count_up`] on an atomic.
#[inline(always)]
pub fn inc(target: &AtomicU32, last: u32) -> u32 {
    // SAFETY: every access to an atomic is atomic.
    unsafe { count_up(target.as_ptr(), last) }
}

/// [`count_down`] on an atomic.
#[inline(always)]
pub fn dec(target: &AtomicU32, last: u32) -> u32 {
    // SAFETY: as above.
    unsafe { count_down(target.as_ptr(), last) }
}
