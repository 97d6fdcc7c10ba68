//! `core`'s atomics: each ordering, each width, and each kind of memory.

use crate::{emit, tid};
use core::{
    hint::black_box,
    sync::atomic::{AtomicU8, AtomicU32, Ordering::*, compiler_fence},
};
use cuda_std::{address_space, atomic::AtomicF32, kernel, thread};

compared!(on_the_stack: exchange_on_the_stack, through_a_call, float_on_the_stack);

/// The hardware has no atomics there.
pub fn exchange_on_the_stack(a: u64, b: u64) -> u64 {
    let cells = [const { AtomicU32::new(0) }; 4];
    let _ = cells[a as usize % 4].compare_exchange(0, b as u32, Relaxed, Relaxed);
    compiler_fence(SeqCst);
    cells[b as usize % 4].load(Relaxed).into()
}

/// It cannot know where its cell is.
#[inline(never)]
fn add(cell: &AtomicU8, value: u8) -> u8 {
    black_box(cell).fetch_add(value, SeqCst)
}

/// Its neighbours must survive.
pub fn through_a_call(a: u64, b: u64) -> u64 {
    let cells = a.to_le_bytes().map(AtomicU8::new);
    let old = add(&cells[b as usize % 8], b as u8);
    u64::from_le_bytes(cells.map(AtomicU8::into_inner)) ^ u64::from(old) << 3
}

/// `cuda_std`'s own atomics work there too.
pub fn float_on_the_stack(a: u64, b: u64) -> u64 {
    let cell = AtomicF32::new(f32::from(a as u8));
    black_box(&cell).fetch_add(f32::from(b as u8), Relaxed);
    cell.load(Relaxed) as u64
}

/// All threads count in neighbouring bytes, of shared and of global memory.
#[kernel]
pub unsafe fn contended_bytes(global: *mut u8, out: *mut u32) {
    #[address_space(shared)]
    static SHARED: [AtomicU8; 4] = [const { AtomicU8::new(0) }; 4];

    let mine = tid() % 4;
    let global = AtomicU8::from_ptr(global.add(mine));
    SHARED[mine].store(0, Relaxed);
    thread::sync_threads();
    add(&SHARED[mine], 1 + mine as u8);
    add(global, 1 + mine as u8);
    thread::sync_threads();
    emit(out, [SHARED[mine].load(Acquire).into(), global.load(Acquire).into()]);
}

/// One update with each ordering. The tests read its fences.
#[kernel]
pub unsafe fn each_ordering(cell: &AtomicU32) {
    cell.fetch_add(1, Relaxed);
    cell.fetch_or(2, Acquire);
    cell.fetch_xor(4, Release);
    cell.fetch_max(8, AcqRel);
    black_box(cell.swap(16, SeqCst));
    let _ = cell.compare_exchange(16, 32, Release, Acquire);
}
