use cust::prelude::{DeviceBuffer, Module, Stream};
use sdk::{kernel, launch};

#[cuda_std::kernel]
unsafe fn fill(_out: *mut f32, _count: usize) {}

unsafe fn launches(module: Module, stream: Stream, mut x: DeviceBuffer<f32>, wide: DeviceBuffer<f64>) {
    let add = kernel!(module, vector_add_kernels::vector_add).unwrap();
    let fill = kernel!(module, fill).unwrap();
    unsafe {
        // Right: the literal becomes a usize.
        let _ = launch!(fill<<<1, 1, 0, stream>>>(&mut x, 3));

        let _ = launch!(fill<<<1, 1, 0, stream>>>(&mut x));
        let _ = launch!(fill<<<1, 1, 0, stream>>>(&mut x, 3u32));
        let _ = launch!(fill<<<1, 1, 0, stream>>>(&x, 3));
        let _ = launch!(add<<<1, 1, 0, stream>>>(&wide, &[1.0f32][..], &mut x));
    }
}

#[cuda_std::kernel]
unsafe fn read(_: *const f32) {}

unsafe fn coerces(module: Module, stream: Stream, mut x: DeviceBuffer<f32>) {
    let read = kernel!(module, read).unwrap();
    // Right: as in a call, `&mut` does for `*const`.
    let _ = unsafe { launch!(read<<<1, 1, 0, stream>>>(&mut x)) };
}

fn main() {}
