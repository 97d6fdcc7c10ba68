//! Runs the same small kernels one by one, as a captured graph, and as a graph built from parts.

use cust::prelude::DeviceBuffer;
use sdk::{Graph, Sample, check, kernel, launch, module};
use simple_cuda_graphs_kernels::{step, subtract};
use std::process::ExitCode;

const THREADS: u32 = 256;
const STEPS: usize = 16;

/// Spreads heat round two rings and subtracts them: 33 launches, or one graph.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements of a ring [default: 16384]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX as usize))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(simple_cuda_graphs)
}

fn simple_cuda_graphs(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let n = gpu.fit("--n", args.n, || sample.default_size(1 << 14, 301), |n| (28 * n, 24 * n))?;
    println!("{gpu}\n");
    let rings = [(); 2].map(|()| sample.random(n, 1.0f32..2.0));
    // A ring's start, and two buffers that its steps take turns to write.
    let buffers = |ring: &[f32]| {
        sdk::Result::Ok([DeviceBuffer::from_slice(ring)?, check::poisoned(n)?, check::poisoned(n)?])
    };
    let (a, b, mut result) = (buffers(&rings[0])?, buffers(&rings[1])?, check::poisoned::<f32>(n)?);
    let [end_a, end_b] = rings.map(reference);
    let expected: Vec<f32> = end_a.iter().zip(end_b).map(|(a, b)| a - b).collect();

    let (module, stream, blocks) =
        (module!(gpu, simple_cuda_graphs_kernels)?, gpu.stream(), (n as u32).div_ceil(THREADS));
    let (step, subtract) = (kernel!(module, step)?, kernel!(module, subtract)?);
    let written_by = |steps: usize| if steps == 0 { 0 } else { 1 + steps % 2 };
    let evolve = |ring: &[DeviceBuffer<f32>; 3]| {
        (0..STEPS).try_for_each(|done| {
            let (from, mut to) = (&ring[written_by(done)], ring[written_by(done + 1)].index(..));
            // SAFETY: the two are different buffers of one length, which outlive the graphs.
            unsafe { launch!(step<<<blocks, THREADS, 0, stream>>>(from, &mut to)) }
        })
    };
    let (last, output) = (written_by(STEPS), result.index(..));
    // SAFETY: as above.
    let finish = || unsafe {
        launch!(subtract<<<blocks, THREADS, 0, stream>>>(&a[last], &b[last], &mut output.index(..)))
    };
    let everything = || evolve(&a).and_then(|()| evolve(&b)).and_then(|()| finish());

    // The easy way to a graph is stream capture, which records code that exists. It keeps the
    // stream's order.
    let captured = Graph::capture(stream, everything)?.instantiate()?;

    // Built from parts, it can also say that the two rings need not wait for each other.
    let mut graph = Graph::new()?;
    let first = graph.add(Graph::capture(stream, || evolve(&a))?, &[])?;
    let second = graph.add(Graph::capture(stream, || evolve(&b))?, &[])?;
    graph.add(Graph::capture(stream, finish)?, &[first, second])?;
    let built = graph.instantiate()?;

    let ways: [(&str, &dyn Fn() -> sdk::Result); 3] = [
        ("one by one", &everything),
        ("captured graph", &|| captured.launch(stream)),
        ("built graph", &|| built.launch(stream)),
    ];
    for (name, work) in ways {
        check::poison(&mut result)?;
        a[1..].iter().chain(&b[1..]).try_for_each(|buffer| check::poison(&mut buffer.index(..)))?;
        let time = gpu.time(work)?;
        check::equal(name, &result.as_host_vec()?, &expected)?;
        println!("{name:<16}{:>9.4} ms", sample.milliseconds(name, time));
    }
    Ok(())
}

/// The ring after all its steps. Scaling by a power of two is exact, so the GPU's result is the same
/// to the bit, whether or not it fuses a multiplication with an addition.
fn reference(mut ring: Vec<f32>) -> Vec<f32> {
    let n = ring.len();
    for _ in 0..STEPS {
        let mean = |i| (ring[(i + n - 1) % n] + ring[(i + 1) % n] + 2.0 * ring[i]) / 4.0;
        ring = (0..n).map(mean).collect();
    }
    ring
}
