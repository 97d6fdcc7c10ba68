//! Launches the element-wise functions.

use crate::{
    Queue, Slice, SliceMut,
    op::Function,
    queue::{self, of_length},
};
use algorithms::{Algorithm, Transform, Zip};
use bytemuck::Pod;
use gpu_runtime::Result;

impl Queue<'_> {
    /// Sets each `output` to the function of that `input`.
    pub fn transform<'s, T: Pod, F: Function<T>>(
        &mut self,
        input: impl Into<Slice<'s, T>>,
        function: F,
        output: impl Into<SliceMut<'s, F::Output>>,
    ) -> Result {
        let _entered = self.enter()?;
        let input = queue::input(input)?;
        let output = of_length("output", input.len, queue::output(output)?)?;
        let tiles = input.len.div_ceil(Transform::<T, F>::TILE);
        // SAFETY: the lengths agree, and each tile has a block.
        unsafe { self.launch(tiles, Transform { input, output, function }) }
    }

    /// Sets each `output` to the function of that pair of `a` and `b`.
    pub fn zip<'s, A: Pod, B: Pod, F: Function<(A, B)>>(
        &mut self,
        a: impl Into<Slice<'s, A>>,
        b: impl Into<Slice<'s, B>>,
        function: F,
        output: impl Into<SliceMut<'s, F::Output>>,
    ) -> Result {
        let _entered = self.enter()?;
        let a = queue::input(a)?;
        let b = of_length("b", a.len, queue::input(b)?)?;
        let output = of_length("output", a.len, queue::output(output)?)?;
        let tiles = a.len.div_ceil(Zip::<A, B, F>::TILE);
        // SAFETY: the lengths agree, and each tile has a block.
        unsafe { self.launch(tiles, Zip { a, b, output, function }) }
    }
}
