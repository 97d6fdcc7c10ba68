use cust::memory::DeviceSlice;
use sdk::{Buffer, Module, kernel, launch};
use support::DeviceCell;

#[support::kernel]
fn scatter(_: &[DeviceCell<f32>]) {}

fn launches(module: Module, mut x: Buffer<f32>, mut part: DeviceSlice<f32>) {
    let scatter = kernel!(module, scatter).unwrap();
    let _ = launch!(scatter<<<1, 1>>>(&mut x)); // right

    // Whatever a kernel can write is borrowed exclusively.
    let _ = launch!(scatter<<<1, 1>>>(&x));
    // A `DeviceSlice` is `Copy`, and may outlive its memory.
    let _ = launch!(scatter<<<1, 1>>>(&mut part));
}

fn main() {}
