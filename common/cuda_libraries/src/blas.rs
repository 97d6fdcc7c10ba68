//! The functions of cuBLAS that several samples use, for `f32`.

use crate::{CUBLAS, Handle, Raw, functions, input, int, output, require_len};
use cust::stream::Stream;
use gpu_runtime::{Gpu, Result, Slice, SliceMut};
use std::ffi::c_int;

const NO_TRANSPOSE: c_int = 0;
// Where the scalar arguments and results are.
const ON_HOST: c_int = 0;
const ON_DEVICE: c_int = 1;

functions! {
    CUBLAS;
    fn cublasCreate_v2(handle: *mut Raw);
    fn cublasDestroy_v2(handle: Raw);
    fn cublasSetStream_v2(handle: Raw, stream: Raw);
    fn cublasSetPointerMode_v2(handle: Raw, mode: c_int);
    fn cublasSdot_v2(handle: Raw, n: c_int, x: *const f32, x_step: c_int, y: *const f32, y_step: c_int, dot: *mut f32);
    fn cublasSgemv_v2(
        handle: Raw, op: c_int, m: c_int, n: c_int, alpha: *const f32, a: *const f32, lda: c_int,
        x: *const f32, x_step: c_int, beta: *const f32, y: *mut f32, y_step: c_int,
    );
    fn cublasSgemm_v2(
        handle: Raw, op_a: c_int, op_b: c_int, m: c_int, n: c_int, k: c_int, alpha: *const f32,
        a: *const f32, lda: c_int, b: *const f32, ldb: c_int, beta: *const f32, c: *mut f32, ldc: c_int,
    );
    fn cublasSgemmStridedBatched(
        handle: Raw, op_a: c_int, op_b: c_int, m: c_int, n: c_int, k: c_int, alpha: *const f32,
        a: *const f32, lda: c_int, a_stride: i64, b: *const f32, ldb: c_int, b_stride: i64,
        beta: *const f32, c: *mut f32, ldc: c_int, c_stride: i64, count: c_int,
    );
}

/// A cuBLAS handle. Its calls only queue their work. Matrices are column-major, with no padding.
#[derive(Debug)]
pub struct Blas<'a>(Handle<'a>);

impl<'a> Blas<'a> {
    /// One that works on the default stream, in order with safe launches and copies.
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        CUBLAS.open(gpu)?;
        // SAFETY: those two are a pair.
        unsafe { Handle::new(gpu, |out| cublasCreate_v2(out), cublasDestroy_v2) }.map(Self)
    }

    /// One that works on `stream`.
    ///
    /// # Safety
    /// No other work may race with any of its calls, and their arguments must outlive their work.
    pub unsafe fn on(gpu: &'a Gpu, stream: &'a Stream) -> Result<Self> {
        let (blas, _entered) = (Self::new(gpu)?, gpu.enter()?);
        // SAFETY: the stream outlives the handle.
        unsafe { cublasSetStream_v2(blas.raw(), stream.as_inner().cast()) }.map(|()| blas)
    }

    /// The handle, for a function that is not wrapped here. Its scalars are on the host.
    pub fn raw(&self) -> Raw {
        self.0.raw()
    }

    /// Writes `x · y` to the one element of `dot`, on the device. So the host need not wait for it.
    pub fn dot<'s>(
        &self,
        x: impl Into<Slice<'s, f32>>,
        y: impl Into<Slice<'s, f32>>,
        dot: impl Into<SliceMut<'s, f32>>,
    ) -> Result {
        let (_entered, x, y, dot) = (self.0.gpu.enter()?, x.into(), y.into(), dot.into());
        require_len("y", y.len(), &[x.len()]).and(require_len("dot", dot.len(), &[]))?;
        let (n, x, y, dot) = (int(x.len())?, input(x)?, input(y)?, output(dot)?);
        // SAFETY: the lengths have been checked, and the mode says where `dot` is.
        unsafe {
            cublasSetPointerMode_v2(self.raw(), ON_DEVICE)?;
            let queued = cublasSdot_v2(self.raw(), n, x, 1, y, 1, dot);
            queued.and(cublasSetPointerMode_v2(self.raw(), ON_HOST))
        }
    }

    /// Sets `y` to `alpha * a * x + beta * y`.
    pub fn gemv<'s>(
        &self,
        alpha: f32,
        a: impl Into<Slice<'s, f32>>,
        x: impl Into<Slice<'s, f32>>,
        beta: f32,
        y: impl Into<SliceMut<'s, f32>>,
    ) -> Result {
        let (_entered, a, x, y) = (self.0.gpu.enter()?, a.into(), x.into(), y.into());
        require_len("a", a.len(), &[y.len(), x.len()])?;
        let (m, n, a, x, y) = (int(y.len())?, int(x.len())?, input(a)?, input(x)?, output(y)?);
        // SAFETY: the lengths have been checked.
        unsafe {
            cublasSgemv_v2(self.raw(), NO_TRANSPOSE, m, n, &alpha, a, m.max(1), x, 1, &beta, y, 1)
        }
    }

    /// Sets `c` to `alpha * a * b + beta * c`, where `a` is `m` by `k` and `b` is `k` by `n`. If the three hold
    /// several matrices each, one after another, that is done for all of them as one batch.
    pub fn gemm<'s>(
        &self,
        [m, n, k]: [usize; 3],
        alpha: f32,
        a: impl Into<Slice<'s, f32>>,
        b: impl Into<Slice<'s, f32>>,
        beta: f32,
        c: impl Into<SliceMut<'s, f32>>,
    ) -> Result {
        let (_entered, a, b, c) = (self.0.gpu.enter()?, a.into(), b.into(), c.into());
        let count = c.len().checked_div(m.saturating_mul(n)).unwrap_or(1).max(1);
        require_len("a", a.len(), &[count, m, k])?;
        require_len("b", b.len(), &[count, k, n])?;
        require_len("c", c.len(), &[count, m, n])?;
        let (a, b, c, count) = (input(a)?, input(b)?, output(c)?, int(count)?);
        let (handle, op, m, n, k) = (self.raw(), NO_TRANSPOSE, int(m)?, int(n)?, int(k)?);
        let (lda, ldb, size) =
            (m.max(1), k.max(1), |rows, columns| i64::from(rows) * i64::from(columns));
        // SAFETY: the lengths have been checked.
        unsafe {
            match count {
                1 => cublasSgemm_v2(handle, op, op, m, n, k, &alpha, a, lda, b, ldb, &beta, c, lda),
                _ => cublasSgemmStridedBatched(
                    handle,
                    op,
                    op,
                    m,
                    n,
                    k,
                    &alpha,
                    a,
                    lda,
                    size(m, k),
                    b,
                    ldb,
                    size(k, n),
                    &beta,
                    c,
                    lda,
                    size(m, n),
                    count,
                ),
            }
        }
    }
}
