//! What a sort works on.

use cust::memory::{DeviceBuffer, DevicePointer, DeviceSlice};
use gpu_runtime::{Result, raw};
use primitives_kernels::sort::Key;

/// Keys on the device, and perhaps a value for each.
#[derive(Debug)]
pub struct Records<K: Key> {
    /// What the records are ordered by.
    pub keys: DeviceBuffer<K>,
    /// What goes along with each key.
    pub values: Option<DeviceBuffer<u32>>,
}

impl<K: Key> Records<K> {
    /// Room for as many records as these, with every bit set.
    pub fn blank_copy(&self) -> Result<Self> {
        let len = self.keys.len();
        // SAFETY: both are filled before anything can read them, and any bits are a key.
        let mut blank = unsafe {
            let values = self.values.as_ref().map(|_| DeviceBuffer::uninitialized(len));
            Self { keys: DeviceBuffer::uninitialized(len)?, values: values.transpose()? }
        };
        blank.key_bits().set_8(0xff)?;
        blank.values.iter_mut().try_for_each(|values| values.set_8(0xff))?;
        // A fill is only queued, on the default stream, which a non-blocking stream would not wait for.
        // SAFETY: null is that stream.
        raw(unsafe { cust::sys::cuStreamSynchronize(std::ptr::null_mut()) }).map(|()| blank)
    }

    /// The keys as plain words.
    pub fn key_bits(&self) -> DeviceSlice<u32> {
        const { assert!(size_of::<K>() == 4 && align_of::<K>() == 4) };
        // SAFETY: a key is one word.
        unsafe { DeviceSlice::from_raw_parts(self.keys.as_device_ptr().cast(), self.keys.len()) }
    }

    /// Where the values start, or null.
    pub fn values_pointer(&self) -> DevicePointer<u32> {
        self.values.as_ref().map_or(DevicePointer::null(), |values| values.as_device_ptr())
    }

    /// Goes from `input` to `output` in at least one pass, by way of `spare`. `pass` gets its number,
    /// its source and its destination.
    pub fn in_passes<'a>(
        passes: u32,
        (input, output, spare): (&Self, &'a mut Self, &'a mut Self),
        mut pass: impl FnMut(u32, &Self, &mut Self) -> Result,
    ) -> Result {
        let (mut to, mut from) = if passes % 2 == 1 { (output, spare) } else { (spare, output) };
        pass(0, input, to)?;
        for number in 1..passes {
            (from, to) = (to, from);
            pass(number, from, to)?;
        }
        Ok(())
    }
}
