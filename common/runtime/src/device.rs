//! What is known about a device before it is opened.

use crate::{Result, context::Routed, error::check};
use driver::{
    Emulator,
    sys::{self, CUdevice_attribute as Attribute},
};
use std::ffi::CStr;

/// A GPU generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Architecture {
    /// Such as "Hopper".
    pub name: &'static str,
    /// The `f32` lanes of one multiprocessor, which the driver does not report.
    pub cores_per_multiprocessor: u32,
}

/// One of the machine's devices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its number among the machine's.
    pub index: u32,
    /// The handle that `cust` takes.
    #[cfg(feature = "cust")]
    pub device: cust::device::Device,
    /// The product's name.
    pub name: String,
    /// Its compute capability, major and minor.
    pub capability: (u32, u32),
    /// How many multiprocessors it has.
    pub multiprocessors: u32,
    /// Whether it is the CPU emulator, and not a GPU.
    pub is_emulator: bool,
    /// Whether its memory is the host's, as on a Jetson.
    pub is_integrated: bool,
    /// Whether a launch that takes more than a few seconds is stopped, because it drives a display.
    pub has_watchdog: bool,
    clock_khz: u32,
    compute_mode: u32,
    pub(crate) handle: sys::CUdevice,
    /// The private emulator that it belongs to.
    pub(crate) emulator: Option<Emulator>,
}

impl DeviceInfo {
    pub(crate) fn query(index: u32, is_emulator: bool, emulator: Option<Emulator>) -> Result<Self> {
        let _routed = Routed::to(&emulator);
        let (mut device, mut name) = (0, [0u8; 256]);
        // SAFETY: both are out-parameters, and the name has room for that much and a NUL.
        unsafe {
            check(sys::cuDeviceGet(&mut device, index.cast_signed()))?;
            check(sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        }
        Ok(Self {
            index,
            #[cfg(feature = "cust")]
            device: cust::device::Device::get_device(index)?,
            handle: device,
            emulator,
            is_emulator,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            capability: (
                read(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                read(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            multiprocessors: read(device, Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            is_integrated: read(device, Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? == 1,
            has_watchdog: read(device, Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            clock_khz: read(device, Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?,
            compute_mode: read(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)?,
        })
    }

    pub(crate) fn read(&self, attribute: Attribute) -> Result<u32> {
        let _routed = Routed::to(&self.emulator);
        read(self.handle, attribute)
    }

    /// The CUDA version that its driver implements, major and minor.
    pub(crate) fn driver_version(&self) -> Result<(u32, u32)> {
        let (_routed, mut version) = (Routed::to(&self.emulator), 0);
        // SAFETY: `version` is an out-parameter.
        check(unsafe { sys::cuDriverGetVersion(&mut version) })?;
        Ok((version.cast_unsigned() / 1000, version.cast_unsigned() % 1000 / 10))
    }

    /// Its generation, unless it is the emulator or has a capability that this version does not know.
    pub fn architecture(&self) -> Option<Architecture> {
        let (name, cores_per_multiprocessor) = match self.capability {
            _ if self.is_emulator => return None,
            (3, 0 | 2 | 5 | 7) => ("Kepler", 192),
            (5, 0 | 2 | 3) => ("Maxwell", 128),
            (6, 0) => ("Pascal", 64),
            (6, 1 | 2) => ("Pascal", 128),
            (7, 0) => ("Volta", 64),
            (7, 2) => ("Xavier", 64),
            (7, 5) => ("Turing", 64),
            (8, 0) => ("Ampere", 64),
            (8, 6 | 7) => ("Ampere", 128),
            (8, 9) => ("Ada", 128),
            (9, 0) => ("Hopper", 128),
            (10, 0 | 1 | 3) | (11, 0) | (12, 0 | 1) => ("Blackwell", 128),
            _ => return None,
        };
        Some(Architecture { name, cores_per_multiprocessor })
    }

    /// `f32` operations a second with every core doing a multiply-add at the top clock.
    pub fn peak_flops(&self) -> Option<f64> {
        self.architecture().map(|_| self.assumed_flops())
    }

    /// The same on the tensor cores, in 16 bits. It is known for an A100 and for Hopper; other generations differ
    /// from card to card.
    pub fn peak_tensor_flops(&self) -> Option<f64> {
        matches!(self.capability, (8 | 9, 0)).then_some(16.0 * self.peak_flops()?)
    }

    /// [`DeviceInfo::peak_flops`], also for a generation that is not known.
    #[doc(hidden)]
    pub fn assumed_flops(&self) -> f64 {
        2e3 * self.speed() as f64
    }

    /// How many times slower `f64` is than `f32`.
    #[doc(hidden)]
    pub fn f64_ratio(&self) -> Result<u32> {
        let ratio = Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO;
        Ok(self.read(ratio)?.max(1))
    }

    /// [`DeviceInfo::peak_flops`] for `f64`, without the tensor cores.
    pub fn peak_flops_f64(&self) -> Result<Option<f64>> {
        let Some(single) = self.peak_flops() else { return Ok(None) };
        Ok(Some(single / f64::from(self.f64_ratio()?)))
    }

    /// Bytes a second with the memory bus moving data on both edges of its clock, if it has one.
    ///
    /// An integrated GPU's is unknown: the clock that its driver reports is not the LPDDR's.
    pub fn peak_bandwidth(&self) -> Result<Option<f64>> {
        if self.is_integrated {
            return Ok(None);
        }
        let clock_khz = self.read(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
        let bits = self.read(Attribute::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?;
        Ok(Some(2e3 * f64::from(clock_khz) * f64::from(bits) / 8.0).filter(|&peak| peak > 0.0))
    }

    /// Cores times clock, for ranking. An unknown generation is newer, so it ranks as the latest do.
    pub(crate) fn speed(&self) -> u128 {
        let cores = self.architecture().map_or(128, |known| known.cores_per_multiprocessor);
        [self.multiprocessors, cores, self.clock_khz].map(u128::from).iter().product()
    }

    pub(crate) fn is_prohibited(&self) -> bool {
        self.compute_mode == sys::CUcomputemode::CU_COMPUTEMODE_PROHIBITED.0
    }
}

fn read(device: sys::CUdevice, attribute: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: `value` is an out-parameter.
    check(unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device) })?;
    Ok(value.cast_unsigned())
}
