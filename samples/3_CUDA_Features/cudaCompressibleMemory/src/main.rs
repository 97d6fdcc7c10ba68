//! Times a kernel that only moves data, in plain memory and in compressible memory.
#![forbid(unsafe_code)]

use compressible_memory_kernels as kernels;
use sdk::{
    Buffer, Gpu, Sample, check, kernel, launch, module,
    runtime::virtual_memory::{AddressRange, Kind, Physical},
};
use std::process::ExitCode;

const THREADS: u32 = 256;
const A: f32 = 2.0;

/// Times a SAXPY in plain and in compressible memory.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 41943040]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(compressible_memory)
}

fn compressible_memory(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let default = args.n.unwrap_or_else(|| sample.default_size_on(&gpu, 40 << 20, 1 << 20, 2001));
    let n = gpu.fit_arrays::<f32, _>("--n", args.n, default, 3)?;
    Kind::Compressible.round_up(&gpu, n)?; // it is waived here on a device that cannot compress
    println!("{gpu}\n");
    let module = module!(gpu, compressible_memory_kernels)?;
    let saxpy = kernel!(module, kernels::saxpy)?;
    let blocks = gpu.resident_blocks(&saxpy, THREADS)?;

    for (data, range) in [("constant", 1.0..=1.0f32), ("random", -1.0..=1.0)] {
        let (x, y) = (sample.random(n, range.clone()), sample.random(n, range));
        // Doubling is exact, so it does not matter that the kernel fuses it with the addition.
        let expected = Vec::from_iter(x.iter().zip(&y).map(|(x, y)| A * x + y));
        for kind in [Kind::Plain, Kind::Compressible] {
            let (x, y) = (upload(&gpu, &x, kind)?, upload(&gpu, &y, kind)?);
            let mut z = upload(&gpu, &vec![f32::NAN; n], kind)?;
            let time = gpu.time(|| launch!(saxpy<<<blocks, THREADS>>>(A, &x, &y, &mut z)))?;
            let name = format!("{kind:?} memory, {data} values");
            check::equal(&name, &z.download()?, &expected)?;
            println!(
                "{name:<38}{:>9.1} GB/s",
                sample.billions(&name, 12.0 * n as f64, time, "GB/s")
            );
        }
    }
    Ok(())
}

fn upload(gpu: &Gpu, values: &[f32], kind: Kind) -> sdk::Result<Buffer<f32>> {
    let memory = Physical::new(gpu, size_of_val(values), kind)?;
    let mut range = AddressRange::reserve(gpu, memory.bytes())?;
    range.map(memory)?;
    let mut buffer = range.into_buffer(values.len())?;
    buffer.copy_from(values)?;
    Ok(buffer)
}
