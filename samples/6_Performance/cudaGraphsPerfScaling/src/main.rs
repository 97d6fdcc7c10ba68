//! Times each step in the life of a graph, for graphs of growing size.

use cuda_graphs_perf_scaling_kernels as kernels;
use cust::prelude::DeviceBuffer;
use sdk::{Error, Graph, Sample, check, kernel, launch, module};
use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

const COLUMNS: [&str; 8] = [
    "capture",
    "instantiation",
    "first_call",
    "first_total",
    "repeat_call",
    "repeat_total",
    "stream_call",
    "stream_total",
];

/// Prints as CSV what graphs of chains of kernels cost to build and to launch, in microseconds.
#[derive(clap::Parser)]
struct Args {
    /// The kernels of a chain in the first row
    #[arg(long, default_value_t = 20, value_parser = sdk::count(1..=10_000u32))]
    length: u32,
    /// The most in any row [default: 5 times the first]
    #[arg(long, value_parser = sdk::count(1..=50_000u32))]
    max_length: Option<u32>,
    /// How many each row has more than the last [default: the first's]
    #[arg(long, value_parser = sdk::count(1..=50_000u32))]
    stride: Option<u32>,
    /// The chains that are side by side
    #[arg(long, default_value_t = 1, value_parser = sdk::count(1..=64usize))]
    width: usize,
    /// How many times each row is measured, for its median [default: 9]
    #[arg(long, value_parser = sdk::count(1..=1000usize))]
    trials: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(cuda_graphs_perf_scaling)
}

fn cuda_graphs_perf_scaling(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let trials = args.trials.unwrap_or(sample.default_size(9, 1));
    let last = args.max_length.unwrap_or(sample.default_size(5, 1) * args.length);
    if last < args.length {
        return Err(Error::new(format!("--max-length: {last} is below --length, {}", args.length)));
    }
    println!("{gpu}\n\nlength,width,{}", COLUMNS.join(","));
    let module = module!(gpu, cuda_graphs_perf_scaling_kernels)?;
    let (link, stream) = (&kernel!(module, kernels::link)?, gpu.stream());

    for length in (args.length..=last).step_by(args.stride.unwrap_or(args.length) as usize) {
        let mut rows = Vec::new();
        for _ in 0..trials {
            let digests = &DeviceBuffer::<u32>::zeroed(args.width)?;
            // SAFETY: each chain has its own digest, and the buffer outlives the graph.
            let queue_chain = move |chain: usize| unsafe {
                (1..=length).try_for_each(|number| launch!(link<<<1, 1, 0, stream>>>(&mut digests.index(..), chain, number)))
            };
            let until_call_and_total = |work: &dyn Fn() -> sdk::Result| {
                let start = Instant::now();
                let call = work().map(|()| start.elapsed())?;
                stream.synchronize()?;
                sdk::Result::Ok([call, start.elapsed()])
            };
            gpu.synchronize()?;
            let plain = until_call_and_total(&|| (0..args.width).try_for_each(queue_chain))?;

            let (start, mut graph) = (Instant::now(), Graph::new()?);
            for chain in 0..args.width {
                graph.add(Graph::capture(stream, move || queue_chain(chain))?, &[])?;
            }
            let captured = start.elapsed();
            let instance = graph.instantiate()?;
            let built = [captured, start.elapsed() - captured];
            let first = until_call_and_total(&|| instance.launch(stream))?;
            let repeat = until_call_and_total(&|| instance.launch(stream))?;
            rows.push([built, first, repeat, plain].concat());

            // Each chain has run three times.
            let numbers = (0..3).flat_map(|_| 1..=u64::from(length));
            let digest = numbers.fold(0, |digest, number| (31 * digest + number) % (1 << 32));
            check::equal("digests", &digests.as_host_vec()?, &vec![digest as u32; args.width])?;
        }

        let mut line = format!("{length},{}", args.width);
        for (column, name) in COLUMNS.iter().enumerate() {
            let mut times: Vec<Duration> = rows.iter().map(|row| row[column]).collect();
            times.sort();
            line += &format!(
                ",{:.1}",
                1e3 * sample.milliseconds(&format!("{name} {length}"), times[trials / 2])
            );
        }
        println!("{line}");
    }
    Ok(())
}
