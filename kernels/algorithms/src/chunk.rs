//! Neighbouring elements that one thread moves with vector instructions.

use crate::{Global, how_many};
use core::{marker::PhantomData, mem::MaybeUninit};
use cuda_std::thread;
use support::{
    Unroll,
    bits::narrow,
    memory::{load_vector, store_vector},
};

/// As many `T`s as fit in 16 bytes, and at most `MAX`. If each becomes a `Partner`, as many of those
/// must fit too. The rest of the array is never used, and so takes no registers.
#[derive(Clone, Copy)]
pub struct Chunk<T: Copy, Partner, const MAX: usize>([MaybeUninit<T>; MAX], PhantomData<Partner>);

impl<T: Copy, Partner, const MAX: usize> Chunk<T, Partner, MAX> {
    pub const ITEMS: usize = match (size_of::<T>(), size_of::<Partner>()) {
        (own, other) if !own.is_power_of_two() || !other.is_power_of_two() => 1,
        (own, other) => how_many(if own > other { own } else { other }, 16, MAX),
    };
    const BYTES: usize = Self::ITEMS * size_of::<T>();
    /// What one instruction moves, and so what the address must be a multiple of.
    pub const ALIGNMENT: usize = 1 << (Self::BYTES | 16).trailing_zeros();

    pub const EMPTY: Self = Self([MaybeUninit::uninit(); MAX], PhantomData);

    #[inline(always)]
    pub fn set(&mut self, item: usize, value: T) {
        self.0[item].write(value);
    }

    /// # Safety
    /// The item must have been loaded or set.
    #[inline(always)]
    pub unsafe fn get(&self, item: usize) -> T {
        // SAFETY: as the caller promises.
        unsafe { self.0[item].assume_init() }
    }

    /// # Safety
    /// All the items must be readable, and `from` a multiple of `ALIGNMENT`.
    #[inline(always)]
    pub unsafe fn load(from: *const T) -> Self {
        let mut chunk = Self::EMPTY;
        for byte in (0..Self::BYTES / Self::ALIGNMENT).unroll().map(|it| it * Self::ALIGNMENT) {
            // SAFETY: as the caller promises, and the piece is inside the chunk.
            unsafe {
                let (from, to) = (from.byte_add(byte), chunk.0.as_mut_ptr().byte_add(byte));
                match const { (Self::ALIGNMENT, align_of::<T>()) } {
                    (16, 8..) => to.cast::<[u64; 2]>().write(load_vector(from.cast())),
                    (16, _) => to.cast::<[u32; 4]>().write_unaligned(load_vector(from.cast())),
                    (8, _) => to.cast::<u64>().write_unaligned(*from.cast()),
                    (4, _) => to.cast::<u32>().write_unaligned(*from.cast()),
                    (2, _) => to.cast::<u16>().write_unaligned(*from.cast()),
                    _ => to.cast::<u8>().write(*from.cast()),
                }
            }
        }
        chunk
    }

    /// # Safety
    /// All the items must have been set, `to` must have room for them, and be a multiple of `ALIGNMENT`.
    #[inline(always)]
    pub unsafe fn store(&self, to: *mut T) {
        for byte in (0..Self::BYTES / Self::ALIGNMENT).unroll().map(|it| it * Self::ALIGNMENT) {
            // SAFETY: as the caller promises, and the piece is inside the chunk.
            unsafe {
                let (from, to) = (self.0.as_ptr().byte_add(byte), to.byte_add(byte));
                match const { (Self::ALIGNMENT, align_of::<T>()) } {
                    (16, 8..) => store_vector(to.cast(), from.cast::<[u64; 2]>().read()),
                    (16, _) => store_vector(to.cast(), from.cast::<[u32; 4]>().read_unaligned()),
                    (8, _) => *to.cast() = from.cast::<u64>().read_unaligned(),
                    (4, _) => *to.cast() = from.cast::<u32>().read_unaligned(),
                    (2, _) => *to.cast() = from.cast::<u16>().read_unaligned(),
                    _ => *to.cast() = from.cast::<u8>().read(),
                }
            }
        }
    }
}

/// The chunk of a kernel that only reads.
type Wide<T> = Chunk<T, T, 16>;

/// How a grid reads an array: its blocks have `THREADS` threads, each with `ROWS` loads in flight.
pub struct Reader<const THREADS: usize, const ROWS: usize>;

impl<const THREADS: usize, const ROWS: usize> Reader<THREADS, ROWS> {
    /// How many elements a block reads at a time.
    pub const fn tile<T: Copy>() -> usize {
        THREADS * ROWS * Wide::<T>::ITEMS
    }

    /// Has the grid `visit` each element and its index once, in no particular order. The third
    /// argument says whether it ends a chunk.
    ///
    /// # Safety
    /// The array must be readable.
    #[inline(always)]
    pub unsafe fn for_each<T: Copy>(input: Global<T>, mut visit: impl FnMut(T, usize, bool)) {
        let (tid, items) = (thread::thread_idx_x() as usize, Wide::<T>::ITEMS);
        let (block, blocks) = (thread::block_idx_x() as usize, thread::grid_dim_x() as usize);
        // A view may start anywhere. The few elements before and after the whole chunks go one by one.
        let to_alignment = input.address().wrapping_neg() as usize % Wide::<T>::ALIGNMENT;
        let head = (to_alignment / size_of::<T>()).min(input.len);
        let end = head + (input.len - head) / items * items;
        let index = if tid < head { tid } else { end + tid - head };
        if block == 0 && index < input.len {
            // SAFETY: it is inside the array.
            visit(unsafe { *input.at(index) }, index, true);
        }

        let mut first = head + block * Self::tile::<T>() + tid * items;
        while first < end {
            let (from, left) = (input.at(first), narrow((end - first).min(Self::tile::<T>())));
            let offset = |row: usize| row * THREADS * items;
            let mut rows = [Wide::<T>::EMPTY; ROWS];
            for row in (0..ROWS).unroll() {
                if (offset(row) as u32) < left {
                    // SAFETY: it is one of the whole chunks.
                    rows[row] = unsafe { Chunk::load(from.add(offset(row))) };
                }
            }
            for row in (0..ROWS).unroll() {
                if (offset(row) as u32) < left {
                    for item in (0..items).unroll() {
                        // SAFETY: it has been loaded.
                        visit(
                            unsafe { rows[row].get(item) },
                            first + offset(row) + item,
                            item == items - 1,
                        );
                    }
                }
            }
            first += blocks * Self::tile::<T>();
        }
    }
}
