//! Shared memory: as cells for safe kernels, and as raw pointers for tuned ones.

use crate::{DeviceCell, Pod};

/// An array of [`DeviceCell`]s in shared memory, of one or two dimensions, or a single one.
///
/// `shared_cells!([[f32; 33]; 32])` is a `&[[DeviceCell<f32>; 33]; 32]`. Each block has one such array
/// for each use of the macro and each type, with arbitrary values at first.
#[macro_export]
macro_rules! shared_cells {
    ([[$ty:ty; $columns:expr]; $rows:expr]) => {
        $crate::shared_cells!(@of [[$crate::DeviceCell<$ty>; $columns]; $rows])
    };
    ([$ty:ty; $len:expr]) => { $crate::shared_cells!(@of [$crate::DeviceCell<$ty>; $len]) };
    (@of $cells:ty) => {{
        struct Site;
        $crate::shared::cells::<Site, $cells>()
    }};
    ($ty:ty) => { $crate::shared_cells!(@of $crate::DeviceCell<$ty>) };
}

/// # Safety
/// Any bits are a value of the type, and it cannot be written or sent to another thread but as a
/// [`DeviceCell`] can.
pub unsafe trait Cells {}

// SAFETY: it is one.
unsafe impl<T: Pod> Cells for DeviceCell<T> {}
// SAFETY: an array adds nothing to its elements.
unsafe impl<C: Cells, const N: usize> Cells for [C; N] {}

#[inline(always)]
pub fn cells<Site, C: Cells>() -> &'static C {
    // SAFETY: the memory lasts as long as the block, and the reference cannot leave the thread.
    unsafe { &*slot::<Site, C>() }
}

/// All the dynamic shared memory that the launch gave this block, with arbitrary values at first.
///
/// Every call gives the same memory. For several arrays, split the slice.
#[crate::gpu_only]
#[inline(always)]
pub fn dynamic_shared_cells<T: Pod>() -> &'static [DeviceCell<T>] {
    const { assert!(align_of::<T>() <= 16, "dynamic shared memory is aligned to 16 bytes") };
    let bytes: u32;
    // SAFETY: the register has the size of that memory, which lasts as long as the block.
    unsafe {
        core::arch::asm!(
            "mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack),
        );
        let start = cuda_std::shared::dynamic_shared_mem::<DeviceCell<T>>();
        core::slice::from_raw_parts(start, bytes as usize / size_of::<T>())
    }
}

/// A cell for each of the words of a `T` in each warp of the block.
#[inline(always)]
pub(crate) fn words_of_warps<T: crate::warp::Shuffle>() -> &'static [[DeviceCell<u32>; 32]] {
    #[crate::gpu_only]
    #[inline(never)]
    #[allow(clippy::extra_unused_type_parameters)]
    fn start<T: crate::warp::Shuffle>() -> *mut u8 {
        __link_shared(const { T::WORDS * 32 * 4 }, 4)
    }
    // SAFETY: it has that size, and is otherwise as in `cells`.
    unsafe { core::slice::from_raw_parts(start::<T>().cast(), T::WORDS) }
}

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
#[crate::gpu_only]
#[inline(never)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn slot<Site, T>() -> *mut T {
    __link_shared(const { size_of::<T>() }, const { align_of::<T>() }).cast()
}

#[cfg(target_os = "cuda")]
unsafe extern "C" {
    safe fn __link_shared(size: usize, alignment: usize) -> *mut u8;
}
