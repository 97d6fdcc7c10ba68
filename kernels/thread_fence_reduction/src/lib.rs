//! The kernels of `threadFenceReduction`.
#![no_std]
#![forbid(unsafe_code)]

use cuda_std::thread;
use support::{DeviceCell, block, grid, kernel, shared_cells};

/// Writes each block's share of the sum to `block_sums`. The launch is one-dimensional.
#[kernel]
pub fn sum_blocks(values: &[f32], block_sums: &[DeviceCell<f32>]) {
    let partial_sum: f32 = grid::stride(values.len()).map(|i| values[i]).sum();
    let sum = block::reduce(partial_sum, |a, b| a + b);
    if thread::thread_idx_x() == 0 {
        block_sums[thread::block_idx_x() as usize].set(sum);
    }
}

/// Writes the whole sum to `total[0]`. No block waits for another: whichever finishes last adds up the
/// rest. `finished[0]` is 0, and is left so.
#[kernel]
pub fn sum_all(
    values: &[f32],
    block_sums: &[DeviceCell<f32>],
    finished: &[DeviceCell<u32>],
    total: &[DeviceCell<f32>],
) {
    let (tid, blocks, ticket) = (thread::thread_idx_x(), thread::grid_dim_x(), shared_cells!(u32));
    sum_blocks(values, block_sums);
    if tid == 0 {
        // Without a memory fence, another block could see this one's ticket before it sees its sum.
        thread::device_fence();
        ticket.set(finished[0].fetch_add(1));
    }
    thread::sync_threads();
    if ticket.get() == blocks - 1 {
        // And without this one, the loads below could be answered from before the ticket.
        thread::device_fence();
        let own_blocks = (tid..blocks).step_by(thread::block_dim_x() as usize);
        let partial_sum: f32 = own_blocks.map(|block| block_sums[block as usize].get()).sum();
        let sum = block::reduce(partial_sum, |a, b| a + b);
        if tid == 0 {
            total[0].set(sum);
            finished[0].set(0);
        }
    }
}
