//! Device memory for the temporaries of one call after another.

use gpu_runtime::{Buffer, Gpu, Result, library};

/// Each part starts at a multiple of this, as a buffer does.
const ALIGNMENT: usize = 256;

#[derive(Debug, Default)]
pub struct Scratch {
    buffer: Option<Buffer<u8>>,
    /// Smaller ones, which the graph that was being captured when they were outgrown still uses.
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
        is_capturing: impl FnOnce() -> Result<bool>,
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
                // Freeing waits for the work so far, and leaves room for the larger one.
                match is_capturing()? {
                    true => self.outgrown.extend(slot.take()),
                    false => *slot = None,
                }
                // SAFETY: every primitive writes its temporaries before it reads them.
                let allocate = || unsafe { library::uninitialized(gpu, needed) };
                slot.insert(library::beside_capture(allocate)?)
            }
        };
        let start = library::address(buffer.slice(..))?;
        Ok(offsets.map(|offset| start + offset))
    }
}
