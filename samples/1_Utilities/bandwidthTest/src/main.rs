//! Measures how fast bytes are copied to a GPU, from it, and inside it.

mod host_buffer;
mod sizes;
mod transfer;

use host_buffer::Memory;
use rand::Rng;
use sdk::{Error, Progress, Sample};
use serde_json::json;
use sizes::Sizes;
use std::{process::ExitCode, time::Duration};
use transfer::{Direction, Transfer};

/// Measures the bandwidth of copies. With --device=all, the devices run in turn and their rates add.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    sizes: Sizes,
    /// The kind of host memory
    #[arg(long, value_enum, default_value_t)]
    memory: Memory,
    /// Make the pinned memory write-combined
    #[arg(long)]
    wc: bool,
    /// Measure host to device. With no direction given, all three are measured
    #[arg(long)]
    htod: bool,
    /// Measure device to host
    #[arg(long)]
    dtoh: bool,
    /// Measure device to device
    #[arg(long)]
    dtod: bool,
    /// Time with the host's clock in place of device events
    #[arg(long)]
    cputiming: bool,
    /// Print a comma-separated row for each result
    #[arg(long)]
    csv: bool,
}

impl Args {
    fn directions(&self) -> impl Iterator<Item = Direction> {
        let given = [self.htod, self.dtoh, self.dtod];
        let all =
            [Direction::ToDevice, Direction::ToHost, Direction::OnDevice].into_iter().zip(given);
        all.filter_map(move |(direction, wanted)| {
            (wanted || given == [false; 3]).then_some(direction)
        })
    }

    fn memory(&self) -> sdk::Result<Memory> {
        match (self.memory, self.wc) {
            (memory, false) => Ok(memory),
            (Memory::Pageable, true) => Err(Error::new("--wc needs --memory=pinned")),
            (_, true) => Ok(Memory::WriteCombined),
        }
    }
}

fn main() -> ExitCode {
    sdk::run(bandwidth_test)
}

fn bandwidth_test(args: Args, sample: &mut Sample) -> sdk::Result {
    let memory = args.memory()?;
    let mut sizes = args.sizes.list(sample.default_size(32_000_000, 1_000_000))?;
    let devices = sample.chosen_devices()?;
    let gpus = devices.iter().map(|device| sample.open(device)).collect::<sdk::Result<Vec<_>>>()?;
    gpus.iter().try_for_each(|gpu| args.sizes.fit(gpu, &mut sizes))?;
    let largest = sizes[sizes.len() - 1];
    println!("[CUDA Bandwidth Test] - Starting...\nRunning on...\n");
    devices.iter().for_each(|device| println!(" Device {}: {}", device.index, device.name));
    println!(" {:?} Mode\n", args.sizes.mode);

    let mut pattern = vec![0; largest];
    sample.rng().fill_bytes(&mut pattern);
    // The sizes share the time, so that a long list does not take minutes.
    let budget = Duration::from_secs(2) / sizes.len() as u32;

    let mut results = Vec::new();
    for direction in args.directions() {
        let mut rates = vec![0.0; sizes.len()];
        for gpu in &gpus {
            gpu.make_current()?;
            let timer = gpu.timer().within(budget).on_host_clock(args.cputiming);
            let mut transfer = Transfer::new(direction, memory, &pattern)?;
            let mut progress = Progress::new("Copying", sizes.len() as u64);
            for (done, (&size, rate)) in (1..).zip(sizes.iter().zip(&mut rates)) {
                *rate += transfer.gigabytes_per_second(size, gpu.stream(), timer)?;
                progress.set(done);
            }
        }

        let (kind, count) = (direction.csv_name(memory), gpus.len());
        if !args.csv {
            println!(" {direction} Bandwidth, {count} Device(s)\n {memory} Memory Transfers");
            println!("   Transfer Size (Bytes)\tBandwidth(GB/s)");
        }
        for (&size, &rate) in sizes.iter().zip(&rates) {
            if args.csv {
                println!(
                    "bandwidthTest-{kind}, Bandwidth = {rate:.1} GB/s, Time = {:.5} s, \
                     Size = {size} bytes, NumDevsUsed = {count}",
                    size as f64 / (rate * 1e9)
                );
            } else {
                println!("   {size}{}{rate:.1}", "\t".repeat(if size < 10_000 { 4 } else { 3 }));
            }
            results.push(json!({ "kind": kind, "bytes": size, "gigabytes_per_second": rate }));
        }
        if !args.csv {
            println!();
        }
        sample.metric(&kind, rates[rates.len() - 1], "GB/s");
    }
    sample.detail("transfers", results);
    Ok(())
}
