//! Prints from a kernel, and checks what was printed.

use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Prints a line from each thread of 2 x 2 blocks of 2 x 2 x 2 threads.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(simple_printf)
}

fn simple_printf(_: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    let value: i32 = sample.random(1, 0..100)[0];

    let module = module!(gpu, simple_printf_kernels)?;
    let report = kernel!(module, simple_printf_kernels::report)?;
    // The text would go to stdout by itself. It is caught here only so that it can be checked.
    let printed = sdk::capture_stdout(|| {
        launch!(report<<<(2, 2), (2, 2, 2)>>>(value))?;
        // A kernel prints to a buffer on the device, which the driver empties when the host waits.
        gpu.synchronize()
    })?;
    print!("{printed}");

    // The lines come in no fixed order.
    let mut lines: Vec<String> = printed.lines().map(String::from).collect();
    lines.sort();
    let line = |number: u32| format!("[{}, {}]:\t\tValue is:{value}", number / 8, number % 8);
    check::equal("the text", &lines, &Vec::from_iter((0..32).map(line)))
}
