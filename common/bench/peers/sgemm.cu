// sgemm N: the GFlop/s of cuBLAS's f32 product of two random N x N matrices, without TF32.
#include "timing.cuh"
#include <cublas_v2.h>

int main(int argc, char **argv) {
    CHECK(argc != 2);
    size_t n = std::atoll(argv[1]), count = n * n;
    float *a = random_on_device(count), *b = random_on_device(count), *c = on_device<float>(count);

    cudaStream_t stream = make_stream();
    cublasHandle_t cublas;
    CHECK(cublasCreate(&cublas));
    CHECK(cublasSetStream(cublas, stream));
    CHECK(cublasSetMathMode(cublas, CUBLAS_DEFAULT_MATH));
    float one = 1, zero = 0;
    // cuBLAS is column-major, so the row-major A x B is its B x A.
    double seconds = median_seconds(stream, [&] {
        CHECK(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n));
    });
    std::printf("%f\n", 2.0 * count * n / seconds / 1e9);
}
