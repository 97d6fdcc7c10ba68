//! An open device.

use crate::{Attribute, DeviceInfo, Error, Kernel, Result, Timer, memory, served};
use cust::{
    context::{Context, CurrentContext, ResourceLimit},
    module::{Module, ModuleJitOption},
    stream::{Stream, StreamFlags},
};
use std::{fmt, time::Duration};

/// Enough for a thread to format an `f64`.
const STACK_BYTES: usize = 8 * 1024;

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

    /// Compiles PTX for this device, keeping its line tables for NVIDIA's tools.
    pub fn load(&self, ptx: &str) -> Result<Module> {
        let (major, minor) = self.info.capability;
        if let Some(target) = target_of(ptx).filter(|&target| target > major * 10 + minor) {
            return Err(Error::new(format!(
                "the kernels are built for sm_{target}, but {} is sm_{major}{minor}\n\
                 Rebuild with `cargo xtask build-all --arch sm_{major}{minor}`, or use --device=cpu.",
                self.info.name
            )));
        }
        // The driver sizes each thread's stack from the call graph, which a call through a pointer
        // hides. Rust's formatting makes such calls, and overflows the 1 KiB that is assumed then.
        if ptx.contains(".callprototype") {
            let present = CurrentContext::get_resource_limit(ResourceLimit::StackSize)?;
            CurrentContext::set_resource_limit(ResourceLimit::StackSize, present.max(STACK_BYTES))?;
        }
        Module::from_ptx(ptx, &[ModuleJitOption::GenerateLineInfo(true)]).map_err(|error| {
            let version =
                ptx.lines().find_map(|line| line.strip_prefix(".version ")).unwrap_or("?");
            Error::new(format!("a module of PTX {version} did not load: {}", Error::from(error)))
        })
    }

    /// Waives the sample unless the device has the `feature` that an attribute stands for.
    pub fn require(&self, attribute: Attribute, feature: &str) -> Result {
        match self.info.attribute(attribute)? {
            0 => Err(Error::waived(format!("{} does not support {feature}", self.info.name))),
            _ => Ok(()),
        }
    }

    /// Refuses a problem that does not fit in the free memory. `flags` names what set its size.
    pub fn require_memory(&self, flags: &str, device_bytes: u128, host_bytes: u128) -> Result {
        memory::require(flags, "device", device_bytes, Some(memory::device_free()? as u64))?;
        memory::require(flags, "host", host_bytes, memory::host_free())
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

/// The number in the module's `.target sm_NN` line.
fn target_of(ptx: &str) -> Option<u32> {
    let target = ptx.lines().find_map(|line| line.strip_prefix(".target sm_"))?;
    target.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DeviceInfo { index, name, capability: (major, minor), .. } = &self.info;
        let kind = if self.info.is_emulator { "Emulated" } else { "GPU" };
        write!(f, "{kind} Device {index}: \"{name}\" with compute capability {major}.{minor}")
    }
}
