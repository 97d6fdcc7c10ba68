//! Has warps vote on several patterns.

use cust::prelude::DeviceBuffer;
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

/// Has six warps vote, each on another pattern.
#[derive(clap::Parser)]
struct Args {}

fn main() -> ExitCode {
    sdk::run(simple_vote_intrinsics)
}

fn simple_vote_intrinsics(_: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}\n");
    // A bit for each lane: none, one, every other, all but one, all, and some.
    let (lane, some) = (sample.random(1, 0..32u32)[0], sample.random(1, 0..=u32::MAX)[0]);
    let patterns = [0, 1 << lane, 0xaaaa_aaaa, !(1 << lane), u32::MAX, some];
    let bits = |pattern: u32| (0..32).map(move |lane| (pattern >> lane & 1) as u8);
    let votes = DeviceBuffer::from_slice(&Vec::from_iter(patterns.into_iter().flat_map(bits)))?;
    let mut outcomes = check::poisoned(votes.len())?;

    let module = module!(gpu, simple_vote_intrinsics_kernels)?;
    let vote = kernel!(module, simple_vote_intrinsics_kernels::vote)?;
    launch!(vote<<<1, votes.len()>>>(&votes, &mut outcomes))?;
    let outcomes = outcomes.as_host_vec()?;
    println!("any  all  ballot");
    outcomes
        .iter()
        .step_by(32)
        .for_each(|[any, all, ballot]| println!("{any:>3}  {all:>3}  {ballot:032b}"));

    let outcome =
        |pattern: u32| [[(pattern != 0).into(), (pattern == u32::MAX).into(), pattern]; 32];
    check::equal("outcomes", &outcomes, patterns.map(outcome).as_flattened())
}
