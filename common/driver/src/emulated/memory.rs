//! Allocations and copies.

use super::{
    Answer, Refusal, emulate, invalid,
    state::{Machine, context_of},
};
use crate::sys::*;
use emulator::{Kind, MemoryError};
use std::{
    ffi::{c_uchar, c_uint, c_ushort, c_void},
    ptr, slice,
};

impl From<MemoryError> for Refusal {
    fn from(error: MemoryError) -> Self {
        let code = match error {
            MemoryError::OutOfMemory => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            MemoryError::BadAddress(_) => CUresult::CUDA_ERROR_INVALID_VALUE,
        };
        Self(code, error.to_string())
    }
}

/// The stream of the calls that take none.
const NOW: CUstream = ptr::null_mut();

impl Machine {
    fn allocate(&self, kind: Kind, bytes: usize) -> Answer<u64> {
        if bytes == 0 {
            return invalid("an allocation cannot be empty");
        }
        Ok(self.memory.allocate(self.current()?, kind, bytes as u64)?)
    }

    fn allocate_pinned(&self, bytes: usize) -> Answer<*mut c_void> {
        Ok(ptr::with_exposed_provenance_mut(self.allocate(Kind::Pinned, bytes)? as usize))
    }

    /// Puts work on a stream, unless it is about no bytes at all.
    fn transfer(
        &self,
        stream: CUstream,
        count: usize,
        work: impl Fn(&Self) -> Result<(), MemoryError> + Send + Sync + 'static,
    ) -> Answer {
        self.enqueue(stream, move |machine| Ok(if count == 0 { Ok(()) } else { work(machine) }?))
    }

    /// # Safety
    /// `from` must be null or have that many bytes, whenever the copy is made.
    unsafe fn upload(
        &self,
        to: CUdeviceptr,
        from: *const c_void,
        bytes: usize,
        stream: CUstream,
    ) -> Answer {
        let from = from as u64;
        self.transfer(stream, bytes, move |machine| {
            machine.require_host_memory(from, bytes)?;
            // SAFETY: as the caller promises.
            machine.memory.write(to, unsafe { slice::from_raw_parts(from as *const u8, bytes) })
        })
    }

    /// # Safety
    /// `to` must be null or have room for that many bytes, whenever the copy is made.
    unsafe fn download(
        &self,
        to: *mut c_void,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Answer {
        let to = to as u64;
        self.transfer(stream, bytes, move |machine| {
            machine.require_host_memory(to, bytes)?;
            // SAFETY: as the caller promises.
            machine.memory.read(from, unsafe { slice::from_raw_parts_mut(to as *mut u8, bytes) })
        })
    }

    fn require_host_memory(&self, address: u64, bytes: usize) -> Result<(), MemoryError> {
        match is_host_address(address) && isize::try_from(bytes).is_ok() {
            true => Ok(()),
            false => Err(MemoryError::BadAddress(format!(
                "{address:#x} is not an address in the host's memory"
            ))),
        }
    }

    /// A copy whose direction follows from its addresses.
    ///
    /// # Safety
    /// An address in the host's memory must have that many bytes.
    unsafe fn copy(
        &self,
        to: CUdeviceptr,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Answer {
        let is_plain = |address| is_host_address(address) && self.memory.kind_at(address).is_none();
        // SAFETY: as the caller promises.
        unsafe {
            match (is_plain(to), is_plain(from)) {
                (false, false) => self.copy_on_device(to, from, bytes, stream),
                (false, true) => self.upload(to, from as *const _, bytes, stream),
                (true, false) => self.download(to as *mut _, from, bytes, stream),
                (true, true) => self
                    .require_stream(stream)
                    .map(|()| ptr::copy(from as *const u8, to as *mut u8, bytes)),
            }
        }
    }

    fn copy_on_device(
        &self,
        to: CUdeviceptr,
        from: CUdeviceptr,
        bytes: usize,
        stream: CUstream,
    ) -> Answer {
        self.transfer(stream, bytes, move |machine| machine.memory.copy(to, from, bytes as u64))
    }

    fn fill<const N: usize>(
        &self,
        to: CUdeviceptr,
        value: [u8; N],
        count: usize,
        stream: CUstream,
    ) -> Answer {
        if !to.is_multiple_of(N as u64) {
            return invalid(format!("the address is not a multiple of {N}"));
        }
        self.transfer(stream, count, move |machine| machine.memory.fill(to, value, count as u64))
    }
}

/// The emulator's device addresses lie above any that a process has.
fn is_host_address(address: u64) -> bool {
    (1..1 << 57).contains(&address)
}

emulate! {
    machine;
    cuMemGetInfo_v2(free: usize => out, total: usize => out) {
        free.set(machine.memory.free_bytes(machine.current()?) as usize)?;
        total.set(machine.card().memory_bytes as usize)
    }
    cuMemAlloc_v2(address: CUdeviceptr => out, bytes: usize) { address.set(machine.allocate(Kind::Device, bytes)?) }
    cuMemAllocManaged(address: CUdeviceptr => out, bytes: usize, _flags: c_uint) {
        address.set(machine.allocate(Kind::Managed, bytes)?)
    }
    cuMemFree_v2(address: CUdeviceptr) {
        Ok(if address == 0 { Ok(()) } else { machine.memory.free(address, &[Kind::Device, Kind::Managed]) }?)
    }
    // A device's pool has the same number as its context, and keeps nothing.
    cuDeviceGetDefaultMemPool(pool: CUmemoryPool => out, device: CUdevice) { pool.set(context_of(machine.device(device)?).cast()) }
    cuMemPoolSetAttribute(pool: CUmemoryPool, _which: CUmemPool_attribute, _value: *mut c_void) {
        machine.device_of(pool.cast()).map(drop)
    }
    cuMemAllocFromPoolAsync(address: CUdeviceptr => out, bytes: usize, pool: CUmemoryPool, stream: CUstream) {
        machine.require_stream(stream)?;
        address.set(machine.memory.allocate(machine.device_of(pool.cast())?, Kind::Device, bytes.max(1) as u64)?)
    }
    cuMemAllocAsync(address: CUdeviceptr => out, bytes: usize, stream: CUstream) {
        machine.require_stream(stream)?;
        address.set(machine.allocate(Kind::Device, bytes)?)
    }
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream) {
        machine.require_stream(stream)?;
        Ok(machine.memory.free(address, &[Kind::Device])?)
    }
    cuMemAllocHost_v2(pointer: *mut c_void => out, bytes: usize) { pointer.set(machine.allocate_pinned(bytes)?) }
    cuMemHostAlloc(pointer: *mut c_void => out, bytes: usize, _flags: c_uint) {
        pointer.set(machine.allocate_pinned(bytes)?)
    }
    cuMemFreeHost(pointer: *mut c_void) { Ok(machine.memory.free(pointer as u64, &[Kind::Pinned])?) }
    cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, _flags: c_uint) {
        machine.require_host_memory(pointer as u64, bytes)?;
        // SAFETY: the caller keeps the memory until it unregisters it, as the driver requires.
        Ok(unsafe { machine.memory.register(machine.current()?, pointer.cast(), bytes as u64) }?)
    }
    cuMemHostUnregister(pointer: *mut c_void) { Ok(machine.memory.free(pointer as u64, &[Kind::Registered])?) }
    cuMemHostGetDevicePointer_v2(address: CUdeviceptr => out, pointer: *mut c_void, _flags: c_uint) {
        match machine.memory.kind_at(pointer as u64) {
            Some(Kind::Pinned | Kind::Registered) => address.set(pointer as u64),
            _ => invalid("the memory is neither pinned nor registered"),
        }
    }
    // Managed memory is always where it is needed.
    cuMemPrefetchAsync(_address: CUdeviceptr, _bytes: usize, _device: CUdevice, stream: CUstream) {
        machine.require_stream(stream)
    }
    cuMemAdvise(_address: CUdeviceptr, _bytes: usize, _advice: CUmem_advise, _device: CUdevice) {
        machine.require_stream(NOW)
    }

    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize) {
        // SAFETY: the caller vouches for the host's side of a copy.
        unsafe { machine.upload(to, from, bytes, NOW) }
    }
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.upload(to, from, bytes, stream) }
    }
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize) {
        // SAFETY: as above.
        unsafe { machine.download(to, from, bytes, NOW) }
    }
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.download(to, from, bytes, stream) }
    }
    cuMemcpy(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) {
        // SAFETY: as above.
        unsafe { machine.copy(to, from, bytes, NOW) }
    }
    cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.copy(to, from, bytes, stream) }
    }
    cuMemcpyDtoD_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) { machine.copy_on_device(to, from, bytes, NOW) }
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        machine.copy_on_device(to, from, bytes, stream)
    }

    cuMemsetD8_v2(to: CUdeviceptr, value: c_uchar, count: usize) { machine.fill(to, [value], count, NOW) }
    cuMemsetD16_v2(to: CUdeviceptr, value: c_ushort, count: usize) { machine.fill(to, value.to_le_bytes(), count, NOW) }
    cuMemsetD32_v2(to: CUdeviceptr, value: c_uint, count: usize) { machine.fill(to, value.to_le_bytes(), count, NOW) }
    cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream) {
        machine.fill(to, [value], count, stream)
    }
    cuMemsetD16Async(to: CUdeviceptr, value: c_ushort, count: usize, stream: CUstream) {
        machine.fill(to, value.to_le_bytes(), count, stream)
    }
    cuMemsetD32Async(to: CUdeviceptr, value: c_uint, count: usize, stream: CUstream) {
        machine.fill(to, value.to_le_bytes(), count, stream)
    }
}
