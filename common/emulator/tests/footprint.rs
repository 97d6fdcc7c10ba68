//! The emulator's memory does not grow with the grid, and the sanitizer's only with what is touched.
//! These have a process to themselves, to count in.

use emulator::{Kind, Launch, Memory, Module};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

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
    let _alone = ONE_AT_A_TIME.lock();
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

#[test]
fn the_sanitizer_takes_memory_for_the_bytes_that_are_touched() {
    let _alone = ONE_AT_A_TIME.lock();
    let ptx = ".version 6.3 .target sm_75 .address_size 64 .entry k(.param .u64 out) {
        .reg .b32 r<2>; .reg .b64 d; ld.param.u64 d, [out]; mov.u32 r0, %ctaid.x; mov.u32 r1, %tid.x;
        mad.lo.u32 r0, r0, 256, r1; mad.wide.u32 d, r0, 4, d; st.global.u32 [d], r0; ld.global.u32 r0, [d]; }";
    let extra = |touched: usize, launches| {
        let memory = Memory::new(true);
        let out = memory.allocate(0, Kind::Device, 256 << 20).unwrap().to_le_bytes();
        let kernel = Module::load(&memory, 0, ptx).unwrap().kernel("k").unwrap();
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        for _ in 0..launches {
            kernel
                .launch(&Launch::new([touched as u32 / 1024, 1, 1], [256, 1, 1], &[&out]))
                .unwrap();
        }
        PEAK.load(Relaxed) - before
    };
    for (touched, launches) in [(1 << 20, 1), (1 << 20, 20), (16 << 20, 1)] {
        let extra = extra(touched, launches);
        assert!((touched..10 * touched + (1 << 20)).contains(&extra), "{extra} for {touched}");
    }
}
