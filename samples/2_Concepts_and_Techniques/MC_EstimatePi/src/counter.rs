//! Counts the points inside the circle on the GPU, a bounded piece at a time.

use cust::{
    memory::{DeviceBuffer, DeviceCopy},
    module::Module,
};
use mc_estimate_pi_kernels::{self as kernels, Points, Span};
use sdk::{Gpu, Kernel, Progress, kernel, launch};
use std::ops::Range;
use support::Real;

/// The most points in memory at once, and of a launch that must be short.
const SHORT_PIECE: u32 = 1 << 24;
/// After this many pieces the host waits for the GPU, or the progress it shows would mean nothing.
const PIECES_AHEAD: u64 = 16;

pub struct Counter<'a, P, T: DeviceCopy> {
    gpu: &'a Gpu,
    source: P,
    block_size: u32,
    method: Method<'a, P, T>,
    hits: DeviceBuffer<u64>,
}

pub type CountInline<P> = unsafe fn(P, Span, *mut u64);
type Generate<P, T> = unsafe fn(P, Span, *mut [T; 2]);
type CountBatch<T> = unsafe fn(&[[T; 2]], *mut u64);

enum Method<'a, P, T: DeviceCopy> {
    Inline(Kernel<'a, CountInline<P>>),
    Batch(Kernel<'a, Generate<P, T>>, Kernel<'a, CountBatch<T>>, DeviceBuffer<[T; 2]>),
}

impl<'a, P: Points, T: Real> Counter<'a, P, T> {
    /// With `batch`, the most points to be counted, they go by way of memory.
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        source: P,
        block_size: u32,
        batch: Option<u64>,
    ) -> sdk::Result<Self> {
        let method = match batch {
            None => {
                Method::Inline(kernel!(module, kernels::count_inline::<P, T> as CountInline<P>)?)
            }
            Some(points) => {
                // A power of two, so that pieces of this length start at even numbers and cross no span.
                let most = || points.next_power_of_two().clamp(2, SHORT_PIECE.into()) as usize;
                let length =
                    gpu.fit("a batch", None, most, |len| (len * size_of::<[T; 2]>() as u128, 0))?;
                Method::Batch(
                    kernel!(module, kernels::generate::<P, T> as Generate<P, T>)?,
                    kernel!(module, kernels::count_batch::<T> as CountBatch<T>)?,
                    // SAFETY: `generate` writes each point before `count_batch` reads it.
                    unsafe { DeviceBuffer::uninitialized(length) }?,
                )
            }
        };
        Ok(Self { gpu, source, block_size, method, hits: DeviceBuffer::zeroed(1)? })
    }

    /// Queues the counting of the points with these numbers. The first is even.
    pub fn start(&mut self, numbers: Range<u64>) -> sdk::Result {
        let (stream, source, threads) = (self.gpu.stream(), self.source, self.block_size);
        let info = self.gpu.info();
        let piece = match &self.method {
            Method::Batch(.., buffer) => buffer.len() as u64,
            // A long piece would take the emulator minutes, and could set off a small card's watchdog.
            Method::Inline(_) if info.is_emulator || info.has_watchdog => SHORT_PIECE.into(),
            Method::Inline(_) => Span::LONGEST.into(),
        };
        let mut progress = Progress::new("Counting", numbers.end - numbers.start);
        // SAFETY: only work on this stream touches the counter.
        unsafe { self.hits.set_zero_async(stream) }?;

        let mut start = numbers.start;
        while start < numbers.end {
            let end = (start + 1).next_multiple_of(piece).min(numbers.end);
            let span = Span { start, length: (end - start) as u32 };
            let hits = &mut self.hits;
            match &mut self.method {
                Method::Inline(count) => {
                    crate::count_inline(self.gpu, count, threads, source, span, hits)?;
                }
                // SAFETY: the block and the grid are powers of two, and `points` is as long as the span.
                Method::Batch(generate, count, buffer) => unsafe {
                    let blocks = crate::blocks(self.gpu, threads, span);
                    let mut points = buffer.index(..span.length as usize);
                    launch!(generate<<<blocks, threads, 0, stream>>>(source, span, &mut points))?;
                    launch!(count<<<blocks, threads, 0, stream>>>(&points, hits))?;
                },
            }
            if end.is_multiple_of(PIECES_AHEAD * piece) {
                stream.synchronize()?;
                progress.set(end - numbers.start);
            }
            start = end;
        }
        Ok(())
    }

    /// Waits for the count that was started last.
    pub fn hits(&self) -> sdk::Result<u64> {
        self.gpu.stream().synchronize()?;
        Ok(self.hits.as_host_vec()?[0])
    }
}
