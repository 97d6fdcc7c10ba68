//! What a sort works on.

use crate::keys::Key;
use cust::memory::{DeviceBuffer, DevicePointer, DeviceSlice};
use sdk::check;

/// Keys on the device, and perhaps a value for each.
pub struct Records<K: Key> {
    pub keys: DeviceBuffer<K>,
    pub values: Option<DeviceBuffer<u32>>,
}

impl<K: Key> Records<K> {
    /// Room for as many records as these, with every bit set.
    pub fn blank_copy(&self) -> sdk::Result<Self> {
        let values = self.values.as_ref().map(|values| check::poisoned(values.len()));
        Ok(Self { keys: check::poisoned(self.keys.len())?, values: values.transpose()? })
    }

    /// Keys of 32 bits as plain words.
    pub fn key_bits(&self) -> DeviceSlice<u32> {
        assert_eq!(size_of::<K>(), 4);
        // SAFETY: a key is one word.
        unsafe { DeviceSlice::from_raw_parts(self.keys.as_device_ptr().cast(), self.keys.len()) }
    }

    /// Where the values start, or null.
    pub fn values_pointer(&self) -> DevicePointer<u32> {
        self.values.as_ref().map_or(DevicePointer::null(), |values| values.as_device_ptr())
    }
}
