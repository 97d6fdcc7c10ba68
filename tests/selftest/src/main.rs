//! Runs each feature of the kernel toolchain on a device, and compares the results with the host's.

mod accuracy;
mod compared;
mod faults;
mod features;
mod math;
#[cfg(test)]
mod runtime;
mod safe;

use cust::{
    memory::{DeviceBuffer, DeviceCopy, bytemuck::Pod},
    module::Module,
    stream::Stream,
};
use faults::Fault;
use sdk::{Error, Gpu, Sample, check};
use selftest_kernels::THREADS;
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(selftest_kernels);
const BLOCK: u32 = THREADS as u32;

/// Runs each feature of the kernel toolchain on a device.
#[derive(clap::Parser)]
struct Args {
    /// Fail on purpose, to see how that is reported
    #[arg(long, value_enum)]
    fail: Option<Fault>,
}

/// What a test launches its kernels with.
struct Rig<'a> {
    gpu: &'a Gpu,
    module: &'a Module,
    stream: &'a Stream,
}

impl Rig<'_> {
    /// Gives `launch` an output with `columns` values for each thread, and returns what it wrote.
    fn output<T: DeviceCopy + Pod + Default>(
        &self,
        columns: usize,
        launch: impl FnOnce(&mut DeviceBuffer<T>) -> sdk::Result,
    ) -> sdk::Result<Vec<T>> {
        let mut out = check::poisoned(columns * THREADS)?;
        launch(&mut out)?;
        self.stream.synchronize()?;
        Ok(out.as_host_vec()?)
    }
}

type Test = (&'static str, fn(&Rig) -> sdk::Result);

fn main() -> ExitCode {
    sdk::run(selftest)
}

fn selftest(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}");
    let module = match args.fail {
        Some(Fault::Ptx) => gpu.load(&PTX.replacen("\tret;", "\tnonsense;", 1))?,
        _ => gpu.load(PTX)?,
    };
    let rig = Rig { gpu: &gpu, module: &module, stream: gpu.stream() };
    if let Some(fault) = args.fail {
        return fault.commit(&rig);
    }

    let mut failures = Vec::new();
    let groups = [features::TESTS, safe::TESTS, compared::TESTS, math::TESTS, accuracy::TESTS];
    for (name, test) in groups.concat() {
        let outcome = test(&rig);
        println!("{name}: {}", if outcome.is_ok() { "ok" } else { "FAILED" });
        failures.extend(outcome.err().map(|error| format!("{name}: {error}")));
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::new(failures.join("\n"))) }
}
