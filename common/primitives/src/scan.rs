//! Launches the scan.

use crate::{
    Queue, Slice, SliceMut,
    op::Operator,
    queue::{self, of_length},
};
use algorithms::{Algorithm, Global, Scan, Statuses};
use bytemuck::Pod;
use gpu_runtime::Result;

impl Queue<'_> {
    /// Sets each `output` to the combination of the `input` up to and including that place.
    pub fn inclusive_scan<'s, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        operator: O,
        output: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        self.scan(input.into(), operator, output.into(), true)
    }

    /// Sets each `output` to the combination of the `input` before that place. The first is the
    /// operator's identity.
    pub fn exclusive_scan<'s, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        operator: O,
        output: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        self.scan(input.into(), operator, output.into(), false)
    }

    fn scan<T: Pod, O: Operator<T>>(
        &mut self,
        input: Slice<T>,
        operator: O,
        output: SliceMut<O::Output>,
        is_inclusive: bool,
    ) -> Result {
        let _entered = self.enter()?;
        let input = queue::input(input)?;
        let output = of_length("output", input.len, queue::output(output)?)?;
        let tiles = input.len.div_ceil(Scan::<T, O>::TILE);
        let (statuses, _) = self.statuses::<O::Output>(tiles, 0)?;
        // SAFETY: the lengths agree, and each tile has a block and a cleared status.
        unsafe { self.launch(tiles, Scan { input, output, statuses, is_inclusive, operator }) }
    }

    /// Cleared statuses for tiles whose aggregate is a `V`, and the address of some `more_bytes`.
    pub(crate) fn statuses<V>(
        &mut self,
        tiles: usize,
        more_bytes: usize,
    ) -> Result<(Statuses, u64)> {
        let words = if tiles > 1 { Statuses::words::<V>(tiles) } else { 0 };
        let [statuses, more] = self.scratch([words * size_of::<u64>(), more_bytes])?;
        let statuses = Global::new(statuses, words);
        // SAFETY: it is a temporary.
        unsafe { self.clear(statuses)? };
        Ok((Statuses(statuses), more))
    }
}
