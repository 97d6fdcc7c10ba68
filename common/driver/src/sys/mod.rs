//! The part of cuda.h that our crates use, under its C names. It needs no toolkit and no `cust_raw`.
//!
//! With the `cust` feature, the compiler compares every signature, layout and value with `cust_raw`'s.
#![allow(missing_docs, non_camel_case_types, non_snake_case)]

#[cfg(feature = "cust")]
pub(crate) mod bindings;
mod conditional;
mod enums;
mod functions;
mod launch;
mod structs;

pub use crate::modules::{cuModuleLoadDataEx, cuModuleUnload};
pub use crate::watch::cuMemFree_v2;
pub use conditional::*;
pub use enums::*;
pub use functions::*;
pub use launch::*;
pub(crate) use structs::*;

use std::ffi::{c_int, c_uint, c_void};

pub type CUresult = crate::Code;
pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub(crate) type CUtexObject = u64;
pub(crate) type CUhostFn = Option<unsafe extern "C" fn(*mut c_void)>;
pub(crate) type CUoccupancyB2DSize = Option<unsafe extern "C" fn(c_int) -> usize>;

macro_rules! flags {
    ($($name:ident = $value:literal,)*) => {$(
        pub(crate) const $name: c_uint = $value;

        #[cfg(feature = "cust")]
        const _: () = assert!($name == cust_raw::$name);
    )*};
}

flags! {
    CU_TRSF_NORMALIZED_COORDINATES = 2,
    CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION = 32,
    CUDA_ARRAY3D_LAYERED = 1,
    CUDA_ARRAY3D_SURFACE_LDST = 2,
    CUDA_ARRAY3D_CUBEMAP = 4,
}

macro_rules! handles {
    ($($handle:ident -> $opaque:ident,)*) => {$(
        #[repr(C)]
        pub struct $opaque([u8; 0]);

        pub type $handle = *mut $opaque;

        #[cfg(feature = "cust")]
        bindings::mirror!($opaque => cust_raw::$opaque);
    )*};
}

handles! {
    CUarray -> CUarray_st,
    CUcontext -> CUctx_st,
    CUevent -> CUevent_st,
    CUfunction -> CUfunc_st,
    CUgraph -> CUgraph_st,
    CUgraphExec -> CUgraphExec_st,
    CUgraphNode -> CUgraphNode_st,
    CUlinkState -> CUlinkState_st,
    CUmipmappedArray -> CUmipmappedArray_st,
    CUmemoryPool -> CUmemPoolHandle_st,
    CUmodule -> CUmod_st,
    CUstream -> CUstream_st,
}

/// Fails to compile unless `cust_raw`, if it is there, gives the function these parameters. It lacks those
/// that are marked `#[newer]`.
macro_rules! check_signature {
    (#[newer] $($unchecked:tt)*) => {};
    ($name:ident($($ty:ty),*)) => {
        #[cfg(feature = "cust")]
        const _: unsafe extern "C" fn(
            $(<$ty as $crate::sys::bindings::Mirror>::Raw),*
        ) -> cust_raw::CUresult = cust_raw::$name;
    };
}

pub(crate) use check_signature;
