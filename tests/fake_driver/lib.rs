//! A stand-in for libcuda, to test the host side with drivers and GPUs that the machine lacks.
//!
//! Its memory is the host's and its launches do nothing. Variables describe it:
//!
//! - `FAKE_DEVICES=9.0x132,7.5x40`: each device's capability and multiprocessors.
//! - `FAKE_FAIL=cuInit=803`: from that call on, every call returns that code.
//! - `FAKE_LACKS=95`: that attribute is 0.
//! - `FAKE_CORRUPT=1`: each asynchronous copy leaves out its last byte.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

use std::{
    alloc::{Layout, alloc},
    env,
    ffi::c_void,
    ptr,
    sync::atomic::{AtomicI32, Ordering::Relaxed},
};

type Handle = *mut c_void;

const MEMORY_BYTES: usize = 1 << 30;
const ERROR_LOG_OPTION: u32 = 5;

fn devices() -> Vec<[i32; 3]> {
    let list = env::var("FAKE_DEVICES").unwrap_or_else(|_| "9.0x132".into());
    let numbers =
        |device: &str| device.split(['.', 'x']).map(|it| it.parse().unwrap()).collect::<Vec<_>>();
    list.split_terminator(',').map(|device| numbers(device).try_into().unwrap()).collect()
}

fn status(call: &str) -> i32 {
    static STICKY: AtomicI32 = AtomicI32::new(0);
    if let Some(code) = env::var("FAKE_FAIL").unwrap_or_default().strip_prefix(&format!("{call}="))
    {
        STICKY.store(code.parse().unwrap(), Relaxed);
    }
    STICKY.load(Relaxed)
}

/// Any other attribute is its own number, so that a test can tell which one a line shows.
fn attribute(number: i32, [major, minor, multiprocessors]: [i32; 3]) -> i32 {
    match number {
        _ if env::var("FAKE_LACKS") == Ok(number.to_string()) => 0,
        13 => 1_980_000,
        16 => multiprocessors,
        17 | 20 => 0,
        36 => 2_619_000,
        37 => 5120,
        75 => major,
        76 => minor,
        97 => 99 * 1024,
        _ => number,
    }
}

unsafe fn allocate(bytes: usize) -> *mut u8 {
    alloc(Layout::from_size_align(bytes, 256).unwrap())
}

unsafe fn copy_later(to: *mut u8, from: *const u8, bytes: usize) {
    ptr::copy(from, to, bytes - usize::from(env::var_os("FAKE_CORRUPT").is_some()));
}

unsafe fn write_log(count: u32, keys: *const u32, values: *const *mut u8) {
    let log = b"line 7: a message from the JIT\0";
    for i in (0..count as usize).filter(|&i| *keys.add(i) == ERROR_LOG_OPTION) {
        ptr::copy(log.as_ptr(), *values.add(i), log.len());
    }
}

macro_rules! functions {
    ($($name:ident($($argument:tt: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> i32 {
            $body;
            status(stringify!($name))
        }
    )*};
}

functions! {
    cuInit() {}
    cuDriverGetVersion(version: *mut i32) { *version = 12_040 }
    cuDeviceGetCount(count: *mut i32) { *count = devices().len() as i32 }
    cuDeviceGet(device: *mut i32, index: i32) { *device = index }
    cuDeviceGetName(name: *mut u8, _: i32, device: i32) {
        let text = format!("Fake \"{device}\"\0");
        ptr::copy(text.as_ptr(), name, text.len())
    }
    cuDeviceGetUuid(uuid: *mut [u8; 16], device: i32) { *uuid = std::array::from_fn(|i| 17 * i as u8 + device as u8 * u8::from(i == 0)) }
    cuDeviceTotalMem_v2(bytes: *mut usize) { *bytes = MEMORY_BYTES }
    cuDeviceGetAttribute(value: *mut i32, number: i32, device: i32) { *value = attribute(number, devices()[device as usize]) }
    cuDeviceCanAccessPeer(can: *mut i32, from: i32, to: i32) { *can = (from < to).into() }
    cuDevicePrimaryCtxRetain(context: *mut Handle) { *context = ptr::dangling_mut() }
    cuDevicePrimaryCtxRelease_v2() {}
    cuCtxSetCurrent() {}

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (MEMORY_BYTES, MEMORY_BYTES) }
    cuMemAlloc_v2(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemAllocHost_v2(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemHostAlloc(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemFree_v2() {}
    cuMemFreeHost() {}
    cuMemsetD8_v2(to: *mut u8, value: u8, bytes: usize) { to.write_bytes(value, bytes) }
    cuMemsetD8Async(to: *mut u8, value: u8, bytes: usize) { to.write_bytes(value, bytes) }
    cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, bytes: usize) { ptr::copy(from, to, bytes) }
    cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, bytes: usize) { ptr::copy(from, to, bytes) }
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }

    cuModuleLoadDataEx(module: *mut Handle, _: Handle, count: u32, keys: *const u32, values: *const *mut u8) {
        *module = ptr::dangling_mut();
        write_log(count, keys, values)
    }
    cuModuleGetFunction() {}
    cuFuncSetAttribute() {}
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32) { *blocks = 2 }
    cuModuleUnload() {}
    cuLaunchKernel() {}

    cuStreamCreateWithPriority(stream: *mut Handle) { *stream = ptr::dangling_mut() }
    cuStreamSynchronize() {}
    cuStreamDestroy_v2() {}
    cuEventCreate() {}
    cuEventRecord() {}
    cuEventSynchronize() {}
    cuEventElapsedTime(milliseconds: *mut f32) { *milliseconds = 2.0 }
    cuEventDestroy_v2() {}
}
