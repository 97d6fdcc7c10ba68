//! The tests of what safe kernels are made of.

use crate::{Rig, Test};
use cuda_std::f16;
use sdk::{check, kernel, launch};
use selftest_kernels::safe::{self, Affine, compose};

pub const TESTS: &[Test] = &[
    ("reduce and scan in blocks of any shape", reduce_and_scan),
    ("f16 conversions", halves),
    ("two-dimensional outputs", matrices),
    ("slices of atomics", counters),
    ("dynamic shared memory from the launch contract", contract),
];

fn reduce_and_scan(&Rig { gpu, module, .. }: &Rig) -> sdk::Result {
    let combine = kernel!(module, safe::combine)?;
    let lines = [1, 2, 31, 32, 33, 100, 1023, 1024].map(|threads| (threads, 1, 1));
    for (x, y, z) in lines.into_iter().chain([(1, 33, 1), (16, 16, 1), (5, 7, 3), (1, 1, 64)]) {
        let threads: usize = x * y * z;
        let values: Vec<u32> = (1..=threads as u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
        let (input, mut out) = (gpu.upload(&values)?, gpu.zeros(threads)?);
        launch!(combine<<<1, (x, y, z)>>>(&input, &mut out))?;

        let maps: Vec<Affine> =
            values.iter().zip(1..).map(|(value, b)| ((value | 1).into(), b)).collect();
        let offset = |maps: &[Affine]| u64::from(maps.iter().copied().fold((1, 0), compose).1);
        let (whole, argmax) = (offset(&maps), (0..threads).rev().max_by_key(|&i| values[i] % 100));
        let expected = (0..threads).map(|rank| {
            let warp = rank / 32 * 32..threads.min(rank / 32 * 32 + 32);
            let in_warp = offset(&maps[warp.start..=rank]);
            [
                in_warp,
                offset(&maps[warp]),
                offset(&maps[..=rank]),
                whole,
                argmax.unwrap_or(0) as u64,
            ]
        });
        let name = format!("in a block of ({x}, {y}, {z}), the output");
        check::equal(&name, &out.download()?, &expected.collect::<Vec<_>>())?;
    }
    Ok(())
}

/// Every number, with factors that round, underflow and overflow.
fn halves(&Rig { gpu, module, .. }: &Rig) -> sdk::Result {
    let scale_halves = kernel!(module, safe::scale_halves)?;
    let numbers: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).filter(|x| !x.is_nan()).collect();
    for factor in [0.3, 1.5] {
        let mut values = gpu.upload(&numbers)?;
        launch!(scale_halves<<<3, 100>>>(factor, &mut values))?;
        let got: Vec<u16> = values.download()?.iter().map(|x| x.to_bits()).collect();
        let expected = numbers.iter().map(|x| f16::from_f32(factor * x.to_f32()).to_bits());
        check::equal("the halves", &got, &expected.collect::<Vec<_>>())?;
    }
    Ok(())
}

fn matrices(&Rig { gpu, module, .. }: &Rig) -> sdk::Result {
    let add_positions = kernel!(module, safe::add_positions)?;
    let (rows, columns) = (37, 53);
    let expected: Vec<u32> =
        (0..rows * columns).map(|i| 1 + i / columns * 1000 + i % columns).collect();
    for (grid, block) in [((1, 1), (1, 1)), ((2, 3), (7, 5)), ((9, 9), (16, 16))] {
        let mut matrix = gpu.upload(&vec![1; expected.len()])?;
        launch!(add_positions<<<grid, block>>>((&mut matrix, columns as usize)))?;
        check::equal("the matrix", &matrix.download()?, &expected)?;
    }
    Ok(())
}

fn counters(&Rig { gpu, module, .. }: &Rig) -> sdk::Result {
    let count_keys = kernel!(module, safe::count_keys)?;
    let keys = gpu.upload(&(0..1000).map(|i| i % 3).collect::<Vec<u32>>())?;
    let mut bins = gpu.zeros(4)?;
    launch!(count_keys<<<4, 256>>>(&keys, &mut bins))?;
    check::equal("the bins", &bins.download()?, &[334, 333, 333, 0])
}

fn contract(&Rig { gpu, module, .. }: &Rig) -> sdk::Result {
    let reverse = kernel!(module, safe::reverse)?;
    let mut values = gpu.upload(&(0..128).collect::<Vec<u32>>())?;
    launch!(reverse<<<2, 64>>>(true, &mut values))?;
    check::equal("the values", &values.download()?, &(0..128).map(|i| i ^ 63).collect::<Vec<_>>())
}
