//! Turns a choice such as `gpu`, `cpu` or `1` into devices, and starts their driver.

use crate::{
    DeviceInfo, Error, ErrorKind, Result,
    context::Routed,
    error::check,
    start_threads,
    variables::{emulated_devices, emulator_settings, setting},
};
use driver::{NoGpu, sys};
use std::{
    str::FromStr,
    sync::{Mutex, OnceLock},
};

pub use crate::variables::Tools;

const VARIABLE: &str = "CUDA_SAMPLES_DEVICE";

#[derive(Clone, Copy, Debug, Default)]
pub struct Choice {
    backend: Backend,
    pub which: Which,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Backend {
    #[default]
    Automatic,
    Gpu,
    Emulator,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Which {
    #[default]
    Fastest,
    Index(u32),
    All,
}

#[derive(Debug)]
pub struct Found {
    /// At least one.
    pub devices: Vec<DeviceInfo>,
    /// Why there is no GPU, if that is why these are the emulator's.
    pub no_gpu: Option<String>,
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let which = |text: &str| match text {
            "all" => Ok(Which::All),
            index => (index.parse().map(Which::Index))
                .map_err(|_| "expected an index from 0 up, `gpu`, `cpu` or `cpu:INDEX`"),
        };
        let (backend, which) = match &*text.to_lowercase() {
            "gpu" => (Backend::Gpu, Which::Fastest),
            "cpu" => (Backend::Emulator, Which::Fastest),
            "all" => (Backend::Automatic, Which::All),
            text => match text.strip_prefix("cpu:") {
                Some(rest) => (Backend::Emulator, which(rest)?),
                None => (Backend::Gpu, which(text)?),
            },
        };
        Ok(Self { backend, which })
    }
}

/// Set once the driver or the emulator has been started.
static IS_EMULATOR: OnceLock<bool> = OnceLock::new();

/// The devices that this thread's calls can reach. If no driver has been started, the variable chooses.
#[cfg(feature = "cust")]
pub(crate) fn started_devices() -> Result<Vec<DeviceInfo>> {
    match (driver::routed(), IS_EMULATOR.get()) {
        (Some(private), _) => Ok(vec![DeviceInfo::query(0, true, Some(private))?]),
        (None, Some(&is_emulator)) => list(is_emulator),
        (None, None) => Ok(Choice::resolve(None)?.start(Tools::default())?.devices),
    }
}

fn list(is_emulator: bool) -> Result<Vec<DeviceInfo>> {
    let mut count = 0;
    // SAFETY: `count` is an out-parameter.
    check(unsafe { sys::cuDeviceGetCount(&mut count) })?;
    (0..count.cast_unsigned()).map(|index| DeviceInfo::query(index, is_emulator, None)).collect()
}

impl Choice {
    /// The flag if it was given, else the variable.
    pub fn resolve(flag: Option<Self>) -> Result<Self> {
        flag.map_or_else(|| Ok(setting(VARIABLE, str::parse)?.unwrap_or_default()), Ok)
    }

    /// Starts the driver or the emulator, and lists its devices.
    pub fn start(self, tools: Tools) -> Result<Found> {
        static STARTING: Mutex<()> = Mutex::new(());
        let (_alone, _routed) = (STARTING.lock(), Routed::to(&None));
        let tools = tools.with_variables()?;
        let needs_emulator = tools.sanitize || tools.profile;
        // The process's handles belong to the one that it has started.
        let other_has_started = match IS_EMULATOR.get() {
            Some(true) => self.backend == Backend::Gpu,
            Some(false) => self.backend == Backend::Emulator || needs_emulator,
            None => false,
        };
        if other_has_started {
            return Err(Error::new(
                "the process has already chosen between the GPU and the emulator: open the device \
                 before calling `devices`",
            ));
        }
        let (is_emulator, no_gpu) = match (self.backend, needs_emulator) {
            (Backend::Gpu, true) => {
                let (ours, theirs) = match tools.sanitize {
                    true => ("sanitizer", "compute-sanitizer"),
                    false => ("profiler", "ncu"),
                };
                return Err(Error::new(format!(
                    "the {ours} needs the emulator (device `cpu`); on a GPU, use {theirs}"
                )));
            }
            (Backend::Emulator, _) | (Backend::Automatic, true) => (true, None),
            (_, false) if IS_EMULATOR.get() == Some(&true) => (true, None),
            (backend, false) => match driver::start_gpu() {
                Ok(()) => (false, None),
                Err(NoGpu::NotInstalled(why)) if backend == Backend::Automatic => (true, Some(why)),
                Err(NoGpu::NotInstalled(why) | NoGpu::Broken(why)) => {
                    return Err(Error::of(ErrorKind::Unavailable, why));
                }
            },
        };
        if is_emulator {
            let (count, settings) = (emulated_devices()?, emulator_settings(tools, None)?);
            start_threads()?;
            driver::start_emulator_with(count, settings);
        }
        IS_EMULATOR.get_or_init(|| is_emulator);
        Ok(Found { devices: list(is_emulator)?, no_gpu })
    }
}

impl Which {
    /// The chosen ones among `devices`.
    pub fn select(self, mut devices: Vec<DeviceInfo>) -> Result<Vec<DeviceInfo>> {
        let last = devices.len() - 1;
        match self {
            Self::All => Ok(devices),
            Self::Index(index) if index as usize <= last => {
                Ok(vec![devices.remove(index as usize)])
            }
            Self::Index(index) if devices[0].is_emulator => Err(Error::new(format!(
                "there is no device {index}; the last device is {last}. \
                 CUDA_SAMPLES_EMULATOR_DEVICES gives the emulator more."
            ))),
            Self::Index(index) => Err(Error::of(
                ErrorKind::Unavailable,
                format!("there is no device {index}; the last device is {last}."),
            )),
            Self::Fastest => {
                // Of equals `max_by_key` keeps the last, and the lowest index should win.
                let usable = devices.into_iter().rev().filter(|device| !device.is_prohibited());
                let fastest = usable.max_by_key(DeviceInfo::speed).ok_or_else(|| {
                    let problem = "every GPU is in the prohibited compute mode";
                    Error::of(
                        ErrorKind::Unavailable,
                        format!("{problem}: see `nvidia-smi -q -d COMPUTE`"),
                    )
                })?;
                Ok(vec![fastest])
            }
        }
    }
}
