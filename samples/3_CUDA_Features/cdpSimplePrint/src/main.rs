//! Launches a kernel that launches itself, and checks what its blocks print.
#![forbid(unsafe_code)]

use cdp_simple_print_kernels::{self as kernels, BLOCKS, THREADS};
use cust::context::{CurrentContext, ResourceLimit};
use sdk::{Sample, check, kernel, launch, module};
use std::{collections::VecDeque, process::ExitCode};

/// Prints a line from each block of a tree of launches.
#[derive(clap::Parser)]
struct Args {
    /// The levels of the tree
    #[arg(long, default_value_t = 2, value_parser = sdk::count(1..=8u32))]
    depth: u32,
}

fn main() -> ExitCode {
    sdk::run(cdp_simple_print)
}

fn cdp_simple_print(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let mut expected = reference(args.depth);
    println!("{gpu}\n\n{} blocks will be launched, all but {BLOCKS} from the GPU", expected.len());
    // The device has a fixed room for what is printed, and for launches that have not ended.
    CurrentContext::set_resource_limit(
        ResourceLimit::PrintfFifoSize,
        (1 << 20) + 512 * expected.len(),
    )?;
    let module = module!(gpu, cdp_simple_print_kernels)?;
    let report = kernel!(module, kernels::report)?;
    gpu.reserve_child_launches(expected.len())?;

    let printed = sdk::capture_stdout(|| {
        launch!(report<<<BLOCKS, THREADS>>>(args.depth, 1, 0, 0))?;
        gpu.synchronize()
    })?;
    print!("{printed}");

    let mut lines = Vec::from_iter(printed.lines().map(String::from));
    lines.sort();
    expected.sort();
    check::equal("the text", &lines, &expected)
}

/// Numbers the blocks breadth first.
fn reference(depth: u32) -> Vec<String> {
    let (mut lines, mut grids) = (Vec::new(), VecDeque::from([(1, "the host".to_owned())]));
    while let Some((level, origin)) = grids.pop_front() {
        for _ in 0..BLOCKS {
            let block = lines.len() + 1;
            lines.push(format!("BLOCK {block} launched by {origin}"));
            let launchers = (0..THREADS).filter(|_| level < depth);
            grids.extend(
                launchers.map(|thread| (level + 1, format!("thread {thread} of block {block}"))),
            );
        }
    }
    lines
}
