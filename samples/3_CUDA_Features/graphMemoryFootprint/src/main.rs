//! Shows how much memory the driver holds for graphs that allocate, by where they are launched.

use cust::prelude::{DeviceBuffer, Stream, StreamFlags};
use graph_memory_footprint_kernels as kernels;
use sdk::{Graph, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Prints the footprint of graphs with a scratch buffer each, in one stream and in several.
#[derive(clap::Parser)]
struct Args {
    /// The elements of a scratch buffer [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 31))]
    n: Option<u32>,
    /// The number of graphs
    #[arg(long, default_value_t = 8, value_parser = sdk::count(1..=64u32))]
    graphs: u32,
}

fn main() -> ExitCode {
    sdk::run(graph_memory_footprint)
}

fn graph_memory_footprint(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = || sample.default_size_on(&gpu, 1 << 24, 1 << 18, 1024);
    let n =
        gpu.fit("--n and --graphs", args.n, default, |n| (4 * n * u128::from(args.graphs), 0))?;
    println!("{gpu}\n\n{} graphs, each with a buffer of {} KiB", args.graphs, n.div_ceil(256));
    let module = module!(gpu, graph_memory_footprint_kernels)?;
    let (count_from, sum) =
        (&kernel!(module, kernels::count_from)?, &kernel!(module, kernels::sum)?);
    let (stream, blocks) = (gpu.stream(), gpu.resident_blocks(sum, THREADS)?);
    let totals = DeviceBuffer::<u64>::zeroed(args.graphs as usize)?;

    let mut instances = Vec::new();
    for number in 0..args.graphs {
        let mut graph = Graph::new()?;
        let (allocated, buffer) = graph.allocate::<u32>(&gpu, n as usize, &[])?;
        // SAFETY: the kernels' node comes after the allocation, and before the free.
        let (mut scratch, mut total) =
            (unsafe { buffer.as_slice() }, totals.index(number as usize));
        // SAFETY: each graph has its own total, which outlives it.
        let work = Graph::capture(stream, move || unsafe {
            launch!(count_from<<<blocks, THREADS, 0, stream>>>(number, &mut scratch))?;
            launch!(sum<<<blocks, THREADS, 0, stream>>>(&scratch, &mut total))
        })?;
        let used = graph.add(work, &[allocated])?;
        graph.free(buffer, &[used])?;
        instances.push(graph.instantiate()?);
    }

    let mut report = |when: &str| {
        let bytes = gpu.graph_memory()?;
        println!("{when:<24}{:>10} KiB", bytes.div_ceil(1024));
        sample.metric(when, bytes as f64, "bytes");
        sdk::Result::Ok(())
    };
    report("Before any launch")?;
    let streams = instances
        .iter()
        .map(|_| Stream::new(StreamFlags::DEFAULT, None))
        .collect::<Result<Vec<_>, _>>()?;
    for (when, streams) in [("In one stream", &streams[..1]), ("In a stream each", &streams)] {
        instances
            .iter()
            .zip(streams.iter().cycle())
            .try_for_each(|(graph, stream)| graph.launch(stream))?;
        gpu.synchronize()?;
        report(when)?;
    }
    gpu.trim_graph_memory()?;
    report("After a trim")?;

    // Each has run twice, and summed an arithmetic series.
    let twice = |first: u32| u64::from(n) * (2 * u64::from(first) + u64::from(n) - 1);
    check::equal("totals", &totals.as_host_vec()?, &Vec::from_iter((0..args.graphs).map(twice)))
}
