//! Deals options out to all the GPUs, which price them with no need to talk to each other.

mod reference;

use finance::Contract;
use monte_carlo_multi_gpu_kernels::{self as kernels, Terms};
use sdk::{Buffer, Flops, Gpu, Module, Sample, kernel, launch, module};
use std::{process::ExitCode, thread, time::Instant};
use support::random::Philox;

const THREADS: u32 = 256;
const FLOPS_PER_PATH: f64 = 100.0;

/// Prices European calls by Monte Carlo simulation on all the GPUs, or on the one that --device gives the index of.
#[derive(clap::Parser)]
struct Args {
    /// How the host keeps the GPUs busy
    #[arg(long, value_enum, default_value = "streamed")]
    method: Method,
    /// Whether --options is for each GPU or for them all
    #[arg(long, value_enum, default_value = "weak")]
    scaling: Scaling,
    /// The number of options [default: 8192]
    #[arg(long, value_parser = sdk::count(1..=1usize << 30))]
    options: Option<usize>,
    /// The number of paths for each [default: 262144]
    #[arg(long, value_parser = sdk::count(1024..=1u32 << 24))]
    paths: Option<u32>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Method {
    /// One thread queues every GPU's work, and only then waits
    Streamed,
    /// Each GPU has a thread of its own
    Threaded,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Scaling {
    /// Each GPU gets that many, so the problem grows with the machine
    Weak,
    /// The GPUs share them
    Strong,
}

/// One GPU's options. Its buffers and its module know their device, so no thread need make that current.
struct Share<'a> {
    gpu: &'a Gpu,
    module: Module,
    first: usize,
    options: Buffer<Terms>,
    means: Buffer<f32>,
}

impl Share<'_> {
    /// Queues the simulation, a block for each option.
    fn start(&mut self, paths: u32, generator: Philox) -> sdk::Result {
        let mean_payoffs = kernel!(self.module, kernels::mean_payoffs)?;
        for part in
            self.gpu.launches(self.options.len(), Flops::F32(FLOPS_PER_PATH * f64::from(paths)))
        {
            launch!(mean_payoffs<<<part.len(), THREADS>>>(&self.options, self.first, part.start, paths, generator, &mut self.means))?;
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    sdk::run(monte_carlo_multi_gpu)
}

fn monte_carlo_multi_gpu(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpus = sample.open_all_devices()?;
    let (mut n, paths) = match (args.options, args.paths) {
        (Some(n), Some(paths)) => (n, paths),
        (_, paths) => {
            let usual = sample.default_size_on(&gpus[0], (8192, 1 << 18), (64, 1 << 14), (5, 2001));
            (usual.0, paths.unwrap_or(usual.1))
        }
    };
    let copies = if args.scaling == Scaling::Weak { gpus.len() } else { 1 };
    for gpu in &gpus {
        n = gpu.fit("--options", args.options, || n, |n| (20 * n, 96 * n * copies as u128))?;
    }
    let (n, generator) = (n * copies, Philox::new(sample.seed()));
    println!("Parallelization method  = {}", format!("{:?}", args.method).to_lowercase());
    println!("Problem scaling         = {}", format!("{:?}", args.scaling).to_lowercase());
    println!(
        "Number of GPUs          = {}\nTotal number of options = {n}\nNumber of paths         = {paths}\n",
        gpus.len()
    );

    let contracts = reference::random_contracts(n, sample);
    let (mut shares, each) = (Vec::new(), n.div_ceil(gpus.len()));
    for ((gpu, own), first) in gpus.iter().zip(contracts.chunks(each)).zip((0..).step_by(each)) {
        println!("{gpu}: {} options", own.len());
        let (options, means) = (
            gpu.upload(&Vec::from_iter(own.iter().map(terms)))?,
            gpu.upload(&vec![f32::NAN; own.len()])?,
        );
        shares.push(Share {
            gpu,
            module: module!(gpu, monte_carlo_multi_gpu_kernels)?,
            first,
            options,
            means,
        });
    }

    let began = Instant::now();
    let means: Vec<sdk::Result<Vec<f32>>> = match args.method {
        Method::Streamed => {
            shares.iter_mut().try_for_each(|share| share.start(paths, generator))?;
            shares.iter().map(|share| share.means.download()).collect()
        }
        Method::Threaded => thread::scope(|scope| {
            let price = |share: &mut Share| {
                share.start(paths, generator).and_then(|()| share.means.download())
            };
            let threads =
                Vec::from_iter(shares.iter_mut().map(|share| scope.spawn(move || price(share))));
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a thread has panicked"))
                .collect()
        }),
    };
    let (time, means) =
        (began.elapsed(), means.into_iter().collect::<sdk::Result<Vec<_>>>()?.concat());
    let rate = n as f64 / time.as_secs_f64();
    println!(
        "Total time (ms.): {:.3}\nOptions per sec.: {rate:.0}",
        sample.milliseconds("time", time)
    );
    sample.metric("performance", rate, "options/s");
    sample.detail("devices", shares.len());

    let ends = shares.iter().flat_map(|share| [share.first, share.first + share.options.len() - 1]);
    reference::check_paths(&contracts, &means, ends, paths, generator)?;
    let error = reference::check_prices(&contracts, &means, paths)?;
    println!("L1 norm: {}", sdk::format::scientific(error));
    sample.metric("l1_error", error, "1");
    Ok(())
}

fn terms(&Contract { spot, strike, rate, volatility, time }: &Contract) -> Terms {
    let variance = volatility * volatility * time;
    [spot, strike, rate * time - variance / 2.0, variance.sqrt()].map(|it| it as f32)
}
