//! Simulates two galaxies that collide, checks the physics, and can film it.

mod array;
mod device;
mod devices;
mod film;
mod flags;
mod galaxies;
mod host;
mod simulation;
mod system;
mod table;
mod tipsy;
mod verify;

use cust::memory::DeviceSlice;
use device::{Settings, Textbook};
use devices::OnDevices;
use flags::Args;
use host::OnHost;
use mpi::World;
use nbody_kernels::{Step, Vector};
use picture::Animation;
use sdk::{Error, Gpu, Kernel, Sample, launch};
use std::{ops::Range, process::ExitCode};
use system::{Precision, State, System};

const PTX: &str = sdk::ptx!(nbody_kernels);
/// The most that the energy may change, as a share of the kinetic and the potential energy at the start.
const MAX_DRIFT: f64 = 0.01;

fn main() -> ExitCode {
    mpi::run(|args: Args, sample, world| {
        if args.fp64 {
            nbody::<f64>(args, sample, world)
        } else {
            nbody::<f32>(args, sample, world)
        }
    })
}

fn nbody<T: Precision>(args: Args, sample: &mut Sample, world: &World) -> sdk::Result {
    // Only rank 0 reads and writes files, so the machines need not share a file system.
    let (mut film, output) = if world.rank() == 0 { args.outputs()? } else { Default::default() };
    let gpus = args.open_devices(sample, world)?;
    if args.cpu {
        sdk::start_threads()?;
    }
    let start = args.initial_state::<T>(&gpus, sample, world)?;
    let window = args.window.open(film::SIZE)?;
    let (n, precision, flops) = (start.bodies.len(), T::NAME, T::FLOPS);
    gpus.iter().filter(|_| !args.ranks.mpi).for_each(|gpu| println!("{gpu}"));
    if args.cpu {
        println!("> Simulation with CPU, on {} threads", rayon::current_num_threads());
    } else if args.hostmem {
        println!("> Simulation data stored in system memory");
    }
    println!("{}{n} bodies in {precision} precision", if args.ranks.mpi { "" } else { "\n" });
    sample.detail("devices", gpus.len() * world.size());

    let modules = gpus.iter().map(|gpu| gpu.make_current().and_then(|()| gpu.load(PTX)));
    let modules = modules.collect::<sdk::Result<Vec<_>>>()?;
    let settings =
        Settings { kernel: args.kernel, block_size: args.block_size, in_host_memory: args.hostmem };
    let system_of = |state: &State<T>| -> sdk::Result<Box<dyn System>> {
        Ok(match args.cpu {
            true => Box::new(OnHost(state.clone())),
            false => Box::new(OnDevices::new(world, &gpus, &modules, state, settings)?),
        })
    };

    let time = system_of(&start)?.time_step(args.steps.filter(|_| args.benchmark))?;
    let interactions = sample.billions("interactions", (n * n) as f64, time, "G/s");
    let rate = sample.billions("performance", flops * (n * n) as f64, time, "GFlop/s");
    println!("Time for a step: {:.3} ms", sample.milliseconds("time", time));
    println!("= {interactions:.3} billion interactions per second");
    println!("= {rate:.3} {precision}-precision GFLOP/s at {flops} flops per interaction");

    let is_spoiled =
        |&at: &usize| !is_finite(&start.bodies[at]) || !is_finite(&start.velocities[at]);
    let spoiled = (0..n).find(is_spoiled);
    if let Some(at) = spoiled.filter(|_| world.rank() == 0) {
        let count = (at..n).filter(is_spoiled).count();
        eprintln!(
            "note: a NaN or an infinity spreads from body {} ({count} of {n} have one)",
            at + 1
        );
    }
    // One NaN would make every force NaN, and so any result right.
    let bodies = Vec::from_iter(start.bodies.iter().copied().filter(is_finite));
    let at_rest = State { velocities: vec![Default::default(); bodies.len()], bodies };
    let cap = if args.has_file() { f64::INFINITY } else { verify::galaxies_tolerance::<T>(n) };
    let compared = match at_rest.bodies.len() {
        0 => 0,
        _ => verify::forces(&mut *system_of(&at_rest)?, &at_rest.bodies, args.compare, cap)?,
    };
    println!("Compared with the host: {compared} bodies");
    if args.benchmark {
        return Ok(());
    }
    let (system, drift) =
        simulation::run(&|| system_of(&start), film.as_mut(), window, &args, sample)?;
    if spoiled.is_none() && (drift > MAX_DRIFT || drift.is_nan()) {
        return Err(Error::new(format!(
            "the energy has drifted by more than {MAX_DRIFT}; try a shorter --timestep"
        )));
    }
    film.map_or(Ok(()), Animation::write)?;
    let end = system.state()?;
    if output.is_wanted() { table::write::<T>(&output, &end) } else { Ok(()) }
}

fn is_finite<T: Precision>(vector: &Vector<T>) -> bool {
    vector.iter().all(|&value| value.into().is_finite())
}

/// Queues a step of the textbook kernel: a thread for each body of `span`, and in dynamic shared memory
/// a tile with a body for each thread.
///
/// # Safety
/// The three slices must not overlap, and nothing else may use them until the stream has finished.
unsafe fn textbook_step<T: Precision>(
    gpu: &Gpu,
    kernel: &Kernel<Textbook<T>>,
    threads: u32,
    [bodies, moved, velocities]: [&DeviceSlice<Vector<T>>; 3],
    span: Range<usize>,
    step: Step,
) -> sdk::Result {
    let (blocks, first) = (span.len().div_ceil(threads as usize) as u32, span.start);
    let (shared_bytes, stream) = (threads * size_of::<Vector<T>>() as u32, gpu.stream());
    let (mut moved, mut velocities) = (moved.index(span.clone()), velocities.index(span));
    // SAFETY: the caller's promise.
    unsafe {
        launch!(kernel<<<blocks, threads, shared_bytes, stream>>>(
            bodies, first, &mut moved, &mut velocities, step
        ))
    }
}
