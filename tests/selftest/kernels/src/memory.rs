//! Each way to declare shared, constant and global memory.

use crate::{THREADS, emit, tid};
use cuda_std::{
    address_space, kernel, mem,
    ptr::{AddressSpace, is_in_address_space},
    shared::dynamic_shared_mem,
    shared_array, thread,
};
use support::shared;

/// Set by the host, although nothing in the kernel's crate writes it.
#[address_space(constant)]
pub static SCALE: u32 = 1;

/// Left as it is initialised.
#[address_space(constant)]
pub static mut OFFSETS: [u32; 2] = [100, 200];

/// Set by the host, changed by the kernel, and read back.
#[address_space(global)]
pub static mut TALLY: u32 = 0;

/// Uses the three statics.
#[kernel]
pub unsafe fn statics(out: *mut u32) {
    emit(out, [SCALE * tid() as u32 + OFFSETS[tid() % 2]]);
    support::atomic::add(&raw mut TALLY, 1);
}

/// Passes a value to the next thread through five arrays, which must all be different ones.
#[kernel]
pub unsafe fn shared_arrays(out: *mut u32) {
    #[address_space(shared)]
    static mut PLAIN: [u32; THREADS] = [0; THREADS];

    fn generic<T, const N: usize>() -> *mut u32 {
        shared!([T; N]).cast()
    }

    let arrays = || {
        let (by_macro, by_static) = (shared_array![u32; THREADS], (&raw mut PLAIN).cast());
        [
            by_macro,
            by_static,
            dynamic_shared_mem(),
            generic::<u32, THREADS>(),
            generic::<i32, THREADS>(),
        ]
    };
    for (number, array) in (0..).zip(arrays()) {
        array.add(tid()).write(1000 * number + tid() as u32);
    }
    thread::sync_threads();
    let [a, b, c, d, e] = arrays().map(|array| array.add((tid() + 1) % THREADS).read());
    let is_shared = |pointer| is_in_address_space::<u32>(pointer, AddressSpace::Shared).into();
    emit(out, [a, b, c, d, e, mem::dynamic_smem_size(), is_shared(arrays()[0]), is_shared(out)]);
}
