//! The flags, and the devices and bodies that they ask for.

use crate::{
    device::Choice,
    film, galaxies,
    system::{Precision, State},
    table,
    tipsy::Snapshot,
};
use arrays::{Output, Spelling};
use display::WindowFlag;
use mpi::World;
use picture::Animation;
use sdk::{Error, Gpu, Sample};
use std::path::PathBuf;

const MAX_BODIES: usize = 1 << 26;
/// One step of these already takes the host many minutes.
const MAX_BODIES_ON_CPU: usize = 1 << 20;

/// Simulates gravity among all pairs of bodies.
#[derive(clap::Parser)]
#[command(mut_arg("mpi", |flag| flag.conflicts_with_all(["numdevices", "cpu", "window"])))]
pub struct Args {
    /// The number of bodies [default: 1024 for each multiprocessor; with --compare or --cpu, 4096]
    #[arg(long, value_parser = sdk::count(1..=MAX_BODIES))]
    numbodies: Option<usize>,
    /// Take the bodies from this tipsy file, in units where G is 1
    #[arg(long, value_name = "FILE")]
    pub tipsy: Option<PathBuf>,
    /// Take them from this .npy, CSV or text file, whose columns are mass, x, y, z, vx, vy and vz
    #[arg(long, value_name = "FILE", conflicts_with_all = ["tipsy", "numbodies"])]
    input: Option<PathBuf>,
    #[command(flatten)]
    spelling: Spelling,
    /// The number of steps [default: 10; for a film, 2400]
    #[arg(long = "i", value_name = "STEPS", value_parser = sdk::count(1..=1_000_000_000u32))]
    pub steps: Option<u32>,
    /// The length of a step
    #[arg(long, default_value_t = 0.005, value_parser = sdk::real(1e-20..=1e20))]
    pub timestep: f64,
    /// The kernel to run
    #[arg(long, value_enum, default_value = "tuned", conflicts_with = "cpu")]
    pub kernel: Choice,
    /// Use f64
    #[arg(long)]
    pub fp64: bool,
    /// Threads in a block: a power of two from 32 up [default: the largest that keeps the GPU busy]
    #[arg(long = "blockSize", value_parser = sdk::block_size)]
    pub block_size: Option<u32>,
    /// Keep the bodies in host memory, which the kernel reaches over the bus
    #[arg(long)]
    pub hostmem: bool,
    /// Share the bodies among this many devices
    #[arg(long, default_value_t = 1, value_parser = sdk::count(1..=1024usize), conflicts_with = "cpu")]
    numdevices: usize,
    #[command(flatten)]
    pub ranks: mpi::Flag,
    /// Simulate in plain Rust on the host, with no kernel and no device
    #[arg(long)]
    pub cpu: bool,
    /// Only time a step, or the mean of --i steps, and check its forces
    #[arg(long, conflicts_with_all = ["output", "window"])]
    pub benchmark: bool,
    /// Check every body against the host, however long that takes
    #[arg(long, alias = "qatest")]
    pub compare: bool,
    /// Film the simulation as this .gif file, or write the bodies at its end to a .npy, .csv, .tsv, .txt or .mtx file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub window: WindowFlag,
}

impl Args {
    /// Whether the bodies are the user's, and so may be in any units.
    pub fn has_file(&self) -> bool {
        self.tipsy.is_some() || self.input.is_some()
    }

    /// Its file, if `--output` is one.
    pub fn film(&self) -> Option<&PathBuf> {
        self.output
            .as_ref()
            .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gif")))
    }

    /// The film or the table, once it is known that it can be written.
    pub fn outputs(&self) -> sdk::Result<(Option<Animation>, Output)> {
        let inputs = [("--tipsy", self.tipsy.as_deref()), ("--input", self.input.as_deref())];
        let Some(path) = self.film() else {
            let table = Output::from(self.output.clone());
            if let Some(path) = self.output.as_ref().filter(|_| !table.has_format()) {
                return Err(Error::new(format!(
                    "--output: cannot write {path:?}: it must end in .gif, .npy, .csv, .tsv, .txt or .mtx"
                )));
            }
            return table.require_usable(&inputs).map(|()| (None, table));
        };
        if self.window.is_given() {
            return Err(Error::new("--output: to make a film, run it without --window"));
        }
        let film = Animation::new(path.clone())?;
        for (flag, input) in inputs {
            input.map_or(Ok(()), |input| film.require_distinct(flag, input))?;
        }
        Ok((Some(film), Output::default()))
    }

    /// With `--cpu` there are none.
    pub fn open_devices(&self, sample: &mut Sample, world: &World) -> sdk::Result<Vec<Gpu>> {
        match self.numdevices {
            _ if self.cpu => Ok(Vec::new()),
            1 => Ok(vec![world.open_device(sample)?]),
            wanted => {
                let devices = sample.all_devices()?;
                let too_few = || {
                    Error::waived(format!(
                        "--numdevices={wanted}: only {} available",
                        devices.len()
                    ))
                };
                devices
                    .get(..wanted)
                    .ok_or_else(too_few)?
                    .iter()
                    .map(|device| sample.open(device))
                    .collect()
            }
        }
    }

    /// The bodies at the start, which rank 0 gives the others.
    pub fn initial_state<T: Precision>(
        &self,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<State<T>> {
        let is_root = world.rank() == 0;
        let own = is_root.then(|| self.read_or_draw(gpus, sample, world)).transpose()?;
        let State { bodies, velocities } =
            own.unwrap_or(State { bodies: Vec::new(), velocities: Vec::new() });
        let state =
            State { bodies: world.broadcast(bodies)?, velocities: world.broadcast(velocities)? };
        if !is_root {
            self.fit::<T>(
                "--numbodies, --input and --tipsy",
                Some(state.bodies.len()),
                gpus,
                sample,
                world,
            )?;
        }
        Ok(state)
    }

    /// It first makes sure that there is memory for them.
    fn read_or_draw<T: Precision>(
        &self,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<State<T>> {
        if let Some(path) = &self.input {
            return table::read(path, self.spelling, |n| {
                self.fit::<T>("--input", Some(n), gpus, sample, world).map(drop)
            });
        }
        let Some(path) = &self.tipsy else {
            let n = self.fit::<T>("--numbodies", self.numbodies, gpus, sample, world)?;
            return Ok(galaxies::colliding(n, &mut sample.rng()));
        };
        let snapshot = Snapshot::open(path)?;
        if self.numbodies.is_some_and(|n| n != snapshot.len()) {
            eprintln!("note: --tipsy sets the number of bodies, so --numbodies is passed over");
        }
        self.fit::<T>("--tipsy", Some(snapshot.len()), gpus, sample, world)?;
        snapshot.read()
    }

    fn fit<T>(
        &self,
        flag: &str,
        given: Option<usize>,
        gpus: &[Gpu],
        sample: &Sample,
        world: &World,
    ) -> sdk::Result<usize> {
        let (max, with) =
            if self.cpu { (MAX_BODIES_ON_CPU, " with --cpu") } else { (MAX_BODIES, "") };
        if let Some(n) = given.filter(|&n| n > max) {
            return Err(Error::new(format!(
                "{flag}: too large: {n} bodies, and the limit{with} is {max}"
            )));
        }
        let multiprocessors: usize =
            gpus.iter().map(|gpu| gpu.info().multiprocessors as usize).sum();
        let usual = if self.compare { 4096 } else { 1024 * multiprocessors };
        let n = given.unwrap_or_else(|| match gpus.first() {
            Some(gpu) => sample.default_size_on(gpu, usual, 1024, 301),
            None => sample.default_size(4096, 301),
        });
        world.require_within_limit((n * size_of::<[T; 4]>()) as u128)?;
        // Each device has three arrays of vectors, and for the potentials a fourth and a number.
        let (number, film) =
            (size_of::<T>() as u128, if self.film().is_some() { film::BYTES } else { 0 });
        let (on_device, pinned) = if self.hostmem { (5, 12 * gpus.len() as u128) } else { (17, 0) };
        let bytes = |n| (on_device * number * n, ((20 + pinned) * number + 112) * n + film);
        gpus.iter().try_fold(n, |n, gpu| gpu.fit(flag, given, || n, bytes))
    }
}
