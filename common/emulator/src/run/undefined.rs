//! Follows the values that a shuffle has taken from a lane that was not there.
//!
//! Such a value is undefined, but no fault until it is used: stored, branched on, or made an address.
//! Reductions and scans often make one and drop it.

use super::{Lanes, each_lane};
use crate::{
    FaultKind,
    code::{Flow, Slot, Source, Target, Usage, window},
    fault::{Step, Trouble},
};

/// The shuffle that a lane's value comes from.
#[derive(Clone, Copy, Default)]
struct Origin {
    op: u32,
    reader: u8,
    source: u8,
    /// Otherwise the source had exited, or never existed.
    is_outside_mask: bool,
}

/// Which lanes of one value are undefined.
#[derive(Clone, Copy, Default)]
struct Taint {
    lanes: u32,
    origins: [Origin; 32],
}

impl Taint {
    /// Takes the other's state in these lanes.
    fn assign(&mut self, other: &Self, lanes: u32) {
        self.lanes = self.lanes & !lanes | other.lanes & lanes;
        each_lane(other.lanes & lanes).for_each(|lane| self.origins[lane] = other.origins[lane]);
    }
}

/// A warp's undefined values.
#[derive(Default)]
pub struct Undefined {
    /// By frame and register. Nearly always there is none.
    held: Vec<((u32, Slot), Taint)>,
    /// Those that have been offered to a shuffle.
    offered: Taint,
}

impl Undefined {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.offered.lanes == 0
    }
}

impl Lanes<'_> {
    fn taint(&self, slot: Option<Slot>) -> Option<&Taint> {
        let key = (self.frame, slot?);
        self.threads.undefined.held.iter().find(|(held, _)| *held == key).map(|(_, taint)| taint)
    }

    fn taint_of(&self, source: Source) -> Taint {
        self.taint(source.slot()).copied().unwrap_or_default()
    }

    /// The active lanes write a value.
    fn set_taint(&mut self, slot: Slot, taint: &Taint) {
        let (key, held) = ((self.frame, slot), &mut self.threads.undefined.held);
        match held.iter_mut().find(|(held, _)| *held == key) {
            Some((_, present)) => present.assign(taint, self.mask),
            None => held.push((key, Taint { lanes: taint.lanes & self.mask, ..*taint })),
        }
        held.retain(|(_, taint)| taint.lanes != 0);
    }

    fn require_defined(&self, source: Source, lanes: u32) -> Step {
        let Some(taint) = self.taint(source.slot()).filter(|it| it.lanes & lanes != 0) else {
            return Ok(());
        };
        let user = (taint.lanes & lanes).trailing_zeros() as usize;
        let Origin { op, reader, source, is_outside_mask } = taint.origins[user];
        let (why, remedy) = match is_outside_mask {
            true => {
                ("is outside its mask", "name the source in the mask, and have it make the call")
            }
            false => (
                "has exited or does not exist",
                "keep the whole warp until the shuffle, with a neutral value in the lanes that have no data",
            ),
        };
        let what = format!("a shuffle from lane {source}, which {why}");
        let used = self.grid.kernel.program().describe([self.op].into_iter());
        let mut trouble = Trouble::new(FaultKind::Warp, reader.into(), what);
        trouble.op = Some(op);
        Err(trouble
            .note(format!("the result is undefined, and lane {user} uses it at {used}"))
            .note(remedy))
    }

    /// The lanes of `group` have come to an instruction.
    pub(super) fn follow_undefined(&mut self, group: u32) -> Step {
        let program = self.grid.kernel.program();
        let Flow { reads, writes, usage } = &program.flows[self.op as usize];
        if let Some(guard) = program.ops[self.op as usize].guard {
            self.require_defined(Source::Predicate(guard), group)?;
        }
        let lanes_where = |test: &dyn Fn(usize) -> bool| {
            each_lane(self.mask).filter(|&lane| test(lane)).fold(0, |lanes, lane| lanes | 1 << lane)
        };
        let mut result = Taint::default();
        match (*usage, &reads[..]) {
            (Usage::Selects, &[yes, no, choice]) => {
                let (choices, by_choice) = (self.get::<u32>(choice), self.taint_of(choice));
                result = self.taint_of(no);
                result.assign(&self.taint_of(yes), lanes_where(&|lane| choices[lane] != 0));
                result.assign(&by_choice, by_choice.lanes);
            }
            (Usage::Computes | Usage::Moves | Usage::Selects | Usage::Absorbs(_), _) => {
                for taint in reads.iter().filter_map(|read| self.taint(read.slot())) {
                    result.assign(taint, taint.lanes);
                }
                if let (Usage::Absorbs(value), 1..) = (*usage, result.lanes) {
                    for &read in reads.iter().take(2) {
                        let values = self.get::<u64>(read);
                        let absorbed =
                            lanes_where(&|lane| values[lane] == value) & !self.taint_of(read).lanes;
                        let addend = reads.get(2).map_or(0, |&it| self.taint_of(it).lanes);
                        result.lanes &= !absorbed | addend;
                    }
                }
            }
            (Usage::Shuffles, [value, others @ ..]) => {
                others.iter().try_for_each(|&read| self.require_defined(read, self.mask))?;
                let offered = self.taint_of(*value);
                self.threads.undefined.offered.assign(&offered, self.mask);
            }
            // What goes to the stack is not used yet, and is not followed further.
            (Usage::Stores(address), _) => {
                let addresses = self.addresses(address);
                let outside = lanes_where(&|lane| window::of(addresses[lane]) != window::LOCAL);
                self.require_defined(address.base, self.mask)?;
                reads.iter().try_for_each(|&read| self.require_defined(read, outside))?;
            }
            _ => reads.iter().try_for_each(|&read| self.require_defined(read, self.mask))?,
        }
        writes.iter().for_each(|&slot| self.set_taint(slot, &result));
        Ok(())
    }

    /// Each active lane has just shuffled from its source into `target`.
    pub fn observe_shuffle(&mut self, target: Target, sources: &[usize; 32]) {
        let (mut result, offered) = (Taint::default(), &self.threads.undefined.offered);
        for reader in each_lane(self.mask) {
            let (source, members) = (sources[reader], self.threads.members[reader]);
            let is_outside_mask = members & 1 << source == 0;
            result.origins[reader] = if is_outside_mask || self.threads.live & 1 << source == 0 {
                Origin { op: self.op, reader: reader as u8, source: source as u8, is_outside_mask }
            } else if offered.lanes & 1 << source != 0 {
                offered.origins[source]
            } else {
                continue;
            };
            result.lanes |= 1 << reader;
        }
        if let Some(slot) = target.slot().filter(|_| result.lanes != 0) {
            self.set_taint(slot, &result);
        }
    }
}
