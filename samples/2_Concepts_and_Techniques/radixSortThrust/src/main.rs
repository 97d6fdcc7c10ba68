//! Sorts keys, or keys with values, with one of a ladder of kernels, and reports the rate.

mod ladder;
mod verify;

use arrays::{Files, Word};
use cust::prelude::DeviceBuffer;
use ladder::{Plain, Sorter, Step};
use primitives::{Key, Primitives, Records, Sort};
use radix_sort_kernels::{Pass, digits::THREADS};
use rand::{Rng, RngExt};
use sdk::{Rates, Sample, Steps, launch};
use std::process::ExitCode;
use verify::{Fingerprint, Ordered};

const PTX: &str = sdk::ptx!(radix_sort_kernels);

/// Sorts 32-bit keys, each with a value, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n", "keybits", "float"])))]
struct Args {
    /// The number of keys [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=Sort::<u32>::MAX_KEYS))]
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
    sdk::run(|mut args: Args, sample| {
        if args.float && args.keybits != u32::BITS {
            eprintln!("note: --keybits is ignored with --float, as in the SDK");
            args.keybits = u32::BITS;
        }
        let (mut rng, unused_bits) = (sample.rng(), u32::BITS - args.keybits);
        match args.files.open_list(Sort::<u32>::MAX_KEYS)? {
            Some(file) => {
                let word = Word::of(&file);
                sort(&args, sample, (Some(file.len()), word), |_| word.read_keys(file))
            }
            None if args.float => sort(&args, sample, (args.n, Word::Float), |n| {
                Ok((0..n).map(|_| rng.random_range(-1e6f32..1e6)).collect())
            }),
            None => sort(&args, sample, (args.n, Word::Unsigned), |n| {
                Ok((0..n).map(|_| rng.next_u32() >> unused_bits).collect())
            }),
        }
    })
}

/// Sorts the `given` number of keys, or the default, which stand for numbers of the type `word`.
fn sort<K: Ordered>(
    args: &Args,
    sample: &mut Sample,
    (given, word): (Option<usize>, Word),
    keys: impl FnOnce(usize) -> sdk::Result<Vec<K>>,
) -> sdk::Result {
    let gpu = sample.open_device()?;
    let record = if args.keysonly { 4 } else { 8 };
    // The device has the input, the output and a spare copy.
    let scratch = |n| args.kernel.iter().map(|(step, _)| step.scratch_bytes(n)).max().unwrap_or(0);
    let bytes = |n| (3 * n * record + scratch(n), n * record);
    let n = gpu.fit("--n and --input", given, || sample.default_size(1 << 20, 9001), bytes)?;
    let kind = match word {
        Word::Unsigned => "unsigned int",
        Word::Signed => "int",
        Word::Float => "float",
    };
    let with = if args.keysonly { "(only)" } else { "and values" };
    if !args.quiet {
        println!("{gpu}\n\nSorting {n} {}-bit {kind} keys {with}", args.keybits);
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
    let mut sorted = Vec::new();
    for (step, name) in args.kernel.iter() {
        let mut output = input.blank_copy()?;
        let mut sorter = Sorter::new(step, &gpu, &module, &primitives, &input, args.float)?;
        let timer = gpu.timer().repeating(args.iterations);
        rates.add(&name, timer.median(|| sorter.start(&input, &mut output, args.keybits))?);
        verify::sorted(&name, &output, fingerprint)?;
        if args.files.output.is_wanted() {
            sorted = output.keys.as_host_vec()?.into_iter().map(K::bits).collect();
        }
    }

    let fastest = rates.report(sample)?;
    println!(
        "radixSortThrust, Throughput = {:.4} MElements/s, Time = {:.5} s, Size = {n} elements",
        fastest.rate * 1e3,
        fastest.seconds
    );
    match args.float {
        true => word.write(&args.files.output, &[n], sorted)?,
        false => word.write_keys(&args.files.output, sorted)?,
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
    let Plain { count, scan, scatter, blocks, stream, counts, starts, .. } = step;
    let (blocks, threads) = (*blocks, THREADS as u32);
    let (keys, sorted_keys) = (from.key_bits(), &mut to.key_bits());
    let (values, sorted_values) = (from.values_pointer(), to.values_pointer());
    // SAFETY: the buffers and the number of blocks were chosen for this step and this length.
    unsafe {
        launch!(count<<<blocks, threads, 0, stream>>>(&keys, pass, &mut *counts))?;
        scan.start(counts, starts)?;
        launch!(scatter<<<blocks, threads, 0, stream>>>(
            &keys, pass, &*starts, sorted_keys, values, sorted_values
        ))
    }
}
