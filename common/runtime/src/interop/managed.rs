//! Unified memory, whose pages move to the processor that touches them.

use crate::{Attribute, Error, ErrorKind, Gpu, Mapped, Result, Slice, SliceMut, raw};
use cust::{
    memory::{self, DeviceCopy, UnifiedBuffer},
    stream::Stream,
    sys::{self, CUdevice, CUmemAttach_flags},
};
use std::{
    ops::{Deref, DerefMut},
    ptr, slice,
    sync::atomic::AtomicU32,
};

const HOST: CUdevice = -1;

/// Managed memory. It is used as a [`Mapped`] is, and the sanitizer checks the host's accesses alike.
///
/// On a Jetson or under WSL2, the host must keep away from it while any kernel runs, unless it is
/// [attached](Managed::attach_to) to an idle stream.
#[derive(Debug)]
pub struct Managed<T: DeviceCopy> {
    memory: Mapped<T>,
    length: usize,
    /// Its device, if pages move on demand there.
    pager: Option<CUdevice>,
}

// SAFETY: it owns its elements, and any thread may use managed memory.
unsafe impl<T: DeviceCopy + Send> Send for Managed<T> {}

impl<T: DeviceCopy> Managed<T> {
    /// Holds a copy of `values`. More than the device has free is refused, since that can hang it.
    pub fn new(gpu: &Gpu, values: &[T]) -> Result<Self> {
        gpu.require(Attribute::CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, "managed memory")?;
        let _entered = gpu.enter()?;
        let (bytes, (free, total)) = (size_of_val(values), memory::mem_get_info()?);
        // An integrated GPU's driver counts the page cache as used, though it gives way.
        let free = if gpu.info().is_integrated { total } else { free };
        if bytes > free {
            let why = format!(
                "cannot allocate {bytes} bytes of managed memory: the device has {free} free"
            );
            return Err(Error::of(ErrorKind::OutOfMemory, why));
        }
        let is_paged =
            gpu.info().attribute(Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? == 1;
        let memory = Mapped::managed(UnifiedBuffer::from_slice(values)?);
        Ok(Self { memory, length: values.len(), pager: is_paged.then_some(gpu.info().handle) })
    }

    /// Moves it to the device in one piece, in the stream's order, which saves a page fault for each part.
    /// Where pages do not move on demand, it does nothing.
    pub fn prefetch_to_device(&self, stream: &Stream) -> Result {
        self.prefetch(self.pager, stream)
    }

    /// The same, towards the host.
    pub fn prefetch_to_host(&self, stream: &Stream) -> Result {
        self.prefetch(self.pager.and(Some(HOST)), stream)
    }

    /// Says that from this point in `stream`, which is not the default one, only that stream uses it. The host may then
    /// touch it whenever that stream is idle, on a Jetson and under WSL2 too.
    pub fn attach_to(&self, stream: &Stream) -> Result {
        self.attach(CUmemAttach_flags::CU_MEM_ATTACH_SINGLE, stream)
    }

    /// Says that from this point in `stream`, only the host uses it.
    pub fn attach_to_host(&self, stream: &Stream) -> Result {
        self.attach(CUmemAttach_flags::CU_MEM_ATTACH_HOST, stream)
    }

    fn attach(&self, to: CUmemAttach_flags, stream: &Stream) -> Result {
        if self.length == 0 {
            return Ok(());
        }
        let address = self.as_device_ptr().as_raw();
        // SAFETY: a length of 0 means the whole allocation, whose values stay as they are.
        raw(unsafe { sys::cuStreamAttachMemAsync(stream.as_inner(), address, 0, to as u32) })
    }

    /// It as the input of a library.
    ///
    /// # Safety
    /// The host must not write it until the work that reads it is done.
    pub unsafe fn as_input(&self) -> Slice<'_, T> {
        // SAFETY: the device reaches it there.
        unsafe { Slice::from_raw_parts(self.as_device_ptr().as_raw(), self.length) }
    }

    /// It as the output of a library.
    ///
    /// # Safety
    /// The host must not touch it until the work that writes it is done.
    pub unsafe fn as_output(&mut self) -> SliceMut<'_, T> {
        // SAFETY: as above.
        unsafe { SliceMut::from_raw_parts(self.as_device_ptr().as_raw(), self.length) }
    }

    fn prefetch(&self, to: Option<CUdevice>, stream: &Stream) -> Result {
        let (address, bytes) = (self.as_device_ptr().as_raw(), self.length * size_of::<T>());
        let Some(to) = to.filter(|_| bytes > 0) else { return Ok(()) };
        // SAFETY: the range is managed, and its values stay as they are.
        raw(unsafe { sys::cuMemPrefetchAsync(address, bytes, to, stream.as_inner()) })
    }
}

impl Managed<u32> {
    /// Its words, for the host to update while a kernel does, with `core`'s atomics. That needs
    /// `CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS`.
    pub fn as_atomics(&mut self) -> &[AtomicU32] {
        // A kernel may be writing the words, so no plain reference to them is made on the way.
        let words = ptr::with_exposed_provenance(self.as_device_ptr().as_raw() as usize);
        // SAFETY: the two have one layout, the host has the same address, and it is borrowed exclusively.
        unsafe { slice::from_raw_parts(words, self.length) }
    }
}

impl<T: DeviceCopy> Deref for Managed<T> {
    type Target = Mapped<T>;

    fn deref(&self) -> &Mapped<T> {
        &self.memory
    }
}

impl<T: DeviceCopy> DerefMut for Managed<T> {
    fn deref_mut(&mut self) -> &mut Mapped<T> {
        &mut self.memory
    }
}
