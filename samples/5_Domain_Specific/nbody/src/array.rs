//! An array that kernels work on, in device memory or, with `--hostmem`, in the host's.

use cust::{
    memory::{DeviceCopy, DeviceSlice},
    prelude::{CopyDestination, DeviceBuffer},
};
use sdk::{
    Gpu, Mapped, peer,
    runtime::{Slice, SliceMut},
};
use std::ops::Range;

/// The host may read or write it only while no kernel is at work on it.
pub enum Array<T: DeviceCopy> {
    Device(DeviceBuffer<T>),
    Host(Mapped<T>),
}

impl<T: DeviceCopy + Default> Array<T> {
    pub fn new(gpu: &Gpu, values: &[T], on_host: bool) -> sdk::Result<Self> {
        Ok(match on_host {
            true => Self::Host(Mapped::new(gpu, values.to_vec(), false)?),
            false => Self::Device(DeviceBuffer::from_slice(values)?),
        })
    }

    /// # Safety
    /// The slice is for one launch, which ends before the array is read, written or dropped.
    pub unsafe fn on_device(&self) -> DeviceSlice<T> {
        match self {
            Self::Device(buffer) => buffer.index(..),
            // SAFETY: that is where the device sees these elements.
            Self::Host(mapped) => unsafe {
                DeviceSlice::from_raw_parts(mapped.as_device_ptr(), mapped.len())
            },
        }
    }

    pub fn read(&self, range: Range<usize>) -> sdk::Result<Vec<T>> {
        Ok(match self {
            Self::Device(buffer) => buffer.index(range).as_host_vec()?,
            Self::Host(mapped) => mapped[range].to_vec(),
        })
    }

    /// Queues a copy of a part of `other`, which may be on another device, on the stream of its own `gpu`.
    ///
    /// # Safety
    /// No other work may use that part of it, or write that part of `other`, until the stream has finished.
    pub unsafe fn fetch(&self, other: &Self, part: Range<usize>, gpu: &Gpu) -> sdk::Result {
        // SAFETY: both have that part, and the caller vouches for the order.
        unsafe {
            let [to, from] = [self, other]
                .map(|array| array.on_device().index(part.clone()).as_device_ptr().as_raw());
            peer::copy_async(
                SliceMut::<T>::from_raw_parts(to, part.len()),
                Slice::from_raw_parts(from, part.len()),
                gpu.stream(),
            )
        }
    }

    pub fn write(&mut self, values: &[T]) -> sdk::Result {
        match self {
            Self::Device(buffer) => buffer.copy_from(values)?,
            Self::Host(mapped) => mapped.copy_from_slice(values),
        }
        Ok(())
    }
}
