//! What instructions cost a GPU: warp instructions, sectors of global memory, wavefronts of shared.

use crate::{
    code::window,
    run::{Access, each_lane},
};
use std::ops::AddAssign;

const SECTOR_BYTES: u64 = 32;
const BANKS: usize = 32;

/// Requests to one kind of memory. A request is one instruction of one warp.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many there were.
    pub requests: u64,
    /// The sectors or wavefronts that they took.
    pub actual: u64,
    /// What they would have taken, had the same data been laid out well.
    pub ideal: u64,
}

/// The cost of an instruction, a source line or a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counts {
    /// PTX instructions, once for each warp.
    pub instructions: u64,
    /// The same, once for each active lane.
    pub thread_instructions: u64,
    /// In sectors.
    pub global_loads: Traffic,
    /// In sectors.
    pub global_stores: Traffic,
    /// Loads, stores and atomics, in wavefronts.
    pub shared: Traffic,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.actual += other.actual;
        self.ideal += other.ideal;
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.thread_instructions += other.thread_instructions;
        self.global_loads += other.global_loads;
        self.global_stores += other.global_stores;
        self.shared += other.shared;
    }
}

impl Traffic {
    /// What a better layout would save: uncoalesced sectors, or bank conflicts.
    pub fn excess(&self) -> u64 {
        self.actual - self.ideal
    }
}

impl Counts {
    /// How many of a warp's 32 lanes were active, on average.
    pub fn active_lanes(&self) -> f64 {
        self.thread_instructions as f64 / self.instructions.max(1) as f64
    }

    /// Counts the request of the lanes in `mask`, at these generic addresses.
    pub(crate) fn add_request(&mut self, addresses: &[u64; 32], mask: u32, access: Access) {
        // Nearly every request to shared memory is to neighbouring words, which are in different banks.
        let first = addresses[mask.trailing_zeros() as usize % 32] & !3;
        let span = addresses.iter().fold(0, |span, address| span | address.wrapping_sub(first));
        let is_conflict_free = span < 4 * BANKS as u64 && access.bytes <= 4 || span == 0;
        if is_conflict_free && mask == !0 && window::of(first) == window::SHARED {
            let phases = access.bytes.div_ceil(8).into();
            self.shared += Traffic { requests: 1, actual: phases, ideal: phases };
            return;
        }
        let (mut shared, mut own) = (0, 0);
        for (lane, &address) in addresses.iter().enumerate() {
            shared |= u32::from(window::of(address) == window::SHARED) << lane;
            own |= u32::from(address >= window::SHARED) << lane;
        }
        if mask & shared != 0 {
            self.shared += wavefronts(addresses, mask & shared, access.bytes);
        }
        // An atomic update is done in the L2 cache, and is neither a load nor a store.
        if mask & !own != 0 && access.reads != access.writes {
            *(if access.reads { &mut self.global_loads } else { &mut self.global_stores }) +=
                sectors(addresses, mask & !own, access.bytes);
        }
    }
}

/// An access is aligned to its size, so it lies in one sector.
fn sectors(addresses: &[u64; 32], mask: u32, bytes: u32) -> Traffic {
    let (mut sorted, mut count) = ([0; 32], 0);
    for lane in each_lane(mask) {
        sorted[count] = addresses[lane];
        count += 1;
    }
    let sorted = &mut sorted[..count];
    sorted.sort_unstable();
    let distinct = |unit: u64| {
        1 + sorted.windows(2).filter(|pair| pair[0] / unit != pair[1] / unit).count() as u64
    };
    let ideal = (distinct(1) * u64::from(bytes)).div_ceil(SECTOR_BYTES);
    Traffic { requests: 1, actual: distinct(SECTOR_BYTES), ideal }
}

/// A wavefront serves one word from each bank, so wide accesses go by halves or quarters of the warp.
/// Two such phases merge if the lanes share their addresses in pairs.
fn wavefronts(addresses: &[u64; 32], mask: u32, bytes: u32) -> Traffic {
    let is_paired = |distance: usize| {
        each_lane(mask).all(|lane| {
            mask & 1 << (lane ^ distance) == 0 || addresses[lane] == addresses[lane ^ distance]
        })
    };
    let lanes = match 128 / bytes.max(4) {
        lanes if lanes < 32 && (is_paired(1) || is_paired(2)) => 2 * lanes,
        lanes => lanes,
    };
    let phases = (0..32).step_by(lanes as usize).map(|first| mask & (!0 >> (32 - lanes)) << first);
    let mut traffic = Traffic { requests: 1, ..Traffic::default() };
    for phase in phases.filter(|&phase| phase != 0) {
        traffic.actual += conflict_degree(addresses, phase);
        traffic.ideal += 1;
    }
    traffic
}

/// The most different words that these lanes want of one bank. A wide access's first word stands for it.
fn conflict_degree(addresses: &[u64; 32], mask: u32) -> u64 {
    let (mut owners, mut most) = ([0u32; BANKS], 1);
    for lane in each_lane(mask) {
        let word = addresses[lane] / 4;
        let owners = &mut owners[word as usize % BANKS];
        if each_lane(*owners).all(|other| addresses[other] / 4 != word) {
            most = if *owners == 0 { most } else { most.max(owners.count_ones() + 1) };
            *owners |= 1 << lane;
        }
    }
    most.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(start: u64, stride: u64) -> [u64; 32] {
        std::array::from_fn(|lane| start + lane as u64 * stride)
    }

    #[test]
    fn sectors_follow_the_stride_and_the_alignment() {
        for (addresses, mask, bytes, expected) in [
            (spaced(0, 4), !0, 4, (4, 4)),
            (spaced(4, 4), !0, 4, (5, 4)),
            (spaced(0, 8), !0, 4, (8, 4)),
            (spaced(0, 1024), !0, 4, (32, 4)),
            (spaced(0, 0), !0, 4, (1, 1)),
            (spaced(0, 16), !0, 16, (16, 16)),
            (spaced(0, 1024), 0b101, 1, (2, 1)),
            (std::array::from_fn(|lane| 4 * (lane as u64 * 7 % 32)), !0, 4, (4, 4)),
        ] {
            let Traffic { actual, ideal, .. } = sectors(&addresses, mask, bytes);
            assert_eq!((actual, ideal), expected, "{addresses:?}");
        }
    }

    #[test]
    fn wavefronts_follow_the_banks() {
        for (stride, mask, bytes, expected) in [
            (4, !0, 4, (1, 1)),
            (0, !0, 4, (1, 1)),
            (1, !0, 1, (1, 1)),
            (8, !0, 4, (2, 1)),
            (128, !0, 4, (32, 1)),
            (132, !0, 4, (1, 1)),
            (128, 0xff, 4, (8, 1)),
            (8, !0, 8, (2, 2)),
            (0, !0, 8, (1, 1)),
            (16, !0, 16, (4, 4)),
            (32, !0, 16, (8, 4)),
        ] {
            let Traffic { actual, ideal, .. } = wavefronts(&spaced(0, stride), mask, bytes);
            assert_eq!((actual, ideal), expected, "{bytes} bytes every {stride}");
        }
    }
}
