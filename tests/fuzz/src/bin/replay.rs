//! Launches each kernel of a module that `cargo xtask fuzz` made, and compares it with the host.
//!
//! It needs no compiler, so it also runs from the `dist` archive.

use cust::{launch, memory::DeviceBuffer, module::Module};
use sdk::{Error, Gpu, Sample, check};
use std::{
    fs,
    path::{Path, PathBuf},
    process::{self, ExitCode},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

const THREADS: u32 = 64;
/// Every loop of a case is short, so a kernel that takes this long has been miscompiled.
const PATIENCE: Duration = Duration::from_secs(120);

/// Compares the kernels that `cargo xtask fuzz --keep` has left with the host's results.
#[derive(clap::Parser)]
struct Args {
    /// The module's PTX. The results are beside it, in a .txt file
    #[arg(long, value_name = "FILE")]
    module: PathBuf,
}

/// A name, and a value for each thread.
type Row<'a> = (&'a str, Vec<u64>);

fn main() -> ExitCode {
    sdk::run(replay)
}

fn replay(args: Args, sample: &mut Sample) -> sdk::Result {
    let gpu = sample.open_device()?;
    println!("{gpu}");
    let results = args.module.with_extension("txt");
    let (ptx, text) = (read(&args.module)?, read(&results)?);
    let rows: Vec<Row> = text.lines().map(parse).collect::<Option<_>>().unwrap_or_default();
    let [("a", a), ("b", b), cases @ ..] = &rows[..] else {
        return Err(Error::new(format!("{} is not a module's results", results.display())));
    };
    let (module, watchdog) = (gpu.load(&ptx)?, start_watchdog());
    for (name, expected) in cases {
        let _ = watchdog.send(name.to_string());
        let got =
            run(&gpu, &module, name, a, b).map_err(|it| Error::new(format!("{name}: {it}")))?;
        if let Some(tid) = (0..got.len()).find(|&tid| got[tid] != expected[tid]) {
            return Err(Error::new(format!(
                "{name}({:#x}, {:#x}), in thread {tid}, gives {:#x} for {:#x}",
                a[tid], b[tid], got[tid], expected[tid]
            )));
        }
    }
    println!("{} functions agree with the host", cases.len());
    sample.detail("functions", cases.len());
    Ok(())
}

fn read(path: &Path) -> sdk::Result<String> {
    fs::read_to_string(path).map_err(|why| Error::new(format!("{}: {why}", path.display())))
}

fn parse(line: &str) -> Option<Row<'_>> {
    let mut words = line.split_whitespace();
    let name = words.next()?;
    let values: Vec<_> = words.map(|it| u64::from_str_radix(it, 16).ok()).collect::<Option<_>>()?;
    (values.len() == THREADS as usize).then_some((name, values))
}

fn run(gpu: &Gpu, module: &Module, name: &str, a: &[u64], b: &[u64]) -> sdk::Result<Vec<u64>> {
    let (kernel, stream) = (module.get_function(name)?, gpu.stream());
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let out: DeviceBuffer<u64> = check::poisoned(a.len())?;
    // SAFETY: each thread reads its element of `a` and of `b`, and writes its element of `out`.
    unsafe {
        launch!(kernel<<<1, THREADS, 0, stream>>>(
            a.as_device_ptr(), b.as_device_ptr(), out.as_device_ptr()
        ))?;
    }
    stream.synchronize()?;
    Ok(out.as_host_vec()?)
}

/// Takes each kernel's name as it starts, and ends the process if one does not end.
fn start_watchdog() -> Sender<String> {
    let (sender, names) = mpsc::channel();
    thread::spawn(move || {
        let mut running = String::new();
        loop {
            match names.recv_timeout(PATIENCE) {
                Ok(name) => running = name,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    eprintln!("error: {running} has not ended after {PATIENCE:?}");
                    process::exit(1);
                }
            }
        }
    });
    sender
}
