//! The steps of the ladder, and their scratch memory. The first step's launches are in `main.rs`.

use crate::Number;
use algorithms::{Algorithm, Scan};
use cust::{
    memory::DeviceSlice,
    prelude::{DeviceBuffer, Module, Stream},
};
use primitives::{Primitives, Queue, op::Sum};
use scan_kernels::{THREADS, TILE, blocks, warps};
use sdk::{Gpu, Kernel, check, kernel, launch};

/// The values of `--kernel`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Step {
    /// The SDK's: scan tiles in shared memory, then add their offsets
    Blocks,
    /// Sum the tiles first, then scan with shuffles
    Warps,
    /// One pass, in which each tile finds its offset by decoupled look-back
    LookBack,
}

impl Step {
    pub fn threads(self) -> usize {
        if matches!(self, Self::LookBack) { Scan::<u32, Sum>::THREADS } else { THREADS }
    }

    /// The earlier steps add 32-bit words, which is right for `i32` as well as `u32`.
    pub fn takes<T: Number>(self) -> bool {
        matches!(self, Self::LookBack) || size_of::<T>() == 4 && !T::IS_FLOAT
    }
}

pub struct Ladder<'a> {
    kernels: Kernels<'a>,
    levels: Vec<Level>,
    /// Launches the last step.
    queue: Queue<'a>,
}

type ScanTiles = unsafe fn(&[u32], *mut u32, *mut u32);
type AddOffsets = unsafe fn(&[u32], *mut u32, usize);
type SumTiles = unsafe fn(&[u32], *mut u32);
type ScanFrom = unsafe fn(&[u32], &[u32], *mut u32);

pub struct Kernels<'a> {
    pub stream: &'a Stream,
    pub scan_tiles: Kernel<'a, ScanTiles>,
    pub add_offsets: Kernel<'a, AddOffsets>,
    sum_tiles: Kernel<'a, SumTiles>,
    scan_from: Kernel<'a, ScanFrom>,
}

/// The sum of each tile, and the scan of those sums: the same problem, a thousand times smaller.
/// The last level has one tile, whose offset stays 0.
pub struct Level {
    pub sums: DeviceBuffer<u32>,
    pub offsets: DeviceBuffer<u32>,
}

impl<'a> Ladder<'a> {
    /// For `len` numbers.
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        primitives: &'a Primitives,
        len: usize,
    ) -> sdk::Result<Self> {
        let kernels = Kernels {
            stream: gpu.stream(),
            scan_tiles: kernel!(module, blocks::scan_tiles as ScanTiles)?,
            add_offsets: kernel!(module, blocks::add_offsets as AddOffsets)?,
            sum_tiles: kernel!(module, warps::sum_tiles as SumTiles)?,
            scan_from: kernel!(module, warps::scan_from as ScanFrom)?,
        };
        let (mut levels, mut tiles) = (Vec::new(), len);
        while levels.is_empty() || tiles > 1 {
            tiles = tiles.div_ceil(TILE);
            let zeros = || DeviceBuffer::zeroed(tiles);
            levels.push(Level { sums: zeros()?, offsets: zeros()? });
        }
        Ok(Self { kernels, levels, queue: Queue::new(primitives)? })
    }

    /// Does what is not to be timed, and leaves the output poisoned.
    pub fn prepare<T: Number>(
        &mut self,
        step: Step,
        input: &DeviceBuffer<T>,
        output: &mut DeviceBuffer<T>,
    ) -> sdk::Result {
        if let Step::LookBack = step {
            // A queue's first call compiles the kernel and allocates scratch memory.
            self.start(step, input, output)?;
        }
        check::poison(output)
    }

    /// Queues a step that [takes](Step::takes) this type.
    pub fn start<T: Number>(
        &mut self,
        step: Step,
        input: &DeviceBuffer<T>,
        output: &mut DeviceBuffer<T>,
    ) -> sdk::Result {
        let Self { kernels, levels, queue } = self;
        match step {
            Step::Blocks => crate::by_blocks(kernels, &words(input), &mut words(output), levels),
            Step::Warps => kernels.by_warps(&words(input), &mut words(output), levels),
            Step::LookBack => queue.exclusive_scan(input, Sum, output),
        }
    }
}

/// Numbers of 32 bits as plain words.
fn words<T: Number>(buffer: &DeviceBuffer<T>) -> DeviceSlice<u32> {
    assert_eq!(size_of::<T>(), 4);
    // SAFETY: each element is one word.
    unsafe { DeviceSlice::from_raw_parts(buffer.as_device_ptr().cast(), buffer.len()) }
}

impl Kernels<'_> {
    fn by_warps(
        &self,
        input: &DeviceSlice<u32>,
        output: &mut DeviceSlice<u32>,
        levels: &mut [Level],
    ) -> sdk::Result {
        let [Level { sums, offsets }, above @ ..] = levels else { return Ok(()) };
        let Self { stream, sum_tiles, scan_from, .. } = self;
        let (tiles, threads) = (sums.len() as u32, THREADS as u32);
        // SAFETY: the level was made for this length.
        unsafe {
            launch!(sum_tiles<<<tiles, threads, 0, stream>>>(input, &mut *sums))?;
            self.by_warps(sums, offsets, above)?;
            launch!(scan_from<<<tiles, threads, 0, stream>>>(input, &*offsets, output))
        }
    }
}
