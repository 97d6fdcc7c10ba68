//! Prices European options with Black and Scholes's formula.

mod table;

use arrays::{Output, Spelling};
use cust::prelude::DeviceBuffer;
use finance::{Contract, Terms};
use sdk::{Error, Gpu, Sample, check, kernel, launch, module};
use std::{path::PathBuf, process::ExitCode, time::Duration};

const THREADS: u32 = 128;

/// Prices your European option, among millions of random ones at the same rate and volatility.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    terms: Terms,
    /// The number of contracts [default: 4000000]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
    /// Price the contracts of this .npy, CSV or text file. Its columns are spot, strike, rate, volatility
    /// and time, and the flags above stand in for a rate and a volatility that it lacks
    #[arg(long, value_name = "FILE", conflicts_with_all = ["n", "spot", "strike", "time"])]
    input: Option<PathBuf>,
    #[command(flatten)]
    spelling: Spelling,
    #[command(flatten)]
    output: Output,
}

fn main() -> ExitCode {
    sdk::run(black_scholes)
}

fn black_scholes(args: Args, sample: &mut Sample) -> sdk::Result {
    args.output.require_usable(&[("--input", args.input.as_deref())])?;
    let (gpu, contract) = (sample.open_device()?, args.terms.over(Contract::EXAMPLE));
    if let Some(path) = &args.input {
        let contracts = table::read(&gpu, path, args.spelling, args.terms)?;
        println!("{gpu}");
        let (prices, time) = price(&gpu, &table::rescaled(&contracts), 0.0, 1.0)?;
        return finish(contracts.len(), |at| contracts[at], prices, time, &args.output, sample);
    }
    let n =
        gpu.fit("--n", args.n, || sample.default_size(4_000_000, 1001), |n| (20 * n, 20 * n))?;
    println!("{gpu}\n");
    let ranges = [5.0f32..30.0, 1.0..100.0, 0.25..10.0];
    let mut terms = ranges.map(|range| sample.random(n.next_multiple_of(4), range));
    terms
        .iter_mut()
        .zip([contract.spot, contract.strike, contract.time])
        .for_each(|(all, own)| all[0] = own as f32);
    let (prices, time) = price(&gpu, &terms, contract.rate as f32, contract.volatility as f32)?;
    contract.report([prices[0][0].into(), prices[1][0].into()], sample);
    let contract_at = |at: usize| {
        let [spot, strike, time] = terms.each_ref().map(|all| f64::from(all[at]));
        Contract { spot, strike, time, ..contract }
    };
    finish(n, contract_at, prices, time, &args.output, sample)
}

/// The calls and the puts for these spots, strikes and times, of which there is a multiple of 4.
fn price(
    gpu: &Gpu,
    terms: &[Vec<f32>; 3],
    rate: f32,
    volatility: f32,
) -> sdk::Result<([Vec<f32>; 2], Duration)> {
    let len = terms[0].len();
    assert!(len.is_multiple_of(4) && terms.iter().all(|all| all.len() == len));
    let (spots, strikes, times) = (
        DeviceBuffer::from_slice(&terms[0])?,
        DeviceBuffer::from_slice(&terms[1])?,
        DeviceBuffer::from_slice(&terms[2])?,
    );
    let (mut calls, mut puts) = (check::poisoned::<f32>(len)?, check::poisoned::<f32>(len)?);

    let module = module!(gpu, black_scholes_kernels)?;
    let (price, stream) = (kernel!(module, black_scholes_kernels::price_all)?, gpu.stream());
    let blocks = (len / 4).div_ceil(THREADS as usize) as u32;
    // SAFETY: the buffers have one length, which is a multiple of 4, and each four have a thread.
    let time = gpu.time(|| unsafe {
        launch!(price<<<blocks, THREADS, 0, stream>>>(&spots, &strikes, &times, rate, volatility, &mut calls, &mut puts))
    })?;
    Ok(([calls.as_host_vec()?, puts.as_host_vec()?], time))
}

/// Reports the rate, checks the first `n` prices, and writes them.
fn finish(
    n: usize,
    contract_at: impl Fn(usize) -> Contract,
    prices: [Vec<f32>; 2],
    time: Duration,
    output: &Output,
    sample: &mut Sample,
) -> sdk::Result {
    // As in the SDK, a call and a put count as two options.
    println!("\nOptions count             : {}", 2 * n);
    println!("BlackScholesGPU() time    : {:.6} msec", sample.milliseconds("time", time));
    println!(
        "Effective memory bandwidth: {:.1} GB/s",
        sample.billions("bandwidth", 20.0 * n as f64, time, "GB/s")
    );
    println!(
        "Gigaoptions per second    : {:.2}",
        sample.billions("performance", 2.0 * n as f64, time, "Goptions/s")
    );
    let prices = prices.each_ref().map(|all| &all[..n]);
    verify(&contract_at, prices)?;
    table::write(output, contract_at, prices)?;
    println!("Test passed");
    Ok(())
}

/// Compares the calls and the puts with the formula in `f64`.
fn verify(contract_at: impl Fn(usize) -> Contract, prices: [&[f32]; 2]) -> sdk::Result {
    for (kind, (name, prices)) in ["calls", "puts"].into_iter().zip(prices).enumerate() {
        let is_known = |&at: &usize| table::has_price(contract_at(at));
        let is_price = |at: usize| {
            if is_known(&at) {
                (0.0..f32::INFINITY).contains(&prices[at])
            } else {
                prices[at].is_nan()
            }
        };
        if let Some(at) = (0..prices.len()).find(|&at| !is_price(at)) {
            return Err(Error::new(format!("{name}[{at}] is {}, which is no price", prices[at])));
        }
        let errors = check::places([prices.len()], 32).filter(is_known).map(|at| {
            // An error is in proportion to the contract's size, and the discount's grows with its
            // exponent. That size can dwarf one of the two options, so each has a limit of its own too.
            let it = contract_at(at);
            let scale = it.scale() * (1.0 + (it.rate * it.time).abs());
            let scale = scale.min(2000.0 * it.upper_bounds()[kind]);
            (at, f64::from(prices[at]) / scale, it.black_scholes()[kind] / scale)
        });
        check::close_at(&format!("the scaled {name}"), errors, 1e-6)?;
    }
    Ok(())
}
