//! What every sample's host side shares: flags, device choice, typed launches, timing, checks and
//! the report. The rest of a sample is plain `cust`.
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
mod choice;
#[doc(hidden)]
pub mod destination;
mod device;
pub mod devices;
mod error;
mod exhausted;
mod fit;
mod flags;
pub mod format;
mod gpu;
mod graph;
mod ladder;
#[doc(hidden)]
pub mod launch;
mod launch_bounds;
mod load;
mod mapped;
mod memory;
mod number;
mod output;
mod pool;
mod progress;
mod regression;
mod run;
mod sample;
mod served;
mod signals;
mod stdio;
mod streams;
mod tensor_map;
pub mod texture;
mod threads;
mod timer;

pub use device::{Architecture, Attribute, DeviceInfo};
pub use error::{Error, Result, raw};
pub use fit::Flops;
pub use flags::program_name;
pub use gpu::Gpu;
pub use graph::{Graph, Node, Replay};
pub use ladder::{Rate, Rates, Steps};
pub use launch::{Argument, Kernel};
pub use mapped::Mapped;
pub use number::{block_size, count, real};
pub use output::capture_stdout;
pub use pool::{Pool, PoolBuffer};
pub use progress::Progress;
pub use regression::Regression;
pub use run::run;
pub use sample::Sample;
pub use streams::StreamExt;
pub use tensor_map::tensor_map;
pub use threads::start_threads;
pub use timer::Timer;

/// The PTX that the build script made from a kernel crate: `sdk::ptx!(vector_add_kernels)`.
#[macro_export]
macro_rules! ptx {
    ($kernel_crate:ident) => {
        include_str!(concat!(env!("OUT_DIR"), "/", stringify!($kernel_crate), ".ptx"))
    };
}
