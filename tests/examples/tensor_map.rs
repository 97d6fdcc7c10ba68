//! A user's sample that makes a tensor map whatever the driver, for `tests/gemm.rs`.

use cust::prelude::DeviceBuffer;
use std::process::ExitCode;

/// Describes a matrix to Hopper's copy engine.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(|_: Args, sample| {
        let _gpu = sample.open_device()?;
        let matrix = DeviceBuffer::<f32>::zeroed(32 * 32)?;
        sdk::tensor_map(&matrix, 32, (32, 32)).map(drop)
    })
}
