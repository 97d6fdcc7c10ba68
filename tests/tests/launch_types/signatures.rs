use cuda_std::kernel;

type Hidden<'a> = &'a [f32];

#[kernel]
unsafe fn returns() -> u32 {
    0
}

#[kernel]
unsafe fn generic<T>(_: *mut T) {}

#[kernel]
unsafe fn exclusive(_: &mut [f32]) {}

#[kernel]
unsafe fn hidden_slice(_: Hidden) {}

#[kernel(min_blocks = 2)]
unsafe fn half_a_bound() {}

#[kernel]
fn owned(_: Vec<f32>) {}

#[kernel(block = (64, 32))]
fn too_many_threads() {}

#[kernel]
fn exclusive_atomics(_: &mut [core::sync::atomic::AtomicU32]) {}

fn main() {}
