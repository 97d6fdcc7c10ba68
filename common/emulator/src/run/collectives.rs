//! How a warp's lanes meet at a shuffle, a vote or a warp barrier.

use super::{
    Grid, Lanes,
    block::Common,
    each_lane,
    warp::{Group, State, Warp},
};
use crate::{
    Fault, FaultKind,
    code::{Action, Collective},
    fault::{Step, Trouble},
};

/// The collective that a group is waiting at.
fn gathering<'a>(group: &Group, grid: &'a Grid) -> Option<&'a Collective> {
    match &grid.kernel.program().ops[group.op as usize].action {
        Action::Collective(collective) if group.state == State::Gathering => Some(collective),
        _ => None,
    }
}

impl Warp {
    /// The fault of two groups that wait for each other at collectives that do not match, if there are such.
    pub(super) fn mismatch(&self, grid: &Grid, block: &Common) -> Option<Box<Fault>> {
        let waiting = self.groups.iter().filter_map(|it| Some((it, gathering(it, grid)?)));
        let mut waiting: Vec<_> = waiting.collect();
        waiting.sort_by_key(|(group, _)| group.lanes.trailing_zeros());
        let lane = |group: &Group| group.lanes.trailing_zeros() as usize;
        let mask = |group: &Group| self.storage.threads.members[lane(group)];
        waiting.iter().find_map(|&(group, ours)| {
            let &(other, theirs) = waiting.iter().find(|(other, theirs)| {
                other.lanes & mask(group) != 0 && (mask(other) != mask(group) || theirs.opcode != ours.opcode)
            })?;
            let note = format!(
                "it waits in `{}` with mask {:#x}, and lane {} in `{}` with mask {:#x} at {}",
                ours.opcode, mask(group), lane(other), theirs.opcode, mask(other), other.position(grid)
            );
            let trouble = Trouble::new(FaultKind::Warp, lane(group), "lanes at different collectives");
            let remedy = "every lane in a mask must make the same call with that mask: move it out of the branch";
            Some(self.fault(*trouble.note(note).note(remedy), group, grid, block))
        })
    }

    /// Finishes each collective whose members have all arrived, or have exited.
    pub(super) fn finish_collectives(
        &mut self,
        grid: &Grid,
        block: &mut Common,
    ) -> Result<(), Box<Fault>> {
        if self.groups.iter().all(|group| group.state != State::Gathering) {
            return Ok(());
        }
        let live = self.storage.threads.live;
        let masks = self.storage.threads.members.map(|mask| mask & live);
        let mut opcodes = [None; 32];
        for group in &self.groups {
            each_lane(group.lanes)
                .for_each(|lane| opcodes[lane] = gathering(group, grid).map(|it| &it.opcode));
        }
        // A member with another mask or opcode is at an earlier collective, and has yet to come to this one.
        let has_all = |lane: usize, present: u32| {
            masks[lane] & !present == 0
                && each_lane(masks[lane])
                    .all(|it| (masks[it], opcodes[it]) == (masks[lane], opcodes[lane]))
        };
        let is_ready = |group: &Group, present: u32| {
            group.state == State::Gathering && each_lane(group.lanes).all(|it| has_all(it, present))
        };
        // A group that cannot finish is of no use to those that wait for it.
        let mut present = u32::MAX;
        loop {
            let ready = self.groups.iter().filter(|group| is_ready(group, present));
            match ready.fold(0, |lanes, group| lanes | group.lanes) {
                0 => return Ok(()),
                lanes if lanes == present => break,
                lanes => present = lanes,
            }
        }
        for index in 0..self.groups.len() {
            let group = &self.groups[index];
            if let Some(collective) = gathering(group, grid)
                && is_ready(group, present)
            {
                let outcome = (collective.finish)(&mut self.storage.lanes(group, grid, block));
                outcome.map_err(|trouble| self.fault(*trouble, group, grid, block))?;
                self.groups[index].state = State::Ready;
                self.groups[index].op += 1;
            }
        }
        Ok(())
    }
}

/// Puts out the lanes' values for the others, and returns the lanes that they wait for.
pub fn offer(collective: &Collective, lanes: &mut Lanes) -> Step<u32> {
    let (members, values) = (lanes.get::<u32>(collective.members), lanes.read(collective.offer));
    if lanes.block.sanitizer.is_some()
        && let Some(lane) = each_lane(lanes.mask).find(|&lane| members[lane] & 1 << lane == 0)
    {
        let what = format!("a caller of `{}` that is outside its own mask", collective.opcode);
        let note = format!(
            "lane {lane} is not in {:#x}: only the lanes in a mask may make the call",
            members[lane]
        );
        return Err(Trouble::new(FaultKind::Warp, lane, what).note(note));
    }
    Ok(each_lane(lanes.mask).fold(0, |all, lane| {
        lanes.threads.offers[lane] = values[lane];
        lanes.threads.members[lane] = members[lane];
        all | members[lane]
    }))
}
