use cust::prelude::{DeviceBuffer, Module, Stream};
use sdk::{kernel, launch};

// A slice parameter is read-only for as long as the kernel runs, so it cannot be the output too.
unsafe fn in_place(module: Module, stream: Stream, mut x: DeviceBuffer<f32>) {
    let add = kernel!(module, vector_add_kernels::vector_add).unwrap();
    let _ = unsafe { launch!(add<<<1, 1, 0, stream>>>(&x, &x, &mut x)) };
}

fn main() {}
