//! The built-in predicate, functions and bins.

use super::{Bins, Function, Number, Predicate};
use bytemuck::NoUninit;
use core::ops::Not;

/// Compares each element with one number, as Rust's operators do.
///
/// Every comparison asks whether an element is inside a range, so one kernel serves them all.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Compare<T> {
    is_negated: u64,
    low: T,
    high: T,
}

// SAFETY: a number is plain data, and the struct is packed.
unsafe impl<T: Number> NoUninit for Compare<T> {}

impl<T: Number> Compare<T> {
    const NOTHING: Self = Self::between(T::HIGHEST, T::LOWEST);

    /// `low <= element && element <= high`
    pub const fn between(low: T, high: T) -> Self {
        Self { is_negated: 0, low, high }
    }

    /// `element < with`
    pub fn less(with: T) -> Self {
        if with > T::LOWEST { Self::at_most(with.previous()) } else { Self::NOTHING }
    }

    /// `element <= with`
    pub fn at_most(with: T) -> Self {
        Self::between(T::LOWEST, with)
    }

    /// `element == with`
    pub fn equal(with: T) -> Self {
        Self::between(with, with)
    }

    /// `element != with`
    pub fn not_equal(with: T) -> Self {
        !Self::equal(with)
    }

    /// `element >= with`
    pub fn at_least(with: T) -> Self {
        Self::between(with, T::HIGHEST)
    }

    /// `element > with`
    pub fn greater(with: T) -> Self {
        if with < T::HIGHEST { Self::at_least(with.next()) } else { Self::NOTHING }
    }
}

/// The opposite. It accepts NaN if the original does not.
impl<T> Not for Compare<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: self.is_negated ^ 1, ..self }
    }
}

impl<T: Number> Predicate<T> for Compare<T> {
    #[inline(always)]
    fn test(self, element: T) -> bool {
        let Self { is_negated, low, high } = self;
        ((low <= element) & (element <= high)) ^ (is_negated != 0)
    }
}

/// `scale * x + offset`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Affine<T> {
    /// The factor.
    pub scale: T,
    /// What is added to the product.
    pub offset: T,
}

// SAFETY: it is two numbers of one type.
unsafe impl<T: Number> NoUninit for Affine<T> {}

impl<T: Number> Function<T> for Affine<T> {
    type Output = T;

    #[inline(always)]
    fn apply(self, x: T) -> T {
        self.scale.times(x).plus(self.offset)
    }
}

/// `a * x + y`, as in BLAS. It holds the `a`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Axpy<T>(pub T);

// SAFETY: it is a number.
unsafe impl<T: Number> NoUninit for Axpy<T> {}

impl<T: Number> Function<(T, T)> for Axpy<T> {
    type Output = T;

    #[inline(always)]
    fn apply(self, (x, y): (T, T)) -> T {
        self.0.times(x).plus(y)
    }
}

/// Bins of one width: `x` counts in bin `(x - start) / width`, rounded down. NaN counts in none.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Even<T> {
    /// With this, a narrow integer is divided by a multiplication.
    reciprocal: u64,
    start: T,
    width: T,
}

// SAFETY: a number is plain data, and the struct is packed.
unsafe impl<T: Number> NoUninit for Even<T> {}

impl<T: Number> Even<T> {
    /// # Panics
    /// Unless `width` is above zero, and both are finite.
    pub fn new(start: T, width: T) -> Self {
        let is_finite = |number: T| !number.times(T::zeroed()).is_nan();
        assert!(
            width > T::zeroed() && is_finite(width) && is_finite(start),
            "bins need a finite start, and a finite width above zero"
        );
        Self { reciprocal: width.reciprocal(), start, width }
    }
}

impl<T: Number> Bins<T> for Even<T> {
    #[inline(always)]
    fn bin(self, element: T) -> Option<usize> {
        let Self { reciprocal, start, width } = self;
        (element >= start).then(|| element.steps(start, width, reciprocal))
    }
}
