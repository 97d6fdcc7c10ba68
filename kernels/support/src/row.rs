//! Shares the rows of a matrix among threads, which keep them in registers: the shape of a fused
//! softmax or normalisation, whose every result depends on its whole row.

use crate::{
    Unroll,
    memory::{load_vector, store_vector},
    shared,
    warp::{self, Shuffle},
};
use bytemuck::Pod;
use core::mem::transmute_copy;
use cuda_std::thread;

/// The most threads that a block has, and so a row.
pub const MAX_THREADS: usize = 1024;
/// Short rows share a block, up to this many threads.
const FEW_THREADS: usize = 128;

/// A thread's share of a row, in packs of `N` neighbouring elements. It holds `TURNS` of them, and has to
/// read any [`rest`](Self::rest) again for each pass.
///
/// A pack is one element or 16 bytes, and `N` divides the row's length. The block's x goes along a row,
/// and its y down the rows.
#[derive(Clone, Copy, Debug)]
pub struct Share<const N: usize, const TURNS: usize> {
    start: usize,
    columns: usize,
}

impl<const N: usize, const TURNS: usize> Share<N, TURNS> {
    /// The grid and the block to launch: the fewest warps that hold a row.
    pub fn launch_shape(rows: usize, columns: usize) -> (usize, (u32, u32)) {
        let along = columns.div_ceil(N * TURNS).next_multiple_of(warp::SIZE as usize);
        let along = along.clamp(warp::SIZE as usize, MAX_THREADS);
        let down = (FEW_THREADS / along).max(1);
        (rows.div_ceil(down), (along as u32, down as u32))
    }

    /// This thread's. Below the last row it is empty, so that the thread can still go to the barriers.
    #[inline(always)]
    pub fn own(rows: usize, columns: usize) -> Self {
        let row = thread::block_idx_x() as usize * thread::block_dim_y() as usize
            + thread::thread_idx_y() as usize;
        if row < rows {
            Self { start: row * columns, columns }
        } else {
            Self { start: 0, columns: 0 }
        }
    }

    /// The index in the matrix of the row's first element.
    #[inline(always)]
    pub fn start(self) -> usize {
        self.start
    }

    /// The column of the pack that it holds in this turn, unless the row is too short.
    ///
    /// A warp holds one stretch of the row. A thread's packs are then a constant apart, and one address in
    /// registers serves for all.
    #[inline(always)]
    pub fn held(self, turn: usize) -> Option<usize> {
        let first = (warp::index() * warp::SIZE * TURNS as u32 + warp::lane()) * N as u32;
        let left = self.columns.min(MAX_THREADS * TURNS * N) as i32 - first as i32;
        let offset = turn * warp::SIZE as usize * N;
        ((offset as i32) < left).then_some(first as usize + offset)
    }

    /// The columns of its other packs.
    #[inline(always)]
    pub fn rest(self) -> impl Iterator<Item = usize> {
        let mut next =
            (thread::block_dim_x() as usize * TURNS + thread::thread_idx_x() as usize) * N;
        core::iter::from_fn(move || {
            let column = next;
            next += thread::block_dim_x() as usize * N;
            (column < self.columns).then_some(column)
        })
    }
}

/// Combines the values of a row's threads with an associative and commutative `operator`, and gives each
/// the result. `identity` changes nothing that it is combined with.
///
/// # Safety
/// The launch has a [`Share::launch_shape`], and the whole block makes this call.
#[inline(always)]
pub unsafe fn reduce<T: Shuffle>(value: T, identity: T, operator: impl Fn(T, T) -> T) -> T {
    let over_warp = |mut value: T| {
        for step in (0..warp::SIZE.ilog2()).unroll() {
            value = operator(value, warp::shuffle_xor(value, 1 << step));
        }
        value
    };
    let (of_warp, warps) = (over_warp(value), thread::block_dim_x() / warp::SIZE);
    if warps == 1 {
        return of_warp;
    }
    // SAFETY: a block has at most 32 warps, each writes its own slot, and barriers keep the reads apart
    // from the writes of this call and of the next.
    unsafe {
        let slots = shared!([T; 32]).cast::<T>().add((thread::thread_idx_y() * warps) as usize);
        if warp::lane() == 0 {
            *slots.add(warp::index() as usize) = of_warp;
        }
        thread::sync_threads();
        let part = if warp::lane() < warps { *slots.add(warp::lane() as usize) } else { identity };
        thread::sync_threads();
        over_warp(part)
    }
}

/// Reads a pack with one instruction.
///
/// # Safety
/// It must be readable, and `from` must be aligned to its size.
#[inline(always)]
pub unsafe fn load<T: Pod, const N: usize>(from: *const T) -> [T; N] {
    const { assert!(N == 1 || size_of::<[T; N]>() == 16) };
    // SAFETY: as the caller promises, and any bits are a `T`.
    unsafe {
        match N {
            1 => from.cast::<[T; N]>().read(),
            _ => transmute_copy(&load_vector::<u32, 4>(from.cast())),
        }
    }
}

/// Writes a pack with one instruction.
///
/// # Safety
/// It must be writable, and `to` must be aligned to its size.
#[inline(always)]
pub unsafe fn store<T: Pod, const N: usize>(to: *mut T, pack: [T; N]) {
    const { assert!(N == 1 || size_of::<[T; N]>() == 16) };
    // SAFETY: as the caller promises, and a `T` has no padding.
    unsafe {
        match N {
            1 => to.cast::<[T; N]>().write(pack),
            _ => store_vector::<u32, 4>(to.cast(), transmute_copy(&pack)),
        }
    }
}
