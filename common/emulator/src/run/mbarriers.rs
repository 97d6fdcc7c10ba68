//! The state of the `mbarrier`s. It is kept beside the shared memory, since its bits are opaque to a kernel.
//!
//! To the sanitizer an arrival is a release, and a wait that has ended acquires the complete phases.

use super::{Access, Lanes, by_address, each_lane};
use crate::{
    FaultKind,
    code::{Address, window},
    fault::{Step, Trouble},
    ptx::Space,
    sanitizer::Clock,
};
use std::{collections::VecDeque, mem};

const MAX_COUNT: u32 = (1 << 20) - 1;

/// A bulk copy that is on its way.
pub struct Landing {
    /// In the cluster's shared memory.
    pub start: usize,
    pub data: Vec<u8>,
    /// What its end tells those who wait.
    pub done: Clock,
}

#[derive(Default)]
pub struct Mbarrier {
    /// The arrivals that each phase takes, and those that this one still does.
    expected: u32,
    pending: u32,
    /// The bytes that it expects, less those that have landed.
    bytes: i64,
    phase: u32,
    /// The copies that signal it, and their bytes.
    landings: VecDeque<Landing>,
    queued: usize,
    /// What this phase has been brought, and what the complete ones have.
    arriving: Clock,
    complete: Clock,
}

impl Mbarrier {
    pub fn expect(&mut self, landing: Landing, lane: usize) -> Step {
        self.queued += landing.data.len();
        self.landings.push_back(landing);
        if self.queued > MAX_COUNT as usize {
            let what =
                format!("an mbarrier with more than {MAX_COUNT} bytes that nothing has waited for");
            return Err(Trouble::new(FaultKind::Barrier, lane, what));
        }
        Ok(())
    }

    fn advance(&mut self) {
        if self.pending == 0 && self.bytes == 0 {
            (self.pending, self.phase) = (self.expected, self.phase.wrapping_add(1));
            self.complete.join(&mem::take(&mut self.arriving));
        }
    }

    /// Lands the copies that are all that this phase lacks.
    fn land(&mut self, memory: &mut [u8]) {
        while self.pending == 0
            && let Some(Landing { start, data, done }) = self.landings.pop_front()
        {
            memory[start..][..data.len()].copy_from_slice(&data);
            (self.bytes, self.queued) = (self.bytes - data.len() as i64, self.queued - data.len());
            self.arriving.join(&done);
            self.advance();
        }
    }

    fn lack(&self) -> String {
        match (self.pending, self.bytes) {
            (0, bytes @ 1..) => format!(
                "has all its arrivals, but expects {bytes} bytes more than its copies bring"
            ),
            (0, bytes) => format!(
                "has all its arrivals, but its copies bring {} bytes more than it expects",
                -bytes
            ),
            (pending, _) => {
                format!("lacks {pending} of the {} arrivals of phase {}", self.expected, self.phase)
            }
        }
    }
}

const ADVICE: &str = "one thread initialises an mbarrier, and a barrier of the block or the cluster comes before any other uses it";

/// A race's last note is its remedy.
fn with_advice(mut race: Box<Trouble>) -> Box<Trouble> {
    race.notes.pop();
    race.note(ADVICE)
}

fn atomic(writes: bool) -> Access {
    Access { is_atomic: true, writes, ..Access::read(8) }
}

impl Lanes<'_> {
    /// Checks the active lanes' barriers, and returns each one's offset with the lanes that have it.
    fn locate_mbarriers(&mut self, address: Address, access: Access) -> Step<Vec<(usize, u32)>> {
        let addresses = self.addresses(address);
        if let Some(lane) =
            each_lane(self.mask).find(|&lane| window::of(addresses[lane]) != window::SHARED)
        {
            return Err(Trouble::new(
                FaultKind::IllegalAddress,
                lane,
                "an mbarrier outside shared memory",
            ));
        }
        let mut found = Vec::new();
        for (address, lanes) in by_address(&addresses, self.mask) {
            found.push((
                self.check_mbarrier(address, lanes.trailing_zeros() as usize, access)?,
                lanes,
            ));
        }
        self.observe_access(address, access).map_err(with_advice)?;
        Ok(found)
    }

    /// Returns its offset. Only the access that initialises it is not atomic.
    fn check_mbarrier(&mut self, address: u64, lane: usize, access: Access) -> Step<usize> {
        let place = self.locate_span(address, lane, Space::Shared, access, 8)?;
        let offset = self.block.offset_of(place);
        if access.is_atomic && !self.block.meetings.mbarriers.contains_key(&offset) {
            let what = "an mbarrier that has not been initialised";
            return Err(Trouble::new(FaultKind::Barrier, lane, what)
                .note(self.describe(address))
                .note(ADVICE));
        }
        Ok(offset)
    }

    /// The offset of the barrier that one lane's copy signals.
    pub(super) fn find_mbarrier(&mut self, address: u64, lane: usize) -> Step<usize> {
        let offset = self.check_mbarrier(address, lane, atomic(true))?;
        self.sanitize(&[address; 32], 1 << lane, atomic(true)).map_err(with_advice)?;
        Ok(offset)
    }

    /// With that many arrivals to a phase. With none, the memory stops being a barrier.
    pub fn init_mbarriers(&mut self, address: Address, counts: Option<[u32; 32]>) -> Step {
        for (offset, lanes) in self.locate_mbarriers(address, Access::write(8))? {
            let (lane, all) = (lanes.trailing_zeros() as usize, &mut self.block.meetings.mbarriers);
            match counts.map(|it| it[lane]) {
                None => all.remove(&offset),
                Some(expected @ 1..=MAX_COUNT) => all.insert(
                    offset,
                    Mbarrier { expected, pending: expected, ..Mbarrier::default() },
                ),
                Some(count) => {
                    let what =
                        format!("an mbarrier for {count} arrivals; the limit is 1 to {MAX_COUNT}");
                    return Err(Trouble::new(FaultKind::Barrier, lane, what));
                }
            };
        }
        Ok(())
    }

    /// Each lane adds to the `bytes` that the phase expects, and then arrives `counts` times. Returns their tokens.
    pub fn arrive_at_mbarriers(
        &mut self,
        address: Address,
        bytes: [u32; 32],
        counts: [u32; 32],
    ) -> Step<[u64; 32]> {
        let mut tokens = [0; 32];
        self.block.meetings.timeouts = 0;
        for (offset, lanes) in self.locate_mbarriers(address, atomic(true))? {
            let released = self.released(lanes);
            let (barrier, memory) = self.block.mbarrier_and_bytes(offset);
            for lane in each_lane(lanes) {
                barrier.land(memory);
                let Some(pending) = barrier.pending.checked_sub(counts[lane]) else {
                    let what =
                        format!("an arrival too many at an mbarrier that {}", barrier.lack());
                    return Err(Trouble::new(FaultKind::Barrier, lane, what));
                };
                tokens[lane] = barrier.phase.into();
                barrier.arriving.join(&released);
                (barrier.pending, barrier.bytes) =
                    (pending, barrier.bytes + i64::from(bytes[lane]));
                barrier.advance();
            }
        }
        Ok(tokens)
    }

    /// The lanes whose phase is complete, which they name by its lowest bit.
    pub fn test_mbarriers(&mut self, address: Address, phases: [u32; 32]) -> Step<u32> {
        let mut passed = 0;
        for (offset, lanes) in self.locate_mbarriers(address, atomic(false))? {
            let (barrier, memory) = self.block.mbarrier_and_bytes(offset);
            let through = |phase: u32| {
                each_lane(lanes).fold(0, |all, lane| all | ((phase ^ phases[lane]) & 1) << lane)
            };
            if through(barrier.phase) != lanes {
                barrier.land(memory);
            }
            let (through, complete) = (through(barrier.phase), barrier.complete.clone());
            self.acquire(through, &complete);
            passed |= through;
        }
        Ok(passed)
    }

    /// The fault of a lane whose phase will never be complete.
    pub fn endless_phase(&mut self, address: Address, lane: usize) -> Box<Trouble> {
        let address = self.addresses(address)[lane];
        let own = match self.find_mbarrier(address, lane) {
            Ok(offset) => offset,
            Err(trouble) => return trouble,
        };
        let all = &self.block.meetings.mbarriers;
        let mut trouble =
            Trouble::new(FaultKind::Barrier, lane, "an mbarrier that can never complete")
                .note(self.describe(address))
                .note(format!("it {}", all[&own].lack()));
        if let Some((_, other)) = all.iter().find(|&(&offset, it)| offset != own && it.pending == 0)
        {
            trouble = trouble.note(format!("another mbarrier {}", other.lack()));
        }
        trouble
    }
}
