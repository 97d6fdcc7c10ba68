//! The driver's functions for Rust callers. They return the real code, and record a failure.

use super::*;
use crate::forward::Entry;
use std::ffi::{c_char, c_uchar};

macro_rules! functions {
    ($($(#[$newer:ident])? $name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        check_signature!($(#[$newer])? $name($($ty),*));

        /// # Safety
        /// As for the function of this name in cuda.h.
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($argument: $ty),*) -> CUresult {
            static ENTRY: Entry<unsafe extern "C" fn($($ty),*) -> CUresult> =
                // SAFETY: this is the function's signature, as checked above.
                unsafe { Entry::new(stringify!($name)) };
            // SAFETY: the caller's arguments are passed on, and with them the caller's obligations.
            ENTRY.call(|real| unsafe { real($($argument),*) })
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);

    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, capacity: c_int, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);

    cuCtxSetCurrent(context: CUcontext);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSynchronize();
    cuCtxGetLimit(value: *mut usize, limit: CUlimit);
    cuCtxSetLimit(limit: CUlimit, value: usize);

    cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    cuDeviceGetP2PAttribute(value: *mut c_int, attribute: CUdevice_P2PAttribute, device: CUdevice, peer: CUdevice);
    cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);
    cuCtxDisablePeerAccess(peer: CUcontext);
    cuMemcpyPeerAsync(to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr, from_context: CUcontext, bytes: usize, stream: CUstream);
    cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);

    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize);
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    cuMemsetD8_v2(to: CUdeviceptr, value: c_uchar, count: usize);

    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize);
    cuLaunchKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, x: c_uint, y: c_uint, z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuLaunchCooperativeKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, x: c_uint, y: c_uint, z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void
    );
    cuStreamSynchronize(stream: CUstream);

    cuLinkCreate_v2(count: c_uint, keys: *mut CUjit_option, values: *mut *mut c_void, state: *mut CUlinkState);
    cuLinkAddData_v2(
        state: CUlinkState, kind: CUjitInputType, data: *mut c_void, bytes: usize, name: *const c_char,
        count: c_uint, keys: *mut CUjit_option, values: *mut *mut c_void
    );
    cuLinkComplete(state: CUlinkState, image: *mut *mut c_void, bytes: *mut usize);
    cuLinkDestroy(state: CUlinkState);

    #[newer] cuLaunchKernelEx(config: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void, extra: *mut *mut c_void);
    #[newer] cuTensorMapEncodeTiled(
        map: *mut [u64; 16], data_type: c_uint, rank: c_uint, address: CUdeviceptr, sizes: *const u64, strides: *const u64,
        box_sizes: *const u32, steps: *const u32, interleave: c_uint, swizzle: c_uint, promotion: c_uint, fill: c_uint
    );
    #[newer] cuGraphConditionalHandleCreate(handle: *mut u64, graph: CUgraph, context: CUcontext, default: c_uint, flags: c_uint);
    #[newer] cuGraphAddNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, parameters: *mut CUgraphNodeParams);
}
