//! Describes a matrix to Hopper's copy engine.

use crate::{Buffer, Error, Result, error::check};
use cust::memory::{DeviceBuffer, DeviceCopy};
use driver::sys;

#[repr(C, align(64))]
struct Map([u64; 16]);

const FIRST_CUDA: (u32, u32) = (12, 0);
const SWIZZLE_128_BYTES: u32 = 3;
const FETCH_128_BYTES_TO_L2: u32 = 2;

/// The words of a `support::hopper::TensorMap` for a row-major `matrix`, whose rows are a multiple of
/// 16 bytes. It is copied in boxes of `box_rows` by `box_columns`, which are 128 bytes wide. It needs
/// a driver for CUDA 12.0.
pub fn tensor_map<T: DeviceCopy>(
    matrix: &DeviceBuffer<T>,
    columns: usize,
    box_size: (usize, usize),
) -> Result<[u64; 16]> {
    of_matrix::<T>(matrix.as_device_ptr().as_raw(), matrix.len(), columns, box_size)
}

impl<T> Buffer<T> {
    /// [`tensor_map`] for this buffer, which must outlive the map's use.
    pub fn tensor_map(&self, columns: usize, box_size: (usize, usize)) -> Result<[u64; 16]> {
        let _entered = self.context.enter()?;
        of_matrix::<T>(self.address, self.len(), columns, box_size)
    }
}

fn of_matrix<T>(
    address: u64,
    len: usize,
    columns: usize,
    (box_rows, box_columns): (usize, usize),
) -> Result<[u64; 16]> {
    let stack = Stack {
        address,
        element_bytes: size_of::<T>(),
        is_float: false,
        sizes: [columns, len.checked_div(columns).unwrap_or(0), 1],
        stride_bytes: [columns * size_of::<T>(), 0],
    };
    stack.encode(&[box_columns as u32, box_rows as u32])
}

/// Row-major matrices of one size.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    /// Of the first element.
    pub address: u64,
    /// 1, 2, 4 or 8.
    pub element_bytes: usize,
    /// It matters only where the engine adds.
    pub is_float: bool,
    /// How many columns, rows and matrices there are.
    pub sizes: [usize; 3],
    /// From row to row, and from matrix to matrix.
    pub stride_bytes: [usize; 2],
}

impl Stack {
    /// For boxes of that many rows of one matrix, 128 bytes wide.
    pub fn tensor_map(self, box_rows: usize) -> Result<[u64; 16]> {
        self.encode(&[(128 / self.element_bytes) as u32, box_rows as u32, 1])
    }

    /// The map has as many dimensions as its boxes.
    fn encode(self, box_sizes: &[u32]) -> Result<[u64; 16]> {
        // A GEMM makes three maps, so this must not query the devices.
        let mut version = 0;
        // SAFETY: `version` is an out-parameter.
        check(unsafe { sys::cuDriverGetVersion(&mut version) })?;
        if !driver::is_emulated() && version.cast_unsigned() < 1000 * FIRST_CUDA.0 {
            let advice = diagnosis::driver_advice(FIRST_CUDA);
            return Err(Error::waived(format!("the driver has no tensor maps\n{advice}")));
        }
        let kind = match self.element_bytes {
            4 if self.is_float => 7,
            1 => 0,
            2 => 1,
            4 => 2,
            8 => 4,
            size => {
                return Err(Error::new(format!("a tensor map has no elements of {size} bytes")));
            }
        };
        let (sizes, strides) =
            (self.sizes.map(|it| it as u64), self.stride_bytes.map(|it| it as u64));
        let mut map = Map([0; 16]);
        // SAFETY: each list is as long as three dimensions need, or as `box_sizes` says.
        check(unsafe {
            sys::cuTensorMapEncodeTiled(
                &mut map.0,
                kind,
                box_sizes.len() as u32,
                self.address,
                sizes.as_ptr(),
                strides.as_ptr(),
                box_sizes.as_ptr(),
                [1; 3].as_ptr(),
                0,
                SWIZZLE_128_BYTES,
                FETCH_128_BYTES_TO_L2,
                0,
            )
        })?;
        Ok(map.0)
    }
}
