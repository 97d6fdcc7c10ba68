//! What the algorithms do with elements: four traits to implement, and their built-in implementations.
//!
//! An implementation is a value that goes to the kernel with the launch, so it may have fields. It must
//! be plain data: derive `bytemuck`'s `Pod` and `Zeroable`, or `NoUninit` for an enum.

mod elementwise;
mod number;
mod reductions;

pub use elementwise::{Affine, Axpy, Compare, Even};
pub use number::Number;
pub use reductions::{
    ArgExtreme::{self, ArgMax, ArgMin},
    Extreme::{self, Max, Min},
    Indexed, Sum,
};

use bytemuck::{NoUninit, Pod};

/// How a reduction or a scan combines `T`s.
#[diagnostic::on_unimplemented(
    note = "a closure cannot go to the device: implement this for a struct in your kernel crate, and name the kernel in `algorithms::instances!`"
)]
pub trait Operator<T>: NoUninit {
    /// The type of the result, and of every partial result.
    type Output: Pod;

    /// Whether [`Operator::combine`] may swap its operands. That makes for a faster kernel.
    const IS_COMMUTATIVE: bool = false;

    /// The result of no elements. Combining with it must change nothing.
    fn identity(self) -> Self::Output;

    /// The result of one element, which stands at `index` in the input.
    fn lift(self, element: T, index: usize) -> Self::Output;

    /// The result of two neighbouring runs of elements. It must be associative.
    fn combine(self, earlier: Self::Output, later: Self::Output) -> Self::Output;
}

/// Which `T`s to select or to find.
#[diagnostic::on_unimplemented(
    note = "a closure cannot go to the device: implement this for a struct in your kernel crate, and name the kernel in `algorithms::instances!`"
)]
pub trait Predicate<T>: NoUninit {
    /// Whether this is one.
    fn test(self, element: T) -> bool;
}

/// What a transform makes of an `Input`: an element, or a pair of them.
#[diagnostic::on_unimplemented(
    note = "a closure cannot go to the device: implement this for a struct in your kernel crate, and name the kernel in `algorithms::instances!`"
)]
pub trait Function<Input>: NoUninit {
    /// The type of the result.
    type Output: Pod;

    /// The result.
    fn apply(self, input: Input) -> Self::Output;
}

/// Which bin of a histogram a `T` counts in.
#[diagnostic::on_unimplemented(
    note = "a closure cannot go to the device: implement this for a struct in your kernel crate, and name the kernel in `algorithms::instances!`"
)]
pub trait Bins<T>: NoUninit {
    /// Its number. With `None`, or a bin past the last, the element is not counted.
    fn bin(self, element: T) -> Option<usize>;
}
