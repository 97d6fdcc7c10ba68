//! Device memory for the temporaries of one call after another.

use gpu_runtime::{Buffer, Gpu, Result, library};
use std::mem;

/// Each part starts at a multiple of this, as a buffer does.
const ALIGNMENT: usize = 256;

#[derive(Debug, Default)]
pub struct Scratch {
    buffer: Option<Buffer<u8>>,
    /// Whether a graph may use that one.
    is_captured: bool,
    /// Smaller ones, which a graph may still use.
    outgrown: Vec<Buffer<u8>>,
}

impl Scratch {
    pub fn bytes(&self) -> usize {
        self.buffer.iter().chain(&self.outgrown).map(Buffer::len).sum()
    }

    /// The addresses of parts with these sizes, which follow each other in this order.
    pub fn parts<const N: usize>(
        &mut self,
        gpu: &Gpu,
        sizes: [usize; N],
        is_capturing: bool,
    ) -> Result<[u64; N]> {
        let mut needed = 0;
        let offsets = sizes.map(|bytes| {
            let offset = needed;
            needed += bytes.next_multiple_of(ALIGNMENT);
            offset as u64
        });
        if needed == 0 {
            return Ok(offsets);
        }
        let buffer = match &mut self.buffer {
            Some(buffer) if buffer.len() >= needed => buffer,
            slot => {
                // Freeing leaves room for the larger one. It waits for the device, which no capture allows.
                match mem::take(&mut self.is_captured) || is_capturing || library::is_capturing() {
                    true => self.outgrown.extend(slot.take()),
                    false => *slot = None,
                }
                // SAFETY: every primitive writes its temporaries before it reads them.
                let allocate = || unsafe { library::uninitialized(gpu, needed) };
                slot.insert(library::beside_capture(allocate)?)
            }
        };
        self.is_captured |= is_capturing;
        let start = library::address(buffer.slice(..))?;
        Ok(offsets.map(|offset| start + offset))
    }
}
