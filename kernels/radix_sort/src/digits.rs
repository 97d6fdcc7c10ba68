//! Step 2: a digit is 4 bits, so there are 8 passes. Each warp takes a tile of the keys.
//!
//! The counts are laid out digit by digit, and within a digit tile by tile. Their scan is then
//! where each tile's keys with each digit start. What is left to gain: each pass reads the keys
//! twice, and a warp's stores are uncoalesced, going to 16 different places. With wider digits they
//! would be more scattered still.

use crate::{Destination, Pass};
use cuda_std::kernel;
use support::{atomic, grid, shared, warp};

/// The bits of a digit.
pub const BITS: u32 = 4;
/// How many different digits there are.
pub const DIGITS: usize = 1 << BITS;
/// How many keys a warp takes.
pub const TILE: usize = 1024;
/// The threads of a block.
pub const THREADS: usize = 256;

/// A warp's tile, and a counter in shared memory for each digit.
struct Warp {
    tile: usize,
    tiles: usize,
    lane: usize,
    counters: *mut u32,
}

impl Warp {
    /// Unless this warp is one too many for the keys.
    #[inline(always)]
    fn new(keys: &[u32]) -> Option<Self> {
        let all = shared!([[u32; DIGITS]; THREADS / 32]).cast::<u32>();
        let counters = all.wrapping_add(warp::index() as usize * DIGITS);
        let (tile, tiles) = (grid::thread_index() as usize / 32, keys.len().div_ceil(TILE));
        (tile < tiles).then_some(Self { tile, tiles, lane: warp::lane() as usize, counters })
    }
}

/// Counts each tile's keys with each digit.
///
/// # Safety
/// The crate's launch contract, with [`THREADS`] to a block. Each tile has a warp and [`DIGITS`] counts.
#[kernel]
pub unsafe fn count_tiles(keys: &[u32], pass: Pass, counts: *mut u32) {
    let Some(Warp { tile, tiles, lane, counters }) = Warp::new(keys) else { return };
    // SAFETY: the counters are this warp's, and its barriers separate the atomic accesses from the
    // others.
    unsafe {
        (lane..DIGITS).step_by(32).for_each(|digit| counters.add(digit).write(0));
        warp::sync();
        for at in (tile * TILE + lane..keys.len().min((tile + 1) * TILE)).step_by(32) {
            atomic::add_in_shared(counters.add(pass.bits(keys[at]) as usize % DIGITS), 1);
        }
        warp::sync();
        for digit in (lane..DIGITS).step_by(32) {
            counts.add(digit * tiles + tile).write(counters.add(digit).read());
        }
    }
}

/// Moves each key to its place, given the scan of the counts.
///
/// # Safety
/// As for [`count_tiles`]. The other arrays are as long as `keys`, but the values may both be null.
#[kernel]
pub unsafe fn scatter(
    keys: &[u32],
    pass: Pass,
    starts: &[u32],
    sorted_keys: *mut u32,
    values: *const u32,
    sorted_values: *mut u32,
) {
    let Some(Warp { tile, tiles, lane, counters: next }) = Warp::new(keys) else { return };
    // SAFETY: the whole warp takes each turn, its barriers separate reads of `next` from writes,
    // and each key gets another place.
    unsafe {
        (lane..DIGITS)
            .step_by(32)
            .for_each(|digit| *next.add(digit) = starts[digit * tiles + tile]);
        for first in (tile * TILE..keys.len().min((tile + 1) * TILE)).step_by(32) {
            let key = keys.get(first + lane).copied();
            let digit = pass.bits(key.unwrap_or(0)) as usize % DIGITS;
            // Lanes with the same digit take neighbouring places, in the order of the lanes.
            let peers = warp::peers::<BITS>(digit as u32) & warp::ballot(key.is_some());
            warp::sync();
            let to = *next.add(digit) + (peers & ((1 << lane) - 1)).count_ones();
            warp::sync();
            if let Some(key) = key {
                Destination(sorted_keys, values, sorted_values).put(key, first + lane, to as usize);
                if peers >> lane == 1 {
                    *next.add(digit) = to + 1; // the last of the peers moves the digit's place on
                }
            }
        }
    }
}
