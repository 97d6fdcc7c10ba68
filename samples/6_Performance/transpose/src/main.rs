//! Transposes a matrix with one of a ladder of kernels, and reports the rate.

use arrays::{Files, Word};
use cust::prelude::{DeviceBuffer, Module};
use rand::RngExt;
use sdk::{Error, Gpu, Rates, Sample, Steps, check, kernel, launch};
use std::{process::ExitCode, time::Duration};
use support::DeviceCell;
use transpose_kernels::{Size, THREADS, coalesced, naive, padded, tuned};

const PTX: &str = sdk::ptx!(transpose_kernels);

/// The signature of the safe steps.
type Transpose = fn(&[f32], &[DeviceCell<f32>], Size);

/// Transposes an f32 matrix, and reports the rate.
#[derive(clap::Parser)]
#[command(mut_arg("input", |it| it.conflicts_with_all(["rows", "columns"])))]
struct Args {
    /// The width of the input [default: 1024]
    #[arg(long = "dimX", value_name = "N", value_parser = sdk::count(1..=u32::MAX as usize))]
    columns: Option<usize>,
    /// The height of the input [default: 1024]
    #[arg(long = "dimY", value_name = "N", value_parser = sdk::count(1..=u32::MAX as usize))]
    rows: Option<usize>,
    /// The step of the ladder to run
    #[arg(long, default_value = "tuned")]
    kernel: Steps<Step>,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// Straight across, with uncoalesced stores
    Naive,
    /// Through a tile in shared memory
    Coalesced,
    /// The SDK's best: a tile with no bank conflicts
    Padded,
    /// A larger tile, with all its reads in flight
    Tuned,
}

fn main() -> ExitCode {
    sdk::run(transpose)
}

fn transpose(args: Args, sample: &mut Sample) -> sdk::Result {
    let (file, gpu) = (args.files.open_matrix()?, sample.open_device()?);
    let [rows, columns] = gpu.fit(
        "--dimX, --dimY and --input",
        file.as_ref().map_or([args.rows, args.columns], |(_, sides)| sides.map(Some)),
        || sample.default_size([1024, 1024], [70, 133]),
        |[rows, columns]| (8 * rows * columns, 8 * rows * columns),
    )?;
    let (size, bytes) = (Size { rows, columns }, (rows * columns) as u128 * 4);
    println!("{gpu}\n\nMatrix size: {columns}x{rows}");

    let mut rng = sample.rng();
    // The kernels only move words, so a file's integers pass through them as they are.
    let word = file.as_ref().map_or(Word::Float, |(file, _)| Word::of(file));
    let matrix: Vec<f32> = match file {
        Some((file, _)) => word.read(file)?.into_iter().map(f32::from_bits).collect(),
        None => (0..rows * columns).map(|_| rng.random()).collect(),
    };
    let input = DeviceBuffer::from_slice(&matrix)?;
    let mut output = check::poisoned(matrix.len())?;
    let expected = transposed(matrix, size);

    let module = gpu.load(PTX)?;
    let mut rates = Rates::of_memory(&gpu, 2 * bytes)?; // each byte is read, and then written
    for (step, name) in args.kernel.iter() {
        check::poison(&mut output)?;
        let time = run(&gpu, &module, step, &input, &mut output, size)?;
        check::same_bits(&format!("{name}: output"), &output.as_host_vec()?, &expected)?;
        rates.add(&name, time);
    }

    let fastest = rates.report(sample)?;
    println!(
        "transpose {}, Throughput = {:.4} GB/s, Time = {:.5} ms, Size = {} fp32 elements, \
         NumDevsUsed = 1, Workgroup = {THREADS}",
        fastest.name,
        fastest.rate,
        fastest.seconds * 1e3,
        rows * columns
    );
    word.write(
        &args.files.output,
        &[columns, rows],
        expected.into_iter().map(f32::to_bits).collect(),
    )?;
    println!("Test passed");
    Ok(())
}

/// Times one step. Each has a block for each of its tiles.
fn run(
    gpu: &Gpu,
    module: &Module,
    step: Step,
    input: &DeviceBuffer<f32>,
    output: &mut DeviceBuffer<f32>,
    size: Size,
) -> sdk::Result<Duration> {
    let (kernel, side) = match step {
        Step::Naive => (kernel!(module, naive::naive as Transpose)?, naive::SIDE),
        Step::Coalesced => (kernel!(module, coalesced::coalesced as Transpose)?, coalesced::SIDE),
        Step::Padded => (kernel!(module, padded::padded as Transpose)?, padded::SIDE),
        Step::Tuned => {
            let (tuned, stream) = (kernel!(module, tuned::tuned)?, gpu.stream());
            let tiles = size.tiles(tuned::SIDE);
            let blocks = u32::try_from(tiles).map_err(|_| Error::new("too many tiles"))?;
            // SAFETY: the buffers were made for this size, and there is a block for each tile.
            return gpu.time(|| unsafe {
                launch!(tuned<<<blocks, THREADS as u32, 0, stream>>>(input, &mut *output, size))
            });
        }
    };
    gpu.time(|| launch!(kernel<<<size.tiles(side), THREADS>>>(input, &mut *output, size)))
}

/// The host's transpose. It goes by bands of rows for its cache's sake, much as the kernels do.
fn transposed(matrix: Vec<f32>, Size { rows, columns }: Size) -> Vec<f32> {
    const BAND: usize = 16;
    let mut result = vec![0.0; matrix.len()];
    for top in (0..rows).step_by(BAND) {
        for column in 0..columns {
            for row in top..rows.min(top + BAND) {
                result[column * rows + row] = matrix[row * columns + column];
            }
        }
    }
    result
}
