//! Launches the two primitives that take a predicate: select and find.

use crate::{
    Queue, Slice, SliceMut,
    op::Predicate,
    queue::{self, of_length},
};
use algorithms::{Algorithm, Find, Global, Select};
use bytemuck::Pod;
use gpu_runtime::{Error, Result};

impl Queue<'_> {
    /// Copies the elements that `predicate` accepts to the start of `output`, in their order, and waits
    /// for their number. It is an error if they do not all fit.
    pub fn select<'s, T: Pod>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        predicate: impl Predicate<T>,
        output: impl Into<SliceMut<'s, T>>,
    ) -> Result<usize> {
        let _entered = self.enter_to_wait("select")?;
        let output = queue::output(output)?;
        let count = self.start_select(queue::input(input)?, predicate, output, None)?;
        match (self.fetch(count)? as usize, output.len) {
            (count, room) if count <= room => Ok(count),
            (count, room) => {
                Err(Error::new(format!("`output` needs a length of at least {count}, not {room}")))
            }
        }
    }

    /// [`Queue::select`], with the number in the one element of `count`. It includes any that do not fit.
    pub fn select_async<'s, T: Pod>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        predicate: impl Predicate<T>,
        output: impl Into<SliceMut<'s, T>>,
        count: impl Into<SliceMut<'s, u64>>,
    ) -> Result {
        let _entered = self.enter()?;
        let count = of_length("count", 1, queue::output(count)?)?;
        self.start_select(queue::input(input)?, predicate, queue::output(output)?, Some(count))
            .map(drop)
    }

    /// Waits for the index of the first element that `predicate` accepts. It reads little past that one.
    pub fn find<'s, T: Pod>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        predicate: impl Predicate<T>,
    ) -> Result<Option<usize>> {
        let _entered = self.enter_to_wait("find")?;
        let input = queue::input(input)?;
        let index = self.start_find(input, predicate, None)?;
        Ok(Some(self.fetch(index)? as usize).filter(|&index| index < input.len))
    }

    /// [`Queue::find`], into the one element of `index`. With no match, that is the input's length.
    pub fn find_async<'s, T: Pod>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        predicate: impl Predicate<T>,
        index: impl Into<SliceMut<'s, u64>>,
    ) -> Result {
        let _entered = self.enter()?;
        let index = of_length("index", 1, queue::output(index)?)?;
        self.start_find(queue::input(input)?, predicate, Some(index)).map(drop)
    }

    /// Returns where the number will be: in `count`, or else in a temporary.
    fn start_select<T: Pod, P: Predicate<T>>(
        &mut self,
        input: Global<T>,
        predicate: P,
        output: Global<T>,
        count: Option<Global<u64>>,
    ) -> Result<Global<u64>> {
        let tiles = input.len.div_ceil(Select::<T, P>::TILE).max(1);
        let (statuses, own) = self.statuses::<u64>(tiles, size_of::<u64>())?;
        let count = count.unwrap_or(Global::new(own, 1));
        // SAFETY: each tile has a block and a cleared status.
        unsafe { self.launch(tiles, Select { input, output, count, statuses, predicate })? };
        Ok(count)
    }

    /// Returns where the index will be: in `index`, or else in a temporary.
    fn start_find<T: Pod, P: Predicate<T>>(
        &mut self,
        input: Global<T>,
        predicate: P,
        index: Option<Global<u64>>,
    ) -> Result<Global<u64>> {
        let blocks = self.looping_blocks::<Find<T, P>>(input.len)?;
        let ((partials, result), (_, found)) = (self.partials(blocks, index)?, self.counters()?);
        // SAFETY: each block has room for its result.
        unsafe { self.launch(blocks, Find { input, result, partials, found, predicate })? };
        Ok(result)
    }
}
