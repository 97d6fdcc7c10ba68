//! Holds each primitive to a host reference, on seeded inputs of many types, lengths and offsets.
//!
//! As a program it runs on any device. Its tests run the same properties on the sanitizing emulator.

mod elementwise;
mod fft;
mod folds;
mod gemm;
#[cfg(test)]
mod look_back;
mod objects;
#[cfg(test)]
mod queues;
mod sorts;
mod trial;

use primitives::Primitives;
use sdk::{Result, runtime::Gpu};
use std::process::ExitCode;
use trial::Trial;

/// Compares the primitives with the host.
#[derive(clap::Parser)]
struct Args {
    /// The longest input [default: 3000000]
    #[arg(long, value_parser = sdk::count(1..=1usize << 28))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| {
        let gpu = sample.open_device()?;
        let longest = args.n.unwrap_or_else(|| sample.default_size(3_000_000, EMULATED_LONGEST));
        println!("{gpu}\n");
        let primitives = load(&gpu)?;
        for (name, property) in PROPERTIES {
            println!("{name}");
            let mut trial = Trial::new(&gpu, &primitives, sample.seed(), longest)?;
            property(&mut trial)?;
            if trial.worst_error > 0.0 {
                println!("  the worst error is {:.2} ε", trial.worst_error);
            }
        }
        Ok(())
    })
}

/// More than two of the largest tile.
const EMULATED_LONGEST: usize = 26_000;

type Property = fn(&mut Trial) -> Result;

fn load(gpu: &Gpu) -> Result<Primitives<'_>> {
    Ok(Primitives::load(gpu)?.with(sdk::ptx!(properties_kernels)))
}

#[test]
fn the_properties_leave_no_kernel_out() -> Result {
    let gpu = Gpu::emulated_as("sm_90")?;
    let primitives = load(&gpu)?;
    for (_, property) in PROPERTIES {
        property(&mut Trial::new(&gpu, &primitives, 1, EMULATED_LONGEST)?)?;
    }
    assert_eq!(primitives.symbols(false), [""; 0]);
    Ok(())
}

macro_rules! properties {
    ($($module:ident::$name:ident,)*) => {
        const PROPERTIES: &[(&str, Property)] = &[$((stringify!($name), $module::$name)),*];
        $(
            #[test]
            fn $name() -> Result {
                let gpu = Gpu::emulated()?;
                $module::$name(&mut Trial::new(&gpu, &load(&gpu)?, 1234, EMULATED_LONGEST)?)
            }
        )*
    };
}

properties! {
    folds::sums,
    folds::extremes,
    folds::own_operators,
    folds::look_back_over_many_tiles,
    elementwise::select_and_find,
    elementwise::blocks_that_loop,
    elementwise::comparisons_at_the_edges,
    elementwise::transforms,
    elementwise::histograms,
    sorts::keys,
    sorts::pairs,
    sorts::low_bits,
    sorts::bounds,
    objects::objects_for_one_job,
    gemm::gemm_f32,
    gemm::gemm_f64,
    gemm::gemm_16_bits,
    gemm::gemm_tf32_and_i8,
    gemm::gemm_fp8,
    fft::fft_of_every_power_of_two,
    fft::fft_of_other_lengths,
    fft::fft_of_several_axes,
}
