//! What goes on around a `wgmma`: its tiles in shared memory, its groups, and the accumulators that are
//! not yet to be read.

use super::{Access, Lanes};
use crate::{
    FaultKind,
    code::{Flow, Slot, Usage, window},
    fault::{Step, Trouble},
    ptx::Space,
    sanitizer::Agent,
    tensor_map::swizzle,
};

/// What a matrix descriptor says. All are bytes.
pub struct Tile {
    /// In the block's shared memory.
    start: usize,
    leading: usize,
    stride: usize,
    /// Of its swizzle's rows: 16 for none, 32, 64 or 128.
    width: usize,
}

impl Tile {
    pub fn new(descriptor: u64) -> Step<Self> {
        if descriptor >> 49 & 7 != 0 {
            let what = "a matrix descriptor with a base offset, which it does not implement";
            return Err(Trouble::new(FaultKind::IllegalAddress, 0, what));
        }
        let [start, leading, stride] =
            [0, 16, 32].map(|bit| (descriptor >> bit & 0x3fff) as usize * 16);
        Ok(Self { start, leading, stride, width: [16, 128, 64, 32][(descriptor >> 62) as usize] })
    }

    /// Where a `byte` of a line is.
    pub fn k_major(&self, line: usize, byte: usize) -> usize {
        let across = byte / self.width * self.leading + byte % self.width;
        swizzle(self.start + line / 8 * self.stride + line % 8 * self.width + across, self.width)
    }

    /// Where a `byte` of the elements at one `depth` is.
    pub fn mn_major(&self, byte: usize, depth: usize) -> usize {
        let (across, down) = if self.width == 16 {
            (self.stride, self.leading)
        } else {
            (self.leading, self.stride)
        };
        let across = byte / self.width * across + byte % self.width;
        swizzle(self.start + depth / 8 * down + depth % 8 * self.width + across, self.width)
    }
}

/// A warp's multiplications that may be unfinished.
#[derive(Default)]
pub struct InFlight {
    /// How many of its groups it has waited for.
    finished: u32,
    /// The function whose registers are followed.
    frame: u32,
    /// For each register, how many groups must be finished before it is read, and the `wgmma` that writes it.
    registers: Vec<(u32, u32)>,
}

impl InFlight {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.registers.is_empty()
    }

    fn set(&mut self, slots: &[Slot], state: (u32, u32)) {
        for slot in slots {
            let &Slot::Register(index) = slot else { continue };
            self.registers.resize(self.registers.len().max(index as usize + 1), (0, 0));
            self.registers[index as usize] = state;
        }
    }
}

impl Lanes<'_> {
    fn warp(&self) -> usize {
        self.threads.first as usize / 32
    }

    /// Which of its four warps this is.
    pub fn place_in_warpgroup(&self) -> Step<usize> {
        if (self.threads.first + 1).next_multiple_of(128) > self.grid.threads() {
            return Err(Trouble::new(
                FaultKind::Barrier,
                0,
                "a `wgmma` in a warpgroup of fewer than 128 threads",
            ));
        }
        Ok(self.warp() % 4)
    }

    /// The 16 bytes at each of these offsets. Lines whose results are not used may be stale, so the sanitizer
    /// asks only that some have been written, and only if it `is_needed`.
    pub fn read_tile(
        &mut self,
        tile: &Tile,
        offsets: Vec<usize>,
        is_needed: bool,
    ) -> Step<Vec<u128>> {
        let Some(start) = self.block.address_at(tile.start as u32) else {
            let what = format!(
                "a matrix descriptor whose address, {:#x}, is in no shared variable",
                tile.start
            );
            return Err(Trouble::new(FaultKind::IllegalAddress, 0, what));
        };
        let origin = window::SHARED + u64::from(start) - tile.start as u64;
        let ends =
            [offsets.iter().min(), offsets.iter().max()].map(|it| *it.expect("a tile has lines"));
        let all = Access::read((ends[1] - ends[0] + 16) as u32);
        let lowest = self.locate_span(origin + ends[0] as u64, 0, Space::Shared, all, 16)?;

        let agent =
            (Agent::Products(self.warp() as u32 / 4), self.block.product_groups[self.warp()]);
        let addresses = offsets.iter().map(|&offset| origin + offset as u64);
        self.observe_spans(addresses, 0, Access::read(16), Some(agent), is_needed)?;
        // SAFETY: all from the lowest to the highest has been checked, and only this host thread has the block.
        let read =
            |offset: usize| unsafe { lowest.add(offset - ends[0]).cast::<u128>().read_unaligned() };
        Ok(offsets.into_iter().map(read).collect())
    }

    pub fn end_product_group(&mut self) {
        /// A wait leaves fewer groups than this unfinished.
        const KEPT: u32 = 16;
        let (warp, released) = (self.warp(), self.released(self.mask));
        self.block.product_groups[warp] += 1;
        if let Some(sanitizer) = &mut self.block.sanitizer {
            let groups = self.block.product_groups[warp];
            sanitizer.commits.entry((warp / 4, groups)).or_default().join(&released);
            sanitizer.commits.remove(&(warp / 4, groups.wrapping_sub(KEPT)));
        }
    }

    /// A group is over for all four warps at once, so one warp may give its tiles back for them all.
    pub fn wait_for_products(&mut self, latest: u32) -> Step<bool> {
        let (warp, groups) = (self.warp(), &self.block.product_groups);
        let needed = groups[warp].saturating_sub(latest);
        if let Some(slow) = (warp & !3..(warp | 3) + 1).find(|&other| groups[other] < needed) {
            return self.keep_waiting(|_| {
                Trouble::new(
                    FaultKind::Barrier,
                    0,
                    "a `wgmma` that only a part of its warpgroup makes",
                )
                .note(format!(
                    "warp {slow} never commits this group: all four warps must take the same path"
                ))
            });
        }
        let in_flight = &mut self.threads.in_flight;
        in_flight.finished = in_flight.finished.max(needed);
        if in_flight.registers.iter().all(|&(groups, _)| groups <= needed) {
            in_flight.registers.clear();
        }
        self.observe_completion(self.mask, Agent::Products(warp as u32 / 4), needed);
        let commits =
            self.block.sanitizer.as_ref().and_then(|it| it.commits.get(&(warp / 4, needed)));
        self.acquire(self.mask, &commits.cloned().unwrap_or_default());
        Ok(true)
    }

    /// The warp has started the `wgmma` that it is at.
    pub fn observe_product(&mut self) {
        if self.block.sanitizer.is_some() {
            let state = (self.block.product_groups[self.warp()] + 1, self.op);
            self.threads.in_flight.frame = self.frame;
            self.threads
                .in_flight
                .set(&self.grid.kernel.program().flows[self.op as usize].writes, state);
        }
    }

    /// The warp has come to an instruction. A compiler may copy an accumulator, since the assembler undoes that.
    pub(super) fn follow_in_flight(&mut self) -> Step {
        let (program, in_flight) = (self.grid.kernel.program(), &mut self.threads.in_flight);
        let Flow { reads, writes, usage } = &program.flows[self.op as usize];
        if self.frame != in_flight.frame || self.mask == 0 {
            return Ok(());
        }
        // A `wgmma`'s first operands are its accumulators.
        let reads = &reads[if matches!(usage, Usage::Accumulates) { writes.len() } else { 0 }..];
        let unfinished = reads.iter().filter_map(|read| match read.slot()? {
            Slot::Register(index) => in_flight.registers.get(index as usize),
            Slot::Predicate(_) => None,
        });
        match (unfinished.copied().max().filter(|&(groups, _)| groups > in_flight.finished), usage)
        {
            (Some(state), Usage::Moves) => in_flight.set(writes, state),
            (None, _) => in_flight.set(writes, (0, 0)),
            (Some((_, op)), _) => {
                let what = "a read of an accumulator that has not been waited for";
                return Err(Trouble::new(FaultKind::Race, self.first_lane(), what)
                    .note(format!("the `wgmma` at {} writes it in the background", program.describe([op].into_iter())))
                    .note("commit its group, and wait for that with `wgmma.wait_group`, before any use of its results"));
            }
        }
        Ok(())
    }
}
