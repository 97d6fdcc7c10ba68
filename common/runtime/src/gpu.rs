//! An open device.

use crate::{
    DeviceInfo, Error, Kernel, Result,
    choice::{Choice, Tools, Which},
    context::{Context, Entered},
    error::check,
    start_threads,
    variables::emulator_settings,
};
use diagnosis::OLDEST_CUDA;
use driver::{Emulator, sys};
use std::{fmt, ops::Deref, sync::Arc};

/// An open device. It prints as the SDK's line that announces one.
///
/// Its methods, and the [`Buffer`](crate::Buffer)s and [`Module`](crate::Module)s that they make, work
/// on this device from any thread. `cust`'s calls go to the thread's current device, which opening a
/// `Gpu` sets: open it before making `cust` buffers or modules, so that it is dropped after them.
#[derive(Debug)]
pub struct Gpu {
    info: DeviceInfo,
    #[cfg(feature = "cust")]
    pub(crate) stream: crate::interop::OwnStream,
    pub(crate) context: Arc<Context>,
}

impl Gpu {
    /// Opens the fastest GPU, or the emulator on a machine that has none. A GPU that does not work is
    /// an error.
    ///
    /// `CUDA_SAMPLES_DEVICE` overrides that choice with an index, `gpu` or `cpu`.
    /// `CUDA_SAMPLES_SANITIZE=1` runs on the emulator with its sanitizer, and `CUDA_SAMPLES_PROFILE=1`
    /// with its profiler, which reports on stderr when the device is dropped.
    pub fn open() -> Result<Self> {
        let choice = Choice::resolve(None)?;
        let which = if choice.which == Which::All { Which::Fastest } else { choice.which };
        let chosen = which.select(choice.start(Tools::default())?.devices)?;
        Self::open_device(&chosen[0])
    }

    /// Opens an emulated device of its own, with the sanitizer on: the device for a `#[test]`.
    ///
    /// It shares no memory with any other, and a kernel's fault on it affects no other. A fault
    /// that no call has returned is a panic when the device and all its buffers have been dropped.
    pub fn emulated() -> Result<Self> {
        Self::own_emulator(None)
    }

    /// [`Gpu::emulated`] as another card, such as `"sm_90"` for Hopper's instructions.
    pub fn emulated_as(card: &str) -> Result<Self> {
        Self::own_emulator(Some(card))
    }

    fn own_emulator(card: Option<&str>) -> Result<Self> {
        start_threads()?;
        let tools = Tools { sanitize: true, profile: false }.with_variables()?;
        let emulator = Emulator::new(emulator_settings(tools, card)?);
        Self::open_device(&DeviceInfo::query(0, true, Some(emulator))?)
    }

    /// Opens a device that has been listed.
    pub fn open_device(info: &DeviceInfo) -> Result<Self> {
        let context = Arc::new(Context::retain(info.handle, info.emulator.clone())?);
        context.make_current()?;
        Ok(Self {
            info: info.clone(),
            #[cfg(feature = "cust")]
            stream: crate::interop::OwnStream::new(&context)?,
            context,
        })
    }

    /// Its name, size and generation.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Directs this thread's `cust` calls to this device again, after another has been opened.
    pub fn make_current(&self) -> Result {
        self.context.make_current()
    }

    /// [`Gpu::make_current`], until the guard is dropped.
    #[doc(hidden)]
    pub fn enter(&self) -> Result<Entered> {
        self.context.enter()
    }

    /// Waits for all the work that the device has been given, and reports a kernel's fault.
    pub fn synchronize(&self) -> Result {
        let _entered = self.enter()?;
        // SAFETY: it only waits.
        check(unsafe { sys::cuCtxSynchronize() })
    }

    /// How many blocks of `threads` the device runs at once, of a kernel without dynamic shared memory.
    pub fn resident_blocks<F>(&self, kernel: &Kernel<F>, threads: u32) -> Result<u32> {
        let _entered = self.enter()?;
        Ok(kernel.blocks_per_multiprocessor(threads)?.max(1) * self.info.multiprocessors)
    }

    /// Fails as unsupported if the driver is older than this CUDA. The emulator has what it has.
    pub(crate) fn require_cuda(&self, version: (u32, u32), feature: &str) -> Result {
        if self.info.is_emulator || self.info.driver_version()? >= version {
            return Ok(());
        }
        Err(Error::waived(format!(
            "the driver does not support {feature}\n{}",
            diagnosis::driver_advice(version)
        )))
    }

    pub(crate) fn require_attribute(&self, has: sys::CUdevice_attribute, feature: &str) -> Result {
        match self.info.read(has) {
            Ok(0) => Err(Error::waived(format!("{} does not support {feature}", self.info.name))),
            // An old driver does not know the attribute.
            Err(_) if self.info.driver_version()? < OLDEST_CUDA => Err(Error::waived(format!(
                "the driver does not support {feature}\n{}",
                diagnosis::driver_advice(OLDEST_CUDA)
            ))),
            answer => answer.map(drop),
        }
    }
}

/// A [`Gpu`], or what derefs to one. A function that takes this can be named by its path, as in
/// `gpus.iter().map(Pool::of)`, where there is no deref coercion.
#[doc(hidden)]
pub trait AsGpu {
    fn as_gpu(&self) -> &Gpu;
}

impl AsGpu for Gpu {
    fn as_gpu(&self) -> &Gpu {
        self
    }
}

impl<T: Deref<Target: AsGpu>> AsGpu for T {
    fn as_gpu(&self) -> &Gpu {
        (**self).as_gpu()
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DeviceInfo { index, name, capability: (major, minor), .. } = &self.info;
        let kind = if self.info.is_emulator { "Emulated" } else { "GPU" };
        write!(f, "{kind} Device {index}: \"{name}\" with compute capability {major}.{minor}")
    }
}
