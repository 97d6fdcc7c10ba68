//! Outputs that give each element to exactly one thread, so that no two can race for it.

use crate::{grid, memory::global};
use core::{hint::assert_unchecked, iter, marker::PhantomData, ptr::NonNull};
use cuda_std::thread;

/// A buffer that a kernel writes, or updates in place. The launch is one-dimensional.
///
/// A thread can only turn it into its own elements, once: it cannot be copied, made or indexed. To
/// write elsewhere, take a `&[DeviceCell<T>]`.
///
/// ```
/// use support::{Output, kernel};
///
/// #[kernel]
/// pub fn scale(factor: f32, values: Output<f32>) {
///     for (_, value) in values.grid_stride() {
///         *value *= factor;
///     }
/// }
/// ```
#[repr(C)] // the host's launch writes these fields
pub struct Output<'a, T> {
    start: NonNull<T>,
    len: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Output<'a, T> {
    /// How many elements the whole buffer has.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This thread's index in the grid, and the element there. A thread past the end gets `None`.
    #[inline(always)]
    pub fn own(self) -> Option<(usize, &'a mut T)> {
        let (start, i) = (in_global_memory(self.start), grid::thread_index() as usize);
        // SAFETY: the index is in bounds and is this thread's alone, and `self` is used up.
        if i < self.len { Some((i, unsafe { &mut *start.add(i) })) } else { None }
    }

    /// This thread's elements in a grid-stride loop, with their indices. Any grid covers the buffer,
    /// and a warp's accesses are coalesced.
    #[inline(always)]
    pub fn grid_stride(self) -> impl Iterator<Item = (usize, &'a mut T)> {
        let start = in_global_memory(self.start);
        // SAFETY: each index is in bounds and comes up once, in one thread of a one-dimensional grid.
        strided(grid::thread_index(), grid::thread_count(), self.len)
            .map(move |i| (i, unsafe { &mut *start.add(i) }))
    }
}

/// [`Output`] for a row-major matrix or picture, and a two-dimensional launch: x is the column and
/// y the row. The host passes `(&mut buffer, columns)`.
#[repr(C)] // the host's launch writes these fields
pub struct Output2d<'a, T> {
    start: NonNull<T>,
    rows: usize,
    columns: usize,
    buffer: PhantomData<&'a mut [T]>,
}

impl<'a, T> Output2d<'a, T> {
    /// Its height.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Its width.
    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// This thread's row and column, and the element there. A thread past an edge gets `None`.
    #[inline(always)]
    pub fn own(self) -> Option<((usize, usize), &'a mut T)> {
        let start = in_global_memory(self.start);
        let (row, column) = (first_row() as usize, grid::thread_index() as usize);
        if row >= self.rows || column >= self.columns {
            return None;
        }
        // SAFETY: the position is in bounds and is this thread's alone, and `self` is used up.
        Some(((row, column), unsafe { &mut *start.add(row * self.columns + column) }))
    }

    /// This thread's elements in a grid-stride loop along both axes, with their rows and columns.
    #[inline(always)]
    pub fn grid_stride(self) -> impl Iterator<Item = ((usize, usize), &'a mut T)> {
        let (start, rows, columns) = (in_global_memory(self.start), self.rows, self.columns);
        let row_step = u64::from(thread::grid_dim_y()) * u64::from(thread::block_dim_y());
        strided(first_row(), row_step, rows).flat_map(move |row| {
            strided(grid::thread_index(), grid::thread_count(), columns).map(move |column| {
                // SAFETY: each position is in bounds and comes up once, in one thread of the grid.
                ((row, column), unsafe { &mut *start.add(row * columns + column) })
            })
        })
    }
}

/// A pointer inside a struct reaches a kernel as a plain number.
#[inline(always)]
fn in_global_memory<T>(start: NonNull<T>) -> *mut T {
    // SAFETY: only the host makes an output, and all that it can point a kernel at is global.
    known_non_null(unsafe { NonNull::new_unchecked(global(start.as_ptr().expose_provenance())) })
}

/// Unless the optimiser is told this, a test for `None` becomes a test of the element's address.
#[inline(always)]
pub(crate) fn known_non_null<T>(start: NonNull<T>) -> *mut T {
    let start = start.as_ptr();
    // SAFETY: so its type says.
    unsafe { assert_unchecked(!start.is_null()) };
    start
}

#[inline(always)]
fn first_row() -> u64 {
    u64::from(thread::block_idx_y()) * u64::from(thread::block_dim_y())
        + u64::from(thread::thread_idx_y())
}

/// It stands still at its end, so that no number of further calls can wrap it round to an index again.
#[inline(always)]
fn strided(first: u64, step: u64, end: usize) -> impl Iterator<Item = usize> {
    let mut next = first as usize;
    iter::from_fn(move || {
        let index = next;
        next = index.min(end) + step as usize;
        (index < end).then_some(index)
    })
}
