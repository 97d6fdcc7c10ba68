//! The two-dimensional Sobol sequence: points that fill the unit square more evenly than random ones.

/// For each bit of the index, what it flips in x and in y. The first dimension reverses the bits.
/// The second follows from the polynomial z + 1, as in Joe and Kuo's tables.
static DIRECTIONS: [[u64; 2]; 64] = {
    let mut directions = [[1 << 63; 2]; 64];
    let mut bit = 1;
    while bit < 64 {
        let [x, y] = directions[bit - 1];
        directions[bit] = [x >> 1, y ^ (y >> 1)];
        bit += 1;
    }
    directions
};

/// A place in the sequence, in Gray-code order. With 64 bits, it goes on past 2^32 points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sobol {
    index: u64,
    point: [u64; 2],
}

impl Sobol {
    /// Jumps straight to point number `index`.
    #[inline]
    pub fn at(index: u64) -> Self {
        let mut sobol = Self { index, point: [0; 2] };
        let mut gray_code = index ^ (index >> 1);
        while gray_code != 0 {
            sobol.flip(gray_code.trailing_zeros());
            gray_code &= gray_code - 1;
        }
        sobol
    }

    /// Its x and y as binary fractions, for [`Real::from_fraction`](crate::Real::from_fraction).
    #[inline(always)]
    pub fn point(self) -> [u64; 2] {
        self.point
    }

    /// Moves on by 2^`log2_step` points. That changes at most two bits of the Gray code.
    #[inline(always)]
    pub fn advance(&mut self, log2_step: u32) {
        self.flip(log2_step + (self.index >> log2_step).trailing_ones());
        if log2_step > 0 {
            self.flip(log2_step - 1);
        }
        self.index += 1 << log2_step;
    }

    #[inline(always)]
    fn flip(&mut self, bit: u32) {
        let [x, y] = DIRECTIONS[bit as usize % 64];
        self.point = [self.point[0] ^ x, self.point[1] ^ y];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first two columns of the sample output that Joe and Kuo publish, in sixteenths.
    #[test]
    fn matches_the_published_points() {
        let published = [
            [0, 0],
            [8, 8],
            [12, 4],
            [4, 12],
            [6, 6],
            [14, 14],
            [10, 2],
            [2, 10],
            [3, 5],
            [11, 13],
        ];
        for (index, point) in (0..).zip(published) {
            assert_eq!(Sobol::at(index).point(), point.map(|sixteenths: u64| sixteenths << 60));
        }
    }

    #[test]
    fn advancing_agrees_with_jumping_across_32_bits() {
        for log2_step in [0, 1, 7, 31, 40] {
            let mut sobol = Sobol::at((1 << 32) - 77);
            for _ in 0..300 {
                sobol.advance(log2_step);
                assert_eq!(sobol, Sobol::at(sobol.index));
            }
        }
    }

    /// What makes it a Sobol sequence: an aligned run of 2^8 points has one in each of 2^8 equal boxes.
    #[test]
    fn runs_past_32_bits_fill_every_box() {
        for x_bits in 1..8 {
            let mut filled = [false; 256];
            for [x, y] in (0..256).map(|i| Sobol::at((5 << 40) + i).point()) {
                filled[((x >> (64 - x_bits)) << (8 - x_bits) | y >> (56 + x_bits)) as usize] = true;
            }
            assert_eq!(filled, [true; 256]);
        }
        assert_ne!(Sobol::at(1 << 32).point(), Sobol::at(0).point());
    }
}
