//! Element-wise transforms from the `primitives` library: a built-in function of one array, then a
//! user-defined function of two arrays with two results.
#![forbid(unsafe_code)]

use cub_device_transform_kernels::{Bill, Invoice};
use primitives::{Primitives, Queue, op};
use sdk::{Sample, check, ptx};
use std::{process::ExitCode, time::Duration};

const SHOWN: usize = 4;

/// Works out the postage and the invoice of many orders, with device-wide transforms.
#[derive(clap::Parser)]
struct Args {
    /// The number of orders [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
    /// The rate of tax, in whole percent
    #[arg(long, default_value_t = 19, value_parser = sdk::count(0..=100u32))]
    tax: u32,
}

fn main() -> ExitCode {
    sdk::run(run)
}

fn run(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = sample.default_size(1 << 24, 5000);
    let n = gpu.fit("--n", args.n, || default, |n| (20 * n, 32 * n))? as usize;
    println!("{gpu}\nOrders: {n}, tax: {}%\n", args.tax);

    let quantities = sample.random(n, 1..=20u32);
    let prices = sample.random(n, 100..10_000u32); // in cents, so every result is exact
    let (device_quantities, device_prices) = (gpu.upload(&quantities)?, gpu.upload(&prices)?);

    // `with` adds our kernel crate's instances to the built-in ones.
    let primitives = Primitives::load(&gpu)?.with(ptx!(cub_device_transform_kernels));
    let mut queue = Queue::new(&primitives)?;

    // 1. One input and a built-in function: postage is 499 cents, and 35 more for each item.
    let tariff = op::Affine { scale: 35, offset: 499 };
    let mut postage = gpu.zeros(n)?; // no right result is 0
    let time = gpu.time(|| queue.transform(&device_quantities, tariff, &mut postage))?;
    report(sample, "transform", n * 2 * size_of::<u32>(), time);

    // 2. Two inputs and our own function. It returns a struct, so both results take one pass.
    let bill = Bill { tax_percent: args.tax };
    let mut invoices = gpu.zeros(n)?;
    let time = gpu.time(|| queue.zip(&device_quantities, &device_prices, bill, &mut invoices))?;
    report(sample, "zip", n * (2 * size_of::<u32>() + size_of::<Invoice>()), time);

    let (postage, invoices) = (postage.download()?, invoices.download()?);
    println!("\nquantity   price  postage      net     tax");
    for i in 0..n.min(SHOWN) {
        let Invoice { net, tax } = invoices[i];
        println!("{:8}{:8}{:9}{net:9}{tax:8}", quantities[i], prices[i], postage[i]);
    }

    let expected: Vec<u32> = quantities.iter().map(|quantity| 499 + 35 * quantity).collect();
    check::equal("postage", &postage, &expected)?;
    check::equal("invoices", &invoices, &invoices_on_host(&quantities, &prices, args.tax))
}

/// The reference, which rounds the tax in floating point.
fn invoices_on_host(quantities: &[u32], prices: &[u32], tax_percent: u32) -> Vec<Invoice> {
    let nets = quantities.iter().zip(prices).map(|(quantity, price)| quantity * price);
    let tax = |net| (f64::from(net) * f64::from(tax_percent) / 100.0).round() as u32;
    nets.map(|net| Invoice { net, tax: tax(net) }).collect()
}

/// A transform is memory-bound, so its rate is that of the `bytes` that it reads and writes.
fn report(sample: &mut Sample, name: &str, bytes: usize, time: Duration) {
    let milliseconds = sample.milliseconds(&format!("{name} time"), time);
    let rate = sample.billions(name, bytes as f64, time, "GB/s");
    println!("{name:<10}{milliseconds:10.4} ms{rate:10.2} GB/s");
}
