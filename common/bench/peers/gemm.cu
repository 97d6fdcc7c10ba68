// gemm f32|f64|f16|bf16|tf32|i8 N: cuBLAS's product of two N x N matrices, with the types and layouts
// that the samples have.
#include "timing.cuh"
#include <cublas_v2.h>

template <class T, class Sum>
void multiply(int n, cudaDataType type, cudaDataType sum_type, cublasComputeType_t arithmetic) {
    cublasHandle_t cublas;
    CHECK(cublasCreate(&cublas));
    Bench bench; // after the handle, whose memory is not counted against cuBLAS
    CHECK(cublasSetStream(cublas, bench.stream));
    size_t count = size_t(n) * n;
    T *a = random_on_device<T>(count), *b = random_on_device<T>(count);
    Sum *c = on_device<Sum>(count), one = 1, zero = 0;
    // cuBLAS is column-major, so a row-major A x B is its B x A. Only matrixMul has a row-major B.
    bool is_plain = type == CUDA_R_32F && arithmetic == CUBLAS_COMPUTE_32F;
    bench.serve([&] {
        CHECK(cublasGemmEx(cublas, is_plain ? CUBLAS_OP_N : CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, b, type,
                           n, a, type, n, &zero, c, sum_type, n, arithmetic, CUBLAS_GEMM_DEFAULT));
    });
}

int main(int argc, char **argv) {
    CHECK(argc != 3);
    std::string type = argv[1];
    int n = std::atoi(argv[2]);
    if (type == "f32") multiply<float, float>(n, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    else if (type == "f64") multiply<double, double>(n, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
    else if (type == "f16") multiply<__half, float>(n, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    else if (type == "bf16") multiply<__nv_bfloat16, float>(n, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    else if (type == "tf32") multiply<float, float>(n, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    else if (type == "i8") multiply<int8_t, int32_t>(n, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
    else return 1;
}
