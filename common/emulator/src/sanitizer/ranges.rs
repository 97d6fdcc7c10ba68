//! The accesses of copies, of fills and of the host, each of which is to a whole range.

use super::{Actor, Command, Horizon, PAGE_BYTES, Stamp, Turn, explain, history::Rivals};
use crate::{Memory, run::Access};
use std::{panic::Location, sync::Arc};

/// A copy, a fill, or a line of the host's code, as the sanitizer knows it.
#[derive(Clone)]
pub struct Accessor(Arc<Command>);

impl Memory {
    /// A copy or a fill that starts now. `what` describes it.
    #[doc(hidden)]
    pub fn transfer(&self, what: String, turn: Arc<Turn>) -> Accessor {
        Accessor(self.history().begin(Actor::Transfer(what), 1, Some(turn)))
    }

    #[doc(hidden)]
    pub fn host(&self, line: &'static Location<'static>, turn: Arc<Turn>) -> Accessor {
        Accessor(self.history().begin(Actor::Host(line), 1, Some(turn)))
    }

    /// Records an access, or describes the race that it is in. It ignores what is in no allocation.
    #[doc(hidden)]
    pub fn record(
        &self,
        by: &Accessor,
        address: u64,
        bytes: u64,
        writes: bool,
    ) -> Result<(), String> {
        let Some(allocation) = self.find(address) else { return Ok(()) };
        let (command, history, mut rivals) = (&*by.0, self.history(), Rivals::default());
        let access = if writes { Access::write(1) } else { Access::read(1) };
        let this = Stamp::new(command.serials.start, 0, access, 0);
        let mut start = (address - allocation.label.start) as usize;
        let end = (start + bytes as usize).min(allocation.label.size as usize);
        while start < end {
            let (page, first) = (start / PAGE_BYTES, start % PAGE_BYTES);
            let length = (end - start).min(PAGE_BYTES - first);
            let mut page = allocation.shadow().page(page);
            let cells = page.cells(first..first + length);
            let grain = length / cells.len();
            for (index, cell) in cells.iter_mut().enumerate() {
                let is_known = |earlier: Stamp| {
                    [0, this.serial].contains(&earlier.serial)
                        || rivals.of(earlier, command, history).is_none()
                };
                if let Err(earlier) = cell.record(this, is_known) {
                    let place =
                        self.describe(allocation.label.start + (start + index * grain) as u64);
                    let [other, remedy] = explain(earlier, this, false, command, history);
                    let (kind, who) = (if writes { "write" } else { "read" }, command.who());
                    return Err(format!(
                        "a race in global memory: {kind} by {who}\n  {place}\n  {other}\n  {remedy}"
                    ));
                }
            }
            start += length;
        }
        Ok(())
    }

    /// Says that all work to come follows this past.
    #[doc(hidden)]
    pub fn forget(&self, past: &Horizon) {
        self.history().forget(past);
    }
}
