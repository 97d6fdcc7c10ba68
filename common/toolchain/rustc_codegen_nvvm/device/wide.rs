//! Conversions between floats and 128-bit integers, with the meaning of `as`.

use paste::paste;

macro_rules! conversions {
    ($float:ident $bits:ident) => {
        paste! { export! {
            [<__nv_u128_to_ $float>](x: u128) -> $float = {
                // The top 64 bits round as the whole does, if their last one also stands for the rest.
                let dropped = 64 - ((x >> 64) as u64).leading_zeros();
                let top = (x >> dropped) as u64 | u64::from(x.trailing_zeros() < dropped);
                let exponent = (dropped + $float::MAX_EXP as u32 - 1) as $bits;
                top as $float * $float::from_bits(exponent << ($float::MANTISSA_DIGITS - 1))
            };
            [<__nv_i128_to_ $float>](x: i128) -> $float = {
                let magnitude = [<__nv_u128_to_ $float>](x.unsigned_abs());
                if x < 0 { -magnitude } else { magnitude }
            };
            [<__nv_ $float _to_u128>](x: $float) -> u128 = whole_part(x as f64);
            [<__nv_ $float _to_i128>](x: $float) -> i128 = {
                let magnitude = whole_part(x.abs() as f64);
                if x < 0.0 {
                    0i128.saturating_sub_unsigned(magnitude)
                } else {
                    0i128.saturating_add_unsigned(magnitude)
                }
            };
        }}
    };
}

conversions!(f32 u32);
conversions!(f64 u64);

fn whole_part(x: f64) -> u128 {
    const TWO_TO_64: f64 = (1u128 << 64) as f64;
    if x >= TWO_TO_64 * TWO_TO_64 {
        return u128::MAX;
    }
    // Each step is exact, and `as` gives 0 for NaN and for what is negative.
    let high = (x * (1.0 / TWO_TO_64)) as u64;
    let low = (x - high as f64 * TWO_TO_64) as u64;
    u128::from(high) << 64 | u128::from(low)
}
