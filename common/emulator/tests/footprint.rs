//! The emulator's memory does not grow with the grid. This has a process to itself, to count in.

use emulator::{Launch, Memory, Module};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn a_hundred_thousand_blocks_take_no_more_than_one_for_each_core() {
    let ptx = ".version 6.3 .target sm_75 .address_size 64 .entry k() {
        .shared .b8 tile[32768]; .reg .b32 r; mov.u32 r, %tid.x; st.shared.u8 [tile], r; bar.sync 0; }";
    let kernel = Module::load(&Memory::new(false), 0, ptx).unwrap().kernel("k").unwrap();
    let peak = |blocks: u32| {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        assert_eq!(
            kernel.launch(&Launch::new([blocks, 1, 1], [64, 1, 1], &[])).unwrap(),
            4 * 64 * u64::from(blocks)
        );
        PEAK.load(Relaxed) - before
    };
    peak(100); // which starts the threads
    let (one, many) = (peak(1), peak(100_000));
    assert!(
        one > 32_768 && many <= (one + 8192) * emulator::limits::multiprocessors() as usize,
        "{one}, {many}"
    );
}
