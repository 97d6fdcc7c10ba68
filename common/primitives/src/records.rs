//! What a sort works on.

use cust::memory::{DeviceBuffer, DevicePointer, DeviceSlice};
use primitives_kernels::sort::Key;
use sdk::{Result, check};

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
        // SAFETY: the keys are filled before anything can read them, and any bits are a key.
        let keys = unsafe { DeviceBuffer::uninitialized(len) }?;
        let values = self.values.as_ref().map(|_| check::poisoned(len)).transpose()?;
        let blank = Self { keys, values };
        check::poison(&mut blank.key_bits())?;
        Ok(blank)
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
