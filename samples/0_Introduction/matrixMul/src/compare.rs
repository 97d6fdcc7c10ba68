//! `--compare-cpu`: is the GPU worth it, when the matrices start and end in the host's memory?
//!
//! The copies and the launch cost tens of microseconds however small the matrices are. The
//! arithmetic grows faster than the copies do, so from some size on the GPU wins.

use crate::{
    Args, PTX, SIZE_FLAGS,
    ladder::{Choice, Ladder, Matrices},
    number::Number,
    problem,
};
use cust::prelude::{CopyDestination, Module};
use matrix_mul_kernels::Shape;
use primitives::Primitives;
use rayon::prelude::*;
use sdk::{Gpu, Sample, check};
use std::time::Duration;

/// The m, n and k of the two races.
const SMALL: [usize; 3] = [20, 40, 30];
const LARGE: [usize; 3] = [2000, 4000, 3000];

/// A thread is not worth waking for fewer multiply-adds than this.
const MIN_WORK: usize = 1 << 19;

pub fn with_cpu<T: Number>(args: &Args, sample: &mut Sample) -> sdk::Result {
    let given = args.sides()?;
    let gpu = sample.open_device()?;
    sdk::start_threads()?;
    let bytes = |sides| problem::bytes::<T>(&gpu, args, sides);
    let fit = |default| gpu.fit(SIZE_FLAGS, given, || default, bytes);
    let mut shapes = vec![fit(SMALL)?];
    if given == [None; 3] {
        shapes.push(fit(sample.default_size_on(&gpu, LARGE, [200, 400, 300], [70, 132, 52]))?);
    }
    let usual = || sample.default_size(if gpu.info().is_emulator { 256 } else { 2048 }, 32);
    let most = gpu.fit("--compare-cpu", None, usual, |side| bytes([side; 3]))?;
    let (module, primitives) = (gpu.load(PTX)?, Primitives::load(&gpu)?);
    println!(
        "{gpu}\nCPU: the matrixmultiply crate, on up to {} threads\n",
        rayon::current_num_threads()
    );

    println!("{:<20}{:>12}{:>24}  Faster", "M x K x N", "CPU msec", "GPU msec, with copies");
    for [m, n, k] in shapes {
        let (cpu, on_gpu) = race::<T>(&gpu, &module, &primitives, Shape { m, n, k }, sample)?;
        let (name, winner) = (format!("{m}x{k}x{n}"), if on_gpu < cpu { "GPU" } else { "CPU" });
        let factor = cpu.max(on_gpu) / cpu.min(on_gpu);
        println!("{name:<20}{cpu:>12.4}{on_gpu:>24.4}  {winner}, {factor:.1} times");
        sample.metric(&format!("cpu {name}"), cpu, "ms");
        sample.metric(&format!("gpu {name}"), on_gpu, "ms");
    }

    let gpu_wins = |side| {
        let shape = Shape { m: side, n: side, k: side };
        race::<T>(&gpu, &module, &primitives, shape, sample).map(|(cpu, on_gpu)| on_gpu < cpu)
    };
    let side = break_even(most, gpu_wins)?;
    match side {
        Some(side) => println!("\nBreak-even: the GPU wins from about {side}x{side}x{side}"),
        None => println!("\nBreak-even: none up to {most}x{most}x{most}"),
    }
    sample.detail("break_even", side);
    Ok(())
}

/// The least side that `wins`, to within a sixteenth, if a power of two up to `most` does.
fn break_even(
    most: usize,
    wins: impl Fn(usize) -> sdk::Result<bool>,
) -> sdk::Result<Option<usize>> {
    let (mut losing, mut winning) = (0, 8);
    while !wins(winning)? {
        (losing, winning) = (winning, 2 * winning);
        if winning > most {
            return Ok(None);
        }
    }
    while winning - losing > (losing / 16).max(1) {
        let middle = losing.midpoint(winning);
        *(if wins(middle)? { &mut winning } else { &mut losing }) = middle;
    }
    Ok(Some(winning))
}

/// The milliseconds of the CPU and of the GPU. Neither allocates its matrices, and both are checked.
fn race<T: Number>(
    gpu: &Gpu,
    module: &Module,
    primitives: &Primitives,
    shape: Shape,
    sample: &Sample,
) -> sdk::Result<(f64, f64)> {
    let problem = problem::random::<T>(shape, &mut sample.rng());
    let inputs @ [a, b] = problem.inputs();
    let timer = gpu.timer().on_host_clock(true).within(Duration::from_millis(100));
    let poisoned = || vec![T::from(f32::NAN); shape.m * shape.n];
    let mut c = poisoned();
    let cpu = timer.median(|| {
        multiply_on_cpu(a, b, &mut c, shape);
        Ok(())
    })?;
    problem.check("the CPU", c, |[a, b]| {
        let mut c = poisoned();
        multiply_on_cpu(a, b, &mut c, shape);
        Ok(c)
    })?;

    let mut matrices = Matrices::upload(inputs, shape)?;
    let ladder = Ladder::new(module, primitives, shape)?;
    let step = ladder.choose(Choice::Fastest, gpu, &mut matrices)?.remove(0);
    check::poison(&mut matrices.c)?;
    let mut c = poisoned();
    let on_gpu = timer.median(|| {
        matrices.replace_inputs(inputs)?;
        step.launch(gpu, &mut matrices)?;
        Ok(matrices.c.copy_to(&mut c)?)
    })?;
    drop(c); // the check downloads its own
    problem::check(&problem, &step, gpu, &mut matrices, false)?;
    Ok((cpu.as_secs_f64() * 1e3, on_gpu.as_secs_f64() * 1e3))
}

/// Each thread takes a band of C's rows.
fn multiply_on_cpu<T: Number>(a: &[T], b: &[T], c: &mut [T], shape @ Shape { m, n, k }: Shape) {
    let rows = m.div_ceil(rayon::current_num_threads()).max(MIN_WORK.div_ceil(n * k));
    if rows >= m {
        return T::multiply_on_host(a, b, c, shape);
    }
    c.par_chunks_mut(rows * n).zip(a.par_chunks(rows * k)).for_each(|(c, a)| {
        T::multiply_on_host(a, b, c, Shape { m: c.len() / n, n, k });
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_search_ends_just_past_the_crossing() {
        let search = |crossing| super::break_even(2048, |side| Ok(side >= crossing)).unwrap();
        assert_eq!([1, 8, 100, 2049].map(search), [Some(1), Some(8), Some(100), None]);
        assert!((1001..=1064).contains(&search(1001).unwrap()));
    }
}
