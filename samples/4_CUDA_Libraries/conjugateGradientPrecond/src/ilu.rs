//! ILU(0), from cuSPARSE: Gaussian elimination that drops whatever falls outside A's own entries.

use cuda_libraries::{CUSPARSE, Csr, Handle, Raw, Sparse, functions, input, int, output};
use sdk::{Buffer, Error, Gpu, Result};
use std::ffi::c_int;

const F32: c_int = 0;
const NO_TRANSPOSE: c_int = 0;
const DEFAULT_ALGORITHM: c_int = 0;
/// Rows that do not depend on each other are eliminated at once.
const BY_LEVELS: c_int = 1;
// A matrix's two attributes, and their values.
const FILL_MODE: c_int = 0;
const LOWER: c_int = 0;
const UPPER: c_int = 1;
const DIAGONAL: c_int = 1;
const STORED: c_int = 0;
const ONES: c_int = 1;

functions! {
    CUSPARSE;
    fn cusparseCreateMatDescr(kind: *mut Raw);
    fn cusparseDestroyMatDescr(kind: Raw);
    fn cusparseCreateCsrilu02Info(info: *mut Raw);
    fn cusparseDestroyCsrilu02Info(info: Raw);
    fn cusparseScsrilu02_bufferSize(
        handle: Raw, n: c_int, entries: c_int, kind: Raw, values: *mut f32, row_starts: *const u32, columns: *const u32,
        info: Raw, bytes: *mut c_int,
    );
    fn cusparseScsrilu02_analysis(
        handle: Raw, n: c_int, entries: c_int, kind: Raw, values: *const f32, row_starts: *const u32, columns: *const u32,
        info: Raw, policy: c_int, workspace: *mut u8,
    );
    fn cusparseScsrilu02(
        handle: Raw, n: c_int, entries: c_int, kind: Raw, values: *mut f32, row_starts: *const u32, columns: *const u32,
        info: Raw, policy: c_int, workspace: *mut u8,
    );
    fn cusparseXcsrilu02_zeroPivot(handle: Raw, info: Raw, row: *mut c_int);

    fn cusparseSpMatSetAttribute(matrix: Raw, attribute: c_int, value: *const c_int, bytes: usize);
    fn cusparseSpSV_createDescr(analysis: *mut Raw);
    fn cusparseSpSV_destroyDescr(analysis: Raw);
    fn cusparseSpSV_bufferSize(
        handle: Raw, op: c_int, alpha: *const f32, a: Raw, b: Raw, x: Raw, compute_type: c_int, algorithm: c_int,
        analysis: Raw, bytes: *mut usize,
    );
    fn cusparseSpSV_analysis(
        handle: Raw, op: c_int, alpha: *const f32, a: Raw, b: Raw, x: Raw, compute_type: c_int, algorithm: c_int,
        analysis: Raw, workspace: *mut u8,
    );
    fn cusparseSpSV_solve(
        handle: Raw, op: c_int, alpha: *const f32, a: Raw, b: Raw, x: Raw, compute_type: c_int, algorithm: c_int, analysis: Raw,
    );
}

/// Overwrites a matrix's `values` with L below the diagonal, and U on and above it.
///
/// # Safety
/// As for [`Sparse::csr`], and the columns rise along each row.
pub unsafe fn factorise(
    gpu: &Gpu,
    sparse: &Sparse,
    row_starts: &Buffer<u32>,
    columns: &Buffer<u32>,
    values: &mut Buffer<f32>,
) -> Result {
    let (handle, n, entries) = (sparse.raw(), int(row_starts.len() - 1)?, int(values.len())?);
    if entries == 0 {
        return Err(Error::new("ILU(0) needs a diagonal, and A has no entries"));
    }
    let (starts, columns, values) = (input(row_starts)?, input(columns)?, output(values)?);
    // SAFETY: as the caller promises, and the workspace has the size that cuSPARSE asks for.
    unsafe {
        let kind = Handle::new(gpu, |out| cusparseCreateMatDescr(out), cusparseDestroyMatDescr)?;
        let info =
            Handle::new(gpu, |out| cusparseCreateCsrilu02Info(out), cusparseDestroyCsrilu02Info)?;
        let (kind, info, mut bytes) = (kind.raw(), info.raw(), 0);
        let require_pivots = || {
            let mut row = -1;
            let asked = cusparseXcsrilu02_zeroPivot(handle, info, &mut row);
            if row < 0 {
                asked
            } else {
                Err(Error::new(format!("ILU(0) meets a zero on the diagonal of row {}", row + 1)))
            }
        };
        cusparseScsrilu02_bufferSize(
            handle, n, entries, kind, values, starts, columns, info, &mut bytes,
        )?;
        let mut workspace = gpu.zeros(bytes as usize)?;
        cusparseScsrilu02_analysis(
            handle,
            n,
            entries,
            kind,
            values,
            starts,
            columns,
            info,
            BY_LEVELS,
            output(&mut workspace)?,
        )?;
        require_pivots()?;
        cusparseScsrilu02(
            handle,
            n,
            entries,
            kind,
            values,
            starts,
            columns,
            info,
            BY_LEVELS,
            output(&mut workspace)?,
        )?;
        require_pivots()
    }
}

/// One half of the factors, and which of its rows can be solved at once.
struct Triangle<'a> {
    analysis: Handle<'a>,
    matrix: Csr<'a>,
    _workspace: Buffer<u8>,
}

/// L and U, ready to solve with.
pub struct Triangles<'a> {
    sparse: &'a Sparse<'a>,
    halves: [Triangle<'a>; 2],
    between: Buffer<f32>,
}

impl<'a> Triangles<'a> {
    /// # Safety
    /// As for [`Sparse::csr`].
    pub unsafe fn new(
        gpu: &'a Gpu,
        sparse: &'a Sparse<'a>,
        row_starts: &'a Buffer<u32>,
        columns: &'a Buffer<u32>,
        factors: &'a Buffer<f32>,
    ) -> Result<Self> {
        let between = gpu.zeros(row_starts.len() - 1)?;
        // SAFETY: as the caller promises. The analysis needs only the vectors' length, and keeps its workspace.
        let triangle = |half: c_int, diagonal: c_int| unsafe {
            let (matrix, vector) = (
                sparse.csr(row_starts, columns, factors)?,
                sparse.vector(input(&between)?, between.len())?,
            );
            let analysis =
                Handle::new(gpu, |out| cusparseSpSV_createDescr(out), cusparseSpSV_destroyDescr)?;
            let (handle, a, v, mut bytes) = (sparse.raw(), matrix.raw(), vector.raw(), 0);
            cusparseSpMatSetAttribute(a, FILL_MODE, &half, size_of::<c_int>())?;
            cusparseSpMatSetAttribute(a, DIAGONAL, &diagonal, size_of::<c_int>())?;
            cusparseSpSV_bufferSize(
                handle,
                NO_TRANSPOSE,
                &1.0,
                a,
                v,
                v,
                F32,
                DEFAULT_ALGORITHM,
                analysis.raw(),
                &mut bytes,
            )?;
            let mut workspace = gpu.zeros(bytes)?;
            cusparseSpSV_analysis(
                handle,
                NO_TRANSPOSE,
                &1.0,
                a,
                v,
                v,
                F32,
                DEFAULT_ALGORITHM,
                analysis.raw(),
                output(&mut workspace)?,
            )?;
            Result::Ok(Triangle { analysis, matrix, _workspace: workspace })
        };
        Ok(Self { sparse, halves: [triangle(LOWER, ONES)?, triangle(UPPER, STORED)?], between })
    }

    /// Queues the solution of L U x = b: forward substitution, and then back substitution.
    pub fn solve(&mut self, b: &Buffer<f32>, x: &mut Buffer<f32>) -> Result {
        let n = self.between.len();
        assert_eq!([b.len(), x.len()], [n; 2]);
        let stages = [input(b)?, output(&mut self.between)?, output(x)?];
        for (Triangle { analysis, matrix, .. }, ends) in self.halves.iter().zip(stages.windows(2)) {
            // SAFETY: each vector has an element for each row.
            unsafe {
                let (from, to) = (self.sparse.vector(ends[0], n)?, self.sparse.vector(ends[1], n)?);
                cusparseSpSV_solve(
                    self.sparse.raw(),
                    NO_TRANSPOSE,
                    &1.0,
                    matrix.raw(),
                    from.raw(),
                    to.raw(),
                    F32,
                    DEFAULT_ALGORITHM,
                    analysis.raw(),
                )?;
            }
        }
        Ok(())
    }
}
