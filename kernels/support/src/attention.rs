//! What attention kernels for different targets share: the problem's shape, and the online softmax of
//! scores that lie in the tensor cores' fragments.

use crate::{
    Pod, Unroll, array_from_fn, fast, fma, gpu_only,
    mma::{self, bf16, f16},
    warp,
};
use core::f32::consts::LOG2_E;
use cust_core::DeviceCopy;

/// Q and the output are `heads` matrices of `queries` rows. K and V are `heads / group` of `keys` rows.
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Shape {
    /// Of the whole batch.
    pub heads: u32,
    /// How many neighbouring heads of Q share one of K and V.
    pub group: u32,
    /// The length of Q.
    pub queries: u32,
    /// The length of K and V.
    pub keys: u32,
    /// What makes a score a logit. It is positive.
    pub scale: f32,
    /// Whether a query sees no key that comes after it. The last query then goes with the last key, and
    /// there are no fewer keys than queries.
    pub is_causal: bool,
}

impl Shape {
    /// How many keys a query sees, from the first. One past the last query sees them all.
    #[inline(always)]
    pub fn seen_by(self, query: u32) -> u32 {
        if self.is_causal {
            self.keys.min(query + 1 + (self.keys - self.queries))
        } else {
            self.keys
        }
    }

    /// The row of Q, and of the output, at which a head starts.
    #[inline(always)]
    pub fn first_query(self, head: u32) -> usize {
        head as usize * self.queries as usize
    }

    /// The row of K and of V at which a head's keys start.
    #[inline(always)]
    pub fn first_key(self, head: u32) -> usize {
        (head / self.group.max(1)) as usize * self.keys as usize
    }
}

/// [`f16`](struct@f16) or [`bf16`].
pub trait Float16: mma::Element<Sum = f32> + Pod + Send + Sync {
    /// Its exact value.
    fn widen(self) -> f32;
    /// The nearest to `value`.
    fn narrow(value: f32) -> Self;
    /// [`narrow`](Self::narrow) for two, into one register. It needs `sm_80`.
    fn pair(first: f32, second: f32) -> u32;
}

macro_rules! floats {
    ($($ty:ty: $instruction:literal,)*) => {$(
        impl Float16 for $ty {
            #[inline(always)]
            fn widen(self) -> f32 {
                self.to_f32()
            }

            #[inline(always)]
            fn narrow(value: f32) -> Self {
                Self::from_f32(value)
            }

            #[gpu_only]
            #[inline(always)]
            fn pair(first: f32, second: f32) -> u32 {
                let pair;
                // SAFETY: it only computes.
                unsafe {
                    core::arch::asm!(
                        concat!($instruction, " {}, {}, {};"),
                        out(reg32) pair, in(reg32) second, in(reg32) first,
                        options(pure, nomem, nostack),
                    );
                }
                pair
            }
        }
    )*};
}

floats! {
    f16: "cvt.rn.f16x2.f32",
    bf16: "cvt.rn.bf16x2.f32",
}

/// A lane's share of 16 rows of `8 * N` sums. Each fragment has two of its upper row, and two of its lower.
pub type Fragments<const N: usize> = [[f32; 4]; N];

/// The softmax so far of a warp's 16 queries. A lane has part of two of them, and its three neighbours the rest.
#[derive(Clone, Copy, Debug)]
pub struct Softmax {
    /// The upper of the two. The lower is 8 further.
    query: u32,
    /// Of the logits, in powers of two.
    max: [f32; 2],
    /// Of this lane's weights alone. The lanes add theirs up once, at the end.
    sum: [f32; 2],
}

impl Softmax {
    /// Before any key, for the 16 queries from `top`.
    #[inline(always)]
    pub fn new(top: u32) -> Self {
        Self { query: top + warp::lane() / 4, max: [f32::MIN; 2], sum: [0.0; 2] }
    }

    /// Sets to -inf the scores of keys that a query does not see. They start with key `left`.
    #[inline(always)]
    pub fn mask<const N: usize>(&self, scores: &mut Fragments<N>, shape: Shape, left: u32) {
        for row in (0..2).unroll() {
            let seen = shape.seen_by(self.query + 8 * row as u32) as i32;
            let seen = seen - (left + warp::lane() % 4 * 2) as i32;
            for i in (0..2 * N).unroll() {
                if (i / 2 * 8 + i % 2) as i32 >= seen {
                    scores[i / 2][2 * row + i % 2] = f32::NEG_INFINITY;
                }
            }
        }
    }

    /// Turns scores into weights, exp(logit - the maximum so far). It returns what each row's earlier
    /// weights are to be multiplied by. The whole warp makes this call.
    #[inline(always)]
    pub fn weigh<const N: usize>(&mut self, scores: &mut Fragments<N>, shape: Shape) -> [f32; 2] {
        // In powers of two, a weight takes one multiply-add and one exponential.
        let scale = shape.scale * LOG2_E;
        array_from_fn(|row| {
            let mut max = f32::NEG_INFINITY;
            for i in (0..N).unroll() {
                max = max.max(scores[i][2 * row].max(scores[i][2 * row + 1]));
            }
            max = max.max(warp::shuffle_xor(max, 1));
            max = self.max[row].max(max.max(warp::shuffle_xor(max, 2)) * scale);

            let correction = fast::exp2(self.max[row] - max);
            (self.max[row], self.sum[row]) = (max, self.sum[row] * correction);
            for i in (0..2 * N).unroll() {
                let score = &mut scores[i / 2][2 * row + i % 2];
                *score = fast::exp2(fma(*score, scale, -max));
                self.sum[row] += *score;
            }
            correction
        })
    }

    /// Divides the weighted sums of V by the sum of the weights, and writes them to a head of the `output`.
    ///
    /// # Safety
    /// The whole warp makes this call. The output has that shape, with rows of `8 * N`, and is aligned to 4 bytes.
    #[inline(always)]
    pub unsafe fn store<T: Float16, const N: usize>(
        self,
        sums: &Fragments<N>,
        output: *mut T,
        shape: Shape,
        head: u32,
    ) {
        for row in (0..2).unroll() {
            let total = self.sum[row] + warp::shuffle_xor(self.sum[row], 1);
            let scale = fast::recip(total + warp::shuffle_xor(total, 2));
            let query = self.query + 8 * row as u32;
            if query < shape.queries {
                let first = (shape.first_query(head) + query as usize) * 4 * N;
                let first = first + warp::lane() as usize % 4;
                for i in (0..N).unroll() {
                    let pair = T::pair(sums[i][2 * row] * scale, sums[i][2 * row + 1] * scale);
                    // SAFETY: the pair is inside the output, and is this lane's alone.
                    unsafe { *output.cast::<u32>().add(first + 4 * i) = pair };
                }
            }
        }
    }
}

/// Multiplies each of a lane's two rows by its factor.
#[inline(always)]
pub fn rescale<const N: usize>(sums: &mut Fragments<N>, factors: [f32; 2]) {
    for i in (0..N).unroll() {
        sums[i] = array_from_fn(|j| sums[i][j] * factors[j / 2]);
    }
}

/// The weights of the `step`th 16 keys as a left factor. Two fragments of sums lie in the lanes just as one
/// of A does, so nothing moves.
#[inline(always)]
pub fn as_factor<T: Float16, const N: usize>(weights: &Fragments<N>, step: usize) -> mma::A {
    array_from_fn(|i| {
        let fragment = weights[2 * step + i / 2];
        T::pair(fragment[i % 2 * 2], fragment[i % 2 * 2 + 1])
    })
}
