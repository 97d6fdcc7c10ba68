//! cuSPARSE's product of a sparse matrix and a vector, for `f32`.

use crate::{CUSPARSE, Handle, Raw, functions, input, int, output, require_len};
use cust::stream::Stream;
use gpu_runtime::{Buffer, Error, Gpu, Result, Slice, SliceMut};
use std::{cell::OnceCell, ffi::c_int, marker::PhantomData};

const F32: c_int = 0;
const INDEX_I32: c_int = 2;
const FROM_ZERO: c_int = 0;
const NO_TRANSPOSE: c_int = 0;
/// The one that gives the same bits on every run.
const CSR_ALGORITHM_2: c_int = 3;

functions! {
    CUSPARSE;
    fn cusparseCreate(handle: *mut Raw);
    fn cusparseDestroy(handle: Raw);
    fn cusparseSetStream(handle: Raw, stream: Raw);
    fn cusparseCreateCsr(
        matrix: *mut Raw, rows: i64, columns: i64, entries: i64, row_starts: *const u32, entry_columns: *const u32,
        values: *const f32, start_type: c_int, column_type: c_int, base: c_int, value_type: c_int,
    );
    fn cusparseDestroySpMat(matrix: Raw);
    fn cusparseCreateDnVec(vector: *mut Raw, len: i64, values: *const f32, value_type: c_int);
    fn cusparseDestroyDnVec(vector: Raw);
    fn cusparseSpMV_bufferSize(
        handle: Raw, op: c_int, alpha: *const f32, a: Raw, x: Raw, beta: *const f32, y: Raw, compute_type: c_int,
        algorithm: c_int, bytes: *mut usize,
    );
    fn cusparseSpMV(
        handle: Raw, op: c_int, alpha: *const f32, a: Raw, x: Raw, beta: *const f32, y: Raw, compute_type: c_int,
        algorithm: c_int, workspace: *mut u8,
    );
}

/// A cuSPARSE handle. Its calls only queue their work.
#[derive(Debug)]
pub struct Sparse<'a>(Handle<'a>);

/// Describes a square matrix in compressed sparse row (CSR) form, which stays where it is.
#[derive(Debug)]
pub struct Csr<'a> {
    /// It is allocated by the first product.
    workspace: OnceCell<(Buffer<u8>, *mut u8)>,
    descriptor: Handle<'a>,
    rows: usize,
    entries: PhantomData<Slice<'a, f32>>,
}

impl Csr<'_> {
    /// The descriptor, for a function that is not wrapped here.
    pub fn raw(&self) -> Raw {
        self.descriptor.raw()
    }
}

impl<'a> Sparse<'a> {
    /// One that works on the default stream, in order with safe launches and copies.
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        CUSPARSE.open(gpu)?;
        // SAFETY: those two are a pair.
        unsafe { Handle::new(gpu, |out| cusparseCreate(out), cusparseDestroy) }.map(Self)
    }

    /// One that works on `stream`.
    ///
    /// # Safety
    /// As for [`Blas::on`](crate::Blas::on).
    pub unsafe fn on(gpu: &'a Gpu, stream: &'a Stream) -> Result<Self> {
        let (sparse, _entered) = (Self::new(gpu)?, gpu.enter()?);
        // SAFETY: the stream outlives the handle.
        unsafe { cusparseSetStream(sparse.raw(), stream.as_inner().cast()) }.map(|()| sparse)
    }

    /// The handle, for a function that is not wrapped here.
    pub fn raw(&self) -> Raw {
        self.0.raw()
    }

    /// Row `i` has the `columns` and `values` from `row_starts[i]` up to `row_starts[i + 1]`.
    ///
    /// # Safety
    /// cuSPARSE checks no index. The starts must rise from 0 to the number of values, and each column must be below
    /// the number of rows.
    pub unsafe fn csr(
        &self,
        row_starts: impl Into<Slice<'a, u32>>,
        columns: impl Into<Slice<'a, u32>>,
        values: impl Into<Slice<'a, f32>>,
    ) -> Result<Csr<'a>> {
        let (_entered, row_starts, columns, values) =
            (self.0.gpu.enter()?, row_starts.into(), columns.into(), values.into());
        require_len("columns", columns.len(), &[values.len()])?;
        let rows = row_starts.len().saturating_sub(1);
        let (n, entries) = (int(rows)?.into(), int(values.len())?.into());
        let (starts, columns, values) = (input(row_starts)?, input(columns)?, input(values)?);
        // SAFETY: the arrays are borrowed for as long as the descriptor lives, and their indices fit in `i32`s.
        let descriptor = unsafe {
            let create = |out| {
                cusparseCreateCsr(
                    out, n, n, entries, starts, columns, values, INDEX_I32, INDEX_I32, FROM_ZERO,
                    F32,
                )
            };
            Handle::new(self.0.gpu, create, cusparseDestroySpMat)
        }?;
        Ok(Csr { workspace: OnceCell::new(), descriptor, rows, entries: PhantomData })
    }

    /// Describes the `len` elements at an address as a dense vector. That is work for the host alone.
    ///
    /// # Safety
    /// They must be there whenever the descriptor is used.
    pub unsafe fn vector(&self, start: *const f32, len: usize) -> Result<Handle<'a>> {
        // SAFETY: those two are a pair.
        unsafe {
            Handle::new(
                self.0.gpu,
                |out| cusparseCreateDnVec(out, len as i64, start, F32),
                cusparseDestroyDnVec,
            )
        }
    }

    /// Sets `y` to `a * x`: an SpMV. A matrix's first one allocates, so it must come before a graph's capture.
    pub fn multiply<'s>(
        &self,
        a: &Csr,
        x: impl Into<Slice<'s, f32>>,
        y: impl Into<SliceMut<'s, f32>>,
    ) -> Result {
        let (gpu, x, y) = (self.0.gpu, x.into(), y.into());
        let _entered = gpu.enter()?;
        if !std::ptr::eq(a.descriptor.gpu, gpu) {
            return Err(Error::new("the matrix is on another device"));
        }
        require_len("x", x.len(), &[a.rows]).and(require_len("y", y.len(), &[a.rows]))?;
        // SAFETY: the lengths have been checked, and the workspace has the size that cuSPARSE asks for.
        unsafe {
            let (x, y) = (self.vector(input(x)?, a.rows)?, self.vector(output(y)?, a.rows)?);
            let (handle, op, matrix, x, y) = (self.raw(), NO_TRANSPOSE, a.raw(), x.raw(), y.raw());
            let (_, workspace) = match a.workspace.get() {
                Some(workspace) => workspace,
                None => {
                    let mut bytes = 0;
                    cusparseSpMV_bufferSize(
                        handle,
                        op,
                        &1.0,
                        matrix,
                        x,
                        &0.0,
                        y,
                        F32,
                        CSR_ALGORITHM_2,
                        &mut bytes,
                    )?;
                    let mut buffer = gpu.zeros(bytes)?;
                    let start = output(&mut buffer)?;
                    gpu.synchronize()?; // the handle's stream may not wait for the zeros
                    a.workspace.get_or_init(|| (buffer, start))
                }
            };
            cusparseSpMV(handle, op, &1.0, matrix, x, &0.0, y, F32, CSR_ALGORITHM_2, *workspace)
        }
    }
}
