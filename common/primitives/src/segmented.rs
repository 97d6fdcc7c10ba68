//! Launches the reductions and scans by segments.

use crate::{
    Queue, Slice, SliceMut,
    op::Operator,
    queue::{self, of_length},
};
use algorithms::{Algorithm, Offsets, SegmentedReduce, SegmentedScan};
use bytemuck::Pod;
use gpu_runtime::{Error, Result};

/// A type of the offsets of segments: an integer of 32 or 64 bits.
///
/// Segment `i` is `offsets[i]..offsets[i + 1]`, as a row is in a CSR matrix, and may be empty. Offsets
/// that fall, or pass the end of the input, are a panic in the kernel.
pub trait Offset: Pod + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! offsets {
    ($($ty:ty),*) => {$(
        impl sealed::Sealed for $ty {}
        impl Offset for $ty {}
    )*};
}

offsets!(u32, i32, u64, i64, usize);

impl Queue<'_> {
    /// Combines the elements of each [segment](Offset), into one `output` each.
    pub fn segmented_reduce<'s, T: Pod, I: Offset, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        offsets: impl Into<Slice<'s, I>>,
        operator: O,
        output: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        let _entered = self.enter()?;
        let (input, (offsets, segments)) = (queue::input(input)?, segments(offsets.into())?);
        let output = of_length("output", segments, queue::output(output)?)?;
        // SAFETY: each segment has an output.
        unsafe {
            self.launch_segments(
                segments,
                input.len,
                SegmentedReduce { input, offsets, output, operator },
            )
        }
    }

    /// An [inclusive scan](Queue::inclusive_scan) of each [segment](Offset). An `output` that is in none
    /// stays as it is.
    pub fn segmented_inclusive_scan<'s, T: Pod, I: Offset, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        offsets: impl Into<Slice<'s, I>>,
        operator: O,
        output: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        self.segmented_scan(input.into(), offsets.into(), operator, output.into(), true)
    }

    /// The same with an [exclusive scan](Queue::exclusive_scan).
    pub fn segmented_exclusive_scan<'s, T: Pod, I: Offset, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        offsets: impl Into<Slice<'s, I>>,
        operator: O,
        output: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        self.segmented_scan(input.into(), offsets.into(), operator, output.into(), false)
    }

    fn segmented_scan<T: Pod, I: Offset, O: Operator<T>>(
        &mut self,
        input: Slice<T>,
        offsets: Slice<I>,
        operator: O,
        output: SliceMut<O::Output>,
        is_inclusive: bool,
    ) -> Result {
        let _entered = self.enter()?;
        let (input, (offsets, segments)) = (queue::input(input)?, segments(offsets)?);
        let output = of_length("output", input.len, queue::output(output)?)?;
        let scan = SegmentedScan { input, offsets, output, is_inclusive, operator };
        // SAFETY: the lengths agree.
        unsafe { self.launch_segments(segments, input.len, scan) }
    }

    /// Launches blocks that take a segment of the mean length in one tile, if the largest blocks can.
    unsafe fn launch_segments<A: Algorithm>(
        &mut self,
        segments: usize,
        len: usize,
        arguments: A,
    ) -> Result {
        /// More blocks than run at once let the scheduler even out segments of different lengths.
        const WAVES: usize = 8;
        let busy_threads = (len / segments.max(1)).div_ceil(A::TILE / A::THREADS);
        let threads = busy_threads.next_power_of_two().clamp(32, A::THREADS);
        let blocks = WAVES * self.resident_blocks::<A>()? * (A::THREADS / threads);
        // SAFETY: as the caller promises.
        unsafe { self.launch_with(blocks.min(segments), threads, arguments) }
    }
}

/// The offsets as a kernel takes them, and how many segments they make.
fn segments<I: Offset>(offsets: Slice<I>) -> Result<(Offsets, usize)> {
    let segments = offsets.len().checked_sub(1).ok_or_else(|| {
        Error::new("`offsets` is empty: it needs each segment's start, and then the last one's end")
    })?;
    Ok((
        Offsets { offsets: queue::input(offsets)?.cast(), are_wide: size_of::<I>() == 8 },
        segments,
    ))
}
