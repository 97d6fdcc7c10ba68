use cust::stream::Stream;
use sdk::{Buffer, Module, kernel, launch};

#[support::kernel]
unsafe fn raw(_: *mut f32) {}

#[support::kernel]
fn safe(_: support::Output<f32>) {}

fn launches(module: Module, stream: Stream, mut x: Buffer<f32>) {
    let (raw, safe) = (kernel!(module, raw).unwrap(), kernel!(module, safe).unwrap());
    let _ = launch!(raw<<<1, 1>>>(&mut x));
    // Another stream may be using the buffer.
    let _ = launch!(safe<<<1, 1, 0, stream>>>(&mut x));
}

fn main() {}
