//! Segmented scans from the `primitives` library: two with built-in operators, then one with a type
//! and a non-commutative operator of our own.
#![forbid(unsafe_code)]

use cub_device_segmented_scan_kernels::{Compose, Stock};
use primitives::{Primitives, Queue, op};
use sdk::{Sample, check, ptx};
use std::{process::ExitCode, time::Duration};

const MEAN_LENGTH: u32 = 1000;
const SHOWN: usize = 14;

/// Follows the stock of many products at once, with a segmented scan of their deliveries and sales.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements, in all the segments together [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
    /// The number of segments, whose lengths are random [default: a thousandth of --n]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    segments: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(run)
}

fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 1 << 24, 1 << 18, 5000));
    let default = [default, default.div_ceil(MEAN_LENGTH)];
    let bytes = |[n, segments]: [u128; 2]| (20 * n + 4 * segments, 36 * n + 4 * segments);
    let [n, segments] =
        gpu.fit("--n and --segments", [args.n, args.segments], || default, bytes)?;
    println!("{gpu}\nElements: {n}, segments: {segments}\n");

    // Product `i` has the deliveries (+) and sales (-) in `offsets[i]..offsets[i + 1]`, if any.
    let changes = sample.random(n as usize, -9..=9i32);
    let mut offsets = sample.random(segments as usize + 1, 0..=n);
    offsets[..2].copy_from_slice(&[0, n]);
    offsets.sort_unstable();
    let (input, bounds) = (gpu.upload(&changes)?, gpu.upload(&offsets)?);

    // `with` adds our kernel crate's instances to the built-in ones.
    let primitives = Primitives::load(&gpu)?.with(ptx!(cub_device_segmented_scan_kernels));
    let mut queue = Queue::new(&primitives)?;

    // 1. An exclusive scan leaves out the element itself, so each segment's sums start at 0.
    let mut sums = gpu.upload(&vec![i32::MIN; changes.len()])?; // shows what was never written
    let time = gpu.time(|| queue.segmented_exclusive_scan(&input, &bounds, op::Sum, &mut sums))?;
    report(sample, "exclusive sum", n, time);

    // 2. An inclusive scan counts it in: this is the running maximum.
    let mut maxima = gpu.upload(&vec![i32::MIN; changes.len()])?;
    let time =
        gpu.time(|| queue.segmented_inclusive_scan(&input, &bounds, op::Max, &mut maxima))?;
    report(sample, "inclusive max", n, time);

    // 3. Our own operator gives the level of a stock that cannot fall below 0.
    let mut stocks = gpu.upload(&vec![Stock { net: 0, level: -1 }; changes.len()])?;
    let time =
        gpu.time(|| queue.segmented_inclusive_scan(&input, &bounds, Compose, &mut stocks))?;
    report(sample, "stock level", n, time);

    let (sums, maxima, stocks) = (sums.download()?, maxima.download()?, stocks.download()?);
    println!("\nAround the start of the last segment:");
    show("change", &offsets, |i| changes[i]);
    show("exclusive sum", &offsets, |i| sums[i]);
    show("inclusive max", &offsets, |i| maxima[i]);
    show("stock level", &offsets, |i| stocks[i].level);

    let expected = on_host(&changes, &offsets);
    check::equal("sums", &sums, &expected.0)?;
    check::equal("maxima", &maxima, &expected.1)?;
    check::equal("stocks", &stocks, &expected.2)
}

/// The sums, the maxima and the stocks, worked out one change after another.
fn on_host(changes: &[i32], offsets: &[u32]) -> (Vec<i32>, Vec<i32>, Vec<Stock>) {
    let (mut sums, mut maxima, mut stocks) = (Vec::new(), Vec::new(), Vec::new());
    for segment in offsets.windows(2) {
        let (mut net, mut maximum, mut level) = (0, i32::MIN, 0);
        for &change in &changes[segment[0] as usize..segment[1] as usize] {
            sums.push(net);
            net += change;
            maximum = maximum.max(change);
            level = (level + change).max(0);
            maxima.push(maximum);
            stocks.push(Stock { net, level });
        }
    }
    (sums, maxima, stocks)
}

/// Prints a few values, with a bar where a segment starts.
fn show(name: &str, offsets: &[u32], value: impl Fn(usize) -> i32) {
    let start = offsets[offsets.len() - 2].saturating_sub(3);
    print!("{name:<14}");
    for i in (start..offsets[offsets.len() - 1]).take(SHOWN) {
        let bar = if offsets.binary_search(&i).is_ok() { " |" } else { "" };
        print!("{bar} {:4}", value(i as usize));
    }
    println!();
}

fn report(sample: &mut Sample, name: &str, n: u32, time: Duration) {
    let milliseconds = sample.milliseconds(&format!("{name} time"), time);
    let rate = sample.billions(name, n.into(), time, "GElements/s");
    println!("{name:<14}{milliseconds:10.4} ms{rate:10.4} GElements/s");
}
