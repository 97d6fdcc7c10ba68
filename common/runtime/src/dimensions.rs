//! The size of a grid or of a block.

/// A grid or a block in a safe launch: a `u32`, `usize` or `i32`, or a tuple of two or three, x first.
pub trait Dimensions {
    /// `None` if one is negative or does not fit in 32 bits.
    #[doc(hidden)]
    fn sides(self) -> Option<[u32; 3]>;
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Dimensions for $ty {
            fn sides(self) -> Option<[u32; 3]> {
                (self, 1, 1).sides()
            }
        }
    )*};
}

numbers!(u32 i32 u64 usize);

impl<X: TryInto<u32>, Y: TryInto<u32>> Dimensions for (X, Y) {
    fn sides(self) -> Option<[u32; 3]> {
        (self.0, self.1, 1).sides()
    }
}

impl<X: TryInto<u32>, Y: TryInto<u32>, Z: TryInto<u32>> Dimensions for (X, Y, Z) {
    fn sides(self) -> Option<[u32; 3]> {
        Some([self.0.try_into().ok()?, self.1.try_into().ok()?, self.2.try_into().ok()?])
    }
}
