//! Host memory that kernels can reach.

use crate::{Attribute, Gpu, Result, raw};
use cust::{
    memory::{DeviceCopy, DevicePointer, DeviceSlice, LockedBuffer},
    sys,
};
use std::ops::{Deref, DerefMut};

/// Pinned host memory with an address on the device too. On the host it is a slice, and a launch on
/// a stream takes it as a buffer.
///
/// Whoever launches a kernel or a copy on it vouches that the host keeps away until that is done.
#[derive(Debug)]
pub struct Mapped<T: DeviceCopy> {
    memory: Memory<T>,
    on_device: DevicePointer<T>,
}

#[derive(Debug)]
enum Memory<T: DeviceCopy> {
    Allocated(LockedBuffer<T>),
    Registered(Vec<T>),
}

impl<T: DeviceCopy> Mapped<T> {
    /// Holds `values`, of which there is at least one. With `in_place` it pins the vector where it is.
    /// Otherwise it copies them to memory that the driver allocates.
    pub fn new(gpu: &Gpu, mut values: Vec<T>, in_place: bool) -> Result<Self> {
        gpu.require(Attribute::CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, "mapped host memory")?;
        let _entered = gpu.enter()?;
        let memory = if in_place {
            gpu.require(
                Attribute::CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
                "pinning in place",
            )?;
            let (bytes, flags) = (size_of_val(&values[..]), sys::CU_MEMHOSTREGISTER_DEVICEMAP);
            // SAFETY: the vector never moves its elements now, and `drop` unregisters them.
            raw(unsafe { sys::cuMemHostRegister_v2(values.as_mut_ptr().cast(), bytes, flags) })?;
            Memory::Registered(values)
        } else {
            Memory::Allocated(LockedBuffer::from_slice(&values)?)
        };
        let (mut mapped, mut address) = (Self { memory, on_device: DevicePointer::null() }, 0);
        // SAFETY: `address` is an out-parameter.
        raw(unsafe {
            sys::cuMemHostGetDevicePointer_v2(&mut address, mapped.as_mut_ptr().cast(), 0)
        })?;
        mapped.on_device = DevicePointer::from_raw(address);
        Ok(mapped)
    }

    /// Its address on the device.
    pub fn as_device_ptr(&self) -> DevicePointer<T> {
        self.on_device
    }

    #[doc(hidden)]
    #[deprecated = "the slice borrows nothing, so it can outlive the memory or write behind a `&[T]`: \
                    pass `&mapped` or `&mut mapped` to the launch"]
    pub fn on_device(&self) -> DeviceSlice<T> {
        // SAFETY: that is where the device sees these elements.
        unsafe { DeviceSlice::from_raw_parts(self.on_device, self.len()) }
    }
}

impl<T: DeviceCopy> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.memory {
            Memory::Allocated(buffer) => buffer,
            Memory::Registered(vector) => vector,
        }
    }
}

impl<T: DeviceCopy> DerefMut for Mapped<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.memory {
            Memory::Allocated(buffer) => buffer,
            Memory::Registered(vector) => vector,
        }
    }
}

impl<T: DeviceCopy> Drop for Mapped<T> {
    fn drop(&mut self) {
        if let Memory::Registered(vector) = &mut self.memory {
            // SAFETY: `new` registered it.
            unsafe { sys::cuMemHostUnregister(vector.as_mut_ptr().cast()) };
        }
    }
}
