//! The mistakes that need Hopper. Their names start with `hopper`.

use crate::{Mistake, Rig};
use cust::memory::DeviceBuffer;
use hopper_mistakes_kernels as kernels;
use sdk::{Kernel, check, kernel, launch, runtime::library::Stack};
use support::{
    hopper::{ROW_BYTES, TensorMap, WGMMA_COLUMNS},
    mma::f16,
};

const SHARED: &str = "a race in shared memory";
const COPY: &str = "wait for the phase of the copy's mbarrier";
/// Two `f16`s.
const ONES: u32 = 0x3c00_3c00;

type Planted = unsafe fn(bool, *mut u32, *const TensorMap);

/// Each has the result of its twin, and what the report says.
macro_rules! mistakes {
    ($($name:literal: $kernel:ident => $result:expr, $($report:expr),+;)*) => {
        &[$(Mistake {
            name: concat!("hopper-", $name),
            report: &[$($report),+],
            run: |rig| {
                let module = rig.gpu.load(sdk::ptx!(hopper_mistakes_kernels))?;
                run(rig, kernel!(module, kernels::$kernel as Planted)?, $result)
            },
        }),*]
    };
}

pub const ALL: &[Mistake] = mistakes! {
    "tile-without-wait": tile_without_wait => ONES, SHARED, COPY;
    "wait-of-another-warp": wait_of_another_warp => ONES, SHARED, COPY;
    "stale-phase": stale_phase => ONES, SHARED, COPY;
    "too-many-bytes": too_many_bytes => ONES, "an mbarrier that can never complete", "expects 64 bytes more";
    "refill-without-barrier": refill_without_barrier => ONES, SHARED;
    "accumulator-without-wait": accumulator_without_wait => 64, "an accumulator that has not been waited for";
    "tile-given-back-early": tile_given_back_early => 64, SHARED, "before the tile is written or given back";
    "write-during-store": write_during_store => 7, SHARED, "wait_group.read";
    "block-barrier-for-a-cluster": block_barrier_for_a_cluster => 6, SHARED, "a barrier of the cluster";
    "exit-before-the-cluster": exit_before_the_cluster => 6, "a block that has exited";
};

fn run(rig: &Rig, kernel: Kernel<Planted>, result: u32) -> sdk::Result {
    let sizes @ [columns, rows, matrices] = [ROW_BYTES / 2, WGMMA_COLUMNS, 2];
    let ones = DeviceBuffer::from_slice(&vec![f16::ONE; columns * rows * matrices])?;
    let (address, stride_bytes) = (ones.as_device_ptr().as_raw(), [ROW_BYTES, rows * ROW_BYTES]);
    let map = Stack { address, element_bytes: 2, is_float: false, sizes, stride_bytes }
        .tensor_map(rows)?;
    let map = DeviceBuffer::from_slice(&[TensorMap::from(map)])?;
    let (out, stream) = (DeviceBuffer::<u32>::zeroed(256)?, rig.gpu.stream());
    // SAFETY: each thread has a word, and each block a matrix.
    unsafe {
        launch!(kernel<<<2, 128, 0, stream>>>(rig.is_fixed, out.as_device_ptr(), map.as_device_ptr()))
    }?;
    check::equal("the result", &out.as_host_vec()?[..1], &[result])
}
