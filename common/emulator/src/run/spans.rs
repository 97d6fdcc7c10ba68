//! Shows the sanitizer the long accesses that the TMA and `wgmma` make, and the waits for them.

use super::{
    Access, Lanes,
    sanitize::{Findings, Sanitizer},
};
use crate::{
    Write,
    fault::Step,
    ptx::Space,
    sanitizer::{Agent, Cell, Clock, PAGE_BYTES, Stamp},
};

impl Lanes<'_> {
    /// A lane's accesses at these generic addresses, which have been checked and are in one region. With an
    /// `agent` and its time they go on in the background. If it `needs_data`, some must have been written.
    pub(super) fn observe_spans(
        &mut self,
        addresses: impl Iterator<Item = u64>,
        lane: usize,
        access: Access,
        agent: Option<(Agent, u32)>,
        needs_data: bool,
    ) -> Step {
        let mut addresses = addresses.peekable();
        let Some(&first) = addresses.peek().filter(|_| self.block.sanitizer.is_some()) else {
            return Ok(());
        };
        let Some(region) = self
            .region(first, lane)
            .filter(|it| it.space != Space::Parameter && it.space != Space::Local)
        else {
            return Ok(());
        };
        let origin = if region.recent.is_none() { self.block.offset_of(region.host) } else { 0 };
        let Some(Sanitizer { order, shared, .. }) = &mut self.block.sanitizer else {
            return Ok(());
        };
        let issuer = order.stamp(access, self.op).by(self.threads.first + lane as u32);
        let this = agent.map_or(issuer, |(agent, time)| order.in_background(issuer, agent, time));
        // Neighbouring cells mostly have the same past.
        let (mut known, mut next) = ([Stamp::default(); 4], 0);
        let mut precedes = |earlier: Stamp| {
            known.contains(&earlier)
                || order.precedes(earlier, issuer) && {
                    (known[next], next) = (earlier, (next + 1) % known.len());
                    true
                }
        };

        let (allocation, mut has_data) = (region.recent.map(|it| &self.block.recent[it]), false);
        let mut record = |address: u64| {
            let start = origin + (address - region.start) as usize;
            let (end, mut at) = (start + access.bytes as usize, start);
            if let Some(allocation) = allocation {
                has_data |= !allocation.is_untouched(start as u64..end as u64);
                if access.writes {
                    allocation.mark_written(start as u64..end as u64);
                    let write = Write {
                        allocation: region.start,
                        address,
                        bytes: 16,
                        is_atomic: access.is_atomic,
                    };
                    for (listener, skipped) in self.grid.launch.on_write.iter().flat_map(|it| {
                        (0..u64::from(access.bytes)).step_by(16).map(move |skipped| (it, skipped))
                    }) {
                        listener(Write { address: address + skipped, ..write });
                    }
                }
            }
            while at < end {
                let (number, from) = (at / PAGE_BYTES, at % PAGE_BYTES);
                let range = from..PAGE_BYTES.min(from + end - at);
                at += range.len();
                let mut locked = allocation.map(|it| it.shadow().page(number));
                let cells =
                    locked.as_deref_mut().unwrap_or_else(|| &mut shared[number]).cells(range);
                has_data |= allocation.is_none() && !cells.iter().all(Cell::is_unwritten);
                cells.iter_mut().try_for_each(|cell| cell.record(this, &mut precedes))?;
            }
            Ok(())
        };
        let race = addresses.find_map(|address| Some((address, record(address).err()?)));
        let findings = match race {
            Some((_, earlier)) => Findings { uninitialised: 0, race: Some((lane, this, earlier)) },
            None if needs_data && !has_data => Findings { uninitialised: 1 << lane, race: None },
            None => return Ok(()),
        };
        self.report(findings, &region, &[race.map_or(first, |(address, _)| address); 32], access)
    }

    /// These lanes have waited for all that an agent did before that `time`.
    pub(super) fn observe_completion(&mut self, lanes: u32, agent: Agent, time: u32) {
        if let Some(Sanitizer { order, .. }) = &mut self.block.sanitizer
            && order.has_acted(agent)
        {
            let done = order.completion(agent, time);
            order.acquire(self.threads.first / 32, lanes, &done);
        }
    }

    /// What an arrival of these lanes hands to those who wait for it.
    pub(super) fn released(&mut self, lanes: u32) -> Clock {
        let (warp, whole) = (self.threads.first / 32, self.whole_warp());
        let sanitizer = self.block.sanitizer.as_mut();
        sanitizer.map(|it| it.order.hand_over(warp, lanes, whole)).unwrap_or_default()
    }

    /// These lanes have waited for such arrivals.
    pub(super) fn acquire(&mut self, lanes: u32, clock: &Clock) {
        if let Some(Sanitizer { order, .. }) = &mut self.block.sanitizer {
            order.acquire(self.threads.first / 32, lanes, clock);
        }
    }
}
