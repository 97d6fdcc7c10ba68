//! Has a kernel fail an assertion, and catches the error on the host.

use cust::{prelude::DeviceBuffer, sys::CUresult};
use sdk::{Error, Sample, kernel, launch, module};
use simple_assert_kernels::{Objection, check_values};
use std::process::ExitCode;

const BLOCKS: u32 = 2;
const THREADS: u32 = 32;

/// Launches a kernel in which four threads fail. The sample passes if the host hears of it.
#[derive(clap::Parser)]
struct Args {
    /// How they fail. All but the first give their message only in a build with CUDA_SAMPLES_DEBUG=1
    #[arg(long, default_value = "compare", value_parser = ["compare", "assert", "panic", "index"])]
    fail: String,
}

fn main() -> ExitCode {
    sdk::run(simple_assert)
}

fn simple_assert(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let objection = match &*args.fail {
        "assert" => Objection::Assert,
        "panic" => Objection::Panic,
        "index" => Objection::Index,
        _ => Objection::Compare,
    };
    let module = module!(gpu, simple_assert_kernels)?;
    let check = kernel!(module, check_values)?;
    let run = |values: &[usize]| -> sdk::Result {
        let values = DeviceBuffer::from_slice(values)?;
        launch!(check<<<BLOCKS, THREADS>>>(&values, objection))?;
        // A launch only queues the kernel, so on a GPU its failure shows in some later call.
        gpu.synchronize()
    };

    let len = (BLOCKS * THREADS) as usize;
    let mut values = sample.random(len, 0..len);
    run(&values)?;
    println!("With good values, the kernel runs to its end.");

    println!("Launching it with four bad values, so a failure is expected here:");
    values[len - 4..].fill(len);
    // Unless built with CUDA_SAMPLES_DEBUG=1, a panic has no message, and only stops the kernel.
    let codes = [CUresult::CUDA_ERROR_ASSERT, CUresult::CUDA_ERROR_LAUNCH_FAILED];
    match run(&values) {
        Err(error) if codes.iter().any(|&code| error.has_code(code)) => println!("{error}"),
        Err(error) => return Err(error),
        Ok(()) => return Err(Error::new("the kernel did not fail")),
    }

    // It is a sticky error: every later call fails too, until the process ends.
    match gpu.synchronize() {
        Err(_) => println!("Device assert failed as expected"),
        Ok(()) => return Err(Error::new("the context still works")),
    }
    Ok(())
}
