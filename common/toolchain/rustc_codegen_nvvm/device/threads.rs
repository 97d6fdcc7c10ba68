//! Thread indices, barriers and fences.

use core::arch::nvptx;

export! {
    __nvvm_thread_idx_x() -> u32 = nvptx::_thread_idx_x();
    __nvvm_thread_idx_y() -> u32 = nvptx::_thread_idx_y();
    __nvvm_thread_idx_z() -> u32 = nvptx::_thread_idx_z();
    __nvvm_block_idx_x() -> u32 = nvptx::_block_idx_x();
    __nvvm_block_idx_y() -> u32 = nvptx::_block_idx_y();
    __nvvm_block_idx_z() -> u32 = nvptx::_block_idx_z();
    __nvvm_block_dim_x() -> u32 = nvptx::_block_dim_x();
    __nvvm_block_dim_y() -> u32 = nvptx::_block_dim_y();
    __nvvm_block_dim_z() -> u32 = nvptx::_block_dim_z();
    __nvvm_grid_dim_x() -> u32 = nvptx::_grid_dim_x();
    __nvvm_grid_dim_y() -> u32 = nvptx::_grid_dim_y();
    __nvvm_grid_dim_z() -> u32 = nvptx::_grid_dim_z();
    __nvvm_warp_size() -> u32 = 32;
    __nvvm_block_barrier() = nvptx::_syncthreads();
    // cuda_std documents this one as covering the whole grid, which only the device's scope does.
    __nvvm_grid_fence() = asm!("membar.gl;");
    __nvvm_device_fence() = asm!("membar.gl;");
    __nvvm_system_fence() = asm!("membar.sys;");
}

/// `pmevent` takes only a literal.
#[inline(always)]
pub unsafe fn profiler_event(counter: u32) {
    macro_rules! one_of {
        ($($number:literal)*) => {
            match counter {
                $($number => asm!(concat!("pmevent ", $number, ";")),)*
                _ => {}
            }
        };
    }
    one_of!(0 1 2 3 4 5 6 7)
}
