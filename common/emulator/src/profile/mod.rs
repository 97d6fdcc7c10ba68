//! A launch's counts by source line, and the advice that follows from them.

mod counts;
mod vectors;

pub use counts::{Counts, Traffic};
pub(crate) use vectors::{Neighbours, neighbours};

use crate::{code::Program, fault::triple};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt,
};

/// How many lines the table has.
const LINES: usize = 8;

const MOVED: &str = " The compiler has moved the access here from an earlier line.";

/// Where a kernel's cost lies. Its `Display` is the table for the user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The kernel's name.
    pub kernel: String,
    /// How often it was launched. All else is of the launch that cost the most.
    pub launches: u64,
    /// The grid's x, y and z.
    pub grid: [u32; 3],
    /// The block's x, y and z.
    pub block: [u32; 3],
    /// The whole launch.
    pub total: Counts,
    /// The most wasteful first.
    pub lines: Vec<Line>,
}

/// One source line's share.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// `file:line`.
    pub place: String,
    /// Its cost.
    pub counts: Counts,
    /// What to do about it, if it wastes much.
    pub advice: Option<String>,
}

impl Profile {
    /// From the counts of single instructions.
    pub(crate) fn new<'a>(
        kernel: &str,
        [grid, block]: [[u32; 3]; 2],
        program: &Program,
        by_op: impl Iterator<Item = (usize, &'a Counts)>,
    ) -> Self {
        let (mut total, mut by_line) = (Counts::default(), BTreeMap::<_, Counts>::new());
        let mut moved = BTreeSet::new();
        for (op, &counts) in by_op.filter(|(_, counts)| counts.instructions > 0) {
            let source = program.positions[op].source;
            let source = source.and_then(|(file, line)| Some((program.files.get(&file)?, line)));
            *by_line.entry(source).or_default() += counts;
            if program.positions[op].is_moved && waste(&counts) > idle(&counts) {
                moved.insert(source);
            }
            total += counts;
        }
        let threads = block.iter().product();
        let line = |(source, counts): (Option<_>, Counts)| Line {
            place: source.map_or("(no line)".into(), |(file, line)| format!("{file}:{line}")),
            advice: advice(&counts, &total, threads)
                .map(|text| text + if moved.contains(&source) { MOVED } else { "" }),
            counts,
        };
        let mut lines: Vec<Line> = by_line.into_iter().map(line).collect();
        lines.sort_by_key(|Line { counts, advice, .. }| {
            let weight = if advice.is_some() { waste(counts) } else { 0 };
            Reverse((weight, counts.instructions))
        });
        Self { kernel: kernel.into(), launches: 1, grid, block, total, lines }
    }

    /// Takes in another launch of the same kernel.
    pub fn merge(&mut self, other: Self) {
        let launches = self.launches + other.launches;
        if cost(&other.total) > cost(&self.total) {
            *self = other;
        }
        self.launches = launches;
    }
}

/// The warp instructions that full warps would have saved.
fn idle(counts: &Counts) -> u64 {
    counts.instructions - counts.thread_instructions.div_ceil(32)
}

/// A sector, a wavefront and an instruction each take a multiprocessor about one cycle to issue.
fn cost(counts: &Counts) -> u64 {
    counts.instructions
        + counts.global_loads.actual
        + counts.global_stores.actual
        + counts.shared.actual
}

/// The part of that which could be saved.
fn waste(counts: &Counts) -> u64 {
    let Counts { global_loads, global_stores, shared, .. } = counts;
    global_loads.excess() + global_stores.excess() + shared.excess() + idle(counts)
}

fn per_request(count: u64, traffic: &Traffic) -> f64 {
    count as f64 / traffic.requests as f64
}

/// About each of a line's wastes that is a third of its own cost and matters to the kernel, largest first.
fn advice(counts: &Counts, total: &Counts, block_threads: u32) -> Option<String> {
    let sectors = total.global_loads.actual + total.global_stores.actual;
    let uncoalesced = |traffic: &Traffic, kind| {
        let [actual, ideal] = [traffic.actual, traffic.ideal].map(|it| per_request(it, traffic));
        let text = format!(
            "uncoalesced {kind}: {actual:.1} sectors a request, where {ideal:.1} would do. Give \
             neighbouring threads neighbouring addresses, by way of shared memory or a struct of arrays."
        );
        (traffic.excess(), traffic.actual, sectors, text)
    };
    let conflicts = format!(
        "{:.1}-way bank conflicts. Pad the array's rows, or swizzle its index, so that a warp's \
         words lie in different banks.",
        counts.shared.actual as f64 / counts.shared.ideal as f64
    );
    let lanes = counts.active_lanes();
    let divergence = if lanes >= f64::from(block_threads) / f64::from(block_threads.div_ceil(32)) {
        format!("partial warps: {lanes:.1} active lanes. Make the block a multiple of 32 threads.")
    } else {
        format!(
            "warp divergence: {lanes:.1} of 32 lanes are active. Give the work to neighbouring \
             threads, so that whole warps take the same branch."
        )
    };
    let wastes = [
        uncoalesced(&counts.global_loads, "load"),
        uncoalesced(&counts.global_stores, "store"),
        (counts.shared.excess(), counts.shared.actual, total.shared.actual, conflicts),
        (idle(counts), counts.instructions, total.instructions, divergence),
    ];
    let mut large =
        Vec::from_iter(wastes.into_iter().filter(|&(excess, of_line, of_kernel, _)| {
            excess > 0 && 3 * excess >= of_line && 20 * excess >= of_kernel
        }));
    large.sort_by_key(|(excess, ..)| Reverse(*excess));
    large.into_iter().map(|(.., text)| text).reduce(|first, next| format!("{first} Also {next}"))
}

fn row(f: &mut fmt::Formatter<'_>, counts: &Counts, place: &str) -> fmt::Result {
    let if_used = |traffic: &Traffic, text| if traffic.requests > 0 { text } else { "-".into() };
    let [loads, stores] = [counts.global_loads, counts.global_stores]
        .map(|traffic| if_used(&traffic, format!("{:.1}", per_request(traffic.actual, &traffic))));
    let conflicts = if_used(&counts.shared, counts.shared.excess().to_string());
    let (instructions, lanes) = (counts.instructions, counts.active_lanes());
    writeln!(f, "{instructions:>14}{lanes:>8.1}{loads:>10}{stores:>10}{conflicts:>11}  {place}")
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, launches, total, lines, .. } = self;
        let (grid, block) = (triple(self.grid), triple(self.block));
        write!(f, "Profile of `{kernel}`, grid {grid}, block {block}")?;
        if *launches > 1 {
            write!(f, ": the costliest of {launches} launches")?;
        }
        writeln!(f, "\n          Warp  Active   Sectors a request       Bank")?;
        writeln!(f, "  instructions   lanes     loads    stores  conflicts  Line")?;
        lines.iter().take(LINES).try_for_each(|line| row(f, &line.counts, &line.place))?;
        row(f, total, "all lines")?;
        for Line { place, advice, .. } in lines.iter().take(LINES) {
            advice.iter().try_for_each(|advice| writeln!(f, "  {place}: {advice}"))?;
        }
        Ok(())
    }
}
