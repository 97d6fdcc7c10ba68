//! Shows the sanitizer a warp's accesses, fences and warp barriers.

use super::{Access, Grid, Lanes, Scope, access::Region, by_address, each_lane};
use crate::{
    FaultKind, Write,
    code::{Address, window},
    fault::{Step, Trouble},
    ptx::Space,
    sanitizer::{Cell, Clock, Order, PAGE_BYTES, Page, Stamp, explain},
};
use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// A block's share of the sanitizer.
pub struct Sanitizer {
    pub order: Order,
    /// Whether the block has read an atomic, as it would for a lock or a flag.
    has_polled: bool,
    /// The cluster's, while the block has the turn.
    pub shared: Vec<Page>,
    /// What the warps of a warpgroup had done when they committed each of its latest groups.
    pub commits: BTreeMap<(usize, u32), Clock>,
    /// A cluster's blocks have different addresses for a shared variable, and meet there as all blocks do in global
    /// memory. So in a cluster an atomic's channel is its offset from this address, which nothing else has.
    channel_origin: Option<u64>,
    /// A read of what nothing has written. The block goes on, since the write may yet come, and then
    /// the report of that race can name both.
    pub suspicion: Option<Box<Trouble>>,
}

impl Sanitizer {
    /// For a block with that much shared memory, if the launch is sanitized. It takes over `old`'s storage.
    pub fn start(
        old: Option<Self>,
        grid: &Grid,
        (block, cluster): (u64, u64),
        bytes: usize,
    ) -> Option<Self> {
        let history = grid.kernel.globals().memory.history().clone();
        let order = Order::new(grid.shared.command.clone()?, history, block);
        let mut shared = old.map_or_else(|| Page::for_bytes(bytes).collect(), |old| old.shared);
        shared.iter_mut().for_each(Page::clear);
        let serial = u64::from(order.command.serials.start) + cluster;
        let channel_origin = (grid.cluster_blocks() > 1).then_some(1 << 55 | serial << 22);
        Some(Self {
            order,
            has_polled: false,
            shared,
            commits: BTreeMap::new(),
            channel_origin,
            suspicion: None,
        })
    }

    /// Makes the shared bytes of an access uninitialised again.
    pub fn forget(&mut self, start: usize, bytes: usize) {
        let cells = self.shared[start / PAGE_BYTES].cells(in_page(start, bytes));
        cells.fill(Cell::default());
    }
}

/// An access is aligned to its size, and so is its allocation unless it is the host's own.
fn in_page(start: usize, bytes: usize) -> Range<usize> {
    start % PAGE_BYTES..PAGE_BYTES.min(start % PAGE_BYTES + bytes)
}

/// What was wrong with some lanes' accesses.
#[derive(Default)]
pub struct Findings {
    /// The lanes that read what nothing has written.
    pub uninitialised: u32,
    /// A lane, its access, and the earlier one.
    pub race: Option<(usize, Stamp, Stamp)>,
}

#[inline(always)]
fn record(
    cells: &mut [Cell],
    this: Stamp,
    order: &mut Order,
    (address, access): (u64, Access),
) -> Result<(), Stamp> {
    for cell in &mut *cells {
        cell.record(
            this,
            #[inline(always)]
            |earlier| order.precedes(earlier, this),
        )?;
    }
    // To read a flag or a ticket is to come after those who wrote it.
    if access.is_atomic && access.reads && order.is_channel(address) {
        cells.iter_mut().for_each(|cell| cell.supersede_atomic_writes(this));
    }
    Ok(())
}

/// Of lanes that read one address and know the same, or that use one atomic, the first and the last stand for all.
fn representatives(addresses: &[u64; 32], lanes: u32, access: Access, know_the_same: bool) -> u32 {
    let is_broadcast = || addresses.iter().fold(0, |bits, it| bits | it ^ addresses[0]) == 0;
    if (access.is_atomic || !access.writes && know_the_same) && is_broadcast() {
        1 << lanes.trailing_zeros() | 1 << lanes.ilog2()
    } else {
        lanes
    }
}

/// Whether a whole warp makes plain accesses to neighbouring elements, as it mostly does.
fn is_row(addresses: &[u64; 32], lanes: u32, access: Access) -> bool {
    let gap =
        |lane: usize| addresses[lane].wrapping_sub(addresses[lane - 1]) ^ u64::from(access.bytes);
    lanes == !0 && !access.is_atomic && (1..32).fold(0, |gaps, lane| gaps | gap(lane)) == 0
}

/// [`record`] for such a warp, in a loop that has nothing else to do.
#[inline(never)]
fn record_row(
    cells: &mut [Cell; 32],
    stamp: Stamp,
    first_thread: u32,
    order: &mut Order,
) -> Findings {
    let mut findings = Findings::default();
    for (lane, cell) in cells.iter_mut().enumerate() {
        findings.uninitialised |= u32::from(cell.is_unwritten()) << lane;
        let this = stamp.by(first_thread + lane as u32);
        if let Err(earlier) = cell.record(
            this,
            #[inline(always)]
            |earlier| order.precedes(earlier, this),
        ) {
            findings.race = Some((lane, this, earlier));
            break;
        }
    }
    if stamp.writes() { Findings { uninitialised: 0, ..findings } } else { findings }
}

impl Lanes<'_> {
    /// The accesses of `lanes`, which have been checked, at these generic addresses.
    pub(super) fn sanitize(
        &mut self,
        addresses: &[u64; 32],
        mut lanes: u32,
        access: Access,
    ) -> Step {
        while lanes != 0 && self.block.sanitizer.is_some() {
            let first = lanes.trailing_zeros() as usize;
            // Another thread may have freed it just now.
            let Some(region) = self.region(addresses[first], first) else { return Ok(()) };
            let is_inside = |lane: usize| addresses[lane].wrapping_sub(region.start) < region.size;
            // The bits of all offsets together are at least the largest, and are quicker to find.
            let bound =
                addresses.iter().fold(0, |bits, it| bits | it.wrapping_sub(addresses[first]));
            let inside = match bound < region.size - (addresses[first] - region.start) {
                true => lanes,
                false => {
                    lanes & (0..32).fold(0, |all, lane| all | u32::from(is_inside(lane)) << lane)
                }
            };
            lanes &= !(inside | 1 << first);
            let findings = match region.space {
                Space::Shared => self.record_shared(&region, addresses, inside, access),
                Space::Global | Space::Constant => {
                    self.record_global(&region, addresses, inside, access)
                }
                _ => continue,
            };
            if findings.uninitialised != 0 || findings.race.is_some() {
                self.report(findings, &region, addresses, access)?;
            }
        }
        Ok(())
    }

    fn record_shared(
        &mut self,
        region: &Region,
        addresses: &[u64; 32],
        lanes: u32,
        access: Access,
    ) -> Findings {
        let mut findings = Findings::default();
        let Some(Sanitizer { order, shared, channel_origin, .. }) = &mut self.block.sanitizer
        else {
            return findings;
        };
        let origin = region.host.addr() - self.block.shared.as_ptr().addr();
        let (stamp, first) = (order.stamp(access, self.op), lanes.trailing_zeros());
        let start = origin + (addresses[first as usize] - region.start) as usize;
        if is_row(addresses, lanes, access)
            && let Some(row) = shared[start / PAGE_BYTES].row(start % PAGE_BYTES, access.bytes)
        {
            return record_row(row, stamp, self.threads.first, order);
        }
        let lanes =
            representatives(addresses, lanes, access, order.is_uniform(self.threads.first / 32));
        for lane in each_lane(lanes) {
            let offset = (addresses[lane] - region.start) as usize;
            let (start, bytes) =
                (origin + offset, (access.bytes as usize).min(region.size as usize - offset));
            let cells = shared[start / PAGE_BYTES].cells(in_page(start, bytes));
            // A struct's padding is copied with it, so one byte that was written is enough.
            findings.uninitialised |=
                u32::from(access.reads && cells.iter().all(Cell::is_unwritten)) << lane;
            let this = stamp.by(self.threads.first + lane as u32);
            let channel = channel_origin.map_or(addresses[lane], |it| it + start as u64);
            if let Err(earlier) = record(cells, this, order, (channel, access)) {
                return Findings { race: Some((lane, this, earlier)), ..findings };
            }
        }
        findings
    }

    fn record_global(
        &mut self,
        region: &Region,
        addresses: &[u64; 32],
        lanes: u32,
        access: Access,
    ) -> Findings {
        let mut findings = Findings::default();
        let (Some(Sanitizer { order, .. }), Some(index)) =
            (&mut self.block.sanitizer, region.recent)
        else {
            return findings;
        };
        let (allocation, stamp) = (&self.block.recent[index], order.stamp(access, self.op));
        if access.is_atomic && allocation.label.kind.has_host_address() {
            order.signal_host();
        }
        let lanes =
            representatives(addresses, lanes, access, order.is_uniform(self.threads.first / 32));
        let offset = |lane: usize| addresses[lane] - region.start;
        let page_of = |lane: usize| offset(lane) as usize / PAGE_BYTES;
        let mut lanes = each_lane(lanes).peekable();
        while let Some(number) = lanes.peek().map(|&lane| page_of(lane)) {
            let mut page = allocation.shadow().page(number);
            while let Some(lane) = lanes.next_if(|&lane| page_of(lane) == number) {
                let (address, start) = (addresses[lane], offset(lane));
                let bytes = u64::from(access.bytes).min(region.size - start);
                findings.uninitialised |=
                    u32::from(access.reads && allocation.is_untouched(start..start + bytes))
                        << lane;
                if access.writes {
                    allocation.mark_written(start..start + bytes);
                    let (bytes, is_atomic) = (bytes as u32, access.is_atomic);
                    let write = Write { allocation: region.start, address, bytes, is_atomic };
                    self.grid.launch.on_write.iter().for_each(|listener| listener(write));
                }
                let cells = page.cells(in_page(start as usize, bytes as usize));
                let this = stamp.by(self.threads.first + lane as u32);
                if let Err(earlier) = record(cells, this, order, (addresses[lane], access)) {
                    return Findings { race: Some((lane, this, earlier)), ..findings };
                }
            }
        }
        findings
    }

    #[cold]
    pub(super) fn report(
        &mut self,
        findings: Findings,
        region: &Region,
        addresses: &[u64; 32],
        access: Access,
    ) -> Step {
        let is_shared = region.space == Space::Shared;
        if let (Some((lane, this, earlier)), Some(command)) =
            (findings.race, &self.grid.shared.command)
        {
            let what = format!("a race in {} memory:", if is_shared { "shared" } else { "global" });
            let mut trouble = self.trouble(FaultKind::Race, &what, addresses[lane], lane, access);
            trouble.notes.extend(explain(
                earlier,
                this,
                is_shared,
                command,
                self.grid.kernel.globals().memory.history(),
            ));
            let has_polled = self.block.sanitizer.as_ref().is_some_and(|it| it.has_polled);
            if has_polled
                && earlier.serial == this.serial
                && earlier.agent().or(this.agent()).is_none()
                && !earlier.is_atomic()
                && !this.is_atomic()
            {
                trouble.notes.push("if a lock or a flag guards it, that needs an acquire and a release, or fences, and no barrier".into());
            }
            return Err(trouble);
        }
        if self.grid.shared.suspects(self.block.number) {
            return Ok(());
        }
        let lane = findings.uninitialised.trailing_zeros() as usize;
        let mut trouble = self.trouble(
            FaultKind::Uninitialised,
            "an uninitialised",
            addresses[lane],
            lane,
            access,
        );
        trouble.op = Some(self.op);
        if let Some(sanitizer) = &mut self.block.sanitizer {
            sanitizer.suspicion.get_or_insert(trouble);
        }
        Ok(())
    }

    /// The warp's lanes, with those that have exited.
    pub(super) fn whole_warp(&self) -> u32 {
        self.grid.lanes_from(self.threads.first)
    }

    /// Keeps other workers from an atomic while this one records an access and then makes it. A read
    /// supersedes the writes that are on record, so those must be the ones that it has seen.
    #[inline(always)]
    pub fn take_turn(&self, address: Address, access: Access) -> Option<MutexGuard<'static, ()>> {
        static TURNS: [Mutex<()>; 61] = [const { Mutex::new(()) }; 61];
        if !access.is_atomic || self.block.sanitizer.is_none() {
            return None;
        }
        let first = self.addresses(address)[self.first_lane()];
        let turn = &TURNS[first as usize % TURNS.len()];
        (first < window::SHARED).then(|| turn.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// What to know the atomics at these addresses by.
    fn channels(&mut self, addresses: &[u64; 32]) -> [u64; 32] {
        let Some(origin) = self.block.sanitizer.as_ref().and_then(|it| it.channel_origin) else {
            return *addresses;
        };
        addresses.map(|address| {
            let region =
                (window::of(address) == window::SHARED).then(|| self.region(address, 0)).flatten();
            region.map_or(address, |it| {
                origin + self.block.offset_of(it.host) as u64 + (address - it.start)
            })
        })
    }

    /// The active lanes are about to make an atomic write.
    pub(super) fn publish(&mut self, addresses: &[u64; 32], access: Access) {
        let addresses = &self.channels(addresses);
        let lanes = [self.mask, self.whole_warp()];
        if let Some(Sanitizer { order, .. }) = &mut self.block.sanitizer {
            order.publish(self.threads.first / 32, lanes, addresses, access);
        }
    }

    /// The active lanes have just made an atomic read.
    pub fn observe_atomic_read(&mut self, addresses: &[u64; 32], access: Access) {
        let addresses = &self.channels(addresses);
        if let Some(Sanitizer { order, has_polled, .. }) = &mut self.block.sanitizer {
            *has_polled = true;
            for (address, lanes) in by_address(addresses, self.mask) {
                order.observe(self.threads.first / 32, lanes, address, access);
            }
        }
    }

    pub fn observe_fence(&mut self, scope: Scope) {
        let whole = self.whole_warp();
        if let Some(Sanitizer { order, .. }) = &mut self.block.sanitizer {
            order.fence(self.threads.first / 32, self.mask, whole, scope);
        }
    }

    /// The active lanes' members may be at another instruction, and pass it after them.
    pub fn observe_warp_barrier(&mut self) {
        let (whole, members) = (self.whole_warp(), self.threads.members[self.first_lane()]);
        if let Some(Sanitizer { order, .. }) = &mut self.block.sanitizer {
            order.warp_barrier(self.threads.first / 32, (members | self.mask) & whole, whole);
        }
    }
}
