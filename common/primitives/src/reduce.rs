//! Launches the reduction.

use crate::{
    Queue, Slice, SliceMut,
    op::Operator,
    queue::{self, of_length},
};
use algorithms::{Global, Partials, Reduce, Words};
use bytemuck::Pod;
use gpu_runtime::Result;

impl Queue<'_> {
    /// Combines all the elements, and waits for the result. That of none is the operator's identity.
    pub fn reduce<'s, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        operator: O,
    ) -> Result<O::Output> {
        let _entered = self.enter_to_wait("reduce")?;
        let result = self.start_reduce(queue::input(input)?, operator, None)?;
        self.fetch(result)
    }

    /// [`Queue::reduce`], into the one element of `result`.
    pub fn reduce_async<'s, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        operator: O,
        result: impl Into<SliceMut<'s, O::Output>>,
    ) -> Result {
        let _entered = self.enter()?;
        let result = of_length("result", 1, queue::output(result)?)?;
        self.start_reduce(queue::input(input)?, operator, Some(result)).map(drop)
    }

    /// Returns where the result will be: in `result`, or else in a temporary.
    fn start_reduce<T: Pod, O: Operator<T>>(
        &mut self,
        input: Global<T>,
        operator: O,
        result: Option<Global<O::Output>>,
    ) -> Result<Global<O::Output>> {
        let blocks = self.looping_blocks::<Reduce<T, O>>(input.len)?;
        let (partials, result) = self.partials(blocks, result)?;
        // SAFETY: each block has room for its result.
        unsafe { self.launch(blocks, Reduce { input, result, partials, operator })? };
        Ok(result)
    }

    /// Room for a value from each block, and for the `result` unless that has some.
    pub(crate) fn partials<V>(
        &mut self,
        blocks: usize,
        result: Option<Global<V>>,
    ) -> Result<(Partials<Words<V>>, Global<V>)> {
        let [values, own] = self.scratch([blocks * size_of::<Words<V>>(), size_of::<V>()])?;
        let partials =
            Partials { values: Global::new(values, blocks), finished: self.counters()?.0 };
        Ok((partials, result.unwrap_or(Global::new(own, 1))))
    }
}
