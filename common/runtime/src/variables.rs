//! The environment variables that set up the emulator.

use crate::{Error, Result};
use driver::Settings;
use std::{env, fmt::Display, ops::RangeInclusive, time::Duration};

/// A variable's value, if it has one.
pub fn setting<T, E: Display>(
    variable: &str,
    parse: impl Fn(&str) -> std::result::Result<T, E>,
) -> Result<Option<T>> {
    let text = env::var_os(variable).filter(|text| !text.is_empty());
    let read = |text: &str| {
        parse(text).map_err(|why| Error::new(format!("{variable} is {text:?}: {why}")))
    };
    text.map(|text| read(&text.to_string_lossy())).transpose()
}

fn is_on(variable: &str) -> Result<bool> {
    let switch = setting(variable, |text| match &*text.trim().to_ascii_lowercase() {
        "1" | "true" | "on" | "yes" => Ok(true),
        "0" | "false" | "off" | "no" => Ok(false),
        _ => Err("expected 1 or 0"),
    });
    Ok(switch?.unwrap_or(false))
}

fn number(variable: &str, unit: &str, range: RangeInclusive<u32>) -> Result<Option<u32>> {
    setting(variable, |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("expected a whole number of {unit} from {} to {}", range.start(), range.end())
        })
    })
}

pub fn emulated_devices() -> Result<u32> {
    Ok(number("CUDA_SAMPLES_EMULATOR_DEVICES", "devices", 1..=16)?.unwrap_or(1))
}

/// Reads `0+1,2+3` as each device's group. One that is not named has a group of its own.
fn peer_groups(text: &str) -> std::result::Result<[u8; 16], &'static str> {
    let mut groups = [None; 16];
    if !text.trim().eq_ignore_ascii_case("none") {
        for (number, group) in (0..).zip(text.split(',')) {
            for device in group.split('+') {
                let slot = device.trim().parse().ok().and_then(|it: usize| groups.get_mut(it));
                *slot.filter(|it| it.is_none()).ok_or(
                    "expected `none`, or groups such as `0+1,2+3` that name no device twice",
                )? = Some(number);
            }
        }
    }
    Ok(std::array::from_fn(|device| groups[device].unwrap_or(16 + device as u8)))
}

/// What only the emulator can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tools {
    /// Look for races and other mistakes that a GPU hides.
    pub sanitize: bool,
    /// Count what each source line costs.
    pub profile: bool,
}

impl Tools {
    /// These, and those that the variables ask for.
    pub(crate) fn with_variables(self) -> Result<Self> {
        Ok(Self {
            sanitize: self.sanitize || is_on("CUDA_SAMPLES_SANITIZE")?,
            profile: self.profile || is_on("CUDA_SAMPLES_PROFILE")?,
        })
    }
}

pub fn emulator_settings(tools: Tools, card: Option<&str>) -> Result<Settings> {
    let mut settings = Settings::default();
    (settings.sanitize, settings.profile) = (tools.sanitize, tools.profile);
    settings.card = match card {
        Some(name) => {
            name.parse().map_err(|why| Error::new(format!("the card is {name:?}: {why}")))?
        }
        None => setting("CUDA_SAMPLES_EMULATOR_CARD", str::parse)?.unwrap_or_default(),
    };
    if let Some(mebibytes) = number("CUDA_SAMPLES_EMULATOR_MEMORY", "MiB", 1..=1 << 18)? {
        settings.card.memory_bytes = u64::from(mebibytes) << 20;
    }
    settings.card.fixed_multiprocessors =
        number("CUDA_SAMPLES_EMULATOR_MULTIPROCESSORS", "multiprocessors", 1..=256)?;
    settings.peer_groups = setting("CUDA_SAMPLES_EMULATOR_PEERS", peer_groups)?.unwrap_or_default();
    settings.seed = setting("CUDA_SAMPLES_EMULATOR_SEED", |text| text.trim().parse())?;
    settings.time_limit = setting("CUDA_SAMPLES_EMULATOR_TIME_LIMIT", |text| {
        let seconds = text.trim().parse().ok().filter(|&seconds| seconds > 0.0);
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        limit.ok_or("expected a number of seconds above 0")
    })?;
    Ok(settings)
}
