//! What one GPU can do in the test: fill a buffer, copy one, and check one.

use cust::stream::{Stream, StreamFlags};
use p2p_bandwidth_latency_kernels::{self as kernels, Word};
use sdk::{Buffer, Gpu, Kernel, Module, Result, check, kernel, launch, peer};
use support::Output;

const THREADS: u32 = 256;

type CopyKernel = fn(&[Word], Output<Word>);

pub struct Station<'a> {
    pub gpu: &'a Gpu,
    /// For the copy in the other direction.
    pub second_stream: Stream,
    module: &'a Module,
    copy: Kernel<'a, CopyKernel>,
    most_blocks: u32,
}

impl<'a> Station<'a> {
    pub fn new(gpu: &'a Gpu, module: &'a Module) -> Result<Self> {
        gpu.make_current()?;
        let copy = kernel!(module, kernels::copy as CopyKernel)?;
        let most_blocks = gpu.resident_blocks(&copy, THREADS)?;
        Ok(Self {
            gpu,
            second_stream: Stream::new(StreamFlags::DEFAULT, None)?,
            module,
            copy,
            most_blocks,
        })
    }

    fn blocks(&self, words: &Buffer<Word>) -> u32 {
        words.len().div_ceil(THREADS as usize).min(self.most_blocks as usize) as u32
    }

    /// Gives one of its buffers the pattern of `key`, and waits.
    pub fn fill(&self, words: &mut Buffer<Word>, key: u64) -> Result {
        let (fill, blocks) = (kernel!(self.module, kernels::fill)?, self.blocks(words));
        launch!(fill<<<blocks, THREADS>>>(key, words))?;
        self.gpu.synchronize()
    }

    /// Fails unless one of its buffers has that pattern.
    pub fn check(&self, what: &str, words: &Buffer<Word>, key: u64) -> Result {
        let (count_right, mut count) =
            (kernel!(self.module, kernels::count_right)?, self.gpu.zeros::<u64>(1)?);
        launch!(count_right<<<self.blocks(words), THREADS>>>(key, words, &mut count))?;
        check::equal(
            &format!("the count of right words in {what}"),
            &count.download()?,
            &[words.len() as u64],
        )
    }

    /// Queues a copy on one of its streams. It must be the current device.
    ///
    /// # Safety
    /// No other work may use `to` or write `from` until the stream is done. A kernel needs access to both.
    pub unsafe fn queue_copy(
        &self,
        to: &mut Buffer<Word>,
        from: &Buffer<Word>,
        stream: &Stream,
        with_kernel: bool,
    ) -> Result {
        let (copy, blocks) = (&self.copy, self.blocks(from));
        // SAFETY: as the caller promises.
        unsafe {
            match with_kernel {
                true => launch!(copy<<<blocks, THREADS, 0, stream>>>(from, to)),
                false => peer::copy_async(to, from, stream),
            }
        }
    }
}
