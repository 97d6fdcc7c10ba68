//! A sample's device.

use crate::{
    Attribute, DeviceInfo, Kernel, Result, Timer,
    memory::{self, Budget},
    race, served,
};
use cust::{module::Module, stream::Stream};
use std::{fmt, ops::Deref, time::Duration};

/// The runtime's [`Gpu`](gpu_runtime::Gpu), with the harness's timer and memory budget.
#[derive(Debug)]
pub struct Gpu {
    device: gpu_runtime::Gpu,
    quick: bool,
    /// Under the benchmark, the memory that was free once the context had been made.
    free_at_start: Option<usize>,
}

impl Gpu {
    /// Opens the fastest GPU, or else the emulator, for a program that has no [`Sample`](crate::Sample).
    pub fn open() -> Result<Self> {
        Ok(Self { device: gpu_runtime::Gpu::open()?, quick: false, free_at_start: None })
    }

    /// Opens an emulated device of its own, with the sanitizer on: the device for a `#[test]`.
    pub fn emulated() -> Result<Self> {
        Ok(Self { device: gpu_runtime::Gpu::emulated()?, quick: true, free_at_start: None })
    }

    /// [`Gpu::emulated`] as another card, such as `"sm_90"` for Hopper's instructions.
    pub fn emulated_as(card: &str) -> Result<Self> {
        Ok(Self { device: gpu_runtime::Gpu::emulated_as(card)?, quick: true, free_at_start: None })
    }

    pub(crate) fn for_sample(info: &DeviceInfo, quick: bool) -> Result<Self> {
        let device = gpu_runtime::Gpu::open_device(info)?;
        let free_at_start = served::is_requested().then(memory::device_free).transpose()?;
        Ok(Self { device, quick, free_at_start })
    }

    /// Refuses a problem that does not fit in the free memory. `flags` names what can set its size.
    /// For a size that has a default, see [`Gpu::fit`].
    pub fn require_memory(&self, flags: &str, device_bytes: u128, host_bytes: u128) -> Result {
        Budget::of(self)?.require(flags, (device_bytes, host_bytes))
    }

    /// How long `work` takes on the device's stream or the default one. It is called many times, for a
    /// warm-up and then a median, so it must not accumulate.
    pub fn time(&self, work: impl FnMut() -> Result) -> Result<Duration> {
        self.timer().median(work)
    }

    /// Autotunes: briefly times the `work` of each candidate, unless there is only one, and returns the
    /// fastest.
    pub fn fastest<C>(&self, candidates: Vec<C>, mut work: impl FnMut(&C) -> Result) -> Result<C> {
        let timer = self.timer().within(race::TURN);
        race::winner(candidates, !self.quick, |candidate| timer.median(|| work(candidate)))
    }

    /// [`Gpu::time`], with settings.
    pub fn timer(&self) -> Timer<'_> {
        Timer::new(self, self.quick, self.free_at_start)
    }
}

/// `Deref` does not reach a method that is named by its path, as in `.map(Gpu::stream)`.
macro_rules! forward {
    ($($name:ident$(<$generic:ident>)?($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        impl Gpu {$(
            #[doc(hidden)]
            pub fn $name$(<$generic>)?(&self, $($argument: $ty),*) -> $result {
                self.device.$name($($argument),*)
            }
        )*}
    };
}

forward! {
    info() -> &DeviceInfo;
    make_current() -> Result;
    stream() -> &Stream;
    require(attribute: Attribute, feature: &str) -> Result;
    resident_blocks<F>(kernel: &Kernel<F>, threads: u32) -> Result<u32>;
    load(ptx: &str) -> Result<Module>;
    can_load(ptx: &str) -> bool;
}

impl Deref for Gpu {
    type Target = gpu_runtime::Gpu;

    fn deref(&self) -> &gpu_runtime::Gpu {
        &self.device
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.device.fmt(f)
    }
}
