//! Shared memory whose type may be generic.

/// A `*mut T` to a `T` in shared memory: `shared!([[f32; N]; N])`.
///
/// Unlike `cuda_std::shared_array!`, the type may use the generic parameters of the function around
/// it. Each block has one such value for each use of the macro and each type, undefined at first.
/// One of 16 bytes or more is aligned to 16.
#[macro_export]
macro_rules! shared {
    ($ty:ty) => {{
        struct Site;
        $crate::shared::slot::<Site, $ty>()
    }};
}

/// rustc makes one copy of this for each `Site` and `T`, and the link step gives each its memory.
#[cuda_std::gpu_only]
#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn slot<Site, T>() -> *mut T {
    unsafe extern "C" {
        safe fn __link_shared(size: usize, alignment: usize) -> *mut u8;
    }
    __link_shared(const { size_of::<T>() }, const { align_of::<T>() }).cast()
}
