//! Launches the whole Hopper kernel that the manual points to.

use crate::Mistake;
use hopper_mistakes_kernels::one_tile::one_tile;
use sdk::{Gpu, check, kernel, launch, module};
use support::{hopper::TensorMap, mma::f16};

const M: usize = 64;
const N: usize = 256;
const K: usize = 64;

pub const ALL: &[Mistake] = &[Mistake {
    name: "hopper-one-tile",
    report: &["wait for the phase of the copy's mbarrier"],
    run: |rig| multiply(rig.gpu, rig.is_fixed),
}];

fn multiply(gpu: &Gpu, waits: bool) -> sdk::Result {
    let number = |at: usize| (at % 7) as f32 - 3.0;
    let matrix = |len| Vec::from_iter((0..len).map(|at| f16::from_f32(number(at))));
    let (a, b, mut c) =
        (gpu.upload(&matrix(M * K))?, gpu.upload(&matrix(N * K))?, gpu.zeros(M * N)?);
    // Each matrix is one box, whose rows are 128 bytes.
    let maps = [a.tensor_map(K, (M, K))?, b.tensor_map(K, (N, K))?].map(TensorMap::from);
    let maps = gpu.upload(&maps)?;

    let module = module!(gpu, hopper_mistakes_kernels)?;
    let multiply = kernel!(module, one_tile)?;
    // SAFETY: the matrices have the sizes that the kernel asks for.
    unsafe { launch!(multiply<<<1, 128>>>(waits, &maps, &mut c)) }?;

    let dot =
        |at: usize| (0..K).map(|i| number(at / N * K + i) * number(at % N * K + i)).sum::<f32>();
    check::equal("C", &c.download()?, &Vec::from_iter((0..M * N).map(dot)))
}
