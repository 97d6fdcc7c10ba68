//! The built-in operators of reductions and scans.
//!
//! Whether an extreme is the least or the greatest is a value and not a type: a memory-bound kernel has
//! time to look, and there are half as many kernels to build.

use super::{Number, Operator};
use bytemuck::{NoUninit, Pod, Zeroable};
use core::{fmt, marker::PhantomData};

/// Adds numbers in their own type. Integers wrap.
#[derive(Clone, Copy, Debug)]
pub struct Sum;

// SAFETY: it has no bytes.
unsafe impl NoUninit for Sum {}

impl<T: Number> Operator<T> for Sum {
    type Output = T;
    const IS_COMMUTATIVE: bool = true;

    #[inline(always)]
    fn identity(self) -> T {
        T::zeroed()
    }

    #[inline(always)]
    fn lift(self, element: T, _: usize) -> T {
        element
    }

    #[inline(always)]
    fn combine(self, earlier: T, later: T) -> T {
        earlier.plus(later)
    }
}

/// The least or the greatest number, or NaN if there is one. Of no numbers, it is the other end of the
/// type's range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Extreme {
    /// The least.
    Min,
    /// The greatest.
    Max,
}

// SAFETY: it is a `u32`.
unsafe impl NoUninit for Extreme {}

impl Extreme {
    /// Whether `a` is the extreme of the two. Where they tie, either answer may come.
    #[inline(always)]
    fn prefers<T: Number>(self, a: T, b: T) -> bool {
        (((a < b) ^ (self == Self::Max)) & !b.is_nan()) | a.is_nan()
    }
}

impl<T: Number> Operator<T> for Extreme {
    type Output = T;
    const IS_COMMUTATIVE: bool = true;

    #[inline(always)]
    fn identity(self) -> T {
        if self == Self::Min { T::HIGHEST } else { T::LOWEST }
    }

    #[inline(always)]
    fn lift(self, element: T, _: usize) -> T {
        element
    }

    #[inline(always)]
    fn combine(self, earlier: T, later: T) -> T {
        if self.prefers(later, earlier) { later } else { earlier }
    }
}

/// An [`Extreme`], and the first place where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum ArgExtreme {
    /// The least.
    ArgMin,
    /// The greatest.
    ArgMax,
}

// SAFETY: it is a `u32`.
unsafe impl NoUninit for ArgExtreme {}

impl ArgExtreme {
    #[inline(always)]
    fn extreme(self) -> Extreme {
        if self == Self::ArgMin { Extreme::Min } else { Extreme::Max }
    }
}

impl<T: Number> Operator<T> for ArgExtreme {
    type Output = Indexed<T>;
    const IS_COMMUTATIVE: bool = true;

    #[inline(always)]
    fn identity(self) -> Indexed<T> {
        self.lift(Operator::<T>::identity(self.extreme()), usize::MAX)
    }

    #[inline(always)]
    fn lift(self, value: T, index: usize) -> Indexed<T> {
        let mut bits = 0u64;
        bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        Indexed { index: index as u64, bits, value: PhantomData }
    }

    #[inline(always)]
    fn combine(self, a: Indexed<T>, b: Indexed<T>) -> Indexed<T> {
        let (x, y) = (a.value(), b.value());
        let is_tie = (x == y) | (x.is_nan() & y.is_nan());
        let takes_b = if is_tie { b.index < a.index } else { self.extreme().prefers(y, x) };
        if takes_b { b } else { a }
    }
}

/// The result of an [`ArgExtreme`].
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Indexed<T> {
    index: u64,
    /// The value, and then zeros in place of padding.
    bits: u64,
    value: PhantomData<T>,
}

// SAFETY: it is two words.
unsafe impl<T: Number> Zeroable for Indexed<T> {}
// SAFETY: as above.
unsafe impl<T: Number> Pod for Indexed<T> {}

impl<T: Number> Indexed<T> {
    /// The index and the value, unless there were no elements.
    pub fn get(self) -> Option<(usize, T)> {
        (self.index != u64::MAX).then_some((self.index as usize, self.value()))
    }

    #[inline(always)]
    fn value(self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.bits)[..size_of::<T>()])
    }
}

impl<T: Number + fmt::Debug> fmt::Debug for Indexed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
