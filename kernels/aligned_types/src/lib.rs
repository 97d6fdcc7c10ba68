//! The kernel of `alignedTypes`.
#![no_std]
#![forbid(unsafe_code)]

use cust_core::DeviceCopy;
use support::{Output, kernel};

/// A struct of unsigned channels.
pub trait Pixel: DeviceCopy {
    /// How many of its bytes are channels. The rest are padding.
    const USED_BYTES: usize;
    /// The same with every channel's bits flipped.
    fn inverted(self) -> Self;
}

macro_rules! pixels {
    ($($(#[$attribute:meta])* $name:ident: [$channel:ty; $count:literal],)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, DeviceCopy)]
        pub struct $name([$channel; $count]);

        impl Pixel for $name {
            const USED_BYTES: usize = size_of::<[$channel; $count]>();

            fn inverted(self) -> Self {
                Self(self.0.map(|channel| !channel))
            }
        }
    )*};
}

// An instruction moves 1, 2, 4, 8 or 16 bytes, from a multiple of that size. So the compiler can
// vectorise a struct's channels into one access only if the type promises that alignment.
pixels! {
    /// One byte.
    #[repr(C)] Grey8: [u8; 1],
    /// Four accesses of 1 byte.
    #[repr(C)] Rgba8: [u8; 4],
    /// One access of 4 bytes.
    #[repr(C, align(4))] Rgba8Aligned: [u8; 4],
    /// Two accesses of 4 bytes.
    #[repr(C)] La32: [u32; 2],
    /// One access of 8 bytes.
    #[repr(C, align(8))] La32Aligned: [u32; 2],
    /// Three accesses of 4 bytes.
    #[repr(C)] Rgb32: [u32; 3],
    /// Fewer accesses, but a quarter of the memory is padding.
    #[repr(C, align(16))] Rgb32Aligned: [u32; 3],
    /// Four accesses of 4 bytes.
    #[repr(C)] Rgba32: [u32; 4],
    /// One access of 16 bytes.
    #[repr(C, align(16))] Rgba32Aligned: [u32; 4],
}

/// Inverts each pixel.
#[kernel(instances(
    <Grey8>, <Rgba8>, <Rgba8Aligned>, <La32>, <La32Aligned>, <Rgb32>, <Rgb32Aligned>, <Rgba32>, <Rgba32Aligned>,
))]
pub fn invert<P: Pixel>(input: &[P], output: Output<P>) {
    let input = &input[..output.len()]; // one bounds check here, and none in the loop
    for (i, output) in output.grid_stride() {
        *output = input[i].inverted();
    }
}
