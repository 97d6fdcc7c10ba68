//! Launches the sort.

use super::require_length;
use crate::{Primitives, Records};
use cust::prelude::DeviceBuffer;
use gpu_runtime::{Error, Gpu, Kernel, Result, kernel, launch};
use primitives_kernels::sort::{
    COUNT_THREADS, DIGIT_BITS, DIGITS, Key, MAX_KEYS, PLACES, count_digits, sort_pass, tile,
};

type Count<K> = unsafe fn(&[K], *mut u32);
type Pass<K> = unsafe fn(&[K], *const u32, *mut K, *mut u32, u32, *const u32, *mut u32);

/// Sorts records by their keys, and keeps the order of those whose keys are equal.
#[derive(Debug)]
pub struct Sort<'a, K: Key> {
    count: Kernel<'a, Count<K>>,
    count_blocks: u32,
    pass: Kernel<'a, Pass<K>>,
    gpu: &'a Gpu,
    counts: DeviceBuffer<u32>,
    scratch: DeviceBuffer<u32>,
    spare: Records<K>,
}

impl<'a, K: Key> Sort<'a, K> {
    /// The most records that it takes.
    pub const MAX_KEYS: usize = MAX_KEYS;
    #[doc(hidden)]
    pub const MOST_KEYS: usize = MAX_KEYS;

    /// Makes the scratch memory for records `like` these: as much again, and a thirtieth more.
    pub fn new(
        primitives @ Primitives { gpu, .. }: &'a Primitives,
        like: &Records<K>,
    ) -> Result<Self> {
        const { assert!(K::IS_BUILT_IN, "`Sort` takes `u32` and `f32` keys only: use `Queue::sort`") };
        let _entered = gpu.enter()?;
        let (len, has_values) = (like.keys.len(), like.values.is_some());
        if len > MAX_KEYS {
            return Err(Error::new(format!("{len} keys are too many: the limit is {MAX_KEYS}")));
        }
        let count =
            kernel!(primitives.module_of(count_digits::<K>)?, count_digits::<K> as Count<K>)?;
        let resident = gpu.resident_blocks(&count, COUNT_THREADS as u32)?;
        Ok(Self {
            count,
            count_blocks: resident.min(len.div_ceil(8 * COUNT_THREADS) as u32),
            pass: match has_values {
                true => kernel!(
                    primitives.module_of(sort_pass::<K, true>)?,
                    sort_pass::<K, true> as Pass<K>
                )?,
                false => kernel!(
                    primitives.module_of(sort_pass::<K, false>)?,
                    sort_pass::<K, false> as Pass<K>
                )?,
            },
            gpu,
            counts: DeviceBuffer::zeroed(PLACES * DIGITS)?,
            scratch: DeviceBuffer::zeroed((1 + len.div_ceil(tile(has_values))) * DIGITS)?,
            spare: like.blank_copy()?,
        })
    }

    /// Queues the work that sorts `input` into `output`. The keys differ only in their low `bits`.
    pub fn start(&mut self, input: &Records<K>, output: &mut Records<K>, bits: u32) -> Result {
        let Self { count, count_blocks, pass, gpu, counts, scratch, spare } = self;
        let (_entered, stream) = (gpu.enter()?, gpu.stream());
        let values = |records: &Records<K>| records.values.as_ref().map_or(0, |it| it.len());
        require_length(spare.keys.len(), [input.keys.len(), output.keys.len()])?;
        require_length(values(spare), [values(input), values(output)])?;
        if input.keys.is_empty() {
            return Ok(());
        }
        // SAFETY: a buffer is aligned, and the stream clears the counts first.
        unsafe {
            counts.set_zero_async(stream)?;
            launch!(count<<<*count_blocks, COUNT_THREADS as u32, 0, stream>>>(&input.keys, &mut *counts))?;
        }
        let passes = bits.clamp(1, u32::BITS).div_ceil(DIGIT_BITS);
        let tiles = (scratch.len() / DIGITS - 1) as u32;
        Records::in_passes(passes, (input, output, spare), |place, from, to| {
            let of_place = counts.index(place as usize * DIGITS..);
            let (from_values, to_values) = (from.values_pointer(), to.values_pointer());
            // SAFETY: the lengths have been checked, and the stream clears the scratch first.
            unsafe {
                scratch.set_zero_async(stream)?;
                launch!(pass<<<tiles, DIGITS as u32, 0, stream>>>(
                    &from.keys, from_values, &mut to.keys, to_values, place, &of_place, &mut *scratch
                ))
            }
        })
    }
}
