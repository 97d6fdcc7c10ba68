//! Times one kind of copy, and checks what arrived.

use crate::host_buffer::{HostBuffer, Memory};
use cust::{
    memory::{AsyncCopyDestination, DeviceBuffer},
    stream::Stream,
};
use sdk::{Timer, check};
use std::fmt;

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
}

/// A source that holds the pattern, and a destination as long.
pub struct Transfer<'a> {
    pattern: &'a [u8],
    ends: Ends,
}

enum Ends {
    ToDevice(HostBuffer, DeviceBuffer<u8>),
    ToHost(DeviceBuffer<u8>, HostBuffer),
    OnDevice(DeviceBuffer<u8>, DeviceBuffer<u8>),
}

impl<'a> Transfer<'a> {
    pub fn new(direction: Direction, memory: Memory, pattern: &'a [u8]) -> sdk::Result<Self> {
        let (host, device) = (|| memory.buffer(pattern), || DeviceBuffer::from_slice(pattern));
        let ends = match direction {
            Direction::ToDevice => Ends::ToDevice(host()?, device()?),
            Direction::ToHost => Ends::ToHost(device()?, host()?),
            Direction::OnDevice => Ends::OnDevice(device()?, device()?),
        };
        Ok(Self { pattern, ends })
    }

    /// Copies the first `size` bytes again and again.
    pub fn gigabytes_per_second(
        &mut self,
        size: usize,
        stream: &Stream,
        timer: Timer,
    ) -> sdk::Result<f64> {
        let expected = &self.pattern[..size];
        let (time, bytes_moved) = match &mut self.ends {
            Ends::ToDevice(source, destination) => {
                let (source, mut to) = (&source[..size], destination.index(..size));
                check::poison(&mut to)?;
                // SAFETY: the timer waits for the stream, so neither end is touched during a copy.
                let time = timer.median(|| Ok(unsafe { to.async_copy_from(source, stream) }?))?;
                check::equal("the device's copy", &to.as_host_vec()?, expected)?;
                (time, size)
            }
            Ends::ToHost(source, destination) => {
                let (source, to) = (source.index(..size), &mut destination[..size]);
                to.fill(0xff);
                // SAFETY: as above.
                let time = timer.median(|| Ok(unsafe { source.async_copy_to(to, stream) }?))?;
                // Write-combined memory is far quicker to copy out whole than to compare in place.
                check::equal("the host's copy", &Vec::from(&*to), expected)?;
                (time, size)
            }
            Ends::OnDevice(source, destination) => {
                let (source, mut to) = (source.index(..size), destination.index(..size));
                check::poison(&mut to)?;
                // SAFETY: as above.
                let time = timer.median(|| Ok(unsafe { to.async_copy_from(&source, stream) }?))?;
                check::equal("the device's second copy", &to.as_host_vec()?, expected)?;
                (time, 2 * size) // the same memory is both read and written
            }
        };
        Ok(bytes_moved as f64 / time.as_secs_f64() / 1e9)
    }
}

impl Direction {
    pub fn csv_name(self, memory: Memory) -> String {
        let memory = match memory {
            Memory::Pinned => "Pinned",
            Memory::Pageable => "Paged",
            Memory::WriteCombined => "Pinned-WriteCombined",
        };
        match self {
            Self::ToDevice => format!("H2D-{memory}"),
            Self::ToHost => format!("D2H-{memory}"),
            Self::OnDevice => "D2D".into(),
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ToDevice => "Host to Device",
            Self::ToHost => "Device to Host",
            Self::OnDevice => "Device to Device",
        })
    }
}
