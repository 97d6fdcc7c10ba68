//! Allocations, and the calls that copy and fill them.

use super::{
    Answer, Refusal, emulate, invalid,
    state::{Machine, lock},
    transfer::{
        Side::{Device, Either, Host},
        is_host_address,
    },
};
use crate::sys::*;
use emulator::{Domain, Kind, MemoryError};
use std::{
    ffi::{c_uchar, c_uint, c_ushort, c_void},
    ptr,
};

/// What the driver pads a row to.
const ROW_ALIGNMENT: usize = 512;

impl From<MemoryError> for Refusal {
    fn from(error: MemoryError) -> Self {
        let code = match error {
            MemoryError::OutOfMemory => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
            MemoryError::BadAddress(_) => CUresult::CUDA_ERROR_INVALID_VALUE,
        };
        Self(code, error.to_string())
    }
}

impl Machine {
    pub(super) fn allocate(&self, kind: Kind, bytes: u64) -> Answer<u64> {
        if bytes == 0 {
            return invalid("an allocation cannot be empty");
        }
        self.forbid_allocation()?;
        let device = self.current()?;
        let address = self.allocate_on(device, kind, bytes)?;
        self.memory.assign(address, Domain::Context(device));
        Ok(address)
    }

    pub(super) fn allocate_on(&self, device: u32, kind: Kind, bytes: u64) -> Answer<u64> {
        // Frees may be waiting in a stream.
        Ok(self.memory.allocate(device, kind, bytes).or_else(|_| {
            self.reach_end(Some(device));
            self.memory.allocate(device, kind, bytes)
        })?)
    }

    fn allocate_pinned(&self, bytes: usize) -> Answer<*mut c_void> {
        Ok(ptr::with_exposed_provenance_mut(self.allocate(Kind::Pinned, bytes as u64)? as usize))
    }

    /// As the driver does, it first waits for the work that could be using the memory.
    pub(super) fn free(&self, address: u64, kinds: &[Kind]) -> Answer {
        self.forbid_allocation()?;
        self.drain(self.memory.device_at(address).filter(|_| !is_host_address(address)));
        Ok(self.memory.free(address, kinds)?)
    }

    /// # Safety
    /// The bytes must stay valid until they are unregistered.
    unsafe fn register(&self, start: *mut c_void, bytes: usize) -> Answer {
        if !is_host_address(start as u64) || !(1..=isize::MAX as usize).contains(&bytes) {
            return invalid(format!("{bytes} bytes at {start:p} are not in the host's memory"));
        }
        let device = self.current()?;
        // SAFETY: as the caller promises.
        unsafe { self.memory.register(device, start.cast(), bytes as u64) }.map_err(|overlap| {
            Refusal(CUresult::CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, overlap.to_string())
        })
    }

    fn unregister(&self, address: u64) -> Answer {
        // The caller is about to free it, so even a capture does not keep it.
        self.drain(None);
        self.memory.free(address, &[Kind::Registered]).map_err(|why| {
            let code = match self.memory.kind_at(address) {
                None => CUresult::CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
                Some(_) => CUresult::CUDA_ERROR_INVALID_VALUE,
            };
            Refusal(code, why.to_string())
        })
    }
}

emulate! {
    machine;
    cuMemGetInfo_v2(free: usize => out, total: usize => out) {
        free.set(machine.memory.free_bytes(machine.current()?) as usize)?;
        total.set(machine.card().memory_bytes as usize)
    }
    cuMemAlloc_v2(address: CUdeviceptr => out, bytes: usize) { address.set(machine.allocate(Kind::Device, bytes as u64)?) }
    cuMemAllocPitch_v2(address: CUdeviceptr => out, pitch: usize => out, row_bytes: usize, rows: usize, access_bytes: c_uint) {
        if ![4, 8, 16].contains(&access_bytes) {
            return invalid("an access has 4, 8 or 16 bytes");
        }
        let padded = row_bytes.checked_next_multiple_of(ROW_ALIGNMENT).unwrap_or(usize::MAX);
        pitch.set(padded)?;
        address.set(machine.allocate(Kind::Device, padded.saturating_mul(rows) as u64)?)
    }
    cuMemAllocManaged(address: CUdeviceptr => out, bytes: usize, _flags: c_uint) {
        address.set(machine.allocate(Kind::Managed, bytes as u64)?)
    }
    cuMemFree_v2(address: CUdeviceptr) {
        lock(&machine.graph_memory).release(address);
        if address == 0 { Ok(()) } else { machine.free(address, &[Kind::Device, Kind::Managed]) }
    }
    cuMemAllocHost_v2(pointer: *mut c_void => out, bytes: usize) { pointer.set(machine.allocate_pinned(bytes)?) }
    cuMemHostAlloc(pointer: *mut c_void => out, bytes: usize, _flags: c_uint) {
        pointer.set(machine.allocate_pinned(bytes)?)
    }
    cuMemFreeHost(pointer: *mut c_void) { machine.free(pointer as u64, &[Kind::Pinned]) }
    cuMemHostRegister_v2(pointer: *mut c_void, bytes: usize, _flags: c_uint) {
        // SAFETY: the caller keeps the memory until it unregisters it, as the driver requires.
        unsafe { machine.register(pointer, bytes) }
    }
    cuMemHostUnregister(pointer: *mut c_void) { machine.unregister(pointer as u64) }
    cuMemHostGetDevicePointer_v2(address: CUdeviceptr => out, pointer: *mut c_void, _flags: c_uint) {
        match machine.memory.kind_at(pointer as u64) {
            Some(Kind::Pinned | Kind::Registered) => address.set(pointer as u64),
            _ => invalid("the memory is neither pinned nor registered"),
        }
    }
    // Managed memory is always where it is needed.
    cuMemPrefetchAsync(_address: CUdeviceptr, _bytes: usize, _device: CUdevice, stream: CUstream) {
        machine.timeline(stream).map(drop)
    }
    cuStreamAttachMemAsync(stream: CUstream, address: CUdeviceptr, _bytes: usize, flags: c_uint) {
        const SINGLE: c_uint = 4;
        machine.timeline(stream)?;
        machine.memory.check_start(address, &[Kind::Managed])?;
        match flags {
            SINGLE if stream.is_null() => invalid("memory cannot be attached to the default stream alone"),
            1 | 2 | SINGLE => Ok(()),
            _ => invalid("memory is attached globally, to the host or to a single stream"),
        }
    }
    cuMemAdvise(_address: CUdeviceptr, _bytes: usize, _advice: CUmem_advise, _device: CUdevice) {
        machine.current().map(drop)
    }

    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize) {
        // SAFETY: the caller vouches for the host's side of a copy.
        unsafe { machine.copy((Device, to), (Host, from as u64), bytes, None) }
    }
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.copy((Device, to), (Host, from as u64), bytes, Some(stream)) }
    }
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize) {
        // SAFETY: as above.
        unsafe { machine.copy((Host, to as u64), (Device, from), bytes, None) }
    }
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.copy((Host, to as u64), (Device, from), bytes, Some(stream)) }
    }
    cuMemcpy(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) {
        // SAFETY: as above.
        unsafe { machine.copy((Either, to), (Either, from), bytes, None) }
    }
    cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.copy((Either, to), (Either, from), bytes, Some(stream)) }
    }
    cuMemcpyDtoD_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) {
        // SAFETY: neither side is pageable.
        unsafe { machine.copy((Device, to), (Device, from), bytes, None) }
    }
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        // SAFETY: as above.
        unsafe { machine.copy((Device, to), (Device, from), bytes, Some(stream)) }
    }

    cuMemsetD8_v2(to: CUdeviceptr, value: c_uchar, count: usize) { machine.fill(to, [value], count, None) }
    cuMemsetD16_v2(to: CUdeviceptr, value: c_ushort, count: usize) { machine.fill(to, value.to_le_bytes(), count, None) }
    cuMemsetD32_v2(to: CUdeviceptr, value: c_uint, count: usize) { machine.fill(to, value.to_le_bytes(), count, None) }
    cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream) {
        machine.fill(to, [value], count, Some(stream))
    }
    cuMemsetD16Async(to: CUdeviceptr, value: c_ushort, count: usize, stream: CUstream) {
        machine.fill(to, value.to_le_bytes(), count, Some(stream))
    }
    cuMemsetD32Async(to: CUdeviceptr, value: c_uint, count: usize, stream: CUstream) {
        machine.fill(to, value.to_le_bytes(), count, Some(stream))
    }
}
