//! Reads of a texture, which `sdk::texture` makes.

use crate::gpu_only;
use cust_core::DeviceCopy;

/// A kernel's handle to a texture. Coordinates run from 0 to 1 across it, so of `n` texels the first
/// has its middle at `0.5 / n`. Each read gives four channels, of which the texture may use only one.
///
/// # Safety
/// For each method, the texture must still exist, and have that many dimensions.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(transparent)]
pub struct Sampler(u64);

impl From<u64> for Sampler {
    fn from(handle: u64) -> Self {
        Self(handle)
    }
}

macro_rules! reads {
    ($($(#[$doc:meta])* $name:ident($($axis:ident),*) = $shape:literal, $places:literal;)*) => {$(
        $(#[$doc])*
        #[gpu_only]
        #[inline(always)]
        pub unsafe fn $name(self, $($axis: f32),*) -> [f32; 4] {
            let mut texel = [0.0; 4];
            // SAFETY: as the caller promises.
            unsafe {
                core::arch::asm!(
                    concat!("tex.", $shape, ".v4.f32.f32 {{{0}, {1}, {2}, {3}}}, [{4}, {{", $places, "}}];"),
                    out(reg32) texel[0], out(reg32) texel[1], out(reg32) texel[2], out(reg32) texel[3],
                    in(reg64) self.0, $(in(reg32) $axis,)*
                    options(pure, nomem, nostack),
                );
            }
            texel
        }
    )*};
}

#[allow(clippy::missing_safety_doc)] // the type's covers them
impl Sampler {
    reads! {
        /// Reads a one-dimensional texture.
        sample_1d(x) = "1d", "{5}";
        /// Reads a two-dimensional texture.
        sample_2d(x, y) = "2d", "{5}, {6}";
        /// Reads a three-dimensional texture.
        sample_3d(x, y, z) = "3d", "{5}, {6}, {7}, {7}";
    }
}
