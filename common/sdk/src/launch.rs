//! Launches that the compiler checks against the kernel's Rust signature.

use crate::{Attribute, Error, Gpu, Result, raw};
use cust::{
    error::CudaError,
    function::{BlockSize, Function, GridSize},
    memory::{DeviceBox, DeviceBuffer, DeviceCopy, DevicePointer, DeviceSlice},
    module::Module,
    stream::Stream,
    sys,
};
use std::{ffi::c_void, marker::PhantomData, ptr};

/// Looks up a `#[kernel]` function in the module that was built from its crate.
///
/// `kernel!(module, kernels::sum::<f32>)` gives a `Result` of a [`Kernel`]. To keep it in a struct,
/// or to choose among kernels at run time, name its type: `kernels::sum as unsafe fn(&[f32])`.
#[macro_export]
macro_rules! kernel {
    ($module:expr, $function:path $(as $pointer:ty)?) => {
        $crate::Kernel$(::<$pointer>)?::find(&$module, ::std::any::type_name_of_val(&$function), $function)
    };
}

/// `cust::launch!` for a [`Kernel`]: the wrong number or types of arguments do not compile.
///
/// `launch!(kernel<<<grid, block, shared_bytes, stream>>>(arguments))` takes what [`Argument`] lists.
/// It needs `unsafe`, because the kernel's own `# Safety` section still applies.
#[macro_export]
macro_rules! launch {
    ($kernel:ident <<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>> ($($argument:expr),* $(,)?)) => {
        $crate::launch!(@bind ($kernel, $grid, $block, $shared, $stream) [] $($argument,)*)
    };
    // Each `bound` comes from another expansion, so each is another variable.
    (@bind $launch:tt [$($done:ident)*] $first:expr, $($rest:expr,)*) => {
        match $crate::launch::Bound::new($first) {
            bound => $crate::launch!(@bind $launch [$($done)* bound] $($rest,)*),
        }
    };
    (@bind ($kernel:ident, $grid:expr, $block:expr, $shared:expr, $stream:ident) [$($bound:ident)*]) => {{
        // This call never runs. It is here for the compiler to check.
        if false {
            ($kernel.signature())($($bound.parameter()),*);
        }
        $kernel.launch($grid.into(), $block.into(), $shared, &$stream, &[$($bound.addresses()),*])
    }};
}

/// A kernel in a loaded module, with the type `F` of its Rust function. [`kernel!`] makes one.
#[derive(Debug)]
pub struct Kernel<'module, F> {
    function: Function<'module>,
    is_cooperative: bool,
    signature: PhantomData<F>,
}

impl<'module, F> Kernel<'module, F> {
    /// The `cust` function, to ask about its registers or occupancy.
    pub fn function(&self) -> &Function<'module> {
        &self.function
    }

    /// Makes its launches cooperative: all their blocks run at once, so they may wait for each other.
    /// A launch of more than [`Gpu::resident_blocks`] fails. A device without that waives the sample.
    pub fn cooperative(self, gpu: &Gpu) -> Result<Self> {
        gpu.require(Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, "cooperative launches")?;
        Ok(Self { is_cooperative: true, ..self })
    }

    /// Lets a launch ask for this much dynamic shared memory. Without that, the limit is 48 KiB.
    pub fn allow_shared_bytes(&self, bytes: u32) -> Result {
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is still loaded.
        raw(unsafe { sys::cuFuncSetAttribute(self.function.to_raw(), limit, bytes.cast_signed()) })
    }

    #[doc(hidden)]
    pub fn find(module: &'module Module, rust_name: &str, _: F) -> Result<Self> {
        let symbol = symbol(rust_name);
        let function = module.get_function(&symbol).map_err(|error| match Error::from(error) {
            _ if error == CudaError::NotFound => Error::new(format!(
                "the module has no entry point `{symbol}`: is `{rust_name}` a #[kernel] of its crate?"
            )),
            other => other,
        })?;
        Ok(Self { function, is_cooperative: false, signature: PhantomData })
    }

    #[doc(hidden)]
    pub fn signature(&self) -> F {
        unreachable!("only the type is used")
    }

    /// # Safety
    /// `arguments` must match the kernel's parameters, and the kernel's own contract must hold.
    #[doc(hidden)]
    pub unsafe fn launch(
        &self,
        grid: GridSize,
        block: BlockSize,
        shared_bytes: u32,
        stream: &Stream,
        arguments: &[[Option<*mut c_void>; 2]],
    ) -> Result {
        let mut addresses: Vec<_> = arguments.iter().flatten().flatten().copied().collect();
        if self.is_cooperative {
            let (function, stream, addresses) =
                (self.function.to_raw(), stream.as_inner(), addresses.as_mut_ptr());
            let (GridSize { x, y, z }, BlockSize { x: width, y: height, z: depth }) = (grid, block);
            // SAFETY: as the caller promises.
            return raw(unsafe {
                sys::cuLaunchCooperativeKernel(
                    function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    shared_bytes,
                    stream,
                    addresses,
                )
            });
        }
        // SAFETY: as the caller promises.
        Ok(unsafe { stream.launch(&self.function, grid, block, shared_bytes, &addresses) }?)
    }
}

/// The entry point that `#[kernel]` writes for a function: `k::sum<k::Wide, 4>` is `sum_Wide_4`.
fn symbol(rust_name: &str) -> String {
    let paths = rust_name.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let names = paths.filter_map(|path| path.rsplit(':').next()).filter(|name| !name.is_empty());
    names.collect::<Vec<_>>().join("_")
}

/// What [`launch!`] accepts for a kernel parameter of type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `T`, any `DeviceCopy` type | `T` |
/// | `&[T]`, `*const T` | `&DeviceBuffer<T>`, `&DeviceSlice<T>` |
/// | `*mut T` | `&mut DeviceBuffer<T>`, `&mut DeviceSlice<T>`, `&mut DeviceBox<T>` |
/// | `&T`, `*const T` | `&DeviceBox<T>` |
/// | `*const T`, `*mut T` | `DevicePointer<T>` |
///
/// # Safety
/// The encoding must be what the entry point expects for a `P`.
#[diagnostic::on_unimplemented(
    message = "a kernel parameter of type `{P}` cannot be given a `{Self}`",
    note = "a slice takes a `&DeviceBuffer`, a `*mut` a `&mut DeviceBuffer`, and a number its exact type"
)]
pub unsafe trait Argument<P> {
    #[doc(hidden)]
    fn encode(&self) -> Encoding;
}

/// How an argument reaches the driver.
#[derive(Debug)]
pub enum Encoding {
    Itself,
    Pointer(u64),
    Slice(u64, usize),
}

// SAFETY: a `DeviceCopy` type has the same bytes on both sides.
unsafe impl<T: DeviceCopy> Argument<T> for T {
    fn encode(&self) -> Encoding {
        Encoding::Itself
    }
}

macro_rules! arguments {
    ($($($parameter:ty),* : $argument:ty => $encode:expr;)*) => {$($(
        // SAFETY: a pointer or reference is one address, and `#[kernel]` splits a slice in two.
        unsafe impl<T: DeviceCopy> Argument<$parameter> for $argument {
            fn encode(&self) -> Encoding {
                $encode(self)
            }
        }
    )*)*};
}

arguments! {
    &[T]: &DeviceBuffer<T> => slice;
    &[T]: &DeviceSlice<T> => slice;
    *const T: &DeviceBuffer<T> => start;
    *const T: &DeviceSlice<T> => start;
    *mut T: &mut DeviceBuffer<T> => start;
    *mut T: &mut DeviceSlice<T> => start;
    &T, *const T: &DeviceBox<T> => boxed;
    *mut T: &mut DeviceBox<T> => boxed;
    *const T, *mut T: DevicePointer<T> => pointer;
}

fn slice<T: DeviceCopy>(slice: &DeviceSlice<T>) -> Encoding {
    // cust gives an empty buffer the address 0, which no Rust slice may have.
    Encoding::Slice(slice.as_device_ptr().as_raw().max(align_of::<T>() as u64), slice.len())
}

fn start<T: DeviceCopy>(slice: &DeviceSlice<T>) -> Encoding {
    pointer(&slice.as_device_ptr())
}

fn boxed<T: DeviceCopy>(boxed: &DeviceBox<T>) -> Encoding {
    pointer(&boxed.as_device_ptr())
}

fn pointer<T: DeviceCopy>(pointer: &DevicePointer<T>) -> Encoding {
    Encoding::Pointer(pointer.as_raw())
}

/// An argument, tied to the parameter type `P` that the compiler infers from the kernel.
#[derive(Debug)]
pub struct Bound<P, A> {
    argument: A,
    encoding: Encoding,
    parameter: PhantomData<P>,
}

impl<P, A> Bound<P, A> {
    pub fn new(argument: A) -> Self
    where
        A: Argument<P>,
    {
        Self { encoding: argument.encode(), argument, parameter: PhantomData }
    }

    pub fn parameter(&self) -> P {
        unreachable!("only the type is used")
    }

    /// Where the driver reads this argument's parameters. A type of no size has none.
    pub fn addresses(&self) -> [Option<*mut c_void>; 2] {
        fn of<T>(value: &T) -> Option<*mut c_void> {
            (size_of::<T>() > 0).then_some(ptr::from_ref(value).cast_mut().cast())
        }
        match &self.encoding {
            Encoding::Itself => [of(&self.argument), None],
            Encoding::Pointer(address) => [of(address), None],
            Encoding::Slice(address, length) => [of(address), of(length)],
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instance_is_named_after_its_arguments() {
        fn sum<T, const N: usize, const B: bool>() {}
        let name = std::any::type_name_of_val(&sum::<std::time::Duration, 4, true>);
        assert_eq!(super::symbol(name), "sum_Duration_4_true");
    }
}
