//! The emulator's speed on matrixMul's tiled kernel. An "element" is one instruction of one thread.

use criterion::{Criterion, Throughput};
use emulator::{Kind, Launch, Memory, Module};
use matrix_mul_kernels::{Shape, tiled::TILE};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/matrix_mul_kernels.ptx"));
const SIDE: usize = 256;

fn main() -> anyhow::Result<()> {
    let (memory, mut rng) = (Memory::new(false), Xoshiro256PlusPlus::seed_from_u64(1));
    let kernel = Module::load(&memory, 0, PTX)?.kernel("tiled").expect("the kernel's name");
    let mut matrix = || -> anyhow::Result<[u8; 8]> {
        let values = (0..SIDE * SIDE).flat_map(|_| rng.random_range(-1f32..1.0).to_le_bytes());
        let bytes: Vec<u8> = values.collect();
        let address = memory.allocate(0, Kind::Device, bytes.len() as u64)?;
        memory.write(address, &bytes)?;
        Ok(address.to_le_bytes())
    };
    let (a, b, c) = (matrix()?, matrix()?, matrix()?);
    let (length, shape) = ((SIDE * SIDE).to_le_bytes(), [SIDE.to_le_bytes(); 3].concat());
    let arguments: [&[u8]; 6] = [&a, &length, &b, &length, &c, &shape];
    let blocks = TILE.blocks(Shape { m: SIDE, n: SIDE, k: SIDE }) as u32;
    let launch = Launch::new([blocks, 1, 1], [TILE.threads as u32, 1, 1], &arguments);

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("tiled");
    group.throughput(Throughput::Elements(kernel.launch(&launch)?));
    for cores in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build()?;
        group.bench_function(format!("{cores} core(s)"), |bencher| {
            bencher.iter(|| pool.install(|| kernel.launch(&launch).expect("it ran before")));
        });
    }
    Ok(())
}
