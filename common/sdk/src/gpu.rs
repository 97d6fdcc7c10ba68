//! An open device.

use crate::{
    Attribute, DeviceInfo, Error, Kernel, Result, Timer, devices,
    memory::{self, Budget},
    served,
};
use cust::{
    context::{Context, CurrentContext},
    stream::{Stream, StreamFlags},
};
use diagnosis::OLDEST_CUDA;
use std::{fmt, time::Duration};

/// An open device: its context, current on this thread, and a stream to work on.
///
/// Open it before making buffers or modules, so that it is dropped after them. It prints as the
/// SDK's line that announces a device.
#[derive(Debug)]
pub struct Gpu {
    info: DeviceInfo,
    quick: bool,
    /// Under the benchmark, the memory that was free once the context had been made.
    free_at_start: Option<usize>,
    stream: Stream,
    context: Context, // last, so that it outlives the stream
}

impl Gpu {
    pub(crate) fn open(info: &DeviceInfo, quick: bool) -> Result<Self> {
        let context = Context::new(info.device)?;
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        let free_at_start = served::is_requested().then(memory::device_free).transpose()?;
        Ok(Self { info: info.clone(), quick, free_at_start, stream, context })
    }

    /// Its name, size and generation.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Directs this thread's calls to this device again, after another has been opened.
    pub fn make_current(&self) -> Result {
        Ok(CurrentContext::set_current(&self.context)?)
    }

    /// The stream that [`Gpu::time`] measures.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Waives the sample unless the device has the `feature` that an attribute stands for.
    pub fn require(&self, attribute: Attribute, feature: &str) -> Result {
        match self.info.attribute(attribute) {
            Ok(0) => Err(Error::waived(format!("{} does not support {feature}", self.info.name))),
            // An old driver does not know the attribute.
            Err(_) if devices::driver_version()? < OLDEST_CUDA => Err(Error::waived(format!(
                "the driver does not support {feature}\n{}",
                diagnosis::driver_advice(OLDEST_CUDA)
            ))),
            answer => answer.map(drop),
        }
    }

    /// Refuses a problem that does not fit in the free memory. `flags` names what can set its size.
    /// For a size that has a default, see [`Gpu::fit`].
    pub fn require_memory(&self, flags: &str, device_bytes: u128, host_bytes: u128) -> Result {
        Budget::of(&self.info)?.require(flags, (device_bytes, host_bytes))
    }

    /// How many blocks of `threads` the device runs at once, of a kernel without dynamic shared memory.
    pub fn resident_blocks<F>(&self, kernel: &Kernel<F>, threads: u32) -> Result<u32> {
        let each = kernel.function().max_active_blocks_per_multiprocessor(threads.into(), 0)?;
        Ok(each.max(1) * self.info.multiprocessors)
    }

    /// How long `work` takes on the stream: the median of repeats, after a warm-up.
    pub fn time(&self, work: impl FnMut() -> Result) -> Result<Duration> {
        self.timer().median(work)
    }

    /// [`Gpu::time`], with settings.
    pub fn timer(&self) -> Timer<'_> {
        Timer::new(&self.stream, self.quick, self.info.is_emulator, self.free_at_start)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DeviceInfo { index, name, capability: (major, minor), .. } = &self.info;
        let kind = if self.info.is_emulator { "Emulated" } else { "GPU" };
        write!(f, "{kind} Device {index}: \"{name}\" with compute capability {major}.{minor}")
    }
}
