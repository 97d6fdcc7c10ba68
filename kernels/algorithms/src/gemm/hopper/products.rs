//! What a consumer warp does with the slabs of a tile, for each type.

use super::{
    Tiling,
    ring::{Place, Ring},
};
use crate::gemm::Element;
use support::{
    Unroll,
    hopper::{self, ROW_BYTES, WGMMA_ROWS, promotion, warpgroup},
    memory::{SharedAddress, load_vector},
    mma::{self, Fp8, Tf32, bf16, f16},
    warp,
};

/// A lane's share of a patch's fragments of 16 x 8, row by row, as in [`support::mma`].
pub type Accumulators<S> = [[S; 4]; 32];

/// How many fragments a warp's patch has, down and across.
pub const fn fragments<S: Tiling>() -> (usize, usize) {
    (S::SIZE.0 / S::WARPS.0 / mma::ROWS, S::SIZE.1 / S::WARPS.1 / mma::COLUMNS)
}

/// Where a consumer's patch is in the tile.
#[inline(always)]
pub fn corner<S: Tiling>(consumer: usize) -> (usize, usize) {
    (
        consumer / S::WARPS.1 * (S::SIZE.0 / S::WARPS.0),
        consumer % S::WARPS.1 * (S::SIZE.1 / S::WARPS.1),
    )
}

/// The slabs of one piece of work.
#[derive(Clone, Copy)]
pub struct Slabs {
    /// At least 1.
    pub count: u32,
    /// As in [`OnHopper`](super::OnHopper).
    pub keeps_b: bool,
    /// Whose they are.
    pub team: u32,
}

impl Slabs {
    /// Waits for the one of that `number`, which the `ring` is at, and returns its parts of A and of B.
    #[inline(always)]
    unsafe fn acquire<S: Tiling>(self, ring: Ring<S>, number: u32) -> [Place; 2] {
        // SAFETY: the barriers have been set up.
        let a = unsafe { ring.acquire() };
        let is_kept = S::KEPT_SLABS > 0 && self.keeps_b;
        let b = if is_kept { ring.slabs().skip(number as usize * S::SLAB_BYTES) } else { a };
        [a, b.skip(S::SIZE.0 * ROW_BYTES)]
    }

    /// The same for a `wgmma`, which takes only its warpgroup's rows.
    #[inline(always)]
    unsafe fn operands<S: Tiling>(
        self,
        ring: Ring<S>,
        number: u32,
        consumer: usize,
    ) -> (SharedAddress, SharedAddress) {
        // SAFETY: the same.
        let [a, b] = unsafe { self.acquire(ring, number) };
        (a.1 + consumer / 4 * WGMMA_ROWS * ROW_BYTES, b.1)
    }

    /// Has `start` start each slab's `wgmma`s before the last one's have ended.
    ///
    /// # Safety
    /// As for [`Factor::multiply`].
    #[inline(always)]
    unsafe fn overlap<S: Tiling>(
        self,
        ring: &mut Ring<S>,
        consumer: usize,
        mut start: impl FnMut(SharedAddress, SharedAddress),
    ) {
        let mut previous = *ring;
        // SAFETY: as the caller promises. The other team awaits a turn for each piece of this one's.
        unsafe {
            for number in (0..self.count).unroll_by::<1>() {
                let (a, b) = self.operands(*ring, number, consumer);
                start(a, b);
                warpgroup::wait::<1>();
                if number > 0 {
                    previous.release();
                }
                previous = *ring;
                ring.advance();
            }
            if S::TEAMS > 1 {
                warpgroup::give_turn(1 - self.team);
            }
            warpgroup::wait::<0>();
            previous.release();
        }
    }
}

/// A type that Hopper's tensor cores multiply.
pub trait Factor: Element {
    /// Whether `multiply` takes a [`PingPong`](super::PingPong)'s tile, and then gives the other team its turn.
    const PLAYS_PING_PONG: bool = false;

    /// Adds the `slabs` that come next in the `ring`, and releases each once it has been read.
    ///
    /// # Safety
    /// Every warp of a team makes this call, whole, with its number in the team.
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<Self::Sum>,
        ring: &mut Ring<S>,
        slabs: Slabs,
        consumer: usize,
    );
}

macro_rules! by_warpgroup {
    ($($ty:ty),*) => {$(
        impl Factor for $ty {
            #[inline(always)]
            unsafe fn multiply<S: Tiling>(accumulators: &mut Accumulators<f32>, ring: &mut Ring<S>, slabs: Slabs, consumer: usize) {
                // SAFETY: as the caller promises.
                unsafe {
                    slabs.overlap(ring, consumer, #[inline(always)] |a, b| {
                        warpgroup::start::<Self>(accumulators, S::SIZE.1, a, b)
                    })
                }
            }
        }
    )*};
}

by_warpgroup!(f16, bf16, Tf32);

impl Factor for i8 {
    const PLAYS_PING_PONG: bool = true;

    #[inline(always)]
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<i32>,
        ring: &mut Ring<S>,
        slabs: Slabs,
        consumer: usize,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            slabs.overlap(
                ring,
                consumer,
                #[inline(always)]
                |a, b| {
                    if const { fragments::<S>().0 == 1 } {
                        warpgroup::start::<Self>(accumulators, S::SIZE.1, a, b)
                    } else {
                        warpgroup::start_square(accumulators, a, b)
                    }
                },
            )
        }
    }
}

/// A promotion waits for its `wgmma`s, so the ring is seen to while those are under way.
impl Factor for Fp8 {
    #[inline(always)]
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<f32>,
        ring: &mut Ring<S>,
        slabs: Slabs,
        consumer: usize,
    ) {
        // SAFETY: as the caller promises.
        unsafe {
            let ready = |ring, number| {
                let (a, b) = slabs.operands::<S>(ring, number, consumer);
                promotion::Slab::new(a, b)
            };
            let (mut next, mut previous) = (ready(*ring, 0), *ring);
            for number in (0..slabs.count).unroll_by::<1>() {
                next.multiply(
                    accumulators,
                    S::SIZE.1,
                    #[inline(always)]
                    |part| {
                        if part == 0 && number > 0 {
                            previous.release();
                        }
                        if part == S::SIZE.1 / promotion::PART - 1 {
                            previous = *ring;
                            ring.advance();
                            if number + 1 < slabs.count {
                                next = ready(*ring, number + 1);
                            }
                        }
                    },
                );
            }
            previous.release();
        }
    }
}

/// There is no `wgmma` for `f64`, but Hopper has a larger `mma.sync`.
impl Factor for f64 {
    #[inline(always)]
    unsafe fn multiply<S: Tiling>(
        accumulators: &mut Accumulators<f64>,
        ring: &mut Ring<S>,
        slabs: Slabs,
        consumer: usize,
    ) {
        for number in (0..slabs.count).unroll_by::<1>() {
            // SAFETY: as the caller promises.
            unsafe {
                multiply_f64::<S>(accumulators, slabs.acquire(*ring, number), consumer);
                ring.release();
            }
            ring.advance();
        }
    }
}

/// # Safety
/// The whole warp makes this call, and nobody is writing the slab.
#[inline(always)]
unsafe fn multiply_f64<S: Tiling>(
    accumulators: &mut Accumulators<f64>,
    [of_a, of_b]: [Place; 2],
    consumer: usize,
) {
    let ((row, column), (down, across)) = (corner::<S>(consumer), fragments::<S>());
    let lane = warp::lane() as usize;
    for step in (0..2).unroll() {
        // A dot product can take its terms in any order, if A and B agree. In this order a lane's two
        // are neighbours, and the swizzle leaves no bank conflicts.
        let read = |part: Place, first: usize, line: usize| -> [f64; 2] {
            let of_lane =
                (first + lane / 4) * ROW_BYTES + ((lane % 4 * 2 + step) ^ (lane / 4)) * 16;
            // SAFETY: the 8 lines from `first + line` are inside the slab.
            unsafe { load_vector(part.0.add(of_lane).add(line * ROW_BYTES).cast()) }
        };
        let mut a = [[0.0; 4]; 2];
        for i in (0..down).unroll() {
            let (upper, lower) =
                (read(of_a, row, i * mma::ROWS), read(of_a, row, i * mma::ROWS + 8));
            a[i] = [upper[0], lower[0], upper[1], lower[1]];
        }
        for j in (0..across).unroll() {
            let b = read(of_b, column, j * mma::COLUMNS);
            for i in (0..down).unroll() {
                // SAFETY: the whole warp is here.
                unsafe { hopper::mma_f64(&mut accumulators[i * across + j], a[i], b) };
            }
        }
    }
    // The slab is given back next, and without this the TMA could overtake reads that are still queued.
    hopper::stack::fence_shared();
}
