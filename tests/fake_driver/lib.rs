//! A stand-in for libcuda, to test the host side with drivers and GPUs that the machine lacks.
//!
//! Its memory is the host's and its launches do nothing. Variables describe it:
//!
//! - `FAKE_DEVICES=9.0x132,7.5x40`: each device's capability and multiprocessors.
//! - `FAKE_VERSION=11080`: the driver's version. It refuses newer PTX, attributes and functions.
//! - `FAKE_MEMORY=2097152`: the bytes that can be allocated on the devices.
//! - `FAKE_INTEGRATED=1`, `FAKE_WATCHDOG=1`: it shares the host's memory; it drives a display.
//! - `FAKE_FREE=4096`: the bytes that it calls free, as when it counts the page cache as used.
//! - `FAKE_FAIL=cuInit=803`: from that call on, every call returns that code.
//! - `FAKE_LACKS=95`: that attribute is 0.
//! - `FAKE_ATTRIBUTES=39=1024,81=65536`: those attributes have these values.
//! - `FAKE_CORRUPT=1`: each asynchronous copy leaves out its last byte.
//! - `FAKE_LOG=file`: gets `launch NAME` with the grid's and the block's sides for each launch, and
//!   `limit KIND VALUE` for each limit that is set.
//! - `FAKE_CUSPARSE=1205`: as cuSPARSE, it has version 12.5. `FAKE_CUBLAS=8`: as cuBLAS, it fails to start.
//! - `FAKE_PTX=file`: gets the text of each module that is loaded.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

mod card;
mod memory;

use card::{attribute, devices, setting, version};
use memory::{allocate, allocate_on_device};
use std::{
    env,
    ffi::{CStr, c_char, c_void},
    fs::File,
    io::Write,
    ptr,
    sync::atomic::{AtomicI32, Ordering::Relaxed},
};

type Handle = *mut c_void;

const INVALID_VALUE: i32 = 1;
const NOT_FOUND: i32 = 500;
const OUT_OF_MEMORY: i32 = 2;
const UNSUPPORTED_PTX_VERSION: i32 = 222;
const ERROR_LOG_OPTION: u32 = 5;
const MEMORY_POOLS_SUPPORTED: i32 = 115;

static CURRENT: AtomicI32 = AtomicI32::new(0);

fn status(call: &str) -> i32 {
    static STICKY: AtomicI32 = AtomicI32::new(0);
    if let Some(code) = env::var("FAKE_FAIL").unwrap_or_default().strip_prefix(&format!("{call}="))
    {
        STICKY.store(code.parse().unwrap(), Relaxed);
    }
    STICKY.load(Relaxed)
}

/// Adds a line to the file that a variable names.
fn log(variable: &str, line: &str) {
    if let Some(path) = env::var_os(variable) {
        writeln!(File::options().create(true).append(true).open(path).unwrap(), "{line}").unwrap();
    }
}

/// A function's handle is its name.
unsafe fn log_launch(function: *const c_char, sides: [u32; 6]) {
    let sides = sides.map(|side| side.to_string()).join(" ");
    log("FAKE_LOG", &format!("launch {} {sides}", CStr::from_ptr(function).to_string_lossy()));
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

/// CUDA 11.x reads PTX 7.x, and CUDA 12.x reads 8.x.
unsafe fn is_too_new(ptx: *const c_char) -> bool {
    let ptx = CStr::from_ptr(ptx).to_string_lossy();
    let number = ptx.split(".version ").nth(1).unwrap().split_whitespace().next().unwrap();
    let [major, minor] = [0, 1].map(|i| number.split('.').nth(i).unwrap().parse::<i32>().unwrap());
    1000 * (major + 4) + 10 * minor > version()
}

/// The size in a declaration such as `.b8 WEIGHTS[44];`. A module's handle is its text.
unsafe fn array_bytes(module: *const c_char, name: *const c_char) -> Option<usize> {
    let [ptx, name] = [module, name].map(|text| CStr::from_ptr(text).to_string_lossy());
    ptx.split_once(&format!(".b8 {name}["))?.1.split_once(']')?.0.parse().ok()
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

mod features;
mod libraries;

functions! {
    cuInit() {}
    cuDriverGetVersion(number: *mut i32) { *number = version() }
    cuTensorMapEncodeTiled() {}
    cuDeviceGetCount(count: *mut i32) { *count = devices().len() as i32 }
    cuDeviceGet(device: *mut i32, index: i32) { *device = index }
    cuDeviceGetName(name: *mut u8, _: i32, device: i32) {
        let text = format!("Fake \"{device}\"\0");
        ptr::copy(text.as_ptr(), name, text.len())
    }
    cuDeviceGetUuid(uuid: *mut [u8; 16], device: i32) { *uuid = std::array::from_fn(|i| 17 * i as u8 + device as u8 * u8::from(i == 0)) }
    cuDeviceTotalMem_v2(bytes: *mut usize) { *bytes = memory::total() }
    cuDeviceGetAttribute(value: *mut i32, number: i32, device: i32) {
        if number >= MEMORY_POOLS_SUPPORTED && version() < 11_020 {
            return INVALID_VALUE;
        }
        *value = attribute(number, devices()[device as usize])
    }
    cuDeviceCanAccessPeer(can: *mut i32, from: i32, to: i32) { *can = (from < to).into() }
    cuDeviceGetP2PAttribute(value: *mut i32, number: i32) { *value = number }
    cuCtxEnablePeerAccess() {}
    cuCtxDisablePeerAccess() {}

    // A context's handle is one more than its device's number.
    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) { *context = device as usize + 1 }
    cuDevicePrimaryCtxRelease_v2() {}
    cuDevicePrimaryCtxSetFlags_v2() {}
    cuCtxSetCurrent(context: usize) { CURRENT.store(context as i32, Relaxed) }
    cuCtxGetCurrent(context: *mut usize) { *context = CURRENT.load(Relaxed) as usize }
    cuCtxPushCurrent_v2(context: usize) { CURRENT.store(context as i32, Relaxed) }
    cuCtxPopCurrent_v2(context: *mut usize) { *context = CURRENT.swap(0, Relaxed) as usize }
    cuCtxGetDevice(device: *mut i32) { *device = CURRENT.load(Relaxed) - 1 }
    cuCtxSynchronize() {}
    cuCtxGetLimit(value: *mut usize) { *value = 1024 }
    cuCtxSetLimit(kind: u32, value: usize) { log("FAKE_LOG", &format!("limit {kind} {value}")) }

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        (*free, *total) = (setting("FAKE_FREE").unwrap_or_else(memory::free), memory::total())
    }
    cuMemAlloc_v2(start: *mut *mut u8, bytes: usize) { if !allocate_on_device(start, bytes) { return OUT_OF_MEMORY } }
    cuMemAllocFromPoolAsync(start: *mut *mut u8, bytes: usize) { if !allocate_on_device(start, bytes) { return OUT_OF_MEMORY } }
    cuMemAllocManaged(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemAllocHost_v2(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemHostAlloc(start: *mut *mut u8, bytes: usize) { *start = allocate(bytes) }
    cuMemFree_v2(start: *mut u8) { memory::release(start) }
    cuMemFreeAsync(start: *mut u8) { memory::release(start) }
    cuMemFreeHost() {}
    cuMemHostRegister_v2() {}
    cuMemHostUnregister() {}
    cuMemHostGetDevicePointer_v2(on_device: *mut Handle, on_host: Handle) { *on_device = on_host }
    cuDeviceGetDefaultMemPool() {}
    cuMemPoolSetAttribute() {}
    cuMemPoolSetAccess() {}
    cuStreamAttachMemAsync() {}
    cuMemsetD8_v2(to: *mut u8, value: u8, bytes: usize) { to.write_bytes(value, bytes) }
    cuMemsetD8Async(to: *mut u8, value: u8, bytes: usize) { to.write_bytes(value, bytes) }
    cuMemsetD32_v2(to: *mut u32, value: u32, count: usize) { (0..count).for_each(|i| *to.add(i) = value) }
    cuMemsetD32Async(to: *mut u32, value: u32, count: usize) { (0..count).for_each(|i| *to.add(i) = value) }
    cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, bytes: usize) { ptr::copy(from, to, bytes) }
    cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, bytes: usize) { ptr::copy(from, to, bytes) }
    cuMemcpyDtoD_v2(to: *mut u8, from: *const u8, bytes: usize) { ptr::copy(from, to, bytes) }
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyAsync(to: *mut u8, from: *const u8, bytes: usize) { copy_later(to, from, bytes) }
    cuMemcpyPeerAsync(to: *mut u8, _: Handle, from: *const u8, _: Handle, bytes: usize) { copy_later(to, from, bytes) }

    cuArray3DCreate_v2(array: *mut *mut u8, shape: *const memory::ArrayShape) {
        if !allocate_on_device(array, (*shape).bytes()) { return OUT_OF_MEMORY }
    }
    cuArrayDestroy(array: *mut u8) { memory::release(array) }
    cuMemcpy3D_v2() {}
    cuTexObjectCreate() {}
    cuTexObjectDestroy() {}

    cuModuleLoadDataEx(module: *mut *mut c_char, ptx: *const c_char, count: u32, keys: *const u32, values: *const *mut u8) {
        *module = CStr::from_ptr(ptx).to_owned().into_raw();
        write_log(count, keys, values);
        log("FAKE_PTX", &CStr::from_ptr(ptx).to_string_lossy());
        if is_too_new(ptx) {
            return UNSUPPORTED_PTX_VERSION;
        }
    }
    cuModuleGetFunction(function: *mut *mut c_char, _: Handle, name: *const c_char) { *function = CStr::from_ptr(name).to_owned().into_raw() }
    cuModuleGetGlobal_v2(start: *mut *mut u8, bytes: *mut usize, module: *const c_char, name: *const c_char) {
        let Some(size) = array_bytes(module, name) else { return NOT_FOUND };
        *bytes = size;
        *start = allocate(*bytes)
    }
    cuModuleUnload() {}
    cuFuncGetAttribute(value: *mut i32, number: i32) { *value = if number == 0 { 1024 } else { 0 } }
    cuFuncSetAttribute() {}
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32) { *blocks = 2 }
    cuOccupancyMaxPotentialBlockSize(blocks: *mut i32, threads: *mut i32) { (*blocks, *threads) = (2, 1024) }
    cuLaunchKernel(function: *const c_char, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32) { log_launch(function, [gx, gy, gz, bx, by, bz]) }
    cuLaunchKernelEx(sizes: *const [u32; 6], function: *const c_char) { log_launch(function, *sizes) }
    cuLaunchCooperativeKernel(function: *const c_char, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32) { log_launch(function, [gx, gy, gz, bx, by, bz]) }
    cuLaunchHostFunc(_: Handle, function: unsafe extern "C" fn(Handle), data: Handle) { function(data) }

    cuStreamCreate(stream: *mut Handle) { *stream = ptr::dangling_mut() }
    cuStreamCreateWithPriority(stream: *mut Handle) { *stream = ptr::dangling_mut() }
    cuStreamQuery() {}
    cuStreamWaitEvent() {}
    cuStreamSynchronize() {}
    cuStreamDestroy_v2() {}
    cuEventCreate() {}
    cuEventRecord() {}
    cuEventQuery() {}
    cuEventSynchronize() {}
    cuEventElapsedTime(milliseconds: *mut f32) { *milliseconds = 2.0 }
    cuEventDestroy_v2() {}

    cuStreamBeginCapture_v2() {}
    cuStreamEndCapture() {}
    cuStreamIsCapturing() {}
    cuThreadExchangeStreamCaptureMode() {}
    cuGraphCreate() {}
    cuGraphAddChildGraphNode() {}
    cuGraphInstantiateWithFlags() {}
    cuGraphLaunch() {}
}
