//! The flags, and the devices that they ask for.

mod bodies;

use crate::device::Choice;
use arrays::{Output, Spelling};
use display::WindowFlag;
use mpi::World;
use picture::Animation;
use sdk::{Error, Gpu, Sample};
use std::path::PathBuf;

const MAX_BODIES: usize = 1 << 26;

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
}
