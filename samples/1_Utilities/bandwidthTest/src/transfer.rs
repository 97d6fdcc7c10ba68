//! Times one kind of copy, and checks what arrived.

use crate::host_buffer::{HostBuffer, Memory};
use cust::{
    memory::{AsyncCopyDestination, DeviceBuffer},
    stream::Stream,
};
use sdk::check;
use std::fmt;

#[derive(Clone, Copy)]
pub enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
    /// The first two at once.
    BothWays,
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
    /// Those that make up a direction, on the current device.
    pub fn all(direction: Direction, memory: Memory, pattern: &'a [u8]) -> sdk::Result<Vec<Self>> {
        let (host, device) = (|| memory.buffer(pattern), || DeviceBuffer::from_slice(pattern));
        let ends = match direction {
            Direction::ToDevice => vec![Ends::ToDevice(host()?, device()?)],
            Direction::ToHost => vec![Ends::ToHost(device()?, host()?)],
            Direction::OnDevice => vec![Ends::OnDevice(device()?, device()?)],
            Direction::BothWays => {
                vec![Ends::ToDevice(host()?, device()?), Ends::ToHost(device()?, host()?)]
            }
        };
        Ok(ends.into_iter().map(|ends| Self { pattern, ends }).collect())
    }

    /// How many bytes a copy of `size` moves.
    pub fn traffic(&self, size: usize) -> f64 {
        // On the device, the same memory is both read and written.
        size as f64 * if matches!(self.ends, Ends::OnDevice(..)) { 2.0 } else { 1.0 }
    }

    /// Overwrites the first `size` bytes of the destination.
    pub fn poison(&mut self, size: usize) -> sdk::Result {
        match &mut self.ends {
            Ends::ToHost(_, to) => to[..size].fill(0xff),
            Ends::ToDevice(_, to) | Ends::OnDevice(_, to) => check::poison(&mut to.index(..size))?,
        }
        Ok(())
    }

    /// Queues a copy of them.
    ///
    /// # Safety
    /// The stream must be waited for before anything else is done with the transfer.
    pub unsafe fn queue(&mut self, size: usize, stream: &Stream) -> sdk::Result {
        // SAFETY: as the caller promises.
        Ok(unsafe {
            match &mut self.ends {
                Ends::ToDevice(from, to) => to.index(..size).async_copy_from(&from[..size], stream),
                Ends::ToHost(from, to) => from.index(..size).async_copy_to(&mut to[..size], stream),
                Ends::OnDevice(from, to) => {
                    to.index(..size).async_copy_from(&from.index(..size), stream)
                }
            }
        }?)
    }

    /// Fails unless they have arrived.
    pub fn check(&self, size: usize) -> sdk::Result {
        let (what, arrived) = match &self.ends {
            Ends::ToDevice(_, to) => ("the device's copy", to.index(..size).as_host_vec()?),
            // Write-combined memory is far quicker to copy out whole than to compare in place.
            Ends::ToHost(_, to) => ("the host's copy", to[..size].to_vec()),
            Ends::OnDevice(_, to) => ("the device's second copy", to.index(..size).as_host_vec()?),
        };
        check::equal(what, &arrived, &self.pattern[..size])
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
            Self::BothWays => format!("Bidirectional-{memory}"),
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ToDevice => "Host to Device",
            Self::ToHost => "Device to Host",
            Self::OnDevice => "Device to Device",
            Self::BothWays => "Bidirectional",
        })
    }
}
