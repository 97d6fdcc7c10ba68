//! The transform of a user's own data: its product with the Hadamard matrix, with no scaling.

use crate::{PTX, transformer};
use arrays::{Input, Output};
use cust::prelude::DeviceBuffer;
use fast_walsh_transform_kernels::LOW_BITS;
use sdk::{
    Gpu, Sample,
    check::{self, Terms},
};

pub fn transform(gpu: &Gpu, input: Input, output: &Output, sample: &mut Sample) -> sdk::Result {
    let len = input.len();
    if !len.is_power_of_two() {
        return Err(input.error(format!("it has {len} numbers, which is not a power of two")));
    }
    // Zeros after data that are too short for the kernels change nothing of the transform's start.
    let n = len.max(1 << LOW_BITS);
    gpu.require_memory("--input", 8 * n as u128, 16 * n as u128)?;
    println!("{gpu}\n\nData length: {len}");
    let mut data = input.read::<f32>()?;
    data.resize(n, 0.0);
    let (from, to) = (DeviceBuffer::from_slice(&data)?, check::poisoned::<f32>(n)?);

    let module = gpu.load(PTX)?;
    // SAFETY: both buffers have `n` values.
    let transform = unsafe { transformer(gpu, &module, n.ilog2()) }?;
    let time = gpu.time(|| transform(from.as_device_ptr(), to.as_device_ptr()))?;
    println!("GPU time: {:.6} ms", sample.milliseconds("time", time));

    let (result, exact) = (to.as_host_vec()?, on_host(&data));
    let Terms { magnitude, .. } = data.iter().map(|&it| f64::from(it)).collect();
    let values = (0..n).map(|at| (at, result[at], Terms { sum: exact[at], magnitude }));
    check::sums("the result", values, n.ilog2().into())?;
    output.write(&[len], &result[..len])?;
    println!("Test passed");
    Ok(())
}

fn on_host(data: &[f32]) -> Vec<f64> {
    let mut values: Vec<f64> = data.iter().map(|&it| it.into()).collect();
    for half in (0..data.len().ilog2()).map(|bit| 1 << bit) {
        for (low, high) in values.chunks_mut(2 * half).map(|both| both.split_at_mut(half)) {
            low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
        }
    }
    values
}
