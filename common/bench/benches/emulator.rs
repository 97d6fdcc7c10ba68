//! The emulator's speed on matrixMul's tiled kernel. An "element" is one instruction of one thread.

use criterion::{Criterion, Throughput};
use emulator::{Kind, Launch, Memory, Module};
use matrix_mul_kernels::tiled::TILE;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/matrix_mul_kernels.ptx"));
const SIDE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Plain,
    Profile,
    Sanitize,
}

fn main() -> anyhow::Result<()> {
    // Under `cargo test` the flags are the test harness's, and criterion refuses some, such as `--skip`.
    let is_timed = std::env::args().any(|it| it == "--bench");
    let mut criterion =
        is_timed.then(|| Criterion::default().sample_size(20).configure_from_args());
    [Mode::Plain, Mode::Profile, Mode::Sanitize]
        .into_iter()
        .try_for_each(|it| time(criterion.as_mut(), it))
}

/// Without a `criterion`, launches once.
fn time(criterion: Option<&mut Criterion>, mode: Mode) -> anyhow::Result<()> {
    let (memory, mut rng) =
        (Memory::new(mode == Mode::Sanitize), Xoshiro256PlusPlus::seed_from_u64(1));
    let kernel = Module::load(&memory, 0, PTX)?.kernel("tiled").expect("the kernel's name");
    let mut matrix = || -> anyhow::Result<[u8; 8]> {
        let values = (0..SIDE * SIDE).flat_map(|_| rng.random_range(-1f32..1.0).to_le_bytes());
        let bytes: Vec<u8> = values.collect();
        let address = memory.allocate(0, Kind::Device, bytes.len() as u64)?;
        memory.write(address, &bytes)?;
        Ok(address.to_le_bytes())
    };
    let (a, b, c) = (matrix()?, matrix()?, matrix()?);
    let (length, side) = ((SIDE * SIDE).to_le_bytes(), SIDE.to_le_bytes());
    let (c, shape) = ([c, side, side].concat(), [side; 3].concat());
    let arguments: [&[u8]; 6] = [&a, &length, &b, &length, &c, &shape];
    let (blocks, threads) = ((SIDE / TILE.rows) as u32, TILE.rows as u32);
    let mut launch = Launch::new([blocks, blocks, 1], [threads, threads, 1], &arguments);
    launch.is_profiled = mode == Mode::Profile;

    let instructions = kernel.launch(&launch)?;
    let Some(criterion) = criterion else { return Ok(()) };
    let mut group = criterion.benchmark_group(format!("tiled, {mode:?}"));
    group.throughput(Throughput::Elements(instructions));
    for cores in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build()?;
        group.bench_function(format!("{cores} core(s)"), |bencher| {
            bencher.iter(|| pool.install(|| kernel.launch(&launch).expect("it ran before")));
        });
    }
    Ok(())
}
