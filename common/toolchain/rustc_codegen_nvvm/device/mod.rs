//! What `cuda_std` expects its code generator and libdevice to supply.
//!
//! The files in this folder are compiled as part of the mended `cuda_std` (see `src/cuda_std.rs`).

/// Defines symbols that `cuda_std` declares `extern "C"`.
macro_rules! export {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[no_mangle]
        unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? {
            $body
        }
    )*};
}

mod bits;
mod math;
mod memory;
mod rounded;
mod single;
mod special;
mod threads;

pub(crate) use memory::{allocate, deallocate};
pub(crate) use threads::profiler_event;

// The link step replaces each call of these with what it stands for.
extern "C" {
    pub fn __link_launch_bounds(max_threads: u32, min_blocks: u32, cluster_blocks: u32);
    pub fn __link_read_only(parameter: *const u8);
}

/// Tells whether a `&[T]` promises that nothing writes its elements: atomics and cells do not.
/// The inherent constant takes precedence over the trait's where it applies.
pub struct Elements<T>(T);

impl<T: core::marker::Freeze> Elements<T> {
    pub const ARE_READ_ONLY: bool = true;
}

pub trait Otherwise {
    const ARE_READ_ONLY: bool = false;
}

impl<T> Otherwise for Elements<T> {}

/// Joins the two halves of a kernel's slice parameter.
#[doc(hidden)]
#[macro_export]
macro_rules! __slice_parameter {
    ($element:ty, $pointer:ident, $length:ident) => {{
        #[allow(unused_imports)]
        use $crate::__runtime::Otherwise as _;
        if const { $crate::__runtime::Elements::<$element>::ARE_READ_ONLY } {
            $crate::__runtime::__link_read_only($pointer as *const u8);
        }
        &*::core::ptr::slice_from_raw_parts($pointer, $length)
    }};
}
