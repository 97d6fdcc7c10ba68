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

#[support::kernel]
fn fill(_: &[u8], _: usize, _: usize) {}

fn beginners_launches(module: Module, on_host: Vec<u8>, on_device: Buffer<u8>) {
    let fill = kernel!(module, fill).unwrap();
    let _ = launch!(fill<<<1, 1>>>(&on_device, 1, 2)); // right

    let _ = launch!(fill<<<1, 1>>>(&on_host, 1, 2));
    let _ = launch!(fill<<<1, 1>>>(&on_host[..], 1, 2));
    let _ = launch!(fill<<<1, 1>>>(&on_device, 1, 2u32));
    let _ = launch!(fill<<<1, 1>>>(on_device, 1, 2));
}

fn main() {}
