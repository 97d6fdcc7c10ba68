//! Stream-ordered allocation. A pool keeps nothing for later.

use super::{
    Answer, Refusal, described, emulate, invalid,
    ipc::{adopt, hand_out},
    listed, os_failure,
    state::{Machine, context_of, lock},
    unsupported,
    work::Work,
};
use crate::sys::{CUmemAllocationHandleType as HandleType, *};
use emulator::{Domain, Kind, Pages};
use std::{
    collections::HashSet,
    ffi::{c_ulonglong, c_void},
};

/// One that the program has made. A device's default pool has the same number as its context.
#[derive(Clone)]
pub struct Pool {
    device: u32,
    origin: Origin,
    /// Its allocations that can be exported.
    shareable: HashSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Private,
    Shareable,
    Imported,
}

impl Machine {
    fn pool(&self, pool: CUmemoryPool) -> Answer<(u32, Origin)> {
        let default = self.device_of(pool.cast()).map(|device| (device, Origin::Private));
        default.or_else(|_| self.pools.with(pool, |pool| (pool.device, pool.origin)))
    }

    fn allocate_from(&self, pool: CUmemoryPool, device: u32, bytes: usize) -> Answer<u64> {
        let start = self.allocate_on(device, Kind::Device, bytes.max(1) as u64)?;
        self.memory.assign(start, Domain::Pool(pool.addr()));
        Ok(start)
    }

    fn new_pool(&self, device: u32, origin: Origin) -> CUmemoryPool {
        self.pools.insert(Pool { device, origin, shareable: HashSet::new() })
    }
}

emulate! {
    machine;
    cuDeviceGetDefaultMemPool(pool: CUmemoryPool => out, device: CUdevice) { pool.set(context_of(machine.device(device)?).cast()) }
    cuMemPoolCreate(pool: CUmemoryPool => out, properties: *const CUmemPoolProps) {
        // SAFETY: the caller passes a description.
        let properties = unsafe { described(properties) }?;
        let origin = match (properties.allocType, properties.handleTypes) {
            (CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED, HandleType::CU_MEM_HANDLE_TYPE_NONE) => Origin::Private,
            (CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED, HandleType::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) => Origin::Shareable,
            _ => return invalid("a pool has pinned memory, and is shared by a file descriptor or not at all"),
        };
        pool.set(machine.new_pool(machine.device_at(properties.location)?, origin))
    }
    cuMemPoolDestroy(pool: CUmemoryPool) { machine.pools.remove(pool).map(drop) }
    cuMemPoolSetAttribute(pool: CUmemoryPool, _which: CUmemPool_attribute, _value: *mut c_void) { machine.pool(pool).map(drop) }
    cuMemPoolSetAccess(pool: CUmemoryPool, grants: *const CUmemAccessDesc, count: usize) {
        let owner = machine.pool(pool)?.0;
        // SAFETY: the caller passes that many.
        for grant in unsafe { listed(grants, count) }? {
            let device = machine.device_at(grant.location)?;
            let has_access = match grant.flags {
                CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE => true,
                CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_NONE => false,
                _ => return unsupported(format_args!("read-only access to a pool")),
            };
            let refusal = match (device == owner, has_access) {
                (true, false) => "a pool's own device always has access".into(),
                (false, true) if !machine.are_peers(device, owner) => format!("device {device} cannot reach device {owner}"),
                _ => {
                    machine.set_access(device, Domain::Pool(pool.addr()), has_access);
                    continue;
                }
            };
            return Err(Refusal(CUresult::CUDA_ERROR_INVALID_DEVICE, refusal));
        }
        Ok(())
    }

    cuMemAllocFromPoolAsync(address: CUdeviceptr => out, bytes: usize, pool: CUmemoryPool, stream: CUstream) {
        machine.uncaptured(stream, "on the emulator, an allocation")?;
        let (device, origin) = machine.pool(pool)?;
        if origin == Origin::Imported {
            return invalid("only the process that made a pool can allocate from it");
        }
        let start = machine.allocate_from(pool, device, bytes)?;
        if origin == Origin::Shareable {
            machine.pools.with(pool, |pool| pool.shareable.insert(start))?;
        }
        address.set(start)
    }
    cuMemAllocAsync(address: CUdeviceptr => out, bytes: usize, stream: CUstream) {
        let device = machine.uncaptured(stream, "on the emulator, an allocation")?.device;
        address.set(machine.allocate_from(context_of(device).cast(), device, bytes)?)
    }
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream) {
        machine.uncaptured(stream, "on the emulator, a free")?;
        if !lock(&machine.graph_memory).release(address) {
            machine.memory.check_start(address, &[Kind::Device])?;
        }
        machine.pools.any(|pool| pool.shareable.remove(&address));
        machine.enqueue(stream, Work::Free(address)).map(drop)
    }

    // The descriptor only stands for the pool. Each allocation is found by its own export.
    cuMemPoolExportToShareableHandle(descriptor: *mut c_void, pool: CUmemoryPool, kind: CUmemAllocationHandleType, _flags: c_ulonglong) {
        if machine.pool(pool)?.1 != Origin::Shareable {
            return invalid("the pool was not made to be shared");
        }
        // SAFETY: the caller has room for a descriptor.
        unsafe { hand_out(&Pages::new(0).map_err(os_failure)?, kind, descriptor) }
    }
    cuMemPoolImportFromShareableHandle(pool: CUmemoryPool => out, descriptor: *mut c_void, kind: CUmemAllocationHandleType, _flags: c_ulonglong) {
        // SAFETY: the caller passes an open descriptor.
        if unsafe { adopt(descriptor, kind) }?.bytes > 0 {
            return invalid("the descriptor is no pool's");
        }
        pool.set(machine.new_pool(machine.current()?, Origin::Imported))
    }
    cuMemPoolExportPointer(data: CUmemPoolPtrExportData => out, address: CUdeviceptr) {
        match machine.pools.any(|pool| pool.shareable.contains(&address)) {
            true => data.set(CUmemPoolPtrExportData { reserved: machine.export(address)? }),
            false => invalid("the address is no allocation from a pool that can be shared"),
        }
    }
    cuMemPoolImportPointer(address: CUdeviceptr => out, pool: CUmemoryPool, data: *mut CUmemPoolPtrExportData) {
        match machine.pool(pool)? {
            // SAFETY: the caller passes an export.
            (device, Origin::Imported) => address.set(machine.import(device, unsafe { described(data) }?.reserved)?),
            _ => invalid("the pool has not been imported"),
        }
    }
}
