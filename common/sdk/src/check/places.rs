//! Chooses what to compare, when the host would take too long over every element.

/// The most operations that the host spends on a reference.
const BUDGET: usize = 1 << 27;

/// Indices into an array of this `size`, whose first axis changes fastest, and each of whose elements
/// costs the host about `cost` operations.
///
/// If that is affordable they are all of them. Otherwise they are scattered over it, and every second
/// one is moved to an edge, where mistakes gather. Every corner is among them.
pub fn places<const AXES: usize>(
    size: [usize; AXES],
    cost: usize,
) -> impl ExactSizeIterator<Item = usize> {
    let len: usize = size.iter().product();
    let count = len.min((BUDGET / cost.max(16)).max(16));
    (0..count).map(move |number| {
        if count == len || number == 0 {
            return number;
        }
        if number == 1 {
            return len - 1;
        }
        if number < 1 << AXES {
            // Each bit chooses an end of one axis.
            let end = |axis: usize| ((number - 1) >> axis & 1) * (size[axis] - 1);
            return (0..AXES).rfold(0, |at, axis| at * size[axis] + end(axis));
        }
        // Multiples of the golden ratio spread evenly, and in step with no tile.
        let fraction = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let at = ((u128::from(fraction) * len as u128) >> 64) as usize;
        let (axis, is_far_edge) = (number / 4 % AXES, number / 2 % 2 == 1);
        let stride: usize = size[..axis].iter().product();
        match number % 2 == 1 && AXES > 1 {
            true => {
                at - at / stride % size[axis] * stride
                    + usize::from(is_far_edge) * (size[axis] - 1) * stride
            }
            false => at,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fewest_places_have_every_corner() {
        let mut corners: Vec<usize> = places([10, 100, 10], usize::MAX).take(8).collect();
        corners.sort();
        assert_eq!(corners, [0, 9, 990, 999, 9000, 9009, 9990, 9999]);
    }

    #[test]
    fn a_small_array_is_taken_whole_and_a_large_one_on_every_edge() {
        assert!(places([7, 5], 1000).eq(0..35));
        let chosen: Vec<usize> = places([5000, 3000], 1 << 17).collect();
        assert_eq!((chosen.len(), chosen[0], chosen[1]), (1024, 0, 14_999_999));
        let count = |is_there: fn(usize, usize) -> bool| {
            chosen.iter().filter(|&at| is_there(at % 5000, at / 5000)).count()
        };
        for edge in [|x, _| x == 0, |x, _| x == 4999, |_, y| y == 0, |_, y| y == 2999] {
            assert!(count(edge) > 100);
        }
        assert!(count(|x, y| (1000..4000).contains(&x) && (500..2500).contains(&y)) > 150);
        assert_eq!(count(|_, y| y >= 3000), 0);
    }
}
