//! Memory that any thread may read and write: scattered output, and shared memory.

use bytemuck::Pod;
use core::{
    cell::UnsafeCell,
    sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed},
};

/// Plain data in global or shared memory, which many threads read and write by value, as with a `Cell`.
///
/// A kernel takes `&[DeviceCell<T>]` to write wherever it likes, and gets shared memory from
/// [`shared_cells!`](crate::shared_cells). No reference to the `T` ever exists. So a data race gives a
/// stale, arbitrary or torn number, but no undefined behaviour.
#[repr(transparent)]
pub struct DeviceCell<T>(UnsafeCell<T>);

/// Evaluates `$access` with `$word` as the widest unsigned type that a `$ty` is aligned for.
#[cfg(target_os = "cuda")]
macro_rules! in_words {
    ($ty:ty, |$word:ident| $access:expr) => {
        match align_of::<$ty>() {
            1 => in_words!(@as $word = u8, $access),
            2 => in_words!(@as $word = u16, $access),
            4 => in_words!(@as $word = u32, $access),
            _ => in_words!(@as $word = u64, $access),
        }
    };
    (@as $word:ident = $width:ty, $access:expr) => {{
        type $word = $width;
        $access
    }};
}

impl<T: Pod> DeviceCell<T> {
    /// Loads the value.
    #[crate::gpu_only]
    #[inline(always)]
    pub fn get(&self) -> T {
        let mut value = T::zeroed();
        in_words!(T, |W| {
            let (from, to) = (self.0.get().cast::<W>(), (&raw mut value).cast::<W>());
            for i in crate::Unroll::unroll(0..size_of::<T>() / size_of::<W>()) {
                // SAFETY: the word is inside both values, and any bits are a `T`.
                unsafe { to.add(i).write(word::Word::load(from.add(i))) };
            }
        });
        value
    }

    /// Stores a value. Another thread of the block is sure to see it only after a barrier.
    #[crate::gpu_only]
    #[inline(always)]
    pub fn set(&self, value: T) {
        in_words!(T, |W| {
            let (from, to) = ((&raw const value).cast::<W>(), self.0.get().cast::<W>());
            for i in crate::Unroll::unroll(0..size_of::<T>() / size_of::<W>()) {
                // SAFETY: the word is inside both values, and a `T` has no padding.
                unsafe { word::Word::store(to.add(i), from.add(i).read()) };
            }
        });
    }
}

#[cfg(target_os = "cuda")]
mod word {
    /// The link step turns these calls into accesses that may race.
    pub trait Word {
        unsafe fn load(from: *const Self) -> Self;
        unsafe fn store(to: *mut Self, word: Self);
    }

    macro_rules! words {
        ($($ty:ty: $load:ident $store:ident,)*) => {$(
            unsafe extern "C" {
                fn $load(from: *const $ty) -> $ty;
                fn $store(to: *mut $ty, word: $ty);
            }

            impl Word for $ty {
                #[inline(always)]
                unsafe fn load(from: *const Self) -> Self {
                    // SAFETY: the caller's pointer is valid and aligned.
                    unsafe { $load(from) }
                }

                #[inline(always)]
                unsafe fn store(to: *mut Self, word: Self) {
                    // SAFETY: likewise.
                    unsafe { $store(to, word) }
                }
            }
        )*};
    }

    words! {
        u8: __link_load_8 __link_store_8,
        u16: __link_load_16 __link_store_16,
        u32: __link_load_32 __link_store_32,
        u64: __link_load_64 __link_store_64,
    }
}

macro_rules! integer_atomics {
    ($($ty:ty: $atomic:ident,)*) => {$(
        /// Atomic operations. Each returns the old value, and orders no other access.
        impl DeviceCell<$ty> {
            #[inline(always)]
            fn atomic(&self) -> &$atomic {
                // SAFETY: the cell is aligned, and all its accesses are atomic to the compiler.
                unsafe { $atomic::from_ptr(self.0.get()) }
            }

            /// `atomicAdd`, which wraps.
            #[inline(always)]
            pub fn fetch_add(&self, value: $ty) -> $ty {
                self.atomic().fetch_add(value, Relaxed)
            }

            /// `atomicMin`.
            #[inline(always)]
            pub fn fetch_min(&self, value: $ty) -> $ty {
                self.atomic().fetch_min(value, Relaxed)
            }

            /// `atomicMax`.
            #[inline(always)]
            pub fn fetch_max(&self, value: $ty) -> $ty {
                self.atomic().fetch_max(value, Relaxed)
            }

            /// `atomicCAS`: stores `new` if the cell holds `expected`, and then returns `Ok`.
            #[inline(always)]
            pub fn compare_exchange(&self, expected: $ty, new: $ty) -> Result<$ty, $ty> {
                self.atomic().compare_exchange(expected, new, Relaxed, Relaxed)
            }
        }
    )*};
}

integer_atomics! {
    u32: AtomicU32,
    i32: AtomicI32,
    u64: AtomicU64,
    i64: AtomicI64,
}

macro_rules! float_atomics {
    ($($ty:ty)*) => {$(
        impl DeviceCell<$ty> {
            /// `atomicAdd`. It returns the old value, and orders no other access.
            #[inline(always)]
            pub fn fetch_add(&self, value: $ty) -> $ty {
                // SAFETY: the cell is valid, and all its accesses are atomic to the compiler.
                unsafe { crate::atomic::add(self.0.get(), value) }
            }
        }
    )*};
}

float_atomics!(f32 f64);
