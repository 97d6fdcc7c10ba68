//! A GEMM of any size on the device. The kernels' vectorised accesses need aligned rows, so a matrix
//! that lacks them has a padded copy, and making that is part of every multiplication but the library's.

use crate::{
    ladder::{Matrices, Method, Step},
    number::Number,
};
use cust::{
    memory::DeviceCopy,
    prelude::{CopyDestination, DeviceBuffer, Module, Stream},
};
use sdk::{Gpu, Kernel, check, kernel, launch};
use support::mma::Sum;
use tensor_core_gemm_kernels::{
    Shape, THREADS,
    padding::{CHUNK_BYTES, CROP_ITEMS, crop, pad},
};

type Resize<T> = unsafe fn(&[T], usize, *mut T, usize);

pub struct Operands<'a, T: Number> {
    /// What the kernels work on.
    pub padded: Matrices<T>,
    /// Each matrix as the host has it, unless it needs no padding.
    a: Option<DeviceBuffer<T>>,
    b: Option<DeviceBuffer<T>>,
    c: Option<DeviceBuffer<Sum<T>>>,
    shape: Shape,
    pad: Kernel<'a, Resize<T>>,
    crop: Kernel<'a, Resize<Sum<T>>>,
    stream: &'a Stream,
}

impl<'a, T: Number> Operands<'a, T> {
    fn padded_shape(Shape { m, n, k }: Shape) -> Shape {
        Shape { m, n: n.next_multiple_of(2), k: k.next_multiple_of(CHUNK_BYTES / size_of::<T>()) }
    }

    /// The device memory that they take.
    pub fn bytes(shape: Shape) -> u128 {
        let pairs = Self::bytes_of_each(shape).into_iter();
        let pairs = pairs.zip(Self::bytes_of_each(Self::padded_shape(shape)));
        pairs.map(|(plain, padded)| if plain == padded { plain } else { plain + padded }).sum()
    }

    /// The sizes of A, B and C.
    pub fn bytes_of_each(Shape { m, n, k }: Shape) -> [u128; 3] {
        [(m * k, size_of::<T>()), (n * k, size_of::<T>()), (m * n, size_of::<Sum<T>>())]
            .map(|(elements, size)| elements as u128 * size as u128)
    }

    /// Makes room for them, and copies A and B there.
    pub fn new(
        gpu: &'a Gpu,
        module: &'a Module,
        shape @ Shape { m, n, k }: Shape,
        [a, b]: &[Vec<T>; 2],
    ) -> sdk::Result<Self> {
        let padded = Self::padded_shape(shape);
        // SAFETY: `upload` fills A and B, and `multiply` their padded copies before a kernel reads them.
        let room = |len| unsafe { DeviceBuffer::uninitialized(len) };
        let mut operands = Self {
            padded: Matrices {
                a: room(m * padded.k)?,
                b: room(padded.n * padded.k)?,
                c: check::poisoned(m * padded.n)?,
                shape: padded,
            },
            a: (k != padded.k).then(|| room(m * k)).transpose()?,
            b: ((n, k) != (padded.n, padded.k)).then(|| room(n * k)).transpose()?,
            c: (n != padded.n).then(|| check::poisoned(m * n)).transpose()?,
            shape,
            pad: kernel!(module, pad::<T> as Resize<T>)?,
            crop: kernel!(module, crop::<T> as Resize<Sum<T>>)?,
            stream: gpu.stream(),
        };
        operands.upload(a, b)?;
        Ok(operands)
    }

    /// Replaces A and B.
    pub fn upload(&mut self, a: &[T], b: &[T]) -> sdk::Result {
        plain(&mut self.a, &mut self.padded.a).copy_from(a)?;
        plain(&mut self.b, &mut self.padded.b).copy_from(b)?;
        Ok(())
    }

    /// Queues all the work between the matrices that the host gave and the one that it gets.
    pub fn multiply(&mut self, step: &Step<T>) -> sdk::Result {
        match &step.method {
            Method::Padded(launch) => {
                self.pad()?;
                launch(&mut self.padded)?;
                self.crop()
            }
            Method::Library(library) => {
                let Self { padded, a, b, c, shape, .. } = self;
                let (a, b) = (plain(a, &mut padded.a), plain(b, &mut padded.b));
                library.multiply(a, b, plain(c, &mut padded.c), *shape)
            }
        }
    }

    /// Fills C with NaN.
    pub fn poison(&mut self) -> sdk::Result {
        self.c.iter_mut().chain([&mut self.padded.c]).try_for_each(|c| check::poison(c))
    }

    /// Waits for C, and returns it.
    pub fn download(&mut self) -> sdk::Result<Vec<Sum<T>>> {
        Ok(plain(&mut self.c, &mut self.padded.c).as_host_vec()?)
    }

    fn pad(&mut self) -> sdk::Result {
        let Self { padded, a, b, shape, pad, stream, .. } = self;
        for (from, to) in [(a, &mut padded.a), (b, &mut padded.b)] {
            let Some(from) = from else { continue };
            let chunks = to.len() * size_of::<T>() / CHUNK_BYTES;
            let (blocks, threads) = (chunks.div_ceil(THREADS) as u32, THREADS as u32);
            // SAFETY: a buffer is aligned, and this one is that many chunks long.
            unsafe { launch!(pad<<<blocks, threads, 0, stream>>>(&*from, shape.k, to, chunks)) }?;
        }
        Ok(())
    }

    fn crop(&mut self) -> sdk::Result {
        let Self { padded, c: Some(c), shape, crop, stream, .. } = self else { return Ok(()) };
        let len = c.len();
        let (blocks, threads) = (len.div_ceil(THREADS * CROP_ITEMS) as u32, THREADS as u32);
        // SAFETY: the padded C has the same rows, and one more column.
        unsafe { launch!(crop<<<blocks, threads, 0, stream>>>(&padded.c, shape.n, c, len)) }
    }
}

/// The buffer that has a matrix as the host does.
fn plain<'a, T: DeviceCopy>(
    own: &'a mut Option<DeviceBuffer<T>>,
    padded: &'a mut DeviceBuffer<T>,
) -> &'a mut DeviceBuffer<T> {
    own.as_mut().unwrap_or(padded)
}
