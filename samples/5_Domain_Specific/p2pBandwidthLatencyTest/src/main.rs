//! Measures copies between each two GPUs, with and without peer access.

mod matrix;
mod station;
mod traffic;

use matrix::Matrix;
use sdk::{Gpu, Sample, module, peer};
use serde_json::json;
use station::Station;
use std::process::ExitCode;
use traffic::{Initiator, Traffic};

/// Measures the bandwidth and the latency between each two GPUs, and checks every copy.
#[derive(clap::Parser)]
struct Args {
    /// The number of 4-byte elements in a copy, which is rounded up to a multiple of 4 [default: 40000000]
    #[arg(long = "numElems", value_parser = sdk::count(1..=1usize << 35))]
    elements: Option<usize>,
    /// Also measure reads from a peer, beside writes to it
    #[arg(long = "p2p_read")]
    reads: bool,
    /// Where there is access, copy with a kernel in place of the copy engine
    #[arg(long = "sm_copy")]
    with_kernel: bool,
}

fn main() -> ExitCode {
    sdk::run(p2p_bandwidth_latency)
}

fn p2p_bandwidth_latency(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpus = sample.open_all_devices()?;
    let mut n = args
        .elements
        .unwrap_or_else(|| sample.default_size_on(&gpus[0], 40_000_000, 100_000, 4004));
    for gpu in &gpus {
        n = gpu.fit("--numElems", args.elements, || n, |n| (12 * n, 0))?;
    }
    println!("[P2P (Peer-to-Peer) GPU Bandwidth Latency Test]");
    matrix::print_connectivity(&gpus, sample)?;

    let modules = gpus.iter().map(|gpu| module!(gpu, p2p_bandwidth_latency_kernels));
    let modules = modules.collect::<sdk::Result<Vec<_>>>()?;
    let stations = gpus.iter().zip(&modules).map(|(gpu, module)| Station::new(gpu, module));
    let stations = stations.collect::<sdk::Result<Vec<_>>>()?;
    let mut cases =
        vec![("Disabled", false, Initiator::Writer), ("Enabled", true, Initiator::Writer)];
    cases.extend(args.reads.then_some(("Enabled", true, Initiator::Reader)));
    let name = |has_access, initiator| match (has_access, initiator) {
        (false, _) => ("", "disabled"),
        (true, Initiator::Writer) => (" (P2P Writes)", "writes"),
        (true, Initiator::Reader) => (" (P2P Reads)", "reads"),
    };

    let mut report = json!({});
    let mut large = Traffic::new(&stations, n.div_ceil(4), args.with_kernel, sample.seed())?;
    for &(state, has_access, initiator) in &cases {
        let (detail, key) = name(has_access, initiator);
        println!("Unidirectional P2P={state} Bandwidth{detail} Matrix (GB/s)");
        let rates = each_pair(&gpus, has_access, |pair, is_direct| {
            large.one_way(pair, initiator, is_direct)
        })?;
        report[format!("unidirectional_{key}")] = rates.print("D\\D", |&rate| rate);
    }
    for &(state, has_access, _) in &cases[..2] {
        println!("Bidirectional P2P={state} Bandwidth Matrix (GB/s)");
        let rates =
            each_pair(&gpus, has_access, |pair, is_direct| large.both_ways(pair, is_direct))?;
        report[format!("bidirectional_{}", state.to_lowercase())] =
            rates.print("D\\D", |&rate| rate);
    }
    sample.detail("bandwidth_gigabytes_per_second", report);

    let (mut report, repeats) = (json!({}), sample.default_size(100, 5));
    let mut small = Traffic::new(&stations, 1, args.with_kernel, sample.seed())?;
    for &(state, has_access, initiator) in &cases {
        let (detail, key) = name(has_access, initiator);
        println!("P2P={state} Latency{detail} Matrix (us)");
        let times = each_pair(&gpus, has_access, |pair, is_direct| {
            small.latency(pair, initiator, is_direct, repeats)
        })?;
        report[format!("gpu_{key}")] = times.print("GPU", |[gpu, _]| 1e6 * gpu.as_secs_f64());
        println!();
        report[format!("cpu_{key}")] = times.print("CPU", |[_, cpu]| 1e6 * cpu.as_secs_f64());
    }
    sample.detail("latency_microseconds", report);
    sample.metric("devices", gpus.len() as f64, "count");
    Ok(())
}

/// Measures each ordered pair. If `has_access`, that is enabled where it can be, for one pair at a time, since a
/// GPU without NVSwitch can have only eight peers. `measure` is told whether each can use the other's memory.
fn each_pair<T>(
    gpus: &[Gpu],
    has_access: bool,
    mut measure: impl FnMut([usize; 2], bool) -> sdk::Result<T>,
) -> sdk::Result<Matrix<T>> {
    Matrix::of(gpus, |[i, j]| {
        let enable = |from: usize, to: usize| match has_access {
            true => peer::enable_access(&gpus[from], &gpus[to]),
            false => Ok(None),
        };
        let access = [enable(i, j)?, enable(j, i)?];
        measure([i, j], i == j || access.iter().all(Option::is_some))
    })
}
