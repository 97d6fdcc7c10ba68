//! Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).

use crate::Unroll;
use cust_core::DeviceCopy;

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
const ROUNDS: usize = 10;

/// One of Philox's sequences. Make it on the host and pass it to the kernel: as a parameter, the
/// keys of its rounds cost neither registers nor instructions.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Philox {
    keys: [[u32; 2]; ROUNDS],
}

impl Philox {
    /// The sequence that `seed` selects.
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        let key = |half: usize, round: usize| {
            ((seed >> (32 * half)) as u32).wrapping_add(KEY_STEPS[half].wrapping_mul(round as u32))
        };
        Self { keys: core::array::from_fn(|round| [key(0, round), key(1, round)]) }
    }

    /// The four random words that belong to `counter`.
    ///
    /// A loop is quickest if it varies word 1, which is the last to meet a multiplication.
    #[inline(always)]
    pub fn draw(&self, counter: [u32; 4]) -> [u32; 4] {
        let mut words = counter;
        for key in self.keys.iter().unroll() {
            let first = MULTIPLIERS[0] * u64::from(words[0]);
            let second = MULTIPLIERS[1] * u64::from(words[2]);
            words = [
                (second >> 32) as u32 ^ words[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ words[3] ^ key[1],
                first as u32,
            ];
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::Philox;

    /// The known-answer vectors published with Random123. A key's first word is the seed's low half.
    #[test]
    fn matches_the_published_vectors() {
        let draw = |seed, counter| Philox::new(seed).draw(counter);
        assert_eq!(draw(0, [0; 4]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(draw(!0, [!0; 4]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
        assert_eq!(
            draw(0x299f31d0_a4093822, [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]),
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]
        );
    }
}
