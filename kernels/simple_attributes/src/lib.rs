//! The kernel of `simpleAttributes`.
#![no_std]
#![forbid(unsafe_code)]

use support::{Output, kernel};

/// Combines each word of a long message with one of a table, which repeats.
#[kernel]
pub fn scramble(message: &[u64], table: &[u64], scrambled: Output<u64>) {
    for (i, word) in scrambled.grid_stride() {
        // Both lengths fit in 32 bits, where a remainder is much faster.
        *word = message[i] ^ table[(i as u32 % table.len() as u32) as usize];
    }
}
