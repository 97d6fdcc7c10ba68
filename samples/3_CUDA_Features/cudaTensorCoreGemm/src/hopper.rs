//! Prepares and launches the Hopper step, whose TMA needs a tensor map of each matrix.

use crate::ladder::{Launch, Matrices};
use cust::prelude::{CopyDestination, Module};
use hopper_gemm_kernels::{CLUSTER, Patch, ROWS, SHARED_BYTES, THREADS, hopper};
use sdk::{Gpu, kernel, launch};
use support::hopper::{ROW_BYTES, TensorMap};

pub fn prepare<'a, T: Patch + 'static>(
    gpu: &'a Gpu,
    module: &'a Module,
    Matrices { a, b, shape, .. }: &Matrices<T>,
) -> sdk::Result<Launch<'a, T>> {
    let width = ROW_BYTES / size_of::<T>();
    let maps = [
        TensorMap::from(sdk::tensor_map(a, shape.k, (ROWS, width))?),
        TensorMap::from(sdk::tensor_map(b, shape.k, (T::COLUMNS / CLUSTER, width))?),
    ];
    module.get_global::<[TensorMap; 2]>(c"MAPS")?.copy_from(&maps)?;

    let kernel = kernel!(module, hopper::<T> as unsafe fn(*mut T::Sum, u32, u32, u32))?;
    let (threads, shared_bytes, stream) = (THREADS as u32, SHARED_BYTES as u32, gpu.stream());
    kernel.allow_shared_bytes(shared_bytes)?;
    let pairs = shape.m.div_ceil(CLUSTER * ROWS) * shape.n.div_ceil(T::COLUMNS);
    let blocks = (pairs.min(gpu.info().multiprocessors as usize / CLUSTER).max(1) * CLUSTER) as u32;
    let [m, n, k] = [shape.m, shape.n, shape.k].map(|side| side as u32);
    // SAFETY: the maps describe these matrices, whose sides the flags limit to 2^30.
    Ok(Box::new(move |matrices| unsafe {
        launch!(kernel<<<blocks, threads, shared_bytes, stream>>>(&mut matrices.c, m, n, k))
    }))
}
