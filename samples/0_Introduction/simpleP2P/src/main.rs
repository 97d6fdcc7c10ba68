//! Lets two GPUs use each other's memory.

use sdk::{Buffer, Gpu, Sample, check, kernel, launch, module, peer};
use std::process::ExitCode;

const THREADS: u32 = 256;

/// Copies between the first two GPUs that can reach each other, and has each read the other's memory.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 16777216]
    #[arg(long, value_parser = sdk::count(1..=1usize << 35))]
    n: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(simple_p2p)
}

fn simple_p2p(args: Args, sample: &mut Sample) -> sdk::Result {
    let devices = sample.all_devices()?;
    let pair = peer::first_pair(&devices);
    // Without a pair, one GPU plays both parts, and the run is waived at its end.
    let [first, second] = *pair.as_ref().unwrap_or(&[&devices[0]; 2]);
    let (first, second) = (sample.open(first)?, sample.open(second)?);
    let mut n = args.n.unwrap_or_else(|| sample.default_size_on(&first, 1 << 24, 1 << 20, 10_001));
    for gpu in [&first, &second] {
        n = gpu.fit("--n", args.n, || n, |n| (8 * n, 12 * n))?;
    }
    println!("{first}\n{second}\n");

    // Access is one-way, and lasts until these are dropped.
    let _access = [peer::enable_access(&first, &second)?, peer::enable_access(&second, &first)?];
    let values = sample.random(n, -1.0f32..1.0);
    let (mut on_first, mut on_second) =
        (first.upload(&values)?, second.upload(&vec![f32::NAN; n])?);

    time_copy("there", &first, &on_first, &second, &mut on_second, sample)?;
    check::equal("the copy", &on_second.download()?, &values)?;
    on_first.copy_from(&vec![f32::NAN; n])?;
    time_copy("back", &second, &on_second, &first, &mut on_first, sample)?;
    check::equal("the copy back", &on_first.download()?, &values)?;

    double_from_peer(&second, &on_first, &mut on_second)?;
    double_from_peer(&first, &on_second, &mut on_first)?;
    check::equal(
        "the result",
        &on_first.download()?,
        &Vec::from_iter(values.iter().map(|it| 4.0 * it)),
    )?;
    println!("The kernel's result is right");
    pair.map(drop)
}

/// Has the copy engine of `gpu` write to `peer`'s memory, with no stop in the host's.
fn time_copy(
    name: &str,
    gpu: &Gpu,
    from: &Buffer<f32>,
    peer: &Gpu,
    to: &mut Buffer<f32>,
    sample: &mut Sample,
) -> sdk::Result {
    peer.synchronize()?; // nothing else orders one device's work after another's
    // SAFETY: the peer is idle, and the timer waits for the stream.
    let time = gpu.time(|| unsafe { peer::copy_async(&mut *to, from, gpu.stream()) })?;
    let route = format!("GPU{} to GPU{}", gpu.info().index, peer.info().index);
    println!(
        "Copy from {route}: {:.2} GB/s",
        sample.billions(name, 4.0 * from.len() as f64, time, "GB/s")
    );
    Ok(())
}

/// Runs a kernel on `gpu` whose loads cross the link. The peer's work on `remote` must be done.
fn double_from_peer(gpu: &Gpu, remote: &Buffer<f32>, own: &mut Buffer<f32>) -> sdk::Result {
    println!("Kernel on GPU{}, reading its peer's memory", gpu.info().index);
    let (module, stream) = (module!(gpu, simple_p2p_kernels)?, gpu.stream());
    let double = kernel!(module, simple_p2p_kernels::double)?;
    let blocks = gpu.resident_blocks(&double, THREADS)?;
    // SAFETY: access is enabled, and the peer is idle until the wait below. A safe launch cannot know that, so it
    // refuses another device's buffer.
    unsafe { launch!(double<<<blocks, THREADS, 0, stream>>>(remote, own)) }?;
    gpu.synchronize()
}
