//! Two numbered sequences of points in the unit square.

use cust_core::DeviceCopy;
use support::{
    Real, Unroll, grid,
    random::{Philox, Sobol},
};

/// The points of one launch. They start at an even number, and cross no multiple of [`Span::LONGEST`].
#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
pub struct Span {
    /// The number of the first point.
    pub start: u64,
    /// How many points there are.
    pub length: u32,
}

impl Span {
    /// Within this many points, the loops can count in 32 bits.
    pub const LONGEST: u32 = 1 << 31;
}

/// A sequence of points.
pub trait Points: DeviceCopy {
    /// The point with this number. It defines the sequence, and is what the host checks against.
    fn point<T: Real>(&self, number: u64) -> [T; 2];

    /// Calls `visit` for this thread's share of `span`, with each point's place in the span.
    fn for_my_share<T: Real>(&self, span: Span, visit: impl FnMut(u32, [T; 2]));
}

/// Pseudo-random points. One draw of 128 bits makes two `f32` points, or one `f64` point.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Pseudo(pub Philox);

impl Pseudo {
    const fn points_per_draw<T>() -> u32 {
        (16 / size_of::<[T; 2]>()) as u32
    }

    #[inline(always)]
    fn unpack<T: Real>(words: [u32; 4], which: u32) -> [T; 2] {
        let join = |high: u32, low: u32| T::from_fraction(u64::from(high) << 32 | u64::from(low));
        match (Self::points_per_draw::<T>(), which) {
            (1, _) => [join(words[0], words[1]), join(words[2], words[3])],
            (_, 0) => [join(words[0], 0), join(words[1], 0)],
            (_, _) => [join(words[2], 0), join(words[3], 0)],
        }
    }
}

impl Points for Pseudo {
    #[inline(always)]
    fn point<T: Real>(&self, number: u64) -> [T; 2] {
        let per_draw = u64::from(Self::points_per_draw::<T>());
        let draw = number / per_draw;
        Self::unpack(
            self.0.draw([(draw >> 32) as u32, draw as u32, 0, 0]),
            (number % per_draw) as u32,
        )
    }

    #[inline(always)]
    fn for_my_share<T: Real>(&self, span: Span, mut visit: impl FnMut(u32, [T; 2])) {
        let per_draw = Self::points_per_draw::<T>();
        let (first, draws) = (span.start / u64::from(per_draw), span.length / per_draw);
        let (tid, threads) = (grid::thread_index() as u32, grid::thread_count() as usize);
        for draw in (tid..draws).step_by(threads).unroll_by::<4>() {
            let words = self.0.draw([(first >> 32) as u32, first as u32 + draw, 0, 0]);
            for which in (0..per_draw).unroll() {
                visit(draw * per_draw + which, Self::unpack(words, which));
            }
        }
        // Half a draw may be left. Doing it here keeps a test out of the loop.
        if tid == 0 && draws * per_draw < span.length {
            let last = span.length - 1;
            visit(last, self.point(span.start + u64::from(last)));
        }
    }
}

/// Quasi-random points from Sobol's sequence, which has no seed.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Quasi;

impl Points for Quasi {
    fn point<T: Real>(&self, number: u64) -> [T; 2] {
        Sobol::at(number).point().map(T::from_fraction)
    }

    #[inline(always)]
    fn for_my_share<T: Real>(&self, span: Span, mut visit: impl FnMut(u32, [T; 2])) {
        let (tid, threads) = (grid::thread_index(), grid::thread_count());
        // A jump costs a step for each bit of the number, but a stride of a power of two costs two.
        let mut sobol = Sobol::at(span.start + tid);
        for place in (tid as u32..span.length).step_by(threads as usize) {
            visit(place, sobol.point().map(T::from_fraction));
            sobol.advance(threads.trailing_zeros());
        }
    }
}
