//! Adds two vectors whose memory is mapped piece by piece.
#![forbid(unsafe_code)]

use sdk::{
    Buffer, Gpu, Sample, check, kernel, launch, module,
    runtime::virtual_memory::{AddressRange, Kind, Physical},
};
use std::process::ExitCode;
use vector_add_mmap_kernels as kernels;

const THREADS: u32 = 256;

/// Adds two vectors in memory from the virtual memory management calls.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 2000000]
    #[arg(long, value_parser = sdk::count(1..=u32::MAX))]
    n: Option<u32>,
}

fn main() -> ExitCode {
    sdk::run(vector_add_mmap)
}

fn vector_add_mmap(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    let granularity = Kind::Plain.round_up(&gpu, 1)?;
    // Each piece costs a few calls, so a long vector has larger ones.
    let piece_bytes = |n: u128| (n / 16).max(1).next_multiple_of(granularity as u128);
    let bytes = |n: u128| (3 * (4 * n).next_multiple_of(piece_bytes(n)), 16 * n);
    let n = gpu.fit("--n", args.n, || sample.default_size(2_000_000, 1000), bytes)?;
    let piece_bytes = piece_bytes(n.into()) as usize;
    let pieces = (4 * n as usize).div_ceil(piece_bytes);
    println!(
        "{gpu}\n\nThe granularity is {granularity} bytes. A vector is {pieces} piece(s) of {piece_bytes}."
    );
    let (a, b) = (sample.random(n as usize, 0.0..1.0f32), sample.random(n as usize, 0.0..1.0f32));
    let (device_a, device_b) =
        (in_pieces(&gpu, &a, piece_bytes)?, in_pieces(&gpu, &b, piece_bytes)?);
    let mut sum = in_pieces(&gpu, &vec![f32::NAN; a.len()], piece_bytes)?;

    let module = module!(gpu, vector_add_mmap_kernels)?;
    let add = kernel!(module, kernels::add)?;
    launch!(add<<<n.div_ceil(THREADS), THREADS>>>(&device_a, &device_b, &mut sum))?;
    check::equal("sum", &sum.download()?, &Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + b)))
}

/// `gpu.upload`, by hand.
fn in_pieces(gpu: &Gpu, values: &[f32], piece_bytes: usize) -> sdk::Result<Buffer<f32>> {
    let bytes = size_of_val(values).next_multiple_of(piece_bytes);
    let mut range = AddressRange::reserve(gpu, bytes)?;
    while range.mapped_bytes() < bytes {
        range.map(Physical::new(gpu, piece_bytes, Kind::Plain)?)?;
    }
    let mut buffer = range.into_buffer(values.len())?;
    buffer.copy_from(values)?;
    Ok(buffer)
}
