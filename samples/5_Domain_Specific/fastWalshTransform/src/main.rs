//! Computes a dyadic convolution by way of the Walsh-Hadamard transform.

mod file;

use arrays::Files;
use cust::{
    memory::DevicePointer,
    prelude::{DeviceBuffer, Module},
};
use fast_walsh_transform_kernels::{LOW_BITS, MAX_BITS, high_bits, low_bits, modulate};
use sdk::{Gpu, Sample, check, kernel, launch};
use std::process::ExitCode;

const PTX: &str = sdk::ptx!(fast_walsh_transform_kernels);
const FILTER_LEN: usize = 128;

/// Convolves data with a filter, where indices combine by exclusive or in place of addition. With
/// --input it only transforms that, whose length is a power of two.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["log2n"])))]
struct Args {
    /// The length of the data is 2 to this power [default: 23]
    #[arg(long, value_parser = sdk::count(LOW_BITS..=34))]
    log2n: Option<u32>,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(fast_walsh_transform)
}

fn fast_walsh_transform(args: Args, sample: &mut Sample) -> sdk::Result {
    let (input, gpu) = (args.files.open_list(usize::MAX)?, sample.open_device()?);
    if let Some(input) = input {
        return file::transform(&gpu, input, &args.files.output, sample);
    }
    let (given, default) =
        (args.log2n.map(|bits| 1usize << bits), || 1 << sample.default_size(23, 12));
    let n = gpu.fit("--log2n", given, default, |n| (16 * n, 12 * n))?.max(1 << LOW_BITS);
    let bits = n.ilog2();
    println!("{gpu}\n\nData length: {n}; kernel length: {FILTER_LEN}");
    let (data, mut filter) =
        (sample.random(n, -1.0f32..1.0), sample.random(FILTER_LEN, -1.0f32..1.0));
    filter.resize(n, 0.0);
    let inputs = (DeviceBuffer::from_slice(&data)?, DeviceBuffer::from_slice(&filter)?);
    let (result, spectrum) = (check::poisoned::<f32>(n)?, check::poisoned::<f32>(n)?);

    let (module, stream) = (gpu.load(PTX)?, gpu.stream());
    // SAFETY: all the buffers have `n` values.
    let transform = unsafe { transformer(&gpu, &module, bits) }?;
    let modulate = kernel!(module, modulate)?;
    // The transform turns a convolution into a pointwise product, and but for a factor of n it is
    // its own inverse.
    let (output, (blocks, threads)) = (result.as_device_ptr(), shape(n >> 2));
    let time = gpu.time(|| {
        transform(inputs.0.as_device_ptr(), output)?;
        transform(inputs.1.as_device_ptr(), spectrum.as_device_ptr())?;
        // SAFETY: both have `n` values.
        unsafe {
            launch!(modulate<<<blocks, threads, 0, stream>>>(output, &spectrum, 1.0 / n as f32))
        }?;
        transform(output, output)
    })?;
    // As in the SDK, a butterfly is one operation.
    let rate =
        sample.billions("performance", 3.0 * f64::from(bits) * n as f64 / 2.0, time, "GOp/s");
    println!("GPU time: {:.6} ms; GOP/s: {rate:.1}", sample.milliseconds("time", time));

    // The host takes the definition. The results spread by about 4, and each bit rounds them three times.
    let result = result.as_host_vec()?;
    let exact =
        |at: usize| (0..FILTER_LEN).map(|i| f64::from(filter[i]) * f64::from(data[at ^ i])).sum();
    let values = check::places([n], 2 * FILTER_LEN).map(|at| (at, result[at].into(), exact(at)));
    let tolerance = 24.0 * f64::from(3 * bits).sqrt() * f64::from(f32::EPSILON);
    check::close_at("the result", values, tolerance)?;
    // Of a long result that takes only some values. Its sum has them all, and their errors cancel.
    let sum = |values: &[f32]| values.iter().copied().map(f64::from).sum::<f64>();
    let expected = sum(&data) * sum(&filter);
    check::close("the result's sum", &[sum(&result)], &[expected], tolerance * (n as f64).sqrt())?;
    args.files.output.write(&[n], &result)?;
    println!("Test passed");
    Ok(())
}

/// The blocks, and their size, for this many threads.
fn shape(threads: usize) -> (u32, u32) {
    (threads.div_ceil(128) as u32, threads.min(128) as u32)
}

/// What queues the transform of 2^`bits` values, from one address to another or the same.
///
/// # Safety
/// It must be given only buffers of that length.
unsafe fn transformer<'a>(
    gpu: &'a Gpu,
    module: &'a Module,
    bits: u32,
) -> sdk::Result<impl Fn(DevicePointer<f32>, DevicePointer<f32>) -> sdk::Result + 'a> {
    let (low_bits, high_bits) = (kernel!(module, low_bits)?, kernel!(module, high_bits)?);
    let stream = gpu.stream();
    // SAFETY: as the caller promises, and each launch has the threads that its kernel asks for.
    Ok(move |from: DevicePointer<f32>, to: DevicePointer<f32>| unsafe {
        let (blocks, threads) = shape(1 << (bits - MAX_BITS));
        launch!(low_bits<<<blocks, threads, 0, stream>>>(from, to))?;
        (LOW_BITS..bits).step_by(MAX_BITS as usize).try_for_each(|lowest| {
            let count = MAX_BITS.min(bits - lowest);
            let (blocks, threads) = shape(1 << (bits - count));
            launch!(high_bits<<<blocks, threads, 0, stream>>>(to, lowest, count))
        })
    })
}
