//! The conversions of `f16` that the `half` crate does in software.

export! {
    __nv_f32_to_f16(value: f32) -> u16 = {
        let bits;
        asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack));
        bits
    };
    __nv_f16_to_f32(bits: u16) -> f32 = {
        let value;
        asm!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) bits, options(pure, nomem, nostack));
        value
    };
    __nv_f16_to_f64(bits: u16) -> f64 = __nv_f16_to_f32(bits).into();
}
