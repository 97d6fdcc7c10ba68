//! Ordinary Rust on the GPU: parameters, the heap, formatting and other crates.

use crate::{emit, tid};
use alloc::{boxed::Box, format, vec::Vec};
use cuda_std::{kernel, println};
use cust_core::DeviceCopy;

/// A parameter with padding.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Mixed(pub u8, pub u64, pub [i16; 3]);

/// Echoes a parameter of each kind.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn parameters(
    flag: bool,
    empty: &[u64],
    _nothing: (),
    Mixed(byte, word, shorts): Mixed,
    wide: u128,
    boxed: &u64,
    list: &[u64],
    out: *mut u64,
) {
    let (quotient, sum) = ((wide / u128::from(word)) as u64, empty.iter().chain(list).sum());
    emit(out, [flag.into(), byte.into(), shorts[2] as u64, quotient, *boxed, sum]);
}

/// Allocates, sorts, formats, compares and calls through a pointer.
#[kernel]
pub unsafe fn heap(out: *mut u64) {
    #[repr(align(256))]
    struct Aligned(u64);

    let aligned = Box::new(Aligned(tid() as u64));
    let address = core::hint::black_box(&raw const *aligned) as u64;
    let mut numbers: Vec<u64> = (0..=aligned.0).map(|i| i * 37 % 64).collect();
    numbers.sort_unstable();
    let largest = numbers[numbers.len() - 1];
    let agrees = format!("{largest}") == itoa::Buffer::new().format(largest);
    let pick: [fn(u64) -> u64; 2] = [|x| x + 1, |x| x * 3];
    emit(
        out,
        [address % 256, largest, agrees.into(), core::hint::black_box(pick)[tid() % 2](largest)],
    );
}

/// Prints text that `printf` would take for a format, and a line longer than the stack buffer.
#[kernel]
pub unsafe fn greet(value: f32) {
    if tid() == 3 {
        println!("100%s %d%n é {:.2} from thread {}", value, tid());
        println!("{:->300}", "end");
    }
}
