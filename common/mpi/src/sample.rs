//! Runs a sample on every rank, with one report and one exit code.

use crate::{Error, World};
use sdk::{ErrorKind, Gpu, Job, Sample};
use std::{cell::OnceCell, env, ffi::OsString, process::ExitCode};

/// Flattened into a sample's flags, it makes MPI optional.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Flag {
    /// Share the work among the ranks that mpirun or srun has started, a GPU each
    #[arg(long)]
    pub mpi: bool,
}

/// [`sdk::run`] on each rank. Only rank 0's stdout and verdict are seen, and any rank's error is every rank's.
///
/// If `A` has the [`Flag`] and that is not given, the world is [`World::alone`].
pub fn run<A: clap::Parser>(body: impl FnOnce(A, &mut Sample, &World) -> sdk::Result) -> ExitCode {
    let ranks = Ranks(OnceCell::new());
    sdk::run_with(Some(&ranks), |args, sample| {
        let world = ranks.0.get_or_init(|| {
            crate::note_missing_flag();
            World::alone()
        });
        world.require_same("programs or flags", (sdk::program_name(), shared_flags()))?;
        body(args, sample, world)
    })
}

/// The command line without `--device`, which each rank may have its own of.
fn shared_flags() -> Vec<OsString> {
    let (mut words, mut kept) = (env::args_os().skip(1), Vec::new());
    while let Some(word) = words.next() {
        match word.to_string_lossy().to_lowercase().trim_start_matches('-') {
            "device" => drop(words.next()),
            flag if flag.starts_with("device=") => {}
            _ => kept.push(word),
        }
    }
    kept
}

struct Ranks(OnceCell<World>);

impl Job for Ranks {
    fn flag(&self) -> &'static str {
        "mpi"
    }

    fn join(&self) -> sdk::Result {
        Ok(World::join().map(|world| _ = self.0.set(world))?)
    }

    fn reports(&self) -> bool {
        self.0.get().map(World::rank).or_else(crate::launched_rank).unwrap_or(0) == 0
    }

    fn conclude(&self, outcome: sdk::Result) -> sdk::Result {
        let Some(world) = self.0.get() else { return outcome };
        let own = outcome.as_ref().copied().map_err(|error| match error.kind() {
            ErrorKind::Unsupported => Error::Waived(error.to_string()),
            _ => Error::Failed(error.to_string()),
        });
        match world.conclude(own.clone()) {
            agreed if agreed == own => outcome, // which still has its kind
            agreed => Ok(agreed?),
        }
    }
}

impl From<Error> for sdk::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Waived(message) => Self::waived(message),
            Error::Failed(message) => Self::new(message),
        }
    }
}

impl World {
    /// Opens this rank's device, and prints every rank's. A machine's ranks take its devices in turn, unless
    /// `--device` gives an index. Without MPI it is [`Sample::open_device`].
    pub fn open_device(&self, sample: &mut Sample) -> sdk::Result<Gpu> {
        let Some(version) = self.version() else { return sample.open_device() };
        let devices = sample.all_devices()?;
        let gpu = sample.open(&devices[self.local_rank() % devices.len()])?;

        // A machine that has lost its GPU must not pass on the emulator.
        let emulated = self.all_gather(&[u8::from(gpu.info().is_emulator)])?;
        if gpu.info().is_emulator && emulated.contains(&0) {
            return Err(sdk::Error::new("it has no GPU, and other ranks have"));
        }
        let line = format!("Rank {} on {}: {gpu}\n", self.rank(), self.hosts()[self.rank()]);
        let lines = self.all_gather(line.as_bytes())?;
        println!("{} rank(s) of {version}\n{}", self.size(), String::from_utf8_lossy(&lines));
        sample.detail("ranks", self.size());
        sample.detail("rank_hosts", self.hosts());
        sample.detail("rank_devices", self.all_gather(&[gpu.info().index])?);
        Ok(gpu)
    }
}
