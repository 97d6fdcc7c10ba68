//! The devices' memory, of which there is one pool for them all.

use crate::card::setting;
use std::{
    alloc::{Layout, alloc_zeroed},
    collections::BTreeMap,
    sync::Mutex,
};

/// The size of each live allocation, by its address.
static LIVE: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub fn total() -> usize {
    setting("FAKE_MEMORY").unwrap_or(1 << 30)
}

pub fn free() -> usize {
    total() - LIVE.lock().unwrap().values().sum::<usize>()
}

pub unsafe fn allocate(bytes: usize) -> *mut u8 {
    alloc_zeroed(Layout::from_size_align(bytes, 256).unwrap())
}

/// Whether there was room.
pub unsafe fn allocate_on_device(start: *mut *mut u8, bytes: usize) -> bool {
    let fits = bytes <= free();
    if fits {
        *start = allocate(bytes);
        LIVE.lock().unwrap().insert((*start).addr(), bytes);
    }
    fits
}

pub fn release(start: *mut u8) {
    LIVE.lock().unwrap().remove(&start.addr());
}

/// The start of `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
pub struct ArrayShape {
    sides: [usize; 3],
    format: u32,
    channels: u32,
}

impl ArrayShape {
    pub fn bytes(&self) -> usize {
        let channel_bytes = match self.format {
            0x01 | 0x08 => 1,
            0x02 | 0x09 | 0x10 => 2,
            _ => 4,
        };
        let texels: usize = self.sides.iter().map(|&side| side.max(1)).product();
        texels * self.channels as usize * channel_bytes
    }
}
