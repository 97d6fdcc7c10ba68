//! An operator's work across a warp and a block. Blocks are one-dimensional and made of whole warps.

use crate::op::Operator;
use bytemuck::Pod;
use core::{marker::PhantomData, ops::Range, ptr};
use cuda_std::thread;
use support::{
    Unroll, shared,
    warp::{self, Shuffle},
};

/// Plain data, cut into the 32-bit words that a shuffle moves.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Words<V>(pub V);

impl<V: Pod> Shuffle for Words<V> {
    const WORDS: usize = size_of::<V>().div_ceil(4);

    #[inline(always)]
    fn map_words(mut self, exchange: impl Fn(u32) -> u32) -> Self {
        let words = ptr::from_mut(&mut self).cast::<u32>();
        // SAFETY: `Self` is a whole number of words. Once the padding is zeros every byte is
        // initialised, and any bytes are a `V`.
        unsafe {
            words
                .byte_add(size_of::<V>())
                .cast::<u8>()
                .write_bytes(0, size_of::<Self>() - size_of::<V>());
            for word in (0..Self::WORDS).unroll() {
                *words.add(word) = exchange(*words.add(word));
            }
        }
        self
    }
}

/// An associative way to combine values, and the value that changes no other.
#[doc(hidden)]
pub trait Monoid: Copy {
    type Value: Shuffle;
    const IS_COMMUTATIVE: bool;

    fn identity(self) -> Self::Value;
    fn combine(self, earlier: Self::Value, later: Self::Value) -> Self::Value;

    /// Combines the warp's values, for every lane.
    #[inline(always)]
    fn reduce_warp(self, mut value: Self::Value) -> Self::Value {
        for step in (0..warp::SIZE.ilog2()).unroll() {
            let other = warp::shuffle_xor(value, 1 << step);
            let is_later = !Self::IS_COMMUTATIVE && warp::lane() & 1 << step != 0;
            let (earlier, later) = if is_later { (other, value) } else { (value, other) };
            value = self.combine(earlier, later);
        }
        value
    }

    /// Combines the values of the lanes below this one, and those of all lanes.
    #[inline(always)]
    fn scan_warp(self, mut value: Self::Value) -> (Self::Value, Self::Value) {
        for step in (0..warp::SIZE.ilog2()).unroll() {
            let below = warp::shuffle_up(value, 1 << step);
            if warp::lane() >= 1 << step {
                value = self.combine(below, value);
            }
        }
        let below = warp::shuffle_up(value, 1);
        (if warp::lane() == 0 { self.identity() } else { below }, warp::shuffle(value, 31))
    }

    /// Gives lane `w` of every warp what warp `w` passes, and the other lanes the identity.
    ///
    /// # Safety
    /// The whole block must make this call.
    #[inline(always)]
    unsafe fn gather_warps(self, of_warp: Self::Value) -> Self::Value {
        let slots = shared!([Self::Value; 32]).cast::<Self::Value>();
        let is_a_warp = warp::lane() < thread::block_dim_x() / warp::SIZE;
        // SAFETY: each warp writes its own slot, and barriers separate the reads from the writes of
        // this call and of the next.
        unsafe {
            if warp::lane() == 0 {
                *slots.add(warp::index() as usize) = of_warp;
            }
            thread::sync_threads();
            let value = if is_a_warp { *slots.add(warp::lane() as usize) } else { self.identity() };
            thread::sync_threads();
            value
        }
    }

    /// [`Monoid::reduce_warp`] for the block.
    ///
    /// # Safety
    /// The whole block must make this call.
    #[inline(always)]
    unsafe fn reduce_block(self, value: Self::Value) -> Self::Value {
        // SAFETY: as the caller promises.
        self.reduce_warp(unsafe { self.gather_warps(self.reduce_warp(value)) })
    }

    /// [`Monoid::scan_warp`] for the block.
    ///
    /// # Safety
    /// The whole block must make this call.
    #[inline(always)]
    unsafe fn scan_block(self, value: Self::Value) -> (Self::Value, Self::Value) {
        let (in_warp, of_warp) = self.scan_warp(value);
        // SAFETY: as the caller promises.
        let (before_warps, total) = self.scan_warp(unsafe { self.gather_warps(of_warp) });
        (self.combine(warp::shuffle(before_warps, warp::index()), in_warp), total)
    }

    /// Combines the `value` of each index in `range`, for every thread.
    ///
    /// # Safety
    /// The whole block must make this call.
    #[inline(always)]
    unsafe fn fold_block(
        self,
        Range { start, end }: Range<usize>,
        value: impl Fn(usize) -> Self::Value,
    ) -> Self::Value {
        const ITEMS: usize = 4;
        let fold_items = |first: usize, end: usize, stride: usize| {
            let mut values = [self.identity(); ITEMS];
            for item in (0..ITEMS).unroll() {
                if first + item * stride < end {
                    values[item] = value(first + item * stride);
                }
            }
            self.combine(self.combine(values[0], values[1]), self.combine(values[2], values[3]))
        };
        let (threads, mut folded) = (thread::block_dim_x() as usize, self.identity());
        if Self::IS_COMMUTATIVE {
            let mut first = start + thread::thread_idx_x() as usize;
            while first < end {
                folded = self.combine(folded, fold_items(first, end, threads));
                first += threads * ITEMS;
            }
            folded = self.reduce_warp(folded);
        } else {
            // Each warp takes a run, and goes through it in order.
            let run = (end - start).div_ceil(threads / 32);
            let mut first = start + warp::index() as usize * run;
            let end = end.min(first + run);
            while first < end {
                let of_lane = fold_items(first + warp::lane() as usize * ITEMS, end, 1);
                folded = self.combine(folded, self.reduce_warp(of_lane));
                first += 32 * ITEMS;
            }
        }
        // SAFETY: as the caller promises.
        self.reduce_warp(unsafe { self.gather_warps(folded) })
    }
}

/// The monoid of an operator on `T`s.
#[derive(Clone, Copy)]
pub struct Of<T, O>(O, PhantomData<T>);

impl<T: Copy, O: Operator<T>> Of<T, O> {
    #[inline(always)]
    pub fn new(operator: O) -> Self {
        const { assert!(size_of::<O::Output>() <= 1024, "an operator's result has at most 1024 bytes") };
        Self(operator, PhantomData)
    }

    #[inline(always)]
    pub fn lift(self, element: T, index: usize) -> Words<O::Output> {
        Words(self.0.lift(element, index))
    }
}

impl<T: Copy, O: Operator<T>> Monoid for Of<T, O> {
    type Value = Words<O::Output>;
    const IS_COMMUTATIVE: bool = O::IS_COMMUTATIVE;

    #[inline(always)]
    fn identity(self) -> Self::Value {
        Words(self.0.identity())
    }

    #[inline(always)]
    fn combine(self, earlier: Self::Value, later: Self::Value) -> Self::Value {
        Words(self.0.combine(earlier.0, later.0))
    }
}
