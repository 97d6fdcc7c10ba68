//! The limits of the default card, which are a real `sm_80`'s. Other cards differ in capability, in
//! what a multiprocessor holds, and in the shared memory that a kernel can ask for.

/// Its compute capability: the newest PTX target that it loads.
pub const CAPABILITY: (u32, u32) = (8, 0);
/// Threads in a block.
pub const BLOCK_THREADS: u32 = 1024;
/// A block's x, y and z.
pub const BLOCK: [u32; 3] = [1024, 1024, 64];
/// A grid's x, y and z.
pub const GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// Blocks in a cluster, from `sm_90` on.
pub(crate) const CLUSTER_BLOCKS: u32 = 8;
/// Threads on a multiprocessor at once.
pub const MULTIPROCESSOR_THREADS: u32 = 2048;
/// Blocks on a multiprocessor at once.
pub const MULTIPROCESSOR_BLOCKS: u32 = 32;
/// A block's shared memory, unless its kernel asks for more.
pub const SHARED_BYTES: u32 = 48 * 1024;
/// The most that a kernel can ask for.
pub const SHARED_BYTES_OPT_IN: u32 = 163 * 1024;
/// A kernel's shared variables, in a module for `sm_90a`.
pub(crate) const HOPPER_SHARED_BYTES: u32 = 227 * 1024;
/// A module's constant memory.
pub const CONSTANT_BYTES: u64 = 64 * 1024;
/// A kernel's parameters, before PTX 8.1.
pub const PARAMETER_BYTES: u32 = 4096;
/// A kernel's parameters, from PTX 8.1 on.
pub(crate) const LARGE_PARAMETER_BYTES: u32 = 32_764;
/// A thread's stack.
pub const STACK_BYTES: u32 = 512 * 1024;
/// A device's memory. The host provides it only as it is touched.
pub const MEMORY_BYTES: u64 = 4 << 30;
/// The heap of `malloc`, until it is set.
pub const HEAP_BYTES: u64 = 8 << 20;
/// The launches from the device that may be pending, until it is set.
pub const PENDING_LAUNCHES: usize = 2048;

/// One for each thread of the pool that runs blocks.
pub fn multiprocessors() -> u32 {
    rayon::current_num_threads() as u32
}
