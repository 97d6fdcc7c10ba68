//! Sorts keys, or keys with values, with one of a ladder of kernels, and reports the rate.

mod keys;
mod ladder;
mod records;
mod verify;

use arrays::Files;
use cust::prelude::DeviceBuffer;
use keys::Key;
use ladder::{Plain, Sorter, Step};
use primitives::{Primitives, Queue, op::Sum};
use radix_sort_kernels::{Pass, digits::THREADS};
use records::Records;
use sdk::{Rates, Sample, Steps, launch};
use std::process::ExitCode;
use verify::Fingerprint;

const PTX: &str = sdk::ptx!(radix_sort_kernels);

/// Sorts keys, each with a value, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n", "keybits", "float"])))]
struct Args {
    /// The number of keys [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=Queue::MAX_KEYS))]
    n: Option<usize>,
    /// How many of each key's low bits are used. A float uses them all
    #[arg(long, default_value_t = 32, value_parser = sdk::count(1..=32u32))]
    keybits: u32,
    /// Sort keys without values
    #[arg(long)]
    keysonly: bool,
    /// Sort f32 keys in place of u32
    #[arg(long)]
    float: bool,
    /// Time this many sorts [default: as many as fit in 0.3 s]
    #[arg(long, value_parser = sdk::count(1..=1_000_000u32))]
    iterations: Option<u32>,
    /// Print only the result, without the device and the problem
    #[arg(long)]
    quiet: bool,
    /// The step of the ladder to run
    #[arg(long, default_value = "onesweep")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(keys::run)
}

/// `keys::run` chooses the type, and where the `keys` come from.
fn sort<K: Key>(
    args: &Args,
    sample: &mut Sample,
    keys: impl FnOnce(usize) -> sdk::Result<Vec<K>>,
) -> sdk::Result {
    let (steps, gpu) = (ladder::steps::<K>(&args.kernel)?, sample.open_device()?);
    let record = size_of::<K>() as u128 + if args.keysonly { 0 } else { 4 };
    // The device has the input, the output and a spare copy.
    let scratch =
        |n| steps.iter().map(|(step, _)| step.scratch_bytes(n, record)).max().unwrap_or(0);
    let bytes = |n| (3 * n * record + scratch(n), n * record);
    let n = gpu.fit("--n and --input", args.n, || sample.default_size(1 << 20, 9001), bytes)?;
    let with = if args.keysonly { "(only)" } else { "and values" };
    if !args.quiet {
        println!("{gpu}\n\nSorting {n} {}-bit {} keys {with}", args.keybits, keys::name::<K>());
    }

    // Each value is its key's position, which shows whether equal keys have kept their order.
    let (input, fingerprint) = {
        let keys = keys(n)?;
        let values = (!args.keysonly).then(|| Vec::from_iter(0..n as u32));
        let records = Records {
            keys: DeviceBuffer::from_slice(&keys)?,
            values: values.as_deref().map(DeviceBuffer::from_slice).transpose()?,
        };
        (records, Fingerprint::of(&keys, values.as_deref()))
    };

    // At the peak, memory would do nothing but read and write each record once for each byte of its key.
    let bytes_a_key = 2.0 * f64::from(args.keybits.div_ceil(8)) * record as f64;
    let peak = gpu.info().peak_bandwidth()?.map(|bandwidth| bandwidth / bytes_a_key);
    let mut rates = Rates::new("Gkeys/s", n as f64, peak);
    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(&gpu)?);
    let mut output = input.blank_copy()?;
    for (step, name) in steps {
        let mut sorter = Sorter::new(step, &gpu, &module, &primitives, &input, args.keybits)?;
        sorter.prepare(&input, &mut output)?;
        let timer = gpu.timer().repeating(args.iterations);
        rates.add(&name, timer.median(|| sorter.start(&input, &mut output))?);
        verify::sorted(&name, &output, fingerprint)?;
    }

    let fastest = rates.report(sample)?;
    println!(
        "radixSortThrust, Throughput = {:.4} MElements/s, Time = {:.5} s, Size = {n} elements",
        fastest.rate * 1e3,
        fastest.seconds
    );
    if args.files.output.is_wanted() {
        args.files.output.write(&[n], &output.keys.as_host_vec()?)?;
    }
    println!("Test passed");
    Ok(())
}

/// Queues one pass of the first two steps. The scan of the digits' counts says where each key goes.
/// Keys with equal digits keep their order, so passes from the lowest digit up sort the whole keys.
fn sort_by_digit<K: Key>(
    step: &mut Plain,
    pass: Pass,
    from: &Records<K>,
    to: &mut Records<K>,
) -> sdk::Result {
    let Plain { count, queue, scatter, blocks, stream, counts, starts, .. } = step;
    let (blocks, threads) = (*blocks, THREADS as u32);
    let (keys, sorted_keys) = (from.key_bits(), &mut to.key_bits());
    let (values, sorted_values) = (from.values_pointer(), to.values_pointer());
    // SAFETY: the buffers and the number of blocks were chosen for this step and this length.
    unsafe {
        launch!(count<<<blocks, threads, 0, stream>>>(&keys, pass, &mut *counts))?;
        queue.exclusive_scan(&*counts, Sum, &mut *starts)?;
        launch!(scatter<<<blocks, threads, 0, stream>>>(
            &keys, pass, &*starts, sorted_keys, values, sorted_values
        ))
    }
}
