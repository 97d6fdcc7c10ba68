//! Constant memory that the host sets between launches.

use crate::Pod;
use core::cell::UnsafeCell;

/// The type of a `static` that kernels read and the host writes, with `get_global` of `cust`'s
/// `Module`.
///
/// ```
/// #[support::address_space(constant)]
/// static WEIGHTS: support::Constant<[f32; 3]> = support::Constant::new([0.25, 0.5, 0.25]);
/// assert_eq!(WEIGHTS.get()[1], 0.5);
/// ```
#[repr(transparent)]
pub struct Constant<T>(UnsafeCell<T>);

// SAFETY: no kernel can write it, and the host's copy waits for the safe launches before it.
unsafe impl<T: Pod> Sync for Constant<T> {}

impl<T: Pod> Constant<T> {
    /// With the value that it has until the host sets another.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Its value.
    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: nothing writes it while a kernel runs.
        unsafe { &*self.0.get() }
    }
}
