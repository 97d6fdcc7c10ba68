//! Arrays, and the texture objects that read them.

use super::{Answer, emulate, invalid, transfer::Side, unsupported};
use crate::sys::*;
use emulator::{Kind, Outside, Texture};

/// # Safety
/// `pointer` must be null or valid.
unsafe fn described<T: Copy>(pointer: *const T) -> Answer<T> {
    // SAFETY: as the caller promises.
    unsafe { pointer.as_ref() }.map_or_else(|| invalid("a description is null"), |it| Ok(*it))
}

fn outside(mode: CUaddress_mode) -> Answer<Outside> {
    Ok(match mode {
        CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP => Outside::Wrap,
        CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP => Outside::Clamp,
        CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR => Outside::Mirror,
        CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER => Outside::Border,
        _ => return invalid(format!("{mode:?} is not an address mode")),
    })
}

// An array is kept as a texture whose sampling has not been chosen yet.
emulate! {
    machine;
    cuArray3DCreate_v2(array: CUarray => out, shape: *const CUDA_ARRAY3D_DESCRIPTOR) {
        // SAFETY: the caller passes a description.
        let shape = unsafe { described(shape) }?;
        let has_bytes = match (shape.Format, shape.Flags) {
            (CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8, 0) => true,
            (CUarray_format::CU_AD_FORMAT_FLOAT, 0) => false,
            _ => return unsupported(shape),
        };
        let size = [shape.Width, shape.Height, shape.Depth].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
        let (channels, outside) = (shape.NumChannels, [Outside::Clamp; 3]);
        if size[0] == 0 || size[1] == 0 && size[2] > 0 || ![1, 2, 4].contains(&channels) {
            return invalid("the array has no such shape");
        }
        let blank = Texture { address: 0, size, channels, has_bytes, is_linear: false, outside };
        let address = machine.allocate(Kind::Device, blank.bytes().unwrap_or(u64::MAX))?;
        array.set(machine.arrays.insert(Texture { address, ..blank }))
    }
    cuArrayDestroy(array: CUarray) { machine.free(machine.arrays.remove(array)?.address, &[Kind::Device]) }
    cuMemcpy3D_v2(copy: *const CUDA_MEMCPY3D) {
        // SAFETY: the caller passes a description.
        let copy = unsafe { described(copy) }?;
        let kinds = (CUmemorytype::CU_MEMORYTYPE_HOST, CUmemorytype::CU_MEMORYTYPE_ARRAY);
        let array = machine.arrays.get(copy.dstArray).ok().filter(|_| (copy.srcMemoryType, copy.dstMemoryType) == kinds);
        let corners = [copy.srcXInBytes, copy.srcY, copy.srcZ, copy.dstXInBytes, copy.dstY, copy.dstZ];
        let bytes = copy.WidthInBytes.saturating_mul(copy.Height).saturating_mul(copy.Depth);
        let is_packed = corners == [0; 6] && (copy.srcPitch, copy.srcHeight) == (copy.WidthInBytes, copy.Height);
        match array {
            Some(array) if is_packed && array.bytes() == Some(bytes as u64) && !copy.srcHost.is_null() => {
                // SAFETY: the caller vouches for the host's side of a copy.
                unsafe { machine.copy((Side::Device, array.address), (Side::Host, copy.srcHost as u64), bytes, None) }
            }
            _ => unsupported(format_args!("3-D copies, but of a whole array from packed host memory")),
        }
    }

    cuTexObjectCreate(
        object: CUtexObject => out, source: *const CUDA_RESOURCE_DESC, sampling: *const CUDA_TEXTURE_DESC,
        view: *const CUDA_RESOURCE_VIEW_DESC
    ) {
        // SAFETY: the caller passes descriptions.
        let (source, sampling) = unsafe { (described(source)?, described(sampling)?) };
        let is_plain = view.is_null() && sampling.flags == CU_TRSF_NORMALIZED_COORDINATES && sampling.borderColor == [0.0; 4];
        if source.resType != CUresourcetype::CU_RESOURCE_TYPE_ARRAY || !is_plain {
            return unsupported(format_args!("textures, but of arrays with normalised coordinates"));
        }
        // SAFETY: that is the union's field for an array.
        let array = machine.arrays.get(unsafe { source.res.hArray })?;
        let is_linear = sampling.filterMode == CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
        let [x, y, z] = sampling.addressMode.map(outside);
        object.set(machine.memory.add_texture(Texture { is_linear, outside: [x?, y?, z?], ..array }))
    }
    cuTexObjectDestroy(object: CUtexObject) {
        let everything = machine.schedule().queue.end_of_device(None);
        machine.reach(&everything);
        Ok(machine.memory.remove_texture(object)?)
    }
}
