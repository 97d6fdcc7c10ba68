//! The heap, and the C functions on memory that `core` calls.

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

export! {
    memcmp(left: *const u8, right: *const u8, length: usize) -> i32 = (0..length)
        .map(|i| *left.add(i) as i32 - *right.add(i) as i32)
        .find(|&difference| difference != 0)
        .unwrap_or(0);
    strlen(text: *const u8) -> usize = (0..).take_while(|&i| *text.add(i) != 0).count();
}
