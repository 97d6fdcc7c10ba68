//! Sorts records by merging ever longer lists.

use arrays::{Files, Input, Word};
use cust::prelude::DeviceBuffer;
use merge_sort_kernels::{Record, THREADS, TILE, merge_tiles, sort_tiles};
use sdk::{Sample, check, kernel, launch, module};
use std::process::ExitCode;

const MAX_RECORDS: usize = 1 << 31;

/// Sorts keys with their values, and keeps the order of equal keys.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n"])))]
struct Args {
    /// The number of records [default: 4194304]
    #[arg(long, value_parser = sdk::count(1..=MAX_RECORDS))]
    n: Option<usize>,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(merge_sort)
}

fn merge_sort(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_list(MAX_RECORDS)?, sample.open_device()?);
    let (given, word) =
        (file.as_ref().map(Input::len), file.as_ref().map_or(Word::Unsigned, Word::of));
    let n = gpu.fit(
        "--n and --input",
        given.or(args.n),
        || sample.default_size(1 << 22, 9001),
        |n| (24 * n, 24 * n),
    )?;
    println!("{gpu}\n\nSorting {n} records");

    let keys = match file {
        Some(file) => word.read_keys(file)?,
        // There are few enough keys for some to be equal, and they are spread over all 32 bits.
        None => sample.random(n, 0..1u32 << 16).into_iter().map(|key| key * 0x1_0001).collect(),
    };
    // Each value is its key's position, so the result says where each record came from.
    let mut records =
        Vec::from_iter(keys.into_iter().zip(0..).map(|(key, value)| Record { key, value }));
    let (input, blank) =
        (DeviceBuffer::from_slice(&records)?, vec![Record { key: u32::MAX, value: u32::MAX }; n]);
    let (mut sorted, mut spare) =
        (DeviceBuffer::from_slice(&blank)?, DeviceBuffer::from_slice(&blank)?);
    drop(blank);

    let (module, stream) = (module!(gpu, merge_sort_kernels)?, gpu.stream());
    let (sort_tiles, merge_tiles) = (kernel!(module, sort_tiles)?, kernel!(module, merge_tiles)?);
    let (blocks, threads) = (n.div_ceil(TILE) as u32, THREADS as u32);
    // SAFETY: the buffers have one length, and each tile has a block.
    let time = gpu.time(|| unsafe {
        launch!(sort_tiles<<<blocks, threads, 0, stream>>>(&input, &mut sorted))?;
        for round in 0..blocks.next_power_of_two().ilog2() {
            launch!(merge_tiles<<<blocks, threads, 0, stream>>>(&sorted, &mut spare, 1u32 << round))?;
            std::mem::swap(&mut sorted, &mut spare);
        }
        Ok(())
    })?;
    println!("Time: {:.6} ms", sample.milliseconds("time", time));

    records.sort_by_key(|record| record.key); // which is stable too
    check::equal("records", &sorted.as_host_vec()?, &records)?;
    word.write_keys(&args.files.output, records.iter().map(|record| record.key))
}
