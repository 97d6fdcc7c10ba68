//! Solves a sparse linear system on several GPUs, each of which has some of its rows.

mod share;

use linear_system::{Example, Flags, Needs, Solution};
use sdk::{Gpu, Result, Sample, peer};
use share::{Modules, Share};
use std::{collections::BTreeSet, ops::Range, process::ExitCode, time::Instant};

/// Solves A x = b by conjugate gradients on all the GPUs, for your own matrix or a random tridiagonal one of 1048576 rows.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    flags: Flags,
    /// Cut the rows into this many shares, which the GPUs take in turn [default: one for each]
    #[arg(long, value_parser = sdk::count(1..=64usize))]
    shares: Option<usize>,
}

fn main() -> ExitCode {
    sdk::run(conjugate_gradient)
}

fn conjugate_gradient(Args { flags, shares }: Args, sample: &mut Sample) -> Result {
    flags.require_usable()?;
    let gpus = sample.open_all_devices()?;
    let count = shares.unwrap_or(gpus.len());
    let system = flags.system(
        &gpus[0],
        Needs::PLAIN.shared_among(count.min(gpus.len())),
        Example::Tridiagonal,
        sample,
    )?;
    let (n, modules) =
        (system.b.len(), gpus.iter().map(Modules::load).collect::<Result<Vec<_>>>()?);

    let (mut shares, each) = (Vec::new(), n.div_ceil(count));
    for (start, (gpu, modules)) in (0..n).step_by(each).zip(gpus.iter().zip(&modules).cycle()) {
        let rows = start..n.min(start + each);
        println!("{gpu}: rows {} to {}", rows.start, rows.end - 1);
        shares.push(Share::new(gpu, modules, &system.a, rows)?);
    }
    println!();
    sample.detail("devices", shares.len().min(gpus.len()));
    let _access = enable_access(&shares)?;

    flags.solve(&system, sample, &mut |b| {
        shares.iter_mut().try_for_each(|share| share.start(b))?;
        let (began, mut iterations) = (Instant::now(), 0);
        let mut rho = linear_system::square(b);
        let goal = rho * flags.reduction().powi(2);
        // In each step every GPU gets its work before the host waits for any.
        while rho > goal && iterations < flags.iterations {
            exchange_halos(&mut shares)?;
            shares.iter_mut().try_for_each(Share::multiply)?;
            let curvature = all_reduce(&shares)?;
            shares.iter_mut().try_for_each(|share| share.descend(rho, curvature))?;
            rho = all_reduce(&shares)?;
            shares.iter_mut().try_for_each(|share| share.turn(rho))?;
            iterations += 1;
        }
        let time = began.elapsed();
        let x = shares.iter().map(|share| share.x.download()).collect::<Result<Vec<_>>>()?.concat();
        Ok(Solution { x, iterations, time })
    })
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Lets each GPU read those whose rows it needs. Where it cannot, the copies go through the host.
fn enable_access<'a>(shares: &[Share<'a>]) -> Result<Vec<Option<peer::Access<'a>>>> {
    let (mut enabled, index) = (BTreeSet::new(), |gpu: &Gpu| gpu.info().index);
    let pairs = shares.iter().flat_map(|reader| shares.iter().map(move |owner| (reader, owner)));
    pairs
        .filter(|(reader, owner)| !overlap(&reader.columns, &owner.rows).is_empty())
        .filter(|(reader, owner)| enabled.insert([index(reader.gpu), index(owner.gpu)]))
        .map(|(reader, owner)| peer::enable_access(reader.gpu, owner.gpu))
        .collect()
}

/// Gives each share the part of the direction that its rows multiply: its own, and a halo from the others.
fn exchange_halos(shares: &mut [Share]) -> Result {
    shares.iter().try_for_each(|share| share.gpu.synchronize())?;
    let (mut readers, mut owners) = (Vec::new(), Vec::new());
    for share in shares {
        readers.push((share.gpu, &share.columns, &mut share.gathered));
        owners.push((&share.rows, &share.direction));
    }
    for (gpu, columns, gathered) in readers {
        gpu.make_current()?;
        for &(rows, direction) in &owners {
            let needed = overlap(columns, rows);
            if !needed.is_empty() {
                let within =
                    |part: &Range<usize>| needed.start - part.start..needed.end - part.start;
                let (to, from) =
                    (gathered.slice_mut(within(columns)), direction.slice(within(rows)));
                // SAFETY: every direction is complete, and none changes until `all_reduce` has waited for every GPU.
                unsafe { peer::copy_async(to, from, gpu.stream()) }?;
            }
        }
    }
    Ok(())
}

/// Waits for every GPU, and adds up their parts of a dot product.
fn all_reduce(shares: &[Share]) -> Result<f32> {
    let sum =
        |share: &Share| Ok(share.dot_parts.download()?.into_iter().map(f64::from).sum::<f64>());
    shares.iter().map(sum).sum::<Result<f64>>().map(|total| total as f32)
}
