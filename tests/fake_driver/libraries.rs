//! Lets a copy of this library stand in for cuBLAS or cuSPARSE of CUDA 12. They compute nothing.

use crate::{card::setting, status};

functions! {
    cublasGetProperty(which: i32, value: *mut i32) { *value = if which == 0 { 12 } else { 4 } }
    cublasCreate_v2() { if let Some(status) = setting("FAKE_CUBLAS") { return status as i32 } }
    cublasDestroy_v2() {}
    cublasSetStream_v2() {}
    cublasSetPointerMode_v2() {}
    cublasSdot_v2() {}

    cusparseGetProperty(which: i32, value: *mut i32) {
        let version = setting("FAKE_CUSPARSE").unwrap_or(1203) as i32;
        *value = if which == 0 { version / 100 } else { version % 100 }
    }
    cusparseCreate() {}
    cusparseDestroy() {}
    cusparseSetStream() {}
    cusparseCreateCsr() {}
    cusparseCreateDnVec() {}
    cusparseSpMV_bufferSize() {}
    cusparseSpMV() {}
}
