//! Opens the MPI that launched the program, Open MPI or MPICH, and gives each rank a GPU. The build needs neither.
//!
//! ```no_run
//! # #[derive(clap::Parser)] struct Args {}
//! fn main() -> std::process::ExitCode {
//!     mpi::run(|_: Args, sample, world| {
//!         let gpu = world.open_device(sample)?;
//!         let counts = world.all_gather(&[gpu.info().multiprocessors])?;
//!         println!("{} multiprocessors", counts.iter().sum::<u32>()); // only rank 0 is heard
//!         Ok(())
//!     })
//! }
//! ```

mod launcher;
mod library;
#[cfg(feature = "sample")]
mod sample;
mod watchdog;
mod world;

#[doc(hidden)]
pub use launcher::{note_missing_flag, rank as launched_rank, variables};
#[doc(hidden)]
pub use library::describe;
#[cfg(feature = "sample")]
pub use sample::{Flag, run};
pub use world::World;

use std::fmt;

/// Why a job ends without passing.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// A rank lacks something, such as MPI itself.
    Waived(String),
    /// Anything else.
    Failed(String),
}

/// A result with this crate's [`Error`].
pub type Result<T = ()> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Waived(message) | Self::Failed(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}
