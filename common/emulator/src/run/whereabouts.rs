//! Says where the threads of a kernel are, when it runs for long.

use super::{
    Grid,
    block::Block,
    cluster::Cluster,
    coordinates,
    warp::{Group, State, Warp},
    worker::Worker,
};
use crate::{
    Fault, FaultKind,
    fault::{Trouble, triple},
};
use std::{cmp::Reverse, sync::atomic::Ordering::Relaxed, time::Duration};

/// How many places are listed.
const PLACES: usize = 6;

/// Threads that do the same at one instruction, and the first of them.
struct Crowd<'a> {
    threads: u32,
    block: &'a Block,
    warp: &'a Warp,
    group: &'a Group,
}

impl Crowd<'_> {
    fn describe(&self, grid: &Grid) -> String {
        let activity = match self.group.state {
            State::Ready => "running",
            State::Polling => "polling memory",
            State::Waiting => "waiting for other warps",
            State::AtBarrier(_) => "waiting for the block",
            State::Gathering => "waiting for the warp",
        };
        let first = self.warp.storage.threads.first + self.group.lanes.trailing_zeros();
        format!(
            "{} thread(s) {activity} at {}, such as thread {} of block {}",
            self.threads,
            self.group.position(grid),
            triple(coordinates(first.into(), grid.launch.block)),
            triple(self.block.common.index),
        )
    }
}

/// Those that hold the others up come first.
fn crowds(workers: &[Worker]) -> Vec<Crowd<'_>> {
    let mut blocks: Vec<&Block> = workers.iter().flat_map(Worker::blocks).collect();
    blocks.sort_by_key(|block| block.common.number);
    let mut crowds = Vec::<Crowd>::new();
    for block in blocks {
        // The warps after the one that is running have only not had their turn.
        for warp in block.warps.iter().filter(|warp| warp.has_run) {
            for group in &warp.groups {
                let threads = group.lanes.count_ones();
                let is_alike = |it: &Group| (it.op, it.state) == (group.op, group.state);
                match crowds.iter_mut().find(|crowd| is_alike(crowd.group)) {
                    Some(crowd) => crowd.threads += threads,
                    None => crowds.push(Crowd { threads, block, warp, group }),
                }
            }
        }
    }
    let is_held_up = |group: &Group| !matches!(group.state, State::Ready | State::Polling);
    crowds.sort_by_key(|it| (is_held_up(it.group), Reverse(it.group.callers.len()), it.group.op));
    crowds
}

fn lines(grid: &Grid, workers: &[Worker]) -> Vec<String> {
    let started = grid.shared.next_block.load(Relaxed).min(grid.blocks());
    let finished = started - workers.iter().flat_map(Worker::blocks).count() as u64;
    let progress = format!("{finished} of its {} block(s) have finished", grid.blocks());
    let crowds = crowds(workers);
    let mut lines = vec![progress];
    lines.extend(crowds.iter().take(PLACES).map(|crowd| crowd.describe(grid)));
    let warps = workers.iter().flat_map(Worker::blocks).flat_map(|block| &block.warps);
    let unstarted =
        warps.filter(|warp| !warp.has_run).map(|warp| warp.storage.threads.live.count_ones());
    if let threads @ 1.. = unstarted.sum::<u32>() {
        lines.push(format!("{threads} thread(s) of those blocks have not had their turn yet"));
    }
    let is_polling = workers.iter().any(Worker::is_polling);
    if is_polling && started < grid.blocks() && started - finished >= grid.shared.capacity.into() {
        lines.push(format!(
            "{} block(s) cannot start until others finish, since the card holds {} at once: blocks \
             may wait for later ones only in a cooperative launch",
            grid.blocks() - started,
            grid.shared.capacity
        ));
    } else if !is_polling {
        lines.push("if a loop waits for another thread, it must use an atomic load: a plain one is made only once".into());
    }
    lines
}

pub fn notice(grid: &Grid, workers: &[Worker], spent: Duration) -> String {
    let (name, lines) = (grid.kernel.name(), lines(grid, workers).join("\n  "));
    format!("note: kernel `{name}` has run for {spent:.1?} on the emulator\n  {lines}")
}

/// The fault of passing the time limit.
pub fn timeout(grid: &Grid, workers: &[Worker], limit: Duration) -> Box<Fault> {
    let what = format!("a kernel that is still running at the time limit of {limit:?}");
    let mut trouble = Trouble::new(FaultKind::Timeout, 0, what);
    trouble.notes = lines(grid, workers);
    if let Some(Crowd { block, warp, group, .. }) = crowds(workers).first() {
        trouble.lane = group.lanes.trailing_zeros() as usize;
        return warp.fault(*trouble, group, grid, &block.common);
    }
    // Every worker is between two blocks, so the next one's start stands for the kernel.
    let next = &Cluster::new(grid).start(grid, grid.shared.next_block.load(Relaxed)).blocks[0];
    next.warps[0].fault(*trouble, &next.warps[0].groups[0], grid, &next.common)
}
