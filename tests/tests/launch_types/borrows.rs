use sdk::{Buffer, Module, launch};
use support::{Output, kernel};

#[kernel]
fn twice(out: Output<f32>) {
    let (first, second) = (out.own(), out.own());
    drop((first, second));
}

// It could leave the slice in a static, for a launch after the buffer is gone.
#[kernel]
fn keeps(_: &'static [f32]) {}

fn launches(module: Module, mut x: Buffer<f32>, y: Buffer<f32>) {
    let add = sdk::kernel!(module, vector_add_kernels::vector_add).unwrap();
    let _ = launch!(add<<<1, 1>>>(&x, &x, &mut x));
    let keeps = sdk::kernel!(module, keeps).unwrap();
    let _ = launch!(keeps<<<1, 1>>>(&y));
}

fn main() {}
