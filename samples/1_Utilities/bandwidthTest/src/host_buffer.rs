//! Host memory of the three kinds.
//!
//! The GPU's copy engines reach only pages that the operating system has promised not to move. The
//! driver copies pageable memory through a pinned buffer of its own, which is why that is slower.

use cust::{memory::LockedBuffer, sys};
use std::{fmt, ops::DerefMut, ptr};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Memory {
    /// Page-locked
    #[default]
    Pinned,
    /// An ordinary allocation
    Pageable,
    /// Pinned, and kept out of the CPU's caches: the CPU reads it very slowly.
    #[value(skip)]
    WriteCombined,
}

pub type HostBuffer = Box<dyn DerefMut<Target = [u8]> + Send>;

impl Memory {
    /// A buffer of this kind, holding `content`, which is not empty.
    pub fn buffer(self, content: &[u8]) -> sdk::Result<HostBuffer> {
        Ok(match self {
            Self::Pageable => Box::new(content.to_vec()),
            Self::Pinned => Box::new(LockedBuffer::from_slice(content)?),
            Self::WriteCombined => {
                let (mut start, length) = (ptr::null_mut(), content.len());
                // SAFETY: the allocation is filled before it is read, and a `LockedBuffer` frees it
                // with the matching call. cust itself has no way to pass the flag.
                unsafe {
                    sdk::raw(sys::cuMemHostAlloc(
                        &mut start,
                        length,
                        sys::CU_MEMHOSTALLOC_WRITECOMBINED,
                    ))?;
                    start.cast::<u8>().copy_from(content.as_ptr(), length);
                    Box::new(LockedBuffer::<u8>::from_raw_parts(start.cast(), length))
                }
            }
        })
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pinned => "PINNED",
            Self::Pageable => "PAGEABLE",
            Self::WriteCombined => "Write-combined PINNED",
        })
    }
}
