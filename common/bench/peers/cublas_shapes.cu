// cublas_shapes: takes cases such as `gemm f32|bf16|f64 M N K`, and gives each to cuBLAS's default algorithm.
#include "cases.cuh"
#include "product.cuh"
#include <algorithm>
#include <cublas_v2.h>

// What NVIDIA recommends for Hopper. As in gemm.cu, it is not counted against cuBLAS.
constexpr size_t WORKSPACE_BYTES = 32 << 20;
constexpr size_t CHECK_THREADS = 1 << 18;

// A matrix as `count` lines of `length` elements.
struct Lines {
    size_t count, length, line_stride, element_stride;
};

// Adds the matrix times x to y. Each line is shared among `parts` threads.
template <class T> __global__ void add_times(const T *matrix, Lines lines, size_t parts, const double *x, double *y) {
    size_t tid = size_t(blockIdx.x) * blockDim.x + threadIdx.x, line = tid / parts;
    if (line >= lines.count) return;
    double sum = 0;
    for (size_t i = tid % parts; i < lines.length; i += parts)
        sum += double(matrix[line * lines.line_stride + i * lines.element_stride]) * x[i];
    atomicAdd(y + line, sum);
}

template <class T> double *times(Case &it, const T *matrix, Lines lines, const double *x) {
    double *y = it.blank<double>(lines.count);
    CHECK(cudaMemset(y, 0, lines.count * sizeof *y));
    size_t parts = std::clamp(CHECK_THREADS / lines.count, size_t(1), lines.length);
    add_times<<<(lines.count * parts + 255) / 256, 256>>>(matrix, lines, parts, x, y);
    CHECK(cudaGetLastError());
    return y;
}

template <class T, class Sum> void multiply(Case &it, cublasHandle_t cublas, Shape shape, cudaDataType factor) {
    size_t m = shape.m, n = shape.n, k = shape.k;
    bool is_plain = factor == CUDA_R_32F, is_double = factor == CUDA_R_64F;
    T *a = it.random<T>(m * k), *b = it.random<T>(k * n);
    Sum *c = it.blank<Sum>(m * n), one = 1, zero = 0;
    // cuBLAS is column-major, so a row-major A x B is its B x A. Only f32 has a row-major B.
    it.serve([&] {
        CHECK(cublasGemmEx(cublas, is_plain ? CUBLAS_OP_N : CUBLAS_OP_T, CUBLAS_OP_N, int(n), int(m), int(k), &one, b,
                           factor, int(is_plain ? n : k), a, factor, int(k), &zero, c,
                           is_double ? CUDA_R_64F : CUDA_R_32F, int(n),
                           is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });

    // Freivalds' test, on the device.
    double *x = it.blank<double>(n);
    CHECK(cudaMemcpy(x, freivalds_weights(n).data(), n * sizeof *x, cudaMemcpyDefault));
    double *bx = times(it, b, is_plain ? Lines{k, n, n, 1} : Lines{k, n, 1, k}, x);
    std::vector<double> abx = on_host(times(it, a, {m, k, k, 1}, bx), m), cx = on_host(times(it, c, {m, n, n, 1}, x), m);
    // The tensor cores truncate an f32 sum, so their errors grow faster.
    double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON * (is_plain ? 1 : 1 + std::sqrt(k) / 16);
    double tolerance = freivalds_tolerance(shape, epsilon);
    for (size_t row = 0; row < m; row++) REQUIRE(std::abs(cx[row] - abx[row]) <= tolerance);
}

int main() {
    Bench bench;
    cublasHandle_t cublas;
    CHECK(cublasCreate(&cublas));
    // Setting the stream resets the workspace, so it comes first.
    CHECK(cublasSetStream(cublas, bench.stream));
    CHECK(cublasSetWorkspace(cublas, on_device<char>(WORKSPACE_BYTES), WORKSPACE_BYTES));
    serve_cases(bench, [&](Case &it, const std::string &work) {
        CHECK(work != "gemm");
        std::string type = next_word();
        Shape shape;
        for (size_t *side : {&shape.m, &shape.n, &shape.k}) *side = next_number();
        if (type == "f32") multiply<float, float>(it, cublas, shape, CUDA_R_32F);
        else if (type == "bf16") multiply<__nv_bfloat16, float>(it, cublas, shape, CUDA_R_16BF);
        else if (type == "f64") multiply<double, double>(it, cublas, shape, CUDA_R_64F);
        else std::exit(1);
    });
}
