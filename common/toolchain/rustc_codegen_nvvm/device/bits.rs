//! libdevice's integer and bit functions. `cuda_std` declares them all with signed types.

export! {
    __nv_abs(x: i32) -> i32 = x.wrapping_abs();
    __nv_llabs(x: i64) -> i64 = x.wrapping_abs();
    __nv_min(x: i32, y: i32) -> i32 = x.min(y);
    __nv_max(x: i32, y: i32) -> i32 = x.max(y);
    __nv_umin(x: u32, y: u32) -> u32 = x.min(y);
    __nv_umax(x: u32, y: u32) -> u32 = x.max(y);
    __nv_llmin(x: i64, y: i64) -> i64 = x.min(y);
    __nv_llmax(x: i64, y: i64) -> i64 = x.max(y);
    __nv_ullmin(x: u64, y: u64) -> u64 = x.min(y);
    __nv_ullmax(x: u64, y: u64) -> u64 = x.max(y);

    __nv_brev(x: u32) -> u32 = x.reverse_bits();
    __nv_brevll(x: u64) -> u64 = x.reverse_bits();
    __nv_clz(x: u32) -> u32 = x.leading_zeros();
    __nv_clzll(x: u64) -> u32 = x.leading_zeros();
    __nv_popc(x: u32) -> u32 = x.count_ones();
    __nv_popcll(x: u64) -> u32 = x.count_ones();
    __nv_ffs(x: u32) -> u32 = if x == 0 { 0 } else { x.trailing_zeros() + 1 };
    __nv_ffsll(x: u64) -> u32 = if x == 0 { 0 } else { x.trailing_zeros() + 1 };
    __nv_byte_perm(low: u32, high: u32, selectors: u32) -> u32 = {
        let bytes: u32;
        asm!(
            "prmt.b32 {}, {}, {}, {};",
            out(reg32) bytes, in(reg32) low, in(reg32) high, in(reg32) selectors & 0x7777,
            options(pure, nomem, nostack),
        );
        bytes
    };

    __nv_hadd(x: i32, y: i32) -> i32 = ((x as i64 + y as i64) >> 1) as i32;
    __nv_rhadd(x: i32, y: i32) -> i32 = ((x as i64 + y as i64 + 1) >> 1) as i32;
    __nv_uhadd(x: u32, y: u32) -> u32 = ((x as u64 + y as u64) >> 1) as u32;
    __nv_urhadd(x: u32, y: u32) -> u32 = ((x as u64 + y as u64 + 1) >> 1) as u32;
    __nv_sad(x: i32, y: i32, sum: u32) -> u32 = x.abs_diff(y).wrapping_add(sum);
    __nv_usad(x: u32, y: u32, sum: u32) -> u32 = x.abs_diff(y).wrapping_add(sum);
    __nv_mul24(x: i32, y: i32) -> i32 = (x << 8 >> 8).wrapping_mul(y << 8 >> 8);
    __nv_umul24(x: u32, y: u32) -> u32 = (x << 8 >> 8).wrapping_mul(y << 8 >> 8);
    __nv_mulhi(x: i32, y: i32) -> i32 = ((x as i64 * y as i64) >> 32) as i32;
    __nv_umulhi(x: u32, y: u32) -> u32 = ((x as u64 * y as u64) >> 32) as u32;
    __nv_mul64hi(x: i64, y: i64) -> i64 = ((x as i128 * y as i128) >> 64) as i64;
    __nv_umul64hi(x: u64, y: u64) -> u64 = ((x as u128 * y as u128) >> 64) as u64;

    __nv_float_as_int(x: f32) -> u32 = x.to_bits();
    __nv_int_as_float(x: u32) -> f32 = f32::from_bits(x);
    __nv_double_as_longlong(x: f64) -> u64 = x.to_bits();
    __nv_longlong_as_double(x: u64) -> f64 = f64::from_bits(x);
    __nv_double2hiint(x: f64) -> u32 = (x.to_bits() >> 32) as u32;
    __nv_double2loint(x: f64) -> u32 = x.to_bits() as u32;
    __nv_hiloint2double(high: u32, low: u32) -> f64 = f64::from_bits((high as u64) << 32 | low as u64);
    __nv_int2double_rn(x: i32) -> f64 = x as f64;
    __nv_uint2double_rn(x: u32) -> f64 = x as f64;
    __nv_float2half_rn(x: f32) -> i16 = half::f16::from_f32(x).to_bits() as i16;
    __nv_half2float(x: i16) -> f32 = half::f16::from_bits(x as u16).to_f32();

    __nv_finitef(x: f32) -> i32 = x.is_finite() as i32;
    __nv_isfinited(x: f64) -> i32 = x.is_finite() as i32;
    __nv_isinff(x: f32) -> i32 = x.is_infinite() as i32;
    __nv_isinfd(x: f64) -> i32 = x.is_infinite() as i32;
    __nv_isnanf(x: f32) -> i32 = x.is_nan() as i32;
    __nv_isnand(x: f64) -> i32 = x.is_nan() as i32;
    __nv_signbitf(x: f32) -> i32 = x.is_sign_negative() as i32;
    __nv_signbitd(x: f64) -> i32 = x.is_sign_negative() as i32;
}
