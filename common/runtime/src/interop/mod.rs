//! What needs `cust`: its streams, modules and errors, and the features that are built on them.

pub mod devices;
mod extended;
mod graph;
pub(crate) mod handles;
pub mod ipc;
#[doc(hidden)]
pub mod library;
mod managed;
mod mapped;
pub mod peer;
mod persisting;
mod pool;
mod streams;
mod tensor_map;
pub mod texture;
pub mod virtual_memory;

/// The driver's device attributes. `cust`'s own list ends earlier.
pub use cust::sys::CUdevice_attribute_enum as Attribute;
pub(crate) use graph::is_capturing;
pub use graph::{Graph, GraphBuffer, GraphExec, Node};
pub use managed::Managed;
pub use mapped::Mapped;
pub use persisting::Persisting;
pub use pool::{Pool, PoolBuffer};
pub(crate) use streams::OwnStream;
pub use streams::StreamExt;
pub use tensor_map::tensor_map;

use crate::{
    DeviceInfo, Error, Gpu, Kernel, Result,
    launch::{Passed, Source},
    link::needs_device_runtime,
    module::Loaded,
};
use cust::{
    error::CudaError,
    function::{BlockSize, Function, GridSize},
    module::{Module, ModuleJitOption},
    stream::Stream,
    sys::{CUmemLocation, CUmemLocationType, CUresult},
};
use driver::sys::CUdevice_attribute;

/// Checks the result of a call made through `cust::sys`.
pub fn raw(result: CUresult) -> Result {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(Error::from_driver(result)) }
}

/// The size of `len` elements, of which there must be some.
fn bytes_of<T>(len: usize) -> Result<usize> {
    let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| {
        Error::new(format!("cannot allocate {len} elements of {} bytes", size_of::<T>()))
    })
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        Self::from_driver(error)
    }
}

impl Error {
    /// Whether it is a driver call's failure with this code.
    pub fn has_code(&self, code: CUresult) -> bool {
        self.code() == Some(code.into())
    }
}

impl DeviceInfo {
    /// Asks the driver for one attribute.
    pub fn attribute(&self, attribute: Attribute) -> Result<u32> {
        self.read(CUdevice_attribute(attribute as u32))
    }
}

impl Gpu {
    /// A stream to work on. It is ordered with the default stream, and so with safe launches.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// [`Gpu::module`], as a module of `cust`'s. Its kernels run on the thread's current device.
    pub fn load(&self, ptx: &str) -> Result<Module> {
        self.load_with(ptx, |ptx| {
            if needs_device_runtime(ptx) {
                // SAFETY: nothing else has the new module.
                return Ok(unsafe { handles::wrap(self.link_texts(&[ptx])?) });
            }
            Ok(Module::from_ptx(ptx, &[ModuleJitOption::GenerateLineInfo(true)])?)
        })
    }

    /// Fails as unsupported unless the device has the `feature` that an attribute stands for.
    pub fn require(&self, attribute: Attribute, feature: &str) -> Result {
        self.require_attribute(CUdevice_attribute(attribute as u32), feature)
    }

    /// How a description of memory names this device.
    fn location(&self) -> CUmemLocation {
        CUmemLocation {
            type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            id: self.info().handle,
        }
    }
}

impl Source for Module {
    fn loaded(&self) -> Loaded<'_> {
        Loaded { handle: handles::of(self), context: None }
    }
}

impl<'module, F> Kernel<'module, F> {
    /// The `cust` function, to ask about its registers or occupancy.
    pub fn function(&self) -> &Function<'module> {
        &self.entry.function
    }

    /// # Safety
    /// `arguments` must match the kernel's parameters, the kernel's own contract must hold, and no other
    /// work may race with it.
    #[doc(hidden)]
    pub unsafe fn launch(
        &self,
        grid: GridSize,
        block: BlockSize,
        shared_bytes: u32,
        stream: &Stream,
        arguments: &[Passed],
    ) -> Result {
        let (grid, block) = ([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
        self.entry.admit(grid, block, Some(shared_bytes), arguments)?;
        let _entered = self.entry.module.enter()?;
        graph::note_launch(self.entry.module, arguments);
        // SAFETY: as the caller promises.
        unsafe { self.entry.queue(grid, block, shared_bytes, stream.as_inner().cast(), arguments) }
    }
}
