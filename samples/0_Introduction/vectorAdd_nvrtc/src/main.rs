//! Computes a² + b with a kernel in Rust and one in CUDA C++, as a program does that is halfway through a port.

mod nvrtc;

use cuda_libraries::{NVRTC, input, output};
use encoding_rs_io::DecodeReaderBytes;
use sdk::{Error, Result, Sample, check, kernel, launch, module};
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};

const THREADS: u32 = 256;
const SOURCE: &str = include_str!("vector_add.cu");
/// Nothing checks a launch of another compiler's kernel, so that compiler checks its parameters.
const SIGNATURE: &str = r#"
#line 1 "the launch"
template <class Kernel> constexpr bool fits_the_launch = false;
template <> constexpr bool fits_the_launch<void(const float *, const float *, float *, int)> = true;
static_assert(fits_the_launch<decltype(vectorAdd)>, "vectorAdd must take (const float *, const float *, float *, int)");
"#;

/// Squares a vector with a Rust kernel, and adds another with a CUDA C++ kernel that NVRTC compiles.
#[derive(clap::Parser)]
struct Args {
    /// The number of elements [default: 50000]
    #[arg(long, value_parser = sdk::count(1..=1u32 << 30))]
    n: Option<u32>,
    /// Your own `extern "C" __global__ void vectorAdd(const float *, const float *, float *, int)`
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// A folder of headers, besides that file's own and CUDA's. It may be repeated
    #[arg(long, value_name = "FOLDER")]
    include: Vec<PathBuf>,
}

fn main() -> ExitCode {
    sdk::run(vector_add_nvrtc)
}

/// NVRTC refuses the byte-order mark that some editors write.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytes::new(File::open(path)?).read_to_end(&mut text).map(|_| text)
}

fn vector_add_nvrtc(args: Args, sample: &mut Sample) -> Result {
    let path = args.source.clone().unwrap_or("vector_add.cu".into());
    let source = args.source.as_deref().map_or(Ok(SOURCE.into()), read);
    let source =
        source.map_err(|why| Error::new(format!("--source: cannot read {path:?}: {why}")))?;
    let gpu = sample.open_device()?;
    let n = gpu.fit_arrays::<f32, _>("--n", args.n, sample.default_size(50_000, 1000), 3)?;
    println!("[Vector addition of {n} elements]\n{gpu}");
    let (a, b) = (sample.random(n as usize, 0.0..1.0f32), sample.random(n as usize, 0.0..1.0f32));
    let (mut device_a, device_b, mut sum) =
        (gpu.upload(&a)?, gpu.upload(&b)?, gpu.upload(&vec![f32::NAN; a.len()])?);
    let blocks = n.div_ceil(THREADS);

    // 1. The Rust kernel was compiled with the program.
    let module = module!(gpu, vector_add_nvrtc_kernels)?;
    let square = kernel!(module, vector_add_nvrtc_kernels::square)?;
    launch!(square<<<blocks, THREADS>>>(&mut device_a))?;
    check::equal("a²", &device_a.download()?, &Vec::from_iter(a.iter().map(|a| a * a)))?;
    println!("The kernel's result is right");

    // 2. The C++ one is compiled now, for this very GPU, and is found by its name.
    let foreign =
        nvrtc::compile(&gpu, &path, &[&source, SIGNATURE.as_bytes()].concat(), &args.include)?;
    let add = foreign.get_function("vectorAdd").map_err(|why| {
        Error::new(format!("{path:?} has no `extern \"C\" __global__` vectorAdd: {why}"))
    })?;
    println!("{NVRTC} has compiled {}", path.display());
    let (stream, addresses) = (
        gpu.stream(),
        [input(&device_a)?, input(&device_b)?, output(&mut sum)?].map(|it| it as u64),
    );
    // SAFETY: those are its parameters, each array has `n` elements, and the download waits for the stream.
    unsafe {
        cust::launch!(add<<<blocks, THREADS, 0, stream>>>(addresses[0], addresses[1], addresses[2], n as i32))
    }?;

    check::equal(
        "sum",
        &sum.download()?,
        &Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a * a + b)),
    )?;
    println!("Test PASSED");
    Ok(())
}
