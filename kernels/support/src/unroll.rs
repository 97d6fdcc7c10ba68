//! CUDA C++'s `#pragma unroll`.

/// Tells the compiler how to unroll the `for` loop that an iterator drives.
///
/// An array stays in registers only if every index is a constant, so the loops over it must unroll.
///
/// ```
/// use support::Unroll;
///
/// let mut squares = [0; 8];
/// for i in (0..8).unroll() {
///     squares[i] = i * i;
/// }
/// assert_eq!(squares[7], 49);
/// ```
pub trait Unroll: Iterator + Sized {
    /// Unrolls the whole loop. Its length must be known at compile time, or nothing changes.
    #[inline(always)]
    fn unroll(self) -> Unrolled<Self, 0> {
        Unrolled(self)
    }

    /// Makes `N` copies of the body. With 1, the loop stays as it is written.
    #[inline(always)]
    fn unroll_by<const N: u32>(self) -> Unrolled<Self, N> {
        Unrolled(self)
    }
}

impl<I: Iterator> Unroll for I {}

/// The iterator that [`Unroll`] returns.
#[derive(Clone, Debug)]
pub struct Unrolled<I, const N: u32>(I);

impl<I: Iterator, const N: u32> Iterator for Unrolled<I, N> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        // The link step takes this call out and marks the loop that it was in.
        #[cfg(target_os = "cuda")]
        {
            unsafe extern "C" {
                safe fn __link_unroll(copies: u32);
            }
            __link_unroll(N);
        }
        self.0.next()
    }
}

/// `core::array::from_fn`, unrolled however long it is, so that the array can stay in registers.
#[inline(always)]
pub fn array_from_fn<T: Copy + Default, const N: usize>(
    mut element: impl FnMut(usize) -> T,
) -> [T; N] {
    let mut array = [T::default(); N];
    for i in (0..N).unroll() {
        array[i] = element(i);
    }
    array
}
