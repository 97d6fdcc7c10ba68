//! One block: its warps take turns, and meet at barriers.

use super::{
    Grid, barrier,
    cluster::Meetings,
    mbarriers::Mbarrier,
    sanitize::Sanitizer,
    warp::{State, Warp},
};
use crate::{
    Counts, Fault,
    allocation::Allocation,
    code::{DYNAMIC_SEGMENT, SHARED_SPACING},
};
use std::{
    mem,
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

/// A block looks at the clock after this many jumps back, calls and barriers.
const STRIDE: u32 = 256;

/// A shared variable of one of a cluster's blocks.
#[derive(Clone, Copy)]
pub struct Segment {
    pub address: u32,
    /// In the cluster's memory.
    pub start: u32,
    pub size: u32,
    /// Whether its block has exited.
    pub is_lost: bool,
}

/// What a block's warps share.
pub struct Common {
    /// The blocks are numbered cluster by cluster.
    pub number: u64,
    pub index: [u32; 3],
    /// Its number in its cluster.
    pub rank: u32,
    /// The cluster's shared memory, in words so that it is aligned, and its barriers. They come with the turn.
    pub shared: Vec<u64>,
    pub meetings: Meetings,
    /// For each of the module's variables, if the kernel has it: the block's own, and then each block's of a cluster.
    pub segments: Vec<Option<Segment>>,
    pub sanitizer: Option<Sanitizer>,
    /// Its worker's, while it runs.
    pub counts: Vec<Counts>,
    /// Whether it is sanitized or profiled.
    pub is_observed: bool,
    /// The allocations used lately. Holding them keeps their bytes valid.
    pub recent: Vec<Arc<Allocation>>,
    /// For each barrier, the warps that have arrived without waiting.
    pub arrivals: [u32; barrier::COUNT],
    /// For each warp, how many groups of `wgmma`s it has committed.
    pub product_groups: [u32; 32],
    pub executed: u64,
    /// What is left of the stride.
    pub countdown: u32,
}

impl Common {
    pub fn lend_counts(&mut self, counts: Vec<Counts>) {
        self.is_observed = self.sanitizer.is_some() || !counts.is_empty();
        self.counts = counts;
    }

    /// Gives another block of the cluster what goes with the turn.
    pub fn pass_to(&mut self, next: &mut Self) {
        mem::swap(&mut self.shared, &mut next.shared);
        mem::swap(&mut self.meetings, &mut next.meetings);
        if let (Some(own), Some(its)) = (&mut self.sanitizer, &mut next.sanitizer) {
            mem::swap(&mut own.shared, &mut its.shared);
        }
    }

    /// The cluster's block of that `rank` has exited.
    pub fn lose(&mut self, grid: &Grid, rank: u32) {
        let mut views = self.segments.chunks_mut(grid.kernel.program().segments.len());
        views
            .nth(rank as usize + 1)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|it| it.is_lost = true);
    }

    /// The rank of the block that a shared address is in.
    pub fn owner(&self, grid: &Grid, address: u64) -> u32 {
        let view = address / SHARED_SPACING / grid.kernel.program().segments.len() as u64;
        (view as u32).checked_sub(1).unwrap_or(self.rank)
    }

    /// The shared address that has these low bits, in a module for `sm_90a`.
    pub fn address_at(&self, offset: u32) -> Option<u32> {
        self.segments.iter().flatten().find_map(|it| {
            let within = offset.checked_sub(it.address % SHARED_SPACING as u32)?;
            (within < it.size).then_some(it.address + within)
        })
    }

    pub fn offset_of(&self, place: *const u8) -> usize {
        place.addr() - self.shared.as_ptr().addr()
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        as_bytes(&mut self.shared)
    }

    pub fn mbarrier_and_bytes(&mut self, offset: usize) -> (&mut Mbarrier, &mut [u8]) {
        (self.meetings.mbarrier(offset), as_bytes(&mut self.shared))
    }

    /// Whether the time slice has ended, or a fault has made the block pointless.
    pub fn must_stop(&mut self, grid: &Grid) -> bool {
        if self.countdown > 0 {
            return false;
        }
        self.countdown = STRIDE;
        grid.is_out_of_time()
            || grid.shared.first_faulty.load(Relaxed) < self.number - u64::from(self.rank)
    }
}

fn as_bytes(words: &mut [u64]) -> &mut [u8] {
    // SAFETY: any bits are valid for both.
    unsafe { words.align_to_mut().1 }
}

pub struct Block {
    pub common: Common,
    pub warps: Vec<Warp>,
    /// The warp whose turn it is.
    turn: usize,
    /// Whether any thread has got further since its cluster last asked, and in this round of the warps.
    pub has_moved: bool,
    may_go_on: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Finished,
    /// It can go on at any time, and will do the same as if it had not stopped.
    Interrupted,
    /// Its threads are polling memory, or are waiting for threads that are.
    Polling,
}

impl Block {
    /// The storage for the block of this `rank` in a cluster. The first has the shared memory of all.
    pub fn new(grid: &Grid, rank: u32) -> Self {
        let (entry, program, blocks) =
            (grid.kernel.entry(), grid.kernel.program(), grid.cluster_blocks());
        let fixed = entry.segments.iter().flatten().map(|place| place.end).max().unwrap_or(0);
        let dynamic = fixed.next_multiple_of(program.segments[DYNAMIC_SEGMENT].alignment.max(16));
        let (mut places, end) = (entry.segments.clone(), dynamic + grid.launch.shared_bytes);
        places[DYNAMIC_SEGMENT] = Some(dynamic..end);
        // Each block's memory starts where a swizzle does.
        let stride = if blocks > 1 { end.next_multiple_of(1024) } else { end };
        let views = [rank].into_iter().chain((0..blocks).filter(|_| blocks > 1));
        let segments =
            views.flat_map(|owner| places.iter().map(move |place| (owner, place))).zip(0..);
        let segments = segments.map(|((owner, place), number): (_, u32)| {
            let Range { start, end } = place.clone()?;
            let address =
                number * SHARED_SPACING as u32 + if program.is_hopper { start } else { 0 };
            Some(Segment {
                address,
                start: owner * stride + start,
                size: end - start,
                is_lost: false,
            })
        });
        let words = if rank == 0 { (blocks * stride).div_ceil(8) } else { 0 };
        let common = Common {
            number: 0,
            index: [0; 3],
            rank,
            shared: vec![u64::MAX; words as usize], // NaNs, so that a stray read shows
            segments: segments.collect(),
            meetings: Meetings::default(),
            sanitizer: None,
            counts: Vec::new(),
            is_observed: false,
            recent: Vec::new(),
            arrivals: [0; barrier::COUNT],
            product_groups: [0; 32],
            executed: 0,
            countdown: STRIDE,
        };
        let warps = (0..grid.threads()).step_by(32).map(Warp::new).collect();
        Self { common, warps, turn: 0, has_moved: false, may_go_on: false }
    }

    pub fn start(&mut self, grid: &Grid, number: u64) {
        let common = &mut self.common;
        (common.number, common.index) = (number, grid.block_index(number));
        (self.turn, self.may_go_on) = (0, false);
        (common.arrivals, common.product_groups, common.meetings) = Default::default();
        if grid.cluster_blocks() > 1 {
            common.segments.iter_mut().flatten().for_each(|it| it.is_lost = false);
        }
        let linear = common.index.iter().zip(grid.launch.grid).rev();
        let linear =
            linear.fold(0, |number, (&index, side)| number * u64::from(side) + u64::from(index));
        common.sanitizer = Sanitizer::start(
            common.sanitizer.take(),
            grid,
            (linear, number - u64::from(common.rank)),
            8 * common.shared.len(),
        );
        self.warps.iter_mut().for_each(|warp| warp.start(grid));
    }

    pub fn has_exited(&self) -> bool {
        self.warps.iter().all(Warp::has_exited)
    }

    pub fn is_polling(&self) -> bool {
        self.warps.iter().any(|warp| warp.has(State::Polling))
    }

    pub fn is_waiting(&self) -> bool {
        self.warps.iter().any(|warp| warp.has(State::Waiting))
    }

    /// Runs until it has exited, polls or waits for others, and then returns true, unless it must stop first.
    pub fn run(&mut self, grid: &Grid) -> Result<bool, Box<Fault>> {
        loop {
            while let Some(warp) = self.warps.get_mut(self.turn) {
                let executed = self.common.executed;
                let is_through = warp.run(grid, &mut self.common)?;
                self.may_go_on |= self.common.executed != executed;
                if !is_through {
                    return Ok(false);
                }
                self.turn += 1;
            }
            self.turn = 0;
            let has_moved = mem::take(&mut self.may_go_on)
                | (!self.has_exited()
                    && barrier::release(&mut self.warps, grid, &mut self.common)?);
            self.has_moved |= has_moved;
            if !has_moved || self.has_exited() || self.is_polling() {
                self.warps.iter_mut().for_each(|warp| warp.storage.threads.timed_out = 0);
                return Ok(true);
            }
        }
    }
}
