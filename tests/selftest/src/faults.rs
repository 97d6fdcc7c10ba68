//! Launches the kernels that have bugs planted in them.

use crate::{Rig, features::output};
use cust::memory::{DeviceBuffer, DevicePointer};
use sdk::{kernel, launch};
use selftest_kernels::{THREADS, faults};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Fault {
    MissingBarrier,
    MissingSecondBarrier,
    OffByOne,
    SharedOverrun,
    UseAfterFree,
    Uninitialised,
    Misaligned,
    HostPointer,
    UninitialisedShared,
    DanglingBox,
    DivergentBarrier,
    SkippedBarrier,
    /// This one can hang a GPU
    Deadlock,
    EndlessRecursion,
    Assertion,
    Index,
    /// This one never ends
    Forever,
    /// The module has an instruction that does not exist
    Ptx,
}

impl Fault {
    /// Succeeds if the device notices nothing.
    pub fn commit(self, rig: &Rig) -> sdk::Result {
        let host = [0u32; THREADS];
        let short = DeviceBuffer::from_slice(&host[1..])?;
        // SAFETY: reading it is the fault.
        let unwritten = unsafe { DeviceBuffer::<u32>::uninitialized(THREADS) }?;
        let input = match self {
            Self::UseAfterFree => DeviceBuffer::from_slice(&host)?.as_device_ptr(),
            Self::Misaligned => DevicePointer::from_raw(short.as_device_ptr().as_raw() + 2),
            Self::HostPointer => DevicePointer::from_raw(host.as_ptr() as u64),
            _ => unwritten.as_device_ptr(),
        };
        let _: Vec<u32> = match self {
            Self::MissingBarrier => output!(rig, 1, faults::missing_barrier),
            Self::MissingSecondBarrier => output!(rig, 1, faults::missing_second_barrier),
            Self::OffByOne => {
                let (kernel, stream, out) =
                    (kernel!(rig.module, faults::off_by_one)?, rig.stream, short.as_device_ptr());
                // SAFETY: it is not safe; that is the fault.
                unsafe { launch!(kernel<<<1, crate::BLOCK, 0, stream>>>(short.len(), out)) }?;
                return Ok(stream.synchronize()?);
            }
            Self::SharedOverrun => output!(rig, 1, faults::shared_overrun),
            Self::UseAfterFree | Self::Uninitialised | Self::Misaligned | Self::HostPointer => {
                output!(rig, 1, faults::copy, input)
            }
            Self::UninitialisedShared => output!(rig, 1, faults::uninitialised_shared),
            Self::DanglingBox => output!(rig, 1, faults::dangling_box),
            Self::DivergentBarrier => output!(rig, 1, faults::divergent_barrier),
            Self::SkippedBarrier => output!(rig, 1, faults::skipped_barrier),
            Self::Deadlock => output!(rig, 1, faults::deadlock),
            Self::EndlessRecursion => output!(rig, 1, faults::endless_recursion),
            Self::Assertion => output!(rig, 1, faults::assertion),
            Self::Index => output!(rig, 1, faults::index, &short),
            Self::Forever => output!(rig, 1, faults::forever),
            Self::Ptx => return Ok(()), // loading it was the test
        };
        Ok(())
    }
}
