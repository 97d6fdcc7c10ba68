//! The library step. It takes any size and alignment, so it works on the unpadded matrices.

use crate::number::Number;
use cust::prelude::DeviceBuffer;
use primitives::{Primitives, Queue, Slice, SliceMut};
use sdk::{Flops, Gpu};
use std::cell::RefCell;
use support::mma::Sum;
use tensor_core_gemm_kernels::Shape;

/// The height of the library's tallest tile.
const TILE_ROWS: usize = 128;

pub struct Library<'a> {
    gpu: &'a Gpu,
    /// It owns the scratch memory, so a step that loses the race frees that.
    queue: RefCell<Queue<'a>>,
}

impl<'a> Library<'a> {
    pub fn new(gpu: &'a Gpu, primitives: &'a Primitives) -> sdk::Result<Self> {
        Ok(Self { gpu, queue: Queue::new(primitives)?.into() })
    }

    /// Queues one call, or under the display watchdog one for each band of C's rows.
    pub fn multiply<T: Number>(
        &self,
        a: &DeviceBuffer<T>,
        b: &DeviceBuffer<T>,
        c: &mut DeviceBuffer<Sum<T>>,
        Shape { m, n, k }: Shape,
    ) -> sdk::Result {
        let queue = &mut self.queue.borrow_mut();
        let tile_row = Flops::of::<T>(2.0 * TILE_ROWS as f64 * (n * k) as f64);
        for band in self.gpu.launches(m.div_ceil(TILE_ROWS), tile_row) {
            let (top, bottom) = (band.start * TILE_ROWS, m.min(band.end * TILE_ROWS));
            let a = Slice::from(a).slice(top * k..bottom * k);
            let c = SliceMut::from(&mut *c).slice(top * n..bottom * n);
            crate::multiply_with_library(queue, a, b.into(), c, Shape { m: bottom - top, n, k })?;
        }
        Ok(())
    }
}
