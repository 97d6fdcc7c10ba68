//! Works through a list of tasks on several host threads. Managed memory lets each run wherever suits its size.

use cuda_libraries::{Blas, CUBLAS};
use cust::stream::Stream;
use sdk::{Gpu, Managed, Module, Result, Sample, StreamExt, check, kernel, launch, module};
use std::{process::ExitCode, sync::Mutex, thread};

const THREADS: u32 = 64;

/// Multiplies matrices by vectors: small ones on the host, larger ones with a Rust kernel, and the largest with cuBLAS.
#[derive(clap::Parser)]
struct Args {
    /// The number of tasks
    #[arg(long, default_value_t = 40, value_parser = sdk::count(1..=10_000usize))]
    tasks: usize,
    /// The side of the largest matrix [default: 1000]
    #[arg(long, value_parser = sdk::count(1..=30_000usize))]
    size: Option<usize>,
    /// The number of host threads
    #[arg(long, default_value_t = 4, value_parser = sdk::count(1..=64usize))]
    threads: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Host,
    Kernel,
    Cublas,
}

/// y = A x.
struct Task {
    place: Place,
    matrix: Managed<f32>,
    x: Managed<f32>,
    y: Managed<f32>,
}

fn main() -> ExitCode {
    sdk::run(unified_memory_streams)
}

fn unified_memory_streams(args: Args, sample: &mut Sample) -> Result {
    let gpu = sample.open_device()?;
    let bytes = |side: u128| 4 * (side + 2) * side * (args.tasks as u128 / 3 + 2);
    let largest = gpu.fit(
        "--size and --tasks",
        args.size,
        || sample.default_size(1000, 50),
        |side| (bytes(side), bytes(side)),
    )?;
    println!("{gpu}\n");
    // Without cuBLAS the kernel takes its tasks too, and the run is waived at its end.
    let cublas = CUBLAS.open(&gpu);

    let mut tasks = Vec::new();
    for rank in (1..=args.tasks).rev() {
        let side = (largest * rank).div_ceil(args.tasks);
        let place = match 10 * rank / args.tasks {
            ..2 => Place::Host,
            6.. if cublas.is_ok() => Place::Cublas,
            _ => Place::Kernel,
        };
        // Eighths, whose products add up with no rounding. An array that is attached to the host stays within
        // its reach while the GPU is busy with others.
        let array = |values: Vec<f32>| {
            Managed::new(&gpu, &values).and_then(|it| it.attach_to_host(gpu.stream()).map(|()| it))
        };
        let (matrix, x) =
            (array(sample.random_addends(side * side))?, array(sample.random_addends(side))?);
        tasks.push(Task { place, matrix, x, y: array(vec![f32::NAN; side])? });
    }
    gpu.synchronize()?;

    let (module, waiting) =
        (module!(gpu, unified_memory_streams_kernels)?, Mutex::new(tasks.iter_mut()));
    thread::scope(|scope| {
        let next = || waiting.lock().expect("a thread has panicked").next();
        let (gpu, module, has_cublas) = (&gpu, &module, cublas.is_ok());
        let threads = Vec::from_iter(
            (0..args.threads).map(|_| scope.spawn(move || work(gpu, module, has_cublas, next))),
        );
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread has panicked"))
    })?;

    for (number, Task { matrix, x, y, .. }) in tasks.iter().enumerate() {
        let (matrix, x) = (&matrix[..], &x[..]);
        let row =
            |row: usize| matrix[row..].iter().step_by(x.len()).zip(x).map(|(a, x)| a * x).sum();
        check::equal(&format!("y of task {number}"), y, &Vec::from_iter((0..x.len()).map(row)))?;
    }
    let count = |place| tasks.iter().filter(|task| task.place == place).count();
    let [on_host, by_kernel, by_cublas] = [Place::Host, Place::Kernel, Place::Cublas].map(count);
    println!(
        "{on_host} task(s) on the host, {by_kernel} by the kernel and {by_cublas} by {CUBLAS}"
    );
    if by_kernel > 0 {
        println!("The kernel's result is right");
    }
    cublas
}

/// One thread's work. It has a stream and a cuBLAS handle of its own, so it never waits for another.
fn work<'t>(
    gpu: &Gpu,
    module: &Module,
    has_cublas: bool,
    next: impl Fn() -> Option<&'t mut Task>,
) -> Result {
    gpu.make_current()?;
    let (stream, multiply) =
        (Stream::non_blocking()?, kernel!(module, unified_memory_streams_kernels::multiply)?);
    // SAFETY: only this stream uses a task's arrays, which outlive the wait below.
    let blas = has_cublas.then(|| unsafe { Blas::on(gpu, &stream) }).transpose()?;
    while let Some(Task { place, matrix, x, y }) = next() {
        if *place == Place::Host {
            let (y, side) = (&mut y[..], x.len());
            y.fill(0.0);
            for (column, x) in matrix.chunks(side).zip(&x[..]) {
                y.iter_mut().zip(column).for_each(|(y, a)| *y += a * x);
            }
            continue;
        }
        [&*matrix, &*x, &*y].into_iter().try_for_each(|array| array.attach_to(&stream))?;
        // SAFETY: as above.
        unsafe {
            match blas.as_ref().filter(|_| *place == Place::Cublas) {
                Some(blas) => blas.gemv(1.0, matrix.as_input(), x.as_input(), 0.0, y.as_output()),
                None => {
                    launch!(multiply<<<(x.len() as u32).div_ceil(THREADS), THREADS, 0, stream>>>(&*matrix, &*x, y))
                }
            }
        }?;
    }
    Ok(stream.synchronize()?)
}
