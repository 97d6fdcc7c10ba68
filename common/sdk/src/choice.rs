//! Turns `--device` into devices.

use crate::{DeviceInfo, Error, Result, start_threads};
use cust::device::Device;
use driver::NoGpu;
use std::{env, str::FromStr, sync::OnceLock};

const VARIABLE: &str = "CUDA_SAMPLES_DEVICE";
const EMULATED_DEVICES_VARIABLE: &str = "CUDA_SAMPLES_EMULATOR_DEVICES";
pub(crate) const WAY_OUT: &str = "--device=cpu runs on the CPU emulator instead.";

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Choice {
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
pub(crate) enum Which {
    #[default]
    Fastest,
    Index(u32),
    All,
}

pub(crate) struct Found {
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

/// The devices of whichever has been started. If neither has, the variable chooses.
pub(crate) fn started_devices() -> Result<Vec<DeviceInfo>> {
    let Some(&is_emulator) = IS_EMULATOR.get() else {
        return Ok(Choice::resolve(None)?.start(false)?.devices);
    };
    (0..Device::num_devices()?).map(|index| DeviceInfo::query(index, is_emulator)).collect()
}

/// A variable's value, if it has one.
fn setting<T, E: std::fmt::Display>(
    variable: &str,
    parse: impl Fn(&str) -> std::result::Result<T, E>,
) -> Result<Option<T>> {
    let text = env::var_os(variable).filter(|text| !text.is_empty());
    let read = |text: &str| {
        parse(text).map_err(|why| Error::new(format!("{variable} is {text:?}: {why}")))
    };
    text.map(|text| read(&text.to_string_lossy())).transpose()
}

impl Choice {
    /// The flag if it was given, else the variable.
    pub fn resolve(flag: Option<Self>) -> Result<Self> {
        flag.map_or_else(|| Ok(setting(VARIABLE, str::parse)?.unwrap_or_default()), Ok)
    }

    /// Starts the driver or the emulator, and lists its devices.
    pub fn start(self, sanitize: bool) -> Result<Found> {
        // Each driver function finds its way once, so there is no going over to the other.
        let other_has_started = match IS_EMULATOR.get() {
            Some(true) => self.backend == Backend::Gpu,
            Some(false) => self.backend == Backend::Emulator || sanitize,
            None => false,
        };
        if other_has_started {
            return Err(Error::new("open the sample's device before calling `sdk::devices`"));
        }
        let (is_emulator, no_gpu) = match (self.backend, sanitize) {
            (Backend::Gpu, true) => {
                return Err(Error::new(
                    "--sanitize needs --device=cpu; on a GPU, use compute-sanitizer",
                ));
            }
            (Backend::Emulator, _) | (Backend::Automatic, true) => (true, None),
            (backend, false) => match driver::start_gpu() {
                Ok(()) => (false, None),
                Err(NoGpu::NotInstalled(why)) if backend == Backend::Automatic => (true, Some(why)),
                Err(NoGpu::NotInstalled(why) | NoGpu::Broken(why)) => {
                    return Err(Error::new(format!("{why}\n{WAY_OUT}")));
                }
            },
        };
        if is_emulator {
            let count = setting(EMULATED_DEVICES_VARIABLE, crate::count(1..=16))?;
            start_threads()?;
            driver::start_emulator(count.unwrap_or(1), sanitize);
        }
        IS_EMULATOR.get_or_init(|| is_emulator);
        Ok(Found { devices: started_devices()?, no_gpu })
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
            Self::Index(index) => Err(Error::new(format!(
                "--device: there is no device {index}; the last device is {last}. {WAY_OUT}"
            ))),
            Self::Fastest => {
                // Of equals `max_by_key` keeps the last, and the lowest index should win.
                let usable = devices.into_iter().rev().filter(|device| !device.is_prohibited());
                let fastest = usable.max_by_key(DeviceInfo::speed).ok_or_else(|| {
                    let problem = "every GPU is in the prohibited compute mode";
                    Error::new(format!("{problem}: see `nvidia-smi -q -d COMPUTE`\n{WAY_OUT}"))
                })?;
                Ok(vec![fastest])
            }
        }
    }
}
