//! Measures how fast bytes are copied to a GPU, from it, and inside it.

mod host_buffer;
mod load;
mod sizes;
mod transfer;

use host_buffer::Memory;
use load::Load;
use rand::Rng;
use sdk::{Error, Progress, Sample};
use serde_json::json;
use sizes::Sizes;
use std::{process::ExitCode, time::Duration};
use transfer::Direction;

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
    /// Measure host to device. With no direction given, this and the next two are measured
    #[arg(long)]
    htod: bool,
    /// Measure device to host
    #[arg(long)]
    dtoh: bool,
    /// Measure device to device
    #[arg(long)]
    dtod: bool,
    /// Measure host to device and device to host at the same time, and add them
    #[arg(long)]
    bidirectional: bool,
    /// Load all the devices at once, to find a link that they share, and give each one's rate too
    #[arg(long)]
    concurrent: bool,
    /// Time with the host's clock in place of device events, as copies that run together always are
    #[arg(long)]
    cputiming: bool,
    /// Print a comma-separated row for each result
    #[arg(long)]
    csv: bool,
}

impl Args {
    fn directions(&self) -> impl Iterator<Item = Direction> {
        let given = [self.htod, self.dtoh, self.dtod, self.bidirectional];
        let wanted = if given.contains(&true) { given } else { [true, true, true, false] };
        let all =
            [Direction::ToDevice, Direction::ToHost, Direction::OnDevice, Direction::BothWays];
        all.into_iter()
            .zip(wanted)
            .filter_map(|(direction, is_wanted)| is_wanted.then_some(direction))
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
    let devices = if args.concurrent { sample.all_devices() } else { sample.chosen_devices() }?;
    let gpus = devices.iter().map(|device| sample.open(device)).collect::<sdk::Result<Vec<_>>>()?;
    let at_once = if args.concurrent { gpus.len() } else { 1 };
    let lanes = at_once * if args.bidirectional { 2 } else { 1 };
    gpus.iter().try_for_each(|gpu| args.sizes.fit(gpu, lanes, &mut sizes))?;
    let largest = sizes[sizes.len() - 1];
    println!("[CUDA Bandwidth Test] - Starting...\nRunning on...\n");
    devices.iter().for_each(|device| println!(" Device {}: {}", device.index, device.name));
    println!(" {:?} Mode\n", args.sizes.mode);

    let mut pattern = vec![0; largest];
    sample.rng().fill_bytes(&mut pattern);
    // The sizes share the time, so that a long list does not take minutes.
    let budget = Duration::from_secs(2) / sizes.len() as u32;
    // A rate of copies that run together is a mean, and is taken over this long.
    let window = sample.default_size(Duration::from_millis(300), Duration::ZERO).min(budget);

    let mut results = Vec::new();
    for direction in args.directions() {
        // For each size, each GPU's rate.
        let mut rates = vec![Vec::new(); sizes.len()];
        for together in gpus.chunks(at_once) {
            let mut load = Load::new(together, direction, memory, &pattern)?;
            let mut progress = Progress::new("Copying", sizes.len() as u64);
            for (done, (&size, rates)) in (1..).zip(sizes.iter().zip(&mut rates)) {
                rates.extend(load.rates(
                    size,
                    |timer| timer.within(budget).on_host_clock(args.cputiming),
                    window,
                )?);
                progress.set(done);
            }
        }

        let (kind, count) = (direction.csv_name(memory), gpus.len());
        if !args.csv {
            println!(" {direction} Bandwidth, {count} Device(s)\n {memory} Memory Transfers");
            println!("   Transfer Size (Bytes)\tBandwidth(GB/s)");
        }
        for (&size, each) in sizes.iter().zip(&rates) {
            let rate: f64 = each.iter().sum();
            let row = |kind: &str, rate: f64, count: usize| {
                println!(
                    "bandwidthTest-{kind}, Bandwidth = {rate:.1} GB/s, Time = {:.5} s, \
                     Size = {size} bytes, NumDevsUsed = {count}",
                    size as f64 / (rate * 1e9)
                );
            };
            if args.csv {
                row(&kind, rate, count);
            } else {
                println!("   {size}{}{rate:.1}", "\t".repeat(if size < 10_000 { 4 } else { 3 }));
            }
            for (device, rate) in devices.iter().zip(each).filter(|_| at_once > 1) {
                match args.csv {
                    true => row(&format!("{kind}-Device{}", device.index), *rate, 1),
                    false => println!("     Device {}\t\t\t{rate:.1}", device.index),
                }
            }
            results.push(json!({ "kind": kind, "bytes": size, "gigabytes_per_second": rate, "each_device": each }));
        }
        if !args.csv {
            println!();
        }
        sample.metric(&kind, rates[rates.len() - 1].iter().sum(), "GB/s");
    }
    sample.detail("transfers", results);
    Ok(())
}
