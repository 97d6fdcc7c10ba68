//! Counts bytes in 64 and in 256 bins with one of a ladder of kernels, and reports the rate.

use arrays::Files;
use cust::prelude::{DeviceBuffer, Module};
use histogram_kernels::{THREADS, global, per_lane, per_warp};
use rand::Rng;
use sdk::{Gpu, Rates, Sample, Steps, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(histogram_kernels);

/// The signature that every step has.
type Count = unsafe fn(&[u8], *mut u64);

/// Counts how many bytes fall in each bin, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n", "sizemult", "data"])))]
struct Args {
    /// The number of bytes [default: 67108864]
    #[arg(long, value_parser = sdk::count(1..=1usize << 40))]
    n: Option<usize>,
    /// The number of bytes, in units of 64 MiB
    #[arg(long, conflicts_with = "n", value_parser = sdk::count(1..=1usize << 14))]
    sizemult: Option<usize>,
    /// The number of bins [default: both in turn]
    #[arg(long, value_parser = ["64", "256"])]
    bins: Option<String>,
    /// How the bytes are spread
    #[arg(long, value_enum, default_value_t)]
    data: Data,
    /// The step of the ladder to run
    #[arg(long, default_value = "per-lane")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Data {
    /// Each value is as likely as any other
    #[default]
    Uniform,
    /// Eight values, which all fall in one bank of a plain histogram
    Skewed,
    /// One value, as in a blank picture
    Constant,
}

impl Data {
    fn random(self, n: usize, sample: &Sample) -> Vec<u8> {
        let mut bytes = vec![0; n];
        sample.rng().fill_bytes(&mut bytes);
        let first = bytes[0];
        let random_bits = match self {
            Self::Uniform => 0xff,
            Self::Skewed => 0xe0,
            Self::Constant => 0,
        };
        bytes.iter_mut().for_each(|byte| *byte = *byte & random_bits | first & !random_bits);
        bytes
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// Atomic additions in global memory
    Global,
    /// The SDK's: a histogram in shared memory for each warp
    PerWarp,
    /// A histogram for each lane, with no bank conflicts
    PerLane,
}

/// The input, and how often the host finds each value in it.
struct Input {
    bytes: DeviceBuffer<u8>,
    counts: [u64; 256],
}

fn main() -> ExitCode {
    sdk::run(histogram)
}

fn histogram(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_list(usize::MAX)?, sample.open_device()?);
    let given =
        file.as_ref().map(|it| it.len()).or(args.n).or(args.sizemult.map(|times| times << 26));
    let default = || sample.default_size(1 << 26, 100_003);
    let n = gpu.fit("--n, --sizemult and --input", given, default, |n| (n, n))?;
    println!("{gpu}");

    let bytes = file.map_or_else(|| Ok(args.data.random(n, sample)), |file| file.read::<u8>())?;
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let input = Input { bytes: DeviceBuffer::from_slice(&bytes)?, counts };

    let module = gpu.load(PTX)?;
    let mut finest = Vec::new();
    if args.bins.as_deref() != Some("256") {
        finest = count::<64>(&gpu, &module, &args.kernel, &input, sample)?;
    }
    if args.bins.as_deref() != Some("64") {
        finest = count::<256>(&gpu, &module, &args.kernel, &input, sample)?;
    }
    args.files.output.write(&[finest.len()], &finest)
}

/// Returns the counts, which every step has given.
fn count<const BINS: usize>(
    gpu: &Gpu,
    module: &Module,
    steps: &Steps<Step>,
    input: &Input,
    sample: &mut Sample,
) -> sdk::Result<Vec<u64>> {
    let (n, threads, stream) = (input.bytes.len(), THREADS as u32, gpu.stream());
    println!("\nCounting {n} bytes in {BINS} bins");
    let expected: Vec<u64> = input.counts.chunks(256 / BINS).map(|it| it.iter().sum()).collect();
    let mut rates = Rates::of_memory(gpu, n as u128)?.with_prefix(format!("{BINS}-bin "));
    for (step, name) in steps.iter() {
        let kernel = match step {
            Step::Global => kernel!(module, global::global::<BINS> as Count)?,
            Step::PerWarp => kernel!(module, per_warp::per_warp::<BINS> as Count)?,
            Step::PerLane => kernel!(module, per_lane::per_lane::<BINS> as Count)?,
        };
        // A block clears and merges its histograms once, so few blocks with much work each are best.
        let (least, most) = (n.div_ceil(1 << 31) as u32, n.div_ceil(16 * THREADS) as u32);
        let blocks = gpu.resident_blocks(&kernel, threads)?.clamp(least, most);
        let mut counts = check::poisoned::<u64>(BINS)?;
        // Atomics on one address are serialised, so a long input could set off a display watchdog.
        let piece = if gpu.info().has_watchdog { 1 << 26 } else { n };
        // SAFETY: each piece is aligned, and the stream clears the counts before the kernel adds to them.
        let time = gpu.time(|| unsafe {
            counts.set_zero_async(stream)?;
            (0..n).step_by(piece).try_for_each(|start| {
                let bytes = input.bytes.index(start..n.min(start + piece));
                launch!(kernel<<<blocks, threads, 0, stream>>>(&bytes, &mut counts))
            })
        })?;
        check::equal(&format!("{name}: counts"), &counts.as_host_vec()?, &expected)?;
        rates.add(&name, time);
    }

    let fastest = rates.report(sample)?;
    println!(
        "histogram{BINS}, Throughput = {:.4} MB/s, Time = {:.5} s, Size = {n} Bytes, \
         NumDevsUsed = 1, Workgroup = {THREADS}",
        fastest.rate * 1e3,
        fastest.seconds
    );
    Ok(expected)
}
