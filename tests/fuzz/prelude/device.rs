// On the device, each case is a kernel.

use cuda_std::thread;
use support::{shared, warp};

macro_rules! launch {
    ($($case:ident)*) => {$(
        #[cuda_std::kernel]
        pub unsafe fn $case(a: *const u64, b: *const u64, out: *mut u64) {
            let tid = thread::thread_idx_x() as usize;
            unsafe { *out.add(tid) = cases::$case(*a.add(tid), *b.add(tid)) };
        }
    )*};
}

fn barrier() {
    thread::sync_threads()
}

/// How many threads of the block vote yes.
fn count(vote: bool) -> u32 {
    thread::sync_threads_count(vote.into())
}

/// Another thread's value, by way of shared memory.
fn exchange(value: u64, from: u32) -> u64 {
    let slots = shared!([u64; THREADS]);
    unsafe { (*slots)[thread::thread_idx_x() as usize] = value };
    barrier();
    let received = unsafe { (*slots)[from as usize % THREADS] };
    barrier();
    received
}

fn ballot(vote: bool) -> u32 {
    unsafe { warp::ballot(vote) }
}

fn shuffle(value: u64, lane: u32) -> u64 {
    unsafe { warp::shuffle(value, lane % 32) }
}

/// The value of the first of the lanes in `mask`, which are the ones that call this.
fn broadcast(mask: u32, value: u32) -> u32 {
    let received;
    unsafe {
        core::arch::asm!(
            "shfl.sync.idx.b32 {}, {}, {}, 31, {};",
            out(reg32) received, in(reg32) value, in(reg32) mask.trailing_zeros(), in(reg32) mask,
        )
    };
    received
}
