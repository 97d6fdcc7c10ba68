//! The short way to shared memory, for the 32-bit words that tiled kernels live on.
//!
//! Shared memory belongs to one worker and has 32-bit addresses, so the checks and the accesses are
//! plain vector code. Whatever is not plainly right is left to `access`, which explains it.

use super::{Lanes, per_lane};
use crate::code::{Address, SHARED_SPACING, Source};

/// Where the lanes' accesses start, in words from the start of the block's shared memory.
pub enum Words {
    Same(usize),
    /// Lane 0's. Each lane has the word after its neighbour's.
    Row(usize),
    /// The register with each lane's address, and what to add to make that a number of bytes from the start.
    Scattered(u32, u32),
}

impl Lanes<'_> {
    /// A whole warp's access of `bytes`, at least 4, if it is aligned and inside one variable.
    #[inline(always)]
    pub fn shared_words(&self, address: Address, bytes: u32) -> Option<Words> {
        let (Source::Narrow(index) | Source::Wide(index)) = address.base else { return None };
        let register = &self.registers[index as usize];
        let offset = i32::try_from(address.offset.cast_signed()).ok()?.cast_unsigned();
        // A compiler that knows lane 0 to be `first` compares the other 31, which fill no vector.
        let (bases, first) = (&register.low, std::hint::black_box(register.low[0]));
        let segment = first.wrapping_add(offset) / SHARED_SPACING as u32;
        let place = self.block.segments.get(segment as usize)?.filter(|it| !it.is_lost)?;
        let (last, shift) = (place.size.checked_sub(bytes)?, offset.wrapping_sub(place.address));

        // Below 2^31, adding the offset in 32 bits gives what it would in 64.
        let is_wide = matches!(address.base, Source::Wide(_));
        let is_too_high = is_wide && (first >> 31 != 0 || any(|lane| register.high[lane]));
        if is_too_high || self.mask != u32::MAX {
            return None;
        }
        // Its top bit is set if the access is outside, and its low bits if it is misaligned.
        let flaws = |base: u32| {
            let at = base.wrapping_add(shift);
            (at | last.wrapping_sub(at)) & 1 << 31 | at & (bytes - 1)
        };
        let word = (place.start.wrapping_add(first).wrapping_add(shift) / 4) as usize;
        if !any(|lane| bases[lane] ^ first) {
            (flaws(first) == 0).then_some(Words::Same(word))
        } else if bytes == 4 && !any(|lane| bases[lane] ^ first.wrapping_add(4 * lane as u32)) {
            (flaws(first) | flaws(bases[31]) == 0).then_some(Words::Row(word))
        } else {
            let to_start = shift.wrapping_add(place.start);
            (!any(|lane| flaws(bases[lane]))).then_some(Words::Scattered(index, to_start))
        }
    }

    /// Loads the words of an access into these registers.
    #[inline(always)]
    pub fn load_words(&mut self, at: Words, targets: &[u32]) {
        let memory = words(&mut self.block.shared);
        match at {
            Words::Same(word) => {
                for (&target, &value) in targets.iter().zip(&memory[word..]) {
                    self.registers[target as usize].low = [value; 32];
                }
            }
            Words::Row(word) => {
                self.registers[targets[0] as usize].low.copy_from_slice(&memory[word..][..32])
            }
            Words::Scattered(base, shift) => {
                let starts = starts(&self.registers[base as usize].low, shift);
                for (element, &target) in targets.iter().enumerate() {
                    gather(&mut self.registers[target as usize].low, &memory[element..], &starts);
                }
            }
        }
    }

    /// Stores these values as the words of an access.
    #[inline(always)]
    pub fn store_words(&mut self, at: Words, sources: &[Source]) {
        for (element, &source) in sources.iter().enumerate() {
            let (values, memory) =
                (self.get::<u32>(source), &mut words(&mut self.block.shared)[element..]);
            match at {
                Words::Same(word) => memory[word] = values[31],
                Words::Row(word) => memory[word..][..32].copy_from_slice(&values),
                Words::Scattered(base, shift) => {
                    scatter(memory, &starts(&self.registers[base as usize].low, shift), &values);
                }
            }
        }
    }
}

/// Whether any lane's value is not zero. It has no early exit, so that it vectorises.
#[inline(always)]
fn any(value: impl Fn(usize) -> u32) -> bool {
    let mut bits = 0;
    for lane in 0..32 {
        bits |= value(lane);
    }
    bits != 0
}

#[inline(always)]
fn words(memory: &mut [u64]) -> &mut [u32] {
    // SAFETY: any bits are a valid `u32`, and the other way round.
    unsafe { memory.align_to_mut().1 }
}

#[inline(always)]
fn starts(bases: &[u32; 32], shift: u32) -> [u32; 32] {
    per_lane(|lane| bases[lane].wrapping_add(shift) / 4)
}

// These two stay out of line, or their scalar code would be set up for the other patterns too.

#[inline(never)]
fn gather(values: &mut [u32; 32], memory: &[u32], starts: &[u32; 32]) {
    values.iter_mut().zip(starts).for_each(|(value, &start)| *value = memory[start as usize]);
}

#[inline(never)]
fn scatter(memory: &mut [u32], starts: &[u32; 32], values: &[u32; 32]) {
    values.iter().zip(starts).for_each(|(&value, &start)| memory[start as usize] = value);
}
