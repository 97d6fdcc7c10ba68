//! One warp: its lanes part at branches, and join again.
//!
//! Lanes at the same instruction form a group. The group that is furthest behind runs first, so it
//! catches up with the others where the paths meet. Results do not depend on that guess: an
//! instruction that needs other lanes waits for them, as on a GPU since Volta.

use super::{
    Grid, Lanes,
    barrier::Wait,
    block::Common,
    calls::{self, Frame},
    collectives::offer,
    coordinates,
    copies::Copies,
    each_lane,
    lanes::{Register, Threads},
};
use crate::{
    Fault, FaultKind,
    code::{Action, Op},
    fault::{Step, Trouble},
};
use std::cmp::Reverse;

/// After this many turns of a loop that polls memory, a group lets others run.
const PATIENCE: u32 = 8;

#[derive(Clone)]
pub struct Group {
    pub lanes: u32,
    /// Its next instruction; while it waits, the one that it waits at.
    pub op: u32,
    /// The last conditional branch that it met in this function.
    pub branch: Option<u32>,
    pub frame: Frame,
    /// For each call in progress, its instruction and the caller's frame.
    pub callers: Vec<(u32, Frame)>,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    Polling,
    /// At an [`Action::Wait`], which it tries again at each turn.
    Waiting,
    AtBarrier(Wait),
    /// At a collective, until the lanes in its mask are at one with the same mask.
    Gathering,
}

#[derive(Default)]
pub struct Storage {
    pub registers: Vec<Register>,
    pub predicates: Vec<u32>,
    pub threads: Threads,
}

pub struct Warp {
    pub storage: Storage,
    pub groups: Vec<Group>,
    /// It lasts across barriers, since a loop that polls may have some.
    patience: u32,
    pub has_run: bool,
}

impl Storage {
    pub fn lanes<'a>(
        &'a mut self,
        group: &Group,
        grid: &'a Grid<'a>,
        block: &'a mut Common,
    ) -> Lanes<'a> {
        Lanes {
            mask: group.lanes,
            op: group.op,
            registers: &mut self.registers[group.frame.registers.start as usize..],
            predicates: &mut self.predicates[group.frame.predicates.start as usize..],
            frame: group.frame.predicates.start,
            frame_start: group.frame.stack.start,
            frame_end: group.frame.stack.end,
            threads: &mut self.threads,
            block,
            grid,
        }
    }
}

impl Group {
    /// Takes some of the lanes out, into a group of their own that goes on at `op`.
    pub fn split_off(&mut self, lanes: u32, op: u32) -> Self {
        self.lanes &= !lanes;
        Self { lanes, op, ..self.clone() }
    }

    /// Where it is in the user's source, which for library code means where that was called.
    pub fn position(&self, grid: &Grid) -> String {
        let calls = self.callers.iter().rev().map(|(call, _)| *call);
        grid.kernel.program().describe([self.op].into_iter().chain(calls))
    }
}

impl Warp {
    pub fn new(first_thread: u32) -> Self {
        let threads = Threads { first: first_thread, ..Threads::default() };
        Self {
            storage: Storage { threads, ..Storage::default() },
            groups: Vec::new(),
            patience: PATIENCE,
            has_run: false,
        }
    }

    pub fn start(&mut self, grid: &Grid) {
        let lanes = grid.lanes_from(self.storage.threads.first);
        self.storage.threads.live = lanes;
        self.storage.threads.copies.iter_mut().for_each(Copies::clear);
        self.has_run = false;
        let threads = &mut self.storage.threads;
        (threads.undefined, threads.in_flight, threads.store_groups) = Default::default();
        (threads.at_cluster_barrier, threads.past_cluster_barrier, threads.timed_out) = (0, 0, 0);
        self.groups.clear();
        self.groups.push(calls::enter_kernel(&mut self.storage, grid.kernel.function(), lanes));
    }

    pub fn has_exited(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn has(&self, state: State) -> bool {
        self.groups.iter().any(|group| group.state == state)
    }

    /// Runs until no lane can go on, and then returns true, unless the block must stop first.
    pub fn run(&mut self, grid: &Grid, block: &mut Common) -> Result<bool, Box<Fault>> {
        let paused =
            self.groups.iter_mut().filter(|it| matches!(it.state, State::Polling | State::Waiting));
        paused.for_each(|group| group.state = State::Ready);
        if self.patience == 0 {
            self.patience = PATIENCE;
        }
        self.has_run = true;
        while let Some((mut group, meeting)) = self.next_group() {
            let outcome = match block.is_observed {
                true => self.run_group::<true>(&mut group, meeting, grid, block),
                false => self.run_group::<false>(&mut group, meeting, grid, block),
            };
            if let Some(trouble) = block.sanitizer.as_mut().and_then(|it| it.suspicion.take()) {
                grid.shared.suspect(block.number, self.fault(*trouble, &group, grid, block));
            }
            outcome.map_err(|trouble| self.fault(*trouble, &group, grid, block))?;
            if group.lanes != 0 {
                self.groups.push(group);
            }
            self.finish_collectives(grid, block)?;
            if !self.has_exited() && block.must_stop(grid) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn fault(
        &self,
        Trouble { kind, lane, op, what, notes }: Trouble,
        group: &Group,
        grid: &Grid,
        block: &Common,
    ) -> Box<Fault> {
        let thread =
            coordinates(u64::from(self.storage.threads.first) + lane as u64, grid.launch.block);
        let group = Group { op: op.unwrap_or(group.op), ..group.clone() };
        let (kernel, position) = (grid.kernel.function().name.clone(), group.position(grid));
        Box::new(Fault { kind, what, kernel, block: block.index, thread, position, notes })
    }

    /// Takes out the group that is furthest behind, with all that are at the same place. Also returns
    /// the instruction at which it will meet the next.
    fn next_group(&mut self) -> Option<(Group, u32)> {
        let ready = self.groups.iter().enumerate().filter(|(_, group)| group.state == State::Ready);
        let (index, _) = ready.min_by_key(|(_, group)| (Reverse(group.callers.len()), group.op))?;
        let (mut group, mut meeting) = (self.groups.swap_remove(index), u32::MAX);
        self.groups.retain(|other| {
            if other.state == State::Ready
                && other.frame == group.frame
                && other.callers == group.callers
            {
                if other.op == group.op {
                    group.lanes |= other.lanes;
                    return false;
                }
                meeting = meeting.min(other.op);
            }
            true
        });
        Some((group, meeting))
    }

    /// Runs a group until its lanes part, wait, call, return or reach `meeting`.
    fn run_group<const IS_OBSERVED: bool>(
        &mut self,
        group: &mut Group,
        meeting: u32,
        grid: &Grid,
        block: &mut Common,
    ) -> Step {
        let (ops, all) = (&grid.kernel.program().ops[..], group.lanes);
        let mut lanes = self.storage.lanes(group, grid, block);
        let mut executed = 0;
        let stop = loop {
            if group.op >= meeting {
                break Ok(None);
            }
            let op = &ops[group.op as usize];
            executed += 1;
            (lanes.op, lanes.mask) =
                (group.op, op.guard.map_or(all, |guard| all & lanes.predicate(guard)));
            if IS_OBSERVED && let Err(trouble) = lanes.observe_instruction(all) {
                break Err(trouble);
            }
            match &op.action {
                Action::Branch(_) if op.guard.is_some() && lanes.mask == 0 => {
                    group.branch = Some(group.op)
                }
                _ if lanes.mask == 0 => {}
                Action::Run(effect) => {
                    if let Err(trouble) = effect(&mut lanes) {
                        break Err(trouble);
                    }
                }
                Action::Wait(attempt) if lanes.mask == all => match attempt(&mut lanes) {
                    Ok(true) => {}
                    Ok(false) => {
                        (group.state, executed) = (State::Waiting, executed - 1);
                        if IS_OBSERVED {
                            lanes.forget_instruction();
                        }
                        break Ok(None);
                    }
                    Err(trouble) => break Err(trouble),
                },
                &Action::Branch(target) => {
                    let (is_loop, staying) = (target <= group.op, all & !lanes.mask);
                    group.branch = op.guard.map(|_| group.op).or(group.branch);
                    if staying != 0 {
                        self.groups.push(group.split_off(staying, group.op + 1));
                    }
                    group.op = target;
                    if is_loop && std::mem::take(&mut lanes.threads.has_polled) {
                        self.patience = self.patience.saturating_sub(1);
                        group.state =
                            if self.patience == 0 { State::Polling } else { State::Ready };
                    }
                    let countdown = &mut lanes.block.countdown;
                    *countdown = countdown.saturating_sub(is_loop.into());
                    if staying != 0 || group.state == State::Polling || *countdown == 0 {
                        break Ok(None);
                    }
                    continue;
                }
                Action::Collective(collective) if lanes.mask == all => {
                    let members = match offer(collective, &mut lanes) {
                        Ok(members) => members,
                        Err(trouble) => break Err(trouble),
                    };
                    // Lanes with another mask are at another collective, though the instruction is one.
                    let mask_of = |lane: usize| lanes.threads.members[lane] & lanes.threads.live;
                    let first = mask_of(all.trailing_zeros() as usize);
                    let others = each_lane(all).filter(|&lane| mask_of(lane) != first);
                    let others = others.fold(0, |others, lane| others | 1 << lane);
                    if others != 0 {
                        self.groups.push(group.split_off(others, group.op));
                    }
                    if others != 0 || members & lanes.threads.live & !all != 0 {
                        group.state = State::Gathering;
                        break Ok(None);
                    }
                    if let Err(trouble) = (collective.finish)(&mut lanes) {
                        break Err(trouble);
                    }
                }
                // The guard parts the lanes, and those that pass it come back here.
                _ if lanes.mask != all => {
                    self.groups.push(group.split_off(all & !lanes.mask, group.op + 1));
                    break Ok(None);
                }
                action => break Ok(Some(action)),
            }
            group.op += 1;
        };
        lanes.block.executed += executed * u64::from(all.count_ones());
        stop?.map_or(Ok(()), |action| self.transfer(action, group, grid, block))
    }

    /// Executes an instruction that does more to a group than move it on.
    fn transfer(
        &mut self,
        action: &Action,
        group: &mut Group,
        grid: &Grid,
        block: &mut Common,
    ) -> Step {
        let (first, is_in_kernel) =
            (group.lanes.trailing_zeros() as usize, group.callers.is_empty());
        block.countdown = block.countdown.saturating_sub(1);
        // Lanes that disagree on where to go stay here, and get their turn later.
        let mut agreed = |source| {
            let values = self.storage.lanes(group, grid, block).get::<u64>(source);
            let others = each_lane(group.lanes).filter(|&lane| values[lane] != values[first]);
            let others = others.fold(0, |mask, lane| mask | 1 << lane);
            if others != 0 {
                self.groups.push(group.split_off(others, group.op));
            }
            values[first]
        };
        match action {
            Action::Switch(index, targets) => {
                let target = targets.get(agreed(*index) as u32 as usize);
                group.op = *target.ok_or_else(|| {
                    Trouble::new(FaultKind::BadTarget, first, "a jump past the end of its table")
                })?;
            }
            Action::Call(call) => {
                let address = agreed(call.callee);
                calls::call(&mut self.storage, group, call, address, grid, block)?;
            }
            Action::Return if !is_in_kernel => calls::leave(&mut self.storage, group, grid),
            Action::Return | Action::Exit => {
                self.storage.threads.live &= !std::mem::take(&mut group.lanes)
            }
            Action::Barrier(barrier) => {
                let number = agreed(barrier.number);
                group.state = State::AtBarrier(Wait::new(
                    barrier,
                    number,
                    &self.storage.lanes(group, grid, block),
                )?);
            }
            Action::Trap => {
                // All of a function's checks share one `trap`, so the line that matters is the check's.
                let program = grid.kernel.program();
                let is_bare = |branch: &u32| {
                    let jumps_here =
                        |op: &Op| matches!(op.action, Action::Branch(to) if to == group.op);
                    *branch + 1 == group.op
                        || program.ops[*branch as usize..].iter().take(2).any(jumps_here)
                };
                group.op = group.branch.filter(is_bare).unwrap_or(group.op);
                let what = "a trap: a panic, or an index out of bounds (a build with CUDA_SAMPLES_DEBUG=1 says which)";
                return Err(Trouble::new(FaultKind::Trap, first, what));
            }
            Action::Run(_) | Action::Wait(_) | Action::Branch(_) | Action::Collective(_) => {
                unreachable!("run_group's own")
            }
        }
        Ok(())
    }
}
