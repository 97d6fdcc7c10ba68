//! Stream-ordered allocation: memory that is taken and given back in a stream's order, with no wait.

use super::streams::refuse_in_graph;
use crate::{Attribute, Error, Gpu, Result, raw};
use cust::{
    memory::{DeviceCopy, DevicePointer, DeviceSlice, bytemuck::Pod},
    stream::Stream,
    sys::{self, CUmemPool_attribute, CUmemoryPool},
};
use std::{ops::Deref, ptr};

/// A device's default pool of memory.
#[derive(Debug)]
pub struct Pool<'gpu>(CUmemoryPool, &'gpu Gpu);

impl<'gpu> Pool<'gpu> {
    /// It is unsupported on a device that has no pools.
    pub fn of(gpu: &'gpu impl crate::AsGpu) -> Result<Self> {
        let gpu = gpu.as_gpu();
        gpu.require(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, "memory pools")?;
        let (_entered, mut pool) = (gpu.enter()?, ptr::null_mut());
        // SAFETY: `pool` is an out-parameter.
        raw(unsafe { sys::cuDeviceGetDefaultMemPool(&mut pool, gpu.info().device.as_raw()) })?;
        Ok(Self(pool, gpu))
    }

    /// Sets how much unused memory it holds on to when the host waits for a stream. At first that is none.
    pub fn keep(&self, mut bytes: u64) -> Result {
        let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: that attribute is a `u64`.
        raw(unsafe { sys::cuMemPoolSetAttribute(self.0, threshold, (&raw mut bytes).cast()) })
    }

    /// Lets another device's kernels use all that it allocates, from now on. [`peer::link`](crate::peer::link) says
    /// whether that device can.
    pub fn grant_access(&self, peer: &Gpu) -> Result {
        let _entered = self.1.enter()?;
        let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let grant = sys::CUmemAccessDesc { location: peer.location(), flags };
        // SAFETY: there is one description.
        raw(unsafe { sys::cuMemPoolSetAccess(self.0, &grant, 1) })
    }

    /// Room for `len` values, which are arbitrary at first. Work on another stream must be ordered after this
    /// call, and before the drop, by events.
    pub fn allocate<'a, T: DeviceCopy + Pod>(
        &'a self,
        len: usize,
        stream: &'a Stream,
    ) -> Result<PoolBuffer<'a, T>> {
        refuse_in_graph(stream, "an allocation")?;
        let bytes =
            len.checked_mul(size_of::<T>()).ok_or_else(|| Error::new("too many elements"))?;
        let mut start = 0;
        // SAFETY: `start` is an out-parameter, which then has room for `len` values.
        unsafe {
            raw(sys::cuMemAllocFromPoolAsync(&mut start, bytes.max(1), self.0, stream.as_inner()))?;
            Ok(PoolBuffer(DeviceSlice::from_raw_parts(DevicePointer::from_raw(start), len), stream))
        }
    }
}

impl Gpu {
    /// Those of a pool on this device that is not shared.
    pub(super) fn pool_properties(&self) -> sys::CUmemPoolProps {
        sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: self.location(),
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        }
    }
}

/// Memory from a [`Pool`]. Dropping it gives it back after the work that its stream has so far.
pub struct PoolBuffer<'stream, T: DeviceCopy>(DeviceSlice<T>, &'stream Stream);

impl<T: DeviceCopy> Deref for PoolBuffer<'_, T> {
    type Target = DeviceSlice<T>;

    fn deref(&self) -> &DeviceSlice<T> {
        &self.0
    }
}

impl<T: DeviceCopy> Drop for PoolBuffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the memory came from the pool, and is given back once.
        unsafe { sys::cuMemFreeAsync(self.0.as_device_ptr().as_raw(), self.1.as_inner()) };
    }
}
