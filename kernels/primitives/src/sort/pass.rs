//! One pass of the sort. A block orders its tile in shared memory first, so that the stores of keys
//! with the same digit are coalesced.

use super::{DIGIT_BITS, DIGITS, Key, look_back::Status};
use cuda_std::{kernel, thread};
use support::{Unroll, array_from_fn, atomic, bits, block, shared, warp};

/// Each thread also looks after one digit.
const THREADS: usize = DIGITS;
const WARPS: usize = THREADS / 32;
/// How many keys a thread has, or keys and values together.
const WORDS: usize = 30;

/// How many keys a block moves.
pub const fn tile(has_values: bool) -> usize {
    THREADS * WORDS / if has_values { 2 } else { 1 }
}

/// Orders `keys` by their digit in `place`, and keeps the order of equals. If `PAIRS`, each key takes
/// its value along.
///
/// # Safety
/// There is a block of [`DIGITS`] threads for each [`tile`]. `counts` has what `count_digits` wrote
/// for this place. `scratch` is zeros: [`DIGITS`], and as many more for each block. The other arrays
/// are as long as `keys`, but that without `PAIRS` no values are touched.
// Four blocks need 160 KiB of shared memory. On a card with less, `Gpu::load` lowers the bound.
#[kernel(
    max_threads = THREADS,
    min_blocks = 4,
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
    let (size, tid, warp) = (tile(PAIRS), thread::thread_idx_x() as usize, warp::index() as usize);
    let items = size / THREADS;
    // For each warp and digit: first a count, then where in the tile the next such key goes.
    let cursors = shared!([[u32; DIGITS]; WARPS]).cast::<u32>();
    let cursor = |warp: usize, digit: usize| cursors.wrapping_add(warp * DIGITS + digit);
    // The keys in their new order, and after them any values.
    let ordered = shared!([u32; THREADS * WORDS]).cast::<u32>();
    // For each digit, what turns a position in the tile into one in the output.
    let shifts = shared!([u32; DIGITS]).cast::<u32>();
    // Coming from memory, it hides from the assembler that step 3's digits are those of step 2. It
    // would keep them all, and spill registers.
    let place_again = shared!(u32);

    // SAFETY: what is written is this thread's until the ticket's barrier.
    let tile = unsafe {
        if tid == 0 {
            place_again.write(place);
        }
        (0..WARPS).unroll().for_each(|warp| cursor(warp, tid).write(0));
        block::ticket(scratch) as usize
    };
    let present = size.min(keys.len() - tile * size);

    // 1. Read. The last tile is filled up with the greatest key, which stays at its end.
    let first = warp * items * 32 + warp::lane() as usize;
    let read = |word: usize, is_whole: bool| {
        let at = first + word % items * 32;
        // SAFETY: the key and its value are inside their arrays.
        unsafe {
            match (is_whole || at < present, word < items) {
                (true, true) => keys.get_unchecked(tile * size + at).to_ordered(),
                (true, false) => values.add(tile * size + at).read(),
                (false, _) => u32::MAX,
            }
        }
    };
    let mine: [u32; WORDS] = match present == size {
        true => array_from_fn(|word| read(word, true)),
        false => array_from_fn(|word| read(word, false)),
    };

    // 2. Count, and tell the later tiles at once.
    for item in (0..items).unroll() {
        // SAFETY: between the barriers, every access is atomic.
        unsafe { atomic::add_in_shared(cursor(warp, bits::byte(mine[item], place)), 1) };
    }
    thread::sync_threads();
    let status = Status(scratch.wrapping_add((tile + 1) * DIGITS + tid));
    // SAFETY: digit `tid` is this thread's until the barrier, and the whole block is here.
    let (count, start_in_tile) = unsafe {
        let of_warps: [u32; WARPS] = array_from_fn(|warp| cursor(warp, tid).read());
        let count = of_warps.into_iter().sum();
        if tile > 0 {
            status.publish_count(count);
        }
        let start_in_tile = block::exclusive_sum(count);
        let mut next = start_in_tile;
        for warp in (0..WARPS).unroll() {
            cursor(warp, tid).write(next);
            next += of_warps[warp];
        }
        (count, start_in_tile)
    };
    thread::sync_threads();

    // 3. Order the tile. Lanes with the same digit take neighbouring places, in the order of the lanes.
    // SAFETY: it was written before the first barrier.
    let place = unsafe { place_again.read() };
    let (lanes_below, lanes_above) = ((1 << warp::lane()) - 1, !1 << warp::lane());
    for item in (0..items).unroll() {
        // SAFETY: the whole warp is here, its barriers separate the reads of its cursors from the
        // writes, and each key gets a position of its own.
        unsafe {
            let digit = bits::byte(mine[item], place);
            let peers = warp::peers::<DIGIT_BITS>(digit as u32);
            let position = cursor(warp, digit).read() + (peers & lanes_below).count_ones();
            warp::sync();
            if peers & lanes_above == 0 {
                cursor(warp, digit).write(position + 1);
            }
            warp::sync();
            let position = position as usize;
            ordered.add(position).write(mine[item]);
            if PAIRS {
                ordered.add(size + position).write(mine[items + item]);
            }
        }
    }

    // 4. Learn where this tile's keys go. The first tile starts after all keys with lower digits.
    // SAFETY: the status and the shift are this thread's, and the whole block takes one branch.
    unsafe {
        let start = match tile {
            0 => block::exclusive_sum(counts.add(tid).read()),
            _ => status.start(tile),
        };
        status.publish_end(start + count);
        shifts.add(tid).write(start.wrapping_sub(start_in_tile));
    }
    thread::sync_threads();

    // 5. Write.
    let write = |position: usize| {
        // SAFETY: each key has a place of its own in the output.
        unsafe {
            let key = ordered.add(position).read();
            let to =
                shifts.add(bits::byte(key, place)).read().wrapping_add(position as u32) as usize;
            sorted_keys.add(to).write(K::from_ordered(key));
            if PAIRS {
                sorted_values.add(to).write(ordered.add(size + position).read());
            }
        }
    };
    if present == size {
        (0..items).unroll().for_each(|item| write(item * THREADS + tid));
    } else {
        (tid..present).step_by(THREADS).unroll_by::<1>().for_each(write);
    }
}
