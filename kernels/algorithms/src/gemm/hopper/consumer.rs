//! Empties the ring into a warp's accumulators, and takes those to C, a strip at a time.

use super::{
    Factor, OnHopper, Tiling,
    products::{Accumulators, Slabs, corner, fragments},
    ring::{Place, Ring},
};
use crate::gemm::{
    Output,
    epilogue::{BATCH_BYTES, Places, Strip},
    schedule::Share,
};
use support::{
    Unroll,
    hopper::{ROW_BYTES, stack, warpgroup},
    memory::store_vector,
    mma, warp,
};

impl<T: Factor, S: Tiling> OnHopper<T, S> {
    /// # Safety
    /// Each consumer warp makes this call, whole, with its number among all the teams'.
    #[inline(always)]
    pub(super) unsafe fn consume(&self, mut ring: Ring<S>, number: usize) {
        const { assert!(S::TEAMS == 1 || T::PLAYS_PING_PONG) };
        let (team, mut whose) = ((number / S::CONSUMERS) as u32, 1);
        // SAFETY: as the caller promises.
        unsafe {
            for piece in self.problem.schedule.pieces(Self::CUT).unroll_by::<1>() {
                let slabs =
                    self.problem.share(piece, Self::CUT).depth.div_ceil(Self::CUT.depth) as u32;
                whose ^= 1;
                if S::TEAMS > 1 && whose != team {
                    ring.skip(slabs);
                    // A slab's barrier knows only whether a lap is odd, so a team must not run ahead of the other.
                    warpgroup::await_turn(team);
                    continue;
                }
                let mut accumulators = [[T::Sum::default(); 4]; 32];
                // Were there a way round the loop, the assembler would have each `wgmma` wait for the last.
                let slabs = Slabs { count: slabs.max(1), keeps_b: self.keeps_b, team };
                T::multiply::<S>(&mut accumulators, &mut ring, slabs, number % S::CONSUMERS);
                let share = self.problem.share(piece, Self::CUT);
                let number = piece.tie(number as u32) as usize % S::ALL_CONSUMERS;
                let consumer = number % S::CONSUMERS;
                if S::JOINS && self.problem.schedule.is_joined {
                    return self.join(&share, &accumulators, ring.slabs(), consumer);
                }
                share.turn.wait();
                self.blend(&share, &mut accumulators, consumer);
                self.write(&share, &accumulators, ring.staging(number), consumer);
                share.turn.pass_on();
            }
            // The shared memory must outlast the reads.
            stack::wait_for_reads::<0>();
        }
    }

    #[inline(always)]
    unsafe fn blend(
        &self,
        share: &Share<T>,
        accumulators: &mut Accumulators<T::Sum>,
        consumer: usize,
    ) {
        let ((row, column), (down, across)) = (corner::<S>(consumer), fragments::<S>());
        let lane = share.tid % 32;
        let places = Places {
            corner: (row + lane / 4, column + lane % 4 * 2),
            count: (2 * down, across),
            row_groups: (1, 8),
            run_stride: mma::COLUMNS,
        };
        let beta = if self.adds_by_map(share) { T::Sum::default() } else { share.c.beta };
        let share = Share { c: Output { beta, ..share.c }, ..*share };
        // SAFETY: no two lanes have the same pairs.
        unsafe {
            share.blend::<2, _>(places, BATCH_BYTES, accumulators, |it, [row, run, i]| {
                &mut it[row / 2 * across + run][row % 2 * 2 + i]
            })
        }
    }

    /// Whether the TMA adds this share to what the workers before have left, which spares the wait for loads.
    #[inline(always)]
    fn adds_by_map(&self, share: &Share<T>) -> bool {
        size_of::<T::Sum>() == 4 && self.has_map_of_c && !share.turn.is_first()
    }

    #[inline(always)]
    unsafe fn write(
        &self,
        share: &Share<T>,
        elements: &Accumulators<T::Sum>,
        staging: Place,
        consumer: usize,
    ) {
        let ((row, column), (down, across)) = (corner::<S>(consumer), fragments::<S>());
        let (lane, bytes) = (share.tid % 32, Strip::<T::Sum>::BYTES);
        let (in_strip, buffers) =
            (Strip::<T::Sum>::SIZE.1 / mma::COLUMNS, Ring::<S>::STAGING_BYTES / bytes);
        let (rows, columns) = (
            (share.a.lines as u32).saturating_sub(share.top as u32),
            (share.b.lines - share.left) as u32,
        );
        // SAFETY: the whole warp is here, and a buffer is filled only after its last strip has left it.
        unsafe {
            if share.turn.is_shared() {
                stack::fence_global();
            }
            for number in (0..down * across / in_strip).unroll() {
                let (buffer, first) = (staging.skip(number % buffers * bytes), number * in_strip);
                let corner =
                    (row + first / across * mma::ROWS, column + first % across * mma::COLUMNS);
                if (corner.0 as u32) < rows && (corner.1 as u32) < columns {
                    let strip = Strip::<T::Sum>(buffer.0.cast());
                    if buffers == 1 {
                        stack::wait_for_reads::<0>()
                    } else {
                        stack::wait_for_reads::<1>()
                    }
                    warp::sync();
                    for (fragment, half) in (0..2 * in_strip).unroll().map(|at| (at / 2, at % 2)) {
                        let four = elements[first + fragment];
                        let to =
                            strip.at(lane / 4 + 8 * half, fragment * mma::COLUMNS + lane % 4 * 2);
                        store_vector(to, [four[2 * half], four[2 * half + 1]]);
                    }
                    if self.has_map_of_c {
                        self.order_store(share, buffer, corner)
                    } else {
                        strip.write(share, corner)
                    }
                }
                // Even an empty group counts, so that the buffers keep their turns.
                stack::end_group();
            }
            if share.turn.is_shared() {
                stack::wait_for_stores();
            }
        }
    }

    /// Has the TMA write a strip, which it crops to C.
    #[inline(always)]
    unsafe fn order_store(&self, share: &Share<T>, strip: Place, (row, column): (usize, usize)) {
        let (box_bytes, width) = (Strip::<T::Sum>::BOX_BYTES, ROW_BYTES / size_of::<T::Sum>());
        // SAFETY: the whole warp is here, and C's map is the third of the kernel's arguments.
        unsafe {
            stack::fence_shared();
            warp::sync();
            if warp::lane() == 0 {
                for number in (0..Strip::<T::Sum>::BYTES / box_bytes).unroll() {
                    let corner = [
                        (share.left + column + number * width) as u32,
                        (share.top + row) as u32,
                        share.matrix,
                    ];
                    let (map, from) = (stack::argument(2), strip.1 + number * box_bytes);
                    if self.adds_by_map(share) {
                        stack::add(map, corner, from)
                    } else {
                        stack::store(map, corner, from)
                    }
                }
            }
        }
    }
}
