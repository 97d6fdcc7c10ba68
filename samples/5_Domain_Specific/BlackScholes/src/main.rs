//! Prices European options with Black and Scholes's formula.

use cust::prelude::DeviceBuffer;
use finance::{Contract, Terms};
use sdk::{Error, Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(black_scholes_kernels);
const THREADS: u32 = 128;

/// Prices your European option, among millions of random ones at the same rate and volatility.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    terms: Terms,
    /// The number of contracts [default: 4000000]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(black_scholes)
}

fn black_scholes(args: Args, sample: &mut Sample) -> sdk::Result {
    let (gpu, contract) = (sample.open_device()?, args.terms.over(Contract::EXAMPLE));
    let n =
        gpu.fit("--n", args.n, || sample.default_size(4_000_000, 1001), |n| (20 * n, 20 * n))?;
    let len = n.next_multiple_of(4);
    println!("{gpu}\n");
    let mut terms = [5.0f32..30.0, 1.0..100.0, 0.25..10.0].map(|range| sample.random(len, range));
    terms
        .iter_mut()
        .zip([contract.spot, contract.strike, contract.time])
        .for_each(|(all, own)| all[0] = own as f32);
    let (spots, strikes, times) = (
        DeviceBuffer::from_slice(&terms[0])?,
        DeviceBuffer::from_slice(&terms[1])?,
        DeviceBuffer::from_slice(&terms[2])?,
    );
    let (mut calls, mut puts) = (check::poisoned::<f32>(len)?, check::poisoned::<f32>(len)?);

    let module = gpu.load(PTX)?;
    let (price, stream) = (kernel!(module, black_scholes_kernels::price_all)?, gpu.stream());
    let (blocks, rate, volatility) = (
        (len / 4).div_ceil(THREADS as usize) as u32,
        contract.rate as f32,
        contract.volatility as f32,
    );
    // SAFETY: the buffers have one length, which is a multiple of 4, and each four have a thread.
    let time = gpu.time(|| unsafe {
        launch!(price<<<blocks, THREADS, 0, stream>>>(&spots, &strikes, &times, rate, volatility, &mut calls, &mut puts))
    })?;
    let prices = [calls.as_host_vec()?, puts.as_host_vec()?];
    contract.report([prices[0][0].into(), prices[1][0].into()], sample);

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

    let contract_at = |at: usize| {
        let [spot, strike, time] = terms.each_ref().map(|all| f64::from(all[at]));
        Contract { spot, strike, time, ..contract }
    };
    verify(contract_at, prices.each_ref().map(|all| &all[..n]))?;
    println!("Test passed");
    Ok(())
}

/// Compares the calls and the puts with the formula in `f64`.
fn verify(contract_at: impl Fn(usize) -> Contract, prices: [&[f32]; 2]) -> sdk::Result {
    for (kind, (name, prices)) in ["calls", "puts"].into_iter().zip(prices).enumerate() {
        if let Some(at) = prices.iter().position(|price| !(0.0..f32::INFINITY).contains(price)) {
            return Err(Error::new(format!("{name}[{at}] is {}, which is no price", prices[at])));
        }
        let errors = check::places([prices.len()], 32).map(|at| {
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
