//! Uses of a float's bits, for which NVIDIA's assembler would take its value.

use core::hint::black_box;

compared!(float_bits: stored, shifted_by);

/// Each store is narrower than its float.
pub fn stored(a: u64, b: u64) -> u64 {
    let (double, single) = ((a as f64 * 0.7).to_bits(), (b as f32 * 0.7).to_bits());
    let (int, short, byte) = black_box((double as u32, single as u16, single as u8));
    u64::from(int) << 24 | u64::from(short) << 8 | u64::from(byte)
}

/// Doubling a subnormal number doubles its bits.
pub fn shifted_by(a: u64, b: u64) -> u64 {
    a.unbounded_shl((black_box(f32::from_bits(b as u32 % 32)) * 2.0).to_bits())
}
