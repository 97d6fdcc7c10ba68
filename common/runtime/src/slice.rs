//! Borrowed parts of a buffer, which a library's functions take.

use crate::{Buffer, Result, context::Context, error::check};
use bytemuck::Pod;
use driver::sys;
use std::{
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

/// Some neighbouring elements on a device, to be read. `&buffer` converts to one.
#[derive(Debug)]
pub struct Slice<'a, T> {
    pub(crate) address: u64,
    len: usize,
    /// Where the allocation starts, by which a graph notices that it is gone.
    pub(crate) allocation: u64,
    pub(crate) context: Option<&'a Context>,
    elements: PhantomData<&'a [T]>,
}

/// A [`Slice`] that may be written too. `&mut buffer` converts to one.
#[derive(Debug)]
pub struct SliceMut<'a, T>(Slice<'a, T>, PhantomData<&'a mut [T]>);

impl<T> Buffer<T> {
    /// Borrows a part of it.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        Slice::from(self).slice(range)
    }

    /// [`Buffer::slice`], to be written.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut::from(self).slice(range)
    }
}

impl<'a, T> Slice<'a, T> {
    /// For memory from elsewhere, such as a pool or another library.
    ///
    /// # Safety
    /// The device must be able to read `len` elements at `address` for all of `'a`, and nothing may
    /// write them meanwhile.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        Self { address, len, allocation: address, context: None, elements: PhantomData }
    }

    /// A part of it.
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        assert!(
            start <= end && end <= self.len,
            "{start}..{end} is out of range for {} elements",
            self.len
        );
        let len = end - start;
        Self { address: self.address + (start * size_of::<T>()) as u64, len, ..self }
    }

    /// As [`Buffer::download`].
    pub fn download(self) -> Result<Vec<T>>
    where
        T: Pod,
    {
        let (mut values, bytes) = (vec![T::zeroed(); self.len], self.len * size_of::<T>());
        if bytes > 0 {
            let _entered = self.context.map(Context::enter).transpose()?;
            // SAFETY: both sides have that many bytes, and any bytes are a `T`.
            check(unsafe {
                sys::cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), self.address, bytes)
            })?;
        }
        Ok(values)
    }

    /// The same bits as another type of the same size, such as `f32`s as `Tf32`s.
    pub fn cast<U: Pod>(self) -> Slice<'a, U>
    where
        T: Pod,
    {
        const { assert!(size_of::<T>() == size_of::<U>(), "the two types differ in size") };
        let Self { address, len, allocation, context, .. } = self;
        Slice { address, len, allocation, context, elements: PhantomData }
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> SliceMut<'_, T> {
    /// [`Slice::from_raw_parts`], to be written.
    ///
    /// # Safety
    /// The same, and the device may write the elements, and nothing else reads them meanwhile.
    pub unsafe fn from_raw_parts(address: u64, len: usize) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Slice::from_raw_parts(address, len) }, PhantomData)
    }

    /// As [`Slice::slice`].
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range), PhantomData)
    }

    /// The elements before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle), PhantomData), self.slice(middle..))
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<'a, T> From<&'a Buffer<T>> for Slice<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        // SAFETY: the buffer owns its elements, and is borrowed.
        let whole = unsafe { Self::from_raw_parts(buffer.address, buffer.len()) };
        Self { context: Some(&buffer.context), ..whole }
    }
}

impl<'a, T> From<&'a mut Buffer<T>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self(Slice::from(&*buffer), PhantomData)
    }
}

impl<'a, T> From<&'a SliceMut<'_, T>> for Slice<'a, T> {
    fn from(slice: &'a SliceMut<T>) -> Self {
        slice.0
    }
}

impl<'a, T> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(slice: &'a mut SliceMut<T>) -> Self {
        Self(slice.0, PhantomData)
    }
}

#[cfg(feature = "cust")]
mod of_cust {
    use super::*;
    use cust::memory::{DeviceBuffer, DeviceCopy};

    impl<'a, T: DeviceCopy> From<&'a DeviceBuffer<T>> for Slice<'a, T> {
        fn from(buffer: &'a DeviceBuffer<T>) -> Self {
            // SAFETY: the buffer owns its elements, and is borrowed.
            unsafe { Self::from_raw_parts(buffer.as_device_ptr().as_raw(), buffer.len()) }
        }
    }

    impl<'a, T: DeviceCopy> From<&'a mut DeviceBuffer<T>> for SliceMut<'a, T> {
        fn from(buffer: &'a mut DeviceBuffer<T>) -> Self {
            Self(Slice::from(&*buffer), PhantomData)
        }
    }
}
