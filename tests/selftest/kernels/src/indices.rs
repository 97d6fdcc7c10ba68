//! Indices that are sign-extended after they wrap, which two of LLVM's address passes get wrong.

use core::hint::black_box;

compared!(indices: cursors_step_back, index_wraps, offset_wraps, byte_wraps, stable_sort);

/// Each element is its own index.
static RAMP: [u64; 256] = {
    let (mut ramp, mut i) = ([0; 256], 0);
    while i < 256 {
        ramp[i] = i as u64;
        i += 1;
    }
    ramp
};

/// `-c` and `-!c` differ by a constant only in one bit.
#[inline(never)]
pub fn cursors_step_back(a: u64, b: u64) -> u64 {
    let (start, is_first) = (black_box(&RAMP).as_ptr(), a >= b);
    // SAFETY: both stay within the first eight elements.
    unsafe { 10 * *start.add(7).sub(is_first.into()) + *start.add(3).sub((!is_first).into()) }
}

/// In safe Rust, where the bounds check is rightly optimised away.
#[inline(never)]
pub fn index_wraps(a: u64, _: u64) -> u64 {
    let (ramp, first) = (black_box(&RAMP), black_box(a as i8));
    let [x, y] = [first, first.wrapping_add(100)].map(|i| ramp[(isize::from(i) + 128) as usize]);
    1000 * x + y
}

/// The constant must not move out of the narrow sum.
#[inline(never)]
pub fn offset_wraps(a: u64, _: u64) -> u64 {
    let (middle, first) = (black_box(RAMP.as_ptr().wrapping_add(128)), black_box(a as i8));
    // SAFETY: 128 elements lie on either side.
    let [x, y] = [first, first.wrapping_add(100)].map(|i| unsafe { *middle.offset(i.into()) });
    1000 * x + y
}

/// Nor out of a wide sum that is then truncated.
#[inline(never)]
pub fn byte_wraps(a: u64, _: u64) -> u64 {
    let (ramp, first) = (black_box(&RAMP), black_box(a as u32 >> 1));
    1000 * ramp[usize::from(first as u8)] + ramp[usize::from((first + 200) as u8)]
}

/// Its merges step two cursors back.
#[inline(never)]
pub fn stable_sort(a: u64, b: u64) -> u64 {
    let mut keys: [u64; 30] = core::array::from_fn(|i| a.rotate_left(i as u32) ^ b);
    keys.sort();
    keys.iter().fold(0, |hash, key| hash.rotate_left(7) ^ key)
}
