//! The host's accesses to device memory, which a kernel on another thread may be using.
//!
//! They are atomic, as a kernel's are, so such a race gives wrong numbers and no undefined behaviour.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// Device memory, as the bytes before its first aligned word, its words, and the bytes after them.
pub struct Racy<'a>(&'a [AtomicU8], &'a [AtomicU64], &'a [AtomicU8]);

impl Racy<'_> {
    /// # Safety
    /// That many bytes from `start` must stay allocated while it lives.
    pub unsafe fn new(start: *mut u8, length: usize) -> Self {
        // SAFETY: as the caller promises, and any bytes are an atomic of either width.
        let (head, words, tail) =
            unsafe { std::slice::from_raw_parts(start.cast::<AtomicU8>(), length).align_to() };
        Self(head, words, tail)
    }

    /// Copies out all of it, to as many `bytes`.
    pub fn read(&self, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(self.0.len());
        let (words, tail) = rest.split_at_mut(size_of_val(self.1));
        for (to, from) in words.as_chunks_mut().0.iter_mut().zip(self.1) {
            *to = from.load(Relaxed).to_ne_bytes();
        }
        for (to, from) in head.iter_mut().chain(tail).zip(self.0.iter().chain(self.2)) {
            *to = from.load(Relaxed);
        }
    }

    /// Overwrites all of it with as many `bytes`.
    pub fn write(&self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(self.0.len());
        let (words, tail) = rest.split_at(size_of_val(self.1));
        for (&from, to) in words.as_chunks().0.iter().zip(self.1) {
            to.store(u64::from_ne_bytes(from), Relaxed);
        }
        for (&from, to) in head.iter().chain(tail).zip(self.0.iter().chain(self.2)) {
            to.store(from, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Racy;

    #[test]
    fn every_alignment_and_length_round_trips() {
        for (start, length) in (0..9).flat_map(|start| (0..27).map(move |length| (start, length))) {
            let (mut memory, mut back) = ([0u8; 40], vec![0; length]);
            let bytes: Vec<u8> = (1..).take(length).collect();
            // SAFETY: the range is inside the array.
            let racy = unsafe { Racy::new(memory.as_mut_ptr().add(start), length) };
            racy.write(&bytes);
            racy.read(&mut back);
            assert_eq!((&back, &memory[start..start + length]), (&bytes, &bytes[..]));
            assert_eq!(memory.iter().filter(|&&byte| byte != 0).count(), length);
        }
    }
}
