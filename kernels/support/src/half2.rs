//! Two `f16`s in one register, which the GPU works on with one instruction.

use crate::gpu_only;
use cuda_std::f16;
use cust_core::DeviceCopy;

/// Two `f16`s side by side. The default is two zeros.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
#[repr(transparent)]
pub struct Half2(u32);

impl Half2 {
    /// The two nearest to these.
    pub fn from_f32s(values: [f32; 2]) -> Self {
        let [low, high] = values.map(|value| u32::from(f16::from_f32(value).to_bits()));
        Self(high << 16 | low)
    }

    /// Both, exactly.
    #[inline(always)]
    pub fn to_f32s(self) -> [f32; 2] {
        #[cfg(not(target_os = "cuda"))]
        return [0, 16].map(|shift| f16::from_bits((self.0 >> shift) as u16).to_f32());

        #[cfg(target_os = "cuda")]
        {
            let (low, high);
            // SAFETY: it only converts.
            unsafe {
                core::arch::asm!(
                    "{{ .reg .b16 low, high; mov.b32 {{low, high}}, {2}; cvt.f32.f16 {0}, low; cvt.f32.f16 {1}, high; }}",
                    out(reg32) low, out(reg32) high, in(reg32) self.0,
                    options(pure, nomem, nostack),
                );
            }
            [low, high]
        }
    }

    /// `self * factor + addend` for each of the two, rounded once to an `f16`.
    #[gpu_only]
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        let result;
        // SAFETY: it only computes.
        unsafe {
            core::arch::asm!(
                "fma.rn.f16x2 {}, {}, {}, {};",
                out(reg32) result, in(reg32) self.0, in(reg32) factor.0, in(reg32) addend.0,
                options(pure, nomem, nostack),
            );
        }
        Self(result)
    }
}
