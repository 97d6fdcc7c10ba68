//! What `cuda_std` expects its code generator and libdevice to supply.
//!
//! Its modules are compiled as part of the mended `cuda_std` (see `src/cuda_std.rs`).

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
mod entry;
mod half;
mod math;
mod memory;
mod rounded;
mod single;
mod special;
mod threads;
mod wide;

pub use entry::*;
pub(crate) use memory::{allocate, deallocate, is_on_stack};
pub(crate) use threads::profiler_event;
