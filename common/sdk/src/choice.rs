//! Turns `--device` into devices.

use crate::{DeviceInfo, Error, Result};
use cust::device::Device;
use driver::NoGpu;
use std::{env, str::FromStr};

const VARIABLE: &str = "CUDA_SAMPLES_DEVICE";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Choice {
    Automatic,
    Gpu,
    Cpu,
    Index(u32),
    All,
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.to_lowercase().as_str() {
            "gpu" => Ok(Self::Gpu),
            "cpu" => Ok(Self::Cpu),
            "all" => Ok(Self::All),
            index => (index.parse().map(Self::Index))
                .map_err(|_| "expected an index from 0 up, `gpu` or `cpu`".into()),
        }
    }
}

impl Choice {
    /// The flag if it was given, else the variable.
    pub fn resolve(flag: Option<Self>) -> Result<Self> {
        match (flag, env::var(VARIABLE)) {
            (Some(choice), _) => Ok(choice),
            (None, Ok(text)) if !text.is_empty() => {
                text.parse().map_err(|why| Error::new(format!("{VARIABLE} is {text:?}: {why}")))
            }
            (None, _) => Ok(Self::Automatic),
        }
    }

    /// Starts the driver and lists its devices. There is at least one.
    pub fn start(self) -> Result<Vec<DeviceInfo>> {
        const NO_EMULATOR: &str =
            "--device=cpu is reserved for a CPU emulator, which this version lacks.";
        if self == Self::Cpu {
            return Err(Error::new(NO_EMULATOR));
        }
        match driver::start_gpu() {
            Ok(()) => (0..Device::num_devices()?).map(DeviceInfo::query).collect(),
            Err(NoGpu::NotInstalled(why)) if self == Self::Automatic => {
                Err(Error::no_gpu(format!("{why}\n{NO_EMULATOR}")))
            }
            Err(NoGpu::NotInstalled(why) | NoGpu::Broken(why)) => {
                Err(Error::new(format!("{why}\n{NO_EMULATOR}")))
            }
        }
    }

    /// The chosen ones among `devices`.
    pub fn select(self, mut devices: Vec<DeviceInfo>) -> Result<Vec<DeviceInfo>> {
        let last = devices.len() - 1;
        match self {
            Self::All => Ok(devices),
            Self::Index(index) if index as usize <= last => {
                Ok(vec![devices.remove(index as usize)])
            }
            Self::Index(index) => Err(Error::new(format!(
                "--device={index} is out of range: the last device is {last} \
                 (--device=cpu needs no GPU)"
            ))),
            Self::Automatic | Self::Gpu | Self::Cpu => {
                // Of equals `max_by_key` keeps the last, and the lowest index should win.
                let usable = devices.into_iter().rev().filter(|device| !device.is_prohibited());
                let fastest = usable.max_by_key(DeviceInfo::speed);
                Ok(vec![fastest.ok_or_else(|| {
                    Error::new(
                        "every GPU is in the prohibited compute mode: see `nvidia-smi -q -d COMPUTE` \
                         (--device=cpu needs no GPU)",
                    )
                })?])
            }
        }
    }
}
