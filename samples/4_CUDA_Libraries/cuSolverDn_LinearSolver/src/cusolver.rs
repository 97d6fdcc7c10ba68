//! cuSOLVER's three ways to solve a dense system. The names are LAPACK's.

use cuda_libraries::{Blas, CUBLAS, CUSOLVER, Handle, Raw, functions, int, output};
use sdk::{Buffer, Error, Gpu, Result};
use std::ffi::c_int;

const LOWER: c_int = 0;
const UPPER: c_int = 1;
const NO_TRANSPOSE: c_int = 0;
const TRANSPOSE: c_int = 1;
const FROM_LEFT: c_int = 0;
const STORED_DIAGONAL: c_int = 0;

functions! {
    CUSOLVER;
    fn cusolverDnCreate(handle: *mut Raw);
    fn cusolverDnDestroy(handle: Raw);

    fn cusolverDnDpotrf_bufferSize(handle: Raw, half: c_int, n: c_int, a: *mut f64, lda: c_int, len: *mut c_int);
    fn cusolverDnDpotrf(handle: Raw, half: c_int, n: c_int, a: *mut f64, lda: c_int, work: *mut f64, len: c_int, info: *mut c_int);
    fn cusolverDnDpotrs(handle: Raw, half: c_int, n: c_int, columns: c_int, a: *const f64, lda: c_int, b: *mut f64, ldb: c_int, info: *mut c_int);

    fn cusolverDnDgetrf_bufferSize(handle: Raw, m: c_int, n: c_int, a: *mut f64, lda: c_int, len: *mut c_int);
    fn cusolverDnDgetrf(handle: Raw, m: c_int, n: c_int, a: *mut f64, lda: c_int, work: *mut f64, pivots: *mut c_int, info: *mut c_int);
    fn cusolverDnDgetrs(
        handle: Raw, op: c_int, n: c_int, columns: c_int, a: *const f64, lda: c_int, pivots: *const c_int, b: *mut f64,
        ldb: c_int, info: *mut c_int,
    );

    fn cusolverDnDgeqrf_bufferSize(handle: Raw, m: c_int, n: c_int, a: *mut f64, lda: c_int, len: *mut c_int);
    fn cusolverDnDgeqrf(handle: Raw, m: c_int, n: c_int, a: *mut f64, lda: c_int, tau: *mut f64, work: *mut f64, len: c_int, info: *mut c_int);
    fn cusolverDnDormqr_bufferSize(
        handle: Raw, side: c_int, op: c_int, m: c_int, n: c_int, k: c_int, a: *const f64, lda: c_int, tau: *const f64,
        c: *const f64, ldc: c_int, len: *mut c_int,
    );
    fn cusolverDnDormqr(
        handle: Raw, side: c_int, op: c_int, m: c_int, n: c_int, k: c_int, a: *const f64, lda: c_int, tau: *const f64,
        c: *mut f64, ldc: c_int, work: *mut f64, len: c_int, info: *mut c_int,
    );
}

functions! {
    CUBLAS;
    fn cublasDtrsv_v2(handle: Raw, half: c_int, op: c_int, diagonal: c_int, n: c_int, a: *const f64, lda: c_int, x: *mut f64, step: c_int);
}

/// The values of `--R`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Method {
    /// A = L Lᵀ, for a symmetric, positive definite A
    #[value(name = "chol")]
    Cholesky,
    /// P A = L U, which is twice the work
    Lu,
    /// A = Q R, which is twice that again, and needs no pivoting
    Qr,
}

/// Solves systems of one size, on the default stream of the current device.
pub struct Solver<'a> {
    gpu: &'a Gpu,
    handle: Handle<'a>,
    blas: Blas<'a>,
    n: usize,
    lda: usize,
}

impl<'a> Solver<'a> {
    pub fn new(gpu: &'a Gpu, n: usize, lda: usize) -> Result<Self> {
        CUSOLVER.open(gpu)?;
        // SAFETY: those two are a pair.
        let handle = unsafe { Handle::new(gpu, |out| cusolverDnCreate(out), cusolverDnDestroy) }?;
        Ok(Self { gpu, handle, blas: Blas::new(gpu)?, n, lda })
    }

    /// Overwrites `a` with its factors, and `b` with x. If the factorisation breaks down, it gives that row, from 1.
    pub fn solve(
        &self,
        method: Method,
        a: &mut Buffer<f64>,
        b: &mut Buffer<f64>,
    ) -> Result<Option<u32>> {
        assert!(self.lda >= self.n && [a.len(), b.len()] == [self.lda * self.n, self.n]);
        let (gpu, handle, n, lda) = (self.gpu, self.handle.raw(), int(self.n)?, int(self.lda)?);
        // Like LAPACK's, each step reports through an `info`, which here is on the device.
        let mut infos = gpu.zeros::<c_int>(2)?;
        let (a, b, factored, solved) =
            (output(a)?, output(b)?, output(infos.slice_mut(..1))?, output(infos.slice_mut(1..))?);
        let mut len = 0;
        // SAFETY: the sizes are as above, and each workspace has the length that cuSOLVER has just asked for.
        unsafe {
            match method {
                Method::Cholesky => {
                    cusolverDnDpotrf_bufferSize(handle, LOWER, n, a, lda, &mut len)?;
                    let mut work = gpu.zeros(len as usize)?;
                    cusolverDnDpotrf(handle, LOWER, n, a, lda, output(&mut work)?, len, factored)?;
                    cusolverDnDpotrs(handle, LOWER, n, 1, a, lda, b, n, solved)?;
                }
                Method::Lu => {
                    cusolverDnDgetrf_bufferSize(handle, n, n, a, lda, &mut len)?;
                    let (mut work, mut pivots) = (gpu.zeros(len as usize)?, gpu.zeros(self.n)?);
                    cusolverDnDgetrf(
                        handle,
                        n,
                        n,
                        a,
                        lda,
                        output(&mut work)?,
                        output(&mut pivots)?,
                        factored,
                    )?;
                    cusolverDnDgetrs(
                        handle,
                        NO_TRANSPOSE,
                        n,
                        1,
                        a,
                        lda,
                        output(&mut pivots)?,
                        b,
                        n,
                        solved,
                    )?;
                }
                // x = R⁻¹ Qᵀ b, where Q is kept as Householder reflections.
                Method::Qr => {
                    let (mut scales, mut second_len) = (gpu.zeros(self.n)?, 0);
                    let tau = output(&mut scales)?;
                    cusolverDnDgeqrf_bufferSize(handle, n, n, a, lda, &mut len)?;
                    cusolverDnDormqr_bufferSize(
                        handle,
                        FROM_LEFT,
                        TRANSPOSE,
                        n,
                        1,
                        n,
                        a,
                        lda,
                        tau,
                        b,
                        n,
                        &mut second_len,
                    )?;
                    let len = len.max(second_len);
                    let mut work = gpu.zeros(len as usize)?;
                    cusolverDnDgeqrf(handle, n, n, a, lda, tau, output(&mut work)?, len, factored)?;
                    cusolverDnDormqr(
                        handle,
                        FROM_LEFT,
                        TRANSPOSE,
                        n,
                        1,
                        n,
                        a,
                        lda,
                        tau,
                        b,
                        n,
                        output(&mut work)?,
                        len,
                        solved,
                    )?;
                    cublasDtrsv_v2(
                        self.blas.raw(),
                        UPPER,
                        NO_TRANSPOSE,
                        STORED_DIAGONAL,
                        n,
                        a,
                        lda,
                        b,
                        1,
                    )?;
                }
            }
        }
        match infos.download()?[..] {
            [row, _] if row > 0 => Ok(Some(row.cast_unsigned())),
            [0, 0] => Ok(None),
            ref infos => {
                Err(Error::new(format!("cuSOLVER refused an argument: its infos are {infos:?}")))
            }
        }
    }
}
