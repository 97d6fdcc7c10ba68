//! The asynchronous copies that a thread has started.
//!
//! A copy lands as late as it may: when its thread waits for it. Until then its place holds NaNs and
//! counts as uninitialised, so a missing wait shows.

use super::{Access, Lanes, each_lane};
use crate::{
    FaultKind,
    code::{Address, Source},
    fault::{Step, Trouble},
    lower::load,
    ptx::Space,
};
use std::collections::VecDeque;

struct Copy {
    group: usize,
    /// A generic address.
    to: u64,
    access: Access,
    data: [u8; 16],
}

#[derive(Default)]
pub struct Copies {
    pending: VecDeque<Copy>,
    /// How many groups have been ended, which is also the number of the open one.
    groups: usize,
}

impl Lanes<'_> {
    /// Starts to copy `bytes`, of which the first `read` come from memory and the rest are zeros.
    pub fn start_copy(&mut self, to: Address, from: Address, bytes: u32, read: Source) -> Step {
        let (targets, sources, reads) =
            (self.addresses(to), self.addresses(from), self.get::<u32>(read));
        self.count_request(from, Access::read(bytes));
        self.count_request(to, Access::write(bytes));
        for lane in each_lane(self.mask) {
            let (source, read, mut data) = (sources[lane], reads[lane], [0; 16]);
            if read > bytes {
                let what = "an asynchronous copy that reads more than it writes";
                return Err(Trouble::new(FaultKind::IllegalAddress, lane, what));
            }
            // A part of the bytes need not be a size that can be checked at once.
            let piece = if read == bytes { bytes } else { 1 };
            for start in (0..read).step_by(piece as usize) {
                let address = source.wrapping_add(start.into());
                let place = self.locate_lane(address, lane, Space::Global, Access::read(piece))?;
                for i in 0..piece as usize {
                    // SAFETY: the piece has just been checked.
                    data[start as usize + i] = unsafe { load(place.add(i), 1) } as u8;
                }
            }

            let copy = Copy {
                group: self.threads.copies[lane].groups,
                to: targets[lane],
                access: Access::write(bytes),
                data,
            };
            let place = self.locate_lane(copy.to, lane, Space::Shared, copy.access)?;
            // SAFETY: the place has just been checked, and only this host thread has the block.
            unsafe { place.write_bytes(0xff, bytes as usize) };
            if let Some(sanitizer) = &mut self.block.sanitizer {
                let start = place.addr() - self.block.shared.as_ptr().addr();
                sanitizer.forget(start, bytes as usize);
            }
            self.threads.copies[lane].pending.push_back(copy);
        }
        Ok(())
    }

    pub fn end_copy_group(&mut self) {
        each_lane(self.mask).for_each(|lane| self.threads.copies[lane].groups += 1);
    }

    /// Lands the copies of all groups but the `latest`.
    pub fn wait_for_copies(&mut self, latest: usize) -> Step {
        self.land_copies(|open| open.saturating_sub(latest))
    }

    /// Lands the groups before the one that `first_left` gives, from the number of the open one.
    pub fn land_copies(&mut self, first_left: impl Fn(usize) -> usize) -> Step {
        for lane in each_lane(self.mask) {
            let first_left = first_left(self.threads.copies[lane].groups);
            while let Some(copy) =
                self.threads.copies[lane].pending.pop_front_if(|it| it.group < first_left)
            {
                let place = self.locate_lane(copy.to, lane, Space::Shared, copy.access)?;
                // SAFETY: as in `start_copy`.
                unsafe { place.copy_from(copy.data.as_ptr(), copy.access.bytes as usize) };
            }
        }
        Ok(())
    }
}

impl Copies {
    /// For the next block.
    pub fn clear(&mut self) {
        self.pending.clear();
    }
}
