//! Devices and their contexts.

use super::{
    Answer, emulate, invalid,
    route::contexts,
    state::{Machine, context_of, lock},
    streams::GREATEST_PRIORITY,
    textures::PITCH_ALIGNMENT,
};
use crate::sys::{CUdevice_attribute as Attribute, *};
use emulator::{Card, limits};
use std::{
    ffi::{c_char, c_int, c_uint},
    sync::atomic::Ordering::Relaxed,
};

const NAME: &str = "CPU emulator (not a GPU)";

/// The driver API of CUDA 11.4, which is the one that `cust` binds.
const VERSION: c_int = 11_040;

/// What it does not have, clocks among them, is 0.
pub fn attribute(card: &Card, attribute: CUdevice_attribute) -> u32 {
    match attribute {
        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => card.target / 10,
        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => card.target % 10,
        Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => card.multiprocessors(),
        Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE => 32,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => limits::BLOCK_THREADS,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X => limits::BLOCK[0],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => limits::BLOCK[1],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => limits::BLOCK[2],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => limits::GRID[0],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y => limits::GRID[1],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => limits::GRID[2],
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => {
            card.multiprocessor_threads
        }
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR => card.multiprocessor_blocks,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK => limits::SHARED_BYTES,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => {
            card.shared_bytes_opt_in()
        }
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR => {
            card.multiprocessor_shared_bytes
        }
        Attribute::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK => {
            card.reserved_shared_bytes()
        }
        Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED => card.is_integrated().into(),
        Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS => (!card.is_integrated()).into(),
        Attribute::CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY => limits::CONSTANT_BYTES as u32,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
        | Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR => 65_536,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH => 131_072,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT => 65_536,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH => 16_384,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT
        | Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH => 32_768,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS => 2048,
        Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT => 65_000,
        Attribute::CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT => PITCH_ALIGNMENT as u32,
        // There is no cache. These are the limits of hints that it takes and ignores.
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE if card.target >= 80 => 1 << 20,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE if card.target >= 80 => {
            128 << 20
        }
        Attribute::CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED => (card.target >= 80).into(),
        Attribute::CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY
        | Attribute::CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED
        | Attribute::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED
        | Attribute::CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED
        | Attribute::CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES
        | Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH
        | Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED
        | Attribute::CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED
        | Attribute::CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM
        | Attribute::CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING
        | Attribute::CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY => 1,
        _ => 0,
    }
}

impl Machine {
    pub(super) fn limit(&self, device: u32, limit: CUlimit) -> usize {
        let set = lock(&self.devices[device as usize].limits).get(&limit.0).copied();
        match limit {
            CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE => self.memory.heap_limit(device) as usize,
            CUlimit::CU_LIMIT_STACK_SIZE => set.unwrap_or(limits::STACK_BYTES as usize),
            CUlimit::CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT => {
                set.unwrap_or(limits::PENDING_LAUNCHES)
            }
            _ => set.unwrap_or(0),
        }
    }

    /// The device that a description of memory names.
    pub(super) fn device_at(&self, location: CUmemLocation) -> Answer<u32> {
        match location.type_ {
            CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE => self.device(location.id),
            _ => invalid("the location is no device"),
        }
    }
}

emulate! {
    machine;
    cuInit(_flags: c_uint) { Ok(()) }
    cuDriverGetVersion(version: c_int => out) { version.set(VERSION) }
    cuDeviceGetCount(count: c_int => out) { count.set(machine.devices.len() as c_int) }
    cuDeviceGet(device: CUdevice => out, index: c_int) { device.set(machine.device(index)? as CUdevice) }
    cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice) {
        machine.device(device)?;
        if name.is_null() || room < 1 {
            return invalid("there is no room for the name");
        }
        let text = [&NAME.as_bytes()[..NAME.len().min(room as usize - 1)], &[0]].concat();
        // SAFETY: the caller has that much room.
        unsafe { name.copy_from(text.as_ptr().cast(), text.len()) };
        Ok(())
    }
    cuDeviceGetUuid(uuid: CUuuid => out, device: CUdevice) {
        uuid.set(CUuuid { bytes: u128::from(machine.device(device)?).to_be_bytes().map(|byte| byte as c_char) })
    }
    cuDeviceTotalMem_v2(bytes: usize => out, device: CUdevice) {
        machine.device(device)?;
        bytes.set(machine.card().memory_bytes as usize)
    }
    cuDeviceGetAttribute(value: c_int => out, which: CUdevice_attribute, device: CUdevice) {
        machine.device(device)?;
        value.set(attribute(machine.card(), which) as c_int)
    }

    cuDevicePrimaryCtxRetain(context: CUcontext => out, device: CUdevice) {
        let device = machine.device(device)?;
        machine.devices[device as usize].users.fetch_add(1, Relaxed);
        context.set(context_of(device))
    }
    cuDevicePrimaryCtxRelease_v2(device: CUdevice) {
        let device = machine.device(device)?;
        let users = &machine.devices[device as usize].users;
        if users.fetch_update(Relaxed, Relaxed, |users| users.checked_sub(1)) == Ok(1) {
            machine.close(device);
        }
        Ok(())
    }
    cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: c_uint) {
        machine.devices[machine.device(device)? as usize].flags.store(flags, Relaxed);
        Ok(())
    }
    cuCtxCreate_v2(context: CUcontext => out, flags: c_uint, device: CUdevice) {
        let device = machine.device(device)?;
        machine.devices[device as usize].flags.store(flags, Relaxed);
        contexts().with_borrow_mut(|stack| stack.push(device));
        context.set(context_of(device))
    }
    cuCtxDestroy_v2(context: CUcontext) {
        let device = machine.device_of(context)?;
        machine.close(device);
        contexts().with_borrow_mut(|stack| stack.pop_if(|top| *top == device));
        Ok(())
    }
    cuCtxPushCurrent_v2(context: CUcontext) {
        let device = machine.device_of(context)?;
        contexts().with_borrow_mut(|stack| stack.push(device));
        Ok(())
    }
    cuCtxPopCurrent_v2(context: CUcontext => out) {
        match contexts().with_borrow_mut(Vec::pop) {
            Some(device) => context.offer(context_of(device)),
            None => return machine.current().map(drop),
        }
        Ok(())
    }
    cuCtxSetCurrent(context: CUcontext) {
        let device = if context.is_null() { None } else { Some(machine.device_of(context)?) };
        contexts().with_borrow_mut(|stack| {
            stack.pop();
            stack.extend(device);
        });
        Ok(())
    }
    cuCtxGetCurrent(context: CUcontext => out) {
        context.set(contexts().with_borrow(|stack| stack.last().copied().map(context_of)).unwrap_or_default())
    }
    cuCtxGetDevice(device: CUdevice => out) { device.set(machine.current()? as CUdevice) }
    cuCtxGetFlags(flags: c_uint => out) { flags.set(machine.devices[machine.current()? as usize].flags.load(Relaxed)) }
    cuCtxGetApiVersion(context: CUcontext, version: c_uint => out) {
        machine.device_of(context)?;
        version.set(3020)
    }
    cuCtxSynchronize() {
        let device = machine.current()?;
        machine.forbid_device_wait(device)?;
        machine.drain(Some(device));
        machine.health(device)
    }
    cuCtxGetStreamPriorityRange(least: c_int => out, greatest: c_int => out) {
        least.offer(0);
        greatest.offer(GREATEST_PRIORITY);
        machine.current().map(drop)
    }
    cuCtxSetCacheConfig(_preference: CUfunc_cache) { machine.current().map(drop) }
    cuCtxResetPersistingL2Cache() { machine.current().map(drop) }
    cuCtxSetLimit(limit: CUlimit, value: usize) {
        let device = machine.current()?;
        match limit {
            CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE => machine.memory.set_heap_limit(device, value as u64),
            _ => drop(lock(&machine.devices[device as usize].limits).insert(limit.0, value)),
        }
        Ok(())
    }
    cuCtxGetLimit(value: usize => out, limit: CUlimit) { value.set(machine.limit(machine.current()?, limit)) }
}
