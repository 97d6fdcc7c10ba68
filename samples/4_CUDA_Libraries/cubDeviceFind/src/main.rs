//! Searches from the `primitives` library: the first match in unsorted keys, then the lower and upper
//! bounds of many values in sorted ones. All its kernels are built in, so it has no kernel crate.
#![forbid(unsafe_code)]

use primitives::{Order, Primitives, Queue, op::Compare};
use sdk::{Error, Sample, check};
use std::{process::ExitCode, time::Duration};

const SHOWN: usize = 4;

/// Finds the first key that passes a test, and the bounds of many values in sorted keys.
#[derive(clap::Parser)]
struct Args {
    /// The number of keys [default: 33554432]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
    /// The index of the first match [default: a thousandth of --n]
    #[arg(long, value_parser = sdk::count(0..=u32::MAX))]
    position: Option<u32>,
    /// The number of values to look up in the sorted keys [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    queries: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(run)
}

fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = sample.default_size([1 << 25, 1 << 20], [20_000, 500]);
    let bytes = |[n, queries]: [u128; 2]| (4 * n + 20 * queries, 4 * n + 28 * queries);
    let [n, queries] = gpu.fit("--n and --queries", [args.n, args.queries], || default, bytes)?;
    let position = args.position.unwrap_or(n / 1000);
    if position >= n {
        return Err(Error::new(format!("--position must be less than the number of keys, {n}")));
    }
    println!("{gpu}\nKeys: {n}, queries: {queries}\n");

    // About two of each value below `limit`. Two keys are `limit` itself, and the first must win.
    let limit = n.div_ceil(2);
    let mut keys = sample.random(n as usize, 0..limit);
    keys[position as usize] = limit;
    keys[n as usize - 1] = limit;
    let mut device_keys = gpu.upload(&keys)?;

    let primitives = Primitives::load(&gpu)?;
    let mut queue = Queue::new(&primitives)?;

    // 1. `find` exits early: blocks stop reading once a match is known before their next tile. With
    //    no match it must read every key.
    for (name, least) in [("find, a match", limit), ("find, no match", limit + 1)] {
        let predicate = Compare::at_least(least);
        let found = queue.find(&device_keys, predicate)?;
        // `find` waits for its answer. This form leaves it on the device, so only the search is timed.
        let mut index = gpu.upload(&[u64::MAX])?;
        let time = gpu.time(|| queue.find_async(&device_keys, predicate, &mut index))?;
        let milliseconds = sample.milliseconds(&format!("{name} time"), time);
        print!("{name:<15}{milliseconds:10.4} ms  first key >= {least}: {found:?}");
        if found.is_none() {
            print!(", at {:.2} GB/s", sample.billions(name, 4.0 * f64::from(n), time, "GB/s"));
        }
        println!();

        let expected = keys.iter().position(|&key| key >= least);
        check::equal("found", &[found], &[expected])?;
        check::equal("index", &index.download()?, &[expected.unwrap_or(keys.len()) as u64])?;
    }

    // 2. In sorted keys, a thread does a binary search for each value. The keys that equal it are
    //    `lower..upper`. If there are none, both bounds are where it would be inserted.
    keys.sort_unstable();
    device_keys.copy_from(&keys)?;
    let values = sample.random(queries as usize, 0..=limit + 1);
    let (device_values, order) = (gpu.upload(&values)?, Order::ASCENDING);
    let mut lower = gpu.upload(&vec![u64::MAX; values.len()])?; // shows what was never written
    let mut upper = gpu.upload(&vec![u64::MAX; values.len()])?;
    let time = gpu.time(|| queue.lower_bound(&device_keys, order, &device_values, &mut lower))?;
    report(sample, "lower_bound", queries, time);
    let time = gpu.time(|| queue.upper_bound(&device_keys, order, &device_values, &mut upper))?;
    report(sample, "upper_bound", queries, time);

    let (lower, upper) = (lower.download()?, upper.download()?);
    let below = |&value: &u32| keys.partition_point(|&key| key < value) as u64;
    let at_most = |&value: &u32| keys.partition_point(|&key| key <= value) as u64;
    check::equal("lower", &lower, &values.iter().map(below).collect::<Vec<_>>())?;
    check::equal("upper", &upper, &values.iter().map(at_most).collect::<Vec<_>>())?;

    println!("\n     value      lower      upper  count");
    for i in 0..values.len().min(SHOWN) {
        println!("{:10}{:11}{:11}{:7}", values[i], lower[i], upper[i], upper[i] - lower[i]);
    }
    Ok(())
}

fn report(sample: &mut Sample, name: &str, queries: u32, time: Duration) {
    let milliseconds = sample.milliseconds(&format!("{name} time"), time);
    let rate = f64::from(queries) / time.as_secs_f64() / 1e6;
    sample.metric(name, rate, "MQueries/s");
    println!("{name:<15}{milliseconds:10.4} ms  {rate:.2} million queries/s");
}
