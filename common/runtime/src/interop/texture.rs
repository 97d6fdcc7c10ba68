//! Textures: arrays that a kernel reads at any coordinates, with the filtering done in hardware.

use crate::{Attribute, Error, Gpu, Result, context::Context, raw};
use cust::sys::{self, *};
use std::{mem, ptr, sync::Arc};

/// What a texture can hold. A kernel gets it as `f32`s, and a `u8` as a share of 255.
pub trait Texel: Copy {
    #[doc(hidden)]
    const FORMAT: (CUarray_format, u32);
}

impl Texel for f32 {
    const FORMAT: (CUarray_format, u32) = (CUarray_format::CU_AD_FORMAT_FLOAT, 1);
}

impl Texel for [f32; 4] {
    const FORMAT: (CUarray_format, u32) = (CUarray_format::CU_AD_FORMAT_FLOAT, 4);
}

impl Texel for u8 {
    const FORMAT: (CUarray_format, u32) = (CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8, 1);
}

/// What lies outside the coordinates 0 to 1.
#[derive(Clone, Copy, Debug)]
pub enum AddressMode {
    /// The texture again.
    Wrap,
    /// The nearest edge.
    Clamp,
    /// The texture, reflected.
    Mirror,
    /// Zeros.
    Border,
}

#[doc(hidden)]
pub use AddressMode as Outside;

/// What lies between the middles of the texels.
#[derive(Clone, Copy, Debug)]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the neighbours, whose weights have 8 bits.
    Linear,
}

/// A texture, with its own copy of the texels. Its coordinates run from 0 to 1 across it.
#[derive(Debug)]
pub struct Texture {
    array: CUarray,
    object: CUtexObject,
    context: Arc<Context>,
}

impl Texture {
    /// `size` has the width, and for more dimensions the height and the depth. x changes fastest.
    pub fn new<T: Texel>(
        gpu: &Gpu,
        texels: &[T],
        size: &[usize],
        filter: Filter,
        address_mode: AddressMode,
    ) -> Result<Self> {
        check_size(gpu, texels.len(), size)?;
        let _entered = gpu.enter()?;
        let side = |axis: usize| size.get(axis).copied().unwrap_or(0);
        let (format, channels) = T::FORMAT;
        let shape = CUDA_ARRAY3D_DESCRIPTOR {
            Width: side(0),
            Height: side(1),
            Depth: side(2),
            Format: format,
            NumChannels: channels,
            Flags: 0,
        };
        let mut texture = Self { array: ptr::null_mut(), object: 0, context: gpu.context.clone() };
        // SAFETY: the array is an out-parameter.
        raw(unsafe { sys::cuArray3DCreate_v2(&mut texture.array, &shape) })?;

        let row_bytes = side(0) * size_of::<T>();
        let mut copy = mem::MaybeUninit::<CUDA_MEMCPY3D>::zeroed();
        // SAFETY: zeros suit every field but the two kinds of memory, which are set first. The host's
        // side of the copy has as many texels as the array.
        raw(unsafe {
            (&raw mut (*copy.as_mut_ptr()).srcMemoryType).write(CUmemorytype::CU_MEMORYTYPE_HOST);
            (&raw mut (*copy.as_mut_ptr()).dstMemoryType).write(CUmemorytype::CU_MEMORYTYPE_ARRAY);
            sys::cuMemcpy3D_v2(&CUDA_MEMCPY3D {
                srcHost: texels.as_ptr().cast(),
                srcPitch: row_bytes,
                srcHeight: side(1).max(1),
                dstArray: texture.array,
                WidthInBytes: row_bytes,
                Height: side(1).max(1),
                Depth: side(2).max(1),
                ..copy.assume_init()
            })
        })?;

        // SAFETY: zeros are valid in both, and mean an array with the default settings.
        let (mut source, mut sampling): (CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC) =
            unsafe { mem::zeroed() };
        source.res.array.hArray = texture.array;
        sampling.flags = CU_TRSF_NORMALIZED_COORDINATES;
        sampling.filterMode = match filter {
            Filter::Nearest => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
            Filter::Linear => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
        };
        // The hardware reads a row as a picture one texel high, and would blend in a border above it.
        sampling.addressMode.fill(CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP);
        sampling.addressMode[..size.len()].fill(match address_mode {
            AddressMode::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
            AddressMode::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
            AddressMode::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
            AddressMode::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        });
        // SAFETY: the object is an out-parameter.
        raw(unsafe {
            sys::cuTexObjectCreate(&mut texture.object, &source, &sampling, ptr::null())
        })?;
        Ok(texture)
    }

    /// What a kernel takes: a `support::texture::Sampler`, or the bare `u64`.
    pub fn handle<S: From<u64>>(&self) -> S {
        self.object.into()
    }
}

fn check_size(gpu: &Gpu, texels: usize, size: &[usize]) -> Result {
    use Attribute::*;
    let limits: &[Attribute] = match size.len() {
        1 => &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH],
        2 => &[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
        ],
        3 => &[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
        ],
        _ => return Err(Error::new("a texture has 1, 2 or 3 dimensions")),
    };
    for (&side, &limit) in size.iter().zip(limits) {
        let most = gpu.info().attribute(limit)? as usize;
        if !(1..=most).contains(&side) {
            return Err(Error::new(format!(
                "a side of the texture is {side}; the device's limit is {most}"
            )));
        }
    }
    match size.iter().product::<usize>() == texels {
        true => Ok(()),
        false => Err(Error::new(format!("{texels} texels do not make a texture of {size:?}"))),
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        let Ok(_entered) = self.context.enter() else { return };
        // SAFETY: nothing else owns either, and one that was never made is passed over.
        unsafe {
            if self.object != 0 {
                sys::cuTexObjectDestroy(self.object);
            }
            if !self.array.is_null() {
                sys::cuArrayDestroy(self.array);
            }
        }
    }
}
