//! Has graphs allocate and free their own buffers.

use cust::memory::{DeviceBuffer, DeviceSlice};
use graph_memory_nodes_kernels as kernels;
use sdk::{Graph, Sample, check, kernel, launch, module};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Squares and mirrors an array, through buffers that graphs allocate.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 8000000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(graph_memory_nodes)
}

fn graph_memory_nodes(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 8_000_000, 500_000, 1001));
    let n = gpu.fit_arrays::<f32, _>("--n", args.n, default, 4)?;
    println!("{gpu}\n");
    let values = sample.random(n as usize, 1.0..2.0f32);
    let expected = Vec::from_iter(values.iter().rev().map(|value| -value * value));
    let (input, output) =
        (DeviceBuffer::from_slice(&values)?, check::poisoned::<f32>(values.len())?);
    let verify = |what: &str| {
        check::equal(what, &output.as_host_vec()?, &expected)?;
        println!("{what}: right");
        check::poison(&mut output.index(..))
    };

    let module = module!(gpu, graph_memory_nodes_kernels)?;
    let (square, mirror) = (kernel!(module, kernels::square)?, kernel!(module, kernels::mirror)?);
    let (stream, blocks) = (gpu.stream(), n.div_ceil(THREADS));
    // SAFETY: the graphs and the stream put each write of a buffer before its reads.
    let square_into = |mut squares: DeviceSlice<f32>| unsafe {
        launch!(square<<<blocks, THREADS, 0, stream>>>(&input, &mut squares))
    };
    // SAFETY: as above.
    let mirror_from = |squares: DeviceSlice<f32>| unsafe {
        launch!(mirror<<<blocks, THREADS, 0, stream>>>(&squares, &mut output.index(..)))
    };

    // A temporary buffer. The graph frees it, so it can be launched again and again.
    let mut graph = Graph::new()?;
    let (allocated, temporary) = graph.allocate::<f32>(&gpu, values.len(), &[])?;
    // SAFETY: the kernels' node comes after the allocation, and before the free.
    let squares = unsafe { temporary.as_slice() };
    let both =
        Graph::capture(stream, move || square_into(squares).and_then(|()| mirror_from(squares)))?;
    let used = graph.add(both, &[allocated])?;
    graph.free(temporary, &[used])?;
    let instance = graph.instantiate()?;
    for launch in ["A temporary buffer", "The same graph again"] {
        instance.launch(stream)?;
        verify(launch)?;
    }

    // A buffer that outlives the graph that allocates it.
    let (mut producer, mut cleaner) = (Graph::new()?, Graph::new()?);
    let (allocated, kept) = producer.allocate::<f32>(&gpu, values.len(), &[])?;
    // SAFETY: the stream has both uses after the producer's allocation, and before the cleaner.
    let squares = unsafe { kept.as_slice() };
    producer.add(Graph::capture(stream, move || square_into(squares))?, &[allocated])?;
    cleaner.free(kept, &[])?;
    let (producing, cleaning) = (producer.instantiate()?, cleaner.instantiate()?);
    producing.launch(stream)?;
    mirror_from(squares)?;
    cleaning.launch(stream)?;
    verify("A buffer that another graph frees")
}
