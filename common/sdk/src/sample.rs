//! What a running sample gets from the harness: its device, its sizes, random input and the report.

use crate::{DeviceInfo, Error, Gpu, Result, flags::Common, profile};
use gpu_runtime::choice::{Choice, Found, Which};
use rand::{
    Rng, RngExt, SeedableRng,
    distr::uniform::{SampleRange, SampleUniform},
    rngs::Xoshiro256PlusPlus,
};
use serde_json::{Map, Value, json};
use std::time::Duration;

/// One run of a sample: the flags that all samples have, and what goes into the JSON report.
#[derive(Debug, Default)]
pub struct Sample {
    common: Common,
    device: Option<DeviceInfo>,
    /// Set when all that there is to describe is the emulator, though nobody asked for that.
    pub(crate) no_gpu: Option<String>,
    /// Whether another process reports for this one.
    pub(crate) is_silent: bool,
    numbers: Option<Xoshiro256PlusPlus>,
    metrics: Vec<Value>,
    details: Map<String, Value>,
}

impl Sample {
    /// Calls `body` with these flags in force.
    pub(crate) fn run(&mut self, common: Common, body: impl FnOnce(&mut Self) -> Result) -> Result {
        self.common = common;
        driver::claim_reports();
        let outcome = profile::reported(self, body);
        // A fault that the sample never waited for explains a wrong result too.
        driver::take_unreported_fault().map_or(outcome, |fault| Err(Error::new(fault)))
    }

    /// Opens the device that `--device` chooses.
    pub fn open_device(&mut self) -> Result<Gpu> {
        if Choice::resolve(self.common.device)?.which == Which::All {
            return Err(Error::new("--device=all: this sample runs on one device"));
        }
        let chosen = self.chosen_devices()?;
        self.open(&chosen[0])
    }

    /// What `--device` chooses, for a sample that takes `--device=all`. There is at least one.
    pub fn chosen_devices(&mut self) -> Result<Vec<DeviceInfo>> {
        self.choose(Choice::resolve(self.common.device)?)
    }

    /// [`Sample::chosen_devices`], for a sample that takes them all unless `--device` gives an index.
    pub fn all_devices(&mut self) -> Result<Vec<DeviceInfo>> {
        let mut choice = Choice::resolve(self.common.device)?;
        if choice.which == Which::Fastest {
            choice.which = Which::All;
        }
        self.choose(choice)
    }

    /// Opens [`Sample::all_devices`]. The last is then the current one.
    pub fn open_all_devices(&mut self) -> Result<Vec<Gpu>> {
        self.all_devices()?.iter().map(|device| self.open(device)).collect()
    }

    fn choose(&mut self, choice: Choice) -> Result<Vec<DeviceInfo>> {
        let Found { devices, no_gpu } = choice.start(self.common.tools())?;
        let chosen = choice.which.select(devices)?;
        if no_gpu.is_some() && !self.is_silent {
            eprintln!("note: no NVIDIA GPU was found, so this runs on the CPU emulator");
        }
        if chosen[0].is_emulator {
            println!("[Emulated: the times and rates below are the CPU emulator's, not a GPU's]");
        }
        self.device = chosen.first().cloned();
        Ok(chosen)
    }

    /// Every device, or the one whose index `--device` gives, for a sample that describes them.
    pub fn devices_to_describe(&mut self) -> Result<Vec<DeviceInfo>> {
        let choice = Choice::resolve(self.common.device)?;
        let Found { devices, no_gpu } = choice.start(self.common.tools())?;
        let chosen = if let Which::Index(_) = choice.which {
            choice.which.select(devices)?
        } else {
            devices
        };
        self.no_gpu = no_gpu.map(|why| {
            format!("{why}\nUntil then the samples run on the CPU emulator (--device=cpu).")
        });
        self.device = chosen.first().cloned();
        Ok(chosen)
    }

    /// Opens one of [`Sample::chosen_devices`].
    pub fn open(&self, device: &DeviceInfo) -> Result<Gpu> {
        Gpu::for_sample(device, self.common.quick)
    }

    /// The size to use when the user gave none: `usual`, or `small` with `--quick`.
    pub fn default_size<T>(&self, usual: T, small: T) -> T {
        if self.common.quick { small } else { usual }
    }

    /// [`Sample::default_size`], for a `usual` size that would take the emulator over ten seconds.
    /// There it is `emulated`, and a line says so.
    pub fn default_size_on<T>(&self, gpu: &Gpu, usual: T, emulated: T, small: T) -> T {
        if gpu.info().is_emulator && !self.common.quick {
            println!("[The default size is reduced for the emulator]");
            return emulated;
        }
        self.default_size(usual, small)
    }

    /// The value of `--seed`.
    pub fn seed(&self) -> u64 {
        self.common.seed
    }

    /// A generator that gives the same numbers for the same `--seed`.
    pub fn rng(&self) -> impl Rng + use<> {
        Xoshiro256PlusPlus::seed_from_u64(self.common.seed)
    }

    /// `len` random numbers in `range`. Each call gives others, and the same `--seed` the same ones.
    pub fn random<T: SampleUniform>(
        &mut self,
        len: usize,
        range: impl SampleRange<T> + Clone,
    ) -> Vec<T> {
        let rng =
            self.numbers.get_or_insert_with(|| Xoshiro256PlusPlus::seed_from_u64(self.common.seed));
        (0..len).map(|_| rng.random_range(range.clone())).collect()
    }

    /// Random numbers whose sum can be checked exactly: eighths from -1 to 1, but never 0. No order of
    /// adding them rounds, and one that is dropped or added twice changes the sum.
    pub fn random_addends(&mut self, len: usize) -> Vec<f32> {
        let eighths = self.random(len, -8..8i32);
        eighths.into_iter().map(|count| (count + i32::from(count >= 0)) as f32 / 8.0).collect()
    }

    /// Adds a measurement to the JSON report.
    pub fn metric(&mut self, name: &str, value: f64, unit: &str) {
        self.metrics.push(json!({ "name": name, "value": value, "unit": unit }));
    }

    /// Adds a time to the JSON report, and returns it in milliseconds.
    pub fn milliseconds(&mut self, name: &str, time: Duration) -> f64 {
        let milliseconds = time.as_secs_f64() * 1e3;
        self.metric(name, milliseconds, "ms");
        milliseconds
    }

    /// Adds the rate of `work` to the JSON report, in a `unit` of billions a second, and returns it.
    pub fn billions(&mut self, name: &str, work: f64, time: Duration, unit: &str) -> f64 {
        let rate = work / time.as_secs_f64() / 1e9;
        self.metric(name, rate, unit);
        rate
    }

    /// Adds a key of the sample's own to the JSON report.
    pub fn detail(&mut self, key: &str, value: impl Into<Value>) {
        self.details.insert(key.to_owned(), value.into());
    }

    pub(crate) fn is_emulated(&self) -> bool {
        self.device.as_ref().is_some_and(|device| device.is_emulator)
    }

    pub(crate) fn report(self, name: &str, result: &str, error: Option<String>) -> Value {
        let mut report = Value::Object(self.details);
        report["sample"] = name.into();
        let kind = |device: &DeviceInfo| if device.is_emulator { "emulator" } else { "gpu" };
        report["device"] =
            self.device.map(|it| json!({ "name": it.name, "kind": kind(&it) })).into();
        report["result"] = result.into();
        report["metrics"] = self.metrics.into();
        if let Some(error) = error {
            report["error"] = error.into();
        }
        report
    }
}
