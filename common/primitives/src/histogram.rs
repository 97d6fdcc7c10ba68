//! Launches the histogram.

use crate::{Queue, Slice, SliceMut, op::Bins, queue};
use algorithms::Histogram;
use bytemuck::Pod;
use gpu_runtime::Result;

impl Queue<'_> {
    /// Sets each of the `counts` to the number of elements in that bin. Those in none are left out.
    pub fn histogram<'s, T: Pod, B: Bins<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        bins: B,
        counts: impl Into<SliceMut<'s, u64>>,
    ) -> Result {
        let _entered = self.enter()?;
        let histogram =
            Histogram { input: queue::input(input)?, counts: queue::output(counts)?, bins };
        let len = histogram.input.len;
        // A block counts in 32 bits.
        let blocks = self.looping_blocks::<Histogram<T, B>>(len)?.max(len.div_ceil(1 << 31));
        // SAFETY: the counts are an output, and are zeros if the kernel adds to them.
        unsafe {
            if histogram.adds(blocks) {
                self.clear(histogram.counts)?;
            }
            self.launch(blocks, histogram)
        }
    }
}
