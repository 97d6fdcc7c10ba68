//! A block's barriers: when they open, and what is said when one never will.

use super::{
    Grid, Lanes,
    block::Common,
    coordinates, each_lane,
    sanitize::Sanitizer,
    warp::{Group, State, Warp},
};
use crate::{
    Fault, FaultKind,
    code::{Action, Barrier},
    fault::{Step, Trouble, triple},
};

pub const COUNT: usize = 16;

/// A group's place at a barrier.
#[derive(Clone, Copy, PartialEq)]
pub struct Wait {
    number: usize,
    /// How many threads open it, if not all that are left.
    threads: Option<u32>,
    yes_votes: u32,
}

impl Wait {
    pub fn new(barrier: &Barrier, number: u64, lanes: &Lanes) -> Step<Self> {
        let (first, number) = (lanes.first_lane(), number as u32 as usize);
        let threads = barrier.threads.map(|source| lanes.get::<u32>(source)[first]);
        if number >= COUNT
            || threads.is_some_and(|threads| threads == 0 || !threads.is_multiple_of(32))
        {
            let what = "a barrier's number must be below 16, and its count a multiple of 32";
            return Err(Trouble::new(FaultKind::Barrier, first, what));
        }
        let votes = barrier.reduction.as_ref().map(|reduction| lanes.get::<u32>(reduction.vote));
        let yes_votes =
            votes.map_or(0, |votes| each_lane(lanes.mask).map(|lane| votes[lane] & 1).sum());
        Ok(Self { number, threads, yes_votes })
    }
}

fn wait_of(group: &Group) -> Option<Wait> {
    if let State::AtBarrier(wait) = group.state { Some(wait) } else { None }
}

fn instruction<'a>(group: &Group, grid: &'a Grid) -> &'a Barrier {
    match &grid.kernel.program().ops[group.op as usize].action {
        Action::Barrier(barrier) => barrier,
        _ => unreachable!("the group is at a barrier"),
    }
}

/// A warp counts once all of its lanes that have not exited are at the barrier.
fn has_arrived(warp: &Warp, number: usize) -> bool {
    !warp.has_exited()
        && warp.groups.iter().all(|group| wait_of(group).is_some_and(|wait| wait.number == number))
}

/// Opens every barrier that is complete, and tells whether any thread can go on.
pub fn release(warps: &mut [Warp], grid: &Grid, block: &mut Common) -> Result<bool, Box<Fault>> {
    let mut waits: Vec<Wait> =
        warps.iter().flat_map(|warp| &warp.groups).filter_map(wait_of).collect();
    waits.sort_by_key(|wait| wait.number);
    waits.dedup_by_key(|wait| wait.number);

    let mut has_released = false;
    for Wait { number, threads, .. } in waits {
        let those = |test: &dyn Fn(&Warp) -> bool| {
            warps
                .iter()
                .enumerate()
                .fold(0, |all, (index, warp)| all | u32::from(test(warp)) << index)
        };
        let (arrived, left) =
            (those(&|warp| has_arrived(warp, number)), those(&|warp| !warp.has_exited()));
        match threads {
            Some(threads) => {
                has_released |= count_in(warps, arrived, (number, threads), grid, block)
            }
            None if arrived == left => {
                require_whole_block(warps, grid, block)?;
                block.arrivals[number] = 0;
                block.sanitizer.iter_mut().for_each(|it| it.order.block_barrier());
                pass(warps, arrived, grid, block);
                has_released = true;
            }
            None => {}
        }
    }
    Ok(has_released)
}

/// A barrier with a count opens each time that so many threads have come, and orders only those.
fn count_in(
    warps: &mut [Warp],
    arrived: u32,
    (number, threads): (usize, u32),
    grid: &Grid,
    block: &mut Common,
) -> bool {
    let (mut waiting, mut has_released) = (0u32, false);
    for index in each_lane(arrived) {
        if instruction(&warps[index].groups[0], grid).waits {
            waiting |= 1 << index;
        } else {
            block.arrivals[number] += 1;
            block.sanitizer.iter_mut().for_each(|it| it.order.arrive(number, index as u32));
            pass(warps, 1 << index, grid, block);
            has_released = true;
        }
        if 32 * (waiting.count_ones() + block.arrivals[number]) >= threads {
            if let Some(Sanitizer { order, .. }) = &mut block.sanitizer {
                each_lane(waiting).for_each(|warp| order.arrive(number, warp as u32));
                order.depart(number, waiting);
            }
            pass(warps, waiting, grid, block);
            (waiting, block.arrivals[number], has_released) = (0, 0, true);
        }
    }
    has_released
}

/// Moves some warps past their barrier, with the result of their vote if it has one.
fn pass(warps: &mut [Warp], which: u32, grid: &Grid, block: &mut Common) {
    let tally = |(yes, all), group: &Group| {
        (yes + wait_of(group).map_or(0, |it| it.yes_votes), all + group.lanes.count_ones())
    };
    let (yes, all) = each_lane(which).flat_map(|index| &warps[index].groups).fold((0, 0), tally);
    for index in each_lane(which) {
        let warp = &mut warps[index];
        for group in &mut warp.groups {
            if let Some(reduction) = &instruction(group, grid).reduction {
                let result = [(reduction.result)(yes, all).into(); 32];
                warp.storage.lanes(group, grid, block).write(reduction.target, &result);
            }
            (group.state, group.op) = (State::Ready, group.op + 1);
        }
    }
}

/// `sync_threads` means one place that the whole block reaches. A GPU checks nothing, and pairs up
/// whichever barriers its threads happen to be at.
fn require_whole_block(warps: &[Warp], grid: &Grid, block: &Common) -> Result<(), Box<Fault>> {
    let mut all = warps.iter().flat_map(|warp| warp.groups.iter().map(move |group| (warp, group)));
    let Some((warp, group)) = all.next().filter(|(_, group)| instruction(group, grid).is_aligned)
    else {
        return Ok(());
    };
    let trouble = Trouble::new(
        FaultKind::Barrier,
        group.lanes.trailing_zeros() as usize,
        "a barrier in a divergent branch",
    );
    if let Some((other_warp, other)) = all.find(|(_, other)| other.op != group.op) {
        return Err(warp.fault(
            *trouble.note(whereabouts(other_warp, other, grid)),
            group,
            grid,
            block,
        ));
    }
    // Hardware counts a thread that has exited as arrived, so only the sanitizer objects.
    let present: u32 = warps.iter().map(|warp| warp.storage.threads.live.count_ones()).sum();
    if block.sanitizer.is_some() && present < grid.threads() {
        let note = format!(
            "{} of the block's {} threads exited without reaching it",
            grid.threads() - present,
            grid.threads()
        );
        return Err(warp.fault(*trouble.note(note), group, grid, block));
    }
    Ok(())
}

/// The fault of a block in which every thread that is left is waiting.
pub fn deadlock(warps: &[Warp], grid: &Grid, block: &Common) -> Box<Fault> {
    if let Some(fault) = warps.iter().find_map(|warp| warp.mismatch(grid, block)) {
        return fault;
    }
    let mut all = warps.iter().flat_map(|warp| warp.groups.iter().map(move |group| (warp, group)));
    let (warp, group) = all.next().expect("a thread is left");
    let note = match all.find(|(_, other)| other.op != group.op) {
        Some((other_warp, other)) => whereabouts(other_warp, other, grid),
        None => "it waits for more threads than are left".into(),
    };
    let trouble = Trouble::new(
        FaultKind::Barrier,
        group.lanes.trailing_zeros() as usize,
        "a barrier that can never complete",
    );
    let mut trouble = trouble.note(note);
    if warps.iter().flat_map(|warp| &warp.groups).any(|group| group.state == State::Gathering) {
        trouble = trouble.note("a shuffle, vote or warp barrier waits for lanes that have skipped it: move it out of the branch");
    }
    warp.fault(*trouble, group, grid, block)
}

fn whereabouts(warp: &Warp, group: &Group, grid: &Grid) -> String {
    let thread = warp.storage.threads.first + group.lanes.trailing_zeros();
    format!(
        "thread {} waits at {}",
        triple(coordinates(thread.into(), grid.launch.block)),
        group.position(grid)
    )
}
