//! What the mistakes are made with: two streams that nothing orders, two buffers, and two kernels.

use cust::{
    event::{Event, EventFlags},
    memory::{AsyncCopyDestination, DeviceBuffer, DevicePointer},
    module::Module,
    stream::Stream,
};
use mistakes_kernels::{WORDS, streamed};
use sdk::{Gpu, Mapped, Result, StreamExt, check, kernel, launch};

const THREADS: u32 = 256;
const BLOCKS: u32 = WORDS as u32 / THREADS;

pub struct Rig<'a> {
    pub gpu: &'a Gpu,
    pub module: &'a Module,
    pub is_fixed: bool,
    pub first: Stream,
    pub second: Stream,
    pub event: Event,
    /// It starts as ones.
    pub data: DeviceBuffer<u32>,
    /// It starts as zeros.
    pub result: DeviceBuffer<u32>,
}

impl<'a> Rig<'a> {
    pub fn new(gpu: &'a Gpu, module: &'a Module, is_fixed: bool) -> Result<Self> {
        let (first, second) = (Stream::non_blocking()?, Stream::non_blocking()?);
        let (data, result) = (DeviceBuffer::from_slice(&[1; WORDS])?, DeviceBuffer::zeroed(WORDS)?);
        let event = Event::new(EventFlags::DEFAULT)?;
        gpu.synchronize()?;
        Ok(Self { gpu, module, is_fixed, first, second, event, data, result })
    }

    /// Does what the mistake leaves out.
    pub fn fix(&self, remedy: impl FnOnce() -> Result) -> Result {
        if self.is_fixed { remedy() } else { Ok(()) }
    }

    /// Has `later` wait for the work that `earlier` has so far.
    pub fn order(&self, earlier: &Stream, later: &Stream) -> Result {
        self.event.record(earlier)?;
        later.wait_for(&self.event)
    }

    pub fn fill_at(&self, out: DevicePointer<u32>, value: u32, stream: &Stream) -> Result {
        let fill = kernel!(self.module, streamed::fill)?;
        // SAFETY: every buffer has `WORDS` elements. A race is what the caller is for.
        unsafe { launch!(fill<<<BLOCKS, THREADS, 0, stream>>>(out, value)) }
    }

    /// Sets `data`.
    pub fn fill(&self, value: u32, stream: &Stream) -> Result {
        self.fill_at(self.data.as_device_ptr(), value, stream)
    }

    /// Copies to `result` with a kernel.
    pub fn copy_from(&self, from: DevicePointer<u32>, stream: &Stream) -> Result {
        let (copy, out) = (kernel!(self.module, streamed::copy)?, self.result.as_device_ptr());
        // SAFETY: as above.
        unsafe { launch!(copy<<<BLOCKS, THREADS, 0, stream>>>(from, out)) }
    }

    /// Copies `data` to `result` with a kernel.
    pub fn copy(&self, stream: &Stream) -> Result {
        self.copy_from(self.data.as_device_ptr(), stream)
    }

    pub fn signal(&self, flag: DevicePointer<u32>, stream: &Stream) -> Result {
        let signal = kernel!(self.module, streamed::signal)?;
        // SAFETY: the flag is only used atomically.
        unsafe { launch!(signal<<<1, 1, 0, stream>>>(flag)) }
    }

    pub fn pinned(&self, value: u32) -> Result<Mapped<u32>> {
        Mapped::new(self.gpu, vec![value; WORDS], false)
    }

    pub fn upload(&self, from: &Mapped<u32>, stream: &Stream) -> Result {
        // SAFETY: as above. Freeing pinned memory waits for the copy.
        Ok(unsafe { self.data.index(..).async_copy_from(&from[..], stream) }?) // the upload
    }

    pub fn download(&self, to: &mut Mapped<u32>, stream: &Stream) -> Result {
        // SAFETY: as above.
        Ok(unsafe { self.data.async_copy_to(&mut to[..], stream) }?) // the download
    }

    /// Waits for all work, and checks `result`.
    pub fn expect(&self, value: u32) -> Result {
        self.gpu.synchronize()?;
        check::equal("result", &self.result.as_host_vec()?, &[value; WORDS])
    }
}
