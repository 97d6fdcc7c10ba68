//! Wide and read-only memory accesses.

/// Rust splits the copy of an array into its elements, but not that of a SIMD type.
#[cfg_attr(target_os = "cuda", repr(simd))]
struct Vector<T, const N: usize>([T; N]);

/// Reads `N` neighbouring numbers with one instruction. `N` is 2 or 4, and 16 bytes is the most.
///
/// # Safety
/// All `N` must be readable, and `from` must be aligned to their total size.
#[inline(always)]
pub unsafe fn load_vector<T: Copy, const N: usize>(from: *const T) -> [T; N] {
    // SAFETY: as the caller promises. The vector has the array's layout.
    unsafe { core::mem::transmute_copy(&from.cast::<Vector<T, N>>().read()) }
}

/// Writes `N` neighbouring numbers with one instruction.
///
/// # Safety
/// All `N` must be writable, and `to` must be aligned to their total size.
#[inline(always)]
pub unsafe fn store_vector<T: Copy, const N: usize>(to: *mut T, values: [T; N]) {
    // SAFETY: as the caller promises.
    unsafe { to.cast::<Vector<T, N>>().write(Vector(values)) }
}

/// Reads through the read-only cache, as CUDA C++'s `__ldg` does.
///
/// A kernel's slice parameters are read this way without asking; this is for raw pointers.
///
/// # Safety
/// `from` must point to a `T` without padding in global memory, which nothing writes while the
/// kernel runs.
#[inline(always)]
pub unsafe fn load_read_only<T: Copy>(from: *const T) -> T {
    #[cfg(not(target_os = "cuda"))]
    // SAFETY: as the caller promises.
    return unsafe { from.read() };

    #[cfg(target_os = "cuda")]
    {
        use crate::Unroll;

        let mut value = core::mem::MaybeUninit::<T>::uninit();
        macro_rules! in_pieces {
            ($piece:ty, $register:ident, $suffix:literal) => {
                for i in (0..size_of::<T>() / size_of::<$piece>()).unroll() {
                    let piece: $piece;
                    // SAFETY: the piece lies inside the `T`, whose alignment covers it.
                    unsafe {
                        core::arch::asm!(
                            "{{ .reg .b64 global; cvta.to.global.u64 global, {from};",
                            concat!("ld.global.nc", $suffix, " {piece}, [global]; }}"),
                            from = in(reg64) from.cast::<$piece>().add(i),
                            piece = out($register) piece,
                            options(pure, readonly, nostack),
                        );
                        value.as_mut_ptr().cast::<$piece>().add(i).write(piece);
                    }
                }
            };
        }
        match align_of::<T>() {
            1 => in_pieces!(u8, reg16, ".u8"),
            2 => in_pieces!(u16, reg16, ".u16"),
            4 => in_pieces!(u32, reg32, ".u32"),
            _ => in_pieces!(u64, reg64, ".u64"),
        }
        // SAFETY: every piece has been written.
        unsafe { value.assume_init() }
    }
}
