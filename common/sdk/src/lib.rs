//! The samples' harness: flags, timing, checks and the report. It re-exports [`gpu_runtime`], which has
//! the devices, buffers and launches.
//!
//! ```no_run
//! /// The first line of `--help`.
//! #[derive(clap::Parser)]
//! struct Args {}
//!
//! fn main() -> std::process::ExitCode {
//!     sdk::run(|_: Args, sample| {
//!         let gpu = sample.open_device()?;
//!         println!("{gpu}");
//!         Ok(())
//!     })
//! }
//! ```

mod blame;
pub mod check;
#[doc(hidden)]
pub mod destination;
mod exhausted;
mod fit;
mod flags;
pub mod format;
mod gpu;
mod ladder;
mod memory;
mod number;
mod process;
mod profile;
mod progress;
mod race;
mod redirect;
mod regression;
mod run;
mod sample;
mod served;
mod signals;
mod stdio;
mod stored;
mod tally;
mod threads;
mod timer;
mod watchdog;

pub use flags::program_name;
pub use gpu::Gpu;
#[doc(hidden)]
pub use gpu_runtime::GraphExec as Replay;
pub use gpu_runtime::{
    self as runtime, Architecture, Argument, Attribute, Buffer, ByValue, DeviceInfo, Error,
    ErrorKind, Graph, GraphExec, Kernel, Managed, Mapped, Module, Node, Pool, PoolBuffer, Result,
    StreamExt, devices, kernel, launch, module, peer, ptx, raw, start_threads, tensor_map, texture,
};
pub use ladder::{Rate, Rates, Steps};
pub use number::{block_size, count, real};
pub use process::Process;
pub use progress::Progress;
pub use redirect::capture_stdout;
pub use regression::Regression;
pub use run::run;
#[doc(hidden)]
pub use run::{Job, run_with};
pub use sample::Sample;
pub use stored::StoredResult;
pub use timer::Timer;
pub use watchdog::Flops;
