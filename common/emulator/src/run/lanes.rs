//! What an instruction works on: the registers of a warp's active lanes.

use super::{Grid, block::Common, copies::Copies, undefined::Undefined, warpgroup::InFlight};
use crate::code::{Input, Predicate, Source, Target};
use std::array::from_fn;

/// One register of all 32 lanes. Its halves are apart, so that 32-bit work touches only one.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Register {
    pub low: [u32; 32],
    pub high: [u32; 32],
}

/// What a warp has besides its registers.
#[derive(Default)]
pub struct Threads {
    /// The number in the block of lane 0.
    pub first: u32,
    /// The lanes that have not exited.
    pub live: u32,
    /// Each lane's local memory, in words so that it is aligned.
    pub stacks: [Vec<u64>; 32],
    /// What each lane has offered to a shuffle or a vote.
    pub offers: [u64; 32],
    /// The mask that it gave there.
    pub members: [u32; 32],
    pub copies: [Copies; 32],
    /// How many groups of bulk stores each lane has ended.
    pub store_groups: [u32; 32],
    pub undefined: Undefined,
    pub in_flight: InFlight,
    /// The lanes that have arrived at the cluster's barrier, and those for which it has opened.
    pub at_cluster_barrier: u32,
    pub past_cluster_barrier: u32,
    /// The lanes whose `try_wait` has given up in this round.
    pub timed_out: u32,
    /// Whether an instruction has just looked for another thread's write.
    pub has_polled: bool,
}

pub struct Lanes<'a> {
    /// The lanes that execute the instruction.
    pub mask: u32,
    pub op: u32,
    /// The current function's.
    pub registers: &'a mut [Register],
    pub predicates: &'a mut [u32],
    /// Tells the function apart from its callers.
    pub frame: u32,
    pub frame_start: u32,
    pub frame_end: u32,
    pub threads: &'a mut Threads,
    pub block: &'a mut Common,
    pub grid: &'a Grid<'a>,
}

/// The lanes in a mask, lowest first.
#[inline(always)]
pub fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// `array::from_fn`, as the plain loop that the compiler turns into vector instructions.
#[inline(always)]
pub fn per_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; 32] {
    let mut values = [T::default(); 32];
    for (lane, place) in values.iter_mut().enumerate() {
        *place = value(lane);
    }
    values
}

#[inline(always)]
fn store(place: &mut [u32; 32], mask: u32, values: [u32; 32]) {
    *place = match mask {
        u32::MAX => values,
        _ => per_lane(|lane| if mask & 1 << lane != 0 { values[lane] } else { place[lane] }),
    };
}

/// A Rust type that a register can be read as.
pub trait Lane: Copy + Default + Send + Sync + 'static {
    const IS_WIDE: bool = size_of::<Self>() == 8;
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
}

macro_rules! lane_types {
    ($($ty:ty: $bits:ty,)*) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

lane_types!(u32: u32, i32: u32, f32: u32, u64: u64, i64: u64, f64: u64,);

impl Lanes<'_> {
    pub fn first_lane(&self) -> usize {
        self.mask.trailing_zeros() as usize
    }

    #[inline(always)]
    pub fn predicate(&self, Predicate { index, is_negated }: Predicate) -> u32 {
        self.predicates[index as usize] ^ if is_negated { u32::MAX } else { 0 }
    }

    #[inline(always)]
    pub fn set_predicate(&mut self, index: u32, bits: u32) {
        let place = &mut self.predicates[index as usize];
        *place = *place & !self.mask | bits & self.mask;
    }

    /// Every lane's value, active or not.
    #[inline(always)]
    pub fn get<T: Lane>(&self, source: Source) -> [T; 32] {
        match source {
            Source::Wide(index) if T::IS_WIDE => {
                let Register { low, high } = &self.registers[index as usize];
                per_lane(|lane| T::from_bits(u64::from(high[lane]) << 32 | u64::from(low[lane])))
            }
            Source::Narrow(index) | Source::Wide(index) => {
                let low = &self.registers[index as usize].low;
                per_lane(|lane| T::from_bits(low[lane].into()))
            }
            Source::Constant(bits) => [T::from_bits(bits); 32],
            _ => {
                let values = self.get_other(source);
                per_lane(|lane| T::from_bits(values[lane]))
            }
        }
    }

    #[inline(never)]
    fn get_other(&self, source: Source) -> [u64; 32] {
        match source {
            Source::Predicate(predicate) => {
                from_fn(|lane| u64::from(self.predicate(predicate) >> lane & 1))
            }
            Source::Special(special) => self.special(special),
            Source::Frame(offset) => [u64::from(self.frame_start) + u64::from(offset); 32],
            Source::Narrow(_) | Source::Wide(_) | Source::Constant(_) => self.get(source),
        }
    }

    /// Writes a register that is as wide as `T`.
    #[inline(always)]
    pub fn set<T: Lane>(&mut self, index: u32, values: [T; 32]) {
        let Register { low, high } = &mut self.registers[index as usize];
        store(low, self.mask, per_lane(|lane| values[lane].to_bits() as u32));
        if T::IS_WIDE {
            store(high, self.mask, per_lane(|lane| (values[lane].to_bits() >> 32) as u32));
        }
    }

    /// Any operand, extended to 64 bits as its type is.
    #[inline(never)]
    pub fn read(&self, (source, ty): Input) -> [u64; 32] {
        let values = self.get::<u64>(source);
        per_lane(|lane| ty.extend(values[lane]))
    }

    /// Writes as many of the low bits as the target has.
    #[inline(never)]
    pub fn write(&mut self, target: Target, values: &[u64; 32]) {
        match target {
            Target::Narrow(index) => self.set(index, per_lane(|lane| values[lane] as u32)),
            Target::Wide(index) => self.set(index, *values),
            Target::Predicate(index) => {
                self.set_predicate(
                    index,
                    (0..32).fold(0, |bits, lane| bits | (values[lane] as u32 & 1) << lane),
                );
            }
            Target::Nowhere => {}
        }
    }
}

/// Each address that some of these lanes have, and those lanes.
pub fn by_address(addresses: &[u64; 32], mut lanes: u32) -> impl Iterator<Item = (u64, u32)> {
    std::iter::from_fn(move || {
        let address = addresses[each_lane(lanes).next()?];
        let same = lanes
            & (0..32).fold(0, |same, lane| same | u32::from(addresses[lane] == address) << lane);
        lanes &= !same;
        Some((address, same))
    })
}
