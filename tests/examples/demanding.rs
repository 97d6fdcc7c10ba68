//! A user's sample that asks much of the machine, for `tests/memory.rs` and `tests/cards.rs`.

use sdk::Flops;
use std::{fs, hint, path::PathBuf, process};

/// Does what its flags say.
#[derive(clap::Parser)]
struct Args {
    /// Allocate this many bytes on the host, without asking whether they fit
    #[arg(long)]
    allocate: Option<usize>,
    /// Abort for no reason
    #[arg(long)]
    abort: bool,
    /// Load this PTX
    #[arg(long)]
    load: Option<PathBuf>,
    /// Print the launches for 1000 items of this many flops, in `f32` and in `f64`
    #[arg(long)]
    flops: Option<f64>,
}

fn main() -> process::ExitCode {
    sdk::run(|args: Args, sample| {
        let gpu = sample.open_device()?;
        hint::black_box(args.allocate.map(Vec::<u8>::with_capacity));
        if args.abort {
            process::abort();
        }
        if let Some(path) = args.load {
            let ptx = fs::read_to_string(path)?;
            println!("can load: {}", gpu.can_load(&ptx));
            gpu.load(&ptx)?;
        }
        for each in args.flops.into_iter().flat_map(|it| [Flops::F32(it), Flops::F64(it)]) {
            println!("{:?}", gpu.launches(1000, each).collect::<Vec<_>>());
        }
        Ok(())
    })
}
