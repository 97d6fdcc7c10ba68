//! The kernels of a stable radix sort of 32-bit keys: [`count_digits`] once, and then a [`sort_pass`] for
//! each byte, lowest first. `algorithms::sort` has the method.

pub use algorithms::sort::{DIGIT_BITS, DIGITS, MAX_KEYS};

use algorithms::{
    Algorithm, Global,
    sort::{CountDigits, Encode, Pass},
};
use core::{marker::PhantomData, mem::transmute_copy};
use cuda_std::kernel;
use cust_core::DeviceCopy;

/// How many digits a key has.
pub const PLACES: usize = (u32::BITS / DIGIT_BITS) as usize;
#[doc(hidden)]
pub const MOST_KEYS: usize = MAX_KEYS;
/// The threads of a block of [`count_digits`].
pub const COUNT_THREADS: usize = CountDigits::<u32>::THREADS;

/// How many keys a block of [`sort_pass`] moves.
pub const fn tile(has_values: bool) -> usize {
    if has_values { Pass::<u32, u32, true>::TILE } else { Pass::<u32, (), true>::TILE }
}

/// `u32` or `f32`.
pub trait Key: DeviceCopy + Default {
    /// Whether this crate has an instance of the kernels for it.
    #[doc(hidden)]
    const IS_BUILT_IN: bool = false;

    /// A whole number that sorts as the key does.
    fn to_ordered(self) -> u32;
    /// The key that [`Key::to_ordered`] gives this for.
    fn from_ordered(ordered: u32) -> Self;
}

impl Key for u32 {
    const IS_BUILT_IN: bool = true;

    #[inline(always)]
    fn to_ordered(self) -> u32 {
        self
    }

    #[inline(always)]
    fn from_ordered(ordered: u32) -> Self {
        ordered
    }
}

/// The order is that of `f32::total_cmp`: negative numbers go first, and backwards.
impl Key for f32 {
    const IS_BUILT_IN: bool = true;

    #[inline(always)]
    fn to_ordered(self) -> u32 {
        self.to_bits() ^ if self.is_sign_negative() { u32::MAX } else { 1 << 31 }
    }

    #[inline(always)]
    fn from_ordered(ordered: u32) -> Self {
        Self::from_bits(ordered ^ if ordered < 1 << 31 { u32::MAX } else { 1 << 31 })
    }
}

#[derive(Clone, Copy)]
struct Ordered<K>(PhantomData<K>);

impl<K: Key> Ordered<K> {
    const NEW: Self = {
        assert!(size_of::<K>() == 4 && align_of::<K>() == 4, "a key is one word");
        Self(PhantomData)
    };
}

impl<K: Key> Encode<u32> for Ordered<K> {
    #[inline(always)]
    fn is_identity(self) -> bool {
        false
    }

    #[inline(always)]
    fn encode(self, key: u32) -> u32 {
        // SAFETY: the word is a key's.
        unsafe { transmute_copy::<u32, K>(&key) }.to_ordered()
    }

    #[inline(always)]
    fn decode(self, ordered: u32) -> u32 {
        // SAFETY: a key is one word.
        unsafe { transmute_copy(&K::from_ordered(ordered)) }
    }
}

/// Adds to `counts[place][digit]` how many keys have that digit in that place.
///
/// # Safety
/// Blocks have [`COUNT_THREADS`] threads.
#[kernel(max_threads = COUNT_THREADS, instances(<u32>, <f32>))]
pub unsafe fn count_digits<K: Key>(keys: &[K], counts: *mut u32) {
    let (keys, counts) = (Global::of(keys.as_ptr().cast(), keys.len()), Global::of(counts, 0));
    // SAFETY: as the caller promises.
    unsafe { CountDigits { keys, counts, encoding: Ordered::<K>::NEW }.run() }
}

/// Orders `keys` by their digit in `place`, and keeps the order of equals. If `PAIRS`, each key takes
/// its value along.
///
/// # Safety
/// There is a block of [`DIGITS`] threads for each [`tile`]. `counts` has what `count_digits` wrote
/// for this place. `scratch` is zeros: [`DIGITS`], and as many more for each block. The other arrays
/// are as long as `keys`, but that without `PAIRS` no values are touched.
#[kernel(
    max_threads = DIGITS,
    min_blocks = Pass::<u32, u32, true>::MIN_BLOCKS,
    instances(<u32, false>, <u32, true>, <f32, false>, <f32, true>)
)]
#[allow(clippy::too_many_arguments)]
pub unsafe fn sort_pass<K: Key, const PAIRS: bool>(
    keys: &[K],
    values: *const u32,
    sorted_keys: *mut K,
    sorted_values: *mut u32,
    place: u32,
    counts: *const u32,
    scratch: *mut u32,
) {
    let array = |start: *const u32| Global::of(start, keys.len());
    macro_rules! pass {
        ($value:ty) => {
            Pass::<u32, $value, true, _> {
                keys: array(keys.as_ptr().cast()),
                values: array(values).cast(),
                sorted_keys: array(sorted_keys.cast()),
                sorted_values: array(sorted_values).cast(),
                counts: array(counts),
                statuses: array(scratch),
                reading: Ordered::<K>::NEW,
                writing: Ordered::<K>::NEW,
                place,
            }
        };
    }
    // SAFETY: as the caller promises.
    unsafe { if PAIRS { pass!(u32).run() } else { pass!(()).run() } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_order_and_their_bits() {
        let rising =
            [-f32::NAN, f32::NEG_INFINITY, -2.0, -1e-40, -0.0, 0.0, 1.5, f32::MAX, f32::NAN];
        assert!(rising.is_sorted_by(|a, b| a.to_ordered() < b.to_ordered()));
        for key in rising {
            assert_eq!(f32::from_ordered(key.to_ordered()).to_bits(), key.to_bits());
        }
    }
}
