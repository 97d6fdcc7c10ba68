//! The heap, and the C functions on memory that `core` and other crates call.

use crate::mem::{free, malloc};
use core::alloc::Layout;

const MALLOC_ALIGNMENT: usize = 16;

pub unsafe fn allocate(layout: Layout) -> *mut u8 {
    if layout.align() <= MALLOC_ALIGNMENT {
        return malloc(layout.size()).cast();
    }
    // Take more, round up, and keep the block's own address just below the result.
    let block = malloc(layout.size() + layout.align()).cast::<u8>();
    if block.is_null() {
        return block;
    }
    let aligned = block.add(layout.align() - block as usize % layout.align());
    aligned.cast::<*mut u8>().sub(1).write(block);
    aligned
}

pub unsafe fn deallocate(pointer: *mut u8, layout: Layout) {
    if layout.align() <= MALLOC_ALIGNMENT {
        free(pointer.cast())
    } else {
        free(pointer.cast::<*mut u8>().sub(1).read().cast())
    }
}

#[inline(always)]
pub fn is_on_stack<T>(pointer: *mut T) -> bool {
    extern "C" {
        // Unlike inline assembly, this folds away wherever LLVM can tell.
        #[link_name = "llvm.nvvm.isspacep.local"]
        fn is_local(pointer: *const u8) -> bool;
    }
    unsafe { is_local(pointer.cast()) }
}

// The link step sends `memcmp` to `__nv_memcmp`, which leaves the plain names to the user's kernels.
export! {
    __nv_memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 =
        (to.copy_from_nonoverlapping(from, length), to).1;
    __nv_memmove(to: *mut u8, from: *const u8, length: usize) -> *mut u8 =
        (to.copy_from(from, length), to).1;
    __nv_memset(to: *mut u8, byte: i32, length: usize) -> *mut u8 =
        (to.write_bytes(byte as u8, length), to).1;
    __nv_memcmp(left: *const u8, right: *const u8, length: usize) -> i32 = (0..length)
        .map(|i| *left.add(i) as i32 - *right.add(i) as i32)
        .find(|&difference| difference != 0)
        .unwrap_or(0);
    __nv_strlen(text: *const u8) -> usize = (0..).take_while(|&i| *text.add(i) != 0).count();
}
