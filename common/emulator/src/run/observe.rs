//! The one point that every instruction and every access passes, when a launch is observed.

use super::{Access, Lanes};
use crate::{code::Address, fault::Step, ptx::Space};

impl Lanes<'_> {
    /// The lanes in `group` have come to an instruction, whether or not its guard lets them execute it.
    #[inline(always)]
    pub(super) fn observe_instruction(&mut self, group: u32) -> Step {
        if let Some(counts) = self.block.counts.get_mut(self.op as usize) {
            counts.instructions += 1;
            counts.thread_instructions += u64::from(group.count_ones());
        }
        if !self.threads.in_flight.is_empty() {
            self.follow_in_flight()?;
        }
        if self.threads.undefined.is_empty() { Ok(()) } else { self.follow_undefined(group) }
    }

    /// The active lanes will come to this instruction again, and it is to count once.
    pub(super) fn forget_instruction(&mut self) {
        if let Some(counts) = self.block.counts.get_mut(self.op as usize) {
            counts.instructions -= 1;
            counts.thread_instructions -= u64::from(self.mask.count_ones());
        }
    }

    /// The active lanes are about to make an access, which has been checked.
    #[inline(always)]
    pub fn observe_access(&mut self, address: Address, access: Access) -> Step {
        if self.block.is_observed { self.observe(address, access) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn observe(&mut self, address: Address, access: Access) -> Step {
        self.count_request(address, access);
        if self.block.sanitizer.is_some()
            && !matches!(address.space, Space::Local | Space::Parameter)
        {
            let addresses = self.addresses(address);
            self.sanitize(&addresses, self.mask, access)?;
            if access.is_atomic && access.writes {
                self.publish(&addresses, access);
            }
        }
        Ok(())
    }

    pub(super) fn count_request(&mut self, address: Address, access: Access) {
        let is_counted = matches!(address.space, Space::Generic | Space::Global | Space::Shared);
        if is_counted && !self.block.counts.is_empty() {
            let addresses = self.addresses(address);
            let neighbours = self.grid.kernel.program().neighbours[self.op as usize];
            if let Some(bytes) = neighbours.widen(&addresses, self.mask, access.bytes) {
                let counts = &mut self.block.counts[self.op as usize];
                counts.add_request(&addresses, self.mask, Access { bytes, ..access });
            }
        }
    }
}
