//! The sanitizer's record of who last used each byte of shared memory.
//!
//! Time moves on at each barrier, warp barrier and fence. Two accesses race if they are by different
//! threads, one is a write, one is not atomic, and none of those events orders them.

use super::Access;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub struct Use {
    time: u64,
    pub op: u32,
    pub thread: u16,
    is_atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    write: Use,
    /// By two different threads, so that one of them is not the next writer.
    reads: [Use; 2],
}

pub enum Finding {
    Uninitialised,
    /// With the earlier access, and whether that was a write.
    Race(Use, bool),
}

pub struct Shadow {
    bytes: Vec<Byte>,
    now: u64,
    /// Older records belong to earlier blocks, so nothing needs clearing.
    block_start: u64,
    last_barrier: u64,
    /// For each thread, its last warp barrier and its last fence.
    last_warp_barrier: Vec<u64>,
    last_fence: Vec<u64>,
}

impl Shadow {
    pub fn new(bytes: u32, threads: u32) -> Self {
        let (bytes, times) = (vec![Byte::default(); bytes as usize], vec![0; threads as usize]);
        Self {
            bytes,
            now: 0,
            block_start: 0,
            last_barrier: 0,
            last_warp_barrier: times.clone(),
            last_fence: times,
        }
    }

    pub fn start_block(&mut self) {
        self.synchronise_block();
        self.block_start = self.now;
    }

    pub fn synchronise_block(&mut self) {
        self.now += 1;
        self.last_barrier = self.now;
    }

    pub fn synchronise_warp(&mut self, threads: impl Iterator<Item = usize>) {
        self.now += 1;
        threads.for_each(|thread| self.last_warp_barrier[thread] = self.now);
    }

    /// A fence publishes what its thread did before. Whether the others looked is not tracked.
    pub fn fence(&mut self, threads: impl Iterator<Item = usize>) {
        self.now += 1;
        threads.for_each(|thread| self.last_fence[thread] = self.now);
    }

    /// Makes these bytes uninitialised again.
    pub fn forget(&mut self, range: Range<usize>) {
        self.bytes[range].fill(Byte::default());
    }

    fn races(&self, earlier: Use, later: Use) -> bool {
        if earlier.time < self.last_barrier
            || earlier.thread == later.thread
            || earlier.is_atomic && later.is_atomic
        {
            return false;
        }
        let (first, second) = (usize::from(earlier.thread), usize::from(later.thread));
        let met = self.last_warp_barrier[first].min(self.last_warp_barrier[second]);
        !(first / 32 == second / 32 && met > earlier.time || self.last_fence[first] > earlier.time)
    }

    pub fn record(
        &mut self,
        range: Range<usize>,
        access: Access,
        thread: u32,
        op: u32,
    ) -> Result<(), Finding> {
        let this = Use { time: self.now, op, thread: thread as u16, is_atomic: access.is_atomic };
        // A struct's padding is copied with it, so one byte that was written is enough.
        if access.reads
            && self.bytes[range.clone()].iter().all(|byte| byte.write.time < self.block_start)
        {
            return Err(Finding::Uninitialised);
        }
        for index in range {
            let Byte { write, reads } = self.bytes[index];
            if self.races(write, this) {
                return Err(Finding::Race(write, true));
            }
            if access.writes {
                if let Some(read) = reads.into_iter().find(|&read| self.races(read, this)) {
                    return Err(Finding::Race(read, false));
                }
                self.bytes[index].write = this;
            } else {
                let keeps_first =
                    reads[0].time >= self.last_barrier && reads[0].thread != this.thread;
                self.bytes[index].reads[usize::from(keeps_first)] = this;
            }
        }
        Ok(())
    }
}
