//! Sorts records with a network of comparisons.

use arrays::{Files, Input, Word};
use cust::prelude::DeviceBuffer;
use sdk::{Error, Sample, check, kernel, launch, module};
use sorting_networks_kernels::{Layer, Record, THREADS, TILE, many_layers, one_layer};
use std::process::ExitCode;

const MAX_RECORDS: usize = 1 << 30;

/// Sorts keys with their values, with one of Batcher's networks.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["n"])))]
struct Args {
    /// The number of records [default: 1048576]
    #[arg(long, value_parser = sdk::count(1..=MAX_RECORDS))]
    n: Option<usize>,
    /// The network
    #[arg(long, default_value = "bitonic", value_parser = ["bitonic", "odd-even"])]
    network: String,
    #[command(flatten)]
    files: Files,
}

fn main() -> ExitCode {
    sdk::run(|args: Args, sample| {
        if args.network == "bitonic" {
            sort::<true>(args, sample)
        } else {
            sort::<false>(args, sample)
        }
    })
}

fn sort<const BITONIC: bool>(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_list(MAX_RECORDS)?, sample.open_device()?);
    let (given, word) =
        (file.as_ref().map(Input::len), file.as_ref().map_or(Word::Unsigned, Word::of));
    let n = gpu.fit(
        "--n and --input",
        given.or(args.n),
        || sample.default_size(1 << 20, 9001),
        |n| (16 * n, 16 * n),
    )?;
    println!("{gpu}\n\nSorting {n} records with the {} network", args.network);

    let keys = match file {
        Some(file) => word.read_keys(file)?,
        // There are few enough keys for some to be equal, and they are spread over all 32 bits.
        None => sample.random(n, 0..1u32 << 16).into_iter().map(|key| key * 0x1_0001).collect(),
    };
    // Each value is its key's position, so the result says where each record came from.
    let mut records =
        Vec::from_iter(keys.into_iter().zip(0..).map(|(key, value)| Record { key, value }));
    let input = DeviceBuffer::from_slice(&records)?;
    let output = DeviceBuffer::from_slice(&vec![Record { key: u32::MAX, value: u32::MAX }; n])?;

    let (module, stream) = (module!(gpu, sorting_networks_kernels)?, gpu.stream());
    let (one_layer, many_layers) =
        (kernel!(module, one_layer::<BITONIC>)?, kernel!(module, many_layers::<BITONIC>)?);
    let (len, sorted) = (n as u32, output.as_device_ptr());
    let (tiles, whole) = (len.div_ceil(TILE), len.next_power_of_two());
    // SAFETY: both buffers have `len` records, each tile has a block, and each comparison a thread.
    let time = gpu.time(|| unsafe {
        launch!(many_layers<<<tiles, THREADS, 0, stream>>>(&input, sorted, len, Layer { size: 2, gap: 1 }))?;
        for size in (TILE.ilog2() + 1..=whole.ilog2()).map(|power| 1 << power) {
            for gap in (0..u32::ilog2(size)).rev().map(|power| 1 << power) {
                // The bitonic network's short gaps stay inside a tile. The other's cross its edges.
                if BITONIC && gap < TILE {
                    launch!(many_layers<<<tiles, THREADS, 0, stream>>>(sorted, sorted, len, Layer { size, gap }))?;
                    break;
                }
                launch!(one_layer<<<whole / 2 / 256, 256, 0, stream>>>(sorted, len, Layer { size, gap }))?;
            }
        }
        Ok(())
    })?;
    let rate = sample.billions("performance", n as f64, time, "Gelements/s");
    println!(
        "sortingNetworks-{}, Throughput = {:.4} MElements/s, Time = {:.5} s, Size = {n} elements, \
         NumDevsUsed = 1, Workgroup = {THREADS}",
        args.network,
        1e3 * rate,
        time.as_secs_f64()
    );

    // A network is not stable, so equal keys may come in any order.
    let mut result = output.as_host_vec()?;
    if let Some(at) = (1..n).find(|&at| result[at - 1].key > result[at].key) {
        return Err(Error::new(format!("records {} and {at} are out of order", at - 1)));
    }
    [&mut result, &mut records]
        .into_iter()
        .for_each(|list| list.sort_unstable_by_key(|it| (it.key, it.value)));
    check::equal("records", &result, &records)?;
    word.write_keys(&args.files.output, records.iter().map(|record| record.key))
}
